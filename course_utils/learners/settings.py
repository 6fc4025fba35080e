"""What a learner's settings may be, and what is tried when one is a list or "auto"."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._checks import check_number, refuse_unused
from ..log import BanditLog
from .cautions import warn_of_few_rows

Setting: TypeAlias = float | Sequence[float] | str  # a value, values to try, or "auto"
ROWS_TO_SEARCH = 40  # a smaller log cannot spare rows to choose settings on


def values_to_try(
    learner: Any, auto: dict[str, list[float]], log: BanditLog
) -> dict[str, list[float]]:
    """A list for each setting in `auto`, which says what "auto" stands for."""
    grid = {}
    for name in auto:
        value = getattr(learner, name)
        is_auto = isinstance(value, str) and value == "auto"
        grid[name] = auto[name] if is_auto else np.ravel(value).tolist()
        for each in grid[name] or [value]:
            check_number(name, each, {"translation": -np.inf, "temperature": 1e-6}.get(name, 0))
    if (len(log) < ROWS_TO_SEARCH or log.n_units == 1) and max(map(len, grid.values())) > 1:
        warn_of_few_rows(log)
        return {name: [values[len(values) // 2]] for name, values in grid.items()}
    return grid


def refuse_for_solver(learner: Any, *names: str) -> None:
    """The learner's solver does not use these settings, so they must be left at their defaults."""
    reason = f'solver="{learner.solver}" does not use it. Leave it out, or change the solver'
    for name in names:
        if (value := getattr(learner, name)) != getattr(type(learner), name):
            refuse_unused(reason, **{name: value})


def translation_grid(log: BanditLog) -> list[float]:
    """From the mean loss most of the way up to a bad one: about 0.5, 0.75, 0.95 for 0/1 losses."""
    mean = log.losses.mean()
    reach = min(log.losses.max() - mean, log.losses.std())
    return [float(mean + t * reach) for t in (0, 0.5, 0.9)]
