"""What the course adds to the lecture's methods: one function for each way in which they fail."""

import copy
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from ..estimators import importance_weights
from ..log import BanditLog
from ..objectives import Objective, ObjectiveFunction, guard_overlap, imitation
from ..policies import Policy
from .base import Trainer
from .optimizers import train_batch

#: `POEM(λ1, λ2, **OFF)` minimises the slide's objective and nothing else.
OFF: Any = MappingProxyType(dict(translation=0, clip=None, start="zero", standardize=False))


def refit_logger(
    policy: Policy, log: BanditLog, optimizer: Trainer | None = None, **options: Any
) -> None:
    """Train `policy` to copy the logger: from w = 0, a label can die early on (lesson 7)."""
    if optimizer is None:
        train_batch(policy, imitation, log, 0.01 / len(log), max_iter=50)
    else:
        optimizer(policy, imitation, log, **options)


def rescale(log: BanditLog, b: float, standardize: bool) -> tuple[BanditLog, float]:
    """The log with losses (δ - b) / unit, and that unit: their standard deviation, or 1.

    With losses ≥ 0 and b = 0, IPS is least for a policy that avoids the log (lesson 3).
    Without the unit, the same λ2 would mean one thing in euros and another in cents.
    """
    unit = log.losses.std() if standardize and np.ptp(log.losses) > 0 else 1.0
    return log.with_losses((log.losses - b) / unit), unit


def choose_clip(clip: Any, log: BanditLog) -> float | None:
    """M, so that no one lucky row decides the fit (lesson 3). "auto" fades as the log grows."""
    return max(100.0, np.sqrt(len(log))) if clip == "auto" else clip


def approach_snips(
    policy: Policy,
    snips: Objective,
    log: BanditLog,
    l2_penalty: float,
    optimizer: Trainer,
    **options: Any,
) -> ObjectiveFunction:
    """Train `policy` on translated IPS, and return the objective with which to go on.

    SNIPS cannot see the mean weight, so it may settle on a few lucky rows (lesson 8). IPS can.
    On the whole log, SNIPS is then charged for leaving the rows that IPS has found.
    """
    optimizer(policy, replace(snips, self_normalized=False), log, l2_penalty, **options)
    whole_log = optimizer is train_batch
    return guard_overlap(snips, importance_weights(log, policy)) if whole_log else snips


def cool(policy: Policy, temperature: float) -> Policy:
    """Divide a linear policy's scores: λ2 blurs it along with its errors (lesson 6)."""
    cooled = copy.copy(policy)
    cooled.w = policy.w / temperature
    return cooled
