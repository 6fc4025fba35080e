"""From each form in which users say what is allowed, to one boolean array."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .._checks import Array, listing
from .._names import Names, places
from ..log import BanditLog


def allowed_mask(
    names: Names, rows: Any, allowed: Any, shape: tuple[int, int], numbers_are_names: bool = False
) -> Array | None:
    """True where a row may take an action (or switch a label on); None if all of them may."""
    mask = None
    if allowed is not None:
        mask = _as_mask(allowed, names.actions or (), shape, numbers_are_names)
    if isinstance(rows, BanditLog):
        offered = rows.candidates and mask_for(names, shape[1], rows)
    else:
        offered = names.encoder and names.encoder.offered(rows, shape[1])
    if offered is not None:
        mask = offered if mask is None else mask & offered
    return mask


def mask_for(names: Names, n_actions: int, log: BanditLog) -> Array:
    """What a log allowed on each row, in the order of a policy's actions."""
    source = np.arange(n_actions)
    if names.actions and log.names.actions:
        source = places(names.actions, log.names.actions)
    padded = np.pad(log.allowed, [(0, 0), (0, 1)])
    return padded[:, np.where(source < log.n_actions, source, -1)]  # -1 picks the False


def _as_mask(allowed: Any, actions: Any, shape: tuple[int, int], numbers_are_names: bool) -> Array:
    if actions and _has_keys(allowed):  # a DataFrame, a Series or a dictionary of masks
        keys = list(allowed.keys())
        if (source := places(actions, keys)).min() < 0:
            raise ValueError(
                f"allowed: it has {listing(keys)}. Give True or False for each of the actions "
                f"{listing(actions)}."
            )
        allowed, numbers_are_names = np.array([allowed[keys[j]] for j in source]).T, False
    if getattr(allowed, "dtype", None) == np.dtype(bool) and allowed.shape == shape:
        return np.asarray(allowed)
    lists = _each_row(allowed)
    mask = _zeros_and_ones(lists, shape[1])
    if mask is None and (numbers_are_names or any(isinstance(cell, str) for cell in lists[0])):
        mask = _listed(lists, actions)
    if mask is None or len(mask) not in (1, shape[0]):
        raise ValueError(
            f"allowed: give True or False for each action, with shape {shape} or {shape[1:]}. "
            "Where the actions have names, `decide` also takes a list of those."
        )
    if numbers_are_names and actions == (0, 1) and mask.dtype != bool and (mask.sum(1) == 1).all():
        raise ValueError("allowed: 0 and 1 could be actions, or a mask. Write True and False.")
    return np.broadcast_to(mask.astype(bool), shape)


def _zeros_and_ones(lists: list[Any], width: int) -> Array | None:
    if any(len(each) != width for each in lists):
        return None
    cells = np.asarray(lists)
    return cells if ((cells == 0) | (cells == 1)).all() else None


def _listed(lists: list[Any], actions: Any) -> Array:
    """A row of the mask for each list of action names."""
    given = [name for each in lists for name in each]
    if ((found := places(given, actions)) < 0).any():
        known = f"the actions {listing(actions)}" if actions else "the actions, which have no names"
        raise ValueError(f"allowed: {given[found.argmin()]!r} is not among {known}.")
    mask = np.zeros((len(lists), len(actions)), dtype=bool)
    mask[np.repeat(np.arange(len(lists)), [len(each) for each in lists]), found] = True
    return mask


def _each_row(allowed: Any) -> list[Any]:
    """A list for each row, or a single list for all of them."""
    cells = list(np.asarray(allowed) if hasattr(allowed, "columns") else _as_list(allowed))
    nested = any(_as_list(cell) is cell for cell in cells)
    return [_as_list(cell) for cell in cells] if nested else [cells]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, Collection) and not isinstance(value, str) else [value]


def _has_keys(allowed: Any) -> bool:
    """Whether it is labelled, by anything but pandas' own 0, 1, 2, ..."""
    if isinstance(allowed, Mapping) or not hasattr(allowed, "keys"):
        return isinstance(allowed, Mapping)
    keys = list(allowed.keys())
    return keys != list(range(len(keys))) and np.asarray(allowed).dtype.kind in "biuf"
