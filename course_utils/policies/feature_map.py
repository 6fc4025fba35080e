"""The policy exp(w·Φ(x, y)) / Z(x), for a joint feature map of your own."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._checks import Array, Contexts, as_contexts, as_features, row_blocks
from ..log import BanditLog, all_label_vectors
from ._blocks import KEPT
from .base import Policy, PullBack

FeatureMap: TypeAlias = Callable[[Contexts, Any], Contexts]


class FeatureMapPolicy(Policy):
    """`feature_map(X, y)` gives Φ(x, y) for one action y and every row x of X, as (rows, features).

    y is an action's number or a label vector. Z sums over them all, so Φ may couple labels.
    Φ is worked out once for a log if that fits in memory, and otherwise afresh at each step.
    """

    _stored = True

    def __init__(self, log: BanditLog, feature_map: FeatureMap, standardize: bool = False) -> None:
        super().__init__(log, factorized=False)
        self.feature_map = feature_map
        X = as_features(log.distinct[0])
        Phi = self._map(X, [self._actions()[0]])
        self.w, self._factor = np.zeros(Phi.shape[1]), np.ones(Phi.shape[1])
        self._stored = Phi.size * self.n_scores <= 2 * KEPT  # a sparse size counts the non-zeros
        self._size = self.n_scores * max(1, Phi.size // X.shape[0])
        if standardize:  # bring each feature to the same size, and Φ to a typical length of 1
            parts = (self._one_row_per_pair(self._inputs(X[s])) for s in self._blocks(X.shape[0]))
            square = sum((part**2).sum(axis=0) for part in parts) / (X.shape[0] * self.n_scores)
            size = np.sqrt(square * Phi.shape[1])
            np.divide(1, size, out=self._factor, where=size > 0)

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        Phi = self._one_row_per_pair(inputs)
        scores = (Phi @ (w * self._factor)).reshape(-1, self.n_scores)
        if not self._stored:  # or every block's Φ would stay in memory
            return scores, lambda G: (self._one_row_per_pair(inputs).T @ G.ravel()) * self._factor
        return scores, lambda G: (Phi.T @ G.ravel()) * self._factor

    def _one_row_per_pair(self, inputs: Contexts) -> Contexts:
        Phi = inputs if self._stored else self._map(inputs, self._actions())
        return Phi.reshape(-1, Phi.shape[1] // self.n_scores)

    def _blocks(self, n: int) -> list[slice]:
        # Each block calls `feature_map` for every action, so blocks are as large as can be.
        return super()._blocks(n) if self._stored else row_blocks(n, self._size, KEPT)

    def _actions(self) -> Any:
        return all_label_vectors(self.n_labels) if self.n_labels else range(self.n_scores)

    def _inputs(self, contexts: Any) -> Contexts:
        X = super()._inputs(contexts)
        return self._map(X, self._actions()) if self._stored else X

    def _map(self, X: Contexts, actions: Any) -> Contexts:
        """Φ(x, y) for each of the actions, side by side."""
        blocks = []
        for y in actions:
            try:
                blocks.append(as_contexts(self.feature_map(X, y)))
            except ValueError as error:
                raise ValueError(f"feature_map, for action {y}: {error}") from error
            if blocks[-1].shape != (X.shape[0], blocks[0].shape[1]):
                raise ValueError(
                    f"feature_map: shape {blocks[-1].shape} for action {y}. feature_map(X, y) gets "
                    f"all {X.shape[0]} contexts at once: return a row for each, of one length."
                )
        if any(map(sparse.issparse, blocks)):
            return sparse.csr_array(sparse.hstack(blocks), dtype=float)
        return np.hstack(blocks, dtype=float)
