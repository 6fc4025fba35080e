"""Choose the notebook to grade from all that a student handed in."""

import hashlib
import json
import mimetypes
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

from ._bundle import Bundle
from ._exports import Student, own_name, unnumbered
from ._running import Outcome
from ._unpacking import File
from ._written import IMAGES, is_as_built, is_given, linked_files, source

_IDENTITY = re.compile(r"""Grader\(\s*["'](\w+)["'],\s*edition\s*=\s*["'](\w+)["']""")
_DOCUMENTS = (".pdf", ".html", ".docx", ".heic")
_AT_ONCE = 600  # seconds. Times this close may be those of copying, and tell nothing of the order.


@dataclass(frozen=True)
class Submission:
    """A student's notebook. If there is none, `problem` says why; otherwise, what is doubtful."""

    student: Student
    file: str  # what marks.csv calls it
    notebook: dict[str, Any] = field(default_factory=lambda: {"cells": []})
    problem: str = ""
    others: list[File] = field(default_factory=list)  # documents and pictures that came with it
    doubt: str = ""  # for the marker: why it may not be the one that should count
    # Of the notebook that was chosen, and then of the student's earlier ones.
    versions: list[str] = field(default_factory=list)

    @property
    def code(self) -> list[str]:
        return _code(self.notebook)

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.code).encode()).hexdigest()

    def refusal(self, bundle: Bundle) -> Outcome | None:
        """Why it cannot be graded, if it cannot."""
        if not self.notebook["cells"]:
            return Outcome("unreadable", [self.problem or "The notebook is empty."])
        if _fits(self.notebook, bundle):
            return None
        wanted = "{}, edition {}".format(*bundle.identity)
        reason = f"It was not made from the handout of {wanted}."
        if found := _identity(self.notebook):
            reason = f"It is {found[0]}, edition {found[1]}, not {wanted}."
        return Outcome("wrong homework", [reason])


def identities(student: Student) -> set[tuple[str, str]]:
    """Each (homework, edition) that the student's notebooks name."""
    return {found for _, notebook in student.notebooks if (found := _identity(notebook))}


def choose(student: Student, bundle: Bundle) -> Submission:
    """The latest notebook of this homework that has been worked in."""

    def work(notebook: dict[str, Any]) -> int:
        own = [cell for cell in notebook["cells"] if not is_given(cell, bundle.manifest)]
        return sum(len(source(cell)) for cell in own) if _fits(notebook, bundle) else -1

    def merit(found: tuple[File, dict[str, Any]]) -> tuple[float, ...]:
        file, amount = found[0], work(found[1])
        return min(amount, 1), file.upload, _is_late(file), file.received, file.modified, amount

    if not (notebooks := student.notebooks):
        file = max(student.files, key=lambda f: f.upload, default=File(("",)))
        return Submission(student, _label(student, file), problem=_why_none(student.files))
    file, notebook = max(notebooks, key=merit)
    rivals = {f.content for f, other in notebooks if work(other) > 0}
    read = [f.content for f, _ in notebooks]
    rivals |= {f.content for f in student.files if f.suffix == ".ipynb" and f.content not in read}
    problem = f"Of {len(rivals)} notebooks, this one was graded: {file.path}."
    worked = [f for f, other in notebooks if work(other) > 0]
    if doubt := student.lookalike or _doubt(student, file, worked, bundle):
        doubt += f' To count {file.path} as it is, give --accept "{student.name}".'
    contents = dict.fromkeys(f.content for f in [file, *worked])
    versions = [hashlib.sha256(student.row_key.encode() + c).hexdigest()[:16] for c in contents]
    others = _attach(notebook, student.files)
    label, problem = _label(student, file), problem * (len(rivals) > 1)
    return Submission(student, label, notebook, problem, others, doubt, versions)


def picture(file: File) -> dict[str, str]:
    """The file as a notebook would hold it, if it is a picture."""
    kind = mimetypes.guess_type(file.parts[-1])[0] or ""
    return {kind: b64encode(file.content).decode()} if kind in IMAGES and file.content else {}


def _attach(notebook: dict[str, Any], files: list[File]) -> list[File]:
    """Put each picture in the cell that points to it. Gives the other pictures and documents."""
    linked = {name for cell in notebook["cells"] for name in linked_files(cell)}
    pictures, others = {}, {}
    for file in sorted(files, key=lambda file: (file.upload, file.modified)):  # the latest wins
        name = own_name(file.parts[-1])
        name = name if name in linked else unnumbered(name)
        if name in linked and picture(file):
            pictures[name] = picture(file)
        elif file.suffix in _DOCUMENTS or picture(file):
            others[file.parts] = file
    for cell in notebook["cells"]:
        for name in sorted(pictures.keys() & linked_files(cell)):
            cell["attachments"].setdefault(name, pictures[name])
    return list(others.values())


def _doubt(student: Student, chosen: File, worked: list[File], bundle: Bundle) -> str:
    """Why the chosen notebook may not be the one to grade, if there is a reason."""
    homework, edition = bundle.identity
    named = [(f, _identity(book)) for f, book in student.notebooks if not is_as_built(book)]
    editions = [f for f, found in named if found and found[0] == homework and found[1] != edition]
    copies = [file for file in student.files if file.content == chosen.content]
    for file in student.files:
        numbered = len({0, file.upload, chosen.upload}) == 3  # the service has put them in order
        elsewhere = _batch(file) != _batch(chosen)
        # A folder called "late" outranks the times, unless they clearly contradict it.
        grace = 0 if not elsewhere else _AT_ONCE * (1 if _is_late(file) >= _is_late(chosen) else -1)
        later = (
            file.upload > chosen.upload if numbered else file.received + grace >= chosen.received
        )
        if not later or file in copies:
            continue
        if file in worked and elsewhere:
            return f"The times do not show which is later. If {file.path} is, remove the other."
        is_work = file.problem or file.suffix in (*_DOCUMENTS, ".ipynb", ".py")
        is_work = is_work or elsewhere or (numbered and not picture(file))
        apart = not any(_together(file, copy) for copy in copies)
        if file in editions or (is_work and apart and file not in worked):
            return (
                f"{file.path} seems to be a later submission, and cannot be graded with these. "
                "To count it, get it as a notebook of this edition."
            )
    if not student.ids and len({f.parts[1:] for f in worked if f.parts[0] == chosen.parts[0]}) > 1:
        return (
            f"{chosen.parts[0]} holds several notebooks that were worked in. If they are several "
            "people's, move them up beside it."
        )
    return ""


def _is_late(file: File) -> bool:
    return any(part.lower().startswith(("late", "resub")) for part in file.download)


def _batch(file: File) -> tuple[object, ...]:
    """Loose files of Canvas's may be from several downloads."""
    return file.download, "_LATE_" in file.parts[0]


def _together(a: File, b: File) -> bool:
    """Whether two files were handed in at once."""
    close = abs(a.upload - b.upload) <= 10 and abs(a.received - b.received) <= _AT_ONCE
    return _batch(a) == _batch(b) and (close or min(a.zips, b.zips) > 0)


def _label(student: Student, file: File) -> str:
    return student.key if student.aliases else file.parts[0]


def _code(notebook: dict[str, Any]) -> list[str]:
    """One entry a cell, empty for text, so that cell numbers are the student's."""
    return [source(cell) if cell["cell_type"] == "code" else "" for cell in notebook["cells"]]


def _identity(notebook: dict[str, Any]) -> tuple[str, str] | None:
    """(homework, edition). It is in the code, because some editors drop metadata."""
    match = _IDENTITY.search("\n".join(_code(notebook)))
    return (match[1], match[2]) if match else None


def _fits(notebook: dict[str, Any], bundle: Bundle) -> bool:
    if found := _identity(notebook):
        return found == bundle.identity
    return any(cell["id"] in bundle.manifest["cells"] for cell in notebook["cells"])


def _why_none(files: list[File]) -> str:
    return next((file.problem for file in files if file.problem), "") or (
        "It is not a Jupyter notebook, or is cut short. Hand in the .ipynb file itself, "
        "not an export such as PDF, HTML or .py."
    )
