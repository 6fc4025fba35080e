"""The check of the exercise on standardised scores."""

from ._judges import Array, exercise, same_as

_SCORES = [[2.0, 1.0, -9.0], [0.0, 3.0, -7.0], [1.0, -1.0, -8.5], [4.0, 0.5, -6.0]]


def standardise(scores: Array) -> Array:
    return 2 * (scores - scores.mean(axis=0)) / scores.std(axis=0)


exercise(
    standardise,
    same_as(
        standardise,
        {"four pictures and three tags": [_SCORES]},
        {
            "That works along each picture's row, so a sunken tag stays last. Use axis=0.": (
                lambda s: 2 * (s - s.mean(axis=1, keepdims=True)) / s.std(axis=1, keepdims=True)
            ),
            "One mean for the whole table leaves the tags in the same order. Use axis=0.": (
                lambda s: 2 * (s - s.mean()) / s.std()
            ),
            "Nearly: now double it.": lambda s: (s - s.mean(axis=0)) / s.std(axis=0),
            "Divide by the standard deviation, not by the variance.": (
                lambda s: 2 * (s - s.mean(axis=0)) / s.var(axis=0)
            ),
            "Nearly: the layer uses NumPy's plain std, with no ddof.": (
                lambda s: 2 * (s - s.mean(axis=0)) / s.std(axis=0, ddof=1)
            ),
        },
        random=lambda rng: [rng.normal(0, rng.uniform(0.2, 5), rng.integers(3, 12, size=2))],
    ),
)
