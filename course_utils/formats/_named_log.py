"""What every reader takes and gives: the user's options, and a log with the user's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from .._candidates import Candidates
from .._checks import Array, Contexts, listing
from .._names import Encoder, Names, column_key, names_of
from ..edge.wrapper import decide
from ..log import BanditLog

MAX_ACTIONS = 100_000  # the learners keep a row of weights for each
MAX_TABLE = 30_000_000  # events times actions: the size of a table of probabilities
USUAL_NAMES = {
    "action": ("action", "item_id", "arm", "treatment"),
    "loss": ("loss", "cost"),
    "reward": ("reward", "click"),
    "propensity": ("propensity", "pscore", "probability", "propensity_score", "action_prob"),
}
_THINGS = "action", "candidate", "item", "article", "story", "product", "ad", "offer", "document"
_MARKS = "chosen", "shown", "selected", "displayed", "served", "picked", "logged"
CANDIDATE_NAMES = {  # the usual names in a table with one row a candidate
    "action": {*USUAL_NAMES["action"], *(x + end for x in _THINGS for end in ("", "id", "_id"))},
    "chosen": {start + mark for start in ("", "is_", "was_") for mark in _MARKS}
    | {f"{mark}_{x}{end}" for mark in _MARKS for x in (*_THINGS, "id") for end in ("", "_id")},
}
_SHARES = (
    " If the actions were drawn in fixed shares, give the share, as in `propensity=0.5`, or each "
    "action's own. Without propensities no estimate is unbiased: see docs/your-own-log.md."
)


class NamedLog(BanditLog):
    """What the readers return: a `BanditLog` that can translate to and from the user's terms.

    Attributes:
        action_names: the user's name for each action number. Candidates go by their positions.
        feature_names: the name of each column of `contexts`.
        notes: what was decided, converted or skipped in reading, in plain words.
    """

    def __init__(self, actions: Sequence, encoder: Encoder, notes: list, *log: Any, **more: Any):
        super().__init__(*log, **more | {"n_actions": len(actions)})
        self.action_names, self.feature_names = tuple(actions), encoder.feature_names
        self.names = Names(tuple(self.feature_names), self.action_names, encoder)
        self.notes, self._encoder = tuple(notes), encoder

    def offering(self, offers: Candidates, encoder: Encoder) -> Self:
        """Give each row its own candidates, whose features come from `encoder`."""
        of_actions = Names(tuple(encoder.feature_names), None, encoder)
        self.candidates = offers
        self.names = replace(self.names, actions=None, of_actions=of_actions)
        sizes = " to ".join(f"{x:,}" for x in sorted({offers.counts.min(), offers.n_actions}))
        known = "position, from 0" if offers.labels is None else "identifier"
        self.notes += (f"An event has {sizes} candidate(s). `decide` names one by its {known}.",)
        return self

    def encode(self, rows: Any) -> Contexts:
        """Contexts for new rows: a DataFrame or dictionaries, or Vowpal Wabbit lines."""
        events = self.names.events(rows)
        return events[0] if events else self._encoder.transform(rows)

    def decide(self, policy: Any, rows: Any, allowed: Any = None) -> Array:
        """A policy's most probable action on each new row, by name, among those `allowed`."""
        if self.n_action_features:  # only the policy knows how it read its candidates
            return getattr(policy, "best_estimator_", policy).decide(rows, allowed)
        theirs = names_of(policy)
        if theirs.encoder is None or theirs.features == self.names.features:
            X = theirs.columns(self.encode(rows), self.names)
        else:  # it was learned from another file, and reads rows as that was read
            X = theirs.encoder.transform(rows)
        return decide(policy, self.names, rows, X, allowed)


@dataclass(kw_only=True)
class Options:
    """The options of `read_log` and `from_dataframe`."""

    action: str | None = None
    loss: str | None = None
    reward: str | None = None
    propensity: str | float | Mapping[Any, float] | None = None
    unit: str | Literal[False] | None = None
    time: str | Literal[False] | None = None
    context: Sequence[str] | None = None
    categorical: Sequence[str] = ()
    action_names: Sequence[Any] | None = None
    n_actions: int | None = None
    event: str | Literal[False] | None = None
    chosen: str | None = None
    action_features: Sequence[str] | None = None
    like: Any = None

    def __post_init__(self) -> None:
        self.earlier: Any = names_of(self.like).encoder
        self.earlier_actions = names_of(self.like).actions or ()
        self.earlier_of_actions: Any = (names_of(self.like).of_actions or Names()).encoder
        if self.n_actions is not None and not 1 <= self.n_actions <= MAX_ACTIONS:
            raise ValueError(f"n_actions must be from 1 to {MAX_ACTIONS:,}, not {self.n_actions}.")
        if getattr(self.propensity, "ndim", 0) or isinstance(self.propensity, list):
            raise ValueError("`propensity` takes a column's name, one number, or a dictionary.")
        if self.like is not None and self.earlier is None:
            raise ValueError("`like` must be a log from read_log, or a policy learned from one.")
        if self.earlier and (self.context is not None or keys(self.categorical)):
            raise ValueError("`like` settles the context. Leave out `context` and `categorical`.")
        if self.earlier and self.action_features is not None:
            raise ValueError("`like` settles the features. Leave out `action_features`.")
        if (self.chosen or self.action_features is not None) and not self.said("event"):
            raise ValueError("`chosen` and `action_features` need `event`, to group the rows.")

    def earlier_columns(self, kind: str) -> dict[str, Any]:
        """The "numbers" or the "categories" of the earlier table's context and candidates."""
        return getattr(self.earlier, kind, {}) | getattr(self.earlier_of_actions, kind, {})

    def said(self, role: str) -> Any:
        """What was said of this role, now or for the earlier table. A name comes as its key."""
        now, then = getattr(self, role), getattr(self.earlier, "roles", {}).get(role)
        return then if now is None else column_key(now) if isinstance(now, str) else now

    def names_for(self, *roles: str) -> set[str]:
        """Every name that the column for one of these roles may have."""
        given = {column_key(self.said(role)) for role in roles if self.said(role) is not None}
        usual: dict[str, Any] = USUAL_NAMES | (CANDIDATE_NAMES if self.said("event") else {})
        return given.union(*(usual.get(r, ()) for r in roles if getattr(self, r) is None))

    def find(self, frame: pd.DataFrame, *roles: str) -> tuple[str, str]:
        """Which one of these roles the table has a column for, and that column."""
        given = {r: column_key(name) for r in USUAL_NAMES if (name := vars(self)[r]) is not None}
        tried = [(role, key) for role in roles for key in USUAL_NAMES[role]]
        found = [(role, column(frame, given[role], role)) for role in roles if role in given]
        for pairs in [(role, str(self.said(role))) for role in roles], tried:
            found = found or [x for x in pairs if x[1] in frame and x[1] not in given.values()]
        what, options = " or ".join(roles), " or ".join(f"`{role}`" for role in roles)
        if len(found) > 1:
            both = " and ".join(repr(key) for _, key in found)
            raise ValueError(f"{both} could each be the {what}. Choose one, with {options}.")
        if not found:
            hint = _SHARES if what == "propensity" else ""
            raise ValueError(
                f"no column for the {what}: looked for {listing([key for _, key in tried])} among "
                f"{listing(frame.columns, 12)}. Name it with the option {options}.{hint}"
            )
        return found[0]

    def listed(self, frame: pd.DataFrame, option: str) -> Any:
        """The columns that this option lists, or None. `user` stands for `user.age` and so on."""
        found = []
        for key in keys(given := getattr(self, option)):
            parts = [name for name in frame if key not in frame and name.startswith(f"{key}.")]
            found += parts or [column(frame, key, option)]
        return None if given is None else list(dict.fromkeys(found))

    def check_kind(self, kind: type, candidates: bool) -> None:
        """Refuse the options that do not suit a log of this format, with or without candidates."""
        if self.earlier and not isinstance(self.earlier, kind):
            raise ValueError("of this log and `like`, one is a table and one is Vowpal Wabbit's.")
        if self.earlier and candidates != bool(self.earlier_of_actions):
            raise ValueError("of this log and `like`, only one has candidates. Leave out `like`.")
        if candidates and (self.n_actions or self.action_names is not None):
            raise ValueError("each event lists its own. Leave out `n_actions` and `action_names`.")

    def compare(self, names: Sequence, actions: Array, notes: list[str]) -> None:
        """Note how a later log's actions, whose names begin with the earlier ones, differ."""
        if (count := len(self.earlier_actions)) and (new := names[count:]):
            notes.append(
                f"New action(s) {listing(new)}, in {np.sum(actions >= count):,} row(s), were "
                "numbered last. A policy learned from the earlier log never takes them."
            )
        if gone := [names[y] for y in np.setdiff1d(np.arange(count), actions)]:
            notes.append(f"The earlier log's action(s) {listing(gone)} never occur in this one.")


def numbered(features: Contexts, counts: Any, labels: Array | None) -> Candidates:
    """`Candidates.numbered`, unless one huge event would make every table too wide."""
    width = (counts := np.asarray(counts)).max()
    check_width(len(counts), width, f"event {counts.argmax() + 1:,} has {width:,} candidates")
    return Candidates.numbered(features, counts, labels)


def check_width(n: int, width: int, cause: str) -> None:
    if n * width > MAX_TABLE:
        raise ValueError(
            f"{cause}, so a table of probabilities for {n:,} events would have over {MAX_TABLE:,} "
            "cells, the limit. Correct it if it is a slip, or else read fewer events."
        )


def column(frame: pd.DataFrame, key: str, option: str) -> str:
    if key not in frame:
        raise ValueError(f"no column {key!r} among {listing(frame.columns, 12)}. Set `{option}`.")
    return key


def keys(names: Any) -> list[str]:
    return [] if names is None else [column_key(x) for x in np.atleast_1d(np.array(names, object))]
