"""The checks of lesson 05's exercises."""

import numpy as np

from course_utils.worlds.clinic import Clinic

from ._judges import JUDGES, PATIENTS, Array, Function, demand, numbers_from, same_as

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
    clinic, x = Clinic(), PATIENTS[:, 0]
    pi0 = numbers_from(name, function, (len(x), 3), PATIENTS.copy())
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
