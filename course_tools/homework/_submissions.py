"""Choose the notebook to grade from all that a student handed in."""

import hashlib
import json
import mimetypes
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

from ._bundle import Bundle
from ._exports import MAX_BYTES, File, Student
from ._running import Outcome
from ._written import IMAGES, is_given, linked_files, source

_IDENTITY = re.compile(r"""Grader\(\s*["'](\w+)["'],\s*edition\s*=\s*["'](\w+)["']""")


@dataclass(frozen=True)
class Submission:
    """A student's notebook. If there is none, `problem` says why; otherwise, what is doubtful."""

    student: Student
    file: str  # what marks.csv calls it
    notebook: dict[str, Any] = field(default_factory=lambda: {"cells": []})
    problem: str = ""
    others: list[str] = field(default_factory=list)  # documents and pictures that came with it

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
        return min(work(found[1]), 1), found[0].upload, found[0].modified, work(found[1])

    if not (notebooks := student.notebooks):
        file = max(student.files, key=lambda f: f.upload, default=File(("",)))
        return Submission(student, _label(student, file), problem=_why_none(student.files))
    file, notebook = max(notebooks, key=merit)
    rivals = {f.content for f, other in notebooks if work(other) > 0}
    read = [f.content for f, _ in notebooks]
    rivals |= {f.content for f in student.files if _is(f, ".ipynb") and f.content not in read}
    problem = f"Of {len(rivals)} notebooks, this one was graded: {'/'.join(file.parts)}."
    others = [f for f in student.files if _is(f, ".pdf", ".html", ".docx", ".heic") or _picture(f)]
    for cell in notebook["cells"]:  # a picture that came beside the notebook joins its cell
        for other in filter(_picture, others):
            if other.parts[-1] in linked_files(cell):
                picture = {_picture(other): b64encode(other.content).decode()}
                cell["attachments"].setdefault(other.parts[-1], picture)
    names = sorted({"/".join(other.parts) for other in others})
    return Submission(student, _label(student, file), notebook, problem * (len(rivals) > 1), names)


def _label(student: Student, file: File) -> str:
    return student.key if student.aliases else file.parts[0]


def _is(file: File, *suffixes: str) -> bool:
    return file.parts[-1].lower().endswith(suffixes)


def _picture(file: File) -> str:
    kind = mimetypes.guess_type(file.parts[-1])[0] or ""
    return kind if kind in IMAGES else ""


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
    if any(len(file.content) > MAX_BYTES for file in files):
        return "It is over 50 MB. Clear the notebook's outputs and hand it in again."
    return next((file.problem for file in files if file.problem), "") or (
        "It is not a Jupyter notebook, or is cut short. Hand in the .ipynb file itself, "
        "not an export such as PDF, HTML or .py."
    )
