"""Which actions a policy may take on each row, and its decisions in the user's own names."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ._checks import Array, as_contexts, listing
from ._names import Names, names_of, places


def allowed_mask(
    names: Names, rows: Any, allowed: Any, shape: tuple[int, int], labels: bool = False
) -> Array | None:
    """True where a row may take an action (or switch a label on); None if all of them may."""
    mask = None if allowed is None else _as_mask(allowed, names, shape)
    if names.encoder and (offered := names.encoder.offered(rows, shape[1])) is not None:
        mask = offered if mask is None else mask & offered
    if mask is not None and not labels and not (some := mask.any(axis=1)).all():
        raise ValueError(f"allowed: row {some.argmin()} allows no action. Allow at least one.")
    return mask


def decide(policy: Any, names: Names, rows: Any, X: Any, allowed: Any) -> Array:
    """The policy's action on each of `rows`, whose contexts are X. `allowed` goes by `names`."""
    if names.actions is None or names.encoder is None:  # the answer is a number or a label vector
        return policy.predict(X) if allowed is None else policy.predict(X, allowed=allowed)
    if allowed is not None and not _has_keys(allowed) and _lists_names(allowed, names.actions):
        allowed = _listed(allowed, names)
    mask = allowed_mask(names, rows, allowed, (as_contexts(X).shape[0], len(names.actions)))
    own = names_of(policy).actions or names.actions  # it may have been learned from another log
    if mask is None:
        return np.array(own)[policy.predict(X)]
    mask = np.pad(mask, [(0, 0), (0, 1)])[:, places(own, names.actions)]  # -1 picks the False
    return np.array(own)[policy.predict(X, allowed=mask)]


def _as_mask(allowed: Any, names: Names, shape: tuple[int, int]) -> Array:
    if names.actions and _has_keys(allowed):  # a DataFrame, a Series or a dictionary of masks
        keys = list(allowed.keys())
        if (source := places(names.actions, keys)).min() < 0:
            raise ValueError(
                f"allowed: it has {listing(keys)}. Give True or False for each of the actions "
                f"{listing(names.actions)}."
            )
        allowed = np.array([allowed[keys[j]] for j in source]).T
    elif any(isinstance(cell, str) for cell in _each_row(allowed)[0]):
        allowed = _listed(allowed, names)
    if not _is_mask(allowed, shape[1]) or np.shape(allowed) not in (shape, shape[1:]):
        raise ValueError(
            f"allowed: give True or False for each action, with shape {shape} or {shape[1:]}. "
            "Where the actions have names, `decide` also takes a list of those."
        )
    return np.broadcast_to(np.asarray(allowed, dtype=bool), shape)


def _listed(allowed: Any, names: Names) -> Array:
    """The mask for a list of action names, or for such a list a row."""
    lists, actions = _each_row(allowed), names.actions or ()
    given = [name for each in lists for name in each]
    if ((found := places(given, actions)) < 0).any():
        known = f"the actions {listing(actions)}" if actions else "the actions, which have no names"
        raise ValueError(f"allowed: {given[found.argmin()]!r} is not among {known}.")
    mask = np.zeros((len(lists), len(actions)), dtype=bool)
    mask[np.repeat(np.arange(len(lists)), [len(each) for each in lists]), found] = True
    return mask[0] if len(mask) == 1 else mask


def _lists_names(allowed: Any, actions: tuple[Any, ...]) -> bool:
    if not _is_mask(allowed, len(actions)):
        return True
    cells = np.asarray(allowed)
    if actions == (0, 1) and cells.dtype != bool and (cells.sum(axis=-1) == 1).all():
        raise ValueError("allowed: 0 and 1 could be actions, or a mask. Write True and False.")
    return False


def _is_mask(allowed: Any, width: int) -> bool:
    if any(len(each) != width for each in _each_row(allowed)):
        return False
    cells = np.asarray(allowed)
    return cells.dtype == bool or bool(((cells == 0) | (cells == 1)).all())


def _each_row(allowed: Any) -> list[Any]:
    cells = list(np.asarray(allowed) if hasattr(allowed, "columns") else _several(allowed))
    return [_several(cell) for cell in cells] if any(map(_is_list, cells)) else [cells]


def _several(value: Any) -> Any:
    return value if _is_list(value) else [value]


def _is_list(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def _has_keys(allowed: Any) -> bool:
    """Whether it is labelled, by anything but pandas' own 0, 1, 2, ..."""
    if isinstance(allowed, Mapping) or not hasattr(allowed, "keys"):
        return isinstance(allowed, Mapping)
    keys = list(allowed.keys())
    return keys != list(range(len(keys))) and np.asarray(allowed).dtype.kind in "biuf"
