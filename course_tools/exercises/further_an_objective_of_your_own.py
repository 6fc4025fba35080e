"""The check of the exercise in "An objective of your own"."""

import numpy as np

from ._judges import Array, exercise, same_objective


def copy_recoveries(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
    pull = (1 - losses) / propensities / len(losses)
    return float(-pull @ log_prob), -pull


exercise(
    copy_recoveries,
    same_objective(
        lambda log_prob, losses, p: -np.mean((1 - losses) / p * log_prob),
        {
            "The optimiser minimises, so the value needs its minus sign.": (
                lambda log_prob, losses, p: np.mean((1 - losses) / p * log_prob)
            ),
            "That copies the doctor's habits too. Divide each row by its propensity.": (
                lambda log_prob, losses, p: -np.mean((1 - losses) * log_prob)
            ),
            "That copies the failures. A recovery is 1 - δ.": (
                lambda log_prob, losses, p: -np.mean(losses / p * log_prob)
            ),
            "Divide the sum by n.": lambda log_prob, losses, p: (
                -np.sum((1 - losses) / p * log_prob)
            ),
        },
        lambda log_prob, losses, p: -(1 - losses) / p / len(p),
        {
            "The value is a mean, so each slope is divided by n too.": (
                lambda log_prob, losses, p: -(1 - losses) / p
            ),
            "Those are the pulls. A slope is minus the pull.": (
                lambda log_prob, losses, p: (1 - losses) / p / len(p)
            ),
            "The value is linear in log_prob, so log_prob is not in the slope.": (
                lambda log_prob, losses, p: -(1 - losses) / p * log_prob / len(p)
            ),
        },
    ),
)
