import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from course_tools.cli import main
from course_tools.studies.poem_protocol import run_cell
from course_tools.studies.poem_report import summarise
from course_tools.studies.sweep import code_digest, sweep
from course_utils.results import load_result

ROWS = [
    "logger",
    "ips",
    "poem",
    "poem_sgd",
    "norm_poem",
    "poem_default",
    "poem_dr",
    "model_the_world",
    "best",
    "supervised",
]
CELLS = [{"dataset": "digits-multilabel", "seed": s, "method": "poem_default"} for s in (0, 1)]


def test_an_interrupted_sweep_resumes_and_a_damaged_cell_is_run_again(tmp_path, capsys):
    ran, stop_at = [], [2]

    def square(x):
        if x in stop_at:
            raise KeyboardInterrupt
        ran.append(x)
        return {"square": x * x}

    cells = [{"x": x} for x in range(4)]
    with pytest.raises(KeyboardInterrupt):
        sweep(square, cells, tmp_path, jobs=1)
    stop_at.clear()
    assert [cell["square"] for cell in sweep(square, cells, tmp_path, jobs=1)] == [0, 1, 4, 9]
    assert ran == [0, 1, 2, 3] and "4/4" in capsys.readouterr().err
    next(tmp_path.rglob("*.pkl")).write_text("{", encoding="utf-8")
    assert [cell["square"] for cell in sweep(square, cells, tmp_path, jobs=1)] == [0, 1, 4, 9]
    assert len(ran) == 5


def test_a_cell_is_run_again_after_the_code_changes(tmp_path, monkeypatch):
    assert sweep(lambda x: {"y": 1}, [{"x": 0}], tmp_path, jobs=1) == [{"x": 0, "y": 1}]
    assert sweep(lambda x: {"y": 2}, [{"x": 0}], tmp_path, jobs=1) == [{"x": 0, "y": 1}]
    monkeypatch.setattr("course_tools.studies.sweep.code_digest", lambda: "edited")
    assert sweep(lambda x: {"y": 2}, [{"x": 0}], tmp_path, jobs=1) == [{"x": 0, "y": 2}]


@pytest.mark.slow
def test_one_process_several_and_dask_give_the_same_numbers(tmp_path):
    pytest.importorskip("distributed", reason="needs the dask extra")
    ways = {"one": {"jobs": 1}, "several": {"jobs": 2}, "dask": {"jobs": 2, "dask": "local"}}
    one, several, dask = (
        [cell | {"seconds": 0} for cell in sweep(run_cell, CELLS, tmp_path / name, **options)]
        for name, options in ways.items()
    )
    assert one == several == dask and one[0]["expected_loss"] != one[1]["expected_loss"]


def test_the_cache_key_covers_every_module_that_a_cell_imports(monkeypatch):
    code = "import sys, course_tools.studies.poem_protocol\n"
    code += "print(*(m.__file__ for n, m in sys.modules.items() if 'course_utils' in n), sep='\\n')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    used = [*map(Path, done.stdout.splitlines()), Path(inspect.getfile(run_cell))]
    assert len(used) > 25

    def with_edit(edited):
        monkeypatch.setattr(Path, "read_text", lambda path, **_: str(path == edited))
        return code_digest()

    assert [path for path in used if with_edit(path) == with_edit(None)] == []


def test_the_summary_by_hand():
    cells = [
        {"method": method, "seed": seed, "expected_loss": loss, "greedy_loss": 0.0}
        | {"mean_weight": 1.0, "seconds": 1.0, "label_rates": [seed]}
        for method, losses in {"ips": [2.0, 5.0], "poem": [1.0, 2.0]}.items()
        for seed, loss in enumerate(losses)
    ]
    summary = summarise(cells)
    assert summary["expected_loss"] == {"ips": 3.5, "poem": 1.5}
    assert summary["expected_loss_se"] == {"ips": 1.5, "poem": 0.5}
    # Differences -1 and -3 give t = -2 on one degree of freedom: p = 1/2 - atan(2) / π.
    assert summary["p_value_against_ips"] == {"ips": None, "poem": approx(0.14758)}


@pytest.mark.slow
def test_the_command_prints_json_alone_then_the_same_as_a_table(tmp_path, no_data, capsys):
    command = ["reproduce", "poem", "--dataset", "digits-multilabel", "--runs", "1", "--jobs", "1"]
    assert main([*command, "--json", "--output", str(tmp_path / "mine.json")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert list(result["expected_loss"]) == list(result["greedy_loss"]) == ROWS
    assert result == load_result(tmp_path / "mine.json")
    assert result["expected_loss"]["poem_default"] < result["greedy_loss"]["logger"]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert f"{result['expected_loss']['best']:.3f}" in printed.out and not printed.err


@pytest.mark.slow
def test_the_noise_study_gives_its_stored_first_run(no_data, capsys):
    command = "reproduce poem --dataset digits --part noise --runs 1 --jobs 1 --json"
    assert main(command.split()) == 0
    logs, stored = json.loads(capsys.readouterr().out)["logs"], load_result("poem_noise_digits")
    for name, log in stored["logs"].items():
        for method in "logger", "plain_10", "tuned_model":
            first = log["greedy_losses"][method][0]
            assert logs[name]["greedy_loss"][method] == approx(first, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dataset scene", "blbf data scene"),
        ("--dataset digits", "needs --part noise"),
        ("--dataset digits-multilabel --runs 0", "--runs"),
        ("--dataset digits-multilabel --output table.csv", "ends in .json"),
        ("--dataset digits-multilabel --output README.md/table.json", "Change --output"),
    ],
)
def test_bad_input_exits_with_one_message(options, message, no_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "README.md").touch()
    assert main(["reproduce", "poem", *options.split()]) == 2
    assert message in capsys.readouterr().err
