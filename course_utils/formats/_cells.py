"""From cells as people type them to numbers and labels, with errors that say where."""

import re
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd

from course_utils._names import INVISIBLE

MISSING = ("", "na", "n/a", "#n/a", "#div/0!", "nan", "null", "none", "-", "?")
_CURRENCY = re.compile("[$¢£¥\u20a0-\u20bf]")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)? ?%?"
    )
    for mark, group in [(".", ","), (",", ".")]
}


def tidy(cell: object) -> str:
    """A cell's text without stray spaces, in one Unicode spelling."""
    return " ".join(INVISIBLE.sub("", unicodedata.normalize("NFC", str(cell))).split())


def loosely(name: str) -> str:
    """What is left of a name without its letter case, its letters' width and a full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".。")


def refuse(column: pd.Series, bad: np.ndarray, problem: str) -> None:
    """Stop at the first bad cell, if any. The index of a file's table holds line numbers."""
    if not bad.any():
        return
    first, others = int(np.argmax(bad)), int(np.sum(bad)) - 1
    cell = column.iloc[first]
    shown = "an empty cell" if pd.isna(cell) is True or not tidy(cell) else repr(tidy(cell)[:60])
    place = f"{'line' if column.index.name == 'line' else 'row'} {column.index[first]}"
    more = f" (and {others:,} more)" if others else ""
    raise ValueError(f"{place}, column {column.name!r}{more}: {shown} {problem}")


def readings(cell: str) -> dict[str, float]:
    """What the cell means if the decimal mark is a point, and if it is a comma."""
    cell = unicodedata.normalize("NFKC", cell).lower().replace("\N{MINUS SIGN}", "-")
    if _CURRENCY.search(cell):  # -$5, 5 €, and the accountant's ($5)
        cell = re.sub(r"^\((.*)\)$", r"-\1", _CURRENCY.sub("", cell, count=1)).strip()
        cell = re.sub(r"^- +", "-", cell)
    found = {}
    for mark, pattern in _NUMBER.items():
        if pattern.fullmatch(cell):
            value = float(re.sub(rf"[^\de+\-{mark}]", "", cell).replace(",", "."))
            found[mark] = value / 100 if cell.endswith("%") else value
    return found


def sign_notes(column: pd.Series) -> list[str]:
    """What became of the signs beside a column's numbers."""
    text = "" if pd.api.types.is_numeric_dtype(column) else "".join(map(str, column.unique()))
    signs = list(dict.fromkeys(_CURRENCY.findall(text)))
    if len(signs) > 1:
        other = np.array([signs[1] in str(cell) for cell in column])
        refuse(column, other, f"is not in {signs[0]}, unlike others. Convert them to one currency.")
    notes = [f"The {sign} signs in {column.name!r} were dropped." for sign in signs]
    return notes + [f"Percentages in {column.name!r} were divided by 100."] * ("%" in text)


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the column's distinct tidied cells; an empty cell is ''."""
    codes, cells = pd.factorize(column)
    cells = [*cells, ""] if (codes < 0).any() else list(cells)  # an empty cell has the code -1
    # pandas turns a column of whole numbers into floats as soon as one is missing.
    texts = [re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(c)) for c in cells]
    merged, texts = pd.factorize(np.array(texts, dtype=object))
    return merged[codes], list(texts)


def parse_numbers(column: pd.Series, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The column's values (NaN where there is none), and which cells hold other text."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return values, np.isinf(values)
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    texts = ["" if pd.isna(cell) else tidy(cell) for cell in cells]
    options = [  # a number among text is in no doubt
        dict.fromkeys(".,", float(cell)) if isinstance(cell, float | Decimal) else readings(text)
        for cell, text in zip(cells, texts, strict=True)
    ]
    # The column's own clear cells, such as 0,25, settle its doubtful ones, such as 1,250.
    marks = {next(iter(option)) for option in options if len(option) == 1}
    mark = decimal if not marks else marks.pop() if len(marks) == 1 else None
    values = np.full(len(texts), np.nan)
    for i, (text, option) in enumerate(zip(texts, options, strict=True)):
        if len(option) == 2 and option["."] != option[","] and text and mark is None:
            doubt = f"could be {option['.']:g} or {option[',']:g}. Write the numbers with one"
            refuse(column, codes == i, f"{doubt} decimal mark and no thousands separator.")
        if option:
            values[i] = option.get(mark or ".", next(iter(option.values())))
        elif text.lower() in ("true", "false"):
            values[i] = text.lower() == "true"
    is_text = ~np.isfinite(values) & ~np.isin([text.lower() for text in texts], MISSING)
    return values[codes], is_text[codes]
