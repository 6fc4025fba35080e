"""The exercises of lessons 11 and 12: a right answer to each, and the likely mistakes."""

import numpy as np

from course_tools.exercises._judges import Function, Judge, same_as
from course_utils._checks import Array
from course_utils.log import BanditLog

JUDGES: dict[str, Judge] = {}

_ACTIONS, _LOSSES, _P = [1, 0, 2, 1], [0, 1, 0, 0], [0.8, 0.5, 0.05, 0.25]

# Lesson 11

JUDGES["padded"] = same_as(
    lambda log, pi, s: 1 + np.mean((log.losses - 1) * pi / (log.propensities + s)),
    {f"four rows, with s = {s}": [_LOSSES, _P, [1, 0.6, 0.5, 0], s] for s in (0.05, 0.2)},
    {
        "Add the 1 back.": lambda log, pi, s: np.mean(
            (log.losses - 1) * pi / (log.propensities + s)
        ),
        "Shift the loss: the terms are (δ - 1) times the weight, and the 1 is added back.": (
            lambda log, pi, s: np.mean(log.losses * pi / (log.propensities + s))
        ),
        "That adds s to the weight. Add it to the propensity: pi / (p + s) needs its brackets.": (
            lambda log, pi, s: 1 + np.mean((log.losses - 1) * (pi / log.propensities + s))
        ),
    },
    lambda losses, p, pi, s: (BanditLog(None, _ACTIONS, losses, p), pi, s),
)

_PREDICTED = [[0.2, 0.3, 0.5], [0.6, 0.4, 0.5], [0.9, 0.7, 0.6], [0.3, 0.1, 0.4]]


def _filled(logged_entry: Function) -> Function:
    """The table whose logged entries are logged_entry(δ̂, δ, p), and whose others are δ̂."""

    def table(log: BanditLog, predicted: Array) -> Array:
        entries = logged_entry(predicted, log.losses[:, None], log.propensities[:, None])
        return np.where(np.eye(3)[log.actions], entries, predicted)

    return table


JUDGES["filled_in"] = same_as(
    _filled(lambda guess, loss, p: guess + (loss - guess) / p),
    {"four rows": [_LOSSES, _P, _PREDICTED]},
    {
        "That puts the loss itself in the logged place, which leaves the model's bias in the "
        "others. Add the residual, divided by p.": _filled(lambda guess, loss, p: loss),
        "Add the correction to the prediction, and do not put it in its place.": (
            _filled(lambda guess, loss, p: (loss - guess) / p)
        ),
        "The residual is the loss less the prediction.": (
            _filled(lambda guess, loss, p: guess + (guess - loss) / p)
        ),
        "That counts the loss twice. Weight only the residual, δ - δ̂.": (
            _filled(lambda guess, loss, p: guess + loss / p)
        ),
    },
    lambda losses, p, predicted: (BanditLog(None, _ACTIONS, losses, p), predicted),
)

# Lesson 12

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
