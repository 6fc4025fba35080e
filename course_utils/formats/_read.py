"""Tell which format a file is in, and unpack it within limits: a small file can be huge inside."""

import gzip
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
from bs4.dammit import UnicodeDammit

from ._delimited import find_header, head, read_table
from ._named_log import NamedLog, Options
from ._tables import table_to_log
from ._vowpal import looks_like_vowpal, read_vowpal

MAX_BYTES = 500_000_000  # unpacked; reading takes several times this much memory
MAX_VALUES = 50_000_000  # of Parquet: about as many as the largest text file holds
MAX_WORKBOOK = 100_000_000  # unpacked bytes; less than for text, since it is read cell by cell
MAX_CELLS = 3_000_000  # of a sheet: about as many as the largest workbook holds
_DSJSON = {"_label_cost", "_label_Action", "_labelIndex", "_label_probability", "_multi"}


class _TooLarge(ValueError):
    """The file is sound, but beyond a limit."""


def read_log(path: str | Path, **options: Any) -> NamedLog:
    """Read a CSV, TSV, JSON Lines or Vowpal Wabbit file, gzipped or not, or Parquet or xlsx.

    The log's `notes` say what was decided. Columns with usual names need none of these options:
        action, loss, reward: their columns. Give a loss or a reward, which is negated.
        propensity: its column, or one number, or a dictionary with each action's share.
        unit, time: the columns that say whom a row belongs to and when it happened, or False.
        context, categorical: the columns that a policy may see, and those whose numbers are codes.
        action_names, n_actions: every action, or how many, if some were never logged.
        event: in a table with one row a candidate, the column that groups them. With it,
            chosen: the column that marks the chosen row, unless only that row has an outcome.
            action_features: the columns that describe a candidate.
        like: an earlier log or its policy, whose roles, features and action numbers are kept.
    """
    path = Path(path).expanduser()
    if not (path.is_file() or any(path.glob("*.parquet")) or any(path.glob("*=*/"))):
        raise FileNotFoundError(f"{path} is not a file. Check the name and the folder.")
    try:
        return _read(path, path.suffix.lower(), Options(**options), [])
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _read(path: Path, suffix: str, options: Options, notes: list[str]) -> NamedLog:
    if suffix in (".parquet", ".pq") or path.is_dir():
        return table_to_log(_parquet(path), options, ".", notes)
    text = _workbook(path, options, notes) if suffix in (".xlsx", ".xlsm") else _text(path, notes)
    if not text or text.isspace():
        raise ValueError("the file is empty, or has only blank lines. Export the log again.")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*["\'}]', text):
        return table_to_log(_json(text), options, ".", notes)
    start, separator, is_header = find_header(lines := head(text), options)
    if not is_header and (".vw" in path.suffixes or looks_like_vowpal(lines)):
        return read_vowpal(text, options, notes)
    if not is_header and any(re.fullmatch(r"[-\d.,]+", x) for x in lines[start].split(separator)):
        remedy = "Add a first line that names the columns, such as age,action,reward,propensity."
        raise ValueError(f"there is no header, since line {start + 1} holds numbers. {remedy}")
    frame, decimal = read_table(text, start, separator, options, notes)
    del text
    return table_to_log(frame, options, decimal, notes)


def _text(path: Path, notes: list[str]) -> str:
    _limit(path.stat().st_size, MAX_BYTES, "MB of text")
    if (data := path.read_bytes()).startswith(b"\x1f\x8b"):
        with _unpacking("gzip", "zlib"), gzip.open(path) as file:
            _limit(len(data := file.read(MAX_BYTES + 1)), MAX_BYTES, "MB of text")
    decoded = UnicodeDammit(data or b" ", user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} holds a NUL byte, so this is not plain text. A workbook's name must end "
            "in .xlsx, and a Parquet file's in .parquet. Save anything else as CSV in UTF-8."
        )
    if decoded.contains_replacement_characters:
        raise ValueError("the text is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    notes += [f"The text was read as {encoding}."] * (encoding != "utf-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _json(text: str) -> pd.DataFrame:
    """One object a line, or one array of them. The index holds the file's line numbers."""
    events, is_array = {}, bool(re.match(r"\s*\[", text))
    for number, line in enumerate([text] if is_array else text.split("\n"), start=1):
        try:
            if line.strip():
                events[number] = json.loads(line)
        except (json.JSONDecodeError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            fault = f"is not valid JSON ({getattr(error, 'msg', 'it is nested too deeply')})"
            raise ValueError(f"line {number} {fault}. Write one whole object a line.") from None
    events, place = (dict(enumerate(events[1])), "row") if is_array else (events, "line")
    for number, event in events.items():
        if not isinstance(event, dict):
            raise ValueError(f"{place} {number} is no object. Write each event as {{...}}.")
        if not _DSJSON.isdisjoint(event):
            remedy = "If its actions never change, write objects with action, cost and probability."
            raise ValueError(f"Vowpal Wabbit's DSJSON is not supported. {remedy}")
    return pd.DataFrame(list(events.values()), index=pd.Index(list(events), name=place))


def _parquet(path: Path) -> pd.DataFrame:
    """One file, or a folder of partitions. A named index is a column."""
    with _unpacking("Parquet", "pyarrow"):
        from pyarrow import parquet

        values = size = 0
        for file in map(parquet.ParquetFile, parquet.ParquetDataset(path).files):
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            values += sum(g.column(j).num_values for g in groups for j in range(g.num_columns))
            _limit(values, MAX_VALUES, "million values")
            for batch in file.iter_batches(2048):  # the metadata counts repeated text only once
                _limit(size := size + batch.nbytes, MAX_BYTES, "MB")
        frame = pd.read_parquet(path)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named).reset_index(drop=True)


def _workbook(path: Path, options: Options, notes: list[str]) -> str:
    """The first sheet with a log, as CSV text: a title or an empty row is then as in any CSV."""
    with _unpacking("an Excel workbook", "openpyxl"):
        from openpyxl import load_workbook

        with ZipFile(path) as archive:
            _limit(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK, "MB")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            texts = {sheet.title: text for sheet in book.worksheets if (text := _as_csv(sheet))}
    name = max(texts, key=lambda name: find_header(head(texts[name]), options)[2], default="")
    notes += [f"Of {len(texts)} sheets, only {name!r} was read."] * (len(texts) > 1)
    return texts.get(name, "")


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # or one stray cell would pad every row out to its own column
    rows, size, what = {}, 0, f"million cells in sheet {sheet.title!r}"
    for i, row in enumerate(sheet.values):
        _limit(size := size + len(row), MAX_CELLS, what)
        texts = ("" if cell is None else " ".join(str(cell).split()) for cell in row)
        if filled := {j: text for j, text in enumerate(texts) if text}:
            rows[i] = filled
    height, columns = max(rows, default=-1) + 1, sorted(set().union(*rows.values()))
    _limit(height * len(columns), MAX_CELLS, what)
    table = pd.DataFrame(list(rows.values()), list(rows), columns).reindex(range(height))
    return table.to_csv(header=False, index=False, lineterminator="\n")


def _limit(size: int, most: int, millions: str) -> None:
    if size > most:
        remedy = "Save a sample, or load what you need with pandas and call from_dataframe."
        raise _TooLarge(f"it holds more than {most / 1e6:g} {millions}, the limit. {remedy}")


@contextmanager
def _unpacking(kind: str, package: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ValueError(f"reading {kind} needs {package}. Run `pip install {package}`.") from None
    except _TooLarge:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise ValueError(f"it cannot be read as {kind} ({error}). Save it again.") from None
