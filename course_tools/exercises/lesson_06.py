"""The checks of lesson 06's exercises."""

from typing import Any

import numpy as np

from ._judges import Array, exercise, same_as

_CENTRES = np.array([(a, b) for a in (-0.75, 0, 0.75) for b in (-0.75, 0, 0.75)])


def softmax_policy(Phi: Array, w: Array) -> Array:
    return np.exp(Phi @ w) / np.exp(Phi @ w).sum()


def _random_policy(rng: np.random.Generator) -> list[Any]:
    actions, features = rng.integers(2, 8, 2)
    return [rng.normal(size=(actions, features)), rng.normal(size=features)]


exercise(
    softmax_policy,
    same_as(
        softmax_policy,
        {"three actions with two features": [[[1.0, 0.5], [0.0, 2.0], [-1.0, 1.0]], [0.7, 0.2]]},
        {
            "Those are the scores. Take their exponentials, and divide by Z.": lambda Phi, w: (
                Phi @ w
            ),
            "Those do not add up to 1. Divide by their sum, Z.": lambda Phi, w: np.exp(Phi @ w),
            "Take the exponential of each score before you divide by the sum.": (
                lambda Phi, w: Phi @ w / (Phi @ w).sum()
            ),
            "A high score should be probable, so the exponential has no minus sign.": (
                lambda Phi, w: softmax_policy(Phi, -w)
            ),
        },
        random=_random_policy,
    ),
)


def _squared_distances(X: Array) -> Array:
    return ((X[:, None] - _CENTRES) ** 2).sum(axis=2)


def bump_features(X: Array, y: int) -> Array:
    return np.kron(np.eye(3)[y], np.exp(-_squared_distances(X)))


exercise(
    bump_features,
    same_as(
        bump_features,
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
        random=lambda rng: [rng.uniform(-1, 1, (rng.integers(1, 12), 2)), int(rng.integers(3))],
    ),
)
