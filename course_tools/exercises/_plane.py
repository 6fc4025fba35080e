"""The exercises of lessons 06 and 08: a right answer to each, and the likely mistakes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from course_tools.exercises._judges import Function, Judge, demand, numbers_from, result_of, same_as
from course_utils._checks import Array

JUDGES: dict[str, Judge] = {}

_LOSSES, _P = [0.0, 1.0, 0.0, 1.0, 0.0], [0.5, 0.2, 0.1, 0.8, 0.4]
_LOG_PROB = np.log([0.6, 0.1, 0.4, 0.3, 0.7]).tolist()


def _objective(
    more: Sequence[Any],
    value: Function,
    wrong_values: Mapping[str, Function],
    slopes: Function,
    wrong_slopes: Mapping[str, Function],
) -> Judge:
    """Judge the value, and then the slopes. `more` holds any arguments beyond the usual three."""
    arguments = [_LOG_PROB, _LOSSES, _P, *more]

    def judge(name: str, function: Function) -> None:
        pair = result_of(name, function, *map(np.array, arguments[:3]), *more)
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        demand(is_pair, "Return two things: the value, and an array with a slope for each row.")
        same_as(value, {"five rows, for the value": arguments}, wrong_values)(
            name, lambda *given: function(*given)[0]
        )
        same_as(
            slopes, {"five rows, for the slopes (the value is right)": arguments}, wrong_slopes
        )(name, lambda *given: function(*given)[1])

    return judge


# Lesson 06

JUDGES["copy_recoveries"] = _objective(
    [],
    lambda log_prob, losses, p: -np.mean((1 - losses) / p * log_prob),
    {
        "The optimiser minimises, so the value needs its minus sign.": (
            lambda log_prob, losses, p: np.mean((1 - losses) / p * log_prob)
        ),
        "That copies the doctor's habits too. Divide each row by its propensity.": (
            lambda log_prob, losses, p: -np.mean((1 - losses) * log_prob)
        ),
        "That copies the failures. A recovery is 1 - δ.": (
            lambda log_prob, losses, p: -np.mean(losses / p * log_prob)
        ),
        "Divide the sum by n.": lambda log_prob, losses, p: -np.sum((1 - losses) / p * log_prob),
    },
    lambda log_prob, losses, p: -(1 - losses) / p / len(p),
    {
        "The value is a mean, so each slope is divided by n too.": (
            lambda log_prob, losses, p: -(1 - losses) / p
        ),
        "Those are the pulls. A slope is minus the pull.": (
            lambda log_prob, losses, p: (1 - losses) / p / len(p)
        ),
        "The value is linear in log_prob, so log_prob is not in the slope.": (
            lambda log_prob, losses, p: -(1 - losses) / p * log_prob / len(p)
        ),
    },
)

_CENTRES = np.array([(a, b) for a in (-0.75, 0, 0.75) for b in (-0.75, 0, 0.75)])


def _squared_distances(X: Array) -> Array:
    return ((X[:, None] - _CENTRES) ** 2).sum(axis=2)


JUDGES["bump_features"] = same_as(
    lambda X, y: np.kron(np.eye(3)[y], np.exp(-_squared_distances(X))),
    {f"two patients and action {y}": [[[0.2, -0.5], [1.0, 0.3]], y] for y in (1, 2)},
    {
        "Those nine are the same for every action. Put them in the block of y, with np.kron.": (
            lambda X, y: np.exp(-_squared_distances(X))
        ),
        "That grows with the distance. A bump needs a minus sign inside the exponential.": (
            lambda X, y: np.kron(np.eye(3)[y], np.exp(_squared_distances(X)))
        ),
        "Those are the squared distances. A bump is exp(-d²).": (
            lambda X, y: np.kron(np.eye(3)[y], _squared_distances(X))
        ),
        "d2 is squared already.": (
            lambda X, y: np.kron(np.eye(3)[y], np.exp(-(_squared_distances(X) ** 2)))
        ),
        "That interleaves the blocks. Give np.kron the action first, as in block_features.": (
            lambda X, y: np.kron(np.exp(-_squared_distances(X)), np.eye(3)[y])
        ),
    },
)

# Lesson 08


def _fool_snips(name: str, function: Function) -> None:
    for losses in np.array([1, 1, 0, 1, 0.0]), np.array([0.3, 0.9, 0.6, 0.2, 0.8]):
        pi = numbers_from(name, function, (5,), losses.copy())
        tried = f" Tried on the losses {losses.tolist()}."
        demand(pi.any(), "With no weight on any row, SNIPS is 0 / 0." + tried)
        demand(
            (losses[pi > 0] == losses.min()).all(),
            "Any share on a row with a higher loss lifts SNIPS above the least loss." + tried,
        )
        demand(np.count_nonzero(pi) == 1, "SNIPS is fooled, but one row is enough." + tried)


JUDGES["fool_snips"] = _fool_snips


def _tethered(penalty: Function) -> Function:
    def value(log_prob: Array, losses: Array, p: Array, lambda1: float) -> float:
        rho = np.exp(log_prob) / p
        return np.mean(losses * rho) + penalty(rho, lambda1)

    return value


def _tethered_slopes(penalty: Function, divide: bool = True) -> Function:
    def slopes(log_prob: Array, losses: Array, p: Array, lambda1: float) -> Array:
        rho = np.exp(log_prob) / p
        return (losses * rho + lambda1 * penalty(rho, rho.mean() - 1)) / (len(p) if divide else 1)

    return slopes


JUDGES["tethered"] = _objective(
    [3.0],
    _tethered(lambda rho, k: k * (rho.mean() - 1) ** 2),
    {
        "That charges each weight for not being 1. Charge only their mean.": _tethered(
            lambda rho, k: k * np.mean((rho - 1) ** 2)
        ),
        "Square the gap, or a missing weight is rewarded.": _tethered(
            lambda rho, k: k * (rho.mean() - 1)
        ),
        "Multiply the penalty by lambda1.": _tethered(lambda rho, k: (rho.mean() - 1) ** 2),
    },
    _tethered_slopes(lambda rho, gap: 2 * gap * rho),
    {
        "Those are the slopes of IPS alone. Add the penalty's.": _tethered_slopes(
            lambda rho, gap: 0
        ),
        "The square brings down a factor of 2.": _tethered_slopes(lambda rho, gap: gap * rho),
        "The slope of ρ with respect to log π is ρ itself, and the penalty's lacks it.": (
            _tethered_slopes(lambda rho, gap: 2 * gap)
        ),
        "The mean weight is a mean too, so divide the penalty's slopes by n.": _tethered_slopes(
            lambda rho, gap: 2 * gap * rho * len(rho)
        ),
        "Both parts are means, so divide the slopes by n.": _tethered_slopes(
            lambda rho, gap: 2 * gap * rho, divide=False
        ),
    },
)
