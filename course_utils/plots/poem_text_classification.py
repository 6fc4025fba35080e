"""Lesson 07's figures: rows of a log of digits, and what noisy feedback does to IPS and POEM."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_utils.log import BanditLog
from course_utils.plots.style import COLOURS, NARROW, still


class ScoresPlot:
    """The logger, IPS alone and POEM: their test errors, and their weight on lucky rows."""

    def __init__(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        colours = [COLOURS[name] for name in ("logger", "ips", "poem")]
        self._bars, self._values = [], []
        for axes, logger in ((left, "greedy logger"), (right, "logger")):
            self._bars += axes.bar([logger, "IPS alone", "POEM"], 0, 0.65, color=colours)
            self._values += [axes.text(i, 0, "", ha="center", va="bottom") for i in range(3)]
        self._supervised = left.axhline(0, color=COLOURS["supervised"], ls=":", lw=1.6)
        left.legend([self._supervised], ["supervised"], loc="upper left", borderpad=0)
        left.yaxis.set_major_formatter("{x:\N{FIGURE SPACE}>4.0%}")  # with room for 100%
        left.set_title("Test error")
        right.set_title("Share of the weight that is on lucky rows")

    def update(self, data: SimpleNamespace) -> None:
        values = [*data.errors.values(), *data.lucky_shares.values()]
        top = 0.5 if max(values) < 0.42 else 1.15
        for bar, label, value in zip(self._bars, self._values, values, strict=True):
            bar.set_height(value)
            label.set(text=f"{value:.0%}", y=max(value, data.supervised) + 0.01)
        self._supervised.set_ydata([data.supervised] * 2)
        self._supervised.axes.set_ylim(0, top)


@still(
    "Six handwritten digits. Under each are the four labels that the logger drew, the number of "
    "them that were wrong, and the probability of that draw. The true labels are not shown.",
    size=(NARROW, 3.3),
)
def plot_logged_digits(figure: Figure, log: BanditLog, labels: Sequence[str]) -> None:
    """The first six rows of a log of label vectors."""
    log = log[:6]
    lines = {f"y: {label}": column for label, column in zip(labels, log.actions.T, strict=True)}
    _table(figure, log, lines | {"loss δ": log.losses, "propensity p": log.propensities.round(2)})
    figure.suptitle("Six rows of the log: all that the learner is told")


@still(
    "Six handwritten digits for which the logger tried an unlikely wrong answer, and was told that "
    "it was right. IPS alone repeats most of those wrong answers. POEM gives the true digits.",
    size=(NARROW, 3.2),
)
def plot_lucky_rows(figure: Figure, log: BanditLog, truth: Any, fits: Mapping[str, Any]) -> None:
    """The six lucky rows with the lowest propensities. `truth` is each row's true digit."""
    lucky = np.flatnonzero((log.losses == 0) & (log.actions != truth))
    rows = lucky[np.argsort(log.propensities[lucky])[:6]]
    log = log[rows]
    lines = {"true digit": truth[rows], "logged answer y": log.actions}
    lines["1 / p"] = (1 / log.propensities).round()
    _table(figure, log, lines | {f"{k} says": fit.predict(log.contexts) for k, fit in fits.items()})
    figure.suptitle("IPS alone learns wrong answers from the rarest lucky rows")


def _table(figure: Figure, log: BanditLog, lines: Mapping[str, Any]) -> None:
    """Up to six 8 x 8 pictures over named lines of numbers. The last two lines are bold."""
    grid = figure.subplots(2, 7, height_ratios=[1, 1.35])
    for axes, picture in zip(grid[0, 1:], log.contexts, strict=False):
        axes.imshow(picture.reshape(8, 8), cmap="gray_r")
    grid[0, 0].text(1, 0.5, "context x", ha="right", va="center")
    for row, (name, values) in enumerate(lines.items()):
        y, weight = 1 - (row + 0.5) / len(lines), "bold" if row >= len(lines) - 2 else "normal"
        grid[1, 0].text(1, y, name, ha="right", va="center", weight=weight)
        for axes, value in zip(grid[1, 1:], values, strict=False):
            axes.text(0.5, y, f"{value:,g}", ha="center", va="center", weight=weight)
    for axes in grid.flat:
        axes.set_axis_off()
