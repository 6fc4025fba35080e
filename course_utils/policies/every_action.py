"""A policy's log-probabilities of every action, which doubly robust training needs."""

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from .._checks import Array
from ..log import all_label_vectors
from .base import Batch, Policy, PullBack


def forward_every_action(policy: Policy, w: Array, batch: Batch) -> tuple[Array, PullBack]:
    """As `Policy.forward`, with a column for each action, or for each of `all_label_vectors`."""
    scores, pull_back_scores = policy.scores(w, batch.inputs)
    # A label vector's score is the sum of the scores of its labels.
    Y = all_label_vectors(policy.n_scores) if policy.factorized else None
    log_proba = log_softmax(scores if Y is None else scores @ Y.T, axis=1)

    def pull_back(gradient: Array) -> Array:
        n = len(batch.ids)
        G = sparse.csc_array((np.ones(n), batch.ids, np.arange(n + 1)), (len(scores), n)) @ gradient
        G -= G.sum(axis=1, keepdims=True) * np.exp(log_proba)  # through the softmax
        return pull_back_scores(G if Y is None else G @ Y)

    return log_proba[batch.ids], pull_back
