"""The log of records (x, y, δ, p): all that a learner ever sees."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ._arrays import first_equal
from ._candidates import Candidates, WithCandidates
from ._checks import (
    Array,
    Contexts,
    as_column,
    as_contexts,
    as_numbers,
    check_count,
    check_length,
    check_number,
    logarithm_hint,
    require,
)
from ._names import Names
from ._origin import as_times, as_units, split_rows
from ._seen import Traceable

NO_RANKINGS = "Rankings, in which several actions are shown at once, are not supported."
NO_DOSES = "Continuous actions are not supported."
_HABITS = "Hold rows out with log.split, and try settings with course_utils.learners.select."


class BanditLog(Traceable, WithCandidates):
    """n records of a context x, an action y, its loss δ and its propensity p = π0(y|x).

    Args:
        contexts: (n, d), dense or sparse; or None if there are no features.
        actions: (n,) numbered from 0, or (n, labels) of 0/1 for label vectors.
        losses: (n,), lower is better. Negate a reward.
        propensities: (n,), the probability with which the logger chose the logged action,
            or one number for all rows.
        n_actions: how many actions there are, if the last ones may never have been logged.
        context_ids: (n,), to store repeated contexts once: row i has contexts[context_ids[i]].
        units: (n,), whom each row belongs to, such as a user. One unit's rows may be alike, so
            splits keep them together and standard errors count them as one.
        times: (n,), numbers or dates. The latest rows are then the ones that are held out.
        allowed: (n, n_actions), True for the actions that the logger could choose from.
        action_features: (n_actions, k), or (n, n_actions, k) if each row has its own candidates.

    A DataFrame's column names are kept in `names`, and pass to whatever is learned from the log.
    """

    def __init__(
        self,
        contexts: Any,
        actions: Any,
        losses: Any,
        propensities: Any,
        n_actions: int | None = None,
        *,
        context_ids: Any = None,
        units: Any = None,
        times: Any = None,
        allowed: Any = None,
        action_features: Any = None,
    ) -> None:
        self.names = Names.of(contexts, actions, action_features)
        actions = as_numbers(actions, "actions")
        n = len(actions)
        if actions.size == 0:
            raise ValueError("actions: the log is empty. Give at least one row.")
        self.losses = as_column(losses, "losses", n)
        p = np.full(n, propensities) if np.isscalar(propensities) else propensities
        self.propensities = p = as_column(p, "propensities", n, finite=False)
        remedy = "Give the logger's probability of the logged action: above 0 and at most 1."
        require((p > 0) & (p <= 1), p, "propensities", remedy + logarithm_hint(p))
        if allowed is not None or action_features is not None:
            self.candidates = Candidates.of(allowed, action_features, n, n_actions)
            n_actions = self.candidates.n_actions
        self.n_actions = _count_actions(actions, n_actions, single=bool(self.candidates))
        self.actions: Array = actions.astype(int if actions.ndim == 1 else np.int8)
        self.n_labels = actions.shape[1] if actions.ndim == 2 else None  # of a label vector
        if self.candidates:
            self.candidates.find(self.actions)  # which refuses one that was not allowed
        self.units = None if units is None else as_units(units, n)
        self.times = None if times is None else as_times(times, n)

        self._table = np.empty((n, 0)) if contexts is None else as_contexts(contexts)
        self.n_features, self.context_ids = int(np.prod(self._table.shape[1:])), None
        if context_ids is None:
            check_length(self._table.shape[0], "contexts", n)
        else:
            ids = as_column(context_ids, "context_ids", n)
            valid = np.isin(ids, np.arange(self._table.shape[0]))
            require(valid, ids, "context_ids", "Give the number of a row of contexts, from 0.")
            self.context_ids = ids.astype(int)

    @property
    def contexts(self) -> Contexts:
        """One context a row."""
        return self._table if self.context_ids is None else self._table[self.context_ids]

    @cached_property
    def distinct(self) -> tuple[Contexts, Array]:
        """(table, ids), with contexts == table[ids], so that a repeated context is scored once."""
        X = self._table
        ids = first_equal(X) if self.context_ids is None else self.context_ids
        used, ids = np.unique(ids, return_inverse=True)
        return X if len(used) == X.shape[0] else X[used], ids

    @cached_property
    def groups(self) -> Array:
        """Each row's unit, numbered from 0. With no units, each row is one."""
        if self.units is None:
            return np.arange(len(self))
        return np.unique(self.units, return_inverse=True)[1]

    @property
    def n_units(self) -> int:
        """How many units there are, or rows if the log has no units."""
        return int(self.groups.max()) + 1

    @property
    def grouped(self) -> bool:
        """Whether some unit has several rows."""
        return self.n_units < len(self)

    def totals(self, terms: Array) -> Array:
        """The sum of each unit's terms. These are independent where the rows are not."""
        return terms if self.units is None else np.bincount(self.groups, terms)

    def __len__(self) -> int:
        return len(self.losses)

    @property
    def shape(self) -> tuple[int]:
        """(n,). Seeing this, scikit-learn's splitters take rows of a log as they do of an array."""
        return (len(self),)

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise ValueError(
            "log: a log is not an array, so scikit-learn's transformers cannot take it. Transform "
            f"log.contexts, and make a new BanditLog of the result. {_HABITS}"
        )

    def __getitem__(self, rows: Any) -> Self:
        """The log of some rows, given as a slice, a mask or row numbers."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        if len(rows) == 0:
            raise ValueError("rows: the selection is empty. Select at least one row.")
        part = self._derived(rows)
        part.actions, part.losses = self.actions[rows], self.losses[rows]
        part.propensities = self.propensities[rows]
        if self.context_ids is None:
            part._table = self._table[rows]
        else:
            part.context_ids = self.context_ids[rows]
        part.units = None if self.units is None else self.units[rows]
        part.times = None if self.times is None else self.times[rows]
        part.candidates = self.candidates and self.candidates[rows]
        for stale in "distinct", "groups", "batches":
            vars(part).pop(stale, None)
        return part

    def __repr__(self) -> str:
        kind = f"{self.n_labels} labels" if self.n_labels else f"{self.n_actions} actions"
        kind = f"up to {self.n_allowed.max()} candidates" if self.candidates else kind
        return f"BanditLog({len(self):,} rows, {kind}, mean loss {self.losses.mean():.3f})"

    def with_losses(self, losses: Any) -> Self:
        """The same log with other losses, for example `log.with_losses(log.losses - 1)`."""
        other = self._derived(slice(None))
        other.losses, other.losses_as_logged = as_column(losses, "losses", len(self)), False
        return other

    def split(self, held_out: float = 0.25, random_state: int | None = 0) -> tuple[Self, Self]:
        """(training rows, held-out rows): the latest rows if there are times, or else at random.

        A unit stays on one side. If units return over time, only the later half of the held-out
        units' rows is held out, and the earlier half is not used.
        """
        check_number("held_out", held_out, 0, 1)
        groups = self.groups
        if self.n_units == 1 or held_out in (0, 1):
            each = "row" if self.units is None else "unit"
            raise ValueError(
                f"held_out: each side needs a {each}. Log more, or hold out about 0.25."
            )
        # A context's repeats stay together too, or the held-out rows would reward memorising it.
        # If some context fills over 1% of the log, contexts are categories, and rows are split.
        if not self.grouped and self.times is None:
            ids = self.distinct[1]
            groups = ids if np.bincount(ids).max() <= 0.01 * len(self) else groups
        train, held = split_rows(groups, self.times, held_out, random_state)
        return self[train], self[held]

    def folds(self, count: int, random_state: Any = 0) -> Array:
        """A random fold for each row, numbered from 0. A unit's rows share one."""
        rank = np.random.default_rng(random_state).permutation(self.n_units)
        return rank[self.groups] % count


def all_label_vectors(n_labels: int) -> Array:
    """Every label vector, one a row, in binary counting order: 00, 01, 10, 11."""
    if n_labels > 12:
        raise ValueError(
            f"actions: {n_labels} labels make too many label vectors to list (the limit is 12). "
            "Use a method that treats labels one by one: IPS, SNIPS, or POEM with no feature_map."
        )
    return np.arange(2**n_labels)[:, None] >> np.arange(n_labels)[::-1] & 1


def action_numbers(actions: Array) -> Array:
    """Single actions as they are; label vectors as their row in `all_label_vectors`."""
    return actions if actions.ndim == 1 else actions @ (2 ** np.arange(actions.shape[1])[::-1])


def check_log(log: Any, y: Any = None) -> None:
    """Catch the scikit-learn habit of passing X and y where a log belongs."""
    if not isinstance(log, BanditLog):
        raise ValueError(
            f"log: got a {type(log).__name__}. "
            f"Give BanditLog(contexts, actions, losses, propensities). {_HABITS}"
        )
    if y is not None and not np.array_equal(y, log.losses):
        raise ValueError("y: a log holds its own losses. Leave y out, or use log.with_losses(y).")


def check_fixed_actions(log: BanditLog, method: str) -> None:
    """For a method that would take no notice of what each row offered."""
    if log.candidates:
        raise ValueError(
            f"log: it has `allowed` or `action_features`, which {method} cannot use. "
            "Use POEM, BanditNet or ModelTheWorld, from course_utils."
        )


def _count_actions(actions: Array, n_actions: int | None, single: bool) -> int:
    if actions.ndim > 2 - single:
        shapes = "(n,), one of each row's candidates" if single else "(n,) or (n, labels)"
        raise ValueError(f"actions: shape {actions.shape}. Give shape {shapes}. {NO_RANKINGS}")
    if actions.ndim == 2:
        remedy = (
            f"A label vector holds only 0 and 1, and single actions have shape (n,). {NO_RANKINGS}"
        )
        require((actions == 0) | (actions == 1), actions, "actions", remedy)
        if n_actions not in (None, actions.shape[1], 2 ** actions.shape[1]):
            raise ValueError(f"n_actions is {n_actions}. Leave it out for label vectors.")
        return int(2 ** actions.shape[1])
    whole = (actions >= 0) & (actions % 1 == 0)
    require(whole, actions, "actions", f"Number the actions 0, 1, 2, ... {NO_DOSES}")
    if n_actions is None:
        return int(actions.max()) + 1
    check_count("n_actions", n_actions)
    remedy = f"Number the actions from 0 to {n_actions - 1}, or raise n_actions."
    require(actions < n_actions, actions, "actions", remedy)
    return int(n_actions)
