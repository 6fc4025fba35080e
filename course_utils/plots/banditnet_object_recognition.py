"""Lesson 09's figures on the digits: a network's errors, and how they depend on its log."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import log_ticks
from course_utils.plots.banditnet import ErrorBars
from course_utils.plots.style import COLOURS, still


class RecognitionPlot:
    """Bars of test error, and a table of which digit the network takes for which."""

    def __init__(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=[1.4, 1])
        names = ["greedy logger", "BanditNet", "supervised"]
        self._errors = ErrorBars(left, names, ["logger", "banditnet", "supervised"])
        self._image = right.imshow(np.eye(10), cmap="Greens", vmin=0, vmax=1)
        right.set(xticks=range(10), yticks=range(10), xlabel="BanditNet's answer")
        right.set(ylabel="true digit", title="Which digits does it know?")
        right.spines[:].set_visible(True)
        figure.colorbar(self._image, label="share of the true digit", format="{x:.0%}")

    def update(self, data: SimpleNamespace) -> None:
        self._errors.show(*data.errors.values())
        self._errors.axes.set_title(f"Test error (BanditNet's mean weight {data.mean_weight:.2f})")
        self._image.set_data(data.answers)


@still(
    "BanditNet's test error against the size of the log, in a panel for each logger. It starts "
    "higher with a poorer logger, but ends at about the same low error with all three. That is far "
    "below the two poorer greedy loggers, and level with the best."
)
def plot_log_sizes(figure: Figure, sizes: Sequence[int], errors: Mapping[int, ArrayLike]) -> None:
    """`errors` maps a logger's examples to rows: its own error, then BanditNet's at each size."""
    panels = figure.subplots(1, len(errors), sharey=True, squeeze=False)[0]
    for axes, (n_examples, rows) in zip(panels, errors.items(), strict=True):
        logger, each = np.asarray(rows)[:, 0].mean(), np.asarray(rows)[:, 1:]
        level = axes.axhline(logger, color=COLOURS["logger"], ls="--")
        dots = axes.plot(sizes, each.T, "o", color=COLOURS["banditnet"], alpha=0.3, ms=5)
        (mean,) = axes.plot(sizes, each.mean(axis=0), "o-", color=COLOURS["banditnet"])
        log_ticks(axes.xaxis, sizes)
        axes.set(title=f"logger saw {n_examples} examples", xlabel="logged rows")
    panels[0].set(ylabel="test error", ylim=(0, None))
    panels[0].yaxis.set_major_formatter("{x:.0%}")
    names = ["greedy logger", "BanditNet, mean", "BanditNet, one log"]
    figure.legend([level, mean, dots[0]], names, loc="outside lower center", ncols=3)
    figure.suptitle("A longer log makes up for a poorer logger")
