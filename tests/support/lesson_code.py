"""Runs a lesson's own cells, so that a test can check what they computed without retyping them."""

import json
from pathlib import Path

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def run_cells(lesson, *snippets):
    """The variables left by the code cells that hold these snippets, run in the order given."""
    path = next(NOTEBOOKS.glob(f"{lesson}_*.ipynb"))
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    variables = {"__name__": "lesson"}
    for snippet in snippets:
        found = [source for source in sources if snippet in source]
        assert len(found) == 1, f"lesson {lesson} has {len(found)} cells with: {snippet}"
        exec(found[0], variables)
    return variables
