"""The headline of `blbf reproduce banditnet`, beside the published errors."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from course_utils.plots.stored_runs import budget_of
from course_utils.plots.style import COLOURS, NARROW, still

PUBLISHED = 0.082, 0.13  # Joachims, Swaminathan and de Rijke (2018): longest log, shortest log


@still(
    "Bars of test error on CIFAR-10. BanditNet's is about half of the greedy logger's, and a few "
    "points above the supervised network's. A last bar marks the published errors, lower still.",
    size=(NARROW, 3.5),
)
def plot_headline(figure: Figure, run: Mapping[str, Any]) -> None:
    """The logger, and one network trained on right-or-wrong feedback and on the true labels."""
    axes, (low, high) = figure.subplots(), PUBLISHED
    names = {"logger": "greedy logger", "banditnet": "BanditNet", "supervised": "supervised"}
    errors = [run["test_error"][key] for key in names]
    bars = axes.barh(list(names.values()), errors, 0.7, color=[COLOURS[key] for key in names])
    axes.bar_label(bars, fmt="{:.1%}", padding=6)
    published = "BanditNet,\nas published"
    span = axes.barh(published, high - low, 0.7, left=low, color="white", edgecolor="black")
    axes.bar_label(
        span, [f"{low:.1%} to {high:.0%}, after 1,000 epochs\non the original pictures"], padding=6
    )
    figure.suptitle("BanditNet comes most of the way to full supervision")
    axes.set_xlabel(f"test error on {run['data']}\n({budget_of([run])})", size=12)
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.margins(x=0.2)
    axes.invert_yaxis()
