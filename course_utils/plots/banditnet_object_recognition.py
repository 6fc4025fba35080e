"""Lesson 09's figures: logged pictures, and a network's errors beside its landmarks."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from course_utils.log import BanditLog
from course_utils.plots.logged_pictures import as_pictures, draw_log
from course_utils.plots.style import COLOURS, still


class RecognitionPlot:
    """Bars of test error, and a table of which digit the network takes for which."""

    def __init__(self, figure: Figure) -> None:
        self._left, right = figure.subplots(1, 2, width_ratios=[1.4, 1])
        colours = [COLOURS[key] for key in ("logger", "logger", "banditnet", "supervised")]
        names = ["logger\nsampled", "logger\ngreedy", "BanditNet\ngreedy", "supervised\ngreedy"]
        self._bars = self._left.bar(names, 0, 0.7, color=colours, edgecolor=colours, linewidth=3)
        for bar in self._bars[1:]:  # hollow means greedy, as in lesson 07
            bar.set_facecolor("white")
        self._values = [self._left.text(i, 0, "", ha="center", va="bottom") for i in range(4)]
        self._left.set(ylabel="test error", ylim=(0, 1.1))
        self._left.yaxis.set_major_formatter("{x:.0%}")
        self._image = right.imshow(np.eye(10), cmap="Greens", vmin=0, vmax=1)
        right.set(xticks=range(10), yticks=range(10), xlabel="BanditNet's answer")
        right.set(ylabel="true digit", title="Which is taken for which")
        right.spines[:].set_visible(True)
        figure.colorbar(self._image, label="share of the true digit", format="{x:.0%}")

    def update(self, data: SimpleNamespace) -> None:
        for error, bar, label in zip(data.errors.values(), self._bars, self._values, strict=True):
            bar.set_height(error)
            label.set(text=f"{error:.0%}", y=error + 0.015)
        self._left.set_title(f"Test error (mean weight on the log {data.mean_weight:.2f})")
        self._image.set_data(data.answers)


@still(
    "Sixteen logged pictures. Under each are the logger's guess, its loss of 0 or 1 and its "
    "propensity. Where the loss is 1, the right answer is nowhere in the log.",
    size=(9.6, 4.4),
)
def plot_picture_log(figure: Figure, log: BanditLog, labels: Sequence[str]) -> None:
    """The first rows of a log of 8 x 8 digits, or of (channels, height, width) pictures."""
    log = log[:16]
    guesses = [f"“{labels[action]}”" for action in log.actions]
    draw_log(figure, list(as_pictures(log.contexts)), guesses, log.losses, log.propensities)
    figure.suptitle("The first rows of the log: picture x, guess y, loss δ and propensity p")
