"""What the learners share: their predictions, and the settings that they pass to an optimiser."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._allowed import decide
from .._checks import Array, check_choice, check_clip, check_loss_model
from .._names import Names
from ..log import BanditLog, check_log
from ..policies import Policy
from .optimizers import train_batch, train_minibatch
from .selection import ROWS_TO_SEARCH as ROWS_TO_SEARCH
from .selection import held_out_score

Setting: TypeAlias = float | Sequence[float] | str  # a value, values to try, or "auto"
Trainer: TypeAlias = Callable[..., list[float]]  # `train_batch` or `train_minibatch`


class Learner(BaseEstimator):
    """Once fitted, a learner knows its log's `names_`, and matches other data to them."""

    def decide(self: Any, rows: Any, allowed: Any = None) -> Array:
        """As `predict`, but actions go by the log's names for them, in `allowed` too."""
        check_is_fitted(self)
        return decide(self, self.names_, rows, self.names_.contexts(rows), allowed)

    def score(self, log: BanditLog, y: None = None) -> float:
        """Minus `held_out_score`, for scikit-learn's searches, in which higher is better."""
        return -held_out_score(log, self)


class HoldsPolicy(Learner):
    """A learner that, once fitted, answers through its `policy_`."""

    policy_: Any

    @property
    def names_(self) -> Names:
        return self._fitted().names

    def predict_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals."""
        return self._fitted().predict_proba(contexts, **_given(allowed))

    def predict_joint_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities, with a column for each of `all_label_vectors`."""
        return self._fitted().predict_joint_proba(contexts, **_given(allowed))

    def predict(self, contexts: Any, allowed: Any = None) -> Array:
        """The most probable action for each context, of those that the mask `allowed` leaves."""
        return self._fitted().predict(contexts, **_given(allowed))

    def log_prob(self, log: BanditLog) -> Array:
        """log π(y|x) of the logged actions."""
        return self._fitted().log_prob(log)

    def _fitted(self) -> Policy:
        check_is_fitted(self, "policy_")
        return self.policy_


class PolicyLearner(HoldsPolicy, ABC):
    """Reads the settings that `POEM` and `BanditNet` have in common."""

    @abstractmethod
    def fit(self, log: BanditLog) -> Self: ...

    def _check(self: Any, log: BanditLog) -> None:
        check_log(log)
        check_choice("solver", self.solver, "lbfgs", "sgd")
        check_choice("start", self.start, "logger", "zero")
        check_clip(None if self.clip == "auto" else self.clip)
        check_loss_model(self.loss_model, self.objective)
        if not callable(self.objective):
            check_choice("objective", self.objective, "ips", "snips", "dr")
        elif np.ravel(self.variance_penalty).tolist() not in ([0], ["auto"]):
            raise ValueError("variance_penalty: leave it out, and put it in your own objective.")

    def _optimizer(self: Any, learning_rate: float, **more: Any) -> dict[str, Any]:
        """The solver's function and its options, as `train_poem` takes them."""
        if self.solver == "lbfgs":
            return {"optimizer": train_batch, "max_iter": self.max_iter} | more
        options = {name: getattr(self, name) for name in ("epochs", "batch_size", "random_state")}
        return {"optimizer": train_minibatch, "learning_rate": learning_rate} | options | more


def _given(allowed: Any) -> dict[str, Any]:
    """A subclass of `Policy` with a `predict` of its own need not know of masks."""
    return {} if allowed is None else {"allowed": allowed}
