"""The checks of lesson 10's exercises."""

import numpy as np

from ._judges import Array, exercise, same_as


def error_by_user(d: Array, users: Array) -> float:
    totals = np.bincount(users, weights=d - d.mean())
    return np.sqrt(np.sum(totals**2)) / len(d)


def _totals(d: Array, users: Array) -> Array:
    return np.bincount(users, weights=d - d.mean())


def _random_visits(rng: np.random.Generator) -> list[Array]:
    n_users = rng.integers(2, 9)
    users = rng.permutation(np.repeat(np.arange(n_users), rng.integers(1, 6, n_users)))
    return [rng.normal(size=len(users)), users]


exercise(
    error_by_user,
    same_as(
        error_by_user,
        {"six visits by three users": [[-1.0, 1.0, -1.0, 0.0, -1.0, 0.5], [0, 1, 0, 2, 0, 1]]},
        {
            "That treats each row as a user. Add up each user's rows first, and then square.": (
                lambda d, users: d.std() / np.sqrt(len(d))
            ),
            "Subtract the mean of d from each term before you add up a user's terms.": (
                lambda d, users: np.linalg.norm(np.bincount(users, weights=d)) / len(d)
            ),
            "Divide by the number of rows, and not by the number of users.": (
                lambda d, users: np.linalg.norm(_totals(d, users)) / (users.max() + 1)
            ),
            "Take the square root first, and then divide by the number of rows.": (
                lambda d, users: np.linalg.norm(_totals(d, users)) / np.sqrt(len(d))
            ),
        },
        random=_random_visits,
    ),
)


def rows_needed(n: int, margin: float, wanted: float) -> float:
    return n * (margin / wanted) ** 2


exercise(
    rows_needed,
    same_as(
        rows_needed,
        {"1,000 rows, a margin of 0.75, and a wanted margin of 0.25": [1000, 0.75, 0.25]},
        {
            "The margin falls with the square root of the rows, so square the ratio.": (
                lambda n, margin, wanted: n * margin / wanted
            ),
            "A smaller margin needs more rows, so turn the ratio upside down.": (
                lambda n, margin, wanted: n * (wanted / margin) ** 2
            ),
            "Return all the rows that are needed, including the n that you have.": (
                lambda n, margin, wanted: rows_needed(n, margin, wanted) - n
            ),
        },
        # Whole answers, so that a function that rounds to whole rows is right as well.
        random=lambda rng: [
            64 * int(rng.integers(2, 200)),
            int(rng.integers(9, 60)) / 1024,
            2 ** int(rng.integers(0, 4)) / 1024,
        ],
    ),
)
