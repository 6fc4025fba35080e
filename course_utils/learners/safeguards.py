"""What the course adds to the lecture's methods: one function for each way in which they fail."""

import copy
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from .._checks import Array
from ..estimators import importance_weights
from ..log import BanditLog
from ..objectives import Objective, ObjectiveFunction
from ..policies import Policy
from .optimizers import Callback, Optimizer, train_batch

#: `POEM(λ1, λ2, **OFF)` minimises the slide's objective and nothing else.
OFF: Any = MappingProxyType(dict(translation=0, clip=None, start="zero", standardize=False))


def refit_logger(
    policy: Policy, log: BanditLog, optimizer: Optimizer | None = None, **options: Any
) -> None:
    """Train `policy` to copy the logger: from w = 0, a label can die early on (lesson 7)."""
    if optimizer is None:
        train_batch(policy, imitation, log, 0.01 / len(log), max_iter=50)
    else:
        optimizer(policy, imitation, log, **options)


def imitation(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
    """Least when π is the logger: the logged actions are likely, and as likely as recorded."""
    gap = log_prob - np.log(propensities)
    # Propensities are exact and sampled actions are noisy, so the likelihood counts for less.
    return float(np.mean(gap**2 - 0.1 * log_prob)), (2 * gap - 0.1) / len(gap)


def rescale(log: BanditLog, b: float, standardize: bool) -> tuple[BanditLog, float]:
    """The log with losses (δ - b) / unit, and that unit: their standard deviation, or 1.

    With losses ≥ 0 and b = 0, IPS is least for a policy that avoids the log (lesson 3).
    Without the unit, the same λ2 would mean one thing in euros and another in cents.
    """
    unit = log.losses.std() if standardize and np.ptp(log.losses) > 0 else 1.0
    return log.with_losses((log.losses - b) / unit), unit


@dataclass
class History:
    """A callback that keeps the objective's values, and undoes `rescale` for the user's own."""

    callback: Callback | None
    unit: float
    b: float
    values: list[float] = field(default_factory=list)

    def __call__(self, step: int, value: float) -> None:
        self.values.append(float(value * self.unit + self.b))
        if self.callback is not None:
            self.callback(step, self.values[-1])


def choose_clip(clip: Any, log: BanditLog) -> float | None:
    """M, so that no one lucky row decides the fit (lesson 3). "auto" fades as the log grows."""
    return max(100.0, np.sqrt(len(log))) if clip == "auto" else clip


def approach_snips(
    policy: Policy,
    snips: Objective,
    log: BanditLog,
    l2_penalty: float,
    optimizer: Optimizer,
    **options: Any,
) -> ObjectiveFunction:
    """Train `policy` on translated IPS, and return the objective with which to go on.

    SNIPS cannot see the mean weight, so it may settle on a few lucky rows (lesson 8). IPS can.
    On the whole log, SNIPS is then charged for leaving the rows that IPS has found.
    """
    optimizer(policy, replace(snips, self_normalized=False), log, l2_penalty, **options)
    if optimizer is not train_batch:
        return snips
    return guard_overlap(snips, importance_weights(log, policy))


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


def cool(policy: Policy, temperature: float) -> Policy:
    """Divide a linear policy's scores: λ2 blurs it along with its errors (lesson 6)."""
    cooled = copy.copy(policy)
    cooled.w = policy.w / temperature
    return cooled
