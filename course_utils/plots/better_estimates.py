"""Lesson 11's figures: what each estimator's error is made of, and which learner wins where."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike

from course_utils.plots._marks import empty, jitter
from course_utils.plots.style import COLOURS, still

_ESTIMATORS = {
    "IPS": "ips",
    "clipping": "clipped",
    "smoothing": "bound",
    "SNIPS": "snips",
    "doubly robust": "doubly_robust",
    "shrinkage": "model",
}
_SHOWN = 0.5  # estimates further than this from the truth are drawn at the edge


class ErrorsPlot:
    """The errors, a dot a log, beside their mean square split in two."""

    def __init__(self, figure: Figure, own: str = "") -> None:
        self._left, self._right = left, right = figure.subplots(1, 2, sharey=True)
        colours = _ESTIMATORS | ({own + " ": "own"} if own else {})
        self._dots = [empty(left, "o", key, ms=4, alpha=0.5, mew=0) for key in colours.values()]
        rows = range(len(colours))
        left.axvline(0, color=COLOURS["truth"], linewidth=1.5)
        left.set(xlim=(-1.05 * _SHOWN, 1.05 * _SHOWN), xlabel="estimate − true risk")
        left.set_yticks(rows, list(colours))
        left.set_ylim(len(rows) - 0.5, -0.5)
        self._bias = right.barh(rows, 0, 0.7, color=COLOURS["truth"], label="bias²")
        self._variance = right.barh(rows, 0, 0.7, color=COLOURS["muted"], label="variance")
        self._totals = [right.text(0, row, "", va="center", size=12) for row in rows]
        right.set(xlabel="mean squared error × 1,000", title="What the error is made of")
        right.locator_params(axis="x", nbins=4)
        figure.legend(loc="outside right center")

    def update(self, data: SimpleNamespace) -> None:
        count = data.errors.shape[1]
        bias2, total = 1000 * data.bias2, 1000 * (data.bias2 + data.variance)
        for row, errors in enumerate(data.errors):
            self._dots[row].set_data(errors.clip(-_SHOWN, _SHOWN), row + jitter(np.arange(count)))
            self._bias[row].set_width(bias2[row])
            self._variance[row].set(x=bias2[row], width=total[row] - bias2[row])
            self._totals[row].set(x=total[row], text=f" {total[row]:.1f}")
        self._right.set_xlim(0, 1.25 * 2 ** np.ceil(np.log2(max(total.max(), 0.1))))
        self._left.set_title(f'"Always drug", on {count} logs of {data.n:,}')


_Contest = Mapping[str, ArrayLike]  # a method -> its risk on each log
_WINNERS = {"model": "model", "CRM": "crm", "POEM": "poem", "DR": "doubly_robust"}


@still(
    "A grid with the logger's randomness across and the loss model's quality up. Each cell names "
    "the learner with the lowest mean risk, and gives all three. CRM tends to win when "
    "the logger is good and seldom explores, and doubly robust in most other places.",
    size=(9.6, 4.8),
)
def plot_winners(figure: Figure, contests: Mapping[tuple[str, str], _Contest], title: str) -> None:
    """`contests` maps (a loss model, a logger) to each method's risks on the same logs."""
    models, loggers = (list(dict.fromkeys(names)) for names in zip(*contests, strict=True))
    columns = figure.subplots(1, len(loggers), sharey=True, squeeze=False)[0]
    for (model, logger), contest in contests.items():
        _cell(columns[loggers.index(logger)], models.index(model), contest)
    for axes, logger in zip(columns, loggers, strict=True):
        axes.set_xticks([0], [f"the logger:\n{logger}"])
        axes.set(xlim=(-0.48, 0.48), ylim=(-0.5, len(models) - 0.5))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    columns[0].set_yticks(range(len(models)), models)
    columns[0].set_ylabel("the loss model")
    figure.suptitle(title)


def _cell(axes: Axes, y: int, contest: _Contest) -> None:
    """The methods from best to worst. The cell is pale if the lead is under two standard errors."""
    risks = {name: np.asarray(values) for name, values in contest.items()}
    first, second, *_ = order = sorted(risks, key=lambda name: risks[name].mean())
    lead = risks[second] - risks[first]
    clear = lead.mean() > 2 * lead.std(ddof=1) / np.sqrt(len(lead))
    colour = COLOURS[_WINNERS.get(first, "own")]
    corner = -0.48, y - 0.48
    axes.add_patch(Rectangle(corner, 0.96, 0.96, color=colour, alpha=0.5 if clear else 0.1, lw=0))
    for place, name in enumerate(order):
        text, height = f"{name} {risks[name].mean():.3f}", y + 0.25 * (1 - place)
        weight = "normal" if place else "bold"
        axes.text(0, height, text, ha="center", va="center", size=12, weight=weight)
