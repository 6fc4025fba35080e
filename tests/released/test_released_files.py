"""What a release stored opens, whole."""

import json
import shutil

import numpy as np
import pytest
import release

import start
from course_tools.cli import main
from course_tools.studies import banditnet, poem
from course_tools.studies.sweep import sweep
from course_utils.datasets import _decoded
from course_utils.explorers.stored_runs import explorer_for
from course_utils.results import load_result


def never(*arguments, **options):
    raise AssertionError("this was stored, and should not be worked out again")


def test_study_results(stored):
    paths = sorted(stored.glob("results/*.json"))
    assert len(paths) > 10
    for path in paths:
        result = load_result(path)
        assert json.loads(path.read_bytes()).items() <= result.items()
        if path.name.startswith("banditnet"):
            assert f"{result['test_error']['banditnet']:.1%}" in banditnet.report(result)
            assert explorer_for(path).still().png
        elif path.name.startswith("poem"):
            assert "logger" in poem._text(result)


def test_sweep_cells(stored):
    assert sweep(never, [{"x": 3}], stored / "cells", jobs=1) == [{"x": 3, "square": 9}]


@pytest.mark.slow
def test_a_half_finished_checkpoint_is_resumed(stored):
    pytest.importorskip("torch")
    resumed, whole = [], []
    net = release.fit_network(stored / "checkpoints", resumed.append)
    release.fit_network(None, whole.append)
    assert 0.4 < len(resumed) / len(whole) < 0.7
    weights = json.loads((stored / "weights.json").read_bytes())
    assert net.policy_.w == pytest.approx(weights, abs=1e-5)


def test_inspect_keeps_the_fields_of_its_json(stored):
    old, new = (
        json.loads((stored / "inspect.json").read_bytes()),
        release.inspect_json(stored / "log.csv"),
    )
    for name, value in old.items():
        assert (
            isinstance(new[name], list)
            if name in ("warnings", "notes")
            else new[name] == pytest.approx(value)
        )


def test_the_install_stamp(stored, monkeypatch):
    monkeypatch.setattr(start, "STAMP", stored / "stamp.json")
    assert start.read_stamp()["extras"] == ["site"]


def test_the_dataset_cache(stored, monkeypatch):
    monkeypatch.setenv("BLBF_CACHE", str(stored / "cache"))
    data = _decoded.cached(stored / "log.csv", never)
    assert np.array_equal(data.X_train.ravel(), np.arange(24)) and data.labels == ("a", "b")


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--rerun"]])
def test_homework_gets_the_same_grades(stored, options, capsys):
    pytest.importorskip("otter")
    grades, marks = (stored / "class-grades" / name for name in ("grades.csv", "marks.csv"))
    before = grades.read_bytes(), marks.read_bytes()
    grades.unlink()
    command = ["homework", "grade", str(stored / "class"), "--bundle", str(stored / "bundle.zip")]
    assert main([*command, "--timeout", "900", *options]) == 0
    assert (grades.read_bytes(), marks.read_bytes()) == before and b"2.5" in before[1]
    assert ("not run again: 1" in capsys.readouterr().err) == (not options)


@pytest.mark.slow
def test_an_old_handout_finds_its_bundle_after_a_new_build_or_is_told_how(
    stored, monkeypatch, capsys
):
    pytest.importorskip("otter")
    from course_tools.homework import _build, _grade, _paths, _sources

    monkeypatch.setattr(_grade, "BUILDS", stored / "build")
    assert main(["homework", "grade", str(stored / "class")]) == 2
    assert "build in a checkout of that version" in capsys.readouterr().err
    (stored / "build/seed-5/bundles").mkdir(parents=True)
    shutil.copy(stored / "bundle.zip", stored / "build/seed-5/bundles/hw1.zip")
    today = _sources.read_source(_paths.sources_folder() / "hw1", 5)
    _build.save([_build._assign(today, {})], stored / "build/seed-5")
    assert main(["homework", "grade", str(stored / "class")]) == 0
    assert b"zoe.ipynb,61.5," in (stored / "class-grades/grades.csv").read_bytes()


@pytest.mark.slow
def test_a_handout_checks_answers(stored, monkeypatch, capsys):
    pytest.importorskip("otter")
    shutil.unpack_archive(stored / "handout.zip", stored)
    monkeypatch.chdir(stored / "hw1")
    for path, verdict in ("hw1/hw1.ipynb", "not attempted"), ("class/zoe.ipynb", "passes"):
        variables = {"__name__": "__main__", "display": lambda value: None}
        for cell in json.loads((stored / path).read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), variables)
        assert f"q8: {verdict}" in capsys.readouterr().out
