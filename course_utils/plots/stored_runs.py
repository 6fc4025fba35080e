"""The curves of `blbf reproduce banditnet`: one run, or the mean of several seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_utils.plots._marks import empty
from course_utils.plots.style import COLOURS

_NETWORKS = {"small": "small network", "resnet20": "ResNet20"}


def budget_of(runs: Sequence[Mapping[str, Any]]) -> str:
    """The network, epochs and seeds, for a title."""
    budget = runs[0]["budget"]
    seeds = f"seed {runs[0]['seeds'][0]}" if len(runs) == 1 else f"mean of {len(runs)} seeds"
    return f"{_NETWORKS[budget['network']]}, {budget['epochs']:g} epochs, {seeds}"


def _mean(records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The first record, with each of its measurements replaced by the mean over all."""
    settings = "translation", "passes"
    measured = [k for k, v in records[0].items() if isinstance(v, float) and k not in settings]
    return records[0] | {k: np.mean([record[k] for record in records]) for k in measured}


@dataclass(frozen=True)
class RunView:
    """A run, which of its two errors to show, and the translation to point at."""

    run: dict[str, Any]
    error: str  # "test_error" or "expected_test_error"
    translation: float
    repeats: tuple[dict[str, Any], ...] = ()  # the same run with other seeds


class RunViewPlot:
    """Error and mean weight against translation, and error against log size."""

    def __init__(self, figure: Figure) -> None:
        self._errors, self._weights, self._sizes = figure.subplots(1, 3)
        self._title = figure.suptitle(" ")
        self._curves, self._pointers = {}, []
        for axes, field in (self._errors, "error"), (self._weights, "mean_weight"):
            self._curves["warm", field] = empty(axes, "s--", "clipped")
            self._curves["scratch", field] = empty(axes, "o-", "banditnet")
            self._pointers.append(axes.axvline(0, color=COLOURS["muted"], linewidth=7, zorder=0))
            axes.set_xlabel("translation b")
        self._weights.axhline(1, color=COLOURS["muted"], linewidth=1, zorder=0)
        self._weights.set_ylabel("mean weight")
        self._by_size = empty(self._sizes, "o-", "banditnet")
        self._chosen = empty(self._errors, "*", "banditnet", mec="black", ms=17)
        self._sizes.set(xscale="log", xlabel="logged rows")
        self._sizes.xaxis.set_major_formatter(
            lambda n, _: f"{n / 1000:.0f}k" if n >= 1e4 else f"{n:,.0f}"
        )
        self._sizes.minorticks_off()
        self._seeds = [axes.plot([], [], "k_", ms=11, mew=1)[0] for axes in figure.axes]
        self._levels = []
        for axes in self._errors, self._sizes:
            axes.yaxis.set_major_formatter("{x:.0%}")
            for name, dashes in ("logger", "-."), ("supervised", ":"):
                self._levels.append((name, axes.axhline(0, color=COLOURS[name], ls=dashes)))
        legend = {
            "BanditNet": self._curves["scratch", "error"],
            "chosen by SNIPS": self._chosen,
            "greedy logger": self._levels[0][1],
            "supervised": self._levels[1][1],
            "after a warm-up": self._curves["warm", "error"],
        }
        key = figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=5)
        self._logger_key = key.get_texts()[2]
        self._warm_key = key.get_lines()[-1], key.get_texts()[-1]

    def update(self, view: RunView) -> None:
        runs, error = [view.run, *view.repeats], view.error
        run: dict[str, Any] = view.run | {error: _mean([each[error] for each in runs])}
        for curve in "by_translation", "from_scratch", "by_log_size":
            run[curve] = list(map(_mean, zip(*(each[curve] for each in runs), strict=True)))
        sizes, chosen = run["by_log_size"], [each["translation"] for each in runs]
        self._mark_seeds(runs if view.repeats else [], error)
        self._title.set_text(f"Stored: {run['data']}, {budget_of(runs)}")
        self._logger_key.set_text("greedy logger" if error == "test_error" else "logger")
        start = "scratch" if run["budget"]["start"] == "zero" else "warm"
        curves = {"scratch": run["from_scratch"], "warm": []}
        curves[start] = curves[start] + run["by_translation"]
        for artist in self._warm_key:
            artist.set_visible(start == "warm")
        for artist in self._by_size, self._chosen:
            artist.set_color(self._curves[start, "error"].get_color())
        for (curve, field), line in self._curves.items():
            rows = sorted(curves[curve], key=lambda row: row["translation"])
            key = error if field == "error" else field
            line.set_data([row["translation"] for row in rows], [row[key] for row in rows])
        self._by_size.set_data([row["rows"] for row in sizes], [row[error] for row in sizes])
        self._chosen.set_data(chosen, [each[error]["banditnet"] for each in runs])
        for name, line in self._levels:
            line.set_ydata([run[error][name]] * 2)

        rows = run["by_translation"] + run["from_scratch"]
        b = min((row["translation"] for row in rows), key=lambda b: abs(b - view.translation))
        for pointer in self._pointers:
            pointer.set_xdata([b, b])

        def at_b(key: str, form: str) -> str:
            return ", ".join(
                f"{word if start == 'warm' else f'at b = {b:g}:'} {row[key]:{form}}"
                for word, curve in curves.items()
                for row in curve
                if row["translation"] == b
            )

        self._errors.set_title(at_b(error, ".1%"), fontsize=12)
        self._weights.set_title(at_b("mean_weight", ".2f"), fontsize=12)
        at = f"b = {chosen[0]:g}" if len(set(chosen)) == 1 else "each seed's b"
        self._sizes.set_title(f"log size, at {at}", fontsize=12)

        top = 1.12 * max(*run[error].values(), *(row[error] for row in rows + sizes))
        label = "greedy test error" if error == "test_error" else "expected test error"
        for axes in self._errors, self._sizes:
            axes.set_ylim(-0.03 * top, top)
            axes.yaxis.label.set_text(label)  # `set_ylabel` would have the whole axis redrawn
        grid = [row["translation"] for row in rows]
        for axes in self._errors, self._weights:
            axes.set_xlim(min(grid) - 0.08, max(grid) + 0.08)
        self._weights.set_ylim(0, 1.15 * max(1, *(row["mean_weight"] for row in rows)))
        low, high = sizes[0]["rows"] / 1.6, sizes[-1]["rows"] * 1.9
        self._sizes.set_xticks([row["rows"] for row in sizes][:: 1 + (len(sizes) > 4)])
        self._sizes.set_xlim(low, high)

    def _mark_seeds(self, runs: Sequence[dict[str, Any]], error: str) -> None:
        panels = (
            ("by_translation", "translation", error),
            ("by_translation", "translation", "mean_weight"),
            ("by_log_size", "rows", error),
        )
        for ticks, (curve, x, y) in zip(self._seeds, panels, strict=True):
            rows = [row for run in runs for row in run[curve]]
            ticks.set_data([row[x] for row in rows], [row[y] for row in rows])
