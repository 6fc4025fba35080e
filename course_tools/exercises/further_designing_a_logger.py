"""The check of the exercise in "Designing a logger"."""

import numpy as np

from course_utils.worlds.clinic import Clinic

from ._judges import PATIENTS, RANDOM_CASES, Array, Function, demand, exercise, numbers_from


def careful_doctor(contexts: Array) -> Array:
    pi0 = Clinic(floor=0.1).logger(contexts) * ~_banned(contexts[:, 0])
    return pi0 / pi0.sum(axis=1, keepdims=True)


def _banned(x: Array) -> Array:
    return np.column_stack([x > 0.6, x < 0, x < 0.6])


def _allowed_logger(name: str, function: Function, contexts: Array) -> Array:
    """The probabilities for these patients, once they meet the first two conditions."""
    x = contexts[:, 0]
    pi0 = numbers_from(name, function, (len(x), 3), contexts.copy())
    demand(not pi0[x > 0.6, 0].any(), "Above 0.6, rest (column 0) must have probability 0.")
    demand(not pi0[x < 0.6, 2].any(), "Below 0.6, surgery (column 2) must have probability 0.")
    demand(
        np.allclose(pi0.sum(axis=1), 1),
        "Each row must add up to 1. After setting entries to 0, divide each row by its sum.",
    )
    least = pi0[~_banned(x)].min()
    demand(least > 0.1 - 1e-9, f"An allowed treatment gets only {least:.3f}: give it 0.1 or more.")
    return pi0


def _judge(name: str, function: Function) -> None:
    clinic, rng = Clinic(), np.random.default_rng(0)
    pi0 = _allowed_logger(name, function, PATIENTS)
    for n in rng.integers(1, 300, RANDOM_CASES):
        _allowed_logger(name, function, rng.random((n, 1)))
    risk = (pi0 * clinic.expected_losses(PATIENTS)).sum(axis=1).mean()
    usual = clinic.risk(clinic.logger)
    demand(
        risk <= usual,
        f"Her patients' risk is {risk:.3f}, above the usual doctor's {usual:.3f}. Explore less, "
        "and lean towards what the usual doctor does.",
    )


exercise(careful_doctor, _judge)
