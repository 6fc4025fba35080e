"""The course's method and the user's on the plane, side by side."""

from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots.plane import PolicyMap, RiskBars, map_legend
from course_utils.plots.style import COLOURS


class DuelPlot:
    """Both maps, and both true risks beside the logger's."""

    def __init__(self, figure: Figure, own: str) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
        self._maps = PolicyMap(left), PolicyMap(middle, ylabel=False)
        middle.set_title(own, color=COLOURS["own"])
        self._risks = RiskBars(
            right, ["left\nmap", "right\nmap"], [COLOURS["poem"], COLOURS["own"]]
        )
        right.set(ylim=(0, 1), yticks=np.linspace(0, 1, 6), ylabel="true risk")
        map_legend(figure, log=False)

    def update(self, data: SimpleNamespace) -> None:
        course, own = data.course, data.own
        for panel, policy in zip(self._maps, (course, own), strict=True):
            panel.show(policy.proba)
            panel.outline(data.plane.shape)
        self._maps[0].axes.set_title(data.name, color=COLOURS["poem"])
        self._risks.show(data.plane, course.risk, own.risk)
        weights = f"{course.mean_weight:.2f} and {own.mean_weight:.2f}"
        self._risks.axes.set_title(f"Mean weights {weights}")
