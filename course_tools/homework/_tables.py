"""CSV files that survive a spreadsheet, and the class's roster."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from ._paths import write

_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")


class Person(NamedTuple):
    service: str
    id: str
    name: str
    group: str = ""


def write_table(path: Path, rows: Iterable[Sequence[object]], bom: bool = True) -> None:
    """An apostrophe keeps text from being run as a formula; the BOM makes Excel read accents."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    content = buffer.getvalue().encode("utf-8-sig" if bom else "utf-8", errors="replace")
    if not path.exists() or path.read_bytes() != content:
        write(path, content)


def read_roster(path: Path) -> list[Person]:
    """The people in an export of Canvas's gradebook, or in Moodle's grading worksheet."""
    layouts = ["student", "id"], ["lastname", "firstname", "id"], ["identifier", "full_name"]
    people = []
    for _, row in read_table(path, *layouts):
        if "identifier" in row:
            number = row["identifier"].removeprefix("Participant").strip()
            people.append(Person("moodle", number, row["full_name"], row.get("group", "")))
        elif row["id"]:
            parts = [row.get(column) for column in ("student", "lastname", "firstname")]
            people.append(Person("canvas", row["id"], ", ".join(filter(None, parts))))
    return people


def read_table(path: Path, *layouts: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows below the line that names a layout's columns, each with its place for a message."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for delimiter in ",;\t":
        lines, names = (
            io.StringIO(unicodedata.normalize("NFC", text or ""), newline=None),
            list[str](),
        )
        for number, row in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)):
            row, where = [_uncell(cell.strip()) for cell in row], f"{path}, row {number + 1}"
            if not names:
                found = [cell.lower().replace(" ", "_") for cell in row]
                names = found if any(set(columns) <= set(found) for columns in layouts) else []
            elif any(cell for k, cell in enumerate(row) if k >= len(names) or not names[k]):
                raise ValueError(f"{where} has too many fields. Put text with commas in quotes.")
            elif "\n" in "".join(row) and len(row) < len(layouts[0]):
                raise ValueError(f"{where} runs into the rows below. Close its quotation mark.")
            elif any(row):
                yield where, {name: (row[k:] or [""])[0] for k, name in enumerate(names) if name}
        if names:
            return
    wanted = "; or ".join(", ".join(columns) for columns in layouts)
    raise ValueError(f"{path} must be a CSV file with the columns {wanted}.")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str) and (value.startswith(_FORMULA) or value != value.lstrip()):
        return f"'{value}"
    return value


def _uncell(text: str) -> str:
    return text[1:] if text.startswith("'") and _cell(text[1:]) == text else text
