"""`Policy.forward` in other forms: for a very large log, for every action, and for pairs."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from .._arrays import row_blocks, row_max
from .._candidates import Candidates
from .._checks import Array, Contexts
from ..log import BanditLog, action_numbers, all_label_vectors
from .features import STORED, Afresh, single
from .pairs import SideBySide

Forward: TypeAlias = tuple[Array, Callable[[Array], Array]]  # log π, and its pull-back
WHOLE = 2**20  # a table of more scores is worked out in blocks
BLOCK = 2**17  # the scores in a block: few enough to stay in the processor's cache
KEPT = 2**24  # the scores remembered for the gradient; the others are worked out again
PAIRS = 2**15  # the pairs in a block
LARGE = 2**18  # a fit saves time in every way it can on a log with more scores than this


def is_large(log: BanditLog) -> bool:
    scores = log.n_allowed.sum() if log.n_action_features else len(log) * log.n_actions
    return not log.n_labels and scores > LARGE


class Kept(dict[Any, Any]):
    """The batches that a fit has made of a log, and the precision in which they are scored."""

    dtype: Any


def for_many_fits(log: BanditLog, large: bool) -> BanditLog:
    """A copy that keeps its batches, in single precision if these rows are from a `large` log."""
    log = log.with_losses(log.losses)
    log.batches = Kept()
    log.batches.dtype = np.float32 if large else float
    return log


def blocks(policy: Any, n: int) -> list[slice]:
    """n contexts, in blocks whose scores and features fit in memory."""
    row_size = getattr(policy.features, "row_size", 0)
    if n * row_size > STORED:  # each block calls the feature map for every action, so use few
        return row_blocks(n, row_size, STORED // 2)
    # Each block costs a pass over w, so a large model gets larger ones.
    return row_blocks(n, policy.n_scores, max(BLOCK, 4 * policy.w.size))


class Blocks:
    """A `Batch`, cut into blocks of contexts. Each has its `rows` of the log."""

    def __init__(self, policy: Any, batch: Any, dtype: Any) -> None:
        self.batch, self.dtype, self.spans = batch, dtype, blocks(policy, batch.inputs.shape[0])
        order, starts = np.argsort(batch.ids, kind="stable"), [s.start for s in self.spans]
        self.rows = np.split(order, np.searchsorted(batch.ids[order], starts[1:]))
        self.ids = [batch.ids[rows] - start for rows, start in zip(self.rows, starts, strict=True)]
        self.cells = [  # where each row's logged action is among the block's scores
            ids * batch.n_scores + batch.actions[rows]
            for ids, rows in zip(self.ids, self.rows, strict=True)
        ]
        self.inputs = None
        if dtype is np.float32:
            self.inputs = [single(batch.inputs[span]) for span in self.spans]

    def __getitem__(self, rows: Array) -> Any:
        return self.batch[rows]


def forward_by_blocks(policy: Any, w: Array, cut: Any) -> Forward:
    """log π(y|x) and its pull-back, scoring one block of the batch's contexts at a time."""
    if not isinstance(cut, Blocks):  # a minibatch
        return policy.forward(w, cut)
    batch, w, ones = cut.batch, w.astype(cut.dtype), np.ones(cut.batch.n_scores, cut.dtype)
    # One allocation for all that is remembered: fresh memory for each block costs more than exp.
    # A remembered block holds on to its features, so with too many of those none is remembered.
    room = 0 if isinstance(batch.inputs, Afresh) else KEPT // batch.n_scores
    memory = np.empty((min(batch.inputs.shape[0], room), batch.n_scores), cut.dtype)

    def score(i: int) -> tuple[Array, Array, Array, Any]:
        """Block i's log π of the logged actions, exp(score), Z, and the scores' pull-back."""
        span = cut.spans[i]
        inputs = cut.inputs[i] if cut.inputs else batch.inputs[span]
        block, pull_back_scores = policy.scores(w, inputs)
        extreme = max(block.max(), -block.min()) > 25  # exp might overflow, or Z be 0
        if batch.allowed is not None:
            block = np.where(batch.allowed[span], block, -np.inf)
        if extreme:
            block = block - row_max(block)
        chosen, out = block.take(cut.cells[i]), memory[span]
        if extreme:  # far smaller numbers add nothing to Z, and processors are slow with them
            np.maximum(block, -40, out=block)
        exp = np.exp(block, out=out if len(out) == len(block) else None)
        Z = exp @ ones
        return chosen - np.log(Z)[cut.ids[i]], exp, Z, pull_back_scores

    log_prob, kept = np.empty(len(batch.ids)), {}
    for i, rows in enumerate(cut.rows):
        block = score(i)
        log_prob[rows] = block[0]
        if block[1].base is memory:
            kept[i] = block

    def pull_back(gradient: Array) -> Array:
        d_w = np.zeros(len(w))
        for i, rows in enumerate(cut.rows):
            _, exp, Z, pull_back_scores = kept.get(i) or score(i)
            # d log π / d scores = (what was chosen) - (what the policy expects to choose)
            slopes = _round_off(gradient[rows], cut.dtype)
            total = np.bincount(cut.ids[i], slopes, minlength=len(Z))
            d_scores = np.multiply(exp, (-total / Z).astype(cut.dtype)[:, None], order="C")
            np.add.at(d_scores.ravel(), cut.cells[i], slopes)
            d_w += pull_back_scores(d_scores)
        return d_w

    return log_prob, pull_back


def _round_off(slopes: Array, dtype: Any) -> Array:
    """In this precision, with 0 for those so small that the processor would be slow with them."""
    return (slopes * (abs(slopes) > 1e-20)).astype(dtype)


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

    def __init__(
        self, policy: Any, X: Contexts, offers: Candidates, actions: Array, dtype: Any = float
    ) -> None:
        self.policy, self.X, self.offers, self.actions = policy, X, offers, actions
        self.logged, self.dtype = offers.find(actions), dtype
        spans = offers.blocks(max(PAIRS, policy.w.size // 4))  # each block costs a pass over w
        parts = ((X[s], offers[s]) for s in spans) if spans[1:] else [(X, offers)]
        blocks = (policy.features(*part) for part in parts)
        self.blocks = list(map(single, blocks) if dtype is np.float32 else blocks)
        self.ends = offers.starts[[span.start for span in spans[1:]]]

    def __getitem__(self, rows: Array) -> "PairBatch":
        return PairBatch(
            self.policy, self.X[rows], self.offers[rows], self.actions[rows], self.dtype
        )


def forward_pairs(policy: Any, w: Array, batch: PairBatch, every_action: bool = False) -> Forward:
    """log π(y|x) and its pull-back, from one score for each candidate that was on offer."""
    offers, logged, w = batch.offers, batch.logged, w.astype(batch.dtype)
    # A network's hidden layers would fill the memory, so they are worked out again when needed.
    keep = len(batch.blocks) == 1 or not isinstance(policy.features, SideBySide)
    found = [policy.scores(w, block)[: 1 + keep] for block in batch.blocks]
    scores = np.concatenate([each[0] for each in found], axis=None, dtype=float)
    proba, log_Z = offers.softmax(scores)
    log_prob = scores[logged] - log_Z
    if every_action:  # as `DoublyRobust` takes it
        log_prob = np.column_stack([offers.table(scores - log_Z[offers.rows], -np.inf), log_prob])

    def pull_back(gradient: Array) -> Array:
        G = gradient[offers.rows, offers.actions] if every_action else np.zeros(len(scores))
        G[logged] += gradient[:, -1] if every_action else gradient
        G -= offers.total(G).repeat(offers.counts) * proba  # through the softmax
        d_w, parts = np.zeros(len(w)), np.split(_round_off(G, batch.dtype), batch.ends)
        for block, kept, part in zip(batch.blocks, found, parts, strict=True):
            d_w += (kept if keep else policy.scores(w, block))[1](part[:, None])
        return d_w

    return log_prob, pull_back
