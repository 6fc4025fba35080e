"""The checks of lesson 04's exercises."""

from statistics import NormalDist

import numpy as np

from course_utils.log import BanditLog

from ._judges import SIX_ROWS, Array, Function, as_log, exercise, same_as


def multiplier(eta: float, n_policies: int) -> float:
    return NormalDist().inv_cdf(1 - eta / n_policies)


_judge = same_as(
    multiplier,
    {"1,143 policies": [0.05, 1143], "3 policies": [0.2, 3]},
    {
        "That is the multiplier for one rule. Share η out among all the policies.": (
            lambda eta, size: NormalDist().inv_cdf(1 - eta)
        ),
        "We fear only one side, so do not halve the chance.": (
            lambda eta, size: NormalDist().inv_cdf(1 - eta / size / 2)
        ),
        "inv_cdf takes the chance that the limit holds, not that it fails.": (
            lambda eta, size: NormalDist().inv_cdf(eta / size)
        ),
        "Divide the chance of failing, η, and not the chance of holding.": (
            lambda eta, size: NormalDist().inv_cdf((1 - eta) / size)
        ),
    },
    random=lambda rng: [rng.uniform(0.001, 0.4), int(10 ** rng.uniform(0, 5))],
)
exercise(multiplier, _judge)


def _margin(M: float, eta: float, size: int, n: float) -> float:
    return M * np.sqrt(np.log(size / eta) / (2 * n))


def _hoeffding(
    margin: Function = _margin, b: float = 1, add: float = 1, clipped: bool = True
) -> Function:
    def limit(log: BanditLog, pi: Array, clip: float, eta: float, size: int) -> float:
        u = (log.losses - b) * np.minimum(clip if clipped else np.inf, pi / log.propensities)
        return u.mean() + add + margin(clip, eta, size, len(log))

    return limit


def hoeffding(log: BanditLog, pi: Array, clip: float, eta: float, n_policies: int) -> float:
    return _hoeffding()(log, pi, clip, eta, n_policies)


def _random_log(rng: np.random.Generator) -> list[Array | float]:
    n = rng.integers(10, 60)
    rows = rng.permutation(n) % 2, 10 ** rng.uniform(-2, 0, n), rng.random(n)
    return [*rows, rng.uniform(1, 30), rng.uniform(0.001, 0.5), int(rng.integers(1, 2000))]


_values = same_as(
    hoeffding,
    {"six rows and 117 policies": [*SIX_ROWS, 3, 0.05, 117]},
    {
        "Add the 1 back, since the terms are of δ - 1.": _hoeffding(add=0),
        "The terms are of δ - 1, as everywhere in this lesson. Add the 1 back at the end.": (
            _hoeffding(b=0, add=0)
        ),
        "Clip the weights, or the terms do not lie in [-M, 0].": _hoeffding(clipped=False),
        "That holds for one policy. For all at once, η becomes η / n_policies.": _hoeffding(
            lambda M, eta, size, n: _margin(M, eta, 1, n)
        ),
        "The margin grows with the range of the terms: multiply it by M.": _hoeffding(
            lambda M, eta, size, n: _margin(1, eta, size, n)
        ),
        "Divide by 2n: in Python, `/ (2 * n)` needs its brackets.": _hoeffding(
            lambda M, eta, size, n: _margin(M, eta, size, 1 / n)
        ),
    },
    as_log,
    _random_log,
)


exercise(hoeffding, _values, named=["clip", "eta", "n_policies"])
