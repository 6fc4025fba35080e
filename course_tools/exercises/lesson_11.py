"""The checks of lesson 11's exercises."""

import numpy as np

from course_utils.log import BanditLog

from ._judges import JUDGES, Array, Function, as_log, same_as, shifted_ips

_LOSSES, _P = [0, 1, 0, 0], [0.8, 0.5, 0.05, 0.25]

JUDGES["padded"] = same_as(
    lambda log, pi, s: shifted_ips(log, pi / (log.propensities + s)),
    {f"four rows, with s = {s}": [_LOSSES, _P, [1, 0.6, 0.5, 0], s] for s in (0.05, 0.2)},
    {
        "Add the 1 back.": lambda log, pi, s: shifted_ips(log, pi / (log.propensities + s)) - 1,
        "Shift the loss: the terms are (δ - 1) times the weight, and the 1 is added back.": (
            lambda log, pi, s: np.mean(log.losses * pi / (log.propensities + s))
        ),
        "That adds s to the weight. Add it to the propensity: pi / (p + s) needs its brackets.": (
            lambda log, pi, s: shifted_ips(log, pi / log.propensities + s)
        ),
    },
    as_log,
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
    lambda losses, p, predicted: (BanditLog(None, [1, 0, 2, 1], losses, p), predicted),
)
