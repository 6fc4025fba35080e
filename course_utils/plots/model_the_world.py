"""Lesson 02's figures: a fitted loss model against the truth, and the estimates it gives."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import action_keys
from course_utils.plots.clinic import SEVERITIES, draw_dots
from course_utils.plots.style import ACTION_COLOURS, COLOURS, NARROW, still
from course_utils.worlds import World
from course_utils.worlds.clinic import ACTIONS, Clinic

_BINS = 12
_LOW, _HIGH = -0.25, 1.25  # a fit can swing into the thousands, so the axis does not follow it


class FitPlot:
    """Fitted and true losses, beside the policies that follow from them."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        curves, self._right = figure.subplots(1, 2, width_ratios=[6, 5])
        self._own, colours = own, ACTION_COLOURS[:3]
        curves.set(xlim=(0, 1), xlabel="severity x")
        curves.set(ylim=(_LOW - 0.05, _HIGH + 0.05), yticks=[0, 0.5, 1], ylabel="expected loss")
        curves.set_title("The model against the truth")
        self._truths = [curves.plot([], [], ":", color=c, linewidth=2)[0] for c in colours]
        self._fits = [curves.plot([], [], color=colour, linewidth=3)[0] for colour in colours]
        self._arrows = [[curves.plot([], [], way, color=c)[0] for way in "v^"] for c in colours]
        self._dots = [curves.scatter([], [], fc=colour, lw=0, alpha=0.55) for colour in colours]

        count = 4 if own else 3  # a strip for each policy, with its label in the row above
        self._rows = np.full((2 * count + 1, len(SEVERITIES)), np.nan)
        heights, palette = -np.arange(2 * count + 1), ListedColormap(colours)
        self._strips = self._right.pcolormesh(
            SEVERITIES, heights, self._rows, cmap=palette, vmin=0, vmax=2
        )
        self._right.set(xlim=(0, 1), ylim=(0.2 - 2 * count, 0.5), yticks=[], xlabel="severity x")
        self._right.spines["left"].set_visible(False)
        self._labels = [self._right.text(0, -0.35 - 2 * row, "") for row in range(count)]
        self._show_truth(Clinic())

        keys = [("-", "model"), (":", "truth"), ("o", "log average (size: rows)")]
        lines = [curves.plot([], [], key, color="#555555", label=name)[0] for key, name in keys]
        figure.legend(handles=[*action_keys(ACTIONS), *lines], loc="outside lower center", ncols=6)

    def _show_truth(self, world: World) -> None:
        truth = np.asarray(world.expected_losses(SEVERITIES[:, None]))
        for line, curve in zip(self._truths, truth.T, strict=True):
            line.set_data(SEVERITIES, curve)
        self._rows[-2] = truth.argmin(axis=1)
        self._labels[-1].set_text(f"best possible: risk {world.best_risk():.3f}")

    def update(self, data: SimpleNamespace) -> None:
        log = data.log
        if data.world is not None:
            self._show_truth(data.world)
        cells = log.actions * _BINS + np.minimum(log.contexts[:, 0] * _BINS, _BINS - 1).astype(int)
        counts = np.bincount(cells, minlength=3 * _BINS).reshape(3, -1)
        means = np.bincount(cells, log.losses, 3 * _BINS).reshape(3, -1) / np.maximum(counts, 1)
        for y, (fit, dots) in enumerate(zip(self._fits, self._dots, strict=True)):
            curve = data.predicted[:, y]
            shown = curve.clip(_LOW, _HIGH)
            near_chart = np.convolve(shown == curve, [1, 1, 1], "same") > 0
            fit.set_data(SEVERITIES, np.where(near_chart, shown, np.nan))
            turn = np.arange(len(curve)) % 9 == 3 * y + 1  # so that no colour hides another
            for arrows, off in zip(self._arrows[y], [curve < _LOW, curve > _HIGH], strict=True):
                arrows.set_data(SEVERITIES[off & turn], shown[off & turn])
            seen = np.flatnonzero(counts[y])
            dots.set_offsets(np.column_stack([(seen + 0.5) / _BINS, means[y, seen]]))
            dots.set_sizes(10 + 4000 * counts[y, seen] / len(log))
        self._rows[[1, 3]] = data.actions, data.limit_actions
        if self._own:
            self._rows[5] = data.own[0]
            self._labels[2].set(text=f"{self._own}: risk {data.own[1]:.3f}", color=COLOURS["own"])
        self._strips.set_array(np.ma.masked_invalid(self._rows))
        self._labels[0].set_text(f"from this log of {len(log):,}: risk {data.risk:.3f}")
        self._labels[1].set_text(f"from an endless log: risk {data.limit_risk:.3f}")
        self._right.set_title(f"Policies (the doctor's risk is {data.doctor_risk:.3f})")


@still(
    "One row of dots for each estimator, one dot a log, with a line at the true risk. The direct "
    "method's dots cluster away from the line. Those of IPS are centred on it.",
    size=(NARROW, 3.2),
)
def plot_estimators(figure: Figure, risk: float, estimates: Mapping[str, ArrayLike]) -> None:
    """`estimates` maps each estimator's name to its values over many logs."""
    axes = figure.subplots()
    draw_dots(axes, estimates, risk, "true risk")
    axes.set_xlabel("estimated risk (each dot is one log)")
    figure.suptitle("The model rates its own rule too well, and IPS does not")
