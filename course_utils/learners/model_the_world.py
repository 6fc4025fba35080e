"""Model the world: regress the loss on (x, y), then take the action predicted to lose least."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from .._checks import Array, Contexts, as_features
from ..log import BanditLog, all_label_vectors, check_log
from ..policies.linear import Scaling, has_unit_rows


class ModelTheWorld(BaseEstimator):
    """Fit any scikit-learn `regressor` to the logged losses (ridge regression by default).

    Single actions get one regressor each; one that was never logged is never chosen. Label
    vectors share one regressor, on the features x, y and x ⊗ y. Propensities are not used.
    """

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor

    def fit(self, log: BanditLog) -> Self:
        """Fit the loss model."""
        check_log(log)
        table, ids = log.distinct
        self.n_features_in_, self.n_labels_ = as_features(table[:1]).shape[1], log.n_labels
        self.n_actions_, self.worst_loss_ = log.n_actions, log.losses.max()
        X, regressor = self._features(table), self.regressor
        if log.n_labels and regressor is None:
            self.model_ = _PairRidge(X, ids, log.actions, log.losses)
        elif log.n_labels:
            self.model_ = clone(regressor).fit(_pair_features(X[ids], log.actions), log.losses)
        else:
            if regressor is None:
                scaler = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
                regressor = Ridge() if has_unit_rows(X) else make_pipeline(scaler, Ridge())
            logged = {int(y): log.actions == y for y in np.unique(log.actions)}
            self.models_ = {
                y: clone(regressor).fit(X[ids[rows]], log.losses[rows])
                for y, rows in logged.items()
            }
        return self

    def predict_losses(self, contexts: Any) -> Array:
        """(n, n_actions) predicted losses. An action never logged gets the worst logged loss."""
        X = self._features(contexts)
        if self.n_labels_:
            return np.column_stack([self._loss(X, y) for y in all_label_vectors(self.n_labels_)])
        predicted = np.full((X.shape[0], self.n_actions_), self.worst_loss_)
        for y, model in self.models_.items():
            predicted[:, y] = model.predict(X)
        return predicted

    def predict(self, contexts: Any) -> Array:
        """The action with the least predicted loss for each context."""
        check_is_fitted(self)
        if not self.n_labels_:
            logged = np.array(list(self.models_))
            return logged[self.predict_losses(contexts)[:, logged].argmin(axis=1)]
        if self.n_labels_ <= 5:
            return all_label_vectors(self.n_labels_)[self.predict_losses(contexts).argmin(axis=1)]
        # Too many vectors to try: keep each label that helps. For a linear model that is exact.
        X = self._features(contexts)
        Y = np.zeros((X.shape[0], self.n_labels_), dtype=int)
        least = self._loss(X, Y)
        for label in range(self.n_labels_):
            Y[:, label] = 1
            loss = self._loss(X, Y)
            Y[:, label], least = loss < least, np.minimum(loss, least)
        return Y

    def predict_proba(self, contexts: Any) -> Array:
        """The probabilities of this deterministic policy: 1 for its choice, 0 for the others."""
        actions = self.predict(contexts)
        return actions.astype(float) if self.n_labels_ else np.eye(self.n_actions_)[actions]

    def _features(self, contexts: Any) -> Contexts:
        check_is_fitted(self)
        X = as_features(contexts, self.n_features_in_)
        return X if X.shape[1] else np.ones((X.shape[0], 1))  # a regressor needs a column

    def _loss(self, X: Contexts, Y: Array) -> Array:
        Y = np.broadcast_to(Y, (X.shape[0], Y.shape[-1]))
        if isinstance(self.model_, _PairRidge):
            return self.model_.predict(X, Y)
        return self.model_.predict(_pair_features(X, Y))


class _PairRidge:
    """Ridge regression on `_pair_features` without building them: for text they take gigabytes."""

    def __init__(self, X: Contexts, ids: Array, Y: Array, losses: Array) -> None:
        self.scaling, self.mean, signs = Scaling(X, 1.0), losses.mean(), _signs(Y)
        self.scaling.constant = 10  # so that each label's base rate is hardly shrunk
        shape = (X.shape[1] + 1, signs.shape[1])
        by_context = sparse.csr_array((np.ones(len(ids)), (ids, np.arange(len(ids)))))
        _, pull_back = self.scaling.multiply(X, np.zeros(shape))

        def times(w: Array) -> Array:
            return np.einsum("ij,ij->i", self.scaling.multiply(X, w.reshape(shape))[0][ids], signs)

        def transposed_times(residuals: Array) -> Array:
            return pull_back(by_context @ (residuals[:, None] * signs))

        features = LinearOperator((len(ids), np.prod(shape)), times, transposed_times, dtype=float)
        damp = np.sqrt(signs.shape[1])  # a penalty of 1 on features of length 1
        self.W = lsqr(features, losses - self.mean, damp, atol=1e-5, btol=1e-5)[0].reshape(shape)

    def predict(self, X: Contexts, Y: Array) -> Array:
        return self.mean + (self.scaling.multiply(X, self.W)[0] * _signs(Y)).sum(axis=1)


def _signs(Y: Array) -> Array:
    """A 1, then each label as -1 or 1, so that shrinking the weights favours neither off nor on."""
    return np.column_stack([np.ones(len(Y)), 2.0 * Y - 1])


def _pair_features(X: Contexts, Y: Array) -> Contexts:
    signs = _signs(Y)[:, 1:]
    if sparse.issparse(X):
        return sparse.hstack([X, signs, *(X.multiply(s[:, None]) for s in signs.T)], format="csr")
    return np.hstack([X, signs, *(X * s[:, None] for s in signs.T)])
