"""The linear policy: Φ(x, y) = x ⊗ y, so each action (or label) has a weight vector of its own."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .._checks import Array, Contexts, as_features
from ..log import BanditLog
from .base import Policy, PullBack
from .tails import Tails


def has_unit_rows(X: Contexts) -> bool:
    """Rows of length 1, such as TF-IDF vectors, were scaled on purpose: keep their balance."""
    return np.allclose(row_norms(X), 1, atol=1e-3)


class Scaling:
    """The features ((x - centre)·factor, constant) that a linear layer works on.

    Given `length`, each column is centred and divided by its range, and rows are brought to that
    typical length, so that λ2 means the same in any units. One huge value would be the whole
    range, so such a column's tails are compressed first. Given None, the features are (x, 1).
    """

    tails: Tails | None = None

    def __init__(self, X: Contexts, length: float | None) -> None:
        d = X.shape[1]
        self.centre, self.factor, self.constant = np.zeros(d), np.ones(d), 1.0
        if length is None or d == 0:
            return
        unit_rows = has_unit_rows(X)
        if not unit_rows and len((tails := Tails(X)).columns):
            self.tails, X = tails, tails.tame(X)
        if sparse.issparse(X):
            (self.centre, variance), (low, high) = mean_variance_axis(X, 0), min_max_axis(X, 0)
        else:
            self.centre, variance, low, high = X.mean(0), X.var(0), X.min(0), X.max(0)
        span = 1 if unit_rows else high - low
        self.factor = np.divide(1, span, out=np.zeros(d), where=high > low)
        if self.factor.any():
            self.factor *= length / np.sqrt(variance @ self.factor**2)
            # A constant far larger than a typical feature moves first, and can switch a rare
            # label off for good before the features get a say.
            self.constant = np.clip(3 * length / np.sqrt(d), 0.05, 1)

    def multiply(self, X: Contexts, W: Array) -> tuple[Array, PullBack]:
        """features @ W, and its pull-back. W is rescaled in place of X, which may be sparse."""
        X = self.tails.tame(X) if self.tails else X
        V = W[:-1] * self.factor[:, None]
        product = X @ V + (self.constant * W[-1] - self.centre @ V)

        def pull_back(G: Array) -> Array:
            total = np.einsum("ij->j", G)
            d_V = X.T @ G - np.outer(self.centre, total)
            return np.append(d_V * self.factor[:, None], self.constant * total)

        return product, pull_back


class LinearPolicy(Policy):
    """A softmax over actions or, for label vectors, one logistic model a label.

    `w.reshape(d + 1, -1)` has a column for each action or label; its last row weighs a constant
    feature. It starts at 0, the uniform policy. With `standardize`, w acts on rescaled features.
    """

    def __init__(self, log: BanditLog, standardize: bool = False) -> None:
        super().__init__(log)
        self._scaling = Scaling(as_features(log.distinct[0]), 1.0 if standardize else None)
        self.w = np.zeros((self.n_features + 1) * self.n_scores)

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        return self._scaling.multiply(inputs, w.reshape(-1, self.n_scores))
