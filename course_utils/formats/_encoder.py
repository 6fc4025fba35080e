"""From the context columns of a table to a matrix, the same way for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from course_utils._checks import Array, listing
from course_utils._names import GAP, column_key
from course_utils.formats._cells import distinct, parse_numbers, refuse, sign_notes
from course_utils.formats._columns import flatten

_MAX_DENSE = 100  # with more categories than this in all, the matrix is sparse


@dataclass
class ColumnEncoder:
    """A number stays a number. Each category, and each number's absence, becomes 0 or 1."""

    decimal: str | None
    roles: dict[str, Any]  # the columns of the action, the loss, the unit and so on
    nested: list[str]  # columns of dictionaries or lists
    numbers: dict[str, float] = field(default_factory=dict)  # each with its stand-in for a gap
    flagged: list[str] = field(default_factory=list)  # numbers whose gaps are a feature
    categories: dict[str, list[str]] = field(default_factory=dict)
    gaps: set[str] = field(default_factory=set)  # columns that were empty on some row
    ignored: dict[str, list[str]] = field(default_factory=dict)  # a later file's new categories

    ignores_new = False

    @property
    def feature_names(self) -> list[str]:
        pairs = (f"{name}={cell}" for name, cells in self.categories.items() for cell in cells)
        return [*self.numbers, *(name + GAP for name in self.flagged), *pairs]

    def is_zero_if_absent(self, feature: str) -> bool:
        is_gap = feature.endswith(GAP) and feature.removesuffix(GAP) in self.numbers
        return is_gap or any(feature.startswith(f"{name}=") for name in self.categories)

    def offered(self, rows: Any, n_actions: int) -> None:
        """A table does not say which actions were on offer."""

    def union(self, other: Self) -> Self:
        if odd := (self.numbers.keys() ^ other.numbers) | (
            self.categories.keys() ^ other.categories
        ):
            raise ValueError(
                f"logs: the columns {listing(sorted(odd))} are not in every log, or not always "
                "numbers. Read the files with the same `context` and `categorical`."
            )
        new = {key: other.numbers[key] for key in other.flagged if key not in self.flagged}
        both = {key: sorted({*x, *other.categories[key]}) for key, x in self.categories.items()}
        united = replace(self, numbers=self.numbers | new, flagged=[*self.flagged, *new])
        return replace(united, categories=both, gaps=self.gaps | other.gaps)

    def transform(self, rows: Any) -> Any:
        """The matrix for one dictionary, a DataFrame, or anything that pandas makes one from."""
        if isinstance(rows, str):
            raise ValueError("new rows for this log must be a DataFrame, or dictionaries.")
        if isinstance(rows, Mapping | pd.Series):
            plain = (cell for key, cell in rows.items() if column_key(key) not in self.nested)
            rows = [dict(rows)] if all(map(pd.api.types.is_scalar, plain)) else dict(rows)
        frame = pd.DataFrame(rows)
        others = {column_key(name) for name in frame} - set(self.nested)
        return self.encode(*flatten(frame, keep={*others, *self.categories}), notes=[])

    def encode(
        self, frame: pd.DataFrame, nested: list[str], notes: list[str], later: bool = False
    ) -> Any:
        """The matrix for what `flatten` returns. A `later` table may have new categories."""
        X = np.empty((len(frame), len(self.numbers)), order="F")
        lacking, blocks = {}, []
        for j, key in enumerate(self.numbers):
            X[:, j], lacking[key] = self._numbers(self._column(frame, nested, key), notes)
        blocks = [lacking[key][:, None] for key in self.flagged]
        for key in self.categories:
            blocks.append(self._one_hot(self._column(frame, nested, key), notes, later))
        if sum(map(len, self.categories.values())) > _MAX_DENSE:
            return sparse.hstack([sparse.csr_array(x) for x in (X, *blocks)], format="csr")
        rows = (x.T.toarray() if sparse.issparse(x) else x.T for x in blocks)
        return np.vstack([X.T, *rows]).T if blocks else X

    def _numbers(self, column: pd.Series, notes: list[str]) -> tuple[Array, Array]:
        key, (values, is_text) = str(column.name), parse_numbers(column, self.decimal)
        problem = "is not a finite number, unlike the rest of its column. Correct it, or list the"
        refuse(column, is_text, f"{problem} column under `categorical`.")
        notes += sign_notes(column)
        lacking = np.isnan(values)
        if np.isnan(self.numbers[key]):  # this is the first table
            known = values[~lacking]
            usual = np.median(known[:: len(known) // 10_000 + 1])
            # Where most cells are equal, as in a column of 0 and 1, the mean would stand out.
            self.numbers[key] = usual if np.mean(known == usual) > 0.5 else known.mean()
            if lacking.any() and (known == 1).all():  # a tick or nothing
                self.numbers[key] = 0.0
            elif lacking.any():
                self.flagged.append(key)
        if lacking.any() and not (self._parent(key) and key not in self.flagged):
            flag = f", and the feature {key + GAP!r} marks them" * (key in self.flagged)
            fill = f"{self.numbers[key]:.4g} stands in{flag}"
            notes.append(f"{key!r} lacks a number in {lacking.sum():,} row(s); {fill}.")
        return np.where(lacking, self.numbers[key], values), lacking

    def _one_hot(self, column: pd.Series, notes: list[str], later: bool) -> Any:
        key, (codes, cells) = str(column.name), distinct(column)
        places = pd.Index(known := self.categories[key]).get_indexer(cells)
        if later and (new := [cells[j] for j in np.flatnonzero(places < 0)]):
            self.ignored[key] = new
            notes.append(
                f"{key!r} has the new value(s) {listing(new)} in {np.sum(places[codes] < 0):,} "
                "row(s). There, each of its features is 0."
            )
        strange = (places < 0) & ~pd.Index(cells).isin(self.ignored.get(key, ()))
        refuse(column, strange[codes], f"is not in the log. Use one of {listing(known)}.")
        one_hot = sparse.eye_array(len(known) + 1, len(known), dtype=np.int8, format="csr")
        return one_hot[places[codes]]  # -1 picks the row of zeros

    def _column(self, frame: pd.DataFrame, nested: list[str], key: str) -> pd.Series:
        """One of the log's columns. `rain` may stand for `context.rain`."""
        if key in frame:
            return frame[key]
        parent = self._parent(key)
        if parent and parent not in nested and (short := key[len(parent) + 1 :]) in frame:
            return frame[short].rename(key)
        if parent and key in self.gaps and (parent in nested or parent in frame):
            return pd.Series(np.nan, frame.index, name=key)  # no dictionary here has this key
        raise ValueError(f"the new rows lack the log's columns {key!r}. Add them.")

    def _parent(self, key: str) -> str | None:
        return next((parent for parent in self.nested if key.startswith(f"{parent}.")), None)
