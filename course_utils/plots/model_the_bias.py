"""Lesson 03's figures: which rule has the lowest estimate, and what clipping trades."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty, leave_room_for_minus, log_ticks, round_out
from course_utils.plots.clinic import LogLanes, label_lines, mark_level, risk_limits
from course_utils.plots.style import COLOURS, NARROW, still
from course_utils.worlds.clinic import Clinic


class ContestPlot:
    """Estimate against truth for all rules, beside the winner's path through the log."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, self._right = left, right = figure.subplots(1, 2)
        left.set(xlabel="true risk", ylabel="estimate" if own else "IPS estimate")
        left.axline(
            (0, 0), slope=1, color=COLOURS["truth"], linewidth=1.5, label="estimate = truth"
        )
        self._cloud = empty(left, ".", "ips", "a rule", ms=6, mew=0, alpha=0.5)
        self._winner = empty(left, "*", "erm", ms=19, mec="black")
        self._lanes = LogLanes(right, rare="rare recovery")
        self._path = self._lanes.add_rule("erm", "ERM's pick")
        self._best = self._lanes.add_rule("truth", "best rule", ":", width=2)
        self._own = own
        if own:
            self._cloud.set(label="a rule, by clipped IPS", alpha=0.2)
            self._own_cloud = empty(left, "+", "own", f"by {own}", ms=4, alpha=0.6)
            self._own_winner = empty(left, "D", "own", ms=11, mec="black")
            self._own_path = self._lanes.add_rule("own", f"pick of {own}", "--")
        left.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
        leave_room_for_minus(left)
        add_legend(figure, rows=2)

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
            title = f"True risk: ERM {risk:.2f}, {self._own} {data.risks[pick]:.2f}"
        low, high = round_out(min(0, np.nanmin(shown)), max(1, np.nanmax(shown)), 0.5)
        self._left.set_ylim(low - 0.07 * (high - low), high + 0.07 * (high - low))
        self._left.set(xlim=risk_limits(data.risks), title=title)
        self._lanes.update(data.log, data.clip, data.rule)
        self._lanes.trace(self._path, data.rule)
        self._lanes.trace(self._best, data.best_rule, offset=-0.12)
        self._right.set_title(f"A log of {len(data.log):,}; dot size shows weight")


@still(
    "The mean true risk of ERM's pick against the clip. With a shift of 1, a clip near 5 brings "
    "it close to the best possible. With no shift, every clip makes it worse.",
    size=(NARROW, 3.7),
)
def plot_clipping(
    figure: Figure, clinic: Clinic, clips: Sequence[float], learned: Mapping[str, ArrayLike]
) -> None:
    """`learned` maps a curve's name to its picks' true risks: a row a clip, a column a seed."""
    axes = figure.subplots()
    for (label, risks), style in zip(learned.items(), ["s--", "o-"], strict=False):
        runs = np.asarray(risks)
        axes.plot(clips, runs.mean(axis=1), style, color=COLOURS["clipped"], label=label)
    mark_level(axes, clinic.risk(clinic.logger), "the doctor")
    mark_level(axes, clinic.best_risk(), "best possible", "truth")
    axes.set(xlabel="clip M", ylabel=f"true risk (mean of {runs.shape[1]} logs)")
    axes.set_title("Clipping helps ERM only if the loss is shifted")
    log_ticks(axes.xaxis, clips, "{:g}".format)
    label_lines(axes)
