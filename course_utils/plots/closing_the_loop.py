"""Lesson 12's figures: rounds of logging and learning, and what a floor trades."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import action_keys, empty
from course_utils.plots.style import ACTION_COLOURS, COLOURS, still
from course_utils.worlds.clinic import ACTIONS


class RoundsPlot:
    """Both risks, round by round, beside the rules that one run learned."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._own = own
        self._left, self._right = left, right = figure.subplots(1, 2, width_ratios=[7, 5])
        left.set(xlabel="round", ylabel="mean true risk")
        left.locator_params(axis="x", integer=True)
        self._curves = [
            empty(left, "--s", "logger", "patients' risk"),
            empty(left, "-o", "crm", "rule's risk"),
        ]
        if own:
            self._curves += [empty(left, "--s", "own"), empty(left, "-o", "own", f"under {own}")]
        self._best = left.axhline(0, color=COLOURS["truth"], lw=1.5, ls=":", label="best possible")
        palette = ListedColormap(ACTION_COLOURS[:3])
        self._strips = right.imshow([[0]], palette, vmin=0, vmax=2, aspect="auto", origin="lower")
        self._strips.set_interpolation("nearest")
        self._divide = right.axhline(0, color="white", linewidth=4)
        right.set(xlabel="severity x", ylabel="round")
        right.set_title("The floor's median run" if own else "The median run's rules")
        handles = left.get_legend_handles_labels()[0] + action_keys(ACTIONS)
        figure.legend(handles=handles, loc="outside lower center", ncols=4 if own else 6)

    def update(self, data: SimpleNamespace) -> None:
        means = [runs.mean(axis=0) for runs in (data.suffered, data.learned, *(data.own or ()))]
        last = len(means[0])
        for curve, mean in zip(self._curves, means, strict=True):
            curve.set_data(np.arange(1, last + 1), mean)
        self._best.set_ydata([data.best_risk] * 2)
        low, high = min(0.3, data.best_risk) - 0.02, max(0.6, np.ceil(20 * np.max(means)) / 20)
        self._left.set(xlim=(0.6, last + 0.4), ylim=(low, high + 0.02))
        title = f"Final rule {means[1][-1]:.2f}, patients {means[0].mean():.2f}"
        if data.own:
            title = f"Steady floor: {title.lower()}\n{self._own}: "
            title += f"final rule {means[3][-1]:.2f}, patients {means[2].mean():.2f}"
        self._left.set_title(title)
        self._strips.set(data=data.rules, extent=(0, 1, 0.5, last + 1.5))
        self._divide.set_ydata([last + 0.5] * 2)
        self._right.set_yticks([*range(1, last + 1, 1 + last // 5), last + 1])
        self._right.yaxis.set_major_formatter(lambda t, _: "best" if t > last else f"{t:g}")
        self._right.set_ylim(0.5, last + 1.5)


@still(
    "The final rule's risk against the risk that the patients suffered on the way, a point for "
    "each floor. With no floor both are high. A small floor lowers both. Beyond it the rule "
    "hardly improves, and the patients suffer more."
)
def plot_trade(figure: Figure, runs: Mapping[str, Mapping[float, ArrayLike]]) -> None:
    """`runs` maps a panel's title, and a floor, to rows of (risk suffered, final risk)."""
    panels = figure.subplots(1, len(runs), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, by_floor) in zip(panels, runs.items(), strict=True):
        values = np.array(list(by_floor.values()))
        (x, y), error = values.mean(axis=1).T, values.std(axis=1).T / np.sqrt(values.shape[1])
        axes.errorbar(x, y, error[1], error[0], "o-", color=COLOURS["crm"], elinewidth=1)
        for i, floor in enumerate(by_floor):
            shift = (0, -28) if i % 2 else (0, 22)  # neighbours go on opposite sides
            shift = (-40, 10) if y[i] > y.min() + 0.05 else shift  # and clear of the points below
            style = {"textcoords": "offset points", "size": 12, "ha": "center"}
            leader = {"arrowstyle": "-", "color": COLOURS["logger"], "shrinkB": 5}
            axes.annotate(f"{floor:.2g}", (x[i], y[i]), shift, arrowprops=leader, **style)
        axes.set(title=title, xlabel="patients' risk, mean of all rounds")
        axes.margins(0.15, 0.22)
        axes.locator_params(nbins=5, steps=[1, 5, 10])
    panels[0].set_ylabel("risk of the final rule")
    figure.suptitle(
        "A small floor costs little after a good start, and saves a lot after a bad one"
    )
