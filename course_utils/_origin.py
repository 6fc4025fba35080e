"""How a log was made: whom its rows belong to, when they happened, and which rows they are."""

from typing import Any

import numpy as np

from ._checks import Array, Contexts, as_column, check_length, require

_MOSTLY = 0.9  # a split by unit is also one by time if this share of its held-out rows is late
_OPENING = 64  # so many changes of loss from one row to the next tell two logs apart
_COLUMNS = 64  # so many features tell two contexts apart
_ALIKE, _ENOUGH = 0.99, 10  # chance does not repeat the feedback of 99% of ten or more contexts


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


def fingerprints(X: Contexts, ids: Array, feedback: Array, groups: Array) -> Array:
    """Three hashes for each row: of its place in the log, of its context, and of all its values.

    The place goes by the feedback on all the rows so far. So it is the same when a file is read
    again or has grown, and equal rows of another log do not share it. A group has one place.
    """
    outcome, rows = _hash_rows(feedback), np.arange(len(feedback), dtype=np.uint64)
    changes = np.flatnonzero(np.diff(feedback[:, -1]))
    opening = changes[_OPENING] if len(changes) > _OPENING else len(rows) - 1
    so_far = _mix(outcome + rows).cumsum()
    place = _mix(so_far[np.maximum(np.arange(len(rows)), opening)] + rows)
    context = _hash_rows(X)[ids]
    first = np.unique(groups, return_index=True)[1]
    return np.column_stack([place[first][groups], context, _mix(context) + outcome])


def seen_rows(ours: Array, logs: tuple[Array, ...]) -> Array:
    """Which of the rows with our fingerprints are among the rows of these other logs."""
    seen = np.concatenate([ours[:0], *{id(each): each for each in logs}.values()])
    known = np.isin(ours[:, 0], seen[:, 0])
    # Rows that were copied or sorted have lost their places. They give themselves away where a
    # context that was seen only once comes back with the same feedback. Then none is trusted.
    contexts, counts = np.unique(np.unique(seen, axis=0)[:, 1], return_counts=True)
    back = ours[~known & np.isin(ours[:, 1], contexts[counts == 1]), 2]
    return known | (len(back) >= _ENOUGH and np.isin(back, seen[:, 2]).mean() >= _ALIKE)


def _hash_rows(X: Contexts) -> Array:
    if not isinstance(X, np.ndarray):
        cells = _mix(_mix(X.data.astype(float).view(np.uint64)) + X.indices.astype(np.uint64))
        return np.diff(np.append(np.uint64(0), cells.cumsum())[X.indptr])
    X = X.reshape(len(X), np.prod(X.shape[1:]))
    bits = (X[:, :: X.shape[1] // _COLUMNS + 1] + 0.0).astype(float).view(np.uint64)
    return _mix(_mix(bits) + np.arange(bits.shape[1], dtype=np.uint64)).sum(axis=1)


def _mix(bits: Array) -> Array:
    """Scramble 64 bits, with the multiplier of Fibonacci hashing."""
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits
