"""One fit on the plane, step by step: the map, the estimate against the truth, and the weight."""

from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots._marks import empty, leave_room_for_minus, round_out
from course_utils.plots.plane import PolicyMap
from course_utils.plots.style import COLOURS


class TrainingPlot:
    """The map at the present step. Curves are solid up to it, and faint beyond."""

    def __init__(self, figure: Figure) -> None:
        left, self._risk, self._weight = figure.subplots(1, 3, width_ratios=[1, 1.1, 1.1])
        self._map = PolicyMap(left)
        self._risk.set_ylabel("risk")
        self._weight.set_ylabel("mean weight")
        self._curves = [
            (empty(axes, dash, key, alpha=0.25), empty(axes, dash + mark, key, label, ms=9))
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

    def update(self, data: SimpleNamespace) -> None:
        now, step = data.now, data.steps[data.now]
        self._map.show(data.map)
        self._map.outline(data.shape)
        ended = step >= data.last_step
        self._map.axes.set_title(f"Ended at step {data.last_step}" if ended else f"Step {step}")
        places = np.arange(len(data.steps))
        series = data.estimates, data.risks, data.mean_weights, data.failed_weights
        for (whole, so_far), values in zip(self._curves, series, strict=True):
            whole.set_data(places, values)
            so_far.set(data=(places[: now + 1], values[: now + 1]), markevery=[now])
        self._logger.set_ydata([data.logger_risk] * 2)
        both = np.array([data.estimates, data.risks])
        low, high = round_out(min(0, both.min()), max(0.8, both.max()), 0.2)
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
