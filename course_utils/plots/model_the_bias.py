"""Lesson 03's figures: which rule has the lowest estimate, and what clipping trades."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty, leave_room_for_minus, log_ticks, round_out
from course_utils.plots.clinic import LogLanes, mark_landmarks, risk_limits
from course_utils.plots.style import COLOURS, still
from course_utils.worlds.clinic import Clinic


class ContestPlot:
    """Estimate against truth for all rules, beside the winner's path through the log."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, self._right = left, right = figure.subplots(1, 2)
        left.set(xlabel="true risk", ylabel="estimate" if own else "IPS estimate")
        left.axline((0, 0), slope=1, color=COLOURS["truth"], linewidth=1.5, label="equal")
        self._cloud = empty(left, ".", "ips", "a rule", ms=6, mew=0, alpha=0.5)
        self._winner = empty(left, "*", "erm", ms=19, mec="black")
        self._lanes = LogLanes(right)
        self._path = self._lanes.add_rule("erm", "ERM's pick")
        self._best = self._lanes.add_rule("truth", "best rule", ":", width=2)
        if own:
            self._cloud.set(label="a rule, by IPS", alpha=0.2)
            self._own_cloud = empty(left, "+", "own", f"by {own}", ms=4, alpha=0.6)
            self._own_winner = empty(left, "D", "own", ms=11, mec="black")
            self._own_path = self._lanes.add_rule("own", "your pick", "--")
        left.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
        leave_room_for_minus(left)
        add_legend(figure, rows=1 + bool(own))

    def update(self, data: SimpleNamespace) -> None:
        risk, estimate = data.risks[data.winner], data.estimates[data.winner]
        self._cloud.set_data(data.risks, data.estimates)
        self._winner.set_data([risk], [estimate])
        shown, title = data.estimates, f"ERM's pick: estimate {estimate:.2f}, truth {risk:.2f}"
        if data.own is not None:
            (mine, rule), pick = data.own, np.nanargmin(data.own[0])
            self._own_cloud.set_data(data.risks, mine)
            self._own_winner.set_data([data.risks[pick]], [mine[pick]])
            self._lanes.trace(self._own_path, rule, offset=0.14)
            shown = np.append(shown, mine)
            title = f"True risk: ERM's pick {risk:.2f}, yours {data.risks[pick]:.2f}"
        low, high = round_out(min(0, np.nanmin(shown)), max(1, np.nanmax(shown)), 0.5)
        self._left.set_ylim(low - 0.07 * (high - low), high + 0.07 * (high - low))
        self._left.set(xlim=risk_limits(data.risks), title=title)
        self._lanes.update(data.log, data.clip)
        self._lanes.trace(self._path, data.rule)
        self._lanes.trace(self._best, data.best_rule, offset=-0.12)
        self._right.set_title(f"A log of {len(data.log):,}; dot size shows weight")


@still(
    "Left: as the clip falls, one rule's estimates spread less but drift above its true risk. "
    "Right: with the loss shifted by 1, ERM's true risk is lowest at a middling clip; with the "
    "raw loss, every clip makes it worse."
)
def plot_clipping(
    figure: Figure,
    clinic: Clinic,
    clips: Sequence[float],
    risk: float,
    estimates: ArrayLike,
    learned: Mapping[str, ArrayLike],
) -> None:
    """One rule's `estimates` and the `learned` rules' risks: a row a clip, a column a seed."""
    left, right = figure.subplots(1, 2)
    runs, colour = np.asarray(estimates), COLOURS["clipped"]
    low, high = np.quantile(runs, [0.05, 0.95], axis=1)
    left.plot(clips, runs.mean(axis=1), "o-", color=colour, label="mean")
    left.fill_between(clips, low, high, color=colour, alpha=0.25, lw=0, label="90% of logs")
    left.axhline(risk, color=COLOURS["truth"], linewidth=1.5, label="true risk")
    left.set(title=f"Estimating one rule ({runs.shape[1]} logs)", ylabel="clipped IPS estimate")
    left.legend(loc="lower left")
    for (label, risks), style in zip(learned.items(), ["s--", "o-"], strict=False):
        right.plot(clips, np.mean(np.asarray(risks), axis=1), style, color=colour, label=label)
    mark_landmarks(right, clinic)
    right.set(title="Learning with clipped ERM", ylabel="mean true risk")
    right.legend(loc="center left", handlelength=2.6, bbox_to_anchor=(0, 0.58))
    for axes in (left, right):
        axes.set_xlabel("clip M")
        log_ticks(axes.xaxis, clips, "{:g}".format)
