"""Lesson 10's figures: a log's health, and what it can say about a policy."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from course_utils.comparison import Comparison
from course_utils.estimators import Estimate
from course_utils.health import Health, check_health
from course_utils.log import BanditLog
from course_utils.plots._marks import empty
from course_utils.plots.style import COLOURS, Still, still
from course_utils.results.open_bandit import Findings, propensity_histogram

_STORED = "Stored result for the real sample"


@still(
    "Left: a histogram of the logged propensities. Right: for each action, the mean of "
    "[action = a] / p with the range that chance allows, against a line at 1."
)
def plot_health(figure: Figure, log: BanditLog) -> None:
    """The two pictures behind `check_health`."""
    _draw_health(figure, check_health(log), *propensity_histogram(log))


@still(
    "A stored result. Left: a histogram of the logged propensities. Right: for each action, the "
    "mean of [action = a] / p with the range that chance allows, against a line at 1."
)
def plot_stored_health(figure: Figure, findings: Findings) -> None:
    """What `plot_health` draws for the Open Bandit sample, without the sample."""
    _draw_health(figure, findings.health, *findings.histogram)
    figure.suptitle(_STORED, style="italic")


def _draw_health(figure: Figure, health: Health, counts: np.ndarray, edges: np.ndarray) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    left.bar(edges[:-1], counts, np.diff(edges), align="edge", color=COLOURS["logger"])
    left.set(xscale="log", yscale="log", xlabel="propensity p", ylabel="rows")
    left.set_title(f"Smallest propensity: {health.min_propensity:.3g}")
    left.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())

    (low, high), actions = health.mean_weight_intervals.T, np.arange(n := len(health.mean_weights))
    fits = (low <= 1) & (high >= 1) & (health.mean_weights > 0)
    right.vlines(actions, low, high, color=COLOURS["muted"], label="allowed by chance")
    right.axhline(1, color=COLOURS["truth"], linewidth=1)
    for chosen, marker, colour, label in [
        (fits, "o", "crm", "consistent with 1"),
        (~fits, "X", "ips", "does not"),
    ]:
        if chosen.any():
            means = health.mean_weights[chosen]
            right.plot(actions[chosen], means, marker, color=COLOURS[colour], label=label)
    top = 1.3 * max(health.mean_weights.max(), min(high.max(), 2.5))
    right.set(xlabel="action a", ylabel="mean of [action = a] / p", ylim=(-0.05, top))
    right.set(title="Each action should average 1", xlim=(-0.8, n - 0.2))
    ticks = actions[:: (n - 1) // 12 + 1]
    names = [str(health.action_names[a])[:12].replace("$", r"\$") for a in ticks]
    slanted = sum(map(len, names)) > 36
    right.set_xticks(ticks, names, rotation=30 * slanted, ha="right" if slanted else "center")
    figure.legend(loc="outside lower right", ncols=3)


@still(
    "Left: the random policy's click rate as measured, and as estimated from the other log, with "
    "wide 95% intervals. Right: the margin of error of their gap falls slowly as the logs grow."
)
def plot_agreement(
    figure: Figure,
    measured: Estimate,
    by_ips: Estimate,
    by_snips: Estimate,
    n: int,
    stored: bool = False,
) -> None:
    """Estimates of one risk from logs of n rows, drawn as click rates."""
    left, right = figure.subplots(1, 2)
    rows = {"measured": (measured, "truth"), "IPS": (by_ips, "ips"), "SNIPS": (by_snips, "snips")}
    for y, (estimate, colour) in enumerate(rows.values()):
        margin = 196 * estimate.std_error
        left.errorbar(-100 * estimate.value, y, xerr=margin, fmt="o", ms=9, color=COLOURS[colour])
    left.set_yticks(range(3), list(rows))
    left.set(ylim=(2.6, -0.6), xlim=(0, None), xlabel="click rate (%), with 95% interval")
    left.set_title("The random policy, three ways")

    sizes = n * np.geomspace(1, 100)
    margins = 196 * np.hypot(measured.std_error, by_ips.std_error) * np.sqrt(n / sizes)
    right.plot(sizes, margins, color=COLOURS["ips"], label="margin of error")
    tenth = -10 * measured.value
    right.axhline(tenth, color=COLOURS["logger"], ls="--", label="a tenth of the click rate")
    right.set(xscale="log", ylim=(0, None), xlabel="rows in each log", ylabel="percentage points")
    right.xaxis.set_major_formatter("{x:,.0f}")
    right.set_title("How well the gap would be known")
    right.legend()
    if stored:
        figure.suptitle(_STORED, style="italic")


def plot_intervals(title: str, runs: Mapping[str, Sequence[Comparison]], truth: float) -> Still:
    """A panel for each way of judging the same logs. The true difference is `truth`."""
    alt = f"{title} An interval for each log, with wrong verdicts marked: {', then '.join(runs)}."
    kinds = {name: [run.interval for run in each] for name, each in runs.items()}
    return still(alt)(_draw_intervals)(title, kinds, truth)


@still(
    "Intervals for a worse policy's risk minus the logger's, one for each of 40 logs. Many of the "
    "usual SNIPS intervals lie wholly below zero; the cautious intervals reach above it."
)
def plot_verdicts(figure: Figure, comparisons: Sequence[Comparison], truth: float) -> None:
    """The first 40 comparisons of a policy whose true difference from the logger is `truth`."""
    usual = [np.subtract(run.snips.interval, run.logger_risk) for run in comparisons]
    kinds = {"Usual SNIPS interval": usual, "Cautious interval": [c.interval for c in comparisons]}
    _draw_intervals(figure, "Which interval calls a worse policy better?", kinds, truth)
    figure.axes[0].set_ylim(-0.12, 0.08)


def _draw_intervals(figure: Figure, title: str, kinds: Mapping[str, Any], truth: float) -> None:
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    for axes, (name, intervals) in zip(panels, kinds.items(), strict=True):
        low, high = np.transpose(intervals[:40])
        logs = np.arange(1, len(low) + 1)
        fooled = (high < 0) & (truth >= 0) | (low > 0) & (truth <= 0)
        fair = axes.vlines(logs[~fooled], low[~fooled], high[~fooled], COLOURS["muted"], lw=2)
        wrong = axes.vlines(logs[fooled], low[fooled], high[fooled], COLOURS["ips"], lw=4)
        axes.axhline(0, color=COLOURS["logger"], lw=1)
        true = axes.axhline(truth, color=COLOURS["truth"], ls="--", lw=1.5)
        axes.set_title(f"{name}: {fooled.sum()} of {len(low)} wrong")
        axes.set(xlabel="log number", xticks=logs[4::5])
    panels[0].set_ylabel("policy's risk − logger's\n(below 0 is better)")
    figure.suptitle(title, weight="bold")
    labels = ["one log's interval", "a wrong verdict", "true difference"]
    figure.legend([fair, wrong, true], labels, loc="outside lower center", ncols=3)


class DecisionPlot:
    """Estimates of the policy's risk, beside the interval that gives the verdict."""

    def __init__(self, figure: Figure) -> None:
        panels = figure.subplots(1, 2, width_ratios=(5, 4), gridspec_kw={"wspace": 0.08})
        self._left, self._right = left, right = panels
        methods = "logger", "ips", "snips", "doubly_robust"
        self._estimates = [empty(left, "o-", method, ms=9, markevery=[1]) for method in methods]
        names = "IPS on training rows", "held-out IPS", "held-out SNIPS", "doubly robust"
        left.set_yticks(range(4), names)
        left.set(ylim=(3.6, -0.6), xlabel="risk = −click rate")
        left.set_title("Estimates, with usual intervals")
        self._logger = left.axvline(0, color=COLOURS["logger"], ls=":", label="the logger")
        self._greedy = left.axvline(0, color=COLOURS["logger"], lw=1.2, label="greedy logger")
        self._risk = left.axvline(0, color=COLOURS["truth"], ls="--", lw=1.5)
        self._risk.set_label("the policy's true value")
        self._cautious = empty(right, "-", "bound", "cautious interval", lw=9)
        self._cautious.set_solid_capstyle("butt")
        right.axvline(0, color=COLOURS["logger"], ls=":")
        self._gain = right.axvline(0, color=COLOURS["truth"], ls="--", lw=1.5)
        right.set(ylim=(-1, 1), yticks=[], xlabel="policy's risk − logger's")
        right.spines["left"].set_visible(False)
        look = {"textcoords": "offset points", "backgroundcolor": "white"}
        right.annotate("← better", (0, 0.8), (-8, 0), ha="right", **look)
        right.annotate("worse →", (0, 0.8), (8, 0), ha="left", **look)
        figure.legend(loc="outside lower center", ncols=4)

    def update(self, data: SimpleNamespace) -> None:
        held_out = data.comparison
        estimates = data.training, held_out.ips, held_out.snips, held_out.doubly_robust
        for y, (line, estimate) in enumerate(zip(self._estimates, estimates, strict=True)):
            line.set_data([estimate.interval[0], estimate.value, estimate.interval[1]], [y] * 3)
        self._logger.set_xdata([data.logger_risk] * 2)
        self._greedy.set_xdata([data.greedy_logger_risk] * 2)
        self._risk.set_xdata([data.risk] * 2)
        # A log that contradicts an assumption has no interval: its bar fills the picture.
        low, high = (-0.25, 0.15) if held_out.doubts else held_out.interval
        self._cautious.set_data([low, high], [0, 0])
        self._gain.set_xdata([data.risk - data.logger_risk] * 2)
        self._right.set_title(f"Verdict: {held_out.verdict}")
        # The limits widen only when they must, so that most pictures share a scale.
        ends = np.array([estimate.interval for estimate in estimates])
        self._left.set_xlim(min(-0.62, 1.05 * ends.min()), max(0.02, 1.05 * ends.max()))
        stretch = max(1, low / -0.25, high / 0.15)
        self._right.set_xlim(-0.26 * stretch, 0.16 * stretch)
