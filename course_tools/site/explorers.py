"""Opens each explorer of a lesson without running the lesson, with its exercises solved."""

import ast
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from course_tools.exercises._page import needed
from course_utils.explorers._panel import Panel

_SOLUTION = re.compile(r"Show the solution</summary>\s*```python\n(.*?)\n```", re.DOTALL)


def explorers_of(lesson: NotebookNode) -> Iterator[tuple[NotebookNode, Panel, str]]:
    """Each cell that shows an explorer, the explorer, and the code that it took to make it."""
    statements: list[ast.stmt] = []
    for cell in lesson.cells:
        statements += ast.parse(code_of(cell)).body
        if any(map(is_explorer, cell.get("outputs", []))):
            *above, call = map(ast.unparse, statements)
            setup = list(map(ast.unparse, needed("\n".join(above), compile(call, "", "eval"))))
            names: dict[str, Any] = {"__name__": "lesson"}
            with redirect_stdout(None):
                exec("\n".join(setup), names)
                panel = eval(call, names)
            yield cell, panel, "\n".join([*setup, call])


def is_explorer(output: NotebookNode) -> bool:
    return bool(output.get("data", {}).get("text/plain", "").startswith("<Explorer"))


def code_of(cell: NotebookNode) -> str:
    """A code cell as plain Python, or the solution that a text cell holds."""
    if cell.cell_type == "code":
        return str(TransformerManager().transform_cell(cell.source))
    return solution[1] if (solution := _SOLUTION.search(cell.source)) else ""
