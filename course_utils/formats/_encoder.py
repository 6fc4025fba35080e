"""From the context columns of a table to a matrix, the same way for new rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course_utils._checks import listing
from course_utils._names import column_key
from course_utils.formats._cells import (
    distinct,
    parse_numbers,
    refuse,
    tidy,
    unit_notes,
)
from course_utils.formats._columns import flatten

_MAX_CATEGORIES = 1000  # a text column with more is taken for an identifier
_MAX_CODES = 50  # and so is a column of numbers with more, if it is called one: user_id
_MAX_DENSE = 100  # with more categories than this in all, the matrix is sparse
_ID = re.compile(r"(.+[_.]|user|customer|client|session|order|event|visitor|request)id|id_.+")
_DATE = re.compile(
    r"""([^\W\d]+\.?,?[ ])?                                     # Friday,
    ( \d{4}[-/.]\d\d?[-/.]\d                                    # 2024-03-01
    | \d\d?[-/]\d\d?[-/]\d\d | \d\d?\.[ ]?\d\d?\.[ ]?\d{4}      # 3/1/24 and 1.3.2024
    | [0-3]\d\.[01]\d\.\d\d\b                                   # 01.03.24, but not version 1.10.12
    | \d\d?(\.?[ ]|[-/.])[^\W\d]{3,9}\.?,?[-/. ]\d\d            # 1 Mar 2024
    | [^\W\d]{3,9}\.?[ ]\d\d?(st|nd|rd|th)?,?[ ]([\d:]+[ ])?\d{4}  # Mar 01, 2024
    )""",
    re.VERBOSE,
)


@dataclass
class ColumnEncoder:
    """A number stays a number; each category becomes a column of 0 and 1."""

    decimal: str | None = None
    roles: dict[str, str] = field(default_factory=dict)  # the columns of action, loss, ...
    nested: list[str] = field(default_factory=list)  # columns of dictionaries or lists
    means: dict[str, float] = field(default_factory=dict)  # stand in for missing numbers
    categories: dict[str, list[str]] = field(default_factory=dict)
    gaps: set[str] = field(default_factory=set)  # columns that were empty on some row
    ignored: dict[str, list[str]] = field(default_factory=dict)  # a later file's new categories

    ignores_new = False

    def learn(self, column: pd.Series, categorical: bool, chosen: bool) -> list[str]:
        """Take in one column, and return what the user should know about how it was treated."""
        name = str(column.name)
        if column.hasnans:
            self.gaps.add(name)
        sample = column.iloc[:: len(column) // 1000 + 1].dropna()  # enough to tell its kind
        if len(sample) < 100:
            sample = column.dropna()
        if not categorical:
            values, is_text = parse_numbers(sample, self.decimal)
            if len(values := values[np.isfinite(values)]) >= max(1, is_text.sum()):
                if not chosen and (reason := _no_amount(column, values)):
                    return [f"{name!r} was left out: {reason}. List it under `context` to keep it."]
                if chosen or not _is_code(column, values):
                    return self._learn_numbers(column)
        if not chosen:
            if all(_DATE.match(tidy(cell)) for cell in sample):
                return [
                    f"{name!r} was left out: it {'holds dates' if len(sample) else 'is empty'}."
                ]
            count = column.nunique()
            if count > min(_MAX_CATEGORIES, max(20, 0.9 * len(column))):
                return [f"{name!r} was left out: its {count:,} values look like identifiers."]
            if column.count() == 1 and len(column) > 20:
                return [f"{name!r} was left out: it is filled in on one row only."]
            if count == 1 and not categorical and not column.hasnans:
                return [f"{name!r} was left out: it never changes."]
        self.categories[name] = cells = sorted(distinct(column)[1])
        if len({cell.casefold() for cell in cells}) < len(cells):
            return [f"{name!r} has categories that differ only in letter case; they stay apart."]
        return []

    def _learn_numbers(self, column: pd.Series) -> list[str]:
        values, _ = parse_numbers(column, self.decimal)
        name, known = str(column.name), np.isfinite(values)
        self.means[name] = float(values.mean(where=known))
        if not known.all() and (values[known] == 1).all():  # with the mean, it would never change
            self.means[name] = 0.0
            return [] if self._parent(name) else [f"{name!r} is 1 or empty; empty was read as 0."]
        return self._number_notes(column, known, "its mean")

    def _number_notes(self, column: pd.Series, known: np.ndarray, filler: str) -> list[str]:
        lacking = f"{column.name!r} lacks a number in {np.sum(~known):,} row(s)"
        filled = f"{lacking}; {filler}, {self.means[str(column.name)]:.4g}, stands in."
        return [filled] * (not known.all()) + unit_notes(column)

    def for_later(
        self, frame: pd.DataFrame, decimal: str | None, nested: list[str]
    ) -> tuple["ColumnEncoder", list[str]]:
        """The same features for a later table, and notes on what it has that this one lacked."""
        later, notes = replace(self, decimal=decimal, ignored={}), []
        frame = self._complete(frame, nested)
        for name in self.means:
            known = np.isfinite(parse_numbers(frame[name], decimal)[0])
            notes += self._number_notes(frame[name], known, "the earlier log's stand-in")
        for name, cells in self.categories.items():
            codes, seen = distinct(frame[name])
            if (is_new := pd.Index(cells).get_indexer(seen) < 0).any():
                later.ignored[name] = new = [seen[j] for j in np.flatnonzero(is_new)]
                notes.append(
                    f"{name!r} has the new value(s) {listing(new)} in {is_new[codes].sum():,} "
                    "row(s). There, each of its features is 0."
                )
        return later, notes

    @property
    def feature_names(self) -> list[str]:
        pairs = (f"{name}={cell}" for name, cells in self.categories.items() for cell in cells)
        return [*self.means, *pairs]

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
        return self.encode(*flatten(frame, keep={*others, *self.categories}))

    def encode(self, frame: pd.DataFrame, nested: list[str]) -> Any:
        """The matrix for what `flatten` returns."""
        frame = self._complete(frame, nested)
        n, n_numbers, width = len(frame), len(self.means), len(self.feature_names)
        dense = width - n_numbers <= _MAX_DENSE
        X = np.zeros((n, width if dense else n_numbers), order="F")
        for j, (name, mean) in enumerate(self.means.items()):
            X[:, j], is_text = parse_numbers(frame[name], self.decimal)
            if is_text.any():
                problem = "is not a finite number, unlike the rest of its column. Correct it, or"
                refuse(frame[name], is_text, f"{problem} list the column under `categorical`.")
            X[np.isnan(X[:, j]), j] = mean

        blocks, start = [], n_numbers
        for name, known in self.categories.items():
            codes, cells = distinct(frame[name])
            places = pd.Index([*known, *self.ignored.get(name, ())]).get_indexer(cells)[codes]
            if (places < 0).any():
                problem = f"is not in the log, which has {listing(known)}. Use one of those."
                refuse(frame[name], places < 0, problem)
            if dense:
                (rows,) = np.nonzero(places < len(known))
                X[rows, start + places[rows]] = 1
            else:
                unit = sparse.eye_array(len(known) + 1, len(known), format="csr")  # ends in zeros
                blocks.append(unit[np.minimum(places, len(known))])
            start += len(known)
        return X if dense else sparse.hstack([sparse.csr_array(X), *blocks], format="csr")

    def _complete(self, frame: pd.DataFrame, nested: list[str]) -> pd.DataFrame:
        """The table with every column that is needed. `rain` may stand for `context.rain`."""
        added, missing = {}, []
        for name in (name for name in (*self.means, *self.categories) if name not in frame):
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


def _no_amount(column: pd.Series, values: np.ndarray) -> str | None:
    """Why a column of numbers says nothing of the case at hand, if it seems not to."""
    # The years 2001 to 2039, in seconds or in thousandths, millionths or billionths of one.
    if any(((values > 1e9 * unit) & (values < 2.2e9 * unit)).all() for unit in 1e3 ** np.arange(4)):
        return "it holds Unix times"
    if _is_code(column, values) and column.nunique() > min(_MAX_CODES, 0.9 * len(column)):
        return "it holds identifiers"
    return None


def _is_code(column: pd.Series, values: np.ndarray) -> bool:
    return bool(_ID.fullmatch(str(column.name))) and not (values % 1).any()
