"""Lesson 01's figures: the hidden table, and IPS against the plain average."""

from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty
from course_utils.plots.clinic import LogLanes
from course_utils.plots.style import ACTION_COLOURS, COLOURS, NARROW, still
from course_utils.worlds.clinic import ACTIONS

PATIENTS = 8
_LOW, _HIGH = -0.1, 1.2  # an estimate or an interval beyond these is marked as off the chart


class _Table:
    """A grid of losses: 0, 1, or 2 for one that is hidden."""

    def __init__(self, axes: Axes) -> None:
        shades = ListedColormap(["#DDEFFA", "#F5C4A1", "#F4F4F4"])
        blank = np.zeros((PATIENTS, 3))
        self._cells = axes.pcolormesh(
            range(3), range(PATIENTS), blank, cmap=shades, vmin=0, vmax=2, ec="white", lw=2
        )
        self._marks = [
            axes.plot([], [], ls="", marker=f"${mark}$", ms=11, mew=0.3, color=colour)[0]
            for mark, colour in [("0", "black"), ("1", "black"), ("?", "#999999")]
        ]
        axes.set_xticks(range(3), ACTIONS)
        axes.set_xlabel("loss under each treatment")

    def update(self, values: np.ndarray) -> None:
        self._cells.set_array(values)
        for value, marks in enumerate(self._marks):
            marks.set_data(*np.nonzero(values == value)[::-1])


class OutcomesPlot:
    """The full table, the doctor's probabilities, and what is left of the table in the log."""

    def __init__(self, figure: Figure) -> None:
        panels = figure.subplots(1, 3, sharey=True)
        self._first, doctor, last = panels
        self._full, self._seen = _Table(self._first), _Table(last)
        self._bars = [
            doctor.barh(range(PATIENTS), 0, height=0.75, color=colour, label=name)
            for name, colour in zip(ACTIONS, ACTION_COLOURS, strict=False)
        ]
        (self._chosen,) = doctor.plot([], [], "o", mfc="white", mec="black", ms=9, clip_on=False)
        self._chosen.set_label("treatment given")
        titles = ["What would happen", "What the doctor does", "What the log shows"]
        for axes, title in zip(panels, titles, strict=True):
            axes.set(title=title, ylim=(PATIENTS - 0.5, -0.5))
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
        doctor.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="probability π0(y | x)")
        self._first.set_ylabel("patient's severity x")
        self._labels: list[str] = []
        add_legend(figure)

    def update(self, data: SimpleNamespace) -> None:
        rows = np.arange(PATIENTS)
        labels = [f"{x:.2f}" for x in data.severities]
        if labels != self._labels:  # redrawing ticks is slow, and only a new log changes them
            self._labels = labels
            self._first.set_yticks(rows, labels)
        self._full.update(data.potential_losses)
        self._seen.update(np.where(np.eye(3)[data.actions], data.potential_losses, 2))
        ends = data.probabilities.cumsum(axis=1)
        for y, bars in enumerate(self._bars):
            for bar, end, width in zip(bars, ends[:, y], data.probabilities[:, y], strict=True):
                bar.set(x=end - width, width=width)
        self._chosen.set_data((ends - data.probabilities / 2)[rows, data.actions], rows)


class _Intervals:
    """An estimate in each lane, with its interval. An arrow marks whatever is off the chart."""

    def __init__(self, axes: Axes, marker: str, method: str, label: str, offset: float) -> None:
        self._lanes = np.arange(3.0) + offset
        self._values = empty(axes, marker, method, label, ms=9)
        self._lines = empty(axes, "-", method)
        self._arrows = [empty(axes, way, method, ms=8) for way in "<>"]

    def update(self, rows: np.ndarray) -> None:
        """Each row is (value, low, high)."""
        shown = rows.clip(_LOW, _HIGH)
        self._values.set_data(np.where(shown == rows, rows, np.nan)[:, 0], self._lanes)
        self._lines.set_data(np.c_[shown[:, 1:], [np.nan] * 3].ravel(), self._lanes.repeat(3))
        self._arrows[0].set_data(np.where((rows < _LOW).any(axis=1), _LOW, np.nan), self._lanes)
        self._arrows[1].set_data(np.where((rows > _HIGH).any(axis=1), _HIGH, np.nan), self._lanes)


class EstimatesPlot:
    """The log, and beside each lane the true risk of that treatment and its two estimates."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, axes = figure.subplots(1, 2)
        self._lanes = LogLanes(self._left)
        axes.set(xlim=(_LOW - 0.03, _HIGH + 0.04), ylim=(-0.6, 2.6), xlabel="risk")
        axes.set_title("If everyone got this treatment")
        axes.set_yticks(range(3), ACTIONS)
        self._risks = empty(axes, "-", "truth", "true risk")
        self._averages = empty(axes, "s", "average", "plain average", ms=9)
        self._ips = _Intervals(axes, "o", "ips", "IPS, 95% interval", -0.14)
        self._own = _Intervals(axes, "D", "own", own, -0.36) if own else None
        self._notes = [axes.text(1.24, y + 0.12, "", ha="right", size=12) for y in range(3)]
        add_legend(figure, rows=1 + bool(own))

    def update(self, data: SimpleNamespace) -> None:
        self._lanes.update(data.log)
        about = "dot size shows 1 / p"
        if data.logger_risk is not None:
            about = f"logger's risk {data.logger_risk:.3f}"
        self._left.set_title(f"A log of {len(data.log):,}; {about}")
        lanes, gaps = np.arange(3.0), np.full(3, np.nan)
        self._risks.set_data(data.risks.repeat(3), np.c_[lanes - 0.36, lanes + 0.36, gaps].ravel())
        self._averages.set_data(data.averages, lanes + 0.14)
        self._ips.update(np.array([[estimate.value, *estimate.interval] for estimate in data.ips]))
        if self._own:
            self._own.update(data.own)
        for note, estimate in zip(self._notes, data.ips, strict=True):
            off_chart = f"IPS {estimate.value:.1f} →\n" if estimate.value > _HIGH else ""
            note.set_text(f"{off_chart}mean weight {estimate.mean_weight:.2f}")


@still(
    "Histograms of two estimates over many logs, with a line at the true risk. The plain averages "
    "form a narrow peak far from the line. The IPS estimates form a wide hump centred on it.",
    size=(NARROW, 3.4),
)
def plot_sampling_spread(figure: Figure, risk: float, averages: ArrayLike, ips: ArrayLike) -> None:
    """How the plain average and IPS vary from log to log."""
    axes = figure.subplots()
    bins = np.arange(0, np.asarray(ips).max() + 0.04, 0.02).tolist()
    axes.hist(averages, bins, color=COLOURS["average"], hatch="//")
    counts = np.asarray(axes.hist(ips, bins, color=COLOURS["ips"], alpha=0.8)[0])
    axes.axvline(risk, color=COLOURS["truth"])
    top = 0.85 * axes.get_ylim()[1]
    axes.text(
        np.quantile(np.asarray(averages), 0.02) - 0.025, top, "plain\naverage", ha="right", va="top"
    )
    axes.text(risk + 0.01, top, "true risk")
    axes.text(np.quantile(np.asarray(ips), 0.85), counts.max(), "IPS")
    axes.set(xlabel="estimated risk", ylabel="number of logs")
    figure.suptitle("IPS is centred on the true risk, and the plain average is not")
