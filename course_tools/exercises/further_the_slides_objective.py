"""The check of the exercise on fooling SNIPS."""

import numpy as np

from ._judges import RANDOM_CASES, Array, Function, demand, exercise, numbers_from


def fool_snips(losses: Array) -> Array:
    return 1.0 * (np.arange(len(losses)) == losses.argmin())


def _judge(name: str, function: Function) -> None:
    rng = np.random.default_rng(0)
    drawn = [rng.normal(size=rng.integers(2, 9)).round(1) for _ in range(RANDOM_CASES)]
    for losses in np.array([1, 1, 0, 1, 0.0]), np.array([0.3, 0.9, 0.6, 0.2, 0.8]), *drawn:
        pi = numbers_from(name, function, losses.shape, losses.copy())
        tried = f" Tried on the losses {losses.tolist()}."
        demand(pi.any(), "With no weight on any row, SNIPS is 0 / 0." + tried)
        demand(
            (losses[pi > 0] == losses.min()).all(),
            "Any share on a row with a higher loss lifts SNIPS above the least loss." + tried,
        )
        demand(np.count_nonzero(pi) == 1, "SNIPS is fooled, but one row is enough." + tried)


exercise(fool_snips, _judge)
