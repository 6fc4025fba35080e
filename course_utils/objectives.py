"""What a learner minimises: a function of the log-probabilities of the logged actions.

An objective is any function (log_prob, losses, propensities) -> (value, gradient), where the
gradient is with respect to log_prob = log π(y|x). A policy pulls it back to its parameters.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._arrays import softmax
from ._checks import Array, check_clip, check_number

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
        if self.clip is not None:
            check_clip(self.clip)

    def __call__(self, log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
        log_rho, unclipped = log_weights(log_prob, propensities, self.clip)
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
        b, mean_weight = self.translation, 1.0
        log_rho, _ = log_weights(log_prob, propensities, self.clip)
        if self.self_normalized:
            b, mean_weight = float(softmax(log_rho) @ losses), max(np.exp(log_rho).mean(), 1e-12)
        here = _moments((losses - b) * np.exp(log_rho) / mean_weight)

        def stand_in(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
            log_rho, unclipped = log_weights(log_prob, propensities, self.clip)
            u = (losses - b) * np.exp(log_rho) / mean_weight
            terms, slopes = majorizer(u, self.variance_penalty, *here)
            return float(b + terms.mean()), slopes / len(u) * u * unclipped

        return stand_in


@dataclass(frozen=True)
class DoublyRobust:
    """mean(u) + λ1·√(Var(u) / n), where u = Σ_y π(y|x)·δ̂(x, y) + (δ - δ̂)·min(M, ρ).

    `log_prob` has a column for each action, and then one for the logged action. `losses` has δ̂
    for each action, and then the residual δ - δ̂. λ1 charges for the whole term.
    """

    variance_penalty: float = 0.0
    clip: float | None = None

    def __call__(self, log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
        return self._value(log_prob, losses, propensities)

    def majorize(self, log_prob: Array, losses: Array, propensities: Array) -> ObjectiveFunction:
        """As `Objective.majorize`: a mean over rows that touches the objective at `log_prob`."""
        here = _moments(self._parts(log_prob, losses, propensities)[0].sum(axis=1))
        return lambda *rows: self._value(*rows, here=here)

    def _parts(self, log_prob: Array, losses: Array, p: Array) -> tuple[Array, Array | bool]:
        """What adds up to u: each π·δ̂, and then the weighted residual."""
        log_rho, unclipped = log_weights(log_prob[:, -1], p, self.clip)
        parts = np.exp(log_prob)
        parts *= losses
        parts[:, -1] = np.exp(log_rho) * losses[:, -1]
        return parts, unclipped

    def _value(self, *rows: Array, here: Any = None) -> tuple[float, Array]:
        parts, unclipped = self._parts(*rows)
        u = np.einsum("ij->i", parts)
        terms, slopes = majorizer(u, self.variance_penalty, *here or _moments(u))
        parts[:, -1] *= unclipped  # below the cap, each part is its own slope on log π
        parts *= (slopes / len(u))[:, None]
        return float(terms.mean()), parts


def log_weights(log_prob: Array, p: Array, clip: float | None) -> tuple[Array, Array | bool]:
    """log min(M, ρ), and which rows are below the cap: the others have no gradient."""
    log_rho = log_prob - np.log(p)
    if clip is None:
        return log_rho, True
    return np.minimum(log_rho, np.log(clip)), log_rho < np.log(clip)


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


def majorizer(u: Any, variance_penalty: float, m0: Any, s0: Any, n: int) -> tuple[Any, Any]:
    """A term for each row, and its slope on u. It takes NumPy's arrays and PyTorch's tensors.

    Over all n rows, the terms' mean is at least mean(u) + λ1·√(Var(u) / n). The two are equal
    where u has the mean m0 and the standard deviation s0.
    """
    penalty = variance_penalty / n**0.5
    bend = n / (2 * s0 * max(n - 1, 1))  # √Var(u) ≤ s0 / 2 + Σ(u - m0)² / (2·s0·(n - 1))
    return u + penalty * (s0 / 2 + bend * (u - m0) ** 2), 1 + penalty * 2 * bend * (u - m0)


def _moments(u: Array) -> tuple[float, float, int]:
    """m0, s0 and n. One row has no spread, and s0 must not be 0."""
    return u.mean(), max(u.std(ddof=min(1, len(u) - 1)), 1e-12), len(u)
