"""Which columns of a table are numbers, which are categories, and which are best left out."""

import re

import numpy as np
import pandas as pd

from course_utils.formats._cells import parse_numbers, tidy

_MAX_CATEGORIES = 1000  # a text column with more is taken for an identifier
_MAX_CODES = 50  # and so is a column of numbers with more, if it is called one: user_id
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


def kind_of(column: pd.Series, categorical: bool, chosen: bool, decimal: str | None) -> str:
    """Either "number" or "category" or, unless the user has `chosen` it, why to leave it out."""
    sample = column.iloc[:: len(column) // 1000 + 1].dropna()  # enough to tell its kind
    if len(sample) < 100:
        sample = column.dropna()
    if not categorical:
        values, is_text = parse_numbers(sample, decimal)
        if len(values := values[np.isfinite(values)]) >= max(1, is_text.sum()):
            return "number" if chosen else _kind_of_numbers(column, sample, values)
    return "category" if chosen else _kind_of_text(column, sample, categorical)


def _kind_of_numbers(column: pd.Series, sample: pd.Series, values: np.ndarray) -> str:
    # The years 2001 to 2039, in seconds or in thousandths, millionths or billionths of one.
    if any(((values > 1e9 * unit) & (values < 2.2e9 * unit)).all() for unit in 1e3 ** np.arange(4)):
        return "it holds Unix times. List it under `context` to keep it"
    if not _ID.fullmatch(str(column.name)) or (values % 1).any():
        return "number"
    if column.nunique() > min(_MAX_CODES, 0.9 * len(column)):
        return "it holds identifiers. List it under `context` to keep it"
    return _kind_of_text(column, sample, categorical=False)


def _kind_of_text(column: pd.Series, sample: pd.Series, categorical: bool) -> str:
    if all(_DATE.match(tidy(cell)) for cell in sample):
        return "it holds dates" if len(sample) else "it is empty"
    if (count := column.nunique()) > min(_MAX_CATEGORIES, max(20, 0.9 * len(column))):
        return f"its {count:,} values look like identifiers"
    if len(column) > 20 and count == 1 and column.count() == 1:
        return "it is filled in on one row only"
    return "it never changes" if count == 1 and not (categorical or column.hasnans) else "category"
