"""What every reader takes and gives: the user's options, and a log with the user's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._checks import Array, Contexts, listing
from .._names import Encoder, Names, column_key, names_of
from ..edge.wrapper import decide
from ..log import BanditLog

MAX_ACTIONS = 100_000  # the learners keep a row of weights for each
USUAL_NAMES = {
    "action": ("action", "item_id", "arm", "treatment"),
    "loss": ("loss", "cost"),
    "reward": ("reward", "click"),
    "propensity": ("propensity", "pscore", "probability", "propensity_score", "action_prob"),
}
_SHARES = (
    " If the actions were drawn in fixed shares, give the share, as in `propensity=0.5`, or each "
    "action's own. Without propensities no estimate is unbiased: see docs/your-own-log.md."
)


class NamedLog(BanditLog):
    """What the readers return: a `BanditLog` that can translate to and from the user's terms.

    Attributes:
        action_names: the user's name for each action number.
        feature_names: the name of each column of `contexts`.
        notes: what was decided, converted or skipped in reading, in plain words.
    """

    def __init__(self, actions: Sequence, encoder: Encoder, notes: list, *log: Any, **more: Any):
        super().__init__(*log, **more | {"n_actions": len(actions)})
        self.action_names, self.feature_names = tuple(actions), encoder.feature_names
        self.names = Names(tuple(self.feature_names), self.action_names, encoder)
        self.notes, self._encoder = tuple(notes), encoder

    def encode(self, rows: Any) -> Contexts:
        """Contexts for new rows: a DataFrame or dictionaries, or Vowpal Wabbit lines."""
        return self._encoder.transform(rows)

    def decide(self, policy: Any, rows: Any, allowed: Any = None) -> Array:
        """A policy's most probable action on each new row, by name, among those `allowed`."""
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
    like: Any = None

    def __post_init__(self) -> None:
        self.earlier: Any = names_of(self.like).encoder
        self.earlier_actions = names_of(self.like).actions or ()
        if self.n_actions is not None and not 1 <= self.n_actions <= MAX_ACTIONS:
            raise ValueError(f"n_actions must be from 1 to {MAX_ACTIONS:,}, not {self.n_actions}.")
        if getattr(self.propensity, "ndim", 0) or isinstance(self.propensity, list):
            raise ValueError("`propensity` takes a column's name, one number, or a dictionary.")
        if self.like is not None and self.earlier is None:
            raise ValueError("`like` must be a log from read_log, or a policy learned from one.")
        if self.earlier and (self.context is not None or keys(self.categorical)):
            raise ValueError("`like` settles the context. Leave out `context` and `categorical`.")

    def said(self, role: str) -> Any:
        """What was said of this role, now or for the earlier table. A name comes as its key."""
        now, then = getattr(self, role), getattr(self.earlier, "roles", {}).get(role)
        return then if now is None else column_key(now) if isinstance(now, str) else now

    def names_for(self, *roles: str) -> set[str]:
        """Every name that the column for one of these roles may have."""
        given = {column_key(self.said(role)) for role in roles if self.said(role) is not None}
        return given.union(*(USUAL_NAMES.get(r, ()) for r in roles if getattr(self, r) is None))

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

    def compare(self, kind: type, names: Sequence, actions: Array, notes: list[str]) -> None:
        """Note how a later log's actions, whose names begin with the earlier ones, differ."""
        if self.earlier and not isinstance(self.earlier, kind):
            raise ValueError("of this log and `like`, one is a table and one is Vowpal Wabbit's.")
        if (count := len(self.earlier_actions)) and (new := names[count:]):
            notes.append(
                f"New action(s) {listing(new)}, in {np.sum(actions >= count):,} row(s), were "
                "numbered last. A policy learned from the earlier log never takes them."
            )
        if gone := [names[y] for y in np.setdiff1d(np.arange(count), actions)]:
            notes.append(f"The earlier log's action(s) {listing(gone)} never occur in this one.")


def column(frame: pd.DataFrame, key: str, option: str) -> str:
    if key not in frame:
        raise ValueError(f"no column {key!r} among {listing(frame.columns, 12)}. Set `{option}`.")
    return key


def keys(names: Any) -> list[str]:
    return [] if names is None else [column_key(x) for x in np.atleast_1d(np.array(names, object))]
