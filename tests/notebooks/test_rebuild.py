"""`blbf rebuild`, and the lessons that change when real data is at hand."""

import re
from pathlib import Path

import nbformat
import pytest
from lesson_code import NOTEBOOKS, sources
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_tools import rebuild
from course_tools.cli import main

SHOW = """
import ipywidgets
from IPython.display import display
display({**ipywidgets.IntSlider()._repr_mimebundle_(), "image/png": "c3RpbGw="}, raw=True)
"""


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notebooks").mkdir()
    return tmp_path / "notebooks" / "03_toy.ipynb"


def test_it_keeps_stills_and_tags_drops_widgets_and_repeats_exactly(lesson):
    code = new_code_cell(SHOW, metadata={"tags": ["real-data"], "scrolled": True})
    nbformat.write(
        new_notebook(cells=[new_markdown_cell("λ"), new_markdown_cell("λ"), code]), lesson
    )
    assert main(["rebuild", "3", "--figures", "figures"]) == 0
    first = lesson.read_bytes()
    notebook = nbformat.read(lesson, as_version=4)
    assert set(notebook.cells[2].outputs[0].data) == {"image/png", "text/plain"}
    assert notebook.cells[2].metadata == {"tags": ["real-data"]}
    assert len({cell.id for cell in notebook.cells}) == 3
    assert "widgets" not in notebook.metadata
    assert Path("figures/03_toy_01.png").read_bytes() == b"still"
    lesson.with_stem("04_dropped").write_text("not run")
    Path("course.toml").write_text('version = 1\ntitle = "A toy"\nlessons.All.03_toy = "Why?"')
    assert main(["rebuild"]) == 0
    assert lesson.read_bytes() == first


def test_a_failing_lesson_is_left_as_it_was(lesson, capsys):
    nbformat.write(new_notebook(cells=[new_code_cell("1 / 0")]), lesson)
    before = lesson.read_bytes()
    assert main(["rebuild", "03"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert lesson.read_bytes() == before


def test_an_edit_made_while_it_runs_is_kept(lesson, monkeypatch):
    nbformat.write(new_notebook(), lesson)
    monkeypatch.setattr(rebuild, "execute", lambda path: path.write_text("my edit"))
    assert main(["rebuild", "03"]) == 2
    assert lesson.read_text() == "my edit"


@pytest.mark.parametrize("content", ["", "[]", "{}", "print(1)"])
def test_bad_input_gets_one_plain_message(lesson, capsys, content):
    lesson.write_text(content)
    assert main(["rebuild", "03"]) == main(["rebuild", "42"]) == 2
    complaints = capsys.readouterr().err
    assert "is not a notebook" in complaints and "neither a lesson's number" in complaints


def real_data_text(number):
    notebook = rebuild.execute(NOTEBOOKS[number])
    tagged = [cell for cell in notebook.cells if "real-data" in cell.metadata.get("tags", [])]
    assert tagged and all(cell.outputs for cell in tagged)  # words or a picture
    return "".join(output.get("text", "") for cell in tagged for output in cell.outputs)


LOADS = r'(?:load_dataset|dataset_files)\("(?!digits)([\w-]+)"'
# Each lesson with each dataset that it loads, apart from the digits, which need no download.
REAL_DATA = [
    (number, name)
    for number in NOTEBOOKS
    for name in sorted(set(re.findall(LOADS, "".join(sources(number)))))
]
with_and_without = pytest.mark.parametrize(("number", "dataset"), REAL_DATA)


@pytest.mark.slow
@with_and_without
def test_without_its_data_a_lesson_runs_and_gives_the_command(no_data, number, dataset):
    assert f"start.py data {dataset}" in real_data_text(number)


@pytest.mark.slow
@with_and_without
def test_with_its_data_a_lesson_runs_and_its_assertions_hold(real_data, number, dataset):
    real_data(dataset)
    assert f"start.py data {dataset}" not in real_data_text(number)


@with_and_without
def test_the_committed_outputs_are_from_the_real_data(number, dataset):
    notebook = rebuild.read(NOTEBOOKS[number])
    texts = [out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", [])]
    assert f"start.py data {dataset}" not in "".join(texts), "set BLBF_DATA, and run `blbf rebuild`"
