"""`Policy.forward` in two other forms: for a very large log, and for every action of each row."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from .._arrays import row_blocks
from .._checks import Array
from ..log import action_numbers, all_label_vectors
from .features import STORED, Afresh

Forward: TypeAlias = tuple[Array, Callable[[Array], Array]]  # log π, and its pull-back
WHOLE = 2**20  # a table of up to this many scores is one block
BLOCK = 2**18  # the scores in a block of a larger one: few enough to stay in the processor's cache
KEPT = 2**24  # the scores remembered for the gradient; the others are worked out again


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
