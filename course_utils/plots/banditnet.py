"""Lesson 08's figures: where a network puts its weight, and what translating the loss does."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter
from numpy.typing import ArrayLike

from course_utils.plots.plane import EstimateBars, PolicyMap
from course_utils.plots.style import COLOURS, NARROW, still


class ErrorBars:
    """Test errors, each with its value above it."""

    def __init__(self, axes: Axes, names: Sequence[str], colours: Sequence[str]) -> None:
        self.axes = axes
        self._bars = axes.bar(names, 0, 0.65, color=[COLOURS[key] for key in colours])
        self._values = [axes.text(i, 0, "", ha="center", va="bottom") for i in range(len(names))]
        axes.set(ylabel="test error", ylim=(0, 1.1))
        axes.yaxis.set_major_formatter("{x:.0%}")

    def show(self, *errors: float) -> None:
        for error, bar, label in zip(errors, self._bars, self._values, strict=True):
            bar.set_height(error)
            label.set(text=f"{error:.0%}", y=error + 0.015)


class _WeightBars:
    """The logger's mean weight of 1 and each network's, split by the rows' losses."""

    def __init__(self, axes: Axes, names: Sequence[str]) -> None:
        self.axes = axes
        self._failed = axes.bar(names, 0, 0.6, color=COLOURS["doubly_robust"])
        self._good = axes.bar(names, 0, 0.6, color=COLOURS["clipped"])
        self._values = [axes.text(i, 0, "", ha="center", va="bottom") for i in range(len(names))]
        axes.set(ylabel="mean weight", xlim=(-0.6, len(names) - 0.4))
        keys = [self._good, self._failed], ["on rows with δ = 0", "on rows with δ = 1"]
        axes.legend(*keys, loc="upper left", borderaxespad=0, handlelength=0.8, frameon=False)

    def show(self, losses: np.ndarray, *weights: np.ndarray) -> None:
        for i, rho in enumerate([np.ones(len(losses)), *weights]):
            failed, total = np.mean(rho * losses), rho.mean()
            self._failed[i].set_height(failed)
            self._good[i].set(y=failed, height=total - failed)
            self._values[i].set(text=f"{total:.2f}", y=total + 0.02)
        top = max(1.5, *(np.ceil(2 * rho.mean()) / 2 for rho in weights))
        self.axes.set_ylim(0, 1.35 * top)  # room for the key


class TranslationPlot:
    """A network with no translation beside one with b: their errors, and their mean weights."""

    def __init__(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        self._errors = ErrorBars(left, ["0", "1", "2"], ["logger", "ips", "banditnet"])
        self._weights = _WeightBars(right, ["0", "1", "2"])
        for axes in left, right:
            axes.set_xticks(range(3))
        left.set_title("Which policy reads the digits best?")
        right.set_title("Is its mean weight near 1?")

    def update(self, data: Sequence[SimpleNamespace]) -> None:
        plain, translated = data
        self._errors.show(plain.logger_error, plain.error, translated.error)
        self._weights.show(plain.losses, plain.weights, translated.weights)
        names = ["no translation\nb = 0", f"BanditNet\nb = {translated.b:g}"]
        self._errors.axes.xaxis.set_major_formatter(FixedFormatter(["greedy\nlogger", *names]))
        self._weights.axes.xaxis.set_major_formatter(FixedFormatter(["logger", *names]))


class OutcomePlot:
    """The policy's map, its weight on the good and the bad rows, and its risk."""

    def __init__(self, figure: Figure) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1, 0.85, 1.3])
        self._map, self._weights = PolicyMap(left), _WeightBars(middle, ["logger", "network"])
        self._risks = EstimateBars(right, "network")
        left.set_title("The network's policy")

    def update(self, data: SimpleNamespace) -> None:
        self._map.show(data.proba)
        self._map.outline(data.plane.shape)
        self._weights.show(data.log.losses, data.weights)
        colour = COLOURS["snips" if data.estimator == "SNIPS" else "ips"]
        self._risks.compare(data.plane, data.estimate, data.risk, colour)
        self._risks.axes.set_title(f"Trained on {data.estimator}")


@still(
    "Test error of each method, with a dot for each log and a bar at the mean. The methods' dots "
    "hardly overlap, and the last method's are the lowest.",
    size=(NARROW, 3.0),
)
def plot_errors(figure: Figure, errors: Mapping[str, ArrayLike], title: str) -> None:
    """`errors` maps the greedy logger's name, a rival's and BanditNet's to an error a log."""
    axes, names = figure.subplots(), []
    for row, (name, colour) in enumerate(zip(errors, ["logger", "ips", "banditnet"], strict=True)):
        values = np.asarray(errors[name])
        axes.barh(row, values.mean(), 0.7, color=COLOURS[colour], alpha=0.8)
        axes.plot(values, row + np.linspace(-0.2, 0.2, len(values)), "wo", mec="black", ms=6)
        names.append(f"{name}: {values.mean():.0%}")
    axes.set_yticks(range(3), names)
    axes.set(title=title, xlabel="test error (dots: the logs; bar: their mean)")
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.invert_yaxis()
