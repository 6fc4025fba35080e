"""Puts an editor in the place of each exercise's cell and its check."""

import ast
import html
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from course_tools.exercises._judges import JUDGES
from course_tools.exercises._page import needed
from course_tools.outline import Outline
from course_tools.rebuild import read
from course_tools.site import runtime
from course_tools.site.explorers import code_of

_EDITOR = """<div class="blbf-exercise" data-name="{name}" data-above="{above}">
<div class="blbf-code"><div aria-hidden="true"></div><textarea aria-label="Your code for {name}"
aria-describedby="keys-{name}" autocapitalize="off" autocomplete="off" autocorrect="off"
spellcheck="false" translate="no" readonly>{stub}</textarea></div>
<div class="blbf-buttons"><button class="blbf-check" disabled>Check</button>
<button class="blbf-stop" hidden>Stop</button><progress aria-label="Loading Python" hidden>
</progress><span class="blbf-passed" hidden>✓ Done</span>
<button class="blbf-back" hidden>Bring back my answer</button>
<button class="blbf-again" hidden>Start again</button></div>
<div class="blbf-verdict" role="status"></div>
<pre class="blbf-traceback"></pre><pre class="blbf-printed"></pre>
<div class="blbf-unsaved" role="alert"></div><div class="blbf-help"><span id="keys-{name}">
Shift+Enter checks. Tab indents, and Esc and then Tab leaves the editor.</span>
The lesson's figures and results show the solution, and not your code.</div></div>"""


@dataclass(frozen=True)
class Exercise:
    place: int  # of its cell in the notebook. The check comes next, and then the solution
    name: str
    stub: str
    solution: str
    above: str  # the lesson's code so far, with the earlier exercises solved

    def lacks(self) -> list[str]:
        """The modules that the cell or its solution needs, and that a browser does not have."""
        code = f"{self.stub}\n{self.solution}"
        tree = ast.Module(needed(self.above, compile(code, "", "exec")) + ast.parse(code).body, [])
        found = {node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
        found |= {a.name for n in ast.walk(tree) if isinstance(n, ast.Import) for a in n.names}
        ours = runtime.modules().keys() - {"course_utils"}  # whose learners load on first use
        theirs = {"numpy", *sys.stdlib_module_names}
        return sorted(name for name in found - ours if name.partition(".")[0] not in theirs)


def exercises_of(notebook: NotebookNode) -> Iterator[Exercise]:
    above: list[str] = []
    for place, cell in enumerate(notebook.cells):
        if "exercise" in cell.metadata.get("tags", []):
            check, solution, *_ = *map(code_of, notebook.cells[place + 1 : place + 3]), "", ""
            called = re.search(r"check\((\w+)\)\s*$", check)
            if called and called[1] in JUDGES:
                name, body = called[1], ast.parse(cell.source).body
                # The rest of the cell stays defined if a solution is pasted over all of it.
                rest = [ast.unparse(each) for each in body if getattr(each, "name", "") != name]
                code = "\n".join(above + rest)
                yield Exercise(place, name, cell.source, solution, code)
        above.append(code_of(cell))


def runtime_for(outline: Outline, strict: bool) -> list[Path]:
    """The runtime's archives, or none if the site must do without them or has no exercises."""
    if not any(any(exercises_of(read(outline.folder / name))) for name in outline.notebooks):
        return []
    try:
        return runtime.fetch()
    except runtime.UnavailableError as error:
        if strict:
            remedy = "Without --strict, the site is built with no editors."
            raise ValueError(f"The exercises need Pyodide, but {error}\n{remedy}") from error
        print(f"The exercises will have no editors, because {error}", file=sys.stderr)
        return []


def add_editors(outline: Outline, source: Path, archives: list[Path]) -> None:
    """Change the notebooks in Sphinx's `source`, and list their exercises for `conf.py`."""
    pages: dict[str, list[str]] = {}
    for name in outline.notebooks:
        notebook = read(source / name)
        for exercise in reversed(list(exercises_of(notebook))):
            if lacking := exercise.lacks():
                note = f"This exercise needs `{lacking[0]}`, so it runs only in the notebook."
                notebook.cells.insert(exercise.place, new_markdown_cell(note))
            else:
                notebook.cells[exercise.place : exercise.place + 2] = [_editor(exercise)]
                pages.setdefault(name.replace(".ipynb", ".html"), []).append(exercise.name)
        nbformat.write(notebook, source / name)
    size = runtime.install(archives, source / "extra" / runtime.FOLDER)
    listed = {"folder": runtime.FOLDER, "size": size, "pages": pages}
    (source / "exercises.json").write_text(json.dumps(listed), encoding="utf-8")


def _editor(exercise: Exercise) -> NotebookNode:
    # In Markdown a blank line would end the HTML.
    stub, above = (html.escape(c).replace("\n", "&#10;") for c in (exercise.stub, exercise.above))
    return new_markdown_cell(_EDITOR.format(name=exercise.name, stub=stub, above=above))
