"""The checks of lesson 08's exercises."""

import numpy as np

from ._judges import Array, exercise, same_as


def minibatch_snips(losses: Array, rho: Array, size: int) -> float:
    return np.mean(_sums(losses * rho, size) / _sums(rho, size))


def _sums(values: Array, size: int) -> Array:
    return values.reshape(-1, size).sum(axis=1)


def _random_rows(rng: np.random.Generator) -> list[Array | int]:
    size, count = map(int, rng.integers(1, 8, size=2))
    return [rng.random(size * count), rng.exponential(size=size * count), size]


exercise(
    minibatch_snips,
    same_as(
        minibatch_snips,
        {"six rows in minibatches of 2": [[0, 1, 1, 0, 1, 1.0], [2, 0.5, 0.25, 1, 4, 0.1], 2]},
        {
            "That is SNIPS of the whole log. Divide within each minibatch first.": (
                lambda losses, rho, size: losses @ rho / rho.sum()
            ),
            "That is IPS. Divide each minibatch's sum by its total weight, not by its size.": (
                lambda losses, rho, size: np.mean(losses * rho)
            ),
            "After reshape(-1, size), each line is a minibatch. Add up along it, with axis=1.": (
                lambda losses, rho, size: np.mean(
                    (losses * rho).reshape(-1, size).sum(axis=0) / rho.reshape(-1, size).sum(axis=0)
                )
            ),
            "Those are the minibatches' own values. Return their mean.": (
                lambda losses, rho, size: _sums(losses * rho, size) / _sums(rho, size)
            ),
        },
        random=_random_rows,
    ),
)


def choose_b(translations: Array, rho: Array) -> float:
    return translations[np.abs(np.log(rho.mean(axis=1))).argmin()]


def _random_weights(rng: np.random.Generator) -> list[Array]:
    count, n = rng.integers(2, 9, size=2)
    return [rng.uniform(-1, 3, count), rng.lognormal(size=(count, 1)) * rng.random((count, n))]


_TRANSLATIONS = [0.1, 0.5, 0.9, 2.5]
_WEIGHTS = [[0.1, 0.2, 0.3], [0.3, 0.9, 0.6], [0.2, 3.1, 1.2], [3.0, 4.0, 2.0]]

exercise(
    choose_b,
    same_as(
        choose_b,
        {"mean weights of 0.2, 0.6, 1.5 and 3": [_TRANSLATIONS, _WEIGHTS]},
        {
            "By ratio, 1.5 is nearer to 1 than 0.6 is. Compare their logarithms.": (
                lambda b, rho: b[np.abs(rho.mean(axis=1) - 1).argmin()]
            ),
            "That is the smallest mean weight. Take the absolute value of the logarithm.": (
                lambda b, rho: b[rho.mean(axis=1).argmin()]
            ),
            "That is the position in the list. Return the translation itself.": (
                lambda b, rho: np.abs(np.log(rho.mean(axis=1))).argmin()
            ),
        },
        random=_random_weights,
    ),
)
