"""The checks of lesson 09's exercises."""

import numpy as np

from ._judges import Array, exercise, same_as


def pulls(losses: Array, pi: Array, propensities: Array, b: float) -> Array:
    return (b - losses) * pi / propensities


def _random_rows(rng: np.random.Generator) -> list[Array | float]:
    return [*rng.uniform(0.02, 1, (3, rng.integers(2, 30))), rng.uniform(-1, 2)]


exercise(
    pulls,
    same_as(
        pulls,
        {"the table's rows": [[1, 0, 0, 1.0], [0.3, 0.25, 0.2, 0.2], [0.3, 0.5, 0.1, 0.4], 0.8]},
        {
            "The sign is reversed. A loss below b gives a positive pull.": (
                lambda losses, pi, p, b: (losses - b) * pi / p
            ),
            "The weight ρ is pi divided by the propensity.": lambda losses, pi, p, b: (
                (b - losses) * pi
            ),
            "The weight is upside down: pi goes on top.": (
                lambda losses, pi, p, b: (b - losses) * p / pi
            ),
            "Put brackets round b - losses, so that the weight multiplies both.": (
                lambda losses, pi, p, b: b - losses * pi / p
            ),
        },
        random=_random_rows,
    ),
)


def count_right_tags(actions: Array, losses: Array, n_tags: int) -> Array:
    return np.bincount(actions[losses == 0], minlength=n_tags)


def _random_tags(rng: np.random.Generator) -> list[Array | int]:
    n_tags, n = int(rng.integers(2, 12)), rng.integers(1, 30)
    return [rng.integers(n_tags, size=n), rng.integers(2, size=n).astype(float), n_tags]


exercise(
    count_right_tags,
    same_as(
        count_right_tags,
        {"six rows and four tags": [[0, 2, 2, 1, 0, 2], [0, 0, 1, 1, 1, 0.0], 4]},
        {
            "That counts every row. Count only those with a loss of 0.": (
                lambda actions, losses, n_tags: np.bincount(actions, minlength=n_tags)
            ),
            "That counts the wrong tags. A right tag has a loss of 0.": (
                lambda actions, losses, n_tags: np.bincount(actions[losses != 0], minlength=n_tags)
            ),
            "A tag that was never right needs a count too, of 0. Return n_tags numbers.": (
                lambda actions, losses, n_tags: np.bincount(actions[losses == 0])
            ),
        },
        random=_random_tags,
    ),
)
