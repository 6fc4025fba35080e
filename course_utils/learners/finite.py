"""ERM and CRM over a finite class H of deterministic policies: score them all, keep the best."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np

from .._checks import Array, Contexts, check_choice, check_clip, check_number, require
from ..log import BanditLog, check_fixed_actions, check_log
from . import doubly_robust
from .base import Learner
from .policy_class import PolicyClass, actions_of, matched_sums, unit_errors


@dataclass(eq=False, repr=False)
class CRM(Learner):
    """Counterfactual risk minimisation: the policy with the least IPS + λ1·standard error + λ2·C.

    C(π) = √(log|H_k| / n), with H_k the smallest nested class that holds π. So λ2 chooses
    between nested classes, and changes nothing within one.

    Args:
        policy_class: a list of functions from contexts to actions, or `NestedClasses`.
        variance_penalty: λ1.
        capacity_penalty: λ2, in the units of the loss.
        clip: M, a cap on the weights.
        translation: b, taken off every loss and added back to the estimates. "auto" is the mean
            loss; 0 gives plain IPS, which favours policies that avoid the logged actions.
        objective: "ips", or "dr" for doubly robust terms, which need no b.
        loss_model: for "dr", a scikit-learn regressor, as in `ModelTheWorld`. It is cross-fitted.

    After `fit`: `best_index_`, and for each policy `estimates_`, `variances_` (of its terms u),
    `std_errors_` and the penalised `scores_`.
    """

    policy_class: PolicyClass
    variance_penalty: float = 1.0
    capacity_penalty: float = 0.0
    _: KW_ONLY
    clip: float | None = None
    translation: float | str = "auto"
    objective: str = "ips"
    loss_model: Any = None

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Score every policy on the log."""
        check_log(log, y)
        if log.n_labels:
            raise ValueError("actions: got label vectors. Number them from 0, or use POEM.")
        check_fixed_actions(log, type(self).__name__)
        b: Any = log.losses.mean() if self.translation == "auto" else self.translation
        check_number("translation", b)
        check_number("variance_penalty", self.variance_penalty, 0)
        check_number("capacity_penalty", self.capacity_penalty, 0)
        check_clip(self.clip)
        check_choice("objective", self.objective, "ips", "dr")
        doubly_robust.check_settings(self)

        # A deterministic policy's term is u where it agrees with the logged action, otherwise 0.
        u = (log.losses - b) * np.minimum(1 / log.propensities, self.clip or np.inf)
        remedy = "Its weight is too large to square. Check that it is right, or set clip."
        require(np.abs(u) < 1e150, log.propensities, "propensities", remedy)
        n, rows = len(log), log
        if self.objective == "dr":  # as if every action had been logged, with its filled-in loss
            table = doubly_robust.fill_in(log, self.loss_model, self.clip)
            rows, u = _every_action(log), table.ravel() - b
        sums = matched_sums(self.policy_class, rows, np.column_stack([u, u**2]))
        mean = sums[:, 0] / n
        self.estimates_ = mean + b
        self.variances_ = np.maximum(sums[:, 1] - n * mean**2, 0) / max(n - 1, 1)
        self.std_errors_ = np.sqrt(self.variances_ / n)
        if log.grouped:
            self.std_errors_ = unit_errors(self.policy_class, rows, u, mean * n / len(rows)) / n
        capacity = np.sqrt(np.log(getattr(self.policy_class, "sizes", len(mean))) / n)
        penalty = self.variance_penalty * self.std_errors_ + self.capacity_penalty * capacity
        self.scores_ = self.estimates_ + penalty
        # Rounding error must not break a tie: the first of the equals wins, on every machine.
        tied = self.scores_ <= self.scores_.min() + 1e-10 * np.ptp(self.scores_)
        self.best_index_, self.row_size = int(tied.argmax()), len(mean)
        self._remember(log)
        return self

    def _predict(self, X: Contexts, allowed: Array | None) -> Array:
        """The best policy's action. Where that is not allowed, the next best's, or at worst -1."""
        actions = actions_of(self.policy_class, X)
        if allowed is None:
            return actions[self.best_index_].astype(int)
        ranking = [self.best_index_, *np.argsort(self.scores_, kind="stable")]
        actions, rows = actions[ranking].astype(int), np.arange(len(allowed))
        ok = (actions < self.n_actions) & allowed[rows, np.minimum(actions, self.n_actions - 1)]
        return np.where(ok.any(axis=0), actions[ok.argmax(axis=0), rows], -1)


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
