"""The checks of lesson 12's exercises."""

import numpy as np

from ._judges import JUDGES, Function, same_as

_RULE = [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]

JUDGES["fading"] = same_as(
    lambda proba, t: (1 - 1 / t) * proba + 1 / (3 * t),
    {f"round {t}": [_RULE, t] for t in (5, 2)},
    {
        "Each row adds up to more than 1. The rule must give up the 1 / t that the die takes.": (
            lambda proba, t: proba + 1 / (3 * t)
        ),
        "The die shares its 1 / t between three treatments.": (
            lambda proba, t: (1 - 1 / t) * proba + 1 / t
        ),
        "That explores more as time goes on. The die's share is 1 / t.": (
            lambda proba, t: proba / t + (1 - 1 / t) / 3
        ),
        "1 / t is the die's whole share, so each treatment gets a third of it.": (
            lambda proba, t: (1 - 3 / t) * proba + 1 / t
        ),
        "In Python, 1 / (3 * t) needs its brackets.": lambda proba, t: (1 - 1 / t) * proba + t / 3,
    },
)


def _ppo(choose: Function) -> Function:
    return lambda rho, cost, epsilon: choose(cost * rho, cost * rho.clip(1 - epsilon, 1 + epsilon))


JUDGES["ppo_terms"] = same_as(
    _ppo(np.maximum),
    {"five rows": [[0.5, 0.5, 1.1, 3.0, 3.0], [-1.0, 0.5, 0.4, -0.6, 0.7], 0.2]},
    {
        "These are losses, so the pessimistic choice is the larger of the two.": _ppo(np.minimum),
        "That always clips. Clip only where it makes the term worse: take the larger of the two.": (
            _ppo(lambda plain, clipped: clipped)
        ),
        "That gives one number for the whole log. Use np.maximum, which works row by row.": (
            _ppo(lambda plain, clipped: np.max([plain, clipped]))
        ),
    },
)
