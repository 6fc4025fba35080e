"""Opens each explorer of a lesson without running the lesson, with its exercises solved."""

import ast
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

from course_utils.explorers._panel import Panel

_SOLUTION = re.compile(r"Show the solution</summary>\s*```python\n(.*?)\n```", re.DOTALL)


def explorers_of(lesson: NotebookNode) -> Iterator[tuple[NotebookNode, Panel, str]]:
    """Each cell that shows an explorer, the explorer, and the code that it took to make it."""
    statements: list[ast.stmt] = []
    for cell in lesson.cells:
        if cell.cell_type == "code":
            statements += ast.parse(TransformerManager().transform_cell(cell.source)).body
        elif solution := _SOLUTION.search(cell.source):
            statements += ast.parse(solution[1]).body
        if any(map(is_explorer, cell.get("outputs", []))):
            *needed, call = _needed_by_the_last(statements)
            names: dict[str, Any] = {"__name__": "lesson"}
            with redirect_stdout(None):
                exec("\n".join(needed), names)
                panel = eval(call, names)
            yield cell, panel, "\n".join([*needed, call])


def is_explorer(output: NotebookNode) -> bool:
    return bool(output.get("data", {}).get("text/plain", "").startswith("<Explorer"))


def _needed_by_the_last(statements: list[ast.stmt]) -> list[str]:
    """Walk back up the lesson, and keep whatever defines a name that is still wanted."""
    kept, wanted = [statements[-1]], _uses(statements[-1])
    for statement in reversed(statements[:-1]):
        if defined := _defines(statement) & wanted:
            kept.insert(0, statement)
            wanted = (wanted - defined) | _uses(statement)
    return [ast.unparse(statement) for statement in kept]


def _names(node: ast.AST, context: type) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _uses(statement: ast.stmt) -> set[str]:
    arguments = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return _names(statement, ast.Load) - _names(statement, ast.Store) - arguments


def _defines(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    return _names(statement, ast.Store) if isinstance(statement, ast.Assign) else set()
