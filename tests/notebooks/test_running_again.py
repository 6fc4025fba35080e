"""Students run a cell twice, and go back to earlier ones. Neither may end in a riddle."""

import ast

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from lesson_code import every_notebook

from course_tools.rebuild import execute


def sources(path):
    cells = nbformat.read(path, as_version=4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def explains(message):
    """Whether an assert's message has a few words, and not only the values that failed."""
    parts = ast.walk(message) if message else []
    texts = [part.value for part in parts if isinstance(getattr(part, "value", None), str)]
    return len(" ".join(texts).split()) >= 4


@every_notebook
def test_every_assert_says_what_went_wrong(path):
    trees = [ast.parse(TransformerManager().transform_cell(source)) for source in sources(path)]
    asserts = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    bare = [ast.unparse(node) for node in asserts if not explains(node.msg)]
    assert not bare, "say what differs, and what to do about it:\n" + "\n".join(bare)


@pytest.mark.slow
@every_notebook
def test_every_cell_runs_a_second_time_after_the_cells_below_it(path, tmp_path, no_data):
    """Down the lesson and back up, which also finds a name that a later cell has taken over."""
    down = sources(path)
    cells = [nbformat.v4.new_code_cell(source) for source in [*down, *reversed(down)]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / path.name)
    execute(tmp_path / path.name)
