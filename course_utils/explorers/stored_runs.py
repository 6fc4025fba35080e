"""Lesson 09's explorer of long runs that were made beforehand. It needs no PyTorch."""

from functools import cache
from pathlib import Path

from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.plots.stored_runs import RunView, RunViewPlot
from course_utils.results import load_result

_RUNS = {
    "CIFAR-10": ["banditnet-cifar10", "banditnet-cifar10-seed1", "banditnet-cifar10-seed2"],
    "Fashion-MNIST": ["banditnet-fashion-mnist"],
    "digits": ["banditnet-digits"],
}
_ERRORS = {"greedy": "test_error", "expected": "expected_test_error"}
_ERROR = controls.choice("error", "test error", _ERRORS)
_TRANSLATIONS = (0.0, 0.4, 0.7, 0.9, 1.1)
_stored = cache(load_result)


def _view(dataset: str, error: str, translation: float) -> RunView:
    run, *repeats = map(_stored, _RUNS[dataset])
    return RunView(run, _ERRORS[error], translation, tuple(repeats))


explore_stored_runs = Explorer(
    name="explore_stored_runs",
    compute=_view,
    plot=RunViewPlot,
    controls=[
        controls.choice("dataset", "stored run", _RUNS),
        _ERROR,
        controls.translation(0.9, _TRANSLATIONS),
    ],
    presets={
        "No translation": {"translation": 0.0},
        "Too much translation": {"dataset": "digits", "translation": 1.1},
        "Expected error": {"error": "expected"},
    },
    frames={"dataset": tuple(_RUNS), "error": tuple(_ERRORS), "translation": _TRANSLATIONS},
    alt="Three panels from stored runs: test error and mean weight against the translation, and "
    "test error against log size. The error is worst with no translation, and least a little below "
    "1. The mean weight rises with the translation. The error falls as the log grows.",
    size=(9.6, 3.9),
)


def explorer_for(path: str | Path) -> Explorer:
    """An explorer of your own run, saved by `blbf reproduce banditnet ... --output PATH`."""
    run = load_result(path)
    if "by_translation" not in run:
        raise ValueError(f"{path} is another study's. Give one from `blbf reproduce banditnet`.")
    grid = sorted({row["translation"] for row in run["by_translation"] + run["from_scratch"]})
    return Explorer(
        name=f"explorer_for({str(path)!r})",
        compute=lambda error, translation: RunView(run, _ERRORS[error], translation),
        plot=RunViewPlot,
        controls=[_ERROR, controls.translation(run["translation"], grid)],
        presets={},
        alt="Test error and mean weight against the translation, and test error against log size.",
        size=(9.6, 3.9),
    )
