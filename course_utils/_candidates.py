"""The actions on offer in each row, as one long list, so that a large catalogue costs nothing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ._checks import Array, Contexts, as_contexts, as_numbers, check_count, require

MOST_PAIRS, MOST_CELLS = 50_000_000, 250_000_000  # either takes about 2 GB
_MASK = "Give True or False for each row and action, with shape (rows, actions)."
_FEATURES = (
    "Give shape (actions, k) if all rows share the actions, or (rows, actions, k) if each has its "
    "own, or a row of features for each True in `allowed`."
)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every pair of a row and an action that it offers, row by row."""

    counts: Array  # how many each row offers
    actions: Array  # each pair's action
    n_actions: int
    features: Contexts = None  # a row for each action if they are `shared`, or else for each pair
    shared: bool = True  # whether action 3 is the same thing on every row
    labels: Array | None = None  # what the user calls each pair's action

    @classmethod
    def of(cls, allowed: Any, features: Any, n: int, n_actions: int | None = None) -> Self:
        """From `allowed` and `action_features`, in the forms that `BanditLog` takes."""
        if n_actions is not None:
            check_count("n_actions", n_actions)
        if features is not None and not hasattr(features, "tocsr"):
            features = as_numbers(features, "action_features", finite=False)
        if allowed is None:
            width = features.shape[1] if features.ndim == 3 else n_actions or features.shape[0]
            allowed = np.ones(width, dtype=bool)
        rows, actions, width = _pairs(allowed, n)
        if n_actions not in (None, width):
            raise ValueError(f"n_actions is {n_actions}, but there are {width}. Leave it out.")
        offers = cls(np.bincount(rows, minlength=n), actions, width)._checked()
        if features is None:
            return offers
        shared = features.ndim < 3 and features.shape[0] == width
        if features.ndim == 3 and features.shape[:2] == (n, width):
            features = features[rows, actions]  # so what pads a short row may be anything
        elif features.ndim > 2 or not (shared or features.shape[0] == len(rows)):
            sizes = f"{n:,} rows and {width:,} actions"
            raise ValueError(f"action_features: shape {features.shape}, for {sizes}. {_FEATURES}")
        if not hasattr(features, "tocsr"):
            features = features.reshape(len(features), -1).astype(float)
            if not (finite := np.isfinite(features).all(axis=1)).all():
                i = finite.argmin()
                where = f"action {i}" if shared else f"row {rows[i]}, action {actions[i]},"
                raise ValueError(f"action_features: {where} is not finite. Fill it in.")
        if features.shape[1] == 0:
            raise ValueError("action_features: there are none. Give at least one, or leave it out.")
        return replace(offers, features=as_contexts(features, "action_features"), shared=shared)

    @classmethod
    def numbered(cls, features: Contexts, counts: Array, labels: Array | None) -> Self:
        """Each row's own candidates, numbered from 0, so no table is as wide as a catalogue."""
        places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        return cls(counts, places, int(counts.max()), features, shared=False, labels=labels)

    @cached_property
    def starts(self) -> Array:
        """Each row's first pair."""
        return self.counts.cumsum() - self.counts

    @cached_property
    def rows(self) -> Array:
        """Each pair's row."""
        return np.arange(len(self.counts)).repeat(self.counts)

    @property
    def pair_features(self) -> Contexts:
        return self.features[self.actions] if self.shared else self.features

    def __getitem__(self, rows: Any) -> Self:
        counts = self.counts[rows]
        shift = self.starts[rows] - (counts.cumsum() - counts)
        return self._pick(np.arange(counts.sum()) + shift.repeat(counts), counts)

    def only(self, allowed: Any) -> Self:
        """Those that are also `allowed`."""
        rows, actions, width = _pairs(allowed, n := len(self.counts))
        if width != self.n_actions:
            raise ValueError(f"allowed: it has {width} actions, and not {self.n_actions}. {_MASK}")
        kept = np.isin(self.rows * width + self.actions, rows * width + actions)
        return self._pick(kept, np.bincount(self.rows[kept], minlength=n))._checked()

    def find(self, actions: Array) -> Array:
        """The pair of each row's action."""
        found = self.actions == actions.repeat(self.counts)
        remedy = "That action is not allowed there. Correct the action, or `allowed`."
        require(self.total(found) > 0, actions, "actions", remedy)
        return np.flatnonzero(found)

    def total(self, values: Array) -> Array:
        """The sum over each row's pairs."""
        return np.add.reduceat(values, self.starts)

    def softmax(self, scores: Array) -> tuple[Array, Array]:
        """Each pair's probability, and each row's log Z. Z sums over the row's own candidates."""
        top = np.maximum.reduceat(scores, self.starts)
        exp = np.exp(scores - top.repeat(self.counts))
        Z = self.total(exp)
        return exp / Z.repeat(self.counts), top + np.log(Z)

    def greedy(self, scores: Array) -> Array:
        """All the probability on each row's top score.

        Equals share it, since the order may give the logged action away: it is often listed first.
        """
        top = np.maximum.reduceat(scores, self.starts).repeat(self.counts)
        tied = scores >= top - 1e-12 * abs(top)
        return tied / self.total(tied).repeat(self.counts)

    def best(self, scores: Array) -> Array:
        """Each row's first pair with the top score."""
        tied = np.flatnonzero(self.greedy(scores))
        return tied[np.searchsorted(tied, self.starts)]

    def table(self, values: Any, fill: Any = 0.0) -> Array:
        """A value for each pair, laid out as (rows, actions)."""
        if len(self.counts) * self.n_actions > MOST_CELLS:
            raise ValueError(
                f"allowed: a table of {len(self.counts):,} rows by {self.n_actions:,} actions has "
                f"over {MOST_CELLS:,} cells. Take fewer rows at a time, or give each row only its "
                "own candidates, with action_features of shape (rows, candidates, k)."
            )
        table = np.full((len(self.counts), self.n_actions, *np.shape(values)[1:]), fill)
        table[self.rows, self.actions] = values
        return table

    def blocks(self, pairs: int) -> list[slice]:
        """The rows, in blocks of about this many pairs."""
        starts = np.unique(self.starts // pairs, return_index=True)[1].tolist()
        return list(map(slice, starts, [*starts[1:], None]))

    def _pick(self, pairs: Array, counts: Array) -> Self:
        features = self.features if self.shared else self.features[pairs]
        labels = None if self.labels is None else self.labels[pairs]
        return type(self)(
            counts, self.actions[pairs], self.n_actions, features, self.shared, labels
        )

    def _checked(self) -> Self:
        if not self.counts.all():
            row = self.counts.argmin()
            raise ValueError(f"allowed: row {row} allows no action. Allow at least one.")
        return self


class WithCandidates:
    """The part of `BanditLog` that says what was on offer."""

    candidates: Any = None  # `Candidates`, or None: every action on every row, with no features

    @property
    def allowed(self) -> Any:
        """(n, n_actions), True for the actions on offer; or None if the log does not say."""
        return self.candidates and self.candidates.table(True, fill=False)

    @property
    def n_allowed(self: Any) -> Array:
        """How many actions each row offered."""
        return self.candidates.counts if self.candidates else np.full(len(self), self.n_actions)

    @property
    def action_features(self) -> Contexts:
        """(n_actions, k) or (n, n_actions, k). Sparse ones of the second kind have a row a pair."""
        if not (offers := self.candidates):
            return None
        padded = not offers.shared and isinstance(offers.features, np.ndarray)
        return offers.table(offers.features) if padded else offers.features

    @property
    def n_action_features(self) -> int:
        offers = self.candidates
        return offers.features.shape[1] if offers and offers.features is not None else 0

    @property
    def same_actions(self) -> bool:
        """Whether an action's number means the same on every row."""
        return not self.candidates or self.candidates.shared

    def packed(self: Any) -> Any:
        """The log with each row's candidates numbered from 0, which keeps its tables narrow.

        Only actions that have features can do without their numbers.
        """
        offers = self.candidates
        if not self.n_action_features or offers.n_actions == offers.counts.max():
            return self
        log = self._derived(slice(None))
        log.candidates = own = Candidates.numbered(
            offers.pair_features, offers.counts, offers.labels
        )
        log.actions, log.n_actions = own.actions[offers.find(self.actions)], own.n_actions
        return log


def _pairs(allowed: Any, n: int) -> tuple[Array, Array, int]:
    """The row and the action of each True, and the number of actions."""
    if hasattr(allowed, "tocsr"):
        (mask := allowed.tocsr(copy=True)).sum_duplicates()
        cells = mask.data
    else:
        mask = cells = as_numbers(allowed, "allowed")
        mask = np.broadcast_to(mask, (n, len(mask))) if mask.ndim == 1 else mask
    if mask.ndim != 2 or mask.shape[0] != n:
        raise ValueError(f"allowed: shape {mask.shape}, for {n:,} rows. {_MASK}")
    if cells.dtype != bool and ((cells != 0) & (cells != 1)).any():
        raise ValueError(f"allowed: it holds other numbers than 0 and 1. {_MASK}")
    if (count := mask.sum()) > MOST_PAIRS:
        raise ValueError(
            f"allowed: the rows offer {count:,.0f} actions in all, and the limit is "
            f"{MOST_PAIRS:,}. Take fewer rows, or allow only what the logger could choose."
        )
    rows, actions = mask.nonzero()
    return rows.astype(int), actions.astype(int), mask.shape[1]
