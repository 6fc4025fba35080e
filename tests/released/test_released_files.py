"""What a release stored opens, whole."""

import json
import shutil

import pytest
import release
from sandbox import GRADE

import start
from course_tools.cli import main
from course_tools.studies import banditnet, poem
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


@pytest.mark.slow
def test_finished_networks_are_not_trained_again(stored, monkeypatch):
    pytest.importorskip("torch")
    from course_utils.deep import BanditNet
    from course_utils.deep.baselines import LossModel, Supervised

    if not (stored / "answers").is_dir():
        pytest.skip("this release kept no answers")
    for learner in BanditNet, LossModel, Supervised:
        monkeypatch.setattr(learner, "fit", never)
    old = json.loads((stored / "study.json").read_bytes())
    new = release.study_json(stored / "answers")
    # The same log too, since the stored networks learned from it.
    assert new["pictures"] == old["pictures"] and new["cpu_seconds"] == old["cpu_seconds"]
    for key in "test_error", "expected_test_error", "translation", "logger_temperature":
        assert new[key] == pytest.approx(old[key])
    assert new["by_translation"] == [pytest.approx(row) for row in old["by_translation"]]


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


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--rerun"]])
def test_homework_gets_the_same_grades(stored, options, capsys):
    grades, marks = (stored / "class-grades" / name for name in ("grades.csv", "marks.csv"))
    before, rows = grades.read_bytes(), marks.read_bytes().splitlines()[1:]
    grades.unlink()
    command = [*GRADE, str(stored / "class"), "--bundle", str(stored / "bundle.zip")]
    assert main([*command, "--timeout", "900", *options]) == 0
    assert grades.read_bytes() == before and b",2.5," in before
    assert all(row.removesuffix(b"1") in marks.read_bytes() for row in rows)  # all but the version
    assert ("not run again: 1" in capsys.readouterr().err) == (not options)


@pytest.mark.slow
def test_stored_marks_follow_the_submissions_to_another_folder(stored):
    moved = (stored / "class").rename(stored / "all")
    assert main([*GRADE, str(moved), "--bundle", str(stored / "bundle.zip")]) == 0
    old, new = (stored / f"{name}-grades/grades.csv" for name in ("class", "all"))
    assert new.read_bytes() == old.read_bytes()


@pytest.mark.slow
def test_an_old_handout_finds_its_bundle_after_a_new_build_or_is_told_how(
    stored, monkeypatch, capsys
):
    from course_tools.homework import _build, _grade, _paths, _sources

    grades = stored / "class-grades/grades.csv"
    before = grades.read_bytes()
    grades.unlink()
    monkeypatch.setattr(_grade, "BUILDS", stored / "build")
    assert main([*GRADE, str(stored / "class")]) == 2
    assert "build in a checkout of that version" in capsys.readouterr().err
    (stored / "build/seed-5/bundles").mkdir(parents=True)
    shutil.copy(stored / "bundle.zip", stored / "build/seed-5/bundles/hw1.zip")
    today = _sources.read_source(_paths.sources_folder() / "hw1", 5)
    _build.save([_build.build(today, {})], stored / "build/seed-5")
    assert main([*GRADE, str(stored / "class")]) == 0
    assert grades.read_bytes() == before and b"zoe.ipynb,61.5," in before


@pytest.mark.slow
def test_a_handout_checks_answers(stored, monkeypatch, capsys):
    shutil.unpack_archive(stored / "handout.zip", stored)
    monkeypatch.chdir(stored / "hw1")
    for path, verdict in ("hw1/hw1.ipynb", "not attempted"), ("class/zoe.ipynb", "passes"):
        variables = {"__name__": "__main__", "display": lambda value: None}
        for cell in json.loads((stored / path).read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), variables)
        assert f"q8: {verdict}" in capsys.readouterr().out
