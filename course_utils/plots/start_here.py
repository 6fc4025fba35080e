"""Lesson 00's figure: how an average of random losses settles."""

from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots.style import COLOURS


class AveragesPlot:
    """One dot a log, around the true risk and a band of two standard errors."""

    def __init__(self, figure: Figure) -> None:
        self._axes = axes = figure.subplots()
        axes.set(xlabel="log number", ylabel="average loss")
        (self._dots,) = axes.plot([], [], "o", color=COLOURS["average"], label="one log's average")
        self._risk = axes.axhline(0, color=COLOURS["truth"], label="true risk")
        self._band = axes.axhspan(0, 0, color=COLOURS["muted"], alpha=0.5, linewidth=0)
        self._band.set_label("± 2 standard errors")
        figure.legend(loc="outside lower center", ncols=3)

    def update(self, data: SimpleNamespace) -> None:
        count = len(data.averages)
        self._dots.set_data(np.arange(1, count + 1), data.averages)
        self._risk.set_ydata([data.risk, data.risk])
        self._band.set(y=data.risk - 2 * data.std_error, height=4 * data.std_error)
        self._axes.set(xlim=(0, count + 1), ylim=(-0.03, max(0.8, data.averages.max()) + 0.03))
        self._axes.set_title(
            f"{count} logs of {data.n:,} rows each: standard error {data.std_error:.3f}"
        )
