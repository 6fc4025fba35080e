"""Turn an assignment's `source.md` and `key.py` into a master notebook for Otter Assign."""

import hashlib
import json
import re
import runpy
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from ._written import PLACEHOLDER, heading
from .keys import Key, Test

_QUESTION = re.compile(r"### Question (\d+): (.+) \((\d+) points(, written)?\)")
_CODE = re.compile(r"^```python\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
_BLANK = re.compile(r"<<(\w+)>>")
_SOLUTION = re.compile(r"# (BEGIN )?SOLUTION")


@dataclass(frozen=True)
class Source:
    """One edition of an assignment. `questions` holds the solutions and rubrics of written ones."""

    homework: str
    edition: str
    key: Key
    cells: list[NotebookNode]
    questions: list[dict[str, Any]]

    def master(self, config: dict[str, Any]) -> NotebookNode:
        kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
        first = new_raw_cell(f"# ASSIGNMENT CONFIG\n{json.dumps(config)}")  # JSON is YAML
        metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
        return new_notebook(cells=[first, *self.cells], metadata=metadata)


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
            section = _written_cells(section, question)
        elif name in key.tests:
            fixed = [test.points for test in key.tests[name] if test.points is not None]
            if sum(fixed) > points or (len(fixed) == len(key.tests[name]) and sum(fixed) < points):
                raise ValueError(f"{path}: {name} has {points} points, its tests {sum(fixed)}.")
            tests = [_test_cell(test, number) for number, test in enumerate(key.tests[name], 1)]
            section = [*_code_cells(section), *_block("TESTS", tests)]
        else:
            raise ValueError(f"{folder / 'key.py'} has no tests for {name}. Add some.")
        config = json.dumps({"name": name, "points": points, "manual": written})
        cells += _block("QUESTION", section, config)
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


def _block(kind: str, cells: list[NotebookNode], config: str = "") -> list[NotebookNode]:
    return [new_raw_cell(f"# BEGIN {kind}\n{config}"), *cells, new_raw_cell(f"# END {kind}")]


def _code_cells(section: list[NotebookNode]) -> list[NotebookNode]:
    cells = []
    for cell in section:
        solved = cell.cell_type == "code" and _SOLUTION.search(cell.source)
        cells += _block("SOLUTION", [cell]) if solved else [cell]
    return cells


def _prose(section: list[NotebookNode], where: str) -> dict[str, str]:
    """A written question's text, and the two subsections that end it."""
    titles = [cell.source.partition("\n")[0] for cell in section[-2:]]
    if titles != ["#### Solution", "#### Rubric"]:
        raise ValueError(f"{where} must end with '#### Solution' and '#### Rubric', as text only.")
    solution, rubric = (cell.source.partition("\n")[2].strip() for cell in section[-2:])
    asked = "\n\n".join(cell.source for cell in section[:-2] if cell.cell_type == "markdown")
    return {"text": asked.partition("\n")[2].strip(), "solution": solution, "rubric": rubric}


def _written_cells(section: list[NotebookNode], question: dict[str, Any]) -> list[NotebookNode]:
    prompt = new_markdown_cell(f"{heading(question['name'])}\n\n{PLACEHOLDER}")
    return [*section[:-2], *_block("PROMPT", [prompt]), *_block("SOLUTION", section[-2:])]


def _test_cell(test: Test, number: int) -> NotebookNode:
    # Otter pastes the message between double quotes, and reads the file in the system's encoding.
    if not (test.body + test.hidden).isascii() or re.search(r'["\\\n]', test.hidden):
        raise ValueError(f"Write tests in ASCII, and feedback without double quotes: {test.hidden}")
    config = {"hidden": bool(test.hidden), "points": test.points}
    config_text = json.dumps(config | {"failure_message": test.hidden or None})
    return new_code_cell(
        f'""" # BEGIN TEST CONFIG\n{config_text}\n""" # END TEST CONFIG\n'
        f"def test_{number}(env):\n{textwrap.indent(test.body, '    ')}"
    )
