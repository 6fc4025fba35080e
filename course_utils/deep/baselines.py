"""The same network at the same budget, trained in two other ways, to compare BanditNet with."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from ..log import BanditLog, check_log
from .base import NetworkLearner
from .criteria import LossRegression, WeightedLikelihood


@dataclass(eq=False, repr=False, kw_only=True)
class Supervised(NetworkLearner):
    """Cross-entropy on the true labels, which no bandit learner is shown."""

    l2_penalty: float = 1e-4

    def fit(self, X: Array, y: Array, n_classes: int | None = None) -> Self:
        ones = np.ones(len(y))
        log = BanditLog(X, y, 0 * ones, ones, n_classes, context_ids=np.arange(len(y)))
        policy = self._new_policy(log)
        self._descend(policy, WeightedLikelihood(y, ones), log, self.l2_penalty)
        self.policy_ = policy
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class LossModel(NetworkLearner):
    """Model the world: predict each action's 0/1 loss. `predict` takes the least."""

    l2_penalty: float = 1e-4

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        check_log(log, y)
        policy = self._new_policy(log)
        self._descend(policy, LossRegression(log.actions, log.losses), log, self.l2_penalty)
        self.policy_ = policy
        return self
