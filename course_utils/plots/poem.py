"""Lesson 06's figures: POEM's decision regions, its penalties over many logs, and its training."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.log import BanditLog
from course_utils.plots.plane import EstimateBars, PolicyMap, landmarks, map_legend
from course_utils.plots.style import COLOURS, still
from course_utils.worlds.plane import Plane

_GRID = Plane.grid()
_MAPS_SIZE = (9.6, 4.1)  # three squares fill the width, with room for titles and a legend


class RegionsPlot:
    """The log, the learned policy's map, and its estimated risk beside the truth."""

    def __init__(self, figure: Figure) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1, 1, 1.25])
        self._logged, self._learned = PolicyMap(left), PolicyMap(middle, ylabel=False)
        self._risks = EstimateBars(right, "POEM")
        map_legend(figure)

    def update(self, data: SimpleNamespace) -> None:
        plane, n, estimate = data.plane, len(data.log), data.estimate
        self._logged.show(plane.logger(_GRID), faint=True)
        self._logged.show_log(data.log)
        self._logged.axes.set_title(f"The log ({n} rows)" if n <= 300 else f"300 of {n:,} rows")
        self._learned.show(data.proba)
        self._learned.outline(plane.shape)
        self._learned.axes.set_title(data.title)
        self._risks.compare(plane, estimate.value, data.risk, COLOURS["poem"], estimate.std_error)
        self._risks.axes.set_title(f"Mean weight {estimate.mean_weight:.2f}")


@still(
    "Three maps of the square of test results. The best policy is three wedges that meet at the "
    "centre. The logger's wedges are turned by 40 degrees and blurred. The log is a scatter of "
    "patients, whose failures gather where the two maps disagree.",
    size=_MAPS_SIZE,
)
def plot_plane(figure: Figure, plane: Plane, log: BanditLog) -> None:
    """The best policy, the logger and the log."""
    best, logger, logged = _maps(figure, 3, plane)
    best.show(np.eye(3)[plane.expected_losses(_GRID).argmin(axis=1)])
    best.axes.set_title(f"Best policy: risk {plane.best_risk():.2f}")
    logger.show(plane.logger(_GRID))
    logger.axes.set_title(f"Logger: risk {plane.risk(plane.logger):.2f}")
    logged.show_log(log)
    logged.axes.set_title("What the learner sees")
    map_legend(figure)


@still(
    "Maps of learned policies side by side, each coloured by its favourite treatment, with the "
    "best policy's borders dashed and its true risk in its title.",
    size=_MAPS_SIZE,
)
def plot_policies(figure: Figure, plane: Plane, policies: Mapping[str, Any]) -> None:
    """`policies` maps a short title to a fitted learner, or to a function like `plane.logger`."""
    panels = _maps(figure, len(policies), plane)
    for panel, (name, policy) in zip(panels, policies.items(), strict=True):
        panel.show(getattr(policy, "predict_proba", policy)(_GRID))
        panel.axes.set_title(f"{name}: risk {plane.risk(policy):.2f}")
    map_legend(figure, log=False)


@still(
    "True risk against each penalty, one dot a log. With no variance penalty the dots spread from "
    "near the best risk to worse than the logger's. A moderate one gathers them low, and a large "
    "one lifts them to the logger. A growing L2 penalty only lifts them."
)
def plot_penalties(
    figure: Figure,
    plane: Plane,
    by_variance_penalty: Mapping[float, ArrayLike],
    by_l2_penalty: Mapping[float, ArrayLike],
) -> None:
    """Each mapping goes from a penalty to the true risks on many logs."""
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, risks in ((left, by_variance_penalty), (right, by_l2_penalty)):
        runs = np.array(list(risks.values()))
        steps, jitter = np.arange(len(runs)), np.linspace(-0.2, 0.2, runs.shape[1])
        dots = axes.scatter(steps[:, None] + jitter, runs, s=14, color=COLOURS["poem"], alpha=0.4)
        axes.plot(steps, runs.mean(axis=1), "D-", color=COLOURS["poem"], mec="white", label="mean")
        dots.set_label(f"one of {runs.shape[1]} logs")
        landmarks(axes.axhline, plane)
        axes.set_xticks(steps, [np.format_float_positional(penalty, trim="-") for penalty in risks])
    left.set(title="λ1 removes the unlucky fits", xlabel="variance penalty λ1 (uneven steps)")
    right.set(title="λ2 only blurs this small policy", xlabel="L2 penalty λ2")
    left.set_ylabel("true risk")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5)


@still(
    "Left: a straight line touches the square-root curve at the current variance and lies above "
    "it elsewhere. Right: the objective falls to the same level under L-BFGS and under minibatch "
    "training."
)
def plot_training(figure: Figure, batch: Sequence[float], minibatch: Sequence[float]) -> None:
    """The tangent that majorisation uses, and the `history_` of a fit with each solver."""
    left, right = figure.subplots(1, 2)
    v = np.linspace(0, 2, 200) ** 2
    left.plot(v, np.sqrt(v), color=COLOURS["truth"], label="square root")
    left.plot(v, (v + 1) / 2, "--", color=COLOURS["poem"], label="stand-in: its tangent")
    left.plot(1, 1, "o", color=COLOURS["truth"], ms=9)
    left.annotate("current policy", (1, 1), (1.15, 0.8))
    left.set(xlabel="variance of the terms", ylabel="standard deviation")
    left.set_title("The stand-in is never below")
    left.legend(loc="upper left")
    for history, style, colour, label in (
        (batch, "o-", COLOURS["truth"], "L-BFGS, the whole log a step"),
        (minibatch, "s--", COLOURS["poem"], "minibatches, on the stand-in"),
    ):
        right.plot(range(1, len(history) + 1), history, style, color=colour, ms=5, label=label)
    right.set(xlabel="iteration or epoch", ylabel="objective J(w)", title="Both reach one minimum")
    right.locator_params(axis="x", integer=True)
    right.legend(loc="upper right")


def _maps(figure: Figure, count: int, plane: Plane) -> list[PolicyMap]:
    panels = figure.subplots(1, count, squeeze=False)[0]
    maps = [PolicyMap(axes, ylabel=axes is panels[0]) for axes in panels]
    for panel in maps:
        panel.outline(plane.shape)
    return maps
