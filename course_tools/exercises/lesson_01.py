"""The checks of lesson 01's exercises."""

import numpy as np

from course_utils.log import BanditLog

from ._judges import SIX_ROWS, Array, as_log, exercise, same_as, shifted_ips


def by_recoveries(log: BanditLog, pi: Array) -> float:
    return shifted_ips(log, pi / log.propensities)


def _random_log(rng: np.random.Generator) -> list[Array]:
    n = rng.integers(5, 40)
    return [rng.permutation(n) % 2, rng.uniform(0.01, 1, n), rng.random(n) * (rng.random(n) < 0.7)]


_judge = same_as(
    by_recoveries,
    {"a log of six rows": SIX_ROWS},
    {
        "That is the rate of recovery. The risk is 1 minus it.": (
            lambda log, pi: 1 - shifted_ips(log, pi / log.propensities)
        ),
        "That is plain IPS, which counts the failures. A recovery is 1 - δ.": (
            lambda log, pi: np.mean(log.losses * pi / log.propensities)
        ),
        "Each row needs its weight: divide pi by the propensity.": shifted_ips,
        "The weight is pi / p, and you have left pi out.": (
            lambda log, pi: shifted_ips(log, 1 / log.propensities)
        ),
        "Average over all n rows, including those of weight 0.": (
            lambda log, pi: shifted_ips(log[pi > 0], (pi / log.propensities)[pi > 0])
        ),
    },
    as_log,
    _random_log,
)
exercise(by_recoveries, _judge)


def _favourite(contexts: Array) -> Array:
    return np.eye(3)[np.digitize(contexts[:, 0], [0.5, 0.85])]


def dice_doctor(contexts: Array, floor: float = 0.05) -> Array:
    return np.where(_favourite(contexts), 1 - 2 * floor, floor)


_judge = same_as(
    dice_doctor,
    {f"a floor of {floor}": [[[0.1], [0.6], [0.9], [0.4]], floor] for floor in (0.08, 0.02)},
    {
        "Use the argument `floor`, and not the number 0.05.": (
            lambda X, floor: 0.85 * _favourite(X) + 0.05
        ),
        "Each row adds up to more than 1. What the others gain, the favourite must give up.": (
            lambda X, floor: _favourite(X) + floor
        ),
        "The favourite keeps too much: there are two other treatments to pay for.": (
            lambda X, floor: np.where(_favourite(X), 1 - floor, floor)
        ),
        "Each row adds up to less than 1. The favourite gets all that the other two leave.": (
            lambda X, floor: np.where(_favourite(X), 1 - 3 * floor, floor)
        ),
        "Each of the other two should get the whole floor, not a third of it.": (
            lambda X, floor: (1 - floor) * _favourite(X) + floor / 3
        ),
        "Each of the other two should get the whole floor, not half of it.": (
            lambda X, floor: np.where(_favourite(X), 1 - floor, floor / 2)
        ),
    },
    random=lambda rng: [rng.random((rng.integers(1, 40), 1)), rng.uniform(0, 0.3)],
)
exercise(dice_doctor, _judge)
