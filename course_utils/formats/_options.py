"""What the user has said about a table's columns, and the names that are tried otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from course_utils._checks import listing
from course_utils._names import column_key, names_of
from course_utils.formats._named_log import NO_PROPENSITIES

USUAL_NAMES = {
    "action": ("action", "item_id", "arm", "treatment"),
    "loss": ("loss", "cost"),
    "reward": ("reward", "click"),
    "propensity": ("propensity", "pscore", "probability", "propensity_score", "action_prob"),
}


@dataclass(frozen=True)
class TableOptions:
    """The options of `from_dataframe`. `named` holds the column, if given, for each role."""

    named: dict[str, str | None]
    context: Sequence[str] | None
    categorical: Sequence[str]
    action_names: Sequence[Any] | None
    n_actions: int | None
    like: Any

    def columns_for(self, role: str) -> set[str]:
        """Every name that the column for this role may have."""
        if (name := self.named[role]) is not None:
            return {column_key(name)}
        return {*USUAL_NAMES[role], *(key for each, key in self._earlier("roles") if each == role)}

    def code_columns(self) -> set[str]:
        """The columns that are categories, whatever they hold."""
        return {*_keys(self.categorical), *(key for key, _ in self._earlier("categories"))}

    def text_columns(self) -> set[str]:
        """The columns in which 007 is not 7."""
        plain = {  # these were read as numbers before, so they must be again
            key
            for key, cells in self._earlier("categories")
            if all(cell.isdecimal() and str(int(cell)) == cell for cell in cells if cell)
        }
        return self.columns_for("action") | (self.code_columns() - plain)

    def find(self, frame: pd.DataFrame, *roles: str) -> tuple[str, str]:
        """Which one of these roles the table has a column for, and that column."""
        named = {role: name for role, name in self.named.items() if name is not None}
        found = [(role, column_key(named[role])) for role in roles if role in named]
        if missing := [key for _, key in found if key not in frame]:
            raise ValueError(f"no column {listing(missing)} among {listing(frame.columns, 12)}.")
        if len(found) > 1:
            raise ValueError("name either a loss or a reward, not both.")
        free = set(frame) - set(_keys(list(named.values())))
        earlier = [pair for pair in self._earlier("roles") if pair[0] in roles]
        usual = [(role, name) for role in roles for name in USUAL_NAMES[role]]
        for pairs in earlier, usual:
            found = found or [pair for pair in pairs if pair[1] in free]
        if len(found) == 1:
            return found[0]
        what, options = " or ".join(roles), " or ".join(f"`{role}`" for role in roles)
        if found:
            both = " and ".join(repr(name) for _, name in found)
            raise ValueError(f"{both} could each be the {what}. Choose with the option {options}.")
        tried = listing(dict.fromkeys(name for _, name in earlier + usual))
        raise ValueError(
            f"no column for the {what}: looked for {tried} among {listing(frame.columns, 12)}. "
            f"Name it with the option {options}." + f" {NO_PROPENSITIES}" * (what == "propensity")
        )

    def _earlier(self, attribute: str) -> Any:
        return getattr(names_of(self.like).encoder, attribute, {}).items()


def columns(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The table's columns of these names. `user` stands for `user.age` and `user.city`."""
    found = {
        key: [key] if key in frame else [name for name in frame if name.startswith(f"{key}.")]
        for key in _keys(names)
    }
    if missing := [key for key, parts in found.items() if not parts]:
        raise ValueError(f"no column {listing(missing)} among {listing(frame.columns, 12)}.")
    return list(dict.fromkeys(part for parts in found.values() for part in parts))


def _keys(names: Sequence[str]) -> list[str]:
    return [column_key(name) for name in ([names] if isinstance(names, str) else names)]
