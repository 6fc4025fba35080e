"""Lesson 05's figures: the rule that CRM picks, and what its penalty does over many logs."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty, leave_room_for_minus, log_ticks, round_out
from course_utils.plots.clinic import SEVERITIES, LogLanes, mark_landmarks
from course_utils.plots.style import COLOURS, still
from course_utils.worlds.clinic import Clinic

_GREEDY: dict[str, Any] = {"color": COLOURS["logger"], "linewidth": 1.5, "linestyle": ":"}


class ChoicePlot:
    """A line of slope -λ1 rises until it touches a rule. Beside it, both picks on the log."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, self._right = left, right = figure.subplots(1, 2)
        left.set(xlabel="standard error", ylabel="estimate + λ2·C")
        self._cloud = empty(left, ".", "muted", "a rule", ms=4)
        self._good = empty(left, "+", "truth", "truly beats the doctor", ms=5)
        self._line = empty(left, "-", "crm", linewidth=1.5, gid="guide")
        self._erm = empty(left, "*", "erm", ms=27, mec="white")
        self._crm = empty(left, "D", "crm", ms=9, mec="white")
        self._lanes = LogLanes(right)
        self._erm_path = self._lanes.add_rule("erm", "ERM", "--")
        self._crm_path = self._lanes.add_rule("crm", "CRM")
        if own:
            self._own_path = self._lanes.add_rule("own", own, ":")
        self._caption = figure.get_suptitle()
        self._scores = figure.suptitle("", size=13, weight="normal")
        left.locator_params(nbins=5, steps=[1, 2, 5, 10])
        leave_room_for_minus(left)
        add_legend(figure, rows=1 + bool(own))

    def update(self, data: SimpleNamespace) -> None:
        x, y, good = data.std_errors, data.heights, data.risks < data.doctor_risk
        self._cloud.set_data(x[~good], y[~good])
        self._good.set_data(x[good], y[good])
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
        self._left.set_title(f"CRM's pick touches a {line}")
        self._lanes.update(data.log)
        self._lanes.trace(self._erm_path, data.erm_rule, offset=0.08)
        self._lanes.trace(self._crm_path, data.crm_rule, offset=-0.08)
        if data.own is not None:
            self._own_path.set_data(SEVERITIES, data.own + 0.24)
        which = "Both" if data.own is None else "The"
        self._right.set_title(f"{which} picks, on a log of {len(data.log):,}")
        risks = {"CRM": data.risks[data.crm], "ERM (b = 1)": data.risks[data.erm], **data.baselines}
        scores = ",  ".join(f"{name} {risk:.3f}" for name, risk in risks.items())
        self._scores.set_text(f"{self._caption}\nTrue risk:  {scores}".strip())


@still(
    "One dot a log, with the true risk of ERM's rule across and of CRM's rule up. Most dots lie "
    "below the diagonal: ERM's risks spread far to the right while CRM's stay low."
)
def plot_pairs(
    figure: Figure,
    pairs: Mapping[str, tuple[ArrayLike, ArrayLike]],
    greedy_risk: float | None = None,
) -> None:
    """`pairs` maps a panel's title to the true risks of ERM and of CRM on the same logs."""
    panels = figure.subplots(1, len(pairs), sharex=True, sharey=True, squeeze=False)[0]
    limits = 0.3, max(np.asarray(r).max() for pair in pairs.values() for r in pair) + 0.02
    for axes, (title, (erm, crm)) in zip(panels, pairs.items(), strict=True):
        axes.plot(erm, crm, "o", color=COLOURS["crm"], ms=5, alpha=0.5, mew=0)
        axes.axline((0.4, 0.4), slope=1, color=COLOURS["truth"], linewidth=1.5)
        wins = np.less(crm, erm)
        axes.set_title(f"{title}: CRM wins {wins.sum()} of {len(wins)} logs")
        axes.set(xlabel="true risk of ERM's rule", xlim=limits, ylim=limits)
        axes.locator_params(nbins=6, steps=[1, 5, 10])
        axes.text(0.03, 0.9, "ERM is better", size=12, transform=axes.transAxes)
        axes.text(1, 0.5, "CRM is better", size=12, ha="right", transform=axes.transAxes)
        if greedy_risk is not None:
            axes.axhline(greedy_risk, **_GREEDY)
            axes.text(limits[1], greedy_risk + 0.01, "greedy doctor", size=12, ha="right")
    panels[0].set_ylabel("true risk of CRM's rule")


@still(
    "Left: mean true risk falls steeply as the variance penalty grows from 0, stays low, then "
    "rises. Right: the rule agrees more and more with the doctor's favourite treatment, until on "
    "a small log a huge penalty makes it avoid the doctor altogether."
)
def plot_penalty_sweep(
    figure: Figure,
    clinic: Clinic,
    penalties: Sequence[float],
    risks: Mapping[str, ArrayLike],
    agreements: Mapping[str, ArrayLike],
) -> None:
    """Each array has one row a penalty and one column a seed."""
    left, right = figure.subplots(1, 2)
    steps = range(len(penalties))
    for (label, values), style in zip(risks.items(), ["s--", "o-", "^:"], strict=False):
        runs, shares = np.asarray(values), 100 * np.asarray(agreements[label])
        left.plot(steps, runs.mean(axis=1), style, color=COLOURS["crm"], label=label)
        right.plot(steps, shares.mean(axis=1), style, color=COLOURS["crm"])
    mark_landmarks(left, clinic)
    greedy = Clinic(0, 0, clinic.preference)
    left.axhline(clinic.risk(greedy.logger), label="greedy doctor", **_GREEDY)
    left.set(title=f"True risk of CRM's rule ({runs.shape[1]} logs)", ylabel="mean true risk")
    right.set(title="Agreement with the doctor", ylabel="% of patients", ylim=(0, 104))
    for axes in (left, right):
        axes.set_xticks(steps, [f"{penalty:g}" for penalty in penalties])
        axes.set_xlabel("variance penalty λ1 (uneven steps)")
    left.legend(loc="upper left", handlelength=2.6)


@still(
    "Mean regret against a standard error, one mark for each doctor and size of log. CRM's regret "
    "rises in step with the standard error of the best rule, and ERM's with that of the noisiest. "
    "Under the misguided doctor both standard errors are large, and CRM's regret is higher.",
    size=(9.6, 4.1),
)
def plot_regret(figure: Figure, cases: Mapping[str, ArrayLike]) -> None:
    """For each doctor, rows of (best rule's error, noisiest rule's, ERM's regret, CRM's)."""
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for side, (axes, rule) in enumerate(zip(panels, ("best", "noisiest"), strict=True)):
        for (doctor, rows), marker in zip(cases.items(), "os^D", strict=False):
            errors, erm, crm = np.asarray(rows).T[[side, 2, 3]]
            axes.plot(errors, erm, marker, color=COLOURS["erm"], ms=12, mew=1.5, fillstyle="none")
            axes.plot(errors, crm, marker, color=COLOURS["crm"], ms=7, mew=1.5)
            empty(axes, marker, "logger", doctor)
        table = np.concatenate([np.asarray(rows) for rows in cases.values()])
        errors, regrets = table[:, side], table[:, 3 - side]
        ends = np.array([errors.min(), errors.max()])  # regret in proportion to the error
        axes.plot(ends, ends * np.median(regrets / errors), ":", color=COLOURS["logger"], zorder=1)
        axes.set_xlabel(f"standard error of the {rule} rule")
        log_ticks(axes.xaxis, [0.01, 0.03, 0.1, 0.3])
        log_ticks(axes.yaxis, [0.003, 0.01, 0.03, 0.1])
    panels[0].set(ylabel="mean regret", title="CRM pays for the best rule")
    panels[1].set_title("ERM pays for the noisiest")
    empty(panels[1], "o", "crm", "CRM", ms=8)
    empty(panels[1], "o", "erm", "ERM", ms=12, fillstyle="none")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=6)
