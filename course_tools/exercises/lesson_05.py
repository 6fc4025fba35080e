"""The checks of lesson 05's exercises."""

import numpy as np

from ._judges import Array, exercise, same_as

_ESTIMATES, _ERRORS = [0.9, 0.2, 0.3, 0.4, 0.25, 0.33], [0.01, 0.15, 0.06, 0.02, 0.3, 0.05]


def _steadiest(near: Array, std_errors: Array) -> int:
    return int(np.where(near, std_errors, np.inf).argmin())


def steadiest(estimates: Array, std_errors: Array, lambda1: float) -> int:
    limit = estimates.min() + lambda1 * std_errors[estimates.argmin()]
    return _steadiest(estimates <= limit, std_errors)


def _random_rules(rng: np.random.Generator) -> list[Array | float]:
    n = rng.integers(5, 60)
    return [rng.normal(0.4, 0.2, n), rng.uniform(0.01, 0.3, n), rng.uniform(0, 3)]


_judge = same_as(
    steadiest,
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
    random=_random_rules,
)
exercise(steadiest, _judge)


def without_luckiest(u: Array) -> float:
    return (u.sum() - u.min()) / len(u) + 1


def _random_terms(rng: np.random.Generator) -> list[Array]:
    """Few different values, so that the lowest is often shared."""
    return [-rng.choice([0, *rng.uniform(1, 50, 4)], rng.integers(3, 40))]


_judge = same_as(
    without_luckiest,
    {"six terms": [[-1.25, 0, -5, -2, 0, -1.25]], "five terms": [[-4, 0, -4, -1.5, 0]]},
    {
        "Add the 1 back, since the terms are of δ - 1.": lambda u: without_luckiest(u) - 1,
        "That is the usual estimate. The luckiest term is the lowest: take it out of the sum.": (
            lambda u: u.mean() + 1
        ),
        "The patient is still in the log, with a term of 0. Divide by all n rows.": (
            lambda u: (u.sum() - u.min()) / (len(u) - 1) + 1
        ),
        "If several terms share the lowest value, change only one of them.": (
            lambda u: np.where(u == u.min(), 0, u).mean() + 1
        ),
    },
    random=_random_terms,
)
exercise(without_luckiest, _judge)
