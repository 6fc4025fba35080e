"""What the plane's explorers share: a logger of the user's, and a duel with the user's method."""

from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Any

from course_utils.explorers._own_function import OwnFunction
from course_utils.learners.safeguards import refit_logger
from course_utils.log import BanditLog
from course_utils.plots.plane import judged
from course_utils.policies import NetworkPolicy
from course_utils.worlds import World
from course_utils.worlds.plane import Plane

TRANSLATIONS = (-1.0, -0.5, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0)


@lru_cache(maxsize=4)
def plane_of(
    temperature: float = 0.1,
    floor: float = 0.01,
    preference: str = "sensible",
    shape: str = "wedges",
    logger: OwnFunction | None = None,
) -> World:
    """The plane that the controls describe, with the user's logger in its place."""
    plane = Plane(temperature, floor, preference, shape)
    return plane if logger is None else plane.with_logger(logger)


rings_of = partial(plane_of, shape="rings")


@lru_cache(maxsize=4)
def log_and_network(plane: Plane, n: int, seed: int) -> tuple[BanditLog, NetworkPolicy]:
    """A log, and a small network as `BanditNet` starts it there: a copy of the logger."""
    log = plane.sample(n, seed)
    network = NetworkPolicy(log, (16,), standardize=True)
    refit_logger(network, log)
    return log, network


def duel(plane: Plane, log: BanditLog, name: str, course: Any, own: Any) -> SimpleNamespace:
    """The course's policy, which has this name, and the user's, learned from the same log."""
    course, own = judged(plane, log, course), judged(plane, log, own)
    return SimpleNamespace(plane=plane, name=name, course=course, own=own)
