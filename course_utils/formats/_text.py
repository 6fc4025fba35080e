"""From a file on disk to text, and from JSON text to a table."""

import gzip
import json
import re
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
from bs4.dammit import UnicodeDammit

MAX_BYTES = 500_000_000  # unpacked; reading takes several times this much memory
_VOWPAL = {"_label_cost", "_label_Action", "_labelIndex", "_label_probability", "_multi"}


class TooLarge(ValueError):
    """The file is sound, but beyond a limit."""


def limit(size: int, most: int, millions: str) -> None:
    if size > most:
        raise TooLarge(
            f"it holds more than {most / 1e6:g} {millions}, the limit. Save a sample of its rows, "
            "or load the rows and columns that you need with pandas and call from_dataframe."
        )


def read_text(path: Path) -> tuple[str, list[str]]:
    """The file's text with plain line ends, and notes on how it was read."""
    limit(path.stat().st_size, MAX_BYTES, "MB of text")
    if (data := path.read_bytes()).startswith(b"\x1f\x8b"):
        try:
            with gzip.open(path) as file:
                data = file.read(MAX_BYTES + 1)  # no further: a small archive can be huge inside
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"the gzip file is damaged ({error}). Copy it again.") from None
        limit(len(data), MAX_BYTES, "MB of text")
    decoded = UnicodeDammit(data or b" ", user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or " ", decoded.original_encoding
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} holds a NUL byte, so this is not plain text. A workbook's name must end "
            "in .xlsx, and a Parquet file's in .parquet. Save anything else as CSV in UTF-8."
        )
    if decoded.contains_replacement_characters:
        raise ValueError("the text is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if text.isspace():
        raise ValueError("the file is empty, or has only blank lines. Export the log again.")
    return text, [] if encoding == "utf-8" else [f"The text was read as {encoding}."]


def read_json(text: str) -> pd.DataFrame:
    """One object a line, or one array of them. The index holds the file's line numbers."""
    if re.match(r"\s*\[", text):
        events, place = dict(enumerate(_load(text, 1))), "row"
    else:
        lines = enumerate(text.split("\n"), start=1)
        events, place = {i: _load(line, i) for i, line in lines if line.strip()}, "line"
    for number, event in events.items():
        if not isinstance(event, dict):
            raise ValueError(f"{place} {number} is no object. Write each event as {{...}}.")
        if not _VOWPAL.isdisjoint(event):
            raise ValueError(
                "this is Vowpal Wabbit's DSJSON, which is not supported: its actions can change "
                "between events. If yours do not, write objects with action, cost and probability."
            )
    return pd.DataFrame(list(events.values()), index=pd.Index(list(events), name=place))


def _load(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line, cause = line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "too deep")
        raise ValueError(
            f"line {line} is not valid JSON ({cause}). Write an object a line."
        ) from None
