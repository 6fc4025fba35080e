"""Turn an assignment's `source.md` and `key.py` into the cells of its notebook."""

import copy
import hashlib
import itertools
import re
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ._written import PLACEHOLDER, heading
from .keys import Key

_QUESTION = re.compile(r"### Question (\d+): (.+) \((\d+) points(, written)?\)")
_CODE = re.compile(r"^```python\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
_BLANK = re.compile(r"<<(\w+)>>")
_SOLVED_LINES = re.compile(r"# BEGIN SOLUTION *\n(?:(?!.*SOLUTION).*\n)* *# END SOLUTION *")
_SOLVED_LINE = re.compile(r"^( *(?:[\w, ]+= )?).*# SOLUTION *$", re.MULTILINE)
_PRIVATE = ("#### Solution", "#### Rubric")


@dataclass(frozen=True)
class Source:
    """One edition of an assignment. `questions` holds the solutions and rubrics of written ones."""

    homework: str
    edition: str
    key: Key
    cells: list[NotebookNode]
    questions: list[dict[str, Any]]

    def notebook(self, solved: bool) -> NotebookNode:
        """The solutions, or the handout. Text is locked, so that no answer is typed into it."""
        cells, given = [], itertools.count(1)  # the same numbers in both
        for position, cell in enumerate(map(copy.deepcopy, self.cells)):
            private, answer = cell.source.startswith(_PRIVATE), cell.id.startswith("answer-")
            if not answer:
                cell.id = f"key-{position}" if private else f"{self.homework}-{next(given)}"
            locked = cell.cell_type == "markdown" and not answer
            cell.metadata = {"deletable": False} | ({"editable": False} if locked else {})
            if not solved:
                cell.source = _without_solutions(cell.source, self.homework)
            if solved or not private:
                cells.append(cell)
        kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
        metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
        return new_notebook(cells=cells, metadata=metadata)


def read_source(folder: Path, seed: int) -> Source:
    # The handout shows only hashes of the seed, from which the hidden data cannot be remade.
    digest = hashlib.sha256(f"{folder.name}:{seed}".encode()).hexdigest()
    edition, data_seed, secret = digest[:8], int(digest[8:16], 16) % 10**6, int(digest[16:], 16)
    key: Key = runpy.run_path(str(folder / "key.py"))["make_key"](secret)
    edition += f"r{key.revision}" * (key.revision > 1)
    values = {"homework": folder.name, "edition": edition, "seed": data_seed, **key.text}
    path = folder / "source.md"

    def fill(match: re.Match[str]) -> str:
        shared = folder.parent / "shared" / f"{match[1]}.md"
        if shared.is_file():
            return _BLANK.sub(fill, shared.read_text(encoding="utf-8").strip())
        if match[1] not in values:
            raise ValueError(f"{path} uses {match[0]}, which its key.py does not supply.")
        return str(values[match[1]])

    text = path.read_text(encoding="utf-8")
    values["points"] = sum(int(match[3]) for match in _QUESTION.finditer(text))
    cells: list[NotebookNode] = []
    questions: list[dict[str, Any]] = []
    for section in _sections(_BLANK.sub(fill, text)):
        title = section[0].source.partition("\n")[0]
        # Grading knows an edition's cells by their text, and these unseen comments are part of it.
        marks = ["END"] * (bool(cells) and cells[-1].source.startswith(_PRIVATE))
        marks += ["BEGIN"] * title.endswith(", written)")
        section[0].source = "".join(f"<!-- {m} QUESTION -->\n\n" for m in marks) + section[0].source
        if not title.startswith("### Question"):
            cells += section
            continue
        if not (match := _QUESTION.fullmatch(title)):
            raise ValueError(f"{path}: write {title!r} as '### Question 2: Title (8 points)'.")
        name, points, written = f"q{match[1]}", int(match[3]), bool(match[4])
        question = {"name": name, "title": match[2], "points": points, "written": written}
        if name in [earlier["name"] for earlier in questions]:
            raise ValueError(f"{path} has two questions numbered {match[1]}. Renumber one.")
        if written:
            question |= _prose(section, f"{path}, question {match[1]}")
            prompt = new_markdown_cell(f"{heading(name)}\n\n{PLACEHOLDER}", id=f"answer-{name}")
            section.insert(-2, prompt)
        elif name in key.tests:
            fixed = [test.points for test in key.tests[name] if test.points is not None]
            if sum(fixed) > points or (len(fixed) == len(key.tests[name]) and sum(fixed) < points):
                raise ValueError(f"{path}: {name} has {points} points, its tests {sum(fixed)}.")
            section.append(new_code_cell(f'grader.check("{name}")'))
        else:
            raise ValueError(f"{folder / 'key.py'} has no tests for {name}. Add some.")
        cells += section
        questions.append(question)
    return Source(folder.name, edition, key, cells, questions)


def _sections(text: str) -> list[list[NotebookNode]]:
    """The cells under each heading of level 1 to 3. Any heading or code fence starts a cell."""
    sections: list[list[NotebookNode]] = []
    for number, piece in enumerate(_CODE.split(text)):
        if number % 2:
            sections[-1].append(new_code_cell(piece))
            continue
        for prose in filter(str.strip, re.split(r"^(?=#{1,4} )", piece, flags=re.MULTILINE)):
            if not sections or re.match(r"#{1,3} ", prose):
                sections.append([])
            sections[-1].append(new_markdown_cell(prose.strip()))
    return sections


def _without_solutions(text: str, homework: str) -> str:
    text = _SOLVED_LINE.sub(r"\1...", _SOLVED_LINES.sub("...", text))
    if stray := re.search(r".*# *(BEGIN |END )?SOLUTION.*", text):
        raise ValueError(
            f"{homework}/source.md: {stray[0].strip()!r} would reach the handout. End a line with "
            "'# SOLUTION', or put '# BEGIN SOLUTION' and '# END SOLUTION' on lines of their own."
        )
    return text


def _prose(section: list[NotebookNode], where: str) -> dict[str, str]:
    """A written question's text, and the two subsections that end it."""
    titles = [cell.source.partition("\n")[0] for cell in section[-2:]]
    if titles != list(_PRIVATE):
        raise ValueError(f"{where} must end with '#### Solution' and '#### Rubric', as text only.")
    solution, rubric = (cell.source.partition("\n")[2].strip() for cell in section[-2:])
    asked = "\n\n".join(cell.source for cell in section[:-2] if cell.cell_type == "markdown")
    return {"text": _QUESTION.split(asked, 1)[-1].strip(), "solution": solution, "rubric": rubric}
