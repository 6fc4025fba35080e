"""Tell which format a file is in, and read it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from course_utils.formats._binary import read_parquet, read_workbook
from course_utils.formats._delimited import find_header, head, read_table
from course_utils.formats._json import looks_like_json, read_json
from course_utils.formats._named_log import MAX_ACTIONS, NamedLog
from course_utils.formats._options import TableOptions
from course_utils.formats._tables import table_to_log
from course_utils.formats._text import read_text
from course_utils.formats._vowpal import looks_like_vowpal, read_vowpal


def read_log(
    path: str | Path,
    *,
    action: str | None = None,
    loss: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    context: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    action_names: Sequence[Any] | None = None,
    n_actions: int | None = None,
    like: Any = None,
) -> NamedLog:
    """Read a CSV, TSV, JSON Lines or Vowpal Wabbit file, gzipped or not, or Parquet or xlsx.

    The options are those of `from_dataframe`; Vowpal Wabbit lines take `n_actions` and `like`.
    The log's `notes` say what was decided. A doubtful cell is a ValueError naming its line.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file. Check the name and the folder.")
    if n_actions is not None and not 1 <= n_actions <= MAX_ACTIONS:
        raise ValueError(f"n_actions must be from 1 to {MAX_ACTIONS:,}, not {n_actions}.")
    named = {"action": action, "loss": loss, "reward": reward, "propensity": propensity}
    options = TableOptions(named, context, categorical, action_names, n_actions, like)
    try:
        return _read(path, options)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _read(path: Path, options: TableOptions) -> NamedLog:
    suffix, wanted = path.suffix.lower(), options.columns_for
    roles = [wanted("action"), wanted("loss") | wanted("reward"), wanted("propensity")]
    if suffix in (".parquet", ".pq"):
        return table_to_log(read_parquet(path), options, ".")
    if suffix in (".xlsx", ".xlsm"):
        text, notes = read_workbook(path, lambda sheet: find_header(head(sheet), roles)[2] >= 2)
    else:
        text, notes = read_text(path)
    if suffix in (".json", ".jsonl", ".ndjson") or looks_like_json(text):
        return table_to_log(read_json(text), options, ".", notes)
    lines = head(text)
    start, separator, n_found = find_header(lines, roles)
    if n_found < 2 and (".vw" in path.suffixes or looks_like_vowpal(lines)):
        if any(
            [*options.named.values(), options.context, options.categorical, options.action_names]
        ):
            raise ValueError("Vowpal Wabbit lines have no columns: only n_actions and like apply.")
        return read_vowpal(text, options.n_actions, notes, options.like)
    frame, decimal, more = read_table(text, start, separator, options.text_columns())
    del text
    return table_to_log(frame, options, decimal, notes + more)
