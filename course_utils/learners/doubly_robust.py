"""Doubly robust learning (Dudík, Langford and Li, 2011): fill in the losses that the log hides."""

import copy
from typing import Any

import numpy as np

from .._checks import Array, check_clip, refuse_unused
from ..log import BanditLog, action_numbers, check_log
from .cautions import quietly
from .model_the_world import ModelTheWorld

_MOST_CELLS = 50_000_000


def cross_fit(
    log: BanditLog, regressor: Any = None, random_state: Any = 0, folds: int = 5
) -> Array:
    """δ̂(x, y) for every row and action, each fold of the rows by a model of the other folds.

    A model that had seen a row would have learned its luck, and left no error to correct.
    """
    check_log(log)
    if log.n_units < folds or (log.n_labels or 0) > 12:
        raise ValueError(
            f"Cross-fitting cannot use {log}. It needs at least {folds} rows, or units if it "
            'has them, and at most 12 labels. Use IPS, or objective="ips".'
        )
    fold_of = log.folds(folds, random_state)
    predicted = np.empty((len(log), log.n_actions))
    for fold in range(folds):
        with quietly():  # its own policy is never used
            model = ModelTheWorld(regressor).fit(log[fold_of != fold])
        if log.n_action_features:
            predicted[fold_of == fold] = model.predict_losses(log[fold_of == fold])
        else:
            contexts, ids = log.distinct
            used, places = np.unique(ids[fold_of == fold], return_inverse=True)
            predicted[fold_of == fold] = model.predict_losses(contexts[used])[places]
    return predicted


def fill_in(
    log: BanditLog,
    regressor: Any = None,
    clip: float | None = None,
    random_state: int | None = 0,
    folds: int = 5,
) -> Array:
    """An (n, actions) table of the doubly robust terms of the policies "always take y".

    That is δ̂(x, y), plus (δ - δ̂)·min(M, ρ) in the logged action's place, where ρ = 1 / p.
    """
    check_clip(clip)
    table = predictions(log, regressor, random_state, folds)
    logged = np.arange(len(log)), action_numbers(log.actions)
    table[logged] += (log.losses - table[logged]) * np.minimum(1 / log.propensities, clip or np.inf)
    return table


def predictions(log: BanditLog, regressor: Any, random_state: int | None, folds: int = 5) -> Array:
    """`cross_fit`, if a table of that size can be trained on."""
    check_log(log)
    if (log.n_labels or 0) <= 12 and len(log) * log.n_actions > _MOST_CELLS:
        raise ValueError(
            f"Doubly robust learning cannot use {log}. It holds a loss for every action on every "
            f'row, and the limit is {_MOST_CELLS:,} of them. Use objective="ips".'
        )
    return cross_fit(log, regressor, random_state, folds)


def with_predictions(log: BanditLog, predicted: Array) -> BanditLog:
    """The log as `DoublyRobust` takes it: each row's losses are δ̂, and then the residual δ - δ̂."""
    residuals = log.losses - predicted[np.arange(len(log)), action_numbers(log.actions)]
    filled = copy.copy(log)
    filled.losses = np.column_stack([predicted, residuals])
    return filled


def check_settings(learner: Any) -> None:
    """A learner uses a loss model or a translation, and never both."""
    if learner.objective == "dr":
        reason = 'with objective="dr", the loss model takes its place. Leave it out'
        refuse_unused(reason, translation=learner.translation)
    else:
        reason = 'only objective="dr" uses one. Set that, or leave it out'
        refuse_unused(reason, loss_model=learner.loss_model)
