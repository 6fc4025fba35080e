"""From the context columns of a table to a matrix, the same way for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from course_utils._checks import listing
from course_utils._names import column_key
from course_utils.formats._cells import distinct, parse_numbers, refuse, unit_notes
from course_utils.formats._columns import flatten

_MAX_DENSE = 100  # with more categories than this in all, the matrix is sparse


@dataclass
class ColumnEncoder:
    """A number stays a number; each category becomes a column of 0 and 1."""

    decimal: str | None
    roles: dict[str, str]  # the columns of the action, the loss and the propensity
    nested: list[str]  # columns of dictionaries or lists
    numbers: list[str]
    categories: dict[str, list[str]]
    gaps: set[str]  # columns that were empty on some row
    ignored: dict[str, list[str]] = field(default_factory=dict)  # a later file's new categories
    # These are fitted to the first table that is encoded.
    imputer: SimpleImputer | None = None
    one_hot: dict[str, OneHotEncoder] = field(default_factory=dict)

    ignores_new = False

    def for_later(
        self, frame: pd.DataFrame, decimal: str | None, nested: list[str], notes: list[str]
    ) -> "ColumnEncoder":
        """The same features for a later table, which may have categories that this one lacked."""
        later, frame = replace(self, decimal=decimal, ignored={}), self._complete(frame, nested)
        for name, cells in self.categories.items():
            codes, seen = distinct(frame[name])
            if (is_new := pd.Index(cells).get_indexer(seen) < 0).any():
                later.ignored[name] = new = [seen[j] for j in np.flatnonzero(is_new)]
                notes.append(
                    f"{name!r} has the new value(s) {listing(new)} in {is_new[codes].sum():,} "
                    "row(s). There, each of its features is 0."
                )
        return later

    @property
    def feature_names(self) -> list[str]:
        pairs = (f"{name}={cell}" for name, cells in self.categories.items() for cell in cells)
        return [*self.numbers, *pairs]

    def is_zero_if_absent(self, feature: str) -> bool:
        return any(feature.startswith(f"{name}=") for name in self.categories)

    def offered(self, rows: Any, n_actions: int) -> None:
        """A table does not say which actions were on offer."""

    def transform(self, rows: Any) -> Any:
        """The matrix for one dictionary, a DataFrame, or anything that pandas makes one from."""
        if isinstance(rows, pd.Series) or (
            isinstance(rows, Mapping)
            and all(
                pd.api.types.is_scalar(v) or column_key(k) in self.nested for k, v in rows.items()
            )
        ):
            rows = [dict(rows)]
        if isinstance(rows, str):
            raise ValueError("new rows for this log must be a DataFrame, or dictionaries.")
        frame = pd.DataFrame(rows)
        others = {column_key(name) for name in frame} - set(self.nested)
        return self.encode(*flatten(frame, keep={*others, *self.categories}), notes=[])

    def encode(self, frame: pd.DataFrame, nested: list[str], notes: list[str]) -> Any:
        """The matrix for what `flatten` returns. What the user should know is added to `notes`."""
        frame = self._complete(frame, nested)
        X = self._numbers(frame, notes)
        dense = sum(map(len, self.categories.values())) <= _MAX_DENSE
        blocks = [self._one_hot(frame[name], dense) for name in self.categories]
        if not dense:
            return sparse.csr_array(sparse.hstack([sparse.csr_array(X), *blocks], format="csr"))
        return np.vstack([X.T, *(block.T for block in blocks)]).T if blocks else X

    def _numbers(self, frame: pd.DataFrame, notes: list[str]) -> np.ndarray:
        X = np.empty((len(frame), len(self.numbers)), order="F")
        for j, name in enumerate(self.numbers):
            X[:, j], is_text = parse_numbers(frame[name], self.decimal)
            notes += unit_notes(frame[name])
            if is_text.any():
                problem = "is not a finite number, unlike the rest of its column. Correct it, or"
                refuse(frame[name], is_text, f"{problem} list the column under `categorical`.")
        first, lacking = self.imputer is None, np.isnan(X).sum(axis=0)
        imputer = self.imputer = self.imputer or SimpleImputer(copy=False)
        if first and self.numbers:
            imputer.fit(X)
        for j in np.flatnonzero(lacking).tolist():
            name = self.numbers[j]
            if first and np.nanmin(X[:, j]) == np.nanmax(X[:, j]) == 1:
                imputer.statistics_[j] = 0  # with the mean, it would never change
                if not self._parent(name):
                    notes.append(f"{name!r} is 1 or empty; empty was read as 0.")
            else:
                filler = "its mean" if first else "the earlier log's stand-in"
                notes.append(
                    f"{name!r} lacks a number in {lacking[j]:,} row(s); {filler}, "
                    f"{imputer.statistics_[j]:.4g}, stands in."
                )
        return imputer.transform(X) if lacking.any() else X

    def _one_hot(self, column: pd.Series, dense: bool) -> Any:
        name, (codes, cells) = str(column.name), distinct(column)
        known = self.categories[name]
        if new := set(cells).difference(known, self.ignored.get(name, ())):
            problem = f"is not in the log, which has {listing(known)}. Use one of those."
            refuse(column, np.isin(cells, list(new))[codes], problem)
        values = np.array(cells or known, dtype=object)[:, None]  # each is encoded only once
        if name not in self.one_hot:
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=not dense, dtype=np.int8)
            self.one_hot[name] = encoder.fit(values)
        return self.one_hot[name].transform(values)[codes]

    def _complete(self, frame: pd.DataFrame, nested: list[str]) -> pd.DataFrame:
        """The table with every column that is needed. `rain` may stand for `context.rain`."""
        added, missing = {}, []
        for name in (name for name in (*self.numbers, *self.categories) if name not in frame):
            parent = self._parent(name)
            if parent and parent not in nested and (key := name[len(parent) + 1 :]) in frame:
                added[name] = frame[key]
            elif parent and name in self.gaps and (parent in nested or parent in frame):
                added[name] = np.nan  # no dictionary here has this key
            else:
                missing.append(name)
        if missing:
            raise ValueError(f"the new rows lack the log's columns {listing(missing)}. Add them.")
        return pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1) if added else frame

    def _parent(self, name: str) -> str | None:
        return next((parent for parent in self.nested if name.startswith(f"{parent}.")), None)
