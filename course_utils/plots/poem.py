"""Lesson 06's figures: POEM's decision regions, its penalty over many logs, and the majoriser."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from course_utils.log import BanditLog
from course_utils.plots.plane import EstimateBars, PolicyMap, RiskBars, landmarks, map_legend
from course_utils.plots.style import ACTION_COLOURS, COLOURS, NARROW, still
from course_utils.worlds.plane import Plane

_GRID = Plane.grid()
_MAPS_SIZE = (9.6, 4.1)  # three squares fill the width, with room for titles and a legend


def lucky_patients(plane: Plane, log: BanditLog) -> np.ndarray:
    """The rows that recovered under a treatment that was rarely given, and that mostly fails."""
    failure = plane.expected_losses(log.contexts)[np.arange(len(log)), log.actions]
    return np.flatnonzero((log.losses == 0) & (log.propensities < 0.05) & (failure > 0.5))


class _Stars:
    """A star on each lucky patient, in the colour of her treatment."""

    def __init__(self, panel: PolicyMap) -> None:
        self._marks = panel.axes.scatter([], [], 300, marker="*", ec="k", zorder=4, clip_on=False)
        self.key = Line2D([], [], ls="", marker="*", ms=14, mfc="w", mec="k", label="lucky patient")

    def show(self, plane: Plane, log: BanditLog) -> None:
        rows = lucky_patients(plane, log)
        self._marks.set_offsets(log.contexts[rows])
        self._marks.set_facecolor([ACTION_COLOURS[y] for y in log.actions[rows]])


class PenaltyPlot:
    """The maps that IPS alone and POEM learn from one log, and their true risks."""

    def __init__(self, figure: Figure) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
        self._maps = PolicyMap(left), PolicyMap(middle, ylabel=False)
        self._stars = [_Stars(panel) for panel in self._maps]
        self._risks = RiskBars(right, ["IPS\nalone", "POEM"], [COLOURS["ips"], COLOURS["poem"]])
        left.set_title("IPS alone (λ1 = 0)")
        right.set(title="True risk", ylabel="")
        map_legend(figure, log=False, more=[self._stars[0].key])

    def update(self, data: SimpleNamespace) -> None:
        for panel, stars, fit in zip(self._maps, self._stars, (data.ips, data), strict=True):
            panel.show(fit.proba)
            panel.outline(data.plane.shape)
            stars.show(data.plane, data.log)
        self._maps[1].axes.set_title(data.title)
        top = self._risks.show(data.plane, data.ips.risk, data.risk)
        self._risks.axes.set_ylim(0, 0.55 if top < 0.45 else 1.1)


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
    "patients, in which stars mark those who recovered by luck under a rare treatment.",
    size=_MAPS_SIZE,
)
def plot_plane(figure: Figure, plane: Plane, log: BanditLog) -> None:
    """The best policy, the logger and the log."""
    best, logger, logged = _maps(figure, 3, plane)
    best.show(np.eye(3)[plane.expected_losses(_GRID).argmin(axis=1)])
    best.axes.set_title(f"Best policy: risk {plane.best_risk():.2f}")
    logger.show(plane.logger(_GRID))
    logger.axes.set_title(f"Logger: risk {plane.risk(plane.logger):.2f}")
    logged.show_log(log, most=500)
    logged.axes.set_title("The log")
    (stars := _Stars(logged)).show(plane, log)
    map_legend(figure, more=[stars.key])


@still(
    "True risk against the variance penalty, one dot a log. With no penalty the dots spread from "
    "near the best risk to worse than the logger's. A moderate one gathers them low, and a large "
    "one lifts them towards the logger.",
    size=(NARROW, 4.2),
)
def plot_penalties(figure: Figure, plane: Plane, risks: Mapping[float, ArrayLike]) -> None:
    """`risks` goes from each λ1 to the true risks on many logs."""
    axes, runs = figure.subplots(), np.array(list(risks.values()))
    steps, jitter = np.arange(len(runs)), np.linspace(-0.2, 0.2, runs.shape[1])
    dots = axes.scatter(steps[:, None] + jitter, runs, s=16, color=COLOURS["poem"], alpha=0.45)
    axes.plot(steps, runs.mean(axis=1), "D-", color=COLOURS["poem"], mec="white", label="mean")
    dots.set_label(f"one of {runs.shape[1]} logs")
    landmarks(axes.axhline, plane)
    axes.set_xticks(steps, [f"{penalty:g}" if penalty else "0 (IPS alone)" for penalty in risks])
    axes.set(xlabel="variance penalty λ1 (uneven steps)", ylabel="true risk")
    axes.set_title("A moderate λ1 removes the bad fits")
    figure.legend(loc="outside lower center", ncols=3)


@still(
    "Left: a straight line touches the square-root curve at the current variance and lies above "
    "it elsewhere. Right: the objective falls to the same level under L-BFGS and under minibatch "
    "training."
)
def plot_training(figure: Figure, batch: Sequence[float], minibatch: Sequence[float]) -> None:
    """The tangent that majorisation uses, and the objective after each pass of each optimiser."""
    left, right = figure.subplots(1, 2)
    v = np.linspace(0, 2, 200) ** 2
    left.plot(v, np.sqrt(v), color=COLOURS["truth"], label="square root")
    left.plot(v, (v + 1) / 2, "--", color=COLOURS["poem"], label="its tangent")
    left.plot(1, 1, "o", color=COLOURS["truth"], ms=9)
    left.annotate("current policy", (1, 1), (1.15, 0.8))
    left.set(xlabel="variance of the terms", ylabel="standard deviation")
    left.set_title("The tangent is never below")
    left.legend(loc="upper left")
    right.plot(np.arange(len(batch)) + 1, batch, color=COLOURS["truth"], label="L-BFGS")
    right.plot(np.arange(len(minibatch)) + 1, minibatch, color=COLOURS["poem"], label="minibatches")
    right.set(xlabel="iteration or epoch", ylabel="objective J(w)", title="Both reach one minimum")
    right.locator_params(axis="x", integer=True)
    right.legend(loc="upper right")


def _maps(figure: Figure, count: int, plane: Plane) -> list[PolicyMap]:
    panels = figure.subplots(1, count, squeeze=False)[0]
    maps = [PolicyMap(axes, ylabel=axes is panels[0]) for axes in panels]
    for panel in maps:
        panel.outline(plane.shape)
    return maps
