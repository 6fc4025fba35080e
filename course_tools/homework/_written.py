"""Find the written answers in a notebook, however the student has rearranged its cells."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import unquote

Cell = dict[str, Any]

PLACEHOLDER = "_Replace this line with your answer._"
TOP = "the top"  # where a student's name goes: before the first question
IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_ANSWER = re.compile(r"^[\s#*]*Answer to question (\d+)\b[.:*]*", re.IGNORECASE | re.MULTILINE)
_SECTION = re.compile(r"^(?:### Question (\d+):|#{2,3} ([^:\n]+))", re.MULTILINE)
_EXPERIMENT = re.compile(r"""grader\.ready\(\s*["']""")
_LINKED = re.compile(r"""!\[[^]]*]\(<?([^)">]+)|<img [^>]*src=["']?([^"'>]+)|]\(([^):]+\.pdf)\)""")


@dataclass(frozen=True)
class Answer:
    """One written answer. A `problem` is told to the student and to the marker."""

    cells: list[Cell] = field(default_factory=list)
    problem: str = ""
    lost: bool = False
    experiment: list[Cell] = field(default_factory=list)  # the question's own code, as it was saved
    former_digest: str = ""  # marks of version 1 took an edited experiment for part of the answer

    @cached_property
    def digest(self) -> str:
        """Changes when the answer does. A letter comes first, so spreadsheets keep it as text."""
        content = [(cell["source"], cell.get("attachments") or {}) for cell in self.cells]
        return "v" + text_digest(json.dumps(content, sort_keys=True))


def parse_notebook(content: bytes) -> dict[str, Any] | None:
    """A notebook whose cells all have an id, a type, text and attachments; or None."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        notebook = json.loads(content)
        for cell in notebook["cells"]:
            cell["source"] = source(cell).encode(errors="replace").decode()
            cell["cell_type"], cell["id"] = str(cell["cell_type"]), str(cell.get("id", ""))
            pasted = cell.get("attachments") or {}
            cell["attachments"] = {name: dict(data) for name, data in pasted.items()}
        return notebook
    return None


def heading(question: str) -> str:
    return f"**Answer to question {question[1:]}.**"


def source(cell: Cell) -> str:
    return "".join(cell.get("source", ""))


def text_digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:8]


def cells_digest(notebook: dict[str, Any]) -> str:
    return text_digest(json.dumps([source(cell) for cell in notebook["cells"]]))


def is_as_built(notebook: Any) -> bool:
    """Whether nobody has worked in a notebook of any edition."""
    with suppress(KeyError, TypeError):
        return bool(notebook["metadata"]["blbf"]["as_built"] == cells_digest(notebook))
    return False


def is_given(cell: Cell, index: dict[str, Any]) -> bool:
    """Whether the cell is as it was handed out. Ids cannot tell: some editors replace them."""
    return text_digest(source(cell)) in index["cells"].values()


def linked_files(cell: Cell) -> list[str]:
    """The names of the pictures and documents that a text cell points to."""
    links = ["".join(groups).strip() for groups in _LINKED.findall(source(cell))]
    links = [link.removeprefix("attachment:") for link in links if not link.startswith("data:")]
    return [PureWindowsPath(unquote(link)).name for link in links if cell["cell_type"] != "code"]


def written_answers(notebook: dict[str, Any], index: dict[str, Any]) -> dict[str, Answer]:
    """An answer is all that the student added under its question, or under its own heading."""
    found, headed = _by_question(notebook, index)
    stray = [name for name, _ in stray_text(notebook, index) if name != TOP]
    answers = {}
    for name in (question["name"] for question in index["questions"] if question["written"]):
        under = found.get(name, [])
        experiment = _experiment(under, index)
        cells, problem = _own([cell for cell in under if cell not in experiment], index), ""
        if missing := [file for cell in cells for file in _missing_files(cell)]:
            problem = (
                f"The answer points to {missing[0][:60]}, which is not a picture inside the "
                "notebook. A picture must be pasted into the cell, as PNG or JPEG."
            )
        elif not cells and name not in headed:
            problem = f"The cell headed {heading(name).strip('*.')!r} was renamed or deleted."
        elif not cells and stray:
            problem = f"The answer is blank, but there is text under {stray[0]}: is that it?"
        former = Answer(_own(under, index)).digest
        answers[name] = Answer(cells, problem, bool(problem) and not cells, experiment, former)
    return answers


def stray_text(notebook: dict[str, Any], index: dict[str, Any]) -> list[tuple[str, Cell]]:
    """The student's text that is under no written question, each cell with its place."""
    written = {question["name"] for question in index["questions"] if question["written"]}
    return [
        (place, cell)
        for place, cells in _by_question(notebook, index)[0].items()
        for cell in _own(cells, index)
        if place not in written and cell["cell_type"] != "code"
    ]


def _by_question(
    notebook: dict[str, Any], index: dict[str, Any]
) -> tuple[dict[str, list[Cell]], set[str]]:
    """The cells under each question or part, and the questions whose answer cells were seen."""
    found: dict[str, list[Cell]] = {}
    section, answering, headed = TOP, list[str](), set[str]()
    for cell in notebook["cells"]:
        text, identifier = source(cell), str(cell.get("id"))
        names = [f"q{number}" for number in _ANSWER.findall(text)]
        if not names and re.fullmatch(r"answer-q\d+", identifier):
            names = [identifier.removeprefix("answer-")]
        given = is_given(cell, index)
        ours = given and section != TOP
        starts = _SECTION.findall(text) if cell["cell_type"] != "code" else []
        # A heading of the student's own, such as "## Part a", does not end the question.
        if starts := [f"q{q}" if q else repr(title) for q, title in starts if q or ours]:
            section = starts[-1]
        # An answer that was moved takes along the cells that the student added below it.
        answering = names or ([] if starts or given else answering)
        headed.update(names)
        for name in dict.fromkeys(answering or [section]):
            found.setdefault(name, []).append(cell)
        answering = [] if starts else answering[-1:]
    return found, headed


def _experiment(cells: list[Cell], index: dict[str, Any]) -> list[Cell]:
    """The code that came with a question, edited or not. In the project, code is an answer."""
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    runs = [cell for cell in code if _EXPERIMENT.search(source(cell))]
    if runs and index.get("homework") != "project":
        return [c for c in code if c in runs or c["id"] in index["cells"] or is_given(c, index)]
    return [cell for cell in code if is_given(cell, index)]


def _own(cells: list[Cell], index: dict[str, Any]) -> list[Cell]:
    """What the student wrote or changed, without the answer's heading and placeholder."""
    kept = []
    for cell in cells:
        text = source(cell)
        if match := _ANSWER.match(text):
            text = text[match.end() :]
        text = text.replace(PLACEHOLDER, "").strip()
        if cell.get("attachments") or (text and not is_given(cell, index)):
            kept.append({**cell, "source": text})
    return kept


def _missing_files(cell: Cell) -> list[str]:
    pasted = cell.get("attachments") or {}
    shown = {unquote(name) for name in pasted if any(kind in pasted[name] for kind in IMAGES)}
    return [name for name in [*linked_files(cell), *map(unquote, pasted)] if name not in shown]
