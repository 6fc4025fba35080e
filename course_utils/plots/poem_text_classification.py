"""Lesson 07's figures: labelled examples turned into a log, and what POEM recovers from it."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.log import BanditLog
from course_utils.plots._marks import empty
from course_utils.plots.style import COLOURS, still


class ScoresPlot:
    """POEM between the logger and the supervised model, and its rate for each label."""

    def __init__(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=[1.15, 1])
        names = ["logger", "logger, greedy", "POEM", "POEM, greedy", "supervised, greedy"]
        colours = [COLOURS[name] for name in ("logger", "logger", "poem", "poem", "supervised")]
        self._bars = left.barh(names, 0, 0.7, color=colours, edgecolor=colours, linewidth=2)
        for greedy in (1, 3, 4):
            self._bars[greedy].set_facecolor("white")
        self._values = [left.text(0, row, "", va="center") for row in range(5)]
        left.set(title="Test loss", xlabel="wrong labels per picture", ylim=(4.6, -0.6))
        self._left, self._rates = left, _RateBars(right, {"POEM": COLOURS["poem"]})
        right.set(title="How often each label is given", ylabel="share of test pictures")

    def update(self, data: SimpleNamespace) -> None:
        losses = [*data.logger, *data.poem, data.supervised]
        width = 2.3 if max(losses) < 2 else 4.6
        for bar, label, loss in zip(self._bars, self._values, losses, strict=True):
            bar.set_width(loss)
            label.set(text=f"{loss:.2f}", x=loss + 0.02 * width)
        self._left.set_xlim(0, width)
        self._rates.update(data.labels, data.true_rates, [data.poem_rates])


class _RateBars:
    """For each of four labels, a bar a policy under a line at the true rate."""

    def __init__(self, axes: Axes, colours: Mapping[str, str]) -> None:
        self._axes, width = axes, 0.75 / len(colours)
        self._truth = empty(axes, "-", "truth", "true rate", zorder=3)
        self._bars = [
            axes.bar(np.arange(4) - 0.375 + (i + 0.5) * width, 0, width, color=colour, label=name)
            for i, (name, colour) in enumerate(colours.items())
        ]
        self._values = [[axes.text(0, 0, "", ha="center", size=12) for _ in b] for b in self._bars]
        axes.set(xlim=(-0.55, 3.55), ylim=(0, 1.3), yticks=[0, 0.25, 0.5, 0.75, 1])
        axes.legend(loc="upper center", ncols=len(colours) + 1, borderpad=0, borderaxespad=0.2)

    def update(self, labels: Sequence[str], truth: ArrayLike, rates: Sequence[ArrayLike]) -> None:
        ends = np.arange(4)[:, None] + [-0.45, 0.45, np.nan]
        self._truth.set_data(ends.ravel(), np.repeat(truth, 3))
        for bars, texts, row in zip(self._bars, self._values, np.asarray(rates), strict=True):
            for bar, text, rate, true in zip(bars, texts, row, np.asarray(truth), strict=True):
                bar.set_height(rate)
                clear = max(rate, true) if rate > true - 0.1 else rate  # keep off the true line
                text.set(text=f"{rate:.2f}", x=bar.get_center()[0], y=clear + 0.02)
        names = ["\n".join(label.rsplit(" ", 1)) for label in labels]
        if names != [tick.get_text() for tick in self._axes.get_xticklabels()]:
            self._axes.set_xticks(range(4), names)


@still(
    "Six handwritten digits. Under each are the four labels that the logger drew, the number of "
    "them that were wrong, and the probability of that draw. The true labels are not shown.",
    size=(9.6, 3.3),
)
def plot_logged_digits(figure: Figure, log: BanditLog, labels: Sequence[str]) -> None:
    """The first six rows of a log of 8 x 8 pictures."""
    log = log[:6]
    grid = figure.subplots(2, len(log) + 1, height_ratios=[1, 1.35])
    lines = [[f"y: {label}" for label in labels] + ["loss δ", "propensity p"]]
    for i, axes in enumerate(grid[0, 1:]):
        axes.imshow(log.contexts[i].reshape(8, 8), cmap="gray_r")
        lines.append(
            [*map(str, log.actions[i]), f"{log.losses[i]:g}", f"{log.propensities[i]:.2f}"]
        )
    grid[0, 0].text(1, 0.5, "context x", ha="right", va="center")
    for column, (axes, texts) in enumerate(zip(grid[1], lines, strict=True)):
        x, side = (0.5, "center") if column else (1, "right")
        for row, text in enumerate(texts):
            weight = "normal" if row < len(labels) else "bold"
            axes.text(x, 1 - (row + 0.5) / len(texts), text, ha=side, va="center", weight=weight)
    for axes in grid.flat:
        axes.set_axis_off()
    figure.suptitle("Six rows of the log: all that the learner is told")


@still(
    "For each of the four Reuters topics, the share of test stories to which each policy gives it, "
    "beside the true share. The paper's recipe gives the corporate topic at about its true rate "
    "and never gives the other three. POEM with its safeguards is close on all four."
)
def plot_topic_rates(
    figure: Figure,
    labels: Sequence[str],
    truth: ArrayLike,
    rates: Mapping[str, ArrayLike],
    note: str = "",
) -> None:
    """`rates` maps up to three policies' names to their predicted rate for each label."""
    axes = figure.subplots()
    colours = [COLOURS[name] for name in ("logger", "clipped", "poem")][-len(rates) :]
    bars = _RateBars(axes, dict(zip(rates, colours, strict=True)))
    bars.update(labels, truth, list(rates.values()))
    title = "How often each greedy policy gives each topic" + (f" ({note})" if note else "")
    axes.set(title=title, ylabel="share of test stories")
    axes.set(yticks=[0, 0.2, 0.4, 0.6], ylim=(0, 0.7))
