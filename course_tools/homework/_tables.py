"""CSV files that survive a spreadsheet: the instructor's marks, and the grades."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from course_utils.formats._cells import column_key
from course_utils.formats._delimited import find_header, head
from course_utils.formats._text import read_text

from ._bundle import Bundle
from ._paths import check_version, write
from ._written import Answer

VERSION = 1
_COLUMNS = ["question", "file", "out_of", "mark", "comment", "answer_id", "version"]
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")


@dataclass
class Mark:
    """One row of marks.csv. `answer_id` is the digest of the answer that the mark is for."""

    out_of: int
    mark: float | None = None
    comment: str = ""
    answer_id: str = ""


Marks = dict[tuple[str, str], Mark]  # by (question, file)


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """An apostrophe keeps text from being run as a formula; the BOM makes Excel read accents."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    content = buffer.getvalue().encode("utf-8-sig", errors="replace")
    if not path.exists() or path.read_bytes() != content:
        write(path, content)


def read_marks(path: Path, bundle: Bundle) -> Marks:
    if not path.exists():
        return {}
    try:
        text, _ = read_text(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    start, delimiter, _ = find_header(head(text), [{column_key(name)} for name in _COLUMNS])
    lines = islice(io.StringIO(text), start, None)
    reader = csv.DictReader(lines, delimiter=delimiter, restval="", skipinitialspace=True)
    reader.fieldnames = [column_key(name) for name in reader.fieldnames or []]
    if sorted(filter(None, reader.fieldnames)) != sorted(_COLUMNS):
        raise ValueError(
            f"{path} must have just these columns: {', '.join(_COLUMNS)}. "
            "Grading rewrites the file, so keep any others elsewhere."
        )

    points = {question["name"]: question["points"] for question in bundle.questions(written=True)}
    marks: Marks = {}
    for number, row in enumerate(reader, start + 2):
        where = f"{path}, row {number}"
        if any(row.get(None) or []) or row.get(""):
            raise ValueError(f"{where} has too many fields. Put a comment with commas in quotes.")
        if not any(row[column].strip() for column in _COLUMNS):
            continue
        if row["version"].isdecimal():
            check_version({"version": int(row["version"])}, VERSION, path)
        question, file = row["question"], unicodedata.normalize("NFC", _uncell(row["file"]))
        if question not in points:
            raise ValueError(f"{where}: {question!r} is not one of {', '.join(points)}.")
        if (question, file) in marks:
            raise ValueError(f"{where} is a second row for {question} of {file}. Delete one.")
        mark = _number(row["mark"], points[question], where)
        comment = _uncell(row["comment"])
        marks[question, file] = Mark(points[question], mark, comment, row["answer_id"].strip())
    return marks


def update_marks(marks: Marks, answers: dict[str, dict[str, Answer]], bundle: Bundle) -> None:
    """Add a row for each answer that needs a person. No mark or comment is ever dropped."""
    for key in [key for key, row in marks.items() if row.mark is None and not row.comment]:
        del marks[key]
    for question in bundle.questions(written=True):
        for file, found in answers.items():
            answer, key = found[question["name"]], (question["name"], file)
            if answer.cells or answer.lost or key in marks:
                row = marks.setdefault(key, Mark(question["points"]))
                if row.mark is None or not row.answer_id:
                    row.answer_id = answer.digest


def write_marks(path: Path, marks: Marks) -> None:
    ordered = sorted(marks.items(), key=lambda item: (int(item[0][0][1:]), item[0][1]))
    rows = [[*key, m.out_of, m.mark, m.comment, m.answer_id, VERSION] for key, m in ordered]
    write_table(path, [_COLUMNS, *rows])


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str) and (value.startswith(_FORMULA) or value.lstrip().startswith("=")):
        return f"'{value}"
    return value


def _uncell(text: str) -> str:
    return text[1:] if text.startswith("'") and _cell(text[1:]) == text else text


def _number(text: str, out_of: int, where: str) -> float | None:
    if not text.strip():
        return None
    try:
        if 0 <= (mark := float(text.replace(",", "."))) <= out_of:
            return mark
    except ValueError:
        pass
    raise ValueError(f"{where}: the mark is {text!r}. Give a number from 0 to {out_of}, or none.")
