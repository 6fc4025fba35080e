"""The checks of the exercises on changing candidates."""

from typing import Any

import numpy as np

from ._judges import Array, exercise, same_as


def shortlist_policy(scores: Array, allowed: Array) -> Array:
    return np.exp(scores) * allowed / (np.exp(scores) @ allowed)


def _random_shortlist(rng: np.random.Generator) -> list[Any]:
    stories = rng.integers(2, 12)
    return [rng.normal(size=stories), rng.permutation(stories) <= rng.integers(stories)]


exercise(
    shortlist_policy,
    same_as(
        shortlist_policy,
        {"four stories, of which three are allowed": [[1, 0.5, -1, 2], [True, False, True, True]]},
        {
            "A story that is not allowed must get probability 0, and no place in Z.": (
                lambda s, allowed: np.exp(s) / np.exp(s).sum()
            ),
            "Those do not add up to 1. Z is the sum over the allowed stories only.": (
                lambda s, allowed: np.exp(s) * allowed / np.exp(s).sum()
            ),
            "A score of 0 still counts, since exp(0) = 1. Take the exponentials first.": (
                lambda s, allowed: np.exp(s * allowed) / np.exp(s * allowed).sum()
            ),
            "Z is right. Now give probability 0 to the stories that are not allowed.": (
                lambda s, allowed: np.exp(s) / (np.exp(s) @ allowed)
            ),
            "Return a probability for every story, with 0 for those that are not allowed.": (
                lambda s, allowed: shortlist_policy(s, allowed)[allowed]
            ),
        },
        random=_random_shortlist,
    ),
)


def with_indicators(F: Array) -> Array:
    return np.hstack([F, np.eye(len(F))])


exercise(
    with_indicators,
    same_as(
        with_indicators,
        {"three stories with two features": [[[1.0, -0.5], [0.2, 0.7], [-1.0, 0.4]]]},
        {
            "Those are the indicators alone. Keep the features too, before them.": (
                lambda F: np.eye(len(F))
            ),
            "Put the features first, and the indicators after them.": (
                lambda F: np.hstack([np.eye(len(F)), F])
            ),
            "One column of story numbers is not enough. Add a column for each story.": (
                lambda F: np.column_stack([F, np.arange(len(F))])
            ),
        },
        random=lambda rng: [rng.normal(size=rng.integers(1, 9, 2))],
    ),
)
