"""Figures that lessons 01 to 05 share: the clinic itself, its log, and learning curves."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from course_utils.log import BanditLog
from course_utils.plots._marks import empty, jitter, log_ticks
from course_utils.plots.style import ACTION_COLOURS, COLOURS, NARROW, still
from course_utils.worlds import World
from course_utils.worlds.clinic import ACTIONS, Clinic, ThresholdRule

SEVERITIES = np.linspace(0, 1, 201)

DASHES = ("-", "--", ":", "-.")


def _colour(label: str) -> str:
    """The colour of the first method that a label names, as in "cubic model"."""
    words = label.lower().replace("direct", "model").replace(",", " ").split()
    return next((COLOURS[word] for word in words if word in COLOURS), COLOURS["truth"])


def label_lines(axes: Axes) -> None:
    """Write each curve's label on it, where it is furthest from the other curves."""
    scale = axes.xaxis.get_transform()
    curves = [line for line in axes.lines if line.get_transform() == axes.transData]
    across = scale.transform(np.asarray(curves[0].get_xdata(), float))  # they share their x
    places = np.interp(np.linspace(0.15, 0.8, 33), [0, 1], across[[0, -1]])
    heights = np.array([np.interp(places, across, np.asarray(c.get_ydata())) for c in curves])
    for i, line in enumerate(curves):
        gaps = np.abs(np.delete(heights, i, axis=0) - heights[i])
        best = gaps.min(axis=0, initial=np.inf).argmax()  # there may be no other curve
        x, y = scale.inverted().transform(places)[best], heights[i, best]
        box = {"fc": "white", "ec": line.get_color(), "lw": 1.5, "boxstyle": "round,pad=0.2"}
        axes.text(x, y, str(line.get_label()), ha="center", va="center", size=12, bbox=box)


def mark_level(axes: Axes, risk: float, label: str, method: str = "logger") -> None:
    """A level line to compare with, named in the right margin."""
    axes.axhline(risk, color=COLOURS[method], lw=1.5, ls="-" if method == "truth" else "--")
    axes.text(1.01, risk, label, va="center", size=12, transform=axes.get_yaxis_transform())


def draw_dots(axes: Axes, rows: Mapping[str, ArrayLike], level: float, label: str) -> None:
    """For each method a row of dots, one a log, and their mean. An upright line marks `level`."""
    for row, (name, values) in enumerate(rows.items()):
        heights, mean = row + jitter(np.arange(np.size(values)), 0.5), np.mean(np.asarray(values))
        axes.plot(values, heights, "o", color=_colour(name), ms=5, alpha=0.55, mew=0)
        axes.plot(mean, row, "D", mfc="white", mec="black", ms=9, zorder=3)
        box = {"fc": "white", "lw": 0, "pad": 1}
        axes.text(mean, row - 0.33, f"mean {mean:.2f}", ha="center", size=12, bbox=box)
    axes.axvline(level, color=COLOURS["truth"], linewidth=1.5)
    axes.text(level, len(rows) - 0.47, f" {label}", size=12)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows) - 0.4, -0.6)


@still(
    "Left: the chance of not recovering against severity. Rest is lowest for mild cases, the drug "
    "for middling ones and surgery for severe ones. Right: the doctor's probability of each "
    "treatment against severity."
)
def plot_clinic(figure: Figure, clinic: World) -> None:
    """The truth that nobody sees, beside the doctor's habits."""
    world, doctor = figure.subplots(1, 2)
    for axes, curves in [(world, clinic.expected_losses), (doctor, clinic.logger)]:
        for y, curve in enumerate(np.transpose(curves(SEVERITIES[:, None]))):
            axes.plot(SEVERITIES, curve, DASHES[y], c=ACTION_COLOURS[y], lw=3, label=ACTIONS[y])
        axes.set(xlabel="severity x", xlim=(0, 1), ylim=(0, 1.02))
        label_lines(axes)
    world.set(title="The best treatment depends on severity", ylabel="chance of not recovering")
    doctor.set(title="So does the doctor's choice", ylabel="probability π0(y | x)")


@still(
    "Curves of risk against the size of the log, averaged over many logs, with level lines for "
    "the doctor's risk and the best possible risk. The text below says how the curves compare.",
    size=(NARROW, 3.7),
)
def plot_learning_curves(
    figure: Figure,
    clinic: Clinic,
    sizes: Sequence[int],
    risks: Mapping[str, ArrayLike],
    title: str = "",
) -> None:
    """`risks` maps a curve's name to its values, one row a size and one column a seed."""
    axes = figure.subplots()
    for (label, values), dash in zip(risks.items(), cycle(DASHES)):
        runs = np.asarray(values)
        axes.plot(sizes, runs.mean(axis=1), dash, marker="o", color=_colour(label), label=label)
    mark_level(axes, clinic.risk(clinic.logger), "the doctor")
    mark_level(axes, clinic.best_risk(), "best possible", "truth")
    axes.set(title=title, xlabel="log size n", ylabel=f"risk (mean of {runs.shape[1]} logs)")
    log_ticks(axes.xaxis, sizes)
    axes.margins(y=0.08)
    label_lines(axes)


def risk_limits(risks: np.ndarray) -> tuple[float, float]:
    """An axis for the true risks of rules: the clinic's usual one, widened for another world's."""
    return min(0.29, risks.min() - 0.02), max(0.72, risks.max() + 0.02)


class LogLanes:
    """A log as three lanes of patients. The larger a dot, the larger its weight.

    `rare` labels the recoveries under a rare treatment that the rule given to `update` matches.
    """

    def __init__(self, axes: Axes, rare: str = "") -> None:
        self._axes = axes
        axes.set(xlabel="severity x", xlim=(-0.03, 1.03), ylim=(-0.6, 2.6))
        axes.set_yticks(range(3), ACTIONS)
        for edge in (0.5, 1.5):
            axes.axhline(edge, color=COLOURS["muted"], linewidth=0.8)
        self._recovered = axes.scatter([], [], fc="white", ec="#333333", lw=0.9, label="recovered")
        self._failed = axes.scatter([], [], fc="#222222", lw=0, alpha=0.7, label="not recovered")
        self._rare = axes.scatter([], [], fc="#F0E442", ec="black", lw=1.2, zorder=3, label=rare)

    def add_rule(self, method: str, label: str, dash: str = "-", width: float = 4) -> Line2D:
        """A path through the lanes, to be moved by `trace`."""
        return empty(self._axes, dash, method, label, lw=width, alpha=0.8)

    @staticmethod
    def trace(line: Line2D, rule: ThresholdRule, offset: float = 0.0) -> None:
        lanes = [ACTIONS.index(name) + offset for name in rule.treatments]
        line.set_data(np.repeat([0, *rule.thresholds, 1], 2)[1:-1], np.repeat(lanes, 2))

    def update(
        self, log: BanditLog, clip: float | None = None, rule: ThresholdRule | None = None
    ) -> None:
        weights = np.minimum(1 / log.propensities, clip or np.inf)
        # Thousands of dots would be a smear: keep the first 300, and any heavy enough to matter.
        rows = np.flatnonzero((np.arange(len(log)) < 300) | (weights > 0.01 * len(log)))
        places = np.column_stack([log.contexts[rows, 0], log.actions[rows] + jitter(rows)])
        # Dots shrink as each row counts for less, but stop while their sizes can be told apart.
        areas = np.minimum(9 + 3200 * weights[rows] / min(len(log), 1500), 2500)
        recovered = log.losses[rows] == 0
        used = rule is not None and rule.predict(log.contexts[rows]) == log.actions[rows]
        rare = recovered & used & (log.propensities[rows] < 0.05)
        kinds = {self._recovered: recovered, self._failed: ~recovered, self._rare: rare}
        for dots, mask in kinds.items():
            dots.set_offsets(places[mask])
            dots.set_sizes(areas[mask])
