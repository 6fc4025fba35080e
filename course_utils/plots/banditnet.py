"""Lesson 08's figures: where a network puts its weight, and what translating the loss does."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.estimators import importance_weights
from course_utils.log import BanditLog
from course_utils.plots.plane import EstimateBars, PolicyMap, judged, landmarks
from course_utils.plots.style import COLOURS, still
from course_utils.worlds.plane import Plane


class OutcomePlot:
    """The policy's map, its weight on the good and the bad rows, and its risk."""

    def __init__(self, figure: Figure) -> None:
        left, middle, right = figure.subplots(1, 3, width_ratios=[1, 0.85, 1.3])
        self._map, self._weights = PolicyMap(left), middle
        self._risks = EstimateBars(right, "network")
        left.set_title("The network's policy")

        names = ["logger", "network"]
        middle.set(ylabel="sum of weights ρ, over n", xlim=(-0.6, 1.6))
        self._failed = middle.bar(names, 0, 0.6, color=COLOURS["doubly_robust"])
        self._recovered = middle.bar(names, 0, 0.6, color=COLOURS["clipped"])
        middle.axhline(1, color="black", linestyle="--", linewidth=1.4)
        keys = [self._recovered, self._failed], ["on rows with δ = 0", "on rows with δ = 1"]
        middle.legend(*keys, loc="upper left", borderaxespad=0, handlelength=0.8, frameon=False)

    def update(self, data: SimpleNamespace) -> None:
        plane, losses = data.plane, data.log.losses
        self._map.show(data.proba)
        self._map.outline(plane.shape)

        for i, rho in enumerate([np.ones(len(losses)), data.weights]):
            failed, total = np.mean(rho * losses), rho.mean()
            self._failed[i].set_height(failed)
            self._recovered[i].set(y=failed, height=total - failed)
        self._weights.set_ylim(0, 1.3 * max(2, np.ceil(data.mean_weight)))  # room for the key
        self._weights.set_title(f"Mean weight {data.mean_weight:.2f}")

        colour = COLOURS["snips" if data.estimator == "SNIPS" else "ips"]
        self._risks.compare(plane, data.estimate, data.risk, colour)
        self._risks.axes.set_title(f"Trained on {data.estimator}")


@still(
    "Left: a network's map, which does not follow the dashed rings. Middle: its weights add up to "
    "well under the logger's total of 1. Right: its estimated risk is far below the logger's, "
    "but its true risk is higher than the logger's."
)
def plot_outcome(figure: Figure, plane: Plane, log: BanditLog, policy: Any) -> None:
    """A policy that was trained on plain IPS."""
    estimate = float(np.mean(log.losses * importance_weights(log, policy)))
    OutcomePlot(figure).update(judged(plane, log, policy, estimator="IPS", estimate=estimate))


@still(
    "Estimated risk against the translation b. Under IPS the dodger's line rises and the copycat's "
    "falls, so the dodger wins at small b, the learner in the middle and the copycat at large b. "
    "Under SNIPS all three lines are flat and the learner always wins."
)
def plot_shift(
    figure: Figure,
    translations: ArrayLike,
    by_ips: Mapping[str, Sequence[float]],
    by_snips: Mapping[str, Sequence[float]],
) -> None:
    """Each mapping goes from a policy's name to its estimate at each translation."""
    panels = figure.subplots(1, 2, sharey=True)
    looks = [(COLOURS["ips"], "--"), (COLOURS["snips"], "-"), (COLOURS["bound"], "-.")]
    for axes, estimates in zip(panels, (by_ips, by_snips), strict=True):
        for (name, values), (colour, dash) in zip(estimates.items(), looks, strict=True):
            axes.plot(translations, values, dash, color=colour, label=name)
        axes.set(xlabel="translation b", ylim=(-0.9, 1.5))
    panels[0].set(title="IPS: the lowest line depends on b", ylabel="estimated risk")
    panels[1].set_title("SNIPS: b changes nothing")
    panels[1].legend(loc="lower center", ncols=3, handlelength=2, columnspacing=0.8)


@still(
    "Left: the mean weight rises with the translation b, from below 1 to above it. "
    "Right: the true risk is high at both ends, and lowest where the mean weight is just above 1."
)
def plot_translations(
    figure: Figure,
    plane: Plane,
    translations: Sequence[float],
    mean_weights: ArrayLike,
    risks: ArrayLike,
) -> None:
    """`mean_weights` and `risks` have a row for each log and a column for each translation."""
    left, right = figure.subplots(1, 2)
    for axes, values in ((left, np.asarray(mean_weights)), (right, np.asarray(risks))):
        each = axes.plot(translations, values.T, color=COLOURS["banditnet"], alpha=0.3, lw=1.2)
        each[0].set_label("one log")
        axes.plot(translations, values.mean(axis=0), "o-", color=COLOURS["banditnet"], label="mean")
        axes.set(xlabel="translation b", xticks=translations)
    left.axhline(1, color="black", linestyle="--", linewidth=1.4)
    left.set(title="The symptom, which the log shows", ylabel="mean weight")
    right.set(title="The harm, which it does not", ylabel="true risk", ylim=(0.1, None))
    landmarks(right.axhline, plane)
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=5)


@still(
    "True risk of each method, one dot a log. Linear POEM, the network trained on IPS with b = 0 "
    "and BanditNet without safeguards are on average worse than the logger. The other networks, "
    "and the model of the world, are on average well below the greedy logger.",
    size=(9.6, 4.6),
)
def plot_methods(figure: Figure, plane: Plane, risks: Mapping[str, Sequence[float]]) -> None:
    """`risks` maps a method's name to its true risk on each log."""
    axes = figure.subplots()
    for row, (name, values) in enumerate(risks.items()):
        words = name.lower().replace(",", "").split()
        colour = next((COLOURS[word] for word in words if word in COLOURS), COLOURS["banditnet"])
        axes.plot(values, row + np.linspace(-0.15, 0.15, len(values)), "o", color=colour, alpha=0.7)
        (mean,) = axes.plot(np.mean(values), row, "k|", markersize=20, markeredgewidth=2.5)
    mean.set_label("mean")
    lines = landmarks(axes.axvline, plane)
    axes.set_yticks(range(len(risks)), list(risks))
    axes.set(xlabel="true risk", ylim=(len(risks) - 0.5, -0.5))
    axes.set_title(f"Each method on the same {len(values)} logs of the rings")
    figure.legend(handles=[mean, *lines], loc="outside lower center", ncols=4)
