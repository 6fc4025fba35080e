"""CSV files that survive a spreadsheet: the instructor's marks, the roster, and the grades."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bs4.dammit import UnicodeDammit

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


def write_table(path: Path, rows: Iterable[Sequence[object]], bom: bool = True) -> None:
    """An apostrophe keeps text from being run as a formula; the BOM makes Excel read accents."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    content = buffer.getvalue().encode("utf-8-sig" if bom else "utf-8", errors="replace")
    if not path.exists() or path.read_bytes() != content:
        write(path, content)


def read_roster(path: Path) -> dict[str, str]:
    """Each student's name by Canvas's ID, from an export of its gradebook."""
    return {row["id"]: row["student"] for _, row in _rows(path, ["student", "id"]) if row["id"]}


def read_marks(path: Path, bundle: Bundle) -> Marks:
    points = {question["name"]: question["points"] for question in bundle.questions(written=True)}
    marks: Marks = {}
    for where, row in _rows(path, _COLUMNS, only=True) if path.exists() else []:
        if row["version"].isdecimal():
            check_version({"version": int(row["version"])}, VERSION, path)
        question, file = row["question"], unicodedata.normalize("NFC", _uncell(row["file"]))
        if question not in points:
            raise ValueError(f"{where}: {question!r} is not one of {', '.join(points)}.")
        if (question, file) in marks:
            raise ValueError(f"{where} is a second row for {question} of {file}. Delete one.")
        mark = _number(row["mark"], points[question], where)
        comment = _uncell(row["comment"])
        marks[question, file] = Mark(points[question], mark, comment, row["answer_id"])
    return marks


def rename_marks(marks: Marks, heirs: Callable[[str], list[str]]) -> None:
    """Move marks to the file that their student has now, unless it has a mark of its own."""
    for (question, file), row in sorted(marks.items(), reverse=True):
        for new in heirs(file):  # several, if a group handed it in
            held = marks.get((question, new))
            if new != file and (not held or (held.mark is None and not held.comment)):
                marks[question, new] = replace(row)
                marks.pop((question, file), None)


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


def _rows(
    path: Path, columns: list[str], only: bool = False
) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows below the line that names these columns, each with its place for a message."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for delimiter in ",;\t":
        lines, names = io.StringIO(text, newline=None), list[str]()
        for number, row in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)):
            row, where = [cell.strip() for cell in row], f"{path}, row {number + 1}"
            if not set(columns) <= set(names):
                names = [cell.lower().replace(" ", "_") for cell in row]
            elif any(cell for k, cell in enumerate(row) if k >= len(names) or not names[k]):
                raise ValueError(f"{where} has too many fields. Put text with commas in quotes.")
            elif "\n" in "".join(row) and len(row) < len(columns):
                raise ValueError(f"{where} runs into the rows below. Close its quotation mark.")
            elif any(row):
                yield where, {name: (row[k:] or [""])[0] for k, name in enumerate(names) if name}
        if set(columns) <= set(names):
            if only and sorted(filter(None, names)) != sorted(columns):
                raise ValueError(
                    f"{path} must have just these columns: {', '.join(columns)}. "
                    "Grading rewrites the file, so keep any others elsewhere."
                )
            return
    raise ValueError(f"{path} must be a CSV file with the columns {', '.join(columns)}.")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str) and (value.startswith(_FORMULA) or value != value.lstrip()):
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
