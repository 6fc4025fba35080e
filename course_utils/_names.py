"""The names of features and actions. Whatever has them is matched by them, never by position."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from ._checks import Array, Contexts, listing, warn

INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")  # as pasted from a web page
GAP = "=missing"  # ends the name of the feature which says that a number was missing
_LIKE = "Read a later file as the first was read, with read_log(path, like=log)."


class Encoder(Protocol):
    """How a reader turned the user's rows into features."""

    ignores_new: bool  # whether a category or feature that the log lacked simply has no effect

    @property
    def feature_names(self) -> list[str]: ...

    def union(self, other: Self) -> Self: ...

    def transform(self, rows: Any) -> Contexts: ...

    def events(self, rows: Any, of_actions: Any) -> tuple[Contexts, Any]:
        """Each event's context, and the `Candidates`, whose features `of_actions` encodes."""

    def is_zero_if_absent(self, feature: str) -> bool:
        """True of `city=Bern` in a file that has cities, but nobody from Bern."""

    def offered(self, rows: Any, n_actions: int) -> Array | None:
        """The actions on offer in each row, if the rows themselves say."""


@dataclass(frozen=True, repr=False)
class Names:
    """What a log, and so each policy learned from it, calls things. None: they have no names."""

    features: tuple[str, ...] | None = None
    actions: tuple[Any, ...] | None = None  # for label vectors, the labels
    encoder: Encoder | None = None
    of_actions: "Names | None" = None  # the names of the actions' features, and their encoder

    @classmethod
    def of(cls, contexts: Any, actions: Any, action_features: Any = None) -> "Names":
        """The column names of these, where they are DataFrames."""
        labels = _headers(actions) if hasattr(actions, "columns") else None
        of_actions = None if action_features is None else cls(_headers(action_features))
        return cls(_headers(contexts), labels, of_actions=of_actions)

    def __repr__(self) -> str:
        features, actions = listing(self.features or ()), listing(self.actions or ())
        return f"Names(features=({features}), actions=({actions}))"

    def contexts(self, rows: Any) -> Contexts:
        """A log, a DataFrame, dictionaries or lines as our features. An array stays as it is."""
        if isinstance(theirs := getattr(rows, "names", None), Names):
            pairs = zip(_texts(self.actions or ()), _texts(theirs.actions or ()), strict=False)
            if any(a != b for a, b in pairs):  # our answers would be in another numbering
                raise ValueError(f"contexts: {self._difference(theirs.actions or ())} {_LIKE}")
            return self.columns(rows.contexts, theirs)
        if self.features is None and isinstance(rows, Mapping):
            raise ValueError("contexts: this policy's log had no names. Give an array of numbers.")
        if self.features is None:
            return rows
        if hasattr(rows, "to_frame"):  # a Series: one column, or one row of a DataFrame
            is_row = rows.name not in self.features and _all_text(rows.index)
            rows = [dict(rows)] if is_row else rows.to_frame()
        columns = _headers(rows)
        records = isinstance(rows, list | tuple) and rows and isinstance(rows[0], Mapping | str)
        if not (columns or records or isinstance(rows, Mapping | str)):
            return rows
        if self.encoder is not None:
            derived = any(map(self._is_category, self.features))
            if not (derived and set(self.features) <= set(columns or ())):  # not encoded yet
                return self.encoder.transform(rows)
        if columns == self.features:
            return rows
        if columns:
            self._require(columns)
            return rows[list(self.features)]
        for row in (rows := rows if records else [rows]):
            self._require(list(row))
        return np.vstack([np.column_stack([row[name] for name in self.features]) for row in rows])

    def events(self, rows: Any) -> tuple[Contexts, Any] | None:
        """The contexts and the `Candidates` of new rows, if a reader made this log of such rows."""
        of_actions = self.of_actions and self.of_actions.encoder
        encoded = hasattr(rows, "n_action_features") or (
            isinstance(rows, np.ndarray) and rows.ndim > 1
        )
        if self.encoder and of_actions and not encoded:
            return self.encoder.events(rows, of_actions)
        return None

    def columns(self, X: Contexts, theirs: "Names") -> Contexts:
        """Another log's contexts, with our features in our order."""
        if self.features is None or theirs.features is None or self.features == theirs.features:
            return X
        ours, zero = set(self.features), []
        # The readers write a column's name in lower case. A category's spelling counts, though.
        spelling = {column_key(f): f for f in ours.difference(theirs.features)}
        given = [
            f if f in ours or theirs._is_category(f) else spelling.get(column_key(f), f)
            for f in theirs.features
        ]
        if self.encoder and not ours.isdisjoint(given):
            zero = [f for f in ours if self._is_category(f) and theirs._is_category(f)]
            new = [f for f in given if f not in ours and self._is_category(f) and GAP not in f]
            if new and not self.encoder.ignores_new:
                raise ValueError(f"contexts: the policy has never met {listing(new)}. {_LIKE}")
        self._require(given, zero)
        source = places(self.features, given)
        X, present = X[:, np.maximum(source, 0)], source >= 0
        return X * present if isinstance(X, np.ndarray) else X.multiply(present).tocsr()

    def action_places(self, theirs: "Names") -> Array | None:
        """Our number for each of another log's actions (-1: we lack it), or None if they agree."""
        if not self.actions or not theirs.actions or self.actions == theirs.actions:
            return None
        found = places(theirs.actions, self.actions)
        if np.sum(found >= 0) < len(self.actions):
            if (found < 0).any():  # each has its own: renamed, or from another problem
                raise ValueError(f"actions: {self._difference(theirs.actions)} {_LIKE}")
            warn(
                f"{self._difference(theirs.actions)} The log says nothing about a policy where it "
                "takes an action that was never logged: see whether the mean weight is near 1."
            )
        return found

    def union(self, other: "Names") -> "Names":
        """The names of two logs together: the actions of both, and the categories of both."""
        ours, theirs, encoder = self.actions or (), other.actions or (), self.encoder
        same = encoder or {*(self.features or ())} == {*(other.features or ())}
        if not same or type(encoder) is not type(other.encoder) or bool(ours) != bool(theirs):
            raise ValueError(f"logs: {self} and {other} do not match. Name and read them alike.")
        actions = (*ours, *np.array(theirs, object)[places(theirs, ours) < 0]) or None
        encoder = encoder and other.encoder and encoder.union(other.encoder)
        features = tuple(encoder.feature_names) if encoder else self.features
        of_actions = (
            self.of_actions and other.of_actions and self.of_actions.union(other.of_actions)
        )
        return Names(features, actions, encoder, of_actions)

    def check_labels(self, theirs: "Names") -> None:
        """A label vector is one action, so both sides must list its labels alike."""
        if self.actions and theirs.actions and self.actions != theirs.actions:
            raise ValueError(f"actions: {self._difference(theirs.actions)} Give the same labels.")

    def _is_category(self, feature: str) -> bool:
        return self.encoder is not None and self.encoder.is_zero_if_absent(feature)

    def _require(self, given: Sequence[str], optional: Collection[str] = ()) -> None:
        ours, present = self.features or (), {*given, *optional}
        if missing := [name for name in ours if name not in present]:
            raise ValueError(
                f"contexts: the policy needs {listing(missing)}, and got {listing(given)}. "
                f"Add or rename the columns. {_LIKE if self.encoder else ''}".rstrip()
            )
        if len(set(ours)) < len(ours) or len(set(given)) < len(given):
            raise ValueError("contexts: two columns have the same name. Rename one.")

    def _difference(self, theirs: Sequence[Any]) -> str:
        ours = self.actions or ()
        sides = {"policy": (ours, theirs), "log": (theirs, ours)}
        alone = {side: np.array(a, object)[places(a, b) < 0] for side, (a, b) in sides.items()}
        found = [f"Only the {side} has {listing(a)}." for side, a in alone.items() if len(a)]
        return " ".join(found) or f"The policy has {listing(ours)}, and the log {listing(theirs)}."


def names_of(policy: Any) -> Names:
    """The names that a log, a policy or a fitted learner carries."""
    found = getattr(policy, "names", None)
    return found if isinstance(found, Names) else Names()


def column_key(name: object) -> str:
    """A name, ignoring letter case, spaces, hyphens and full-width forms."""
    text = unicodedata.normalize("NFKC", INVISIBLE.sub("", str(name)))
    return "_".join(text.casefold().replace("-", " ").split())


def _headers(table: Any) -> tuple[str, ...] | None:
    """A DataFrame's column names. As in scikit-learn, 0, 1, 2, ... do not count as names."""
    columns = getattr(table, "columns", [getattr(table, "name", None)])
    return tuple(columns) if _all_text(columns) else None


def places(names: Collection[Any], among: Collection[Any]) -> Array:
    """Where each name is among the others, or -1. The number 7 and the text '7' are one name."""
    place = {name: j for j, name in enumerate(_texts(among))}
    return np.array([place.get(name, -1) for name in _texts(names)], dtype=int)


def _texts(names: Collection[Any]) -> list[str]:
    return [str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in names]


def _all_text(names: Collection[Any]) -> bool:
    return len(names) > 0 and all(isinstance(name, str) for name in names)
