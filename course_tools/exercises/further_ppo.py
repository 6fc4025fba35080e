"""The check of the exercise on PPO."""

import numpy as np

from ._judges import Array, Function, exercise, same_as


def ppo_terms(rho: Array, cost: Array, epsilon: float) -> Array:
    return np.maximum(cost * rho, cost * rho.clip(1 - epsilon, 1 + epsilon))


def _random_case(rng: np.random.Generator) -> list[Array | float]:
    n = rng.integers(3, 30)
    return [rng.exponential(size=n), rng.normal(size=n), rng.uniform(0.05, 0.6)]


def _ppo(choose: Function) -> Function:
    return lambda rho, cost, epsilon: choose(cost * rho, cost * rho.clip(1 - epsilon, 1 + epsilon))


exercise(
    ppo_terms,
    same_as(
        ppo_terms,
        {"five rows": [[0.5, 0.5, 1.1, 3.0, 3.0], [-1.0, 0.5, 0.4, -0.6, 0.7], 0.2]},
        {
            "These are losses, so the pessimistic choice is the larger of the two.": _ppo(
                np.minimum
            ),
            "That always clips. Take the larger of the clipped and the unclipped term.": (
                _ppo(lambda plain, clipped: clipped)
            ),
            "That gives one number for the whole log. Use np.maximum, which works row by row.": (
                _ppo(lambda plain, clipped: np.max([plain, clipped]))
            ),
        },
        random=_random_case,
    ),
)
