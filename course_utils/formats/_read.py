"""Tell which format a file is in, and read it."""

import re
from pathlib import Path
from typing import Any

from course_utils.formats._binary import read_parquet, read_workbook
from course_utils.formats._delimited import find_header, head, read_table
from course_utils.formats._named_log import NamedLog
from course_utils.formats._options import Options
from course_utils.formats._tables import table_to_log
from course_utils.formats._text import read_json, read_text
from course_utils.formats._vowpal import looks_like_vowpal, read_vowpal


def read_log(path: str | Path, **options: Any) -> NamedLog:
    """Read a CSV, TSV, JSON Lines or Vowpal Wabbit file, gzipped or not, or Parquet or xlsx.

    The options are those of `from_dataframe`: action, loss, reward, propensity, unit, time,
    context, categorical, action_names, n_actions and like. Vowpal Wabbit lines take the last two.
    The log's `notes` say what was decided. A doubtful cell is a ValueError naming its line.
    """
    path = Path(path).expanduser()
    if not (path.is_file() or any(path.glob("*.parquet")) or any(path.glob("*=*/"))):
        raise FileNotFoundError(f"{path} is not a file. Check the name and the folder.")
    try:
        return _read(path, Options(**options))
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _read(path: Path, options: Options) -> NamedLog:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq") or path.is_dir():
        return table_to_log(read_parquet(path), options, ".")
    if suffix in (".xlsx", ".xlsm"):
        text, notes = read_workbook(path, lambda sheet: find_header(head(sheet), options)[2])
    else:
        text, notes = read_text(path)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*["\'}]', text):
        return table_to_log(read_json(text), options, ".", notes)
    start, separator, is_header = find_header(lines := head(text), options)
    if not is_header and (".vw" in path.suffixes or looks_like_vowpal(lines)):
        return read_vowpal(text, options, notes)
    if not is_header and re.search(r'(^|[,;\t|])[ "]*-?[\d.]+[ "]*($|[,;\t|])', lines[start]):
        raise ValueError(
            f"there is no header: line {start + 1} holds numbers, and no line names the action and "
            "the outcome. Add a line of names, or name the columns with `action` and `reward`."
        )
    frame, decimal = read_table(text, start, separator, options, notes)
    del text
    return table_to_log(frame, options, decimal, notes)
