"""Whom a log's rows belong to and when they happened, and the split that respects both."""

from typing import Any

import numpy as np

from ._checks import Array, as_column, check_length, require

_MOSTLY = 0.9  # a split by unit is also one by time if this share of its held-out rows is late


def as_units(units: Any, n: int) -> Array:
    """One name or number for each row."""
    units = np.asarray(units)
    check_length(units.size, "units", n)
    units = units.ravel() if units.dtype.kind in "iu" else units.ravel().astype(str)
    if units.dtype.kind == "U":
        named = ~np.isin(units, ["", "nan", "None", "<NA>"])
        require(named, units, "units", "Give that row a unit of its own.")
    return units.copy()


def as_times(times: Any, n: int) -> Array:
    """One number or date for each row."""
    times = np.asarray(times)
    if times.dtype.kind in "iuf":
        return as_column(times, "times", n)
    check_length(times.size, "times", n)
    remedy = "Give numbers, dates, or text such as 2024-03-01."
    try:  # NumPy has no time zones, so pandas' times are first turned into universal time
        cells = [getattr(t, "asm8", t) for t in times.ravel()] if times.dtype == object else times
        times = np.array(cells, dtype="datetime64[us]").ravel()
    except (TypeError, ValueError) as error:
        raise ValueError(f"times: {error}. {remedy}") from None
    require(~np.isnat(times), times, "times", remedy)
    return times


def split_rows(
    groups: Array, times: Array | None, share: float, random_state: int | None
) -> tuple[Array, Array]:
    """Masks of the training and the held-out rows. No group has rows in both."""
    rank = np.random.default_rng(random_state).permutation(groups.max() + 1)
    count = np.clip(round(share * len(rank)), 1, len(rank) - 1)
    held = rank[groups] < count
    if times is None:
        return ~held, held
    order = np.unique(times, return_inverse=True)[1]
    latest_first = np.lexsort((rank, -np.bincount(groups, order) / np.bincount(groups)))
    late = np.isin(groups, latest_first[:count])
    if np.mean(order[late] >= np.sort(order)[-late.sum()]) >= _MOSTLY:
        return ~late, late
    return ~held, held & (order >= np.median(order[held]))  # the groups return again and again
