"""The loss models that `ModelTheWorld` can use, and how they are given the contexts."""

from typing import Any, Self

import numpy as np
from numpy.polynomial.legendre import legval, legvander
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from .._arrays import as_features, dense
from .._checks import Array, Contexts
from ..edge.features import Standardized, has_unit_rows
from ..edge.tails import Tails
from ..log import BanditLog, all_label_vectors


class Inputs:
    """Contexts as a regressor needs them. `compress` keeps a wild cell from flattening a slope."""

    def __init__(self, log: BanditLog, compress: bool = False) -> None:
        self.dense, self.tails = not sparse.issparse(log.distinct[0]), None
        if compress and not has_unit_rows(X := self(log.distinct[0])):
            self.tails = Tails(X)

    def __call__(self, X: Contexts) -> Contexts:
        X = as_features(dense(X) if self.dense else X)  # another file may be stored otherwise
        X = X if X.shape[1] else np.ones((X.shape[0], 1))  # a regressor needs a column
        return self.tails.tame(X) if self.tails else X


def default_ridge(X: Contexts) -> Any:
    scaler = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
    return Ridge() if has_unit_rows(X) else make_pipeline(scaler, Ridge())


class Polynomial(BaseEstimator):
    """Least squares on a polynomial in one feature from 0 to 1. It is quicker than a pipeline."""

    def __init__(self, degree: int) -> None:
        self.degree = degree

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        root = np.ones(len(y)) if weights is None else np.sqrt(weights)
        basis = legvander(2 * X[:, 0] - 1, self.degree)  # better conditioned than powers of x
        self.coef_ = np.linalg.lstsq(basis * root[:, None], y * root)[0]
        return self

    def predict(self, X: Array) -> Array:
        return legval(2 * X[:, 0] - 1, self.coef_)


class LabelVectorModel:
    """δ̂(x, y) for label vectors y, by one regressor on the features x, y and x ⊗ y."""

    def __init__(self, log: BanditLog, regressor: Any) -> None:
        self.inputs, self.n_labels = Inputs(log), log.actions.shape[1]
        if regressor is None:
            self.model: Any = _PairRidge(log)
        else:
            pairs = _pair_features(self.inputs(log.contexts), log.actions)
            self.model = clone(regressor).fit(pairs, log.losses)

    def losses(self, X: Contexts) -> Array:
        return np.column_stack(list(map(self._loss_on(X), all_label_vectors(self.n_labels))))

    def best(self, X: Contexts, allowed: Array) -> Array:
        if self.n_labels <= 5:
            vectors = all_label_vectors(self.n_labels)
            return vectors[np.where(~allowed @ vectors.T, np.inf, self.losses(X)).argmin(axis=1)]
        # Too many vectors to try: keep each label that helps. For a linear model that is exact.
        Y, loss_of = np.zeros(allowed.shape, dtype=int), self._loss_on(X)
        least = loss_of(Y)
        for label in range(self.n_labels):
            Y[:, label] = allowed[:, label]
            loss = loss_of(Y)
            Y[:, label], least = allowed[:, label] & (loss < least), np.minimum(loss, least)
        return Y

    def _loss_on(self, X: Contexts) -> Any:
        """δ̂ on these contexts, as a function of one label vector, or of one for each."""
        shape = X.shape[0], self.n_labels
        if isinstance(self.model, _PairRidge):
            mean, slopes = self.model.mean, self.model.features(X) @ self.model.W
            return lambda Y: mean + (slopes * _signs(np.broadcast_to(Y, shape))).sum(axis=1)
        X = self.inputs(X)
        return lambda Y: self.model.predict(_pair_features(X, np.broadcast_to(Y, shape)))


class _PairRidge:
    """Ridge regression on `_pair_features` without building them: for text they take gigabytes."""

    def __init__(self, log: BanditLog) -> None:
        self.mean, signs = log.losses.mean(), _signs(log.actions)
        self.features = Standardized(log.distinct[0], length=1)
        self.features.factor[-1] = 10  # a large constant, so that base rates are hardly shrunk
        X, ids = self.features(log.distinct[0]), log.distinct[1]
        shape = X.shape[1], signs.shape[1]
        by_context = sparse.csr_array((np.ones(len(ids)), (ids, np.arange(len(ids)))))

        def times(w: Array) -> Array:
            return np.einsum("ij,ij->i", (X @ w.reshape(shape))[ids], signs)

        def transposed_times(residuals: Array) -> Array:
            return (X.T @ (by_context @ (residuals[:, None] * signs))).ravel()

        pairs = LinearOperator((len(ids), np.prod(shape)), times, transposed_times, dtype=float)
        damp = np.sqrt(signs.shape[1])  # a penalty of 1 on features of length 1
        self.W = lsqr(pairs, log.losses - self.mean, damp, atol=1e-5, btol=1e-5)[0].reshape(shape)


def _signs(Y: Array) -> Array:
    """A 1, then each label as -1 or 1, so that shrinking the weights favours neither off nor on."""
    return np.column_stack([np.ones(len(Y)), 2.0 * Y - 1])


def _pair_features(X: Contexts, Y: Array) -> Contexts:
    signs = _signs(Y)[:, 1:]
    if sparse.issparse(X):
        return sparse.hstack([X, signs, *(X.multiply(s[:, None]) for s in signs.T)], format="csr")
    return np.hstack([X, signs, *(X * s[:, None] for s in signs.T)])
