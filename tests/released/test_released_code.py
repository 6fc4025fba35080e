"""A program or a notebook that was written against a release keeps working."""

import ast
import importlib
import operator

import nbformat
import pytest
import release

from course_tools import rebuild
from course_utils.explorers._catalogue import all_explorers

EXTRAS = {"torch", "otter", "sphinx"}


def breaks(old, new):
    """Whether a call that suited the old parameters may not suit the new ones."""
    placed = [[name for name, kind, _ in each if kind != "KEYWORD_ONLY"] for each in (old, new)]
    required = [{name for name, _, needed in each if needed} for each in (old, new)]
    lost = {name for name, *_ in old} - {name for name, *_ in new}
    return bool(lost or required[1] - required[0]) or placed[1][: len(placed[0])] != placed[0]


def test_the_comparison_notices_each_kind_of_break():
    old = release.parameters(lambda a, b=1, *, c=2: 0)
    assert not breaks(old, release.parameters(lambda a, b=5, c=2, *, d=3: 0))
    changed = [lambda b, a=1, *, c=2: 0, lambda a, *, b=1, c=2: 0, lambda a, b, *, c=2: 0]
    for new in [*changed, lambda a, b=1: 0, lambda a, b=1, *, c=2, d: 0]:
        assert breaks(old, release.parameters(new))


def test_every_name_is_where_it_was_and_takes_what_it_took(record):
    for module_name, names in record["names"].items():
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            assert error.name in EXTRAS  # the full run has them all
            continue
        for name, old in names.items():
            value = operator.attrgetter(name)(module)
            assert old is None or not breaks(old, release.parameters(value)), (module_name, name)


def test_every_command_has_its_flags(record):
    assert set(record["flags"]) <= set(release.flags())


def test_every_explorer_takes_its_presets_and_settings(record):
    explorers = {explorer.name: explorer for explorer in all_explorers()}
    for name, old in record["explorers"].items():
        for preset in old["presets"]:
            assert explorers[name].settings(preset)
        for setting, values in old["values"].items():
            for value in values:
                assert explorers[name].settings(**{setting: value})[setting] == value


def test_whatever_an_old_lesson_or_handout_imports_is_there(record):
    cells = [cell for cells in record["notebooks"].values() for cell in cells if cell[:1] != "%"]
    nodes = [node for cell in cells for node in ast.walk(ast.parse(cell))]
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.ImportFrom)}
    ours = [line for line in imports if line.startswith("from course_")]
    assert len(ours) > 50
    exec("\n".join(ours), {})


def test_the_learners_and_the_worlds_give_the_same_numbers(record):
    now = release.fits()
    for name, figures in record["fits"].items():
        assert now[name] == pytest.approx(figures, abs=1e-6), name


@pytest.mark.slow
@pytest.mark.parametrize("start", [f"{number:02}_" for number in range(11)] + ["lecture"])
def test_an_old_lesson_runs(record, start, no_data, tmp_path):
    (cells,) = [cells for name, cells in record["notebooks"].items() if name.startswith(start)]
    old = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbformat.write(old, tmp_path / "old.ipynb")
    outputs = [
        out for cell in rebuild.execute(tmp_path / "old.ipynb").cells for out in cell.outputs
    ]
    assert any("image/png" in output.get("data", {}) for output in outputs)
