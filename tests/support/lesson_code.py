"""Runs a lesson's own cells, so that a test can check what they computed without retyping them."""

import ast
import json
import re
from pathlib import Path

import pytest

from course_tools.outline import read_outline, short_name

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "notebooks"
OUTLINE = read_outline(ROOT)


def notebook_of(test_file):
    """The notebook that a file in tests/lessons is about."""
    return f"notebooks/{test_file.stem.removeprefix('test_').replace('further_', 'further/')}.ipynb"


# A notebook with a file in tests/lessons is held to the house rules. A lecturer's own need not be.
TESTED = [notebook_of(path) for path in sorted(ROOT.glob("tests/lessons/test_*.py"))]
DROPPED = {short_name(name) for name in TESTED if name not in OUTLINE.notebooks}


class _Notebooks(dict):
    """Paths by number or name. A test that asks for a dropped one is skipped."""

    def __missing__(self, key):
        if key in DROPPED:
            pytest.skip(f"course.toml leaves out {key}", allow_module_level=True)
        raise KeyError(key)


LESSONS = {short_name(name): ROOT / name for name in OUTLINE.lessons if name in TESTED}
FURTHER = {short_name(name): ROOT / name for name in OUTLINE.further if name in TESTED}
NOTEBOOKS = _Notebooks(LESSONS | FURTHER)  # wherever a number is asked for, such a name will do
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS.values(), ids=lambda path: path.stem)
whole_course = pytest.mark.skipif(bool(DROPPED), reason=f"course.toml leaves out {sorted(DROPPED)}")


def in_course(lesson):
    """Its path as JupyterLab has it."""
    return NOTEBOOKS[lesson].relative_to(ROOT).as_posix()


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
