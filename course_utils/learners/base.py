"""What every learner shares: scikit-learn's conventions, and the wrapper's ways to answer."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import Array
from .._names import Names
from ..edge.wrapper import Wrapper
from ..log import BanditLog, check_log
from .selection import held_out_score


class Learner(Wrapper, BaseEstimator):
    """Once fitted, a learner knows its log's `names_`, and matches other data to them."""

    @property
    def names(self) -> Names:  # type: ignore[override]
        check_is_fitted(self)
        return self.names_

    def score(self, log: BanditLog, y: Any = None) -> float:
        """Minus `held_out_score`, for scikit-learn's searches, in which higher is better."""
        check_log(log, y)
        return -held_out_score(log, self)

    def _remember(self, log: BanditLog) -> None:
        self.names_, self.seen = log.names, (log.fingerprints,)
        self._describe(log)


class HoldsPolicy(Learner):
    """A learner that, once fitted, answers through its stochastic `policy_`."""

    policy_: Any

    @property
    def names_(self) -> Names:  # type: ignore[override]
        return self._fitted().names

    @property
    def seen(self) -> tuple[Array, ...]:  # type: ignore[override]
        return self._fitted().seen

    @property
    def n_actions(self) -> int:  # type: ignore[override]
        return self._fitted().n_actions

    @property
    def n_action_features(self) -> int:  # type: ignore[override]
        return self._fitted().n_action_features

    def predict(self, contexts: Any, allowed: Any = None, action_features: Any = None) -> Array:
        """The most probable action for each context, of those that the mask `allowed` leaves.

        `action_features` are as in `BanditLog`. A log in place of `contexts` brings both.
        """
        return self._fitted().predict(contexts, allowed, action_features)

    def predict_proba(
        self, contexts: Any, allowed: Any = None, action_features: Any = None
    ) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals."""
        return self._fitted().predict_proba(contexts, allowed, action_features)

    def decide(self, rows: Any, allowed: Any = None, action_features: Any = None) -> Array:
        """As `predict`, but actions go by the log's names for them, in `allowed` too."""
        return self._fitted().decide(rows, allowed, action_features)

    def predict_joint_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities, with a column for each of `all_label_vectors`."""
        return self._fitted().predict_joint_proba(contexts, allowed)

    def log_prob(self, log: BanditLog) -> Array:
        """log π(y|x) of the logged actions."""
        return self._fitted().log_prob(log)

    def _fitted(self) -> Any:
        check_is_fitted(self, "policy_")
        return self.policy_
