"""From cells as people type them to numbers and labels, with errors that say where."""

import ast
import json
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Array
from .._names import INVISIBLE, column_key

MISSING = ("", "na", "n/a", "#n/a", "#div/0!", "nan", "null", "none", "-", "?")
_CURRENCY = re.compile("[$¢£¥\u20a0-\u20bf]")
_DIGITS = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[G ']\d{3})+)(?:[M]\d*)?|[M]\d+)(?:e[+-]?\d+)? ?%?"
_NUMBER = {m: re.compile(_DIGITS.replace("M", m).replace("G", g)) for m, g in (".,", ",.")}
_NESTED = dict, list, tuple, set, np.ndarray
_MAX_PARTS = 5000  # of one column, since each part takes memory on every row


def tidy(cell: object) -> str:
    """A cell's text without stray spaces, in one Unicode spelling."""
    text = "" if pd.isna(cell) is True else unicodedata.normalize("NFC", str(cell))
    return " ".join(INVISIBLE.sub("", text).split())


def loosely(name: str) -> str:
    """What is left of a name without its letter case, its letters' width and a full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".。")


def refuse(column: pd.Series, bad: Any, problem: str) -> None:
    """Stop at the first bad cell, if any. The index of a file's table holds line numbers."""
    if len(rows := np.flatnonzero(bad)):
        shown = repr(text[:60]) if (text := tidy(column.iloc[rows[0]])) else "an empty cell"
        place = f"{'line' if column.index.name == 'line' else 'row'} {column.index[rows[0]]}"
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        raise ValueError(f"{place}, column {column.name!r}{more}: {shown} {problem}")


def distinct(column: pd.Series) -> tuple[Array, list[str]]:
    """Each row's index into the column's distinct tidied cells; an empty cell is ''."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    texts = [re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(cell)) for cell in cells]
    merged, texts = pd.factorize(np.array(texts, dtype=object))
    return merged[codes], list(texts)


def readings(cell: Any) -> dict[str, float]:
    """What the cell means if the decimal mark is a point, and if it is a comma."""
    text = unicodedata.normalize("NFKC", tidy(cell)).lower().replace("\N{MINUS SIGN}", "-")
    if isinstance(cell, float | Decimal) or text in ("true", "false"):
        return dict.fromkeys(".,", float({"true": 1, "false": 0}.get(text, cell)))
    if _CURRENCY.search(text):  # -$5, 5 €, and the accountant's ($5)
        text = re.sub(r"^\( ?(.*)\)$|^- +", r"-\1", _CURRENCY.sub("", text, count=1).strip())
    marks = (mark for mark, number in _NUMBER.items() if number.fullmatch(text))
    scale = 100 if text.endswith("%") else 1
    return {m: float(re.sub(rf"[^\de+\-{m}]", "", text).replace(",", ".")) / scale for m in marks}


def parse_numbers(column: pd.Series, decimal: str | None, notes: list[str]) -> tuple[Array, Array]:
    """The column's values (NaN where there is none), and which cells hold other text."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return values, np.isinf(values)
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    ways = [readings(cell) for cell in cells]
    # The column's own clear cells, such as 0,25, settle its doubtful ones, such as 1,250.
    marks = [*{mark for way in ways if len(way) == 1 for mark in way}] or [decimal or ""]
    mark, values = marks[0] if len(marks) == 1 else "", np.full(len(ways), np.nan)
    for i, way in enumerate(ways):
        if not mark and len(way) == 2 and abs(way["."] - way[","]) > 0:
            doubt = f"could be {way['.']:g} or {way[',']:g}. Write the numbers with one decimal"
            refuse(column, codes == i, f"{doubt} mark and no thousands separator.")
        values[i] = way.get(mark or ".", next(iter(way.values()), np.nan))
    text = "".join(str(cell) for cell, way in zip(cells, ways, strict=True) if way)
    for sign in (signs := list(dict.fromkeys(_CURRENCY.findall(text))))[::-1]:
        other = sign != signs[0] and [sign in str(cell) for cell in column]
        refuse(column, other, f"is not in {signs[0]}, unlike others. Convert them to one currency.")
        notes.append(f"The {sign} signs in {column.name!r} were dropped.")
    notes += [f"Percentages in {column.name!r} were divided by 100."] * ("%" in text)
    is_text = ~np.isfinite(values) & ~np.isin([tidy(cell).lower() for cell in cells], MISSING)
    return values[codes], is_text[codes]


def flatten(frame: pd.DataFrame, keep: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The table with tidy names, and the names of the columns that held dictionaries or lists.

    Those are spread out, unless in `keep`: `user` becomes `user.age` and `user.city`.
    """
    keys = [column_key(name) or f"unnamed_{j + 1}" for j, name in enumerate(frame.columns)]
    frame, parts = frame.set_axis(keys, axis="columns"), {}
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"two columns are called {twice[0]!r}. Rename one.")
    for key, cells in frame.select_dtypes(exclude="number").dropna(axis=1, how="all").items():
        if key not in keep and isinstance(_parse(cells.iloc[cells.notna().argmax()]), _NESTED):
            parts[key] = _spread(cells)
        elif pd.api.types.infer_dtype(cells).startswith("mixed"):
            frame[key] = cells.map(lambda cell: str(cell) if isinstance(cell, _NESTED) else cell)
    if not parts:
        return frame, []
    frame, deeper = flatten(pd.concat([parts.get(k, frame[k]) for k in keys], axis=1), keep)
    return frame, [*parts, *deeper]


def _spread(column: pd.Series) -> pd.DataFrame:
    rows: list[Any] = [{} if pd.isna(cell) is True else _parse(cell) for cell in column]
    problem = "is no dictionary or list, unlike the first. Correct it, or list the column under"
    refuse(column, [not isinstance(row, _NESTED) for row in rows], f"{problem} `categorical`.")
    for i, row in enumerate(rows):
        if not isinstance(row, dict):  # words are tags, and anything else is known by its place
            tags = all(isinstance(each, str) for each in row)
            rows[i] = dict.fromkeys(sorted(row), 1) if tags else dict(enumerate(row))
    if len(names := set().union(*rows)) > _MAX_PARTS:
        raise ValueError(f"{column.name!r} has {len(names):,} parts. Keep {_MAX_PARTS:,} at most.")
    return pd.DataFrame(rows, index=column.index).add_prefix(f"{column.name}.")


def _parse(cell: Any) -> Any:
    """A dictionary or a list as JSON, Python or NumPy prints it. Other cells stay as they are."""
    if isinstance(cell, str) and (text := cell.strip())[:1] + text[-1:] in ("{}", "[]"):
        for read in json.loads, ast.literal_eval, lambda t: [*map(float, t[1:-1].split())]:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(text)
    return cell
