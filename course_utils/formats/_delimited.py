"""From CSV or TSV text to a table whose index holds the file's line numbers."""

import csv
import io
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from course_utils._names import column_key
from course_utils.formats._cells import readings, tidy

_HEAD = 200  # lines examined for the header, the separator and the decimal mark


def head(text: str) -> list[str]:
    """The first lines, without splitting a huge file."""
    return [line.rstrip("\n") for line in islice(io.StringIO(text[:2_000_000]), _HEAD)]


def find_header(lines: list[str], roles: list[set[str]]) -> tuple[int, str, int]:
    """The first line, and the separator, that name the most of the roles; and how many."""

    def score(line: str, separator: str) -> tuple[int, int]:
        keys = [column_key(cell) for cell in _split(line, separator)]
        named = sum(not role.isdisjoint(keys) for role in roles)
        return named, len(keys)

    number, separator = max(
        ((number, separator) for number in range(len(lines)) for separator in ",;\t|"),
        key=lambda pair: score(lines[pair[0]], pair[1]),
    )
    return number, separator, score(lines[number], separator)[0]


def read_table(
    text: str, start: int, separator: str, as_text: set[str]
) -> tuple[pd.DataFrame, str | None, list[str]]:
    """The table headed by line `start` (from 0), its decimal mark if known, and notes."""
    header, *sample = (_split(line, separator) for line in head(text)[start:])
    if any(row[len(header) :] == [""] for row in sample):
        header.append("")  # rows that end in a separator
    options = (readings(tidy(cell)) for row in sample for cell in row if {*".,"} & {*cell})
    votes = Counter(mark for option in options if len(option) == 1 for mark in option)
    decimal = votes.most_common(1)[0][0] if votes else None
    labels = [i for i, name in enumerate(header) if column_key(name) in as_text]  # 007 is not 7
    offset = sum(len(line.encode()) + 1 for line in head(text)[: start + 1])
    data = text.encode()
    body = io.BytesIO(data)
    body.seek(offset)

    try:
        frame = pd.read_csv(
            body,
            sep=separator,
            names=range(len(header)),
            decimal=decimal or ".",
            # With no clue to the decimal mark, 1.250 must not pass for 1.25 unexamined.
            dtype=dict.fromkeys(labels, object) if decimal or separator == "," else str,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,  # "None" and "NA" are good names for an action
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        _line_numbers(text, start, separator, len(header))  # names the line, if it can
        raise ValueError(f"the table cannot be read: {error}") from None

    n_lines = data.count(b"\n", offset) + (not data.endswith(b"\n"))
    empty = _empty_rows(frame)
    if (
        len(frame) == n_lines
        and isinstance(frame.index, pd.RangeIndex)
        and all(len(row) <= len(header) for row in sample)
        and (frame.iloc[:, -1].notna() | empty).all()
    ):
        frame.index = pd.RangeIndex(start + 2, start + 2 + len(frame), name="line")
    else:  # a cell may span lines, or a row may be short, which pandas does not mention
        frame.index = pd.Index(_line_numbers(text, start, separator, len(header)), name="line")
    frame.columns = pd.Index(header)

    notes = [f"The header is on line {start + 1}; what is above it was skipped."] if start else []
    if decimal == ",":
        notes.append("Numbers were read with a decimal comma.")
    if empty.any():
        notes.append(f"Empty rows skipped: {empty.sum():,}.")
        frame = frame[~empty]
    return frame, decimal, notes


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a line too long to be a row
        return []


def _empty_rows(frame: pd.DataFrame) -> np.ndarray:
    rows = np.arange(len(frame))
    for j in reversed(range(frame.shape[1])):
        cells = frame.iloc[rows, j]
        if j == 0:  # a line of tabs or spaces lands in the first column
            cells = cells.mask(cells.astype(str).str.isspace().fillna(False))
        rows = rows[cells.isna().to_numpy()]
    return np.isin(np.arange(len(frame)), rows)


def _line_numbers(text: str, start: int, separator: str, width: int) -> list[int]:
    """The line on which each row starts. Refuses a row that does not fit the header."""
    lines = islice(io.StringIO(text), start, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    n_named = max(i for i, name in enumerate(next(reader)) if name.strip()) + 1
    numbers = [start + 2]
    try:
        for row in reader:
            if len(row) > width or (len(row) < n_named and "".join(row).strip()):
                raise ValueError(
                    f"line {numbers[-1]} has {len(row)} cell(s), but the header has {n_named}. "
                    f"Look for a missing cell, a stray quote, or a {separator!r} inside a cell "
                    "that is not in quotes."
                )
            numbers.append(start + reader.line_num + 1)
    except csv.Error:
        raise ValueError(f"line {numbers[-1]} opens a quote that never closes.") from None
    return numbers[:-1]
