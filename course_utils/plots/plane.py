"""A policy on the plane, drawn as a map: the hue is the treatment, and pale means undecided."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import isqrt
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from scipy.ndimage import distance_transform_edt

from course_utils.estimators import importance_weights
from course_utils.log import BanditLog
from course_utils.plots._marks import action_keys, round_out
from course_utils.plots.style import ACTION_COLOURS, COLOURS
from course_utils.worlds.plane import ACTIONS, Plane

_HUES = to_rgba_array(ACTION_COLOURS[:3])[:, :3]
_STRENGTH = 0.7  # of full colour, so that black lines and letters show on every hue
_RAYS = np.radians([30, 150, 270])
_CIRCLE = np.append(np.exp(2j * np.pi * np.linspace(0, 1, 120)), np.nan)
_BORDERS = {  # points x1 + i·x2; a NaN lifts the pen
    "wedges": np.outer(np.exp(1j * _RAYS), [0, 1.5, np.nan]).ravel(),
    "rings": np.outer([0.55, 0.9], _CIRCLE).ravel(),
}


def judged(plane: Plane, log: BanditLog, policy: Any, **more: Any) -> SimpleNamespace:
    """A learned policy's probabilities on `Plane.grid()`, its weights on the log, and its risk."""
    predict = getattr(policy, "predict_proba", policy)
    proba, weights = predict(plane.grid()), importance_weights(log, predict(log.contexts))
    return SimpleNamespace(
        plane=plane,
        log=log,
        proba=proba,
        weights=weights,
        mean_weight=weights.mean(),
        risk=plane.risk(lambda _: proba),
        **more,
    )


class PolicyMap:
    """One square panel. Build it once, then call its methods as often as the data changes."""

    def __init__(self, axes: Axes, ylabel: bool = True) -> None:
        self.axes = axes
        self._image = axes.imshow(
            np.ones((2, 2, 3)), extent=(-1, 1, -1, 1), origin="lower", interpolation="bilinear"
        )
        (self._borders,) = axes.plot([], [], "k--", linewidth=1.6, gid="guide")
        self._recovered = axes.scatter([], [], s=22, edgecolors="white", linewidths=0.5)
        self._failed = axes.scatter([], [], s=22, marker="x", linewidths=1.5)
        self._letters = [
            axes.text(0, 0, name, ha="center", va="center", size=16, weight="bold", visible=False)
            for name in ACTIONS
        ]
        for letter in self._letters:
            letter.set_path_effects([withStroke(linewidth=3, foreground="white")])
        axes.set(xlim=(-1, 1), ylim=(-1, 1), xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        axes.set(xlabel="test result x1", ylabel="test result x2" if ylabel else "")
        axes.spines[:].set_visible(True)

    def show(self, proba: np.ndarray, faint: bool = False) -> None:
        """Paint the probabilities given at `Plane.grid(side)`. A faint map goes under a log."""
        side = isqrt(len(proba))
        favourite = proba.argmax(axis=1)
        sureness = (3 * proba.max(axis=1, keepdims=True) - 1) / 2  # 0 if uniform, 1 if certain
        ink = (0.25 if faint else _STRENGTH) * (0.12 + 0.88 * sureness)
        self._image.set_data((1 - ink * (1 - _HUES[favourite])).reshape(side, side, 3))
        for action, letter in enumerate(self._letters):
            place = _deepest_point((favourite == action).reshape(side, side))
            letter.set_visible(place is not None and not faint)
            letter.set_position(place or (0, 0))

    def show_log(self, log: BanditLog, most: int = 300) -> None:
        """Mark the first patients in their treatment's colour: a dot if they recovered."""
        log = log[:most]
        for marks, rows in ((self._recovered, log.losses <= 0), (self._failed, log.losses > 0)):
            marks.set_offsets(log.contexts[rows])
            marks.set_facecolor(_HUES[log.actions[rows]] * 0.85)

    def outline(self, shape: str) -> None:
        """Dash the borders of the best policy for the "wedges" or the "rings"."""
        self._borders.set_data(_BORDERS[shape].real, _BORDERS[shape].imag)


class RiskBars:
    """Two risks, beside the logger's, the greedy logger's and the best possible."""

    def __init__(self, axes: Axes, names: Sequence[str], colours: Sequence[str]) -> None:
        self.axes = axes
        self._landmarks = lru_cache(_landmark_risks)  # most sliders leave the plane as it was
        axes.set(xlim=(-0.55, 3.55), ylabel="risk")
        axes.set_xticks(range(4), ["logger", "greedy\nlogger", *names], size=11)
        colours = [COLOURS["logger"], COLOURS["muted"], *colours]
        self._bars = axes.bar(range(4), 0, 0.7, color=colours, linewidth=2)
        self._values = [axes.text(i, 0, "", ha="center", va="bottom") for i in range(4)]
        self._best = axes.axhline(0, color=COLOURS["truth"], linestyle=":", linewidth=1.6)
        axes.legend([self._best], ["best possible"], loc="upper center", borderpad=0)

    def show(self, plane: Plane, first: float, second: float, whisker: float = 0) -> float:
        """Return the highest point. The first risk's label leaves room for a `whisker`."""
        logger, greedy, best = self._landmarks(plane)
        values = [logger, greedy, first, second]
        tops = np.add(values, [0, 0, whisker, 0])
        for bar, label, value, top in zip(self._bars, self._values, values, tops, strict=True):
            bar.set_height(value)
            label.set(text=f"{value:z.2f}".replace("-", "−"), y=max(top, best) + 0.02)
        self._best.set_ydata([best, best])
        return tops.max()


class EstimateBars(RiskBars):
    """The two risks are a learner's estimate and its truth."""

    def __init__(self, axes: Axes, learner: str) -> None:
        super().__init__(axes, [f"{learner}\nestimate", f"{learner}\ntrue"], ["white", "white"])
        axes.locator_params(axis="y", nbins=6, steps=[1, 2.5, 5, 10])
        (self._error,) = axes.plot([], [], "_-", linewidth=1.5, ms=9, zorder=1.5)

    def compare(
        self, plane: Plane, estimate: float, risk: float, colour: str, std_error: float = 0
    ) -> None:
        """The estimate is hollow, with a whisker if it has a standard error."""
        top = self.show(plane, estimate, risk, std_error)
        self._bars[2].set_edgecolor(colour)
        self._bars[3].set_facecolor(colour)
        self._error.set_data([2, 2], [estimate - std_error, estimate + std_error])
        self._error.set(color=colour, visible=std_error > 0)
        low, high = round_out(min(-0.25, estimate - std_error), max(0.75, top), 0.25)
        self.axes.set_ylim(low - 0.02 * (high - low), high + 0.25 * (high - low))


def greedy_logger_risk(plane: Plane) -> float:
    """The true risk of always giving the logger's favourite treatment. Ties are shared."""
    proba = plane.logger(plane.grid())
    favourite = proba == proba.max(axis=1, keepdims=True)
    return plane.risk(lambda _: favourite / favourite.sum(axis=1, keepdims=True))


def _landmark_risks(plane: Plane) -> tuple[float, float, float]:
    return plane.risk(plane.logger), greedy_logger_risk(plane), plane.best_risk()


def landmarks(draw_line: Callable[..., Line2D], plane: Plane) -> list[Line2D]:
    """Mark the risks that a learner is judged against, with an `axhline` or an `axvline`."""
    logger, greedy, best = _landmark_risks(plane)
    return [
        draw_line(logger, color=COLOURS["logger"], ls="--", label="logger"),
        draw_line(greedy, color=COLOURS["logger"], ls="-", lw=1.2, label="greedy logger"),
        draw_line(best, color=COLOURS["truth"], ls=":", lw=1.6, label="best possible"),
    ]


def map_legend(figure: Figure, log: bool = True, more: Sequence[Any] = ()) -> None:
    """One row under the figure: the treatments, the best borders and, if drawn, a log's marks."""
    handles: list[Any] = action_keys(ACTIONS, _STRENGTH)
    handles.append(Line2D([], [], color="k", linestyle="--", linewidth=1.6, label="best borders"))
    if log:
        for marker, label in (("o", "recovered (δ = 0)"), ("x", "did not (δ = 1)")):
            handles.append(Line2D([], [], color="0.3", marker=marker, linestyle="", label=label))
    figure.legend(handles=[*handles, *more], loc="outside lower center", ncols=8)


def _deepest_point(region: np.ndarray) -> tuple[float, float] | None:
    """The point of a region that is furthest from its edge, or None if no letter would fit."""
    depth = distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    if depth.max() < 0.04 * len(region):
        return None
    x2, x1 = (2 * np.array(np.unravel_index(depth.argmax(), depth.shape)) + 1) / len(region) - 1
    return float(x1), float(x2)
