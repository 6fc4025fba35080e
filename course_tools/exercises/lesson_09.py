"""The checks of lesson 09's exercises."""

import numpy as np

from ._judges import JUDGES, same_as

_SCORES = [[2.0, 1.0, -9.0], [0.0, 3.0, -7.0], [1.0, -1.0, -8.5], [4.0, 0.5, -6.0]]

JUDGES["standardise"] = same_as(
    lambda s: 2 * (s - s.mean(axis=0)) / s.std(axis=0),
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
)

_TRANSLATIONS = [0.1, 0.5, 0.9, 2.5]
_WEIGHTS = [[0.1, 0.2, 0.3], [0.3, 0.9, 0.6], [0.2, 3.1, 1.2], [3.0, 4.0, 2.0]]

JUDGES["choose_b"] = same_as(
    lambda b, rho: b[np.abs(np.log(rho.mean(axis=1))).argmin()],
    {"mean weights of 0.2, 0.6, 1.5 and 3": [_TRANSLATIONS, _WEIGHTS]},
    {
        "By ratio, 1.5 is nearer to 1 than 0.6 is. Compare the logarithms of the mean weights.": (
            lambda b, rho: b[np.abs(rho.mean(axis=1) - 1).argmin()]
        ),
        "That is the smallest mean weight. Take the absolute value of the logarithm.": (
            lambda b, rho: b[rho.mean(axis=1).argmin()]
        ),
        "That is the position in the list. Return the translation itself.": (
            lambda b, rho: np.abs(np.log(rho.mean(axis=1))).argmin()
        ),
    },
)
