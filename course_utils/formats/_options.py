"""What the user has said about a table's columns, and the names that are tried otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from course_utils._checks import listing
from course_utils._names import column_key, names_of

MAX_ACTIONS = 100_000  # the learners keep a row of weights for each
USUAL_NAMES = {
    "action": ("action", "item_id", "arm", "treatment"),
    "loss": ("loss", "cost"),
    "reward": ("reward", "click"),
    "propensity": ("propensity", "pscore", "probability", "propensity_score", "action_prob"),
}
NO_PROPENSITIES = "Without propensities no estimate is unbiased: see docs/your-own-log.md."
_SHARES = (
    " If none were logged, but the actions were drawn in fixed shares, give the share, as in "
    f"`propensity=0.5`, or each action's own by name. {NO_PROPENSITIES}"
)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `read_log` and `from_dataframe`, which describes them."""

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
        if self.n_actions is not None and not 1 <= self.n_actions <= MAX_ACTIONS:
            raise ValueError(f"n_actions must be from 1 to {MAX_ACTIONS:,}, not {self.n_actions}.")
        if self.like is not None and names_of(self.like).encoder is None:
            raise ValueError("`like` must be a log from read_log, or a policy learned from one.")
        if self.like is not None and (self.context is not None or self.categorical):
            raise ValueError("`like` settles the context. Leave out `context` and `categorical`.")
        if self.loss is not None and self.reward is not None:
            raise ValueError("name either a loss or a reward, not both.")

    def earlier(self, attribute: str) -> dict[str, Any]:
        """The `roles` or the `categories` of the table that `like` points to."""
        return getattr(names_of(self.like).encoder, attribute, {})

    def said(self, role: str) -> Any:
        """What was said of this role, now or for the earlier table. A name comes as its key."""
        value = self.earlier("roles").get(role) if vars(self)[role] is None else vars(self)[role]
        return column_key(value) if isinstance(value, str) else value

    def names_for(self, *roles: str) -> set[str]:
        """Every name that the column for one of these roles may have."""
        given = {column_key(self.said(role)) for role in roles if self.said(role) is not None}
        return given.union(*(USUAL_NAMES.get(r, ()) for r in roles if vars(self)[r] is None))

    def find(self, frame: pd.DataFrame, *roles: str) -> tuple[str, str]:
        """Which one of these roles the table has a column for, and that column."""
        given = {column_key(v): r for r in USUAL_NAMES if (v := vars(self)[r]) is not None}
        for key, role in given.items():
            if role in roles:
                return role, column(frame, key, role)
        earlier = [(role, self.said(role)) for role in roles if isinstance(self.said(role), str)]
        usual = [(role, key) for role in roles for key in USUAL_NAMES[role]]
        free = set(frame) - set(given)
        found = [x for x in earlier if x[1] in free] or [x for x in usual if x[1] in free]
        if len(found) == 1:
            return found[0]
        what, options = " or ".join(roles), " or ".join(f"`{role}`" for role in roles)
        if found:
            both = " and ".join(repr(key) for _, key in found)
            raise ValueError(f"{both} could each be the {what}. Choose with the option {options}.")
        tried = listing(dict.fromkeys(key for _, key in earlier + usual))
        raise ValueError(
            f"no column for the {what}: looked for {tried} among {listing(frame.columns, 12)}. "
            f"Name it with the option {options}." + _SHARES * (what == "propensity")
        )


def column(frame: pd.DataFrame, key: str, option: str) -> str:
    """The key, if the table has such a column."""
    if key not in frame:
        raise ValueError(f"no column {key!r} among {listing(frame.columns, 12)}. Set `{option}`.")
    return key


def keys(names: Sequence[str] | None) -> list[str]:
    names = [names] if isinstance(names, str) else () if names is None else names
    return [column_key(name) for name in names]
