"""The exercises of lessons 01 to 05: a right answer to each, and the likely mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyval
from scipy.special import ndtri

from course_tools.exercises._judges import Function, Judge, demand, numbers_from, result_of, same_as
from course_utils._checks import Array
from course_utils.log import BanditLog
from course_utils.worlds.clinic import Clinic

JUDGES: dict[str, Judge] = {}

_LOSSES, _P = [0, 1, 0, 0, 1, 0], [0.8, 0.5, 0.05, 0.25, 0.1, 0.4]
_PI = [1.0, 0.65, 0.5, 0.0, 0.3, 1.0]
_PATIENTS = (np.arange(200)[:, None] + 0.5) / 200


def _as_log(losses: Array, propensities: Array, *more: Any) -> tuple[Any, ...]:
    return BanditLog(None, np.zeros(len(losses)), losses, propensities), *more


def _rho(log: BanditLog, pi: Array) -> Array:
    return pi / log.propensities


# Lesson 01

JUDGES["by_recoveries"] = same_as(
    lambda log, pi: 1 - np.mean((1 - log.losses) * _rho(log, pi)),
    {"a log of six rows": [_LOSSES, _P, _PI]},
    {
        "That is the rate of recovery. The risk is 1 minus it.": (
            lambda log, pi: np.mean((1 - log.losses) * _rho(log, pi))
        ),
        "That is plain IPS, which counts the failures. A recovery is 1 - δ.": (
            lambda log, pi: np.mean(log.losses * _rho(log, pi))
        ),
        "Each row needs its weight: divide pi by the propensity.": (
            lambda log, pi: 1 - np.mean((1 - log.losses) * pi)
        ),
        "The weight is pi / p, and you have left pi out.": (
            lambda log, pi: 1 - np.mean((1 - log.losses) / log.propensities)
        ),
        "Average over all n rows, including those of weight 0.": (
            lambda log, pi: 1 - np.mean(((1 - log.losses) * _rho(log, pi))[pi > 0])
        ),
    },
    _as_log,
)


def _favourite(contexts: Array) -> Array:
    return np.eye(3)[np.digitize(contexts[:, 0], [0.5, 0.85])]


JUDGES["dice_doctor"] = same_as(
    lambda X, floor: (1 - 3 * floor) * _favourite(X) + floor,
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
)

# Lesson 02

_PREDICTED = [[0.2, -0.1, 0.5], [0.6, 0.4, 0.3], [0.9, 0.7, 0.5], [0.3, 0.4, 0.1]]
_DOCTOR = [[0.9, 0.03, 0.07], [0.3, 0.6, 0.1], [0.01, 0.95, 0.04], [0.5, 0.45, 0.05]]

JUDGES["wary"] = same_as(
    lambda loss, pi0: np.where(pi0 >= 0.05, loss, np.inf).argmin(axis=1),
    {"four patients": [_PREDICTED, _DOCTOR]},
    {
        "That trusts every prediction. Rule out the rare treatments first.": (
            lambda loss, pi0: loss.argmin(axis=1)
        ),
        "A loss of 0 makes a rare treatment look perfect. Give it an infinite one: np.inf.": (
            lambda loss, pi0: (loss * (pi0 >= 0.05)).argmin(axis=1)
        ),
        "That is the highest predicted loss. We want the lowest.": (
            lambda loss, pi0: np.where(pi0 >= 0.05, loss, -np.inf).argmax(axis=1)
        ),
        "A probability of exactly 0.05 is enough: use >=.": (
            lambda loss, pi0: np.where(pi0 > 0.05, loss, np.inf).argmin(axis=1)
        ),
    },
)


_LOG = Clinic().sample(400)


def _weighted_policy(power: float) -> Callable[[int], Array]:
    """The probabilities that follow if polyfit is given w = p ** power."""

    def probabilities(degree: int) -> Array:
        log = _LOG
        x, rows = log.contexts[:, 0], [log.actions == y for y in range(3)]
        curves = [
            polyfit(x[r], log.losses[r], degree, w=log.propensities[r] ** power) for r in rows
        ]
        return np.eye(3)[np.argmin([polyval(_PATIENTS[:, 0], curve) for curve in curves], axis=0)]

    return probabilities


def _reweighted(name: str, function: Function) -> None:
    log = _LOG[:]  # a copy
    policy = result_of(name, function, log, 1)
    demand(callable(policy), "Return a policy: hand your list of three curves to `act`.")
    same_as(
        _weighted_policy(-0.5),
        {f"a log of 400, with degree {degree}": [degree] for degree in (1, 2)},
        {
            "Those are the unweighted curves. Give polyfit a weight for each row.": (
                _weighted_policy(0)
            ),
            "polyfit squares its weights, so give it the square root of 1 / p.": (
                _weighted_policy(-1)
            ),
            "That favours the likely rows still more. The weight is 1 / p.": _weighted_policy(0.5),
            "The weight is 1 / p, and polyfit wants its square root.": _weighted_policy(1),
        },
    )(name, lambda degree: function(log, degree)(_PATIENTS))


JUDGES["reweighted"] = _reweighted

# Lesson 03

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


def _shifted(log: BanditLog, weights: Array) -> float:
    return np.mean((log.losses - 1) * weights) + 1


def _light(log: BanditLog, pi: Array, clip: float) -> Array:
    return np.where(_rho(log, pi) <= clip, _rho(log, pi), 0)


JUDGES["drop_heavy"] = same_as(
    lambda log, pi, clip: _shifted(log, _light(log, pi, clip)),
    {f"six rows, with clip = {clip}": [_LOSSES, _P, _PI, clip] for clip in (5, 2.5)},
    {
        "That caps a heavy weight at the clip. Here it should become 0.": (
            lambda log, pi, clip: _shifted(log, np.minimum(clip, _rho(log, pi)))
        ),
        "Add the 1 back.": lambda log, pi, clip: _shifted(log, _light(log, pi, clip)) - 1,
        "Shift the loss: the terms are (δ - 1)·ρ, and the 1 is added back at the end.": (
            lambda log, pi, clip: np.mean(log.losses * _light(log, pi, clip))
        ),
        "A dropped row still counts in n: set its weight to 0, and average over all rows.": (
            lambda log, pi, clip: (
                np.mean(((log.losses - 1) * _rho(log, pi))[_rho(log, pi) <= clip]) + 1
            )
        ),
        "Keep a weight that equals the clip: use <=.": (
            lambda log, pi, clip: _shifted(log, _light(log, pi, clip - 1e-9))
        ),
    },
    _as_log,
)

# Lesson 04

JUDGES["multiplier"] = same_as(
    lambda eta, size: ndtri(1 - eta / size),
    {"1,143 policies": [0.05, 1143], "3 policies": [0.2, 3]},
    {
        "That is the multiplier for one rule. Share η out among all the policies.": (
            lambda eta, size: ndtri(1 - eta)
        ),
        "We fear only one side, so do not halve the chance.": (
            lambda eta, size: ndtri(1 - eta / size / 2)
        ),
        "norm.ppf takes the chance that the limit holds, not that it fails.": (
            lambda eta, size: ndtri(eta / size)
        ),
        "Divide the chance of failing, η, and not the chance of holding.": (
            lambda eta, size: ndtri((1 - eta) / size)
        ),
    },
)


def _hoeffding(margin: Function, add: float = 1, clipped: bool = True) -> Function:
    def limit(log: BanditLog, pi: Array, clip: float, eta: float, size: int) -> float:
        weights = np.minimum(clip if clipped else np.inf, _rho(log, pi))
        return _shifted(log, weights) - 1 + add + margin(clip, np.log(size / eta), eta, len(log))

    return limit


def _margin(M: float, L: float, eta: float, n: int) -> float:
    return M * np.sqrt(L / (2 * n))


JUDGES["hoeffding"] = same_as(
    _hoeffding(_margin),
    {"six rows and 117 policies": [_LOSSES, _P, _PI, 3, 0.05, 117]},
    {
        "Add the 1 back, since the terms are of δ - 1.": _hoeffding(_margin, add=0),
        "The terms are of δ - 1, as everywhere in this lesson. Add the 1 back at the end.": (
            lambda log, pi, clip, eta, size: (
                np.mean(log.losses * np.minimum(clip, _rho(log, pi)))
                + _margin(clip, np.log(size / eta), eta, len(log))
            )
        ),
        "Clip the weights, or the terms do not lie in [-M, 0].": _hoeffding(_margin, clipped=False),
        "That holds for one policy. For all at once, η becomes η / n_policies.": _hoeffding(
            lambda M, L, eta, n: _margin(M, np.log(1 / eta), eta, n)
        ),
        "The margin grows with the range of the terms: multiply it by M.": _hoeffding(
            lambda M, L, eta, n: _margin(1, L, eta, n)
        ),
        "Divide by 2n: in Python, `/ (2 * n)` needs its brackets.": _hoeffding(
            lambda M, L, eta, n: M * np.sqrt(L / 2 * n)
        ),
    },
    _as_log,
)

# Lesson 05

_ESTIMATES, _ERRORS = [0.9, 0.2, 0.3, 0.4, 0.25, 0.33], [0.01, 0.15, 0.06, 0.02, 0.3, 0.05]


def _steadiest(near: Array, std_errors: Array) -> int:
    return int(np.where(near, std_errors, np.inf).argmin())


JUDGES["steadiest"] = same_as(
    lambda R, se, k: _steadiest(R.min() + k * se[R.argmin()] >= R, se),
    {f"six rules, with lambda1 = {k}": [_ESTIMATES, _ERRORS, k] for k in (1, 0.75, 2, 0)},
    {
        "That is a position in the shortlist. Return the rule's position among all the rules.": (
            lambda R, se, k: se[R.min() + k * se[R.argmin()] >= R].argmin()
        ),
        "That is the steadiest rule of all. Only those near the winner may compete.": (
            lambda R, se, k: se.argmin()
        ),
        "Nearness is measured in the winner's standard error, not in each rule's own.": (
            lambda R, se, k: _steadiest(R.min() + k * se >= R, se)
        ),
        "Return the rule's position, not its standard error: argmin, not min.": (
            lambda R, se, k: se[R.min() + k * se[R.argmin()] >= R].min()
        ),
    },
)


def _careful_doctor(name: str, function: Function) -> None:
    clinic, x = Clinic(), _PATIENTS[:, 0]
    pi0 = numbers_from(name, function, (len(x), 3), _PATIENTS.copy())
    banned = np.column_stack([x > 0.6, x < 0, x < 0.6])
    demand(not pi0[x > 0.6, 0].any(), "Above 0.6, rest (column 0) must have probability 0.")
    demand(not pi0[x < 0.6, 2].any(), "Below 0.6, surgery (column 2) must have probability 0.")
    demand(
        np.allclose(pi0.sum(axis=1), 1),
        "Each row must add up to 1. After setting entries to 0, divide each row by its sum.",
    )
    least = pi0[~banned].min()
    demand(least > 0.1 - 1e-9, f"An allowed treatment gets only {least:.3f}: give it 0.1 or more.")
    risk, usual = (pi0 * clinic.expected_losses(x)).sum(axis=1).mean(), clinic.risk(clinic.logger)
    demand(
        risk <= usual,
        f"Her patients' risk is {risk:.3f}, above the usual doctor's {usual:.3f}. Explore less, "
        "and lean towards what the usual doctor does.",
    )


JUDGES["careful_doctor"] = _careful_doctor
