"""The checks of lesson 03's exercises."""

import numpy as np

from course_utils.log import BanditLog

from ._judges import SIX_ROWS, Array, Function, as_log, exercise, same_as, shifted_ips

# The winner is not rule 0, and the table is not square, so that a wrong axis shows.
_TERMS = [[0, -0.5, 0, 0, -2, -1.5], [0, 0, -1, -4, -1, -3], [0] * 6, [-2, -1, 0, -0.5, 0, -1]]
_FIRST, _SECOND, _ALL = [0], [1], [0, 1]


def _claim(u: Array, pick: list[int], judge: list[int], choose: Function = np.argmin) -> float:
    halves = np.array(np.hsplit(u, 2)).mean(axis=2)
    return halves[judge, choose(halves[pick].mean(axis=0))].mean() + 1


def honest_claim(u: Array) -> float:
    return _claim(u, _FIRST, _SECOND)


_judge = same_as(
    honest_claim,
    {"four rules and six rows": [_TERMS]},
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
        "A rule's estimate is the mean of its row. Choose the winner by `mean(axis=1)`.": (
            lambda u: _claim(u[:1], _FIRST, _SECOND)
        ),
    },
    random=lambda rng: [-rng.exponential(size=(rng.integers(2, 30), 2 * rng.integers(2, 15)))],
)
exercise(honest_claim, _judge)


def _rho(log: BanditLog, pi: Array) -> Array:
    return pi / log.propensities


def _light(log: BanditLog, pi: Array, clip: float) -> Array:
    return np.where(_rho(log, pi) <= clip, _rho(log, pi), 0)


def drop_heavy(log: BanditLog, pi: Array, clip: float = 5) -> float:
    return shifted_ips(log, _light(log, pi, clip))


def _random_log(rng: np.random.Generator) -> list[Array | float]:
    n = rng.integers(10, 60)
    return [rng.permutation(n) % 2, 10 ** rng.uniform(-2, 0, n), rng.random(n), rng.uniform(1, 30)]


_judge = same_as(
    drop_heavy,
    {f"six rows, with clip = {clip}": [*SIX_ROWS, clip] for clip in (5, 2.5, 12)},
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
        "Use the argument `clip`, and not the number 5.": lambda log, pi, clip: drop_heavy(log, pi),
    },
    as_log,
    _random_log,
)
exercise(drop_heavy, _judge)
