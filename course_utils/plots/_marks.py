"""Small pieces that many figures share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from course_utils.plots.style import ACTION_COLOURS, COLOURS


def empty(axes: Axes, style: str, method: str, label: str = "", **look: Any) -> Line2D:
    """A line or a set of marks in a method's colour, for `update` to give its points."""
    return axes.plot([], [], style, color=COLOURS[method], label=label, **look)[0]


def jitter(rows: np.ndarray, width: float = 0.6) -> np.ndarray:
    """An offset for each row's dot, evenly spread and the same in every picture."""
    return (rows * 0.618 % 1 - 0.5) * width


def round_out(low: float, high: float, step: float) -> tuple[float, float]:
    """Limits that move in steps, so that an axis seldom changes under a slider."""
    return step * np.floor(low / step), step * np.ceil(high / step)


def log_ticks(axis: Any, ticks: Sequence[float], label: Callable[..., str] = "{:,}".format) -> None:
    """Make an axis logarithmic, with these ticks and no others."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_ticks(ticks, [label(tick) for tick in ticks])
    axis.minorticks_off()


def leave_room_for_minus(axes: Axes) -> None:
    """Pad positive ticks, so that the layout need not be redone when negative ones appear."""
    axes.yaxis.set_major_formatter(
        lambda y, _: ("−" if y < -1e-9 else "\N{EM SPACE}") + f"{abs(y):.1f}"
    )


def action_keys(names: Sequence[str], alpha: float = 1) -> list[Patch]:
    """A patch of each action's colour, for a legend."""
    return [Patch(color=ACTION_COLOURS[y], alpha=alpha, label=name) for y, name in enumerate(names)]


def add_legend(figure: Figure, rows: int = 1) -> None:
    """A key under the panels. Dots get one size, whatever their sizes in the plot."""
    count = sum(len(axes.get_legend_handles_labels()[1]) for axes in figure.axes)
    legend = figure.legend(
        loc="outside lower center",
        ncols=-(-count // rows),
        handletextpad=0.4,
        scatteryoffsets=[0.5],
        columnspacing=0.9,
    )
    for handle in legend.legend_handles:
        if handle is not None and hasattr(handle, "set_sizes"):
            handle.set_sizes([70])
        elif isinstance(handle, Line2D) and handle.get_marker() == ".":
            handle.set_markersize(13)
