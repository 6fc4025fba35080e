"""`Policy.forward` for a batch whose table of contexts by actions may not fit in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._checks import Array

WHOLE = 2**20  # a table of up to this many scores is one block
BLOCK = 2**18  # the scores in a block of a larger one: few enough to stay in the processor's cache
KEPT = 2**24  # the scores remembered for the gradient; the others are worked out again


def forward_by_blocks(
    scores: Callable[[Any], tuple[Array, Any]], batch: Any, spans: list[slice]
) -> tuple[Array, Callable[[Array], Array]]:
    """log π(y|x) and its pull-back, scoring one span of the batch's contexts at a time."""
    order = np.argsort(batch.ids, kind="stable")
    rows = np.split(order, np.searchsorted(batch.ids[order], [span.start for span in spans[1:]]))
    logged = [(batch.ids[r] - s.start, batch.actions[r]) for r, s in zip(rows, spans, strict=True)]
    # One allocation for all that is remembered: fresh memory for each block costs more than exp.
    memory = np.empty((min(batch.inputs.shape[0], KEPT // batch.n_scores), batch.n_scores))

    def score(i: int) -> tuple[Array, Array, Array, Any]:
        """Block i's log π of the logged actions, exp(score), Z, and the scores' pull-back."""
        block, pull_back_scores = scores(batch.inputs[spans[i]])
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
