"""Whose each file is, in a plain folder or an export from Gradescope, Canvas or Moodle."""

import io
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import yaml

from ._written import parse_notebook

MAX_BYTES = 50_000_000
_METADATA = "submission_metadata.yml"
# smithjane_LATE_<student>_<upload>_hw1.ipynb, and Jane Smith_<student>_assignsubmission_file
_CANVAS = re.compile(r"([^\WA-Z]+?)(?:_LATE)?_(\d+)_(?:(\d{3,})_.+|text\.html|link\.html)")
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_.*")
_READ = ("", ".ipynb", ".json", ".txt", ".yml", ".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass
class File:
    parts: tuple[str, ...]  # its path, through any zip files
    content: bytes = b""
    modified: float = 0.0
    problem: str = ""
    upload: int = 0  # the service's number for it, which is higher for a later one


@dataclass
class Student:
    name: str
    key: str = ""  # the same in every export
    ids: dict[str, str] = field(default_factory=dict)  # "canvas", "moodle", "sid" and "email"
    files: list[File] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)  # Gradescope's names for their submissions

    @cached_property
    def notebooks(self) -> list[tuple[File, dict[str, Any]]]:
        """Whatever reads as a notebook: a browser may have added .txt or .json to its name."""
        return [(file, found) for file in self.files if (found := parse_notebook(file.content))]


def read_students(path: Path) -> list[Student]:
    """One for each person, however many files or exports they appear in."""
    if not path.exists():
        raise ValueError(f"{path} does not exist. Name the folder or zip file of the submissions.")
    files = files_in(path)
    if path.suffix.lower() == ".zip" and path.is_file():
        if files and len(files[0].parts) == 1:
            raise ValueError(f"{path}: {files[0].problem} Download it again.")
        files = _below(files)
    inner = files  # a class that was zipped or copied whole, into a folder of its own
    while len({file.parts[0] for file in inner}) == 1 and not identify(inner[0].parts[0]).ids:
        inner = _below(inner)
    if len({file.parts[0] for file in inner if file.parts[-1].endswith(".ipynb")}) > 1:
        files = inner
    if not files:
        raise ValueError(f"{path} is empty. Put one notebook, folder or zip a student in it.")
    students: dict[str, Student] = {}
    for student in _students(files):
        if (known := students.setdefault(student.key, student)) is not student:
            known.files += student.files
            known.aliases |= student.aliases
    return list(students.values())


def identify(entry: str) -> Student:
    """The student whom the name of a file or a folder stands for."""
    for service, pattern in ("moodle", _MOODLE), ("canvas", _CANVAS):
        if match := pattern.fullmatch(entry):
            return Student(match[1], f"{match[1]}_{match[2]}", {service: match[2]})
    name = re.sub(r"(?i)(\.(ipynb|zip|pdf|html|docx|py|txt|json|png|jpe?g))+$", "", entry)
    return Student(name, name)


def _students(files: list[File]) -> Iterator[Student]:
    entries: dict[str, list[File]] = {}
    for file in files:
        entries.setdefault(file.parts[0], []).append(file)
    for metadata in entries.pop(_METADATA, []):
        yield from _gradescope(metadata, entries)
    for entry, inside in entries.items():
        student = identify(entry)
        if not student.ids and _is_export(_below(inside)):
            yield from _students(_below(inside))
            continue
        for file in inside:
            file.upload = int(match[3] or 0) if (match := _CANVAS.fullmatch(entry)) else 0
        student.files = inside
        yield student


def _gradescope(metadata: File, entries: dict[str, list[File]]) -> Iterator[Student]:
    """Takes from `entries` each submission that has a name. A group's goes to all its members."""
    try:
        # Everything is read as text, so that an ID keeps its leading zeros.
        for entry, about in yaml.load(metadata.content, yaml.BaseLoader).items():
            if not (people := about.get(":submitters")):
                continue
            files = entries.pop(entry, [File((entry,), problem="The export lacks its files.")])
            for file in files:
                file.upload = int(re.sub(r"\D", "", entry) or 0)
            earlier = {f"submission_{old.get(':id')}" for old in about.get(":history") or []}
            for person in people:
                ids = {name: person.get(f":{name}", "") for name in ("sid", "email")}
                key = ids["email"].lower() or f"{person[':name']} {ids['sid']}".strip()
                yield Student(person[":name"], key, ids, list(files), {key, entry, *earlier})
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{_METADATA} is not as Gradescope writes it. Export again.") from error


def _is_export(files: list[File]) -> bool:
    names = {file.parts[0] for file in files}
    if _METADATA in names or 2 * sum(bool(identify(name).ids) for name in names) > len(names):
        return True
    return len(names) == 1 and _is_export(_below(files))


def _below(files: list[File]) -> list[File]:
    return [File(f.parts[1:], f.content, f.modified, f.problem) for f in files if f.parts[1:]]


def files_in(path: Path) -> list[File]:
    """Every file in a folder or a zip file, and in the zip files among them. None is changed."""
    root, files = path if path.is_dir() else path.parent, []
    for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if not (parts := _parts(each.relative_to(root).as_posix())):
            continue
        try:
            if not each.is_dir():
                with each.open("rb") as stream:
                    files += _read(parts, stream, each.stat().st_mtime)
            elif len(parts) == 1 and not any(_parts(inner.name) for inner in each.iterdir()):
                files.append(File(parts, problem="The folder is empty."))
        except OSError as error:
            files.append(File(parts, problem=f"Cannot read it: {error.strerror}."))
    return files


def _read(parts: tuple[str, ...], stream: IO[bytes], modified: float, depth: int = 0) -> list[File]:
    suffix = PurePosixPath(parts[-1]).suffix.lower()
    if suffix != ".zip" or depth > 2:
        return [File(parts, stream.read(MAX_BYTES + 1) if suffix in _READ else b"", modified)]
    files = []
    try:
        with zipfile.ZipFile(io.BytesIO(stream.read(20 * MAX_BYTES)) if depth else stream) as z:
            for entry in z.infolist():
                if not entry.is_dir() and (inner := _parts(entry.filename)):
                    with z.open(entry) as content:
                        saved = time.mktime((*entry.date_time, 0, 0, -1))
                        files += _read(parts + inner, content, saved, depth + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        return [File(parts, problem="The zip file is damaged or has a password.")]
    return files or [File(parts, problem="The zip file is empty.")]


def _parts(path: str) -> tuple[str, ...]:
    """Nothing for clutter. macOS stores accents apart, and a name need not be valid text."""
    text = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    parts, clutter = PurePosixPath(text.replace("\\", "/")).parts, ("__MACOSX", "Thumbs.db")
    return () if any(p[0] == "." or p in (*clutter, "desktop.ini") for p in parts) else parts
