"""The checks of lesson 02's exercises."""

from functools import partial

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyval

from course_utils.log import BanditLog
from course_utils.worlds.clinic import Clinic

from ._judges import PATIENTS, Array, Function, demand, exercise, result_of, same_as

_PREDICTED = [[0.2, -0.1, 0.5], [0.6, 0.4, 0.3], [0.9, 0.7, 0.5], [0.3, 0.4, 0.1]]
_DOCTOR = [[0.9, 0.03, 0.07], [0.3, 0.6, 0.1], [0.01, 0.95, 0.04], [0.5, 0.45, 0.05]]


def wary(predicted: Array, pi0: Array) -> Array:
    return np.where(pi0 >= 0.05, predicted, np.inf).argmin(axis=1)


def _random_patients(rng: np.random.Generator) -> list[Array]:
    n = rng.integers(2, 60)
    return [rng.normal(0.5, 0.6, (n, 3)), rng.dirichlet([0.4] * 3, n)]


def _or_favourite(predicted: Array, pi0: Array) -> Array:
    best = predicted.argmin(axis=1)
    return np.where(pi0[np.arange(len(best)), best] >= 0.05, best, pi0.argmax(axis=1))


_judge = same_as(
    wary,
    {"five patients": [[*_PREDICTED, [0.6, 0.2, 0.1]], [*_DOCTOR, [0.7, 0.28, 0.02]]]},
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
        "That falls back on the doctor's favourite. Take the lowest prediction that is left.": (
            _or_favourite
        ),
    },
    random=_random_patients,
)
exercise(wary, _judge)


def _weighted(power: float, log: BanditLog, degree: int) -> Function:
    """The policy that results if polyfit is given w = p ** power."""
    x, rows = log.contexts[:, 0], [log.actions == y for y in range(3)]
    curves = [polyfit(x[r], log.losses[r], degree, w=log.propensities[r] ** power) for r in rows]
    return lambda X: np.eye(3)[np.argmin([polyval(X[:, 0], curve) for curve in curves], axis=0)]


def reweighted(log: BanditLog, degree: int) -> Function:
    return _weighted(-0.5, log, degree)


def _on_patients(learner: Function) -> Function:
    return lambda log, degree: learner(log, degree)(PATIENTS)


def _reweighted(name: str, function: Function) -> None:
    policy = result_of(name, function, Clinic().sample(400), 1)
    demand(callable(policy), "Return a policy: hand your list of three curves to `act`.")
    wrong_powers = {
        "Those are the unweighted curves. Give polyfit a weight for each row.": 0,
        "polyfit squares its weights, so give it the square root of 1 / p.": -1,
        "That favours the likely rows still more. The weight is 1 / p.": 0.5,
        "The weight is 1 / p, and polyfit wants its square root.": 1,
    }
    same_as(
        _on_patients(reweighted),
        {f"a log of 400, with degree {degree}": [400, 0, degree] for degree in (1, 2)},
        {hint: _on_patients(partial(_weighted, power)) for hint, power in wrong_powers.items()},
        lambda n, seed, degree: (Clinic().sample(n, seed), degree),
        lambda rng: rng.integers([200, 1, 0], [500, 1000, 5]).tolist(),
    )(name, _on_patients(function))


exercise(reweighted, _reweighted, named=["degree"])
