"""From CSV or TSV text to a table whose index holds the file's line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

import pandas as pd

from ._cells import readings, tidy
from ._named_log import Options, keys
from ._who_and_when import rank

_HEAD = 200  # lines examined for the header, the separator and the decimal mark


def head(text: str) -> list[str]:
    """The first lines, without splitting a huge file."""
    return text[:2_000_000].split("\n", _HEAD)[:_HEAD]


def each_line(text: str) -> Iterator[str]:
    """The lines with their ends, one at a time: a list or a StringIO would copy them all."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def find_header(lines: list[str], options: Options) -> tuple[int, str, bool]:
    """The first line, and the separator, that name the most roles; and whether that is enough."""
    groups = ["action", "event"], ["loss", "reward"], ["propensity"]
    roles = [options.names_for(*group) for group in groups]

    def score(place: tuple[int, str]) -> tuple[int, int]:
        names = keys(_split(lines[place[0]], place[1]))
        return sum(not role.isdisjoint(names) for role in roles), len(names)

    best = max(product(range(len(lines)), ",;\t|"), key=score)
    return *best, score(best)[0] >= 2


def read_table(text: str, start: int, sep: str, options: Options, notes: list[str]) -> tuple:
    """The table headed by line `start` (from 0), and its decimal mark if that is known."""
    header, *sample = (_split(line, sep) for line in head(text)[start:])
    header += [""] * any(row[len(header) :] == [""] for row in sample)  # rows end in a separator
    ways = (readings(cell) for row in sample for cell in row if {*".,"} & {*cell})
    votes = Counter(mark for way in ways if len(way) == 1 for mark in way)
    decimal = votes.most_common(1)[0][0] if votes else None
    # In a label, 007 is not 7, unless the earlier table's labels were read as numbers.
    labels = {*options.names_for("action", "unit", "event", "chosen"), *keys(options.categorical)}
    for key, cells in options.earlier_columns("categories").items():
        if not all(re.fullmatch(r"0?|[1-9]\d*", cell) for cell in cells):
            labels.add(key)
    as_text = {j: str for j, key in enumerate(keys(header)) if key in labels or rank(key) == 0}
    body = b"".join(text.encode().split(b"\n", start + 1)[start + 1 :])
    try:
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=sep,
            names=range(len(header)),
            decimal=decimal or ".",
            # With no clue to the decimal mark, 1.250 must not pass for 1.25 unexamined.
            dtype=as_text if decimal or sep == "," else str,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,  # "None" and "NA" are good names for an action
            na_values=[""],
            low_memory=False,
        ).set_axis(header, axis="columns")
    except pd.errors.ParserError as error:
        _line_numbers(text, start, sep, len(header))  # names the line, if it can
        raise ValueError(f"the table cannot be read: {error}") from None
    empty = frame.iloc[:, 1:].isna().all(axis=1).to_numpy(copy=True)
    empty[empty] = [not tidy(cell) for cell in frame.iloc[empty, 0]]
    # A cell may span lines, or a row may be too short or too long, which pandas does not mention.
    all_filled = (frame.iloc[:, -1].notna() | empty).all()
    plain = len(frame) == body.count(b"\n") + (not body.endswith(b"\n"))
    plain &= max(map(len, sample), default=0) <= len(header) and all_filled
    lines = range(start + 2, start + 2 + len(frame))
    frame.index = pd.Index(lines if plain else _line_numbers(text, start, sep, len(header)))
    notes += [f"The header is on line {start + 1}; what is above it was skipped."] * (start > 0)
    notes += ["Numbers were read with a decimal comma."] * (decimal == ",")
    notes += [f"Empty rows skipped: {empty.sum():,}."] * bool(empty.any())
    return (frame[~empty] if empty.any() else frame).rename_axis("line"), decimal


def _split(line: str, sep: str) -> list[str]:
    with suppress(csv.Error):  # a line too long to be a row
        return next(csv.reader([line], delimiter=sep, skipinitialspace=True))
    return []


def _line_numbers(text: str, start: int, sep: str, width: int) -> list[int]:
    """The line on which each row starts. Refuses a row that does not fit the header."""
    rows = csv.reader(islice(each_line(text), start, None), delimiter=sep, skipinitialspace=True)
    named, numbers = max(i for i, name in enumerate(next(rows)) if name.strip()) + 1, [start + 2]
    try:
        for row in rows:
            if len(row) > width or (len(row) < named and "".join(row).strip()):
                raise ValueError(
                    f"line {numbers[-1]} has {len(row)} cell(s), but the header has {named}. Look "
                    f"for a missing cell, a stray quote, or a {sep!r} in a cell without quotes."
                )
            numbers.append(start + rows.line_num + 1)
    except csv.Error:
        raise ValueError(f"line {numbers[-1]} opens a quote that never closes.") from None
    return numbers[:-1]
