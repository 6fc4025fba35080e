"""Turn each accepted form of a target policy into probabilities on a log's rows."""

import warnings
from typing import Any

import numpy as np

from .._arrays import row_blocks
from .._checks import Array, as_numbers, listing, logarithm_hint, require, warn
from .._names import Names, names_of, places
from ..log import BanditLog, all_label_vectors, check_log
from .masks import mask_for

_CHOICES = (
    "If these are the actions that a policy chose, give the policy itself, or its predict_proba."
)


def logged_proba(log: BanditLog, target: Any) -> Array:
    """π(y|x) for the logged actions, shape (n,)."""
    check_log(log)
    if scores_pairs(target):
        log = log.packed()
    # `log_prob` needs a score for every logged action, which a log with other actions may not have.
    same = log.n_labels or names_of(target).actions in (None, log.names.actions)
    if same and hasattr(target, "log_prob"):
        return np.exp(target.log_prob(log))
    if hasattr(target, "predict_proba") and not log.n_labels:
        blocks = row_blocks(len(log), log.n_actions, cells=2**24)  # all at once may not fit
        if len(blocks) > 1:
            return np.concatenate([logged_proba(log[rows], target) for rows in blocks])
    proba = _proba(log, target)
    if proba.ndim == 1:
        return proba
    if log.n_labels:
        return np.where(log.actions, proba, 1 - proba).prod(axis=1)
    return proba[np.arange(len(log)), log.actions]


def full_proba(log: BanditLog, target: Any) -> Array:
    """π(y|x) for every action, shape (n, n_actions), in the log's order of actions."""
    check_log(log)
    if hasattr(target, "predict_joint_proba"):
        return _ask(target, "predict_joint_proba", names_of(target), log)
    proba = _proba(log, target)
    if proba.ndim == 1:
        raise ValueError(
            "target: this estimator needs the probability of every action, not only the logged "
            "one. Give the policy itself, or an array of shape (n, n_actions)."
        )
    return joint_from_marginals(proba) if log.n_labels else proba


def packed_proba(log: BanditLog, target: Any) -> Array:
    """`full_proba`, in the numbering of `log.packed()`."""
    if (packed := log.packed()) is log or scores_pairs(target):
        return full_proba(packed, target)
    offers = log.candidates
    return packed.candidates.table(full_proba(log, target)[offers.rows, offers.actions])


def scores_pairs(target: Any) -> bool:
    """Whether a policy goes by the actions' features, and so has no use for their numbers."""
    return bool(getattr(getattr(target, "best_estimator_", target), "n_action_features", 0))


def joint_from_marginals(marginals: Array) -> Array:
    """The probability of each of `all_label_vectors` when the labels are independent."""
    vectors = all_label_vectors(marginals.shape[1])
    return np.column_stack([np.where(y, marginals, 1 - marginals).prod(axis=1) for y in vectors])


def loss_table(log: BanditLog, predicted_losses: Any, shape: tuple[int, ...]) -> Array:
    """A loss model's predictions, as an array of this shape, in the log's order of actions."""
    if not log.n_labels:
        predicted_losses = _by_action(log, predicted_losses, "predicted_losses")
    # An action that was not on offer needs no prediction.
    if log.candidates and np.shape(predicted_losses) == (len(log), log.n_actions):
        predicted_losses = np.where(log.allowed, predicted_losses, 0)
    predicted = as_numbers(predicted_losses, "predicted_losses")
    if predicted.shape != shape:
        raise ValueError(
            f"predicted_losses: shape {predicted.shape}. "
            f"Give a prediction for every row and action, shape {shape}."
        )
    return predicted


def _by_action(log: BanditLog, table: Any, field: str) -> Any:
    """A DataFrame with a column for each action, in the log's order. An array stays as it is."""
    columns = list(getattr(table, "columns", ()))
    actions = log.names.actions or range(log.n_labels or log.n_actions)
    if len(columns) == 1 or columns == list(range(len(columns))):  # 0, 1, 2, ... name nothing
        return table
    source = places(actions, columns)
    if (source >= 0).all():  # any other columns come last, as actions that the log never shows
        return np.asarray(table)[:, [*source, *np.setdiff1d(range(len(columns)), source)]]
    problem = f"{field}: its columns are {listing(columns)}, and the actions {listing(actions)}."
    if (source >= 0).any():
        raise ValueError(f"{problem} Give it a column for each action, under the action's name.")
    if tuple(actions) != tuple(range(len(actions))):
        warn(f"{problem} They were matched in that order.")
    return table


def _ask(policy: Any, method: str, names: Names, log: BanditLog) -> Array:
    """Give a policy the log's contexts in its own order, and return its answer in the log's."""
    ours = getattr(policy, "best_estimator_", policy)
    if scores_pairs(ours):
        return ours.predict_proba(log)
    table, ids = (log.contexts, np.arange(len(log))) if log.candidates else log.distinct
    X, takes_mask = names.columns(table, log.names), hasattr(ours, "decide")
    with warnings.catch_warnings():  # scikit-learn cannot know that we have matched the names
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        if log.candidates and takes_mask:
            answer = getattr(ours, method)(X, mask_for(names_of(ours), ours.n_actions, log))
        else:
            answer = getattr(policy, method)(X)
    proba = np.asarray(_by_action(log, answer, "target"))
    if log.n_labels:
        names.check_labels(log.names)
    elif (source := names.action_places(log.names)) is not None:
        unlogged = np.setdiff1d(range(proba.shape[1]), source)
        proba = np.pad(proba, [(0, 0), (0, 1)])[:, [*source, *unlogged]]  # -1 picks the zeros
    if log.candidates and not takes_mask and proba.shape == (len(log), log.n_actions):
        total = (proba := proba * log.allowed).sum(axis=1, keepdims=True)
        remedy = "That is the probability of all the allowed actions together. Give them some."
        require(total > 0, total, "target", remedy)
        return proba / total
    return proba[ids]


def _names(target: Any, log: BanditLog) -> Names:
    """Our own names, or those of a scikit-learn classifier."""
    if not hasattr(target, "classes_") or log.n_labels:
        return names_of(target)
    features, classes = getattr(target, "feature_names_in_", None), np.ravel(target.classes_)
    numbered = set(classes.tolist()) <= set(range(log.n_actions))  # as if fitted on log.actions
    return Names(
        None if features is None else tuple(features), None if numbered else tuple(classes.tolist())
    )


def _always(log: BanditLog, action: Any) -> Array:
    """The policy that always takes this action. Where actions have names, it goes by its name."""
    if not log.same_actions and isinstance(action, str):
        raise ValueError(
            f"{action!r} is no policy here, since each row has candidates of its own. Give a "
            "fitted policy, or a probability for each row and candidate."
        )
    actions = log.names.actions or range(log.n_actions)
    (place,) = places([action], actions)
    if place < 0 or log.n_labels:
        known = "label vectors" if log.n_labels else listing(actions)
        raise ValueError(f"{action!r} is no action of the log, which has {known}. Check its name.")
    offers = log.candidates
    if offers and not (allowed := offers.total(offers.actions == place)).all():
        raise ValueError(
            f"{action!r} is not allowed on row {allowed.argmin()}. Give a policy that says what "
            "to do there, or keep only the rows that allow it."
        )
    return np.tile(1.0 * (np.arange(log.n_actions) == place), (len(log), 1))


def _proba(log: BanditLog, target: Any) -> Array:
    if hasattr(target, "predict_proba"):
        target = _ask(target, "predict_proba", _names(target, log), log)
    elif callable(target):
        raise ValueError("target: got a function. Give its probabilities: target(log.contexts).")
    elif isinstance(target, str | int | float | np.number):
        return _always(log, target)
    else:
        target = _by_action(log, target, "target")
    try:
        given = as_numbers(target, "target", finite=False)
    except ValueError as error:
        raise ValueError(f"{error} {_CHOICES}") from None
    proba = given.astype(float)
    n, width = len(log), log.n_labels or log.n_actions
    # A policy may know of actions that the log never shows.
    wider = proba.ndim == 2 and not log.n_labels and len(proba) == n and proba.shape[1] > width
    if proba.shape not in ((n,), (n, width)) and not wider:
        raise ValueError(
            f"target: shape {proba.shape}. Give the policy's probabilities with shape "
            f"({n}, {width}), or those of the logged actions with shape ({n},)."
        )
    if given.ndim == 1 and given.dtype.kind in "biu":
        raise ValueError(
            f"target: got a whole number, or True or False, for each row. {_CHOICES} The policy "
            "that takes action 1 where `mask` is True is np.eye(log.n_actions)[1 * mask]. If they "
            "are the probabilities of the logged actions, give them as floats: 1.0 * target."
        )
    remedy = "Give probabilities from 0 to 1, not scores or action numbers."
    if not (valid := (proba >= 0) & (proba <= 1 + 1e-6)).all():
        require(valid, proba, "target", remedy + logarithm_hint(proba))
    if proba.ndim == 2 and not log.n_labels:
        total = proba.sum(axis=1)
        remedy = "That is the row's sum: divide each row by its sum, so that it adds up to 1."
        require(np.abs(total - 1) < 1e-4, total, "target", remedy)
        if offers := log.candidates:
            outside = total - offers.total(proba[offers.rows, offers.actions])
            remedy = "That much is on actions that are not allowed there. Move it to allowed ones."
            require(outside < 1e-4, outside.round(6), "target", remedy)
    return np.minimum(proba, 1)
