"""`Policy.forward` in other forms: for a very large log, for every action, and for pairs."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from .._arrays import row_blocks
from .._candidates import Candidates
from .._checks import Array, Contexts
from ..log import action_numbers, all_label_vectors
from .features import STORED, Afresh
from .pairs import SideBySide

Forward: TypeAlias = tuple[Array, Callable[[Array], Array]]  # log π, and its pull-back
WHOLE = 2**20  # a table of up to this many scores is one block
BLOCK = 2**18  # the scores in a block of a larger one: few enough to stay in the processor's cache
KEPT = 2**24  # the scores remembered for the gradient; the others are worked out again
PAIRS = 2**15  # the pairs in a block


def blocks(policy: Any, n: int) -> list[slice]:
    """n contexts, in blocks whose scores and features fit in memory."""
    row_size = getattr(policy.features, "row_size", 0)
    if n * row_size > STORED:  # each block calls the feature map for every action, so use few
        return row_blocks(n, row_size, STORED // 2)
    if n * policy.n_scores <= WHOLE:
        return [slice(0, n)]
    # Each block costs a pass over w, so a large model gets larger ones.
    return row_blocks(n, policy.n_scores, max(BLOCK, 4 * policy.w.size))


def forward_by_blocks(policy: Any, w: Array, batch: Any) -> Forward:
    """log π(y|x) and its pull-back, scoring one block of the batch's contexts at a time."""
    spans = blocks(policy, batch.inputs.shape[0])
    if len(spans) == 1:
        return policy.forward(w, batch)
    order = np.argsort(batch.ids, kind="stable")
    rows = np.split(order, np.searchsorted(batch.ids[order], [span.start for span in spans[1:]]))
    logged = [(batch.ids[r] - s.start, batch.actions[r]) for r, s in zip(rows, spans, strict=True)]
    # One allocation for all that is remembered: fresh memory for each block costs more than exp.
    # A remembered block holds on to its features, so with too many of those none is remembered.
    room = 0 if isinstance(batch.inputs, Afresh) else KEPT // batch.n_scores
    memory = np.empty((min(batch.inputs.shape[0], room), batch.n_scores))

    def score(i: int) -> tuple[Array, Array, Array, Any]:
        """Block i's log π of the logged actions, exp(score), Z, and the scores' pull-back."""
        block, pull_back_scores = policy.scores(w, batch.inputs[spans[i]])
        if batch.allowed is not None:
            block = np.where(batch.allowed[spans[i]], block, -np.inf)
        out = memory[spans[i]] if len(memory[spans[i]]) == len(block) else None
        chosen = block[logged[i]]
        if block.max() > 300 or chosen.min() < -300:  # exp might overflow, or Z be 0
            block = block - block.max(axis=1, keepdims=True)
        exp = np.exp(block, out=out)
        Z = exp @ np.ones(batch.n_scores)
        return block[logged[i]] - np.log(Z)[logged[i][0]], exp, Z, pull_back_scores

    log_prob, kept = np.empty(len(order)), {}
    for i in range(len(spans)):
        block = score(i)
        log_prob[rows[i]] = block[0]
        if block[1].base is memory:
            kept[i] = block

    def pull_back(gradient: Array) -> Array:
        d_w: Any = 0.0
        for i in range(len(spans)):
            _, exp, Z, pull_back_scores = kept.get(i) or score(i)
            # d log π / d scores = (what was chosen) - (what the policy expects to choose)
            total = np.bincount(logged[i][0], gradient[rows[i]], minlength=len(Z))
            d_scores = np.einsum("ij,i->ij", exp, -total / Z)
            np.add.at(d_scores, logged[i], gradient[rows[i]])
            d_w += pull_back_scores(d_scores)
        return d_w

    return log_prob, pull_back


def forward_every_action(policy: Any, w: Array, batch: Any) -> Forward:
    """log π as `DoublyRobust` takes it: a column for each action, and then the logged one's."""
    scores, pull_back_scores = policy.scores(w, batch.inputs)
    if batch.allowed is not None:
        scores = np.where(batch.allowed, scores, -np.inf)
    # A label vector's score is the sum of the scores of its labels.
    Y = all_label_vectors(policy.n_scores) if policy.factorized else None
    log_proba = log_softmax(scores if Y is None else scores @ Y.T, axis=1)
    n, logged = len(batch.ids), batch.ids * log_proba.shape[1] + action_numbers(batch.actions)
    log_prob = np.column_stack([log_proba.take(batch.ids, axis=0), log_proba.take(logged)])

    def pull_back(gradient: Array) -> Array:
        by_context = sparse.csc_array((np.ones(n), batch.ids, np.arange(n + 1)), (len(scores), n))
        G = np.bincount(logged, gradient[:, -1], log_proba.size).reshape(log_proba.shape)
        G += (by_context @ gradient)[:, :-1]
        G -= np.einsum("ij->i", G)[:, None] * np.exp(log_proba)  # through the softmax
        return pull_back_scores(G if Y is None else G @ Y)

    return log_prob, pull_back


class PairBatch:
    """Logged rows whose actions have features, ready to score a block of pairs at a time."""

    def __init__(self, policy: Any, X: Contexts, offers: Candidates, actions: Array) -> None:
        self.policy, self.X, self.offers, self.actions = policy, X, offers, actions
        self.logged = offers.find(actions)
        spans = offers.blocks(max(PAIRS, policy.w.size // 4))  # each block costs a pass over w
        parts = ((X[s], offers[s]) for s in spans) if spans[1:] else [(X, offers)]
        self.blocks = [policy.features(*part) for part in parts]
        self.ends = offers.starts[[span.start for span in spans[1:]]]

    def __getitem__(self, rows: Array) -> "PairBatch":
        return PairBatch(self.policy, self.X[rows], self.offers[rows], self.actions[rows])


def forward_pairs(policy: Any, w: Array, batch: PairBatch, every_action: bool = False) -> Forward:
    """log π(y|x) and its pull-back, from one score for each candidate that was on offer."""
    offers, logged = batch.offers, batch.logged
    # A network's hidden layers would fill the memory, so they are worked out again when needed.
    keep = len(batch.blocks) == 1 or not isinstance(policy.features, SideBySide)
    found = [policy.scores(w, block)[: 1 + keep] for block in batch.blocks]
    scores = np.concatenate([each[0] for each in found], axis=None)
    proba, log_Z = offers.softmax(scores)
    log_prob = scores[logged] - log_Z
    if every_action:  # as `DoublyRobust` takes it
        log_prob = np.column_stack([offers.table(scores - log_Z[offers.rows], -np.inf), log_prob])

    def pull_back(gradient: Array) -> Array:
        G = gradient[offers.rows, offers.actions] if every_action else np.zeros(len(scores))
        G[logged] += gradient[:, -1] if every_action else gradient
        G -= offers.total(G).repeat(offers.counts) * proba  # through the softmax
        d_w: Any = 0.0
        for block, kept, part in zip(batch.blocks, found, np.split(G, batch.ends), strict=True):
            d_w += (kept if keep else policy.scores(w, block))[1](part[:, None])
        return d_w

    return log_prob, pull_back
