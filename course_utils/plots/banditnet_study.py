"""Bars from runs of `blbf reproduce banditnet`. Neighbours differ in one thing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils.plots.stored_runs import budget_of
from course_utils.plots.style import COLOURS, still

Run = Mapping[str, Any]
PUBLISHED = 0.082, 0.13  # Joachims, Swaminathan and de Rijke (2018): longest log, shortest log


@still(
    "Two bars of test error on CIFAR-10. BanditNet's is about half of the greedy logger's, and a "
    "few points above the supervised network's. A third marks the published errors, lower still.",
    size=(9.6, 3.2),
)
def plot_headline(figure: Figure, run: Run) -> None:
    """The same network, trained on right-or-wrong feedback and on the true labels."""
    axes = figure.subplots()
    bars = {
        "BanditNet": ("banditnet", _errors([run], "banditnet")),
        "supervised": ("supervised", _errors([run], "supervised")),
    }
    low, high = PUBLISHED
    span = axes.barh(2, high - low, left=low, color=COLOURS["muted"])
    axes.bar_label(span, [f"{low:.1%} to {high:.0%}, on the original pictures"], padding=6)
    _draw(axes, [run], bars, [0, 1])
    axes.set_yticks(range(3), [*bars, "BanditNet as published,\nafter 1,000 epochs"])


@still(
    "Bars of test error on CIFAR-10. BanditNet lies between the greedy logger and the supervised "
    "network. With one pass of logging it is worse, and with no translation far worse.",
    size=(9.6, 4.0),
)
def plot_rivals(figure: Figure, runs: Sequence[Run]) -> None:
    """BanditNet beside the same network with other feedback, or with another objective."""
    one_pass = [next(row for row in run["by_log_size"] if row["passes"] == 1) for run in runs]
    bars = {
        "no translation, b = 0": ("ips", _errors(runs, "ips")),
        "one pass of logging": ("banditnet", [row["test_error"] for row in one_pass]),
        "BanditNet": ("banditnet", _errors(runs, "banditnet")),
        "supervised": ("supervised", _errors(runs, "supervised")),
        "plain last layer: BanditNet": ("banditnet", _variant(runs, "plain_scores")),
        "plain last layer: loss model": ("model", _errors(runs, "model_the_world")),
    }
    _draw(figure.subplots(), runs, bars, [0, 1, 2, 3, 4.5, 5.5])


@still(
    "Bars of BanditNet's test error, from the paper's recipe to ours. The paper's is worse than "
    "the greedy logger. Standardised scores or Muon each cure that, both together are best, and a "
    "warm-up adds nothing.",
    size=(9.6, 3.6),
)
def plot_departures(figure: Figure, runs: Sequence[Run]) -> None:
    """What each change to the paper's recipe is worth."""
    bars = {
        "the paper's: SGD, plain scores": ("clipped", _variant(runs, "paper")),
        "SGD, standardised": ("clipped", _variant(runs, "sgd")),
        "ours: Muon, standardised": ("banditnet", _errors(runs, "banditnet")),
        "ours, with plain scores": ("clipped", _variant(runs, "plain_scores")),
        "ours, after a warm-up": ("clipped", _variant(runs, "warm_up")),
    }
    _draw(figure.subplots(), runs, bars, [0, 1, 2, 3, 4.5])


def _errors(runs: Sequence[Run], method: str) -> list[float]:
    return [run["test_error"][method] for run in runs]


def _variant(runs: Sequence[Run], name: str) -> list[float]:
    return [run["by_variant"][name]["test_error"] for run in runs]


def _draw(
    axes: Axes, runs: Sequence[Run], bars: dict[str, tuple[str, list[float]]], rows: Sequence[float]
) -> None:
    """A bar at the mean of the runs, and a dot for each if there are several."""
    for row, (colour, errors) in zip(rows, bars.values(), strict=True):
        axes.barh(row, np.mean(errors), 0.7, color=COLOURS[colour], alpha=0.85)
        if len(errors) > 1:
            axes.plot(errors, [row] * len(errors), "o", color="white", mec="black", ms=5)
        label = axes.annotate(
            f"{np.mean(errors):.1%}", (max(errors), row), (8, -4), textcoords="offset points"
        )
        label.set_bbox({"color": "white", "pad": 0})
    logger = float(np.mean(_errors(runs, "logger")))
    axes.axvline(logger, color=COLOURS["logger"], ls="--", label=f"greedy logger, {logger:.1%}")
    axes.set(title=f"Stored: {budget_of(runs)}", xlabel=f"greedy test error on {runs[0]['data']}")
    axes.set_yticks(rows, list(bars))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.margins(x=0.14)
    axes.invert_yaxis()
    axes.figure.legend(loc="outside lower center", ncols=2)
