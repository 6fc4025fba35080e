"""Runs a lesson's own cells, so that a test can check what they computed without retyping them."""

import ast
import json
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
LESSONS = {path.name[:2]: path for path in sorted(FOLDER.glob("[0-9][0-9]_*.ipynb"))}
FURTHER = {path.stem: path for path in sorted(FOLDER.glob("further/*.ipynb"))}
NOTEBOOKS = LESSONS | FURTHER  # wherever a lesson's number is asked for, such a name will do
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS.values(), ids=lambda path: path.stem)


def sources(lesson, kind="code"):
    return ["".join(cell["source"]) for cell in _cells(lesson) if cell["cell_type"] == kind]


def code_cell(lesson, snippet):
    """The one code cell that holds this snippet. Choose code, and not a comment or a label."""
    found = [source for source in sources(lesson) if snippet in source]
    assert len(found) == 1, f"lesson {lesson} has {len(found)} cells with: {snippet}"
    return found[0]


def run_cells(lesson, *snippets, before="", change=("", "")):
    """The variables left by the code cells that hold these snippets, run in the order given.

    `before` is code to run first, and `change` an (old, new) to replace in each cell.
    """
    variables = {"__name__": "lesson"}
    exec(before, variables)
    for snippet in snippets:
        exec(code_cell(lesson, snippet).replace(*change), variables)
    return variables


def exercises(lesson):
    """Name -> (the exercise's cell as it is handed out, the code in its folded solution)."""
    cells, found = _cells(lesson), {}
    for i, cell in enumerate(cells):
        if "exercise" in cell["metadata"].get("tags", []):
            stub, check, folded = ("".join(each["source"]) for each in cells[i : i + 3])
            name = re.search(r"^def (\w+)", stub, re.MULTILINE)[1]
            assert check.endswith(f"check({name})")
            found[name] = stub, re.search(r"```python\n(.*?)\n```", folded, re.DOTALL)[1]
    return found


def solved(lesson, name, *changes):
    """The function of the folded solution, with each (old, new) replaced in its code.

    It can use the imports and the functions that the lesson has above it.
    """
    (stub, solution), code = exercises(lesson)[name], sources(lesson)
    for old, new in changes:
        assert old in solution
        solution = solution.replace(old, new)
    above = ast.parse("\n".join(code[: code.index(stub)])).body
    kept = [n for n in above if isinstance(n, ast.Import | ast.ImportFrom | ast.FunctionDef)]
    variables = {"__name__": "lesson"}
    exec("\n".join([*map(ast.unparse, kept), stub, solution]), variables)
    return variables[name]


def _cells(lesson):
    return json.loads(NOTEBOOKS[lesson].read_text(encoding="utf-8"))["cells"]
