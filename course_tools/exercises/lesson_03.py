"""The checks of lesson 03's exercises."""

import numpy as np

from course_utils.log import BanditLog

from ._judges import JUDGES, SIX_ROWS, Array, Function, as_log, same_as, shifted_ips

_TERMS = [[-2, -1, 0, -0.5, 0, -1], [0, 0, -1, -4, -1, -3], [0, -0.5, 0, 0, -2, -1.5]]


def _claim(u: Array, pick: slice, judge: slice, choose: Function = np.argmin) -> float:
    return u[choose(u[:, pick].mean(axis=1)), judge].mean() + 1


_FIRST, _SECOND, _ALL = slice(3), slice(3, 6), slice(6)
JUDGES["honest_claim"] = same_as(
    lambda u: _claim(u, _FIRST, _SECOND),
    {"three rules and six rows": [_TERMS]},
    {
        "Add the 1 back, since the terms are of δ - 1.": lambda u: _claim(u, _FIRST, _SECOND) - 1,
        "That estimates the winner on the rows that chose it.": lambda u: _claim(u, _FIRST, _FIRST),
        "The second half helped to choose the winner. Choose on the first half alone.": (
            lambda u: _claim(u, _ALL, _SECOND)
        ),
        "Estimate on the second half alone: the first is where the winner was lucky.": (
            lambda u: _claim(u, _FIRST, _ALL)
        ),
        "The winner has the lowest estimate, not the highest.": (
            lambda u: _claim(u, _FIRST, _SECOND, np.argmax)
        ),
    },
)


def _rho(log: BanditLog, pi: Array) -> Array:
    return pi / log.propensities


def _light(log: BanditLog, pi: Array, clip: float) -> Array:
    return np.where(_rho(log, pi) <= clip, _rho(log, pi), 0)


JUDGES["drop_heavy"] = same_as(
    lambda log, pi, clip: shifted_ips(log, _light(log, pi, clip)),
    {f"six rows, with clip = {clip}": [*SIX_ROWS, clip] for clip in (5, 2.5)},
    {
        "That caps a heavy weight at the clip. Here it should become 0.": (
            lambda log, pi, clip: shifted_ips(log, np.minimum(clip, _rho(log, pi)))
        ),
        "Add the 1 back.": lambda log, pi, clip: shifted_ips(log, _light(log, pi, clip)) - 1,
        "Shift the loss: the terms are (δ - 1)·ρ, and the 1 is added back at the end.": (
            lambda log, pi, clip: np.mean(log.losses * _light(log, pi, clip))
        ),
        "A dropped row still counts in n: set its weight to 0, and average over all rows.": (
            lambda log, pi, clip: (
                np.mean(((log.losses - 1) * _rho(log, pi))[_rho(log, pi) <= clip]) + 1
            )
        ),
        "Keep a weight that equals the clip: use <=.": (
            lambda log, pi, clip: shifted_ips(log, _light(log, pi, clip - 1e-9))
        ),
    },
    as_log,
)
