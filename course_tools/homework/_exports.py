"""Whose each file is, in a plain folder or an export from Gradescope, Canvas or Moodle."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ._tables import Person
from ._unpacking import File, below, listing, unpack
from ._written import parse_notebook

_METADATA = "submission_metadata.yml"
# smithjane_LATE_<student>_<upload>_hw1.ipynb. Canvas keeps combining marks, which \w would miss.
_CANVAS = re.compile(
    r"(?!(?:hw|homework|project)\d*_)(?P<name>(?:[a-z\d_]|[^\0-\x7f])+?)(?:_LATE)?_(?P<id>[1-9]\d*)_"
    r"(?:(?P<upload>[1-9]\d{2,})_(?P<own>.+)|text\.html|link\.html)"
)
# Jane Smith_<student>_assignsubmission_file, or the same with a group's name and number
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]*_?(?P<own>.*)")
_DOWNLOAD = re.compile(r"(?i)(late|(re)?submissions|downloads?)[\W\d_]*")
_EXTENSIONS = re.compile(
    r"(?i)(\.(ipynb|zip|7z|rar|tar|t?gz|pdf|html|docx?|odt|py|md|txt|json|png|jpe?g|heic))+$"
)


@dataclass
class Student:
    name: str
    key: str = ""  # the same in every export
    ids: dict[str, str] = field(default_factory=dict)  # "canvas", "moodle", "sid" and "email"
    files: list[File] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)  # the keys of submissions not named after her
    doubt: str = ""  # why it is not certain who this is, and the option that settles it
    lookalike: str = ""  # a doubt that --accept settles

    @cached_property
    def row_key(self) -> str:
        """The key, in a form that a spreadsheet leaves alone."""
        return "k" + hashlib.sha256(self.key.encode(errors="replace")).hexdigest()[:12]

    @cached_property
    def notebooks(self) -> list[tuple[File, dict[str, Any]]]:
        """Whatever reads as a notebook: a browser may have added .txt or .json to its name."""
        return [(file, found) for file in self.files if (found := parse_notebook(file.content))]


def files_in(path: Path) -> list[File]:
    """One student's files, in a folder or a zip file. None is changed."""
    return unpack(list(listing(path)))


def read_students(path: Path, roster: Sequence[Person] = (), plain: bool = False) -> list[Student]:
    """One for each person, however many files or exports they appear in."""
    found = list(_students(_class(path)))
    listed = {person.id: person.name for person in roster if person.service == "canvas"}
    canvas = {(s.ids["canvas"], s.name) for s in found if "canvas" in s.ids}
    # One number after everybody's name, as in smith_2026_1001_hw1.ipynb, is nobody's ID.
    plain = plain or len(canvas) > len(dict(canvas)) == 1
    students: dict[str, Student] = {}
    for each in found:
        if plain and "canvas" in each.ids and each.ids["canvas"] not in listed:
            each = replace(_plain(each.files[0].parts[0]), files=each.files)
        for student in _participants(each, roster) if "moodle" in each.ids else [each]:
            if (known := students.setdefault(student.key, student)) is not student:
                known.files = known.files + student.files
                known.aliases |= student.aliases
    for student in students.values():
        student.files = unpack(student.files)
        if (number := student.ids.get("canvas")) in listed:
            student.name = listed[number]
        elif number and _may_be_several(student, canvas):
            student.doubt = (
                "These files may be one student's from Canvas, or several people's. Give Canvas's "
                "gradebook with --roster, or --plain if they are not from Canvas."
            )
    _mark_lookalikes(list(students.values()))
    return list(students.values())


def identify(entry: str) -> Student:
    """The student whom the name of a file or a folder stands for."""
    if match := _MOODLE.fullmatch(entry):
        return Student(match["name"], f"{match['name']}_{match['id']}", {"moodle": match["id"]})
    if match := _CANVAS.fullmatch(entry):
        return Student(match["name"], f"canvas/{match['id']}", {"canvas": match["id"]})
    return _plain(entry)


def own_name(name: str) -> str:
    """A file's name without a service's prefix."""
    match = _MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)
    return match["own"] or "" if match else name


def unnumbered(name: str) -> str:
    """Canvas turns a second upload of hw1.ipynb into hw1-1.ipynb."""
    return re.sub(r"-\d+(?=\.\w+$)", "", name)


def _plain(entry: str) -> Student:
    name = _EXTENSIONS.sub("", entry)
    return Student(name, name)


def _may_be_several(student: Student, canvas: set[tuple[str, str]]) -> bool:
    """Canvas gives each number one name, and a class has more names than one."""
    if sum(number == student.ids["canvas"] for number, _ in canvas) > 1:
        return True
    notebooks = {unnumbered(own_name(file.parts[0])) for file, _ in student.notebooks}
    return len(notebooks) > 1 and len({name for _, name in canvas}) == 1


def _mark_lookalikes(students: list[Student]) -> None:
    """One person may be here twice: as Cy.ipynb and cy (1).ipynb, or by Canvas and by e-mail."""

    def words(name: str) -> str:
        return " ".join(sorted(re.findall(r"[^\s,._-]+", re.sub(r"\(\d+\)", "", name.casefold()))))

    by_name, exports = defaultdict(list), defaultdict(set)
    for student in students:
        by_name[words(student.name)].append(student)
        for file in student.files:
            exports[file.parts[0]].add(file.download)
    for student in students:
        inside = [_plain(file.parts[-1]).name for file in student.files if file.suffix == ".ipynb"]
        for name in [] if student.ids else [student.name, *inside]:
            for other in (other for other in by_name[words(name)] if other is not student):
                student.lookalike = other.lookalike = (
                    f"{student.files[0].path} and {other.files[0].path} may be one person's. If "
                    "they are, keep only the one that counts."
                )
        own = {(file.parts[0], file.download) for file in student.files}
        if "email" in student.ids and any((e, d) not in own for e, _ in own for d in exports[e]):
            student.lookalike = "Gradescope's exports disagree about her group. Keep the latest."


def _participants(student: Student, roster: Sequence[Person]) -> list[Student]:
    """Moodle names a group's files just like a student's, so only its worksheet tells whose."""

    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", name)  # Moodle drops punctuation from a file's name

    name, people = letters(student.name), [p for p in roster if p.service == "moodle"]
    groups = {p.group for p in people if p.group and letters(p.group) == name}
    groups = groups & {student.name} or groups
    if members := [p for p in people if {p.group} == groups]:
        return [
            Student(p.name, f"{p.name}_{p.id}", {"moodle": p.id}, student.files, {student.key})
            for p in members
        ]
    listed = any((p.id, letters(p.name)) == (student.ids["moodle"], name) for p in people)
    if not listed and name != "Participant":  # as anonymous submissions are called
        student.doubt = (
            "The number in Moodle's name for these files may be a student's or a group's. Give "
            "this assignment's grading worksheet, freshly downloaded, with --roster."
        )
    return [student]


def _class(path: Path) -> list[File]:
    """The files, each with a path that starts at its student or its download."""
    if not path.exists():
        raise ValueError(f"{path} does not exist. Name the folder or zip file of the submissions.")
    files = list(listing(path))
    if path.is_file() and files[0].is_zip and not (files := below(files)):
        raise ValueError(f"{path}: {files_in(path)[0].problem} Download it again.")
    inner = files  # a class that was zipped or copied whole, into a folder of its own
    while len({file.parts[0] for file in inner}) == 1 and not identify(inner[0].parts[0]).ids:
        inner = below(inner)
    if len({file.parts[0] for file in inner if file.suffix in (".ipynb", ".zip")}) > 1:
        files = inner
    if not files:
        raise ValueError(f"{path} is empty. Put one notebook, folder or zip a student in it.")
    return files


def _students(files: list[File]) -> Iterator[Student]:
    entries: dict[str, list[File]] = {}
    for file in files:
        entries.setdefault(file.parts[0], []).append(file)
    for metadata in unpack(entries.pop(_METADATA, [])):
        yield from _gradescope(metadata, entries)
    for entry, inside in entries.items():
        student = identify(entry)
        inner = [] if student.ids else below(inside)
        if inner and (_DOWNLOAD.fullmatch(student.name) or _is_export(inner)):
            yield from _students(inner)
            continue
        for file in inside:
            file.upload = int(match["upload"] or 0) if (match := _CANVAS.fullmatch(entry)) else 0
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
            earlier = {f"submission_{old.get(':id')}" for old in about.get(":history") or []}
            numbers = [int(re.sub(r"\D", "", name) or 0) for name in (entry, *earlier)]
            for file in files:  # one that she made active again outranks those that followed it
                file.upload = max(numbers) + (max(numbers) > numbers[0])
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
    return len(names) == 1 and _is_export(below(files))
