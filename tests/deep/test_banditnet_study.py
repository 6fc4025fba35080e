"""`blbf reproduce banditnet`, from its options to its report."""

import json
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from course_tools.cli import main
from course_tools.studies import banditnet_networks
from course_tools.studies.banditnet import METHODS, report
from course_tools.studies.banditnet_budgets import BUDGETS
from course_tools.studies.banditnet_networks import Networks
from course_utils.datasets import load_dataset
from course_utils.explorers.stored_runs import explorer_for
from course_utils.results import load_result

DIGITS = ["reproduce", "banditnet", "--dataset", "digits"]
QUICK = shlex.split("--epochs 5 --passes 2 --translations 0.9 --smaller-passes 0.2 --variants")

WITHOUT_PYTORCH = """
import sys

class Absent:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)

sys.meta_path.insert(0, Absent())
from course_tools.cli import main
from course_utils.explorers.stored_runs import explore_stored_runs
import course_utils.plots.logged_pictures

print(explore_stored_runs.data().run["budget"]["network"])
sys.exit(main("reproduce banditnet --dataset cifar10 --network resnet20".split()))
"""


def test_without_pytorch_the_curves_work_and_resnet20_gives_the_install_command():
    done = subprocess.run([sys.executable, "-c", WITHOUT_PYTORCH], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (2, "small")
    assert 'pip install -e ".[deep]"' in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("option", ["--epochs=0", "--passes=nan", "--translations=inf"])
def test_impossible_numbers_are_refused(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([*DIGITS, option])
    assert option.split("=")[0] in capsys.readouterr().err


class Learner:
    augment, cpu_seconds_ = None, 1.0

    def __init__(self, **settings):
        self.get_params = lambda: settings

    def fit(self):
        return self


def test_answers_are_filed_under_the_data_and_the_studys_settings_alone(tmp_path, monkeypatch):
    def answer(fresh, X=range(4), **settings):
        networks = Networks([np.array(X, np.uint8), (1, 0.5)], 1, tmp_path, lambda *_: None)
        learner = Learner(**{"epochs": 2} | settings)
        return networks.train("logger", learner, (), lambda _: {"proba": fresh})["proba"]

    assert answer(1) == 1
    # Users' folders hold such names, so a release that changes this one orphans their networks.
    assert [path.stem for path in tmp_path.iterdir()] == ["b1146131f22a27714afbeadf9afa9f26"]
    assert answer(2, device="cuda", added_by_a_later_release=True) == 1
    assert (answer(3, epochs=3), answer(4, X=range(1, 5))) == (3, 4)
    monkeypatch.setattr(banditnet_networks, "training_code", lambda: "edited by a student")
    assert (answer(5), answer(6)) == (5, 5)


def test_the_courses_own_training_code_counts_as_unedited():
    remedy = "Set UNEDITED to the new digest. If trained results change, stored answers are stale."
    assert banditnet_networks.training_code() == banditnet_networks.UNEDITED, remedy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([*DIGITS, "--device", "abacus"], "not here"),
        ([*DIGITS, "--output", "run.txt"], "ends in .json"),
        ([*DIGITS, "--checkpoint-dir", "a-file/inside"], "Change --checkpoint-dir"),
        ([*DIGITS, "--passes", "0.001"], "Raise --passes"),
        ([*DIGITS, "--seed", "-1"], "--seed"),
        ([*DIGITS[:-1], "cifar10"], "blbf data cifar10"),
    ],
)
def test_mistakes_are_reported_before_any_training(
    options, message, no_data, tmp_path, monkeypatch, capsys
):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a-file").touch()
    assert main(options) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.pt"))


@pytest.mark.slow
def test_the_digits_study_and_its_rerun(no_data, tmp_path, capsys):
    pytest.importorskip("torch")
    output = tmp_path / "mine.json"
    assert main([*DIGITS, *QUICK, "--json", "--output", str(output)]) == 0
    out, err = capsys.readouterr()
    run = json.loads(out)
    assert run == load_result(output)
    assert " left" in err
    errors = run["test_error"]
    assert set(errors) == set(METHODS)
    assert max(errors["supervised"], errors["banditnet"]) < errors["logger"] / 2
    assert errors["ips"] > 2 * errors["banditnet"] and len(run["by_variant"]) == 4
    assert run["expected_test_error"]["logger"] == pytest.approx(0.49, abs=0.05)
    assert [row["rows"] for row in run["by_log_size"]] == [269, 2694]
    assert explorer_for(output).still().png

    # The recorded command is the same run, so it finds every network already trained.
    saved = {path: path.stat().st_mtime_ns for path in no_data.rglob("*.pt")}
    assert main(shlex.split(run["command"])[1:]) == 0
    assert f"{errors['banditnet']:.1%}" in capsys.readouterr().out
    assert saved and saved == {path: path.stat().st_mtime_ns for path in no_data.rglob("*.pt")}


@pytest.mark.slow
def test_the_test_labels_choose_nothing(tmp_path):
    pytest.importorskip("torch")
    from course_tools.studies.banditnet_protocol import run_study

    budget = replace(
        BUDGETS["laptop"]["digits"], epochs=3, translations=(0, 0.9), smaller_passes=()
    )
    data = load_dataset("digits")
    true, scrambled = (
        run_study(data._replace(y_test=y), budget, device="cpu", checkpoint_dir=tmp_path)
        for y in (data.y_test, np.roll(data.y_test, 1))
    )
    assert scrambled["test_error"]["banditnet"] > 0.8 > true["test_error"]["banditnet"]
    for key in "translation", "logger_temperature", "cpu_seconds":
        assert true[key] == scrambled[key]


@pytest.mark.slow
def test_another_computer_goes_on_from_the_finished_networks(no_data, tmp_path, capsys):
    pytest.importorskip("torch")
    short = (
        "--epochs 1 --translations 0.7 0.9 --smaller-passes --no-rivals --start successes --json"
    )
    command = [*DIGITS, *short.split(), "--checkpoint-dir", str(tmp_path)]
    assert main(command) == 0
    first = json.loads(capsys.readouterr().out)
    assert set(first["test_error"]) == {"logger", "banditnet", "supervised"}
    assert "--no-rivals" in first["command"] and "BanditNet" in report(first)

    for checkpoint in tmp_path.glob("*.pt"):  # their names may differ there
        checkpoint.unlink()
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out) == first and not list(tmp_path.glob("*.pt"))
    max(tmp_path.glob("*.npz"), key=lambda path: path.stat().st_mtime_ns).write_bytes(b"damaged")
    assert main(command) == 0
    assert len(list(tmp_path.glob("*.pt"))) == 1
