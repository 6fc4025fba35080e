"""The checks of the exercises in "The Hamming model"."""

import numpy as np

from ._judges import Array, exercise, same_as


def heat(q: Array, temperature: float) -> Array:
    return 1 / (1 + np.exp(-np.log(q / (1 - q)) / temperature))


exercise(
    heat,
    same_as(
        heat,
        {
            f"a temperature of {T}": [[[0.8, 0.25, 0.625, 0.2], [0.5, 0.9, 0.1, 0.4]], T]
            for T in (2, 0.4)
        },
        {
            "That is backwards: a hot logger should waver more. Divide the score by T.": (
                lambda q, T: heat(q, 1 / T)
            ),
            "q is a probability, not a score. Turn it into one with logit first.": (
                lambda q, T: 1 / (1 + np.exp(-q / T))
            ),
            "Those are scores. Turn them back into probabilities with expit.": (
                lambda q, T: np.log(q / (1 - q)) / T
            ),
        },
        random=lambda rng: [rng.uniform(0.02, 0.98, rng.integers(1, 7, 2)), rng.uniform(0.2, 5)],
    ),
)

_GIVEN = [[1, 0, 1, 0], [0, 0, 0, 1], [1, 1, 1, 0]]
_TRUTH = [[1, 1, 0, 0], [1, 0, 1, 1], [0, 1, 0, 0]]


def editor_loss(y: Array, truth: Array) -> Array:
    return (4.0 * (y < truth) + (y > truth)).sum(axis=1)


exercise(
    editor_loss,
    same_as(
        editor_loss,
        {"three pictures": [_GIVEN, _TRUTH]},
        {
            "The costs are swapped. A label is missed where the truth is 1 and y is 0.": (
                lambda y, truth: ((y < truth) + 4 * (y > truth)).sum(axis=1)
            ),
            "That is the Hamming loss, in which every mistake costs 1.": (
                lambda y, truth: (y != truth).sum(axis=1)
            ),
            "A missed label is counted twice, and so costs 5.": (
                lambda y, truth: (4 * (y < truth) + (y != truth)).sum(axis=1)
            ),
            "Add up over each picture's labels, with axis=1.": (
                lambda y, truth: (4 * (y < truth) + (y > truth)).sum(axis=0)
            ),
        },
        random=lambda rng: list(rng.integers(2, size=(2, *rng.integers(2, 9, 2)))),
    ),
)
