"""The front page's figure: true risks on today's stories, and on tomorrow's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots._marks import empty, jitter
from course_utils.plots.style import COLOURS, still
from course_utils.worlds.front_page import DAYS, SHORTLIST, FrontPage

_BARS = ("logger", "greedy\nlogger", "a block\nper story", "shared\nfeatures")


def true_risks(page: FrontPage, blocks: Any, shared: Any) -> np.ndarray:
    """A row for each day: the four bars' risks, then that of chance, and the best possible."""
    greedy, chance, best = _landmarks(replace(page, temperature=0, floor=0))
    logger, *learned = ([page.risk(p, day) for day in DAYS] for p in (page.logger, blocks, shared))
    return np.column_stack([logger, greedy, *learned, chance, best])


@lru_cache(maxsize=4)  # no slider changes these
def _landmarks(greedy: FrontPage) -> list[list[float]]:
    policies = greedy.logger, lambda X, allowed: allowed / SHORTLIST
    return [*([greedy.risk(p, d) for d in DAYS] for p in policies), [*map(greedy.best_risk, DAYS)]]


class DaysPlot:
    """A panel for each day. It takes one log's `true_risks`."""

    def __init__(self, figure: Figure) -> None:
        colours = [COLOURS[name] for name in ("logger", "muted", "clipped", "poem")]
        self.panels, self._parts = figure.subplots(1, 2), []
        for axes, title in zip(self.panels, ("Today's stories", "Tomorrow's stories"), strict=True):
            axes.set(title=title, ylabel="true risk (no click)", xlim=(-0.5, 3.5), ylim=(0, 0.8))
            bars = axes.bar(range(4), 0, 0.7, color=colours, tick_label=_BARS)
            values = [axes.text(i, 0.03, "", ha="center", c=ink) for i, ink in enumerate("wkkw")]
            lines = empty(axes, "--", "truth", lw=1.6), empty(axes, ":", "truth", lw=1.6)
            self._parts.append((bars, values, lines))
        figure.legend(lines, ["chance", "best possible"], loc="outside lower center", ncols=2)

    def update(self, data: np.ndarray) -> None:
        for (bars, values, lines), risks in zip(self._parts, data, strict=True):
            for bar, value, risk in zip(bars, values, risks[:4], strict=True):
                bar.set_height(risk)
                value.set_text(f"{risk:.2f}")
            for line, risk in zip(lines, risks[4:], strict=True):
                line.set_data([-0.5, 3.5], [risk, risk])


@still(
    "Mean true risks, with a dot for each log. On today's stories both learned policies beat the "
    "logger. On tomorrow's, a block per story is level with chance, and shared features still win."
)
def plot_days(figure: Figure, runs: Sequence[tuple[FrontPage, Any, Any]]) -> None:
    """A run is a front page, and the two policies that were learned from its log."""
    risks, plot = np.array([true_risks(*run) for run in runs]), DaysPlot(figure)
    plot.update(risks.mean(axis=0))
    places = np.arange(4) + jitter(np.arange(len(runs)), 0.5)[:, None]
    for day, axes in enumerate(plot.panels):
        axes.scatter(places, risks[:, day, :4], 9, "k", alpha=0.4, linewidths=0)
        axes.set_ylim(0, max(0.8, risks.max()))
    figure.suptitle(f"Which policy still works tomorrow? ({len(runs)} logs, a dot for each)")
