"""The rule for the log that an explorer opens on, or that a lesson walks through.

A log is typical if each result that the text dwells on lies in the middle half of that result
over many logs. To choose one, take `typical_seeds(...)[0]`, and do not choose among the others.
"""

import numpy as np


def typical_seeds(result, count=100):
    """The typical seeds below `count`. `result(seed)` gives a number, or several."""
    values = _values(result, range(count))
    return np.flatnonzero(_in_the_middle(values, values)).tolist()


def assert_typical(result, seed, count=100):
    """Each number in `result(seed)` is in the middle half of those of seeds 0 to count - 1."""
    values = _values(result, range(count))
    own = values[[seed]] if seed < count else _values(result, [seed])
    assert _in_the_middle(own, values).all(), (
        f"seed {seed} gives {own[0]}, and the middle half of {count} logs runs from "
        f"{_quartiles(values)[0]} to {_quartiles(values)[1]}. "
        f"The typical seeds are {np.flatnonzero(_in_the_middle(values, values)).tolist()}."
    )


def _values(result, seeds):
    return np.array([np.ravel(result(seed)) for seed in seeds], dtype=float)


def _quartiles(values):
    return np.quantile(values, [0.25, 0.75], axis=0)


def _in_the_middle(rows, values):
    low, high = _quartiles(values)
    slack = 1e-9 * np.abs(values).max(axis=0)  # rounding must not break a tie with a quartile
    return ((rows >= low - slack) & (rows <= high + slack)).all(axis=1)
