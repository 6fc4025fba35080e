"""The exercises of lessons 07 and 09: a right answer to each, and the likely mistakes."""

import numpy as np
from scipy.special import expit, logit

from course_tools.exercises._judges import Judge, same_as

JUDGES: dict[str, Judge] = {}

# Lesson 07

JUDGES["heat"] = same_as(
    lambda q, T: expit(logit(q) / T),
    {
        f"a temperature of {T}": [[[0.8, 0.25, 0.625, 0.2], [0.5, 0.9, 0.1, 0.4]], T]
        for T in (2, 0.4)
    },
    {
        "That is backwards: a hot logger should waver more. Divide the score by T.": (
            lambda q, T: expit(logit(q) * T)
        ),
        "q is a probability, not a score. Turn it into one with logit first.": (
            lambda q, T: expit(q / T)
        ),
        "Those are scores. Turn them back into probabilities with expit.": (
            lambda q, T: logit(q) / T
        ),
    },
)

_GIVEN = [[1, 0, 1, 0], [0, 0, 0, 1], [1, 1, 1, 0]]
_TRUTH = [[1, 1, 0, 0], [1, 0, 1, 1], [0, 1, 0, 0]]

JUDGES["editor_loss"] = same_as(
    lambda y, truth: (4 * (y < truth) + (y > truth)).sum(axis=1),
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
)

# Lesson 09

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
