"""What the clinic's explorers share: its rules, their true risks, and the doctor's controls."""

from functools import lru_cache

import numpy as np

from course_utils._checks import Array
from course_utils.explorers import controls
from course_utils.explorers._own_function import OwnCodeError, OwnFunction
from course_utils.log import BanditLog
from course_utils.worlds import World
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

RULES = ThresholdPolicies()
RISKS = Clinic.risks(RULES)

# Lessons 03 to 05 follow one log: the first whose results are typical in all three.
OPENING_SEED = 2

# Temperature goes down to 0, since a softmax never quite rules an action out.
DOCTOR = (
    controls.temperature(values=(0.0, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)),
    controls.floor(),
    controls.preference(),
)


@lru_cache(maxsize=4)
def clinic_of(
    temperature: float,
    floor: float,
    preference: str,
    logger: OwnFunction | None,
    world: World | None,
) -> World:
    """The clinic that the controls describe, with the user's logger or world in its place."""
    if world is not None:
        X = world._population()
        if X.shape[1:] != (1,) or X.min() < 0 or X.max() > 1 or world._truth(X).shape[1] != 3:
            raise OwnCodeError(
                "This picture needs a world of the clinic's shape: one feature, from 0 to 1, and "
                f"3 actions. Yours has contexts of shape (n, {X.shape[1]}), from {X.min():.2g} to "
                f"{X.max():.2g}, and {world._truth(X).shape[1]} actions."
            )
    clinic = world or Clinic(temperature, floor, preference)
    return clinic if logger is None else clinic.with_logger(logger)


@lru_cache(maxsize=4)
def sample(clinic: World, n: int, seed: int) -> BanditLog:
    """Most sliders leave the log as it was."""
    return clinic.sample(n, seed)


@lru_cache(maxsize=256)
def doctor_risk(clinic: World) -> float:
    return clinic.risk(clinic.logger)


def rule_risks(world: World | None) -> Array:
    """The true risk of each of `RULES`, in the user's world if there is one."""
    return RISKS.copy() if world is None else RULES.risks(world)


def own_estimates(estimator: OwnFunction, log: BanditLog, count: int = len(RULES)) -> Array:
    """The user's estimate of each of the first `count` rules, as a row (value, low, high)."""
    rows = np.full((count, 3), np.nan)
    for i, matches in enumerate(RULES.actions(log.contexts)[:count] == log.actions):
        if matches.any():  # or many an estimator would be 0 / 0
            rows[i] = estimator(log, 1.0 * matches)
    return rows
