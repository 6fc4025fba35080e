"""What the clinic's explorers share: its rules, their true risks, and the doctor's controls."""

from functools import cached_property, lru_cache

import numpy as np

from course_utils._checks import Array
from course_utils.explorers import controls
from course_utils.explorers._own_function import OwnCodeError, OwnFunction
from course_utils.log import BanditLog
from course_utils.worlds import World
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

RULES = ThresholdPolicies()
_RISKS = RULES.risks(Clinic())
_RISKS.flags.writeable = False  # every picture shares it

# Lessons 03 to 05 follow one log: the first whose results are typical in all three.
OPENING_SEED = 2

# Temperature goes down to 0, since a softmax never quite rules an action out.
DOCTOR = (
    controls.temperature(values=(0.0, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)),
    controls.floor(),
    controls.preference(),
)


@lru_cache(maxsize=8)  # the same settings give the same ward, with what it has worked out
class Ward:
    """The clinic that the controls describe, with the user's logger or world in its place."""

    def __init__(
        self,
        preference: str,
        temperature: float = 0.1,
        floor: float = 0.01,
        logger: OwnFunction | None = None,
        world: World | None = None,
    ) -> None:
        self.preference, self.has_own_logger = preference, logger is not None  # a world brings one
        self.risks = _RISKS if world is None else RULES.risks(_checked(world))  # of each rule
        world = world or Clinic(temperature, floor, preference)
        self.world = world if logger is None else world.with_logger(logger)
        self.sample = lru_cache(maxsize=2)(self.world.sample)  # most sliders leave the log alone

    @cached_property
    def doctor_risk(self) -> float:
        return self.world.risk(self.world.logger)


def _checked(world: World) -> World:
    X = world._population()
    if X.shape[1:] != (1,) or X.min() < 0 or X.max() > 1 or world._truth(X).shape[1] != 3:
        raise OwnCodeError(
            "This picture needs a world of the clinic's shape: one feature, from 0 to 1, and "
            f"3 actions. Yours has contexts of shape (n, {X.shape[1]}), from {X.min():.2g} to "
            f"{X.max():.2g}, and {world._truth(X).shape[1]} actions."
        )
    return world


def own_estimates(estimator: OwnFunction, log: BanditLog, count: int = len(RULES)) -> Array:
    """The user's estimate of each of the first `count` rules, as a row (value, low, high)."""
    rows = np.full((count, 3), np.nan)
    for i, matches in enumerate(RULES.actions(log.contexts)[:count] == log.actions):
        if matches.any():  # or many an estimator would be 0 / 0
            rows[i] = estimator(log, 1.0 * matches)
    return rows
