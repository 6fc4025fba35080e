"""Model the world: regress the loss on (x, y), then take the action predicted to lose least."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from .._candidates import Candidates
from .._checks import Array, Contexts
from ..log import BanditLog, check_log
from .base import Learner
from .cautions import warn_if_rarely_logged
from .pair_model import pair_model
from .regressors import Inputs, LabelVectorModel, default_ridge


class ModelTheWorld(Learner):
    """Fit any scikit-learn `regressor` to the logged losses (ridge regression by default).

    Single actions get one regressor each; one that was never logged is never chosen. Label
    vectors share one regressor, on the features x, y and x ⊗ y. Actions that have features f
    share one on x, f and x ⊗ f, so a new action can be chosen. Propensities are not used.
    """

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Fit the loss model."""
        check_log(log, y)
        kind = LabelVectorModel if log.n_labels else ModelPerAction
        self.model_: Any = (pair_model if log.n_action_features else kind)(log, self.regressor)
        self.worst_loss_ = log.losses.max()
        self._remember(log)
        warn_if_rarely_logged(log, self)
        return self

    def predict_losses(self, contexts: Any, action_features: Any = None) -> Array:
        """(n, n_actions) predicted losses. An action with no prediction gets the worst logged."""
        if scored := self._on_pairs(contexts, None, action_features):
            return scored[0].table(-scored[1], self.worst_loss_)
        X = self._plain(contexts)
        return self.model_.losses(X)

    def _pair_scores(self, X: Contexts, offers: Candidates) -> Array:
        return -self.model_.losses(X, offers)

    def _predict(self, X: Contexts, allowed: Array | None) -> Array:
        every = np.broadcast_to(True, (X.shape[0], self.n_labels or self.n_actions))
        return self.model_.best(X, every if allowed is None else allowed)


class ModelPerAction:
    """δ̂(x, y), by one regressor for each action y, fitted to the rows on which it was taken."""

    def __init__(self, log: BanditLog, regressor: Any) -> None:
        self.n_actions, self.worst_loss = log.n_actions, log.losses.max()
        self.inputs = Inputs(log, compress=regressor is None)
        X, ids = self.inputs(log.distinct[0]), log.distinct[1]
        regressor, self.models = default_ridge(X) if regressor is None else regressor, {}
        for y in np.unique(log.actions).tolist():
            rows = log.actions == y
            self.models[y] = clone(regressor).fit(X[ids[rows]], log.losses[rows])

    def losses(self, X: Contexts) -> Array:
        X, predicted = self.inputs(X), np.full((X.shape[0], self.n_actions), self.worst_loss)
        for y, model in self.models.items():
            predicted[:, y] = model.predict(X)
        return predicted

    def best(self, X: Contexts, allowed: Array) -> Array:
        """The argmin of δ̂ over the allowed actions, taken one at a time: there may be thousands."""
        X, best, least = self.inputs(X), allowed.argmax(axis=1), np.full(X.shape[0], np.inf)
        for y, model in self.models.items():
            loss = np.ravel(model.predict(X))
            better = (loss < least) & allowed[:, y]
            best[better], least[better] = y, loss[better]
        return best
