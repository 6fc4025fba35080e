"""Lesson 04's figures: how noisy each rule's estimate is, and upper limits on its risk."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_utils.plots._marks import add_legend, empty, log_ticks
from course_utils.plots.clinic import risk_limits
from course_utils.plots.style import COLOURS, NARROW, still


@still(
    "Each dot is a rule. The standard deviation of its IPS estimate rises steeply with "
    "the share of patients for whom it picks a treatment that the doctor seldom gives.",
    size=(NARROW, 3.5),
)
def plot_noise(figure: Figure, departures: ArrayLike, spreads: ArrayLike) -> None:
    """For each rule: how often it takes a rare action, and its estimate's standard deviation."""
    axes = figure.subplots()
    axes.plot(100 * np.asarray(departures), spreads, "o", color=COLOURS["ips"], ms=4, alpha=0.4)
    axes.set(xlabel="patients for whom it picks a rare treatment (%)")
    axes.set(ylabel="σ of the estimate", ylim=(0, None))
    axes.set_title("A rule that uses rare treatments has a noisy estimate\n(each dot is a rule)")


@still(
    "Upper limits from many logs against the true risk. For a rule fixed in advance, nearly all "
    "limits lie above the truth, as promised. For the rule that ERM picks, many lie below it."
)
def plot_intervals(figure: Figure, margins: Mapping[str, ArrayLike]) -> None:
    """`margins` maps a panel's title to (upper limit - true risk) on each log."""
    panels = figure.subplots(1, len(margins), sharey=True, squeeze=False)[0]
    for axes, (title, values) in zip(panels, margins.items(), strict=True):
        margin = np.asarray(values)
        seeds, holds = np.arange(len(margin)), margin >= 0
        axes.plot(seeds[holds], margin[holds], "o", color=COLOURS["logger"], ms=4)
        axes.plot(seeds[~holds], margin[~holds], "x", color=COLOURS["ips"], mew=2)
        axes.axhline(0, color=COLOURS["truth"], linewidth=1.5)
        axes.set(
            title=f"{title}: the limit fails on {np.mean(~holds):.0%}", xlabel="number of the log"
        )
    panels[0].set_ylabel("upper limit − true risk")
    labels = ["limit holds", "limit is below the true risk"]
    figure.legend(panels[0].lines[:2], labels, loc="outside lower center", ncols=2)


class LimitsPlot:
    """Limits against the truth, beside the two terms of the bound on logarithmic axes."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, self._right = left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.06})
        self._name = own
        left.set_yscale("symlog", linthresh=1, linscale=5)
        left.set(xlabel="true risk", ylabel="upper limit")
        left.set_yticks([-1, 0, 0.5, 1, 10, 100], ["−1", "0", "0.5", "1", "10", "100"])
        left.fill_between([0, 1], -1e4, [0, 1], color=COLOURS["ips"], alpha=0.12, lw=0, gid="guide")
        left.plot([0, 1], [0, 1], color=COLOURS["truth"], linewidth=1.5, gid="guide")
        left.axhline(1, color=COLOURS["logger"], linewidth=1, linestyle="--")
        left.text(0.99, 0.04, "× below the truth", ha="right", size=12, transform=left.transAxes)
        left.minorticks_off()
        self._one = empty(left, ".", "ips", "one-rule limit", ms=4, alpha=0.6)
        self._all = empty(left, ".", "bound", "bound", ms=4, alpha=0.6)
        if own:
            self._own = empty(left, "+", "own", own, ms=5)
        self._failing = empty(left, "x", "truth", ms=6, mew=1.3)
        self._winner = empty(left, "*", "truth", "ERM's pick", mfc="white", ms=15)

        log_ticks(right.xaxis, [100, 10_000, 1_000_000])
        log_ticks(right.yaxis, [1e-4, 0.01, 1, 100])
        right.set(xlim=(35, 1e6), ylim=(3e-6, 3e3), xlabel="log size n", ylabel="size of the term")
        right.axhline(1, color=COLOURS["logger"], linewidth=1, linestyle="--")
        self._terms = [
            empty(right, "o-", "bound", "variance term"),
            empty(right, "o:", "bound", "capacity term", mfc="white"),
        ]
        add_legend(figure, rows=1 + bool(own))

    def update(self, data: SimpleNamespace) -> None:
        self._one.set_data(data.risks, data.one_rule)
        self._all.set_data(data.risks, data.uniform)
        for dots in (self._one, self._all):
            dots.set_markersize(4 if len(data.risks) > 200 else 8 if len(data.risks) > 3 else 16)
        limits = data.one_rule[data.winner], data.uniform[data.winner]
        self._winner.set_data([data.risks[data.winner]] * 2, limits)
        both, title = np.array([data.one_rule, data.uniform]), "one-rule limits {}, bounds {}"
        if data.own is not None:
            self._own.set_data(data.risks, data.own)
            both, title = np.vstack([both, data.own]), "one-rule {}, bound {}, {name} {}"
        wrong = both < data.risks
        self._failing.set_data(data.risks[wrong.nonzero()[1]], both[wrong])
        # Leave room for a whole star at either end, in steps so that the axis seldom moves.
        least = np.nanmin(both)
        low = 0 if least > 0.1 else -0.5 if least > -0.35 else 1000 * min(least, -1)
        self._left.set(xlim=risk_limits(data.risks), ylim=(low, max(3000, np.nanmax(both))))
        self._left.set_title(f"Failing: {title}".format(*wrong.sum(axis=1), name=self._name))
        here = data.sizes.index(data.n)
        terms = data.variance_terms, data.capacity_terms
        for line, values in zip(self._terms, terms, strict=True):
            line.set(data=(data.sizes, values), markevery=[here], markersize=9)
        margin = " + ".join(f"{round(values[here], 3):.3g}" for values in terms)
        self._right.set_title(f"ERM's pick: margin {margin}")
