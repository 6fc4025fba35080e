"""The checks of lesson 11's exercises."""

from typing import Any

import numpy as np

from course_utils.log import BanditLog

from ._judges import Array, Function, as_log, exercise, same_as, shifted_ips

_LOSSES, _P = [0, 1, 0, 0], [0.8, 0.5, 0.05, 0.25]


def padded(log: BanditLog, pi: Array, smoothing: float) -> float:
    return shifted_ips(log, pi / (log.propensities + smoothing))


def _random_rows(rng: np.random.Generator) -> list[Any]:
    return [*rng.uniform(0.01, 1, (3, rng.integers(2, 30))), rng.uniform(0.001, 1)]


exercise(
    padded,
    same_as(
        padded,
        {"four rows, with γ = 0.05": [_LOSSES, _P, [1, 0.6, 0.5, 0], 0.05]},
        {
            "Add the 1 back.": lambda log, pi, gamma: padded(log, pi, gamma) - 1,
            "Shift the loss: the terms are (δ - 1) times the weight, and the 1 is added back.": (
                lambda log, pi, gamma: np.mean(log.losses * pi / (log.propensities + gamma))
            ),
            "That adds γ to the weight. Add it to the propensity: pi / (p + γ) needs brackets.": (
                lambda log, pi, gamma: shifted_ips(log, pi / log.propensities + gamma)
            ),
        },
        as_log,
        random=_random_rows,
    ),
    named=["smoothing"],
)

_PREDICTED = [[0.2, 0.3, 0.5], [0.6, 0.4, 0.5], [0.9, 0.7, 0.6], [0.3, 0.1, 0.4]]


def _filled(logged_entry: Function) -> Function:
    """The table whose logged entries are logged_entry(δ̂, δ, p), and whose others are δ̂."""

    def table(log: BanditLog, predicted: Array) -> Array:
        entries = logged_entry(predicted, log.losses[:, None], log.propensities[:, None])
        return np.where(np.eye(predicted.shape[1])[log.actions], entries, predicted)

    return table


def filled_in(log: BanditLog, predicted: Array) -> Array:
    return _filled(lambda guess, loss, p: guess + (loss - guess) / p)(log, predicted)


def _random_table(rng: np.random.Generator) -> list[Any]:
    n, actions = rng.integers(2, 30), rng.integers(2, 6)
    return [rng.integers(actions, size=n), *rng.uniform(0.01, 1, (2, n)), rng.random((n, actions))]


exercise(
    filled_in,
    same_as(
        filled_in,
        {"four rows": [[1, 0, 2, 1], _LOSSES, _P, _PREDICTED]},
        {
            "That puts the loss itself in the logged place, which leaves the model's bias in the "
            "others. Add the model's error, divided by p.": _filled(lambda guess, loss, p: loss),
            "Add the correction to the prediction, and do not put it in its place.": (
                _filled(lambda guess, loss, p: (loss - guess) / p)
            ),
            "The model's error is the loss less the prediction.": (
                _filled(lambda guess, loss, p: guess + (guess - loss) / p)
            ),
            "That counts the loss twice. Weight only the model's error, δ - δ̂.": (
                _filled(lambda guess, loss, p: guess + loss / p)
            ),
        },
        lambda y, losses, p, table: (BanditLog(None, y, losses, p, table.shape[1]), table),
        random=_random_table,
    ),
)
