"""What a learner's settings may be, and what is tried when one is a list or "auto"."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._checks import check_count, check_number, refuse_unused
from ..edge.forward import is_large
from ..log import BanditLog
from .cautions import warn_of_few_rows
from .optimizers import train_batch, train_minibatch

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


def solver_options(learner: Any, log: BanditLog, trial: bool) -> dict[str, Any]:
    """The optimiser and its options. A `trial` need only show which settings are promising."""
    if learner.solver == "lbfgs":
        check_count("max_iter", most := learner.max_iter)
        return {"optimizer": train_batch, "max_iter": min(most, 20) if trial else most}
    epochs, size = learner.epochs, learner.batch_size
    if size is None:  # a large log gets larger minibatches, and not more of them
        size = max(128, len(log) // 200) if trial or is_large(log) else 128
    check_count("batch_size", size)
    if trial and epochs is None:
        epochs = min(20, math.ceil(800 * size / len(log)))
    options = {name: getattr(learner, name) for name in ("learning_rate", "random_state")}
    return options | {"optimizer": train_minibatch, "epochs": epochs, "batch_size": size}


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
