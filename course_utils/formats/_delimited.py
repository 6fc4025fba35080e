"""From CSV or TSV text to a table whose index holds the file's line numbers."""

import csv
import io
import re
from collections import Counter
from itertools import islice, product

import pandas as pd

from course_utils.formats._cells import readings, tidy
from course_utils.formats._options import Options, keys
from course_utils.formats._units import rank

_HEAD = 200  # lines examined for the header, the separator and the decimal mark


def head(text: str) -> list[str]:
    """The first lines, without splitting a huge file."""
    return [line.rstrip("\n") for line in islice(io.StringIO(text[:2_000_000]), _HEAD)]


def find_header(lines: list[str], options: Options) -> tuple[int, str, bool]:
    """The first line, and the separator, that name the most roles; and whether that is enough."""
    roles = [options.names_for(*r) for r in (["action"], ["loss", "reward"], ["propensity"])]

    def score(place: tuple[int, str]) -> tuple[int, int]:
        names = keys(_split(lines[place[0]], place[1]))
        return sum(not role.isdisjoint(names) for role in roles), len(names)

    best = max(product(range(len(lines)), ",;\t|"), key=score)
    return *best, score(best)[0] >= 2


def read_table(
    text: str, start: int, separator: str, options: Options, notes: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """The table headed by line `start` (from 0), and its decimal mark if that is known."""
    header, *sample = (_split(line, separator) for line in head(text)[start:])
    if any(row[len(header) :] == [""] for row in sample):
        header.append("")  # rows that end in a separator
    ways = (readings(tidy(cell)) for row in sample for cell in row if {*".,"} & {*cell})
    votes = Counter(mark for way in ways if len(way) == 1 for mark in way)
    decimal = votes.most_common(1)[0][0] if votes else None
    # In a label, 007 is not 7, unless the earlier table's labels were read as numbers.
    labels = {*options.names_for("action", "unit"), *keys(options.categorical)}
    for key, cells in options.earlier("categories").items():
        labels |= {key} if any(not re.fullmatch(r"0?|[1-9]\d*", cell) for cell in cells) else set()
    as_text = {j: str for j, key in enumerate(keys(header)) if key in labels or rank(key) == 0}
    body = b"".join(text.encode().split(b"\n", start + 1)[start + 1 :])
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            names=range(len(header)),
            decimal=decimal or ".",
            # With no clue to the decimal mark, 1.250 must not pass for 1.25 unexamined.
            dtype=as_text if decimal or separator == "," else str,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,  # "None" and "NA" are good names for an action
            na_values=[""],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        _line_numbers(text, start, separator, len(header))  # names the line, if it can
        raise ValueError(f"the table cannot be read: {error}") from None

    empty = frame.iloc[:, 1:].isna().all(axis=1).to_numpy(copy=True)
    empty[empty] = [pd.isna(cell) or not tidy(cell) for cell in frame.iloc[empty, 0]]  # or spaces
    if (
        len(frame) == body.count(b"\n") + (not body.endswith(b"\n"))
        and isinstance(frame.index, pd.RangeIndex)
        and all(len(row) <= len(header) for row in sample)
        and (frame.iloc[:, -1].notna() | empty).all()
    ):
        frame.index = pd.RangeIndex(start + 2, start + 2 + len(frame), name="line")
    else:  # a cell may span lines, or a row may be short, which pandas does not mention
        frame.index = pd.Index(_line_numbers(text, start, separator, len(header)), name="line")
    frame.columns = pd.Index(header)

    notes += [f"The header is on line {start + 1}; what is above it was skipped."] * (start > 0)
    notes += ["Numbers were read with a decimal comma."] * (decimal == ",")
    notes += [f"Empty rows skipped: {empty.sum():,}."] * bool(empty.any())
    return frame[~empty] if empty.any() else frame, decimal


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a line too long to be a row
        return []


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
