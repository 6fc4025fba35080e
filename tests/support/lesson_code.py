"""Runs a lesson's own cells, so that a test can check what they computed without retyping them."""

import json
import re
from pathlib import Path

import numpy as np

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def run_cells(lesson, *snippets, before="", change=("", "")):
    """The variables left by the code cells that hold these snippets, run in the order given.

    `before` is code to run first, and `change` an (old, new) to replace in each cell.
    """
    path = next(NOTEBOOKS.glob(f"{lesson}_*.ipynb"))
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    variables = {"__name__": "lesson"}
    exec(before, variables)
    for snippet in snippets:
        found = [source for source in sources if snippet in source]
        assert len(found) == 1, f"lesson {lesson} has {len(found)} cells with: {snippet}"
        exec(found[0].replace(*change), variables)
    return variables


def exercises(lesson):
    """Name -> (the exercise's cell as it is handed out, the code in its folded solution)."""
    path = next(NOTEBOOKS.glob(f"{lesson}_*.ipynb"))
    cells, found = json.loads(path.read_text(encoding="utf-8"))["cells"], {}
    for i, cell in enumerate(cells):
        if "exercise" in cell["metadata"].get("tags", []):
            stub, check, folded = ("".join(each["source"]) for each in cells[i : i + 3])
            name = re.search(r"^def (\w+)", stub, re.MULTILINE)[1]
            assert check.endswith(f"check({name})")
            found[name] = stub, re.search(r"```python\n(.*?)\n```", folded, re.DOTALL)[1]
    return found


def solved(lesson, name, *changes):
    """The function of the folded solution, with each (old, new) replaced in its code."""
    stub, solution = exercises(lesson)[name]
    needs = {"reweighted": ["def act("], "careful_doctor": ["clinic, H = "]}.get(name, [])
    variables = run_cells(lesson, *needs) | {"np": np}
    for old, new in changes:
        assert old in solution
        solution = solution.replace(old, new)
    exec(f"{stub}\n{solution}", variables)
    return variables[name]
