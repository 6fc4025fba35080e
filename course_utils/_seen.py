"""Which rows a log holds: the whole that they came from, and whether a policy has seen them."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ._checks import Array, Contexts

_OPENING = 64  # so many changes of loss from one row to the next tell two logs apart
_COLUMNS = 64  # so many features tell two contexts apart
_ALIKE, _ENOUGH = 0.99, 10  # chance does not repeat the feedback of 99% of ten or more contexts


class Traceable:
    """The part of `BanditLog` that follows its rows through every split."""

    wholes: tuple[Any, ...] = ()  # the logs that these rows were taken from
    losses_as_logged = True  # False once they are capped or corrected, and so differ from theirs
    _part_of: tuple[Any, Any] | None = None  # the log before this one, and which of its rows

    @cached_property
    def fingerprints(self: Any) -> Array:
        """Three hashes for each row: of its place in the log, its context, and all its values.

        The place goes by the feedback on all the rows so far. So it is the same when a file is
        read again or has grown, and equal rows of another log do not share it.
        """
        if self._part_of:
            return self._part_of[0].fingerprints[self._part_of[1]]
        feedback = _hash_rows(np.column_stack([self.actions, self.propensities, self.losses]))
        rows, changes = np.arange(len(self)), np.flatnonzero(np.diff(self.losses))
        opening = changes[_OPENING] if len(changes) > _OPENING else rows[-1]
        so_far = _mix(feedback + rows.astype(np.uint64)).cumsum()
        place = _mix(so_far[np.maximum(rows, opening)] + rows.astype(np.uint64))
        first = np.unique(self.groups, return_index=True)[1]  # a unit's rows share one place
        context = _hash_rows(self._table)[rows if self._ids is None else self._ids]
        return np.column_stack([place[first][self.groups], context, _mix(context) + feedback])

    def seen_by(self, policy: Any) -> Array:
        """True for each row that a fitted policy has learned from, and for the rest of its unit."""
        logs = getattr(getattr(policy, "best_estimator_", policy), "seen", ())
        ours = self.fingerprints
        seen = np.concatenate([ours[:0], *{id(each): each for each in logs}.values()])
        known = np.isin(ours[:, 0], seen[:, 0])
        # Rows that were copied or sorted have lost their places. They give themselves away where
        # a context that was seen once comes back with the same feedback. Then none is trusted.
        contexts, counts = np.unique(np.unique(seen, axis=0)[:, 1], return_counts=True)
        back = ours[~known & np.isin(ours[:, 1], contexts[counts == 1]), 2]
        return known | (len(back) >= _ENOUGH and np.isin(back, seen[:, 2]).mean() >= _ALIKE)

    def _derived(self, rows: Any) -> Self:
        """A copy that remembers which rows of this log it stands for."""
        log = self.__copy__()
        log.wholes, log._part_of = self.wholes or (self,), (self, rows)
        vars(log).pop("fingerprints", None)
        return log

    def __copy__(self) -> Self:
        log = object.__new__(type(self))
        vars(log).update(vars(self))
        return log

    def __getstate__(self) -> dict[str, Any]:
        """A part that is saved must not take the other rows with it."""
        return vars(self) | {"fingerprints": self.fingerprints, "wholes": (), "_part_of": None}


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
