"""The checks of lesson 07's exercises."""

from typing import Any

import numpy as np

from ._judges import Array, exercise, same_as


def flip(losses: Array, draws: Array, noise: float) -> Array:
    return np.where(draws < noise, 1.0 - losses, losses)


def _random_verdicts(rng: np.random.Generator) -> list[Any]:
    n = rng.integers(5, 40)
    return [rng.integers(2, size=n), rng.random(n), rng.uniform(0.05, 0.6)]


exercise(
    flip,
    same_as(
        flip,
        {"five rows and a noise of 0.25": [[0, 1, 1, 0, 1], [0.1, 0.2, 0.9, 0.6, 0.4], 0.25]},
        {
            "That flips the other rows. Flip a row when its draw is below the noise.": (
                lambda losses, draws, noise: 1 - flip(losses, draws, noise)
            ),
            "Flip both ways: a 1 must become 0 as well.": (
                lambda losses, draws, noise: np.where(draws < noise, 1, losses)
            ),
            "Flip both ways: a 0 must become 1 as well.": (
                lambda losses, draws, noise: np.where(draws < noise, 0, losses)
            ),
        },
        random=_random_verdicts,
    ),
)


def lucky_share(weights: Array, losses: Array, true_losses: Array) -> float:
    return weights[(losses == 0) & (true_losses == 1)].sum() / weights.sum()


def _random_rows(rng: np.random.Generator) -> list[Any]:
    n = rng.integers(6, 40)
    return [rng.exponential(2, n), *rng.integers(2, size=(2, n))]


exercise(
    lucky_share,
    same_as(
        lucky_share,
        {"five rows": [[1.0, 6.0, 0.5, 2.0, 3.0], [0, 0, 1, 1, 0], [0, 1, 0, 1, 0]]},
        {
            "That is the share of the rows. Add up their weights.": (
                lambda rho, losses, true: np.mean(losses < true)
            ),
            "Divide by the sum of all the weights.": lambda rho, losses, true: (
                rho @ (losses < true)
            ),
            "Divide by the sum of the weights, and not by the number of rows.": (
                lambda rho, losses, true: np.mean(rho * (losses < true))
            ),
            "That counts every flipped row. A right answer with a loss of 1 is not lucky.": (
                lambda rho, losses, true: rho @ (losses != true) / rho.sum()
            ),
            "Those rows are unlucky. A lucky row has a logged loss of 0 and a true loss of 1.": (
                lambda rho, losses, true: lucky_share(rho, true, losses)
            ),
        },
        random=_random_rows,
    ),
)
