"""ERM and CRM over a finite class H of deterministic policies: score them all, keep the best."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._allowed import allowed_mask
from .._checks import (
    Array,
    Contexts,
    as_contexts,
    check_choice,
    check_clip,
    check_loss_model,
    check_number,
    one_hot,
    require,
)
from .._names import Names
from ..log import BanditLog, check_log
from .base import Learner
from .doubly_robust import fill_in


class PolicyClass(Protocol):
    """A finite class of policies, which may be a chain of nested classes."""

    @property
    def sizes(self) -> Array:
        """For each policy, the size of the smallest nested class that holds it."""

    def actions(self, contexts: Contexts) -> Array:
        """The (policies, rows) action of each policy on each context."""


@dataclass(eq=False, repr=False)
class CRM(Learner):
    """Counterfactual risk minimisation: the policy with the least IPS + λ1·standard error + λ2·C.

    C(π) = √(log|H_k| / n), with H_k the smallest nested class that holds π. So λ2 chooses
    between nested classes, and changes nothing within one.

    Args:
        policy_class: a `PolicyClass`, or a list of functions from contexts to actions.
        variance_penalty: λ1.
        capacity_penalty: λ2, in the units of the loss.
        clip: M, a cap on the weights.
        translation: b, taken off every loss and added back to the estimates. "auto" is the mean
            loss; 0 gives plain IPS, which favours policies that avoid the logged actions.
        objective: "ips", or "dr" for doubly robust terms, on which b has no effect.
        loss_model: for "dr", a scikit-learn regressor, as in `ModelTheWorld`. It is cross-fitted.

    After `fit`: `best_index_`, and for each policy `estimates_`, `variances_` (of its terms u),
    `std_errors_` and the penalised `scores_`.
    """

    policy_class: PolicyClass | Sequence[Callable[[Contexts], Any]]
    variance_penalty: float = 1.0
    capacity_penalty: float = 0.0
    _: KW_ONLY
    clip: float | None = None
    translation: float | str = "auto"
    objective: str = "ips"
    loss_model: Any = None

    names_ = Names()

    def fit(self, log: BanditLog, y: None = None) -> Self:
        """Score every policy on the log."""
        check_log(log)
        if log.n_labels:
            raise ValueError("actions: got label vectors. Number them from 0, or use POEM.")
        b: Any = log.losses.mean() if self.translation == "auto" else self.translation
        check_number("translation", b)
        check_number("variance_penalty", self.variance_penalty, 0)
        check_number("capacity_penalty", self.capacity_penalty, 0)
        check_clip(self.clip)
        check_choice("objective", self.objective, "ips", "dr")
        check_loss_model(self.loss_model, self.objective)

        # A deterministic policy's term is u where it agrees with the logged action, otherwise 0.
        u = (log.losses - b) * np.minimum(1 / log.propensities, self.clip or np.inf)
        remedy = "Its weight is too large to square. Check that it is right, or set clip."
        require(np.abs(u) < 1e150, log.propensities, "propensities", remedy)
        n, rows = len(log), log
        if self.objective == "dr":  # as if every action had been logged, with its filled-in loss
            rows, u = _every_action(log), fill_in(log, self.loss_model, self.clip).ravel() - b
        sums = self._matched_sums(rows, np.column_stack([u, u**2]))
        mean = sums[:, 0] / n
        self.estimates_ = mean + b
        self.variances_ = np.maximum(sums[:, 1] - n * mean**2, 0) / max(n - 1, 1)
        self.std_errors_ = np.sqrt(self.variances_ / n)
        capacity = np.sqrt(np.log(getattr(self.policy_class, "sizes", len(mean))) / n)
        penalty = self.variance_penalty * self.std_errors_ + self.capacity_penalty * capacity
        self.scores_ = self.estimates_ + penalty
        # Rounding error must not break a tie: the first of the equals wins, on every machine.
        tied = self.scores_ <= self.scores_.min() + 1e-10 * np.ptp(self.scores_)
        self.best_index_, self.n_actions_ = int(tied.argmax()), log.n_actions
        self.names_ = log.names
        return self

    def predict(self, contexts: Any, allowed: Any = None) -> Array:
        """The chosen policy's action for each context.

        Where the mask `allowed` forbids it, the next best policy with an allowed action answers.
        """
        check_is_fitted(self, "best_index_")
        X = as_contexts(self.names_.contexts(contexts))
        mask = allowed_mask(self.names_, contexts, allowed, (X.shape[0], self.n_actions_))
        if mask is None:
            parts = [self._actions(X[s])[self.best_index_] for s in _blocks(X.shape[0])]
            return np.concatenate(parts).astype(int)
        actions = np.concatenate([self._best_allowed(X[s], mask[s]) for s in _blocks(X.shape[0])])
        if (actions < 0).any():
            raise ValueError(
                f"allowed: on row {actions.argmin()}, no policy of the class takes an allowed "
                "action. Allow more actions, or add a policy that takes one of them."
            )
        return actions

    def predict_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities: 1 for the chosen policy's action, 0 for the others."""
        actions = self.predict(contexts, allowed)
        return one_hot(actions, max(self.n_actions_, actions.max() + 1))

    def _best_allowed(self, contexts: Contexts, mask: Array) -> Array:
        ranking = [self.best_index_, *np.argsort(self.scores_, kind="stable")]
        actions, rows = self._actions(contexts)[ranking].astype(int), np.arange(len(mask))
        ok = (actions < self.n_actions_) & mask[rows, np.minimum(actions, self.n_actions_ - 1)]
        return np.where(ok.any(axis=0), actions[ok.argmax(axis=0), rows], -1)

    def _matched_sums(self, log: BanditLog, values: Array) -> Array:
        """For each policy, the sum of `values` over the rows where it takes the logged action."""
        if hasattr(self.policy_class, "matched_sums"):  # a class may know a quicker way
            return self.policy_class.matched_sums(log, values)
        X, blocks = log.contexts, _blocks(len(log))
        return np.sum([(self._actions(X[s]) == log.actions[s]) @ values[s] for s in blocks], axis=0)

    def _actions(self, contexts: Contexts) -> Array:
        if hasattr(self.policy_class, "actions"):
            return self.policy_class.actions(contexts)
        if len(self.policy_class) == 0:
            raise ValueError("policy_class: it is empty. Give at least one policy.")
        n = contexts.shape[0]
        return np.array([np.broadcast_to(np.ravel(f(contexts)), n) for f in self.policy_class])


@dataclass(eq=False, repr=False)
class ERM(CRM):
    """Empirical risk minimisation: the policy with the least IPS. This is `CRM` with no penalty."""

    variance_penalty: float = field(default=0.0, init=False)
    capacity_penalty: float = field(default=0.0, init=False)


def _every_action(log: BanditLog) -> BanditLog:
    """Each row of the log once for each action."""
    rows = log[np.arange(len(log)).repeat(log.n_actions)]
    rows.actions = np.tile(np.arange(log.n_actions), len(log))
    return rows


def _blocks(n: int) -> list[slice]:
    """A few rows at a time, since a table of all policies by all rows may not fit in memory."""
    return [slice(start, start + 1000) for start in range(0, n, 1000)]
