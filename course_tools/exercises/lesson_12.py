"""The checks of lesson 12's exercises."""

import numpy as np

from ._judges import Array, exercise, same_as


def price_of_floor(risks: Array, floor: float) -> float:
    return floor * np.sum(risks - risks.min())


exercise(
    price_of_floor,
    same_as(
        price_of_floor,
        {"the risks 0.6, 0.3 and 0.8, with a floor of 0.1": [[0.6, 0.3, 0.8], 0.1]},
        {
            "Count only what each treatment adds: subtract the best treatment's risk from each.": (
                lambda risks, floor: floor * risks.sum()
            ),
            "Each of the other treatments gets the whole floor, so add up their extra risks.": (
                lambda risks, floor: floor * np.mean(risks - risks.min())
            ),
            "The best treatment is the one with the lowest risk.": (
                lambda risks, floor: floor * np.sum(risks - risks.max())
            ),
            "That is the whole risk. Return only what the floor adds to it.": (
                lambda risks, floor: risks.min() + price_of_floor(risks, floor)
            ),
        },
        random=lambda rng: [rng.random(rng.integers(2, 8)), rng.uniform(0.01, 0.12)],
    ),
)


def fading(proba: Array, t: int) -> Array:
    return (1 - 1 / t) * proba + 1 / (3 * t)


_RULE = [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]

exercise(
    fading,
    same_as(
        fading,
        {f"round {t}": [_RULE, t] for t in (5, 2)},
        {
            "Each row adds up to more than 1. The rule keeps only a share 1 - 1 / t.": (
                lambda proba, t: proba + 1 / (3 * t)
            ),
            "The random share of 1 / t is divided between three treatments.": (
                lambda proba, t: (1 - 1 / t) * proba + 1 / t
            ),
            "That explores more as time goes on. The random share is 1 / t.": (
                lambda proba, t: proba / t + (1 - 1 / t) / 3
            ),
            "1 / t is the whole random share, so each treatment gets a third of it.": (
                lambda proba, t: (1 - 3 / t) * proba + 1 / t
            ),
            "In Python, 1 / (3 * t) needs its brackets.": lambda proba, t: (
                (1 - 1 / t) * proba + t / 3
            ),
        },
        random=lambda rng: [
            rng.dirichlet(np.ones(3), rng.integers(1, 9)),
            int(rng.integers(2, 17)),
        ],
    ),
)
