"""Which rows a log holds: the whole that they came from, and whether a policy has seen them."""

import math
import zlib
from functools import cached_property
from typing import Any, Self

import numpy as np

from ._arrays import odds_of_repeats
from ._checks import Array, Contexts

_OPENING = 64  # so many changes of loss from one row to the next tell two logs apart
_COLUMNS = 64  # so many features tell two contexts apart
_ODDS = 10_000  # against fresh rows passing for copies


class Traceable:
    """The part of `BanditLog` that follows its rows through every split."""

    wholes: tuple[Any, ...] = ()  # the logs that these rows were taken from
    losses_as_logged = True  # False once they are capped or corrected, and so differ from theirs
    batches: Any = None  # what a fit keeps, so as not to prepare its rows again
    _part_of: tuple[Any, Any] | None = None  # the log before this one, and which of its rows

    @cached_property
    def fingerprints(self: Any) -> Array:
        """Four hashes for each row: of its place, its unit, its case, and its case and action.

        The case is all that was known before the action: the context, the candidates, the unit and
        the time. The place goes by the feedback on all the rows so far. So it is the same when a
        file is read again or has grown, and equal rows of another log do not share it.
        """
        if self._part_of:
            return self._part_of[0].fingerprints[self._part_of[1]]
        feedback = _hash_rows(np.column_stack([self.actions, self.propensities, self.losses]))
        rows, changes = np.arange(len(self)), np.flatnonzero(np.diff(self.losses))
        opening = changes[_OPENING] if len(changes) > _OPENING else rows[-1]
        so_far = _mix(feedback + rows.astype(np.uint64)).cumsum()
        place = _mix(so_far[np.maximum(rows, opening)] + rows.astype(np.uint64))
        first = np.unique(self.groups, return_index=True)[1]
        place = place[first][self.groups]  # a unit's rows share one
        unit = np.zeros(len(rows), dtype=np.uint64)
        if self.units is not None:
            names = [zlib.crc32(str(name).encode()) for name in self.units[first]]
            unit += np.array(names, dtype=np.uint64)[self.groups]
        ids = rows if self.context_ids is None else self.context_ids
        case = _mix(_hash_rows(self._table)[ids] + unit)
        if offers := self.candidates:
            pairs = offers.actions if offers.shared else offers.features
            case = _mix(case + offers.total(_hash_rows(pairs)))
        if self.times is not None:
            case = _mix(case + _hash_rows(self.times.astype(float)))
        return np.column_stack([place, unit, case, case + _hash_rows(self.actions)])

    def seen_by(self: Any, policy: Any) -> Array:
        """True for each row that a fitted policy has learned from, and for the rest of its unit."""
        logs = getattr(getattr(policy, "best_estimator_", policy), "seen", ())
        if not logs:
            return np.zeros(len(self), dtype=bool)
        seen = np.concatenate([*{id(each): each for each in logs}.values()])
        place, unit, _, same = map(np.isin, self.fingerprints.T, seen.T)
        # Rows that were sorted or edited have lost their places. They give themselves away when
        # their cases come back with the same actions more often than chance allows.
        cases = seen[np.unique(seen[:, 3], return_index=True)[1], 2]
        cases, n_actions = np.unique(cases, return_counts=True)
        back = np.flatnonzero(~place & np.isin(self.fingerprints[:, 2], cases[n_actions == 1]))
        for together in self.groups, self.fingerprints[:, 2]:  # one stake a unit, and one a case
            back = back[np.unique(together[back], return_index=True)[1]]
        copied = odds_of_repeats(same[back], self.propensities[back]) > np.log(_ODDS)
        return place | (copied & (unit | (self.units is None)))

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
    X = X.reshape(len(X), math.prod(X.shape[1:]))
    bits = (X[:, :: X.shape[1] // _COLUMNS + 1] + 0.0).astype(float).view(np.uint64)
    return _mix(_mix(bits) + np.arange(bits.shape[1], dtype=np.uint64)).sum(axis=1)


def _mix(bits: Array) -> Array:
    """Scramble 64 bits, with the multiplier of Fibonacci hashing."""
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return bits
