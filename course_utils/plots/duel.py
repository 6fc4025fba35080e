"""The course's method and the user's on the plane, side by side."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots.plane import PolicyMap, greedy_logger_risk, map_legend
from course_utils.plots.style import COLOURS
from course_utils.worlds.plane import Plane

__all__ = ["Duel", "DuelPlot", "Learned"]


@dataclass(frozen=True)
class Learned:
    """A policy: its probabilities on `Plane.grid()`, its mean weight on the log, and its risk."""

    name: str
    proba: np.ndarray
    mean_weight: float
    risk: float


@dataclass(frozen=True)
class Duel:
    """Two policies that were learned from the same log."""

    plane: Plane
    course: Learned
    own: Learned


class DuelPlot:
    """Both maps, and both true risks beside the logger's."""

    def __init__(self, figure: Figure, own: str) -> None:
        left, middle, self._right = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
        self._maps = PolicyMap(left), PolicyMap(middle, ylabel=False)
        colours = [COLOURS[key] for key in ("logger", "muted", "poem", "own")]
        self._bars = self._right.bar(range(4), 0, 0.7, color=colours)
        self._values = [self._right.text(i, 0, "", ha="center", va="bottom") for i in range(4)]
        self._best = self._right.axhline(0, color=COLOURS["truth"], linestyle=":", linewidth=1.6)
        self._right.set(xlim=(-0.55, 3.55), ylim=(0, 1), ylabel="true risk")
        names = ["logger", "greedy\nlogger", "the\ncourse's", "yours"]
        self._right.set_xticks(range(4), names, size=11)
        middle.title.set_color(COLOURS["own"])
        self._right.legend([self._best], ["best possible"], loc="upper center", borderpad=0)
        map_legend(figure, log=False)

    def update(self, data: Duel) -> None:
        plane, best = data.plane, data.plane.best_risk()
        for panel, policy in zip(self._maps, (data.course, data.own), strict=True):
            panel.show(policy.proba)
            panel.outline(plane.shape)
            panel.axes.set_title(policy.name)
        weights = data.course.mean_weight, data.own.mean_weight
        self._right.set_title("Mean weights {:.2f} and {:.2f}".format(*weights))
        self._best.set_ydata([best, best])
        risks = plane.risk(plane.logger), greedy_logger_risk(plane), data.course.risk, data.own.risk
        for bar, label, risk in zip(self._bars, self._values, risks, strict=True):
            bar.set_height(risk)
            label.set(text=f"{risk:.2f}", y=max(risk, best) + 0.02)
