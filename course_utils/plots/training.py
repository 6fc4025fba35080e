"""One fit on the plane, step by step: the map, the estimate against the truth, and the weight."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots.clinic import leave_room_for_minus
from course_utils.plots.plane import PolicyMap
from course_utils.plots.style import COLOURS

__all__ = ["Training", "TrainingPlot"]


@dataclass(frozen=True)
class Training:
    """A fit, seen at step `steps[now]`. The arrays have an entry for each of `steps`."""

    shape: str
    steps: tuple[int, ...]
    now: int
    last_step: int  # at which the optimiser stopped
    proba: np.ndarray  # now, on `Plane.grid()`
    estimates: np.ndarray
    risks: np.ndarray
    mean_weights: np.ndarray
    failed_weights: np.ndarray  # the part of the mean weight that lies on rows with δ = 1
    logger_risk: float


class TrainingPlot:
    """The map at the present step. Curves are solid up to it, and faint beyond."""

    def __init__(self, figure: Figure) -> None:
        left, self._risk, self._weight = figure.subplots(1, 3, width_ratios=[1, 1.1, 1.1])
        self._map = PolicyMap(left)
        self._risk.set_ylabel("risk")
        self._weight.set_ylabel("sum of weights ρ, over n")
        self._curves = [
            (
                axes.plot([], [], dash, color=COLOURS[key], alpha=0.25)[0],
                axes.plot([], [], dash, color=COLOURS[key], marker=mark, ms=9, label=label)[0],
            )
            for axes, dash, mark, key, label in [
                (self._risk, "--", "s", "ips", "estimate"),
                (self._risk, "-", "o", "truth", "true risk"),
                (self._weight, "-", "o", "clipped", "weight on all rows"),
                (self._weight, "--", "s", "doubly_robust", "on rows with δ = 1"),
            ]
        ]
        self._logger = self._risk.axhline(0, color=COLOURS["logger"], ls=":", label="logger")
        self._weight.axhline(1, color=COLOURS["logger"], ls=":")
        self._risk.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
        leave_room_for_minus(self._risk)
        figure.legend(loc="outside lower center", ncols=5, handlelength=2.2)

    def update(self, data: Training) -> None:
        now, step = data.now, data.steps[data.now]
        self._map.show(data.proba)
        self._map.outline(data.shape)
        ended = step >= data.last_step
        self._map.axes.set_title(f"Ended at step {data.last_step}" if ended else f"Step {step}")
        places = np.arange(len(data.steps))
        series = data.estimates, data.risks, data.mean_weights, data.failed_weights
        for (whole, so_far), values in zip(self._curves, series, strict=True):
            whole.set_data(places, values)
            so_far.set(data=(places[: now + 1], values[: now + 1]), markevery=[now])
        self._logger.set_ydata([data.logger_risk] * 2)
        # Limits move in steps, so that most fits share a scale.
        both = np.array([data.estimates, data.risks])
        low, high = min(0, np.floor(5 * both.min()) / 5), max(0.8, np.ceil(5 * both.max()) / 5)
        self._risk.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
        top = max(1.5, np.ceil(2 * data.mean_weights.max()) / 2)
        self._weight.set_ylim(-0.05 * top, 1.05 * top)
        estimate = f"{data.estimates[now]:z.2f}".replace("-", "−")
        self._risk.set_title(f"Estimate {estimate}, truth {data.risks[now]:.2f}")
        self._weight.set_title(f"Mean weight {data.mean_weights[now]:.2f}")
        if not self._risk.get_xlabel():  # ticks are slow to redraw, and these never change
            for axes in (self._risk, self._weight):
                axes.set_xticks(places[::4], map(str, data.steps[::4]))
                axes.set(xlim=(-0.7, len(places) - 0.3), xlabel="step (uneven scale)")
