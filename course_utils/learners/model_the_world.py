"""Model the world: regress the loss on (x, y), then take the action predicted to lose least."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from .._allowed import allowed_mask
from .._checks import Array, Contexts, as_features, one_hot
from .._names import Names
from ..log import BanditLog, all_label_vectors, check_log
from ..policies.linear import Scaling, has_unit_rows
from ..policies.tails import Tails
from .base import Learner
from .cautions import warn_if_rarely_logged


class ModelTheWorld(Learner):
    """Fit any scikit-learn `regressor` to the logged losses (ridge regression by default).

    Single actions get one regressor each; one that was never logged is never chosen. Label
    vectors share one regressor, on the features x, y and x ⊗ y. Propensities are not used.
    """

    names_, _dense = Names(), False
    _tails: Tails | None = None

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor

    def fit(self, log: BanditLog, y: None = None) -> Self:
        """Fit the loss model."""
        check_log(log)
        table, ids = log.distinct
        self.n_features_in_, self.n_labels_ = as_features(table[:1]).shape[1], log.n_labels
        self.n_actions_, self.worst_loss_ = log.n_actions, log.losses.max()
        self.names_, self._dense, self._tails = log.names, not sparse.issparse(table), None
        X, regressor = self._features(table), self.regressor
        if log.n_labels and regressor is None:
            self.model_ = _PairRidge(X, ids, log.actions, log.losses)
        elif log.n_labels:
            self.model_ = clone(regressor).fit(_pair_features(X[ids], log.actions), log.losses)
        else:
            scaled, self.models_ = has_unit_rows(X), {}
            if regressor is None and not scaled:  # one wild cell would flatten a whole slope
                self._tails = Tails(X)
                X = self._tails.tame(X)
            for action in np.unique(log.actions).tolist():
                model = _ridge(X, scaled) if regressor is None else clone(regressor)
                rows = log.actions == action
                self.models_[action] = model.fit(X[ids[rows]], log.losses[rows])
            # Every action's model predicts every row, so a large log is judged on a sample.
            sample = log[:: max(1, len(log) // max(2000, 2**24 // len(self.models_)))]
            warn_if_rarely_logged(sample, self.predict(sample.contexts))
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

    def predict(self, contexts: Any, allowed: Any = None) -> Array:
        """The action with the least predicted loss, of those that the mask `allowed` leaves."""
        X = self._features(contexts)
        shape = X.shape[0], self.n_labels_ or self.n_actions_
        mask = allowed_mask(self.names_, contexts, allowed, shape, labels=bool(self.n_labels_))
        mask = np.broadcast_to(True, shape) if mask is None else mask
        if self.n_labels_:
            return self._best_labels(X, mask)
        best, least = mask.argmax(axis=1), np.full(len(mask), np.inf)
        for y, model in self.models_.items():  # one at a time: there may be thousands
            loss = np.ravel(model.predict(X))
            better = (loss < least) & mask[:, y]
            best[better], least[better] = y, loss[better]
        return best

    def predict_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """The probabilities of this deterministic policy: 1 for its choice, 0 for the others."""
        actions = self.predict(contexts, allowed)
        return actions.astype(float) if self.n_labels_ else one_hot(actions, self.n_actions_)

    def _best_labels(self, X: Contexts, mask: Array) -> Array:
        n_labels = mask.shape[1]
        if n_labels <= 5:
            vectors = all_label_vectors(n_labels)
            losses = np.column_stack([self._loss(X, y) for y in vectors])
            return vectors[np.where(~mask @ vectors.T, np.inf, losses).argmin(axis=1)]
        # Too many vectors to try: keep each label that helps. For a linear model that is exact.
        Y = np.zeros(mask.shape, dtype=int)
        least = self._loss(X, Y)
        for label in range(n_labels):
            Y[:, label] = mask[:, label]
            loss = self._loss(X, Y)
            Y[:, label], least = mask[:, label] & (loss < least), np.minimum(loss, least)
        return Y

    def _features(self, contexts: Any) -> Contexts:
        check_is_fitted(self)
        X = as_features(self.names_.contexts(contexts), self.n_features_in_)
        if self._dense and sparse.issparse(X):  # another file's contexts may be stored otherwise
            X = X.toarray()
        X = X if X.shape[1] else np.ones((X.shape[0], 1))  # a regressor needs a column
        return self._tails.tame(X) if self._tails else X

    def _loss(self, X: Contexts, Y: Array) -> Array:
        Y = np.broadcast_to(Y, (X.shape[0], Y.shape[-1]))
        if isinstance(self.model_, _PairRidge):
            return self.model_.predict(X, Y)
        return self.model_.predict(_pair_features(X, Y))


def _ridge(X: Contexts, scaled: bool) -> Any:
    scaler = MaxAbsScaler() if sparse.issparse(X) else StandardScaler()
    return Ridge() if scaled else make_pipeline(scaler, Ridge())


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
