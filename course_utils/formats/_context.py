"""From the context columns of a table to a matrix, the same way for new rows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import dense, row_blocks
from .._candidates import Candidates
from .._checks import Array, listing
from .._names import GAP, column_key
from ._cells import distinct, flatten, loosely, parse_numbers, refuse, tidy
from ._events import Events
from ._named_log import USUAL_NAMES, keys, numbered
from ._who_and_when import DATE, MAX_CODES, rank

_SAMPLE = 1000  # so many cells tell a column's kind
_FEW = 20  # so few values never mark a column as an identifier
_MAX_CATEGORIES = 1000  # a text column with more is taken for an identifier
_MAX_DENSE = 100  # with more categories than this in all, the matrix is sparse
_MAX_DENSE_PAIRS = 25  # fewer for the candidates, whose matrix has many times the rows
_SLIGHT = "letter case, width or a full stop"
_IF_TIME = "If they say when each row happened, name it with `time`"
_SLOTS = ("position", "slot")
# A second outcome would tell the policy the future, and a row number tells it nothing.
_RESERVED = {"id", "index", "row", "timestamp", "date"}.union(
    USUAL_NAMES["loss"], USUAL_NAMES["reward"], USUAL_NAMES["propensity"]
)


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
    ignores_new: bool = False  # True of the candidates' features, since new ones keep coming

    def fit(
        self, frame: Any, origin: list[str], codes: list[str], listed: Any, notes: list
    ) -> None:
        """Choose the features, unless they are `listed`. `origin` says who and when."""
        option = "action_features" if self.ignores_new else "context"
        unfit = {*_RESERVED, *origin, *frame.filter(regex="^unnamed")}.difference(codes)
        chosen = [key for key in frame if key not in unfit] if listed is None else listed
        for key in chosen:
            is_code = key in codes or key in _SLOTS or frame[key].dtype == "category"
            kind = _kind(frame[key], is_code, key in codes or listed is not None, self.decimal)
            if kind == "number":
                self.numbers[key] = np.nan
            elif kind == "category":
                self.categories[key] = cells = sorted(distinct(frame[key])[1])
                if any(twins := pd.Index(map(loosely, cells)).duplicated(keep=False)):
                    alike = listing(np.array(cells)[twins].tolist())
                    notes.append(f"In {key!r}, {alike} differ only in {_SLIGHT}. They stay apart.")
            else:
                notes.append(f"{key!r} was left out: {kind.format(option)}.")
        self.gaps = {key for key in chosen if frame[key].hasnans}
        title = option.replace("_", " ").capitalize()
        for kind, names in ("numbers", self.numbers), ("categories", self.categories):
            notes += [f"{title}, as {kind}: {listing(names, 5)}."] * bool(names)
        if not (self.columns or "event" in self.roles):
            notes.append("There is no context, so a policy must treat every row alike.")
        if unused := [k for k in frame if k not in chosen + origin and frame[k].notna().any()]:
            notes.append(f"Columns not used: {listing(unused)}.")
        for slot in (key for key in frame if key in _SLOTS and not self.ignores_new):
            fate = "kept as context" if slot in chosen else "left out, so all slots are pooled"
            notes.append(f"{slot!r} was {fate}: each row is one item in one slot.")

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories]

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
        if odd := ({*self.numbers} ^ {*other.numbers}) | ({*self.categories} ^ {*other.categories}):
            remedy = "Read the files with the same `context` and `categorical`."
            raise ValueError(f"logs: {listing(odd)} must be in each, and of one kind. {remedy}")
        new = {key: other.numbers[key] for key in other.flagged if key not in self.flagged}
        both = {key: sorted({*x, *other.categories[key]}) for key, x in self.categories.items()}
        united = replace(self, numbers=self.numbers | new, flagged=[*self.flagged, *new])
        return replace(united, categories=both, gaps=self.gaps | other.gaps)

    def transform(self, rows: Any) -> Any:
        """The matrix for one dictionary, a DataFrame, or anything that pandas makes one from."""
        return self.encode(*self._table(rows, self.categories), notes=[])

    def events(self, rows: Any, of_actions: Any) -> tuple[Any, Candidates]:
        frame, nested = self._table(rows, self.categories | of_actions.categories)
        for key in filter(None, (self.roles["event"], self.roles["action"])):
            self._column(frame, nested, key)  # which refuses rows that lack it
        events = Events(frame, self.roles["event"])
        events.refuse_absent([*self.columns, *of_actions.columns])
        contexts = events.shared([key for key in frame if key in self.columns])
        F, labels = of_actions.encode(events.frame, nested, []), events.labels(self.roles["action"])
        return self.encode(contexts, nested, []), numbered(F, events.counts, labels)

    def _table(self, rows: Any, whole: Any) -> tuple[pd.DataFrame, list[str]]:
        if isinstance(rows, str):
            raise ValueError("new rows for this log must be a DataFrame, or dictionaries.")
        if isinstance(rows, Mapping | pd.Series):
            plain = (cell for key, cell in rows.items() if column_key(key) not in self.nested)
            rows = [dict(rows)] if all(map(pd.api.types.is_scalar, plain)) else dict(rows)
        others = set(keys((frame := pd.DataFrame(rows)).columns)) - set(self.nested)
        return flatten(frame, keep={*others, *whole})

    def encode(self, frame: Any, nested: list[str], notes: list[str], later: bool = False) -> Any:
        """The matrix for what `flatten` returns. A `later` table may have new categories."""
        X, lacking = np.empty((len(frame), len(self.numbers)), order="F"), {}
        for j, key in enumerate(self.numbers):
            X[:, j], lacking[key] = self._numbers(self._column(frame, nested, key), notes)
        columns = (self._column(frame, nested, key) for key in self.categories)
        blocks = [X, *(lacking[key][:, None] for key in self.flagged)]
        blocks += [self._one_hot(cells, notes, later) for cells in columns]
        most = _MAX_DENSE_PAIRS if self.ignores_new else _MAX_DENSE
        if sum(map(len, self.categories.values())) > most:
            spans = row_blocks(len(X), X.shape[1] + 1, 2**20)  # converting takes far more memory
            parts = ([sparse.csr_array(block[span]) for block in blocks] for span in spans)
            return sparse.vstack([sparse.hstack(part, format="csr") for part in parts])
        return np.vstack([dense(block.T) for block in blocks]).T if blocks[1:] else X

    def _numbers(self, cells: pd.Series, notes: list[str]) -> tuple[Array, Array]:
        key, (values, is_text) = str(cells.name), parse_numbers(cells, self.decimal, notes)
        refuse(cells, is_text, "is no finite number. Correct it, or put it under `categorical`.")
        lacking = np.isnan(values)
        if np.isnan(self.numbers[key]):  # this is the first table
            usual = np.median((known := values[~lacking])[:: len(known) // _SAMPLE + 1])
            # Where most cells are equal, as in a column of 0 and 1, the mean would stand out.
            fill = usual if np.mean(known == usual) > 0.5 else known.mean()
            ticked = lacking.any() and (known == 1).all()  # 1 or nothing is its own flag
            self.numbers[key] = 0.0 if ticked else fill
            self.flagged += [key] * bool(lacking.any() and not ticked)
        if lacking.any() and (key in self.flagged or not key.startswith(tuple(self.nested))):
            flag = f", and the feature {key + GAP!r} marks them" if key in self.flagged else ""
            fate = f"{self.numbers[key]:.4g} stands in{flag}"
            notes.append(f"{key!r} lacks a number in {lacking.sum():,} row(s); {fate}.")
        return np.where(lacking, self.numbers[key], values), lacking

    def _one_hot(self, cells: pd.Series, notes: list[str], later: bool) -> Any:
        key, (codes, seen) = str(cells.name), distinct(cells)
        places = pd.Index(known := self.categories[key]).get_indexer(seen)
        if later and (new := [seen[j] for j in np.flatnonzero(places < 0)]):
            self.ignored[key], rows = new, f"{np.sum(places[codes] < 0):,} row(s)"
            notes.append(f"{key!r} has the new {listing(new)} in {rows}, where its features are 0.")
        strange = (places < 0) & ~pd.Index(seen).isin(self.ignored.get(key, ()))
        if not self.ignores_new:
            refuse(cells, strange[codes], f"is not in the log. Use one of {listing(known)}.")
        one_hot = sparse.eye_array(len(known) + 1, len(known), dtype=np.int8, format="csr")
        return one_hot[places[codes]]  # -1 picks the row of zeros

    def _column(self, frame: pd.DataFrame, nested: list[str], key: str) -> pd.Series:
        """One of the log's columns. `rain` may stand for `context.rain`."""
        parent = next((name for name in self.nested if key.startswith(f"{name}.")), None)
        for name in key, key if parent in nested else key.removeprefix(f"{parent}."):
            if name in frame:
                return frame[name].rename(key)
        if key in self.gaps and (parent in nested or parent in frame):
            return pd.Series(np.nan, frame.index, name=key)  # no dictionary here has this key
        raise ValueError(f"the new rows lack one of the log's columns, {key!r}. Add it.")


def _kind(cells: pd.Series, is_code: bool, listed: bool, decimal: str | None) -> str:
    """Either "number" or "category" or, unless the user has `listed` it, why to leave it out."""
    key, sample = str(cells.name), (known := cells.dropna()).iloc[:: len(known) // _SAMPLE + 1]
    values, is_text = parse_numbers(sample.iloc[: 0 if is_code else None], decimal, [])
    is_number = len(values := values[np.isfinite(values)]) >= max(1, is_text.sum())
    is_id = rank(key) is not None or is_number
    has_codes = re.search("[_.]id$|^id_|code$" if rank(key) is None else "id$", key)
    if is_number and (listed or not has_codes or (values % 1).any()):
        return "number"
    if listed:
        return "category"
    if all(DATE.match(tidy(cell)) for cell in sample):
        return f"it holds dates. {_IF_TIME}" if len(sample) else "it is empty"
    count = cells.nunique()
    if count > min(MAX_CODES if is_id else _MAX_CATEGORIES, max(_FEW, 0.9 * len(cells))):
        return f"its {count:,} values look like identifiers. List it under `{{}}` to keep it"
    if len(cells) > _FEW and len(known) == 1:
        return "it is filled in on one row only"
    return "it never changes" if count == 1 and not (is_code or cells.hasnans) else "category"
