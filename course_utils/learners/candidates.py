"""Three simple rivals to POEM. On a real log, one of them is often hard to beat."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from .._candidates import Candidates
from .._checks import Array, Contexts
from ..log import BanditLog, check_log
from ..policies import NetworkPolicy
from .base import Learner
from .doubly_robust import fill_in
from .optimizers import train_batch
from .pair_model import PairRegressor
from .regressors import Inputs
from .safeguards import choose_clip, imitation

_MOST_ROWS = 20_000  # more rows would take a network or a forest much longer, and change it little
_MOST_CELLS = 2_000_000  # and so would more losses to fill in, where actions are many
_MOST_PAIRS = 50_000  # or more candidates, where each has features of its own


class _Greedy(Learner):
    """Takes the allowed action with the least score."""

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Learn the scores from a log of single actions."""
        check_log(log, y)
        self._fit(log)
        self._remember(log)
        self.row_size = log.n_actions
        return self

    def _fit(self, log: BanditLog) -> None:
        raise NotImplementedError

    def _scores(self, X: Contexts) -> Array:
        raise NotImplementedError

    def _predict(self, X: Contexts, allowed: Array | None) -> Array:
        scores = np.where(True if allowed is None else allowed, self._scores(X), np.inf)
        return scores.argmin(axis=1)


class BestAction(_Greedy):
    """One action for everybody: the one with the least SNIPS plus one standard error."""

    def _fit(self, log: BanditLog) -> None:
        rho = 1 / log.propensities
        total, loss, square = (
            np.bincount(log.actions, each, log.n_actions)
            for each in (rho, rho * log.losses, rho**2)
        )
        self.scores_, logged = np.full(log.n_actions, np.finfo(float).max), total > 0
        self.scores_[logged] = (loss + log.losses.std() * np.sqrt(square))[logged] / total[logged]

    def _scores(self, X: Contexts) -> Array:
        return np.tile(self.scores_, (X.shape[0], 1))


class GreedyLogger(_Greedy):
    """The logger without its exploration: a network copies it, and takes its favourite action."""

    def _fit(self, log: BanditLog) -> None:
        log = _sample(log)
        self.copy_ = NetworkPolicy(log, standardize=True)
        train_batch(self.copy_, imitation, log, 1 / len(log), max_iter=100)

    def _scores(self, X: Contexts) -> Array:
        return -self.copy_.predict_proba(X)

    def _pair_scores(self, X: Contexts, offers: Candidates) -> Array:
        return self.copy_._pair_scores(X, offers)


class DoublyRobustTrees(_Greedy):
    """Trees fill in the hidden losses, and a forest learns which action's is least (lesson 11)."""

    def _fit(self, log: BanditLog) -> None:
        log = _sample(log)
        self.inputs_, leaf = Inputs(log), round(len(log) ** 0.4)
        trees = ExtraTreesRegressor(10, min_samples_leaf=leaf, random_state=0)
        width = log.n_features + log.n_action_features
        trees.max_features = min(max(1, width), 30)  # a text has thousands
        table = fill_in(log, trees, choose_clip("auto", log), folds=2)
        trees.set_params(n_estimators=40)
        # Only the differences between actions matter, so each row's mean is taken off.
        if log.n_action_features:
            losses = table[(offers := log.candidates).rows, offers.actions]
            losses -= (offers.total(losses) / offers.counts)[offers.rows]
            trees.min_samples_leaf = round(leaf * offers.counts.mean())
            self.forest_: Any = PairRegressor(trees, log.contexts, offers, losses, products=False)
        else:
            table -= table.mean(axis=1, keepdims=True)
            self.forest_ = trees.fit(self.inputs_(log.contexts), table)

    def _scores(self, X: Contexts) -> Array:
        return self.forest_.predict(self.inputs_(X))

    def _pair_scores(self, X: Contexts, offers: Candidates) -> Array:
        return -self.forest_.losses(X, offers)


def _sample(log: BanditLog) -> BanditLog:
    most = min(_MOST_ROWS, _MOST_CELLS // log.n_actions)
    if log.n_action_features:
        most = int(_MOST_PAIRS // log.n_allowed.mean()) + 5
    return log[np.random.default_rng(0).permutation(len(log))[:most]].packed()
