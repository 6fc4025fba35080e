"""The stored results of `blbf reproduce poem`, as lesson 07 shows them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils.plots._marks import log_ticks
from course_utils.plots.style import COLOURS, NARROW, still


@still(
    "Wrong topics per Reuters story against the length of the log. POEM starts level with the "
    "greedy logger and falls below it. It lies between the logger and the supervised model.",
    size=(NARROW, 3.7),
)
def plot_study_curves(figure: Figure, result: Mapping[str, Any], supervised: float) -> None:
    """`result` holds the stored curves, and `supervised` is that model's greedy loss."""
    axes, points = figure.subplots(), result["curves"]["passes"]
    passes = [point["value"] for point in points]
    for label, method, measure, line in (
        ("logger", "logger", "expected_loss", "--"),
        ("greedy logger", "logger", "greedy_loss", "-"),
        ("POEM", "poem", "greedy_loss", "D-"),
    ):
        _curve(axes, passes, [point[measure][method] for point in points], line, method, label)
    _curve(axes, passes, [supervised] * len(passes), ":", "supervised", "supervised")
    log_ticks(axes.xaxis, passes)
    axes.set(xlabel="passes over the stories", ylabel="wrong topics per story", ylim=(0, 1.6))
    axes.set_title(f"On Reuters, POEM improves on its logger\n(means of {result['runs']} logs)")


@still(
    "Test error against the share of flipped verdicts. With no noise, IPS alone, POEM and the loss "
    "model are all far below the greedy logger. As the noise grows, IPS alone rises far above the "
    "greedy logger, the loss model rises above it too, and POEM stays below it.",
    size=(NARROW, 4.2),
)
def plot_noise_study(figure: Figure, result: Mapping[str, Any]) -> None:
    """`result` is the stored noise study of the digits. The bars are one standard error."""
    axes, logs = figure.subplots(), list(result["logs"].values())
    noises = [log["noise"] for log in logs]
    for label, method, colour, line in (
        ("greedy logger", "logger", "logger", "-"),
        ("IPS alone", "plain_0", "ips", "v-"),
        ("loss model", "tuned_model", "model", "s-"),
        ("POEM", "plain_searched", "poem", "D-"),
    ):
        means, errors = (
            [log[k][method] for log in logs] for k in ("greedy_loss", "greedy_loss_se")
        )
        _curve(axes, noises, means, line, colour, label)
        if method != "logger":
            axes.errorbar(noises, means, errors, fmt="none", color=COLOURS[colour], lw=1.2)
    axes.set_xticks(noises, [f"{noise:.0%}" for noise in noises])
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel="share of the verdicts that are flipped", ylabel="test error", ylim=(0, 0.52))
    axes.set_title(f"The noisier the feedback, the more λ1 helps\n(means of {result['runs']} logs)")


@still(
    "For each of the four Reuters topics, the share of test stories that get it. The paper's POEM "
    "gives the corporate topic at about its true rate and never gives the other three. POEM with "
    "safeguards is close to the true rate on all four.",
    size=(NARROW, 3.7),
)
def plot_topic_rates(figure: Figure, result: Mapping[str, Any]) -> None:
    """`result` is the stored table of Reuters."""
    axes, rates = figure.subplots(), result["label_rates"]
    for shift, label, colour, heights in (
        (-0.27, "true labels", "muted", result["true_label_rates"]),
        (0, "the paper's POEM", "clipped", rates["poem"]),
        (0.27, "POEM with safeguards", "poem", rates["poem_default"]),
    ):
        bars = axes.bar(np.arange(4) + shift, heights, 0.27, color=COLOURS[colour], label=label)
        axes.bar_label(bars, fmt="{:.2f}", size=11)
    axes.set_xticks(range(4), ["corporate", "economics", "government", "markets"])
    axes.set(ylabel="share of test stories", ylim=(0, 0.55))
    axes.set_title("Without the safeguards, three topics are never given")
    axes.legend(loc="upper right")


def _curve(
    axes: Axes, x: Sequence[float], y: Sequence[float], line: str, method: str, label: str
) -> None:
    """A line with its name at its right end."""
    axes.plot(x, y, line, color=COLOURS[method])
    place: Any = {"xytext": (12, 4 * (method == "logger")), "textcoords": "offset points"}
    axes.annotate(label, (x[-1], y[-1]), color=COLOURS[method], weight="bold", va="center", **place)
