"""What a learner minimises: a function of the log-probabilities of the logged actions.

An objective is any function (log_prob, losses, propensities) -> (value, gradient), where the
gradient is with respect to log_prob = log π(y|x). A policy pulls it back to its parameters.
`DoublyRobust` needs every action's log-probability, and takes (log_prob, table) instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from ._checks import Array, check_clip, check_number

__all__ = ["DoublyRobust", "Objective"]

ObjectiveFunction: TypeAlias = Callable[[Array, Array, Array], tuple[float, Array]]


@dataclass(frozen=True)
class Objective:
    """An estimate of the risk, plus λ1 times that estimate's standard error.

    Args:
        self_normalized: use SNIPS in place of IPS.
        variance_penalty, clip: λ1, and M, a cap on the weights ρ.
        translation: b. IPS becomes b + mean((δ - b)·ρ); SNIPS does not change.
    """

    self_normalized: bool = False
    variance_penalty: float = 0.0
    clip: float | None = None
    translation: float = 0.0

    def __post_init__(self) -> None:
        check_number("variance_penalty", self.variance_penalty, 0)
        check_number("translation", self.translation)
        check_clip(self.clip)

    def __call__(self, log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
        log_rho, unclipped = self._log_weights(log_prob, propensities)
        delta = losses - self.translation
        if self.self_normalized:  # softmax gives ρ / Σρ, even if every ρ underflows
            risk, d_risk, variance, d_variance = snips_risk(delta, share=softmax(log_rho))
        else:
            risk, d_risk, variance, d_variance = ips_risk(u=delta * np.exp(log_rho))  # δ·ρ
        if self.variance_penalty and variance > 0:  # at 0 the square root has no slope
            std_error = np.sqrt(variance)
            risk += self.variance_penalty * std_error
            d_risk += self.variance_penalty * d_variance / (2 * std_error)
        return float(risk + self.translation), d_risk * unclipped

    def majorize(self, log_prob: Array, losses: Array, propensities: Array) -> ObjectiveFunction:
        """A stand-in that is a plain mean over rows, so that minibatches estimate it without bias.

        For IPS it touches the objective at `log_prob` (given for the whole log) and lies above it
        everywhere else. SNIPS is a ratio and has no such bound: its stand-in is IPS translated by
        the present SNIPS and divided by the present mean weight, which has SNIPS's slope here.
        """
        n, b, mean_weight = len(losses), self.translation, 1.0
        log_rho, _ = self._log_weights(log_prob, propensities)
        if self.self_normalized:
            b, mean_weight = softmax(log_rho) @ losses, max(np.exp(log_rho).mean(), 1e-12)
        u0 = (losses - b) * np.exp(log_rho) / mean_weight
        m0, s0 = u0.mean(), max(u0.std(ddof=min(1, n - 1)), 1e-12)
        penalty = self.variance_penalty / np.sqrt(n) if n > 1 else 0.0
        bend = n / (2 * s0 * max(n - 1, 1))  # √Var(u) ≤ s0 / 2 + Σ(u - m0)² / (2·s0·(n - 1))

        def stand_in(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
            log_rho, unclipped = self._log_weights(log_prob, propensities)
            u = (losses - b) * np.exp(log_rho) / mean_weight
            value = b + np.mean(u + penalty * (s0 / 2 + bend * (u - m0) ** 2))
            d_u = (1 + penalty * 2 * bend * (u - m0)) / len(u)
            return float(value), d_u * u * unclipped

        return stand_in

    def _log_weights(self, log_prob: Array, propensities: Array) -> tuple[Array, Array | bool]:
        """log min(M, ρ), and which rows are below the cap: the others have no gradient."""
        log_rho = log_prob - np.log(propensities)
        if self.clip is None:
            return log_rho, True
        return np.minimum(log_rho, np.log(self.clip)), log_rho < np.log(self.clip)


@dataclass(frozen=True)
class DoublyRobust:
    """mean(u) + λ1·√(Var(u) / n), where u = Σ_y π(y|x)·table[y] is a row's doubly robust term.

    `log_prob` and `table` are both (n, actions); `learners.fill_in` makes the table. λ1 charges
    for the whole term, the model's part and the correction together.
    """

    variance_penalty: float = 0.0

    def __call__(self, log_prob: Array, table: Array) -> tuple[float, Array]:
        return self.majorize(log_prob, table)(log_prob, table)  # here the stand-in is exact

    def majorize(self, log_prob: Array, table: Array) -> Callable[..., tuple[float, Array]]:
        """As `Objective.majorize`: a mean over rows that touches the objective at `log_prob`."""
        u0, n = (np.exp(log_prob) * table).sum(axis=1), len(table)
        m0, s0 = u0.mean(), max(u0.std(ddof=1), 1e-12)
        penalty, bend = self.variance_penalty / np.sqrt(n), n / (2 * s0 * (n - 1))

        def stand_in(log_prob: Array, table: Array) -> tuple[float, Array]:
            parts = np.exp(log_prob) * table  # each is also its own slope on log π
            u = parts.sum(axis=1)
            value = np.mean(u + penalty * (s0 / 2 + bend * (u - m0) ** 2))
            d_u = (1 + penalty * 2 * bend * (u - m0)) / len(u)
            return float(value), d_u[:, None] * parts

        return stand_in


def ips_risk(u: Array) -> tuple[float, Array, float, Array]:
    """IPS = mean(u) and its variance Var(u) / n, each followed by its gradient on log ρ."""
    n, mean = len(u), u.mean()  # as u = δ·ρ, du / d(log ρ) is u itself
    spread, pairs = u - mean, n * max(n - 1, 1)
    return mean, u / n, float(spread @ spread / pairs), spread * u * (2 / pairs)


def snips_risk(losses: Array, share: Array) -> tuple[float, Array, float, Array]:
    """The same for SNIPS = Σ δ·share, whose variance is Σ ((δ - SNIPS)·share)². share = ρ / Σρ."""
    risk = float(share @ losses)
    e = share * (losses - risk)
    variance = float(e @ e)
    return risk, e, variance, 2 * (e**2 - share * variance - e * (e @ share))


def imitation(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
    """Least when π is the logger: the logged actions are likely, and as likely as recorded."""
    gap = log_prob - np.log(propensities)
    # Propensities are exact and sampled actions are noisy, so the likelihood counts for less.
    return float(np.mean(gap**2 - 0.1 * log_prob)), (2 * gap - 0.1) / len(gap)


def guard_overlap(objective: ObjectiveFunction, weights: Array) -> ObjectiveFunction:
    """Add a steep charge for losing over 2% of the overlap with the log that `weights` have.

    The overlap is mean(min(1, ρ)). Unlike the mean weight, a few huge weights cannot prop it up.
    """
    floor = 0.98 * np.minimum(1, weights).mean()

    def guarded(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
        value, gradient = objective(log_prob, losses, propensities)
        rho = np.minimum(1, np.exp(log_prob) / propensities)
        shortfall, steepness = max(0.0, floor - rho.mean()), 100 * losses.std()
        slope = -2 * steepness * shortfall * rho * (rho < 1) / len(rho)
        return value + steepness * shortfall**2, gradient + slope

    return guarded
