"""Lesson 05's figures: the rule that CRM picks, and what its penalty does over many logs."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty, leave_room_for_minus, log_ticks, round_out
from course_utils.plots.clinic import SEVERITIES, LogLanes, draw_dots, label_lines
from course_utils.plots.style import COLOURS, NARROW, still


class ChoicePlot:
    """A line of slope -λ1 rises until it touches a rule. Beside it, the picks and their risks."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        left, right, risks = figure.subplots(1, 3, width_ratios=[5, 5, 2.6 + 1.4 * bool(own)])
        self._left, self._right, self._risks = left, right, risks
        left.set(xlabel="standard error", ylabel="estimate + λ2·C")
        self._cloud = empty(left, ".", "logger", "a rule", ms=4, mew=0, alpha=0.6)
        self._line = empty(left, "-", "crm", linewidth=1.5, gid="guide")
        self._erm = empty(left, "*", "erm", ms=27, mec="white")
        self._crm = empty(left, "D", "crm", ms=9, mec="white")
        self._lanes = LogLanes(right, rare="rare recovery")
        self._erm_path = self._lanes.add_rule("erm", "ERM", "--")
        self._crm_path = self._lanes.add_rule("crm", "CRM")
        if own:
            self._own_path = self._lanes.add_rule("own", own, ":")
        places = range(2 + bool(own))
        self._bars = risks.bar(places, 0, 0.6, color=[COLOURS[m] for m in ("erm", "crm", "own")])
        risks.set(title="True risk", xlim=(-0.6, len(places) - 0.4))
        risks.set_xticks(places, ["ERM", "CRM", own][: len(places)])
        below = {"ha": "center", "size": 12, "transform": risks.get_xaxis_transform()}
        self._values = [risks.text(place, -0.2, "", **below) for place in places]
        self._best = empty(risks, "-", "truth", linewidth=1.5)
        self._best_name = risks.text(places[-1] / 2, 0, "best rule", ha="center", va="top", size=11)
        self._rival = empty(risks, "--", "logger", linewidth=1.5)
        self._rival_name = risks.text(len(places) - 0.4, 0, "", ha="right", va="bottom", size=11)
        self._rival_name.set_bbox({"fc": "white", "lw": 0, "pad": 0, "alpha": 0.8})
        right.set_xticks([0, 0.5, 1])
        risks.yaxis.set_major_formatter("{x:.2f}")
        risks.locator_params(axis="y", nbins=5, steps=[1, 5, 10])
        left.locator_params(nbins=4, steps=[1, 2, 5, 10])
        leave_room_for_minus(left)
        add_legend(figure)

    def update(self, data: SimpleNamespace) -> None:
        x, y = data.std_errors, data.heights
        self._cloud.set_data(x, y)
        self._erm.set_data([x[data.erm]], [y[data.erm]])
        self._crm.set_data([x[data.crm]], [y[data.crm]])
        # Limits move in steps, so that the axes seldom change under a slider.
        width = 2 ** np.ceil(np.log2(max(x.max(), 0.01) * 10.6)) / 10
        ends = np.array([-0.04, 1]) * width
        self._line.set_data(ends, y[data.crm] - data.variance_penalty * (ends - x[data.crm]))
        room = max(0.06, 0.1 * np.ptp(y))  # for the whole of the star
        low, high = round_out(y.min() - room, y.max() + 0.025, 0.25)
        high = max(high, low + 0.5)  # or ticks would need a second decimal
        self._left.set(xlim=ends, ylim=(low, high))
        slope = data.variance_penalty
        line = f"line of slope −{slope:g}" if slope else "level line"
        self._left.set_title(f"CRM touches a {line}")
        self._lanes.update(data.log, rule=data.erm_rule)
        self._lanes.trace(self._erm_path, data.erm_rule, offset=0.08)
        self._lanes.trace(self._crm_path, data.crm_rule, offset=-0.08)
        if data.own is not None:
            self._own_path.set_data(SEVERITIES, data.own + 0.24)
        self._right.set_title(f"The picks, on {len(data.log):,} rows")
        *own, (rival, level) = data.baselines.items()
        risks, best = [*data.risks[[data.erm, data.crm]], *dict(own).values()], data.risks.min()
        for bar, value, risk in zip(self._bars, self._values, risks, strict=True):
            bar.set(y=best, height=risk - best)  # a bar rises from the best rule's risk
            value.set_text(f"{risk:.3f}")
        self._best.set_data(self._risks.get_xlim(), [best, best])
        self._rival.set_data(self._risks.get_xlim(), [level, level])
        low, high = round_out(min(best, level, *risks), max(level + 0.07, *risks), 0.05)
        self._risks.set_ylim(low - 0.1 * (high - low), high)
        self._best_name.set(y=best - 0.02 * (high - low))
        self._rival_name.set(y=level + 0.02 * (high - low), text=rival.replace(" ", "\n"))


@still(
    "Two rows of dots, one dot a log. The true risks of ERM's picks spread far to the right of "
    "the greedy doctor's. Those of CRM's picks are bunched to the left of it.",
    size=(NARROW, 3.2),
)
def plot_pairs(figure: Figure, erm: ArrayLike, crm: ArrayLike, greedy_risk: float) -> None:
    """The true risks of the picks of ERM and of CRM, on the same logs."""
    axes, wins = figure.subplots(), np.less(crm, erm)
    draw_dots(axes, {"ERM": erm, "CRM": crm}, greedy_risk, "greedy doctor")
    axes.set_xlabel("true risk of the pick (each dot is one log)")
    axes.set_title(f"CRM picks a better rule than ERM on {wins.sum()} of {len(wins)} logs")


@still(
    "Mean true risk against the variance penalty, in four cases. It falls steeply under the usual "
    "doctor, is level on a long log and in a randomised trial, and rises under a misguided doctor."
)
def plot_penalty_sweep(
    figure: Figure, penalties: Sequence[float], risks: Mapping[str, ArrayLike]
) -> None:
    """`risks` maps each case's name to true risks: one row a penalty, and one column a seed."""
    panels = figure.subplots(1, len(risks), sharey=True, squeeze=False)[0]
    for axes, (case, runs) in zip(panels, risks.items(), strict=True):
        means = np.mean(np.asarray(runs), axis=1)
        axes.plot(penalties, means, "o-", color=COLOURS["crm"])
        axes.axhline(means[0], color=COLOURS["erm"], linewidth=1.5, linestyle="--")
        axes.text(penalties[-1], means[0] + 0.008, "ERM", ha="right")
        axes.set(title=case, xlabel="penalty λ1", xticks=penalties)
    panels[0].set_ylabel("mean true risk")
    figure.suptitle("The penalty helps in the first case, and harms in the last", weight="bold")


@still(
    "Left: as the exploration floor falls, the noisiest rule's estimate gets much noisier, and "
    "the best rule's hardly changes. Right: ERM's regret grows with it, and CRM's stays low."
)
def plot_regret(
    figure: Figure,
    floors: Sequence[float],
    spreads: Mapping[str, ArrayLike],
    regrets: Mapping[str, ArrayLike],
) -> None:
    """Two curves a panel, each with one value a floor. The higher comes first."""
    panels = figure.subplots(1, 2)
    for axes, curves in zip(panels, (spreads, regrets), strict=True):
        for label, method, style in zip(curves, ("erm", "crm"), ("o-", "o--"), strict=True):
            axes.plot(floors, curves[label], style, color=COLOURS[method], label=label)
        log_ticks(axes.xaxis, floors)
        axes.set(xlabel="exploration floor", ylim=(0, None))
        label_lines(axes)
    panels[0].set(title="A low floor harms the noisiest rule", ylabel="σ of the estimate")
    panels[1].set(title="ERM pays for it, and CRM does not", ylabel="mean regret")
