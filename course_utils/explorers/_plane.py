"""What the plane's explorers share: a logger of the user's, and a duel with the user's method."""

import warnings
from typing import Any, cast

import numpy as np

from course_utils.estimators import importance_weights
from course_utils.explorers._own_function import OwnFunction
from course_utils.learners.safeguards import refit_logger
from course_utils.log import BanditLog
from course_utils.plots.duel import Duel, Learned
from course_utils.policies import NetworkPolicy
from course_utils.worlds.plane import Plane

TRANSLATIONS = (-1.0, -0.5, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0)


def plane_of(plane: Plane, logger: OwnFunction | None) -> Plane:
    return plane if logger is None else cast(Plane, plane.with_logger(logger))


def start_network(log: BanditLog) -> NetworkPolicy:
    """Lesson 08's network, as `BanditNet` starts it: a copy of the logger."""
    network = NetworkPolicy(log, (16,), standardize=True)
    refit_logger(network, log)
    return network


def duel(plane: Plane, log: BanditLog, course: tuple[str, Any], own: tuple[str, Any]) -> Duel:
    """Two named policies, learned from the same log."""

    def learned(name: str, policy: Any) -> Learned:
        predict = getattr(policy, "predict_proba", policy)
        proba, rho = predict(plane.grid()), importance_weights(log, predict(log.contexts))
        return Learned(name, proba, rho.mean(), plane.risk(lambda _: proba))

    return Duel(plane, learned(*course), learned(*own))


def warn_of_wrong_gradient(objective: OwnFunction, log: BanditLog) -> None:
    """With a wrong gradient the optimiser stops early, and says nothing."""
    noise, direction = np.random.default_rng(0).random((2, len(log)))
    log_prob = np.log(log.propensities) - noise  # somewhere near the logger
    (below, _), (_, gradient), (above, _) = (
        objective(log_prob + nudge * direction, log.losses, log.propensities)
        for nudge in (-1e-6, 0, 1e-6)
    )
    slope, claimed = (above - below) / 2e-6, gradient @ direction
    if not np.isclose(slope, claimed, rtol=0.02, atol=1e-6):
        warnings.warn(
            f"The gradient of `{objective.name}` does not fit its value: one nudge to log_prob "
            f"gives a slope of {slope:.3g}, where the gradient says {claimed:.3g}.",
            stacklevel=1,
        )
