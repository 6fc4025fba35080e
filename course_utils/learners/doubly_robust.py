"""Doubly robust learning (Dudík, Langford and Li, 2011): fill in the losses that the log hides."""

from typing import Any

import numpy as np

from .._checks import Array, check_clip
from ..log import BanditLog, action_numbers, check_log
from .cautions import quietly
from .model_the_world import ModelTheWorld
from .safeguards import choose_clip

_FOLDS = 5
_MOST_CELLS = 50_000_000


def fill_in(
    log: BanditLog, regressor: Any = None, clip: float | None = None, random_state: int | None = 0
) -> Array:
    """An (n, actions) table: δ̂(x, y), plus (δ - δ̂) / p in the logged action's place.

    Row i's doubly robust term, for any policy, is Σ_y π(y|x_i)·table[i, y]. `clip` caps 1 / p.
    """
    check_clip(clip)
    table = cross_fit(log, regressor, random_state)
    logged = np.arange(len(log)), action_numbers(log.actions)
    table[logged] += (log.losses - table[logged]) * np.minimum(1 / log.propensities, clip or np.inf)
    return table


def cross_fit(log: BanditLog, regressor: Any = None, random_state: int | None = 0) -> Array:
    """δ̂(x, y) for every row and action, each fifth of the rows by a model of the other four.

    A model that had seen a row would have learned its luck, and left no error to correct.
    """
    check_log(log)
    if (log.n_labels or 0) > 12 or len(log) * log.n_actions > _MOST_CELLS or len(log) < _FOLDS:
        raise ValueError(
            f"Doubly robust learning cannot use {log}. It predicts the loss of every action on "
            f"every row, so it needs at least {_FOLDS} rows, at most 12 labels, and at most "
            f'{_MOST_CELLS:,} rows times actions. Use objective="ips".'
        )
    folds = np.random.default_rng(random_state).permutation(len(log)) % _FOLDS
    predicted = np.empty((len(log), log.n_actions))
    for fold in range(_FOLDS):
        with quietly():  # its own policy is never used
            model = ModelTheWorld(regressor).fit(log[folds != fold])
        contexts, ids = log[folds == fold].distinct
        predicted[folds == fold] = model.predict_losses(contexts)[ids]
    return predicted


def table_for(learner: Any, log: BanditLog) -> Array | None:
    """The table that `POEM` or `BanditNet` trains on, if its objective is "dr"."""
    if learner.objective != "dr":
        return None
    return fill_in(log, learner.loss_model, choose_clip(learner.clip, log), learner.random_state)
