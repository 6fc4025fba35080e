"""The checks of lesson 06's exercises."""

import numpy as np

from ._judges import JUDGES, Array, same_as, same_objective

JUDGES["copy_recoveries"] = same_objective(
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
        "Divide the sum by n.": lambda log_prob, losses, p: -np.sum((1 - losses) / p * log_prob),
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
)

_CENTRES = np.array([(a, b) for a in (-0.75, 0, 0.75) for b in (-0.75, 0, 0.75)])


def _squared_distances(X: Array) -> Array:
    return ((X[:, None] - _CENTRES) ** 2).sum(axis=2)


JUDGES["bump_features"] = same_as(
    lambda X, y: np.kron(np.eye(3)[y], np.exp(-_squared_distances(X))),
    {f"two patients and action {y}": [[[0.2, -0.5], [1.0, 0.3]], y] for y in (1, 2)},
    {
        "Those nine are the same for every action. Put them in the block of y, with np.kron.": (
            lambda X, y: np.exp(-_squared_distances(X))
        ),
        "That grows with the distance. A bump needs a minus sign inside the exponential.": (
            lambda X, y: np.kron(np.eye(3)[y], np.exp(_squared_distances(X)))
        ),
        "Those are the squared distances. A bump is exp(-d²).": (
            lambda X, y: np.kron(np.eye(3)[y], _squared_distances(X))
        ),
        "d2 is squared already.": (
            lambda X, y: np.kron(np.eye(3)[y], np.exp(-(_squared_distances(X) ** 2)))
        ),
        "That interleaves the blocks. Give np.kron the action first, as in block_features.": (
            lambda X, y: np.kron(np.exp(-_squared_distances(X)), np.eye(3)[y])
        ),
    },
)
