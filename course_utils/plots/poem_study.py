"""The stored results of `blbf reproduce poem`, as lesson 07 shows them."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from course_utils.plots.style import COLOURS, still

__all__ = ["plot_ablation", "plot_study_curves"]

_TITLES = {"scene": "Scene", "yeast": "Yeast", "tmc": "TMC", "reuters": "Reuters"}
_STEPS = {
    "poem": "POEM, paper's recipe",
    "rescaled": "+ rescale, and add λ2",
    "centred": "+ centre δ, loosen the clip",
    "from_logger": "+ start at the logger",
    "poem_default": "+ choose a temperature",
    "no_variance_penalty": "the same with λ1 = 0",
}
_KNOBS = {
    "passes": ("Log size", "passes over the stories", "{:g}"),
    "logger_share": ("Logger quality", "share of labels it saw", "{:.1%}"),
    "temperature": ("Logger randomness", "its temperature", "{:g}"),
}
_CURVES = [  # label, method, measure, colour, line
    ("logger", "logger", "expected_loss", "logger", "o-"),
    ("logger, greedy", "logger", "greedy_loss", "logger", "o--"),
    ("IPS, paper's recipe", "ips", "expected_loss", "ips", "v-"),
    ("POEM, safeguarded", "poem_default", "expected_loss", "poem", "D-"),
    ("model the world", "model_the_world", "greedy_loss", "model", "s-"),
    ("Hamming model", "best", "greedy_loss", "model", "^:"),
]


@still(
    "A bar chart for each dataset, of POEM's expected Hamming loss as each change to the "
    "published recipe is added, beside a line for the greedy logger.",
    size=(9.6, 4.0),
)
def plot_ablation(figure: Figure, results: Mapping[str, Any]) -> None:
    """`results` maps each dataset to its stored ablation."""
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    colours = [COLOURS["poem" if step == "poem_default" else "clipped"] for step in _STEPS]
    for axes, (name, result) in zip(panels, results.items(), strict=True):
        losses = [result["expected_loss"][step] for step in _STEPS]
        axes.barh(list(_STEPS.values()), losses, 0.7, color=colours)
        logger = result["greedy_loss"]["logger"]
        line = axes.axvline(logger, color=COLOURS["logger"], linestyle="--", label="greedy logger")
        for row, loss in enumerate(losses):
            axes.text(1.42 * max(*losses, logger), row, f"{loss:.2f}", ha="right", va="center")
        axes.set(title=_TITLES[name], xlim=(0, 1.45 * max(*losses, logger)), ylim=(5.6, -0.6))
    figure.suptitle("What each change to the published recipe is worth (stored)")
    figure.supxlabel("expected Hamming loss on the test set", size=13, x=0.62)
    figure.legend(handles=[line], loc="lower left")


@still(
    "Three panels of test Hamming loss on Reuters, against log size, logger quality and logger "
    "randomness, for the logger and four learners above a line for the supervised model.",
    size=(9.6, 4.8),
)
def plot_study_curves(figure: Figure, result: Mapping[str, Any], supervised: float) -> None:
    """`result` holds stored curves; the error bars are one standard error over its runs."""
    panels = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.06})
    for axes, (knob, (title, xlabel, spec)) in zip(panels, _KNOBS.items(), strict=True):
        points = result["curves"][knob]
        values = [point["value"] for point in points]
        for label, method, measure, colour, line in _CURVES:
            means = [point[measure][method] for point in points]
            errors = [point[f"{measure}_se"][method] or 0 for point in points]
            look = {"color": COLOURS[colour], "ms": 7}
            axes.errorbar(values, means, errors, fmt="none", **look)
            hollow = {"mfc": "white", "lw": 1.4} if label == "logger, greedy" else {}
            axes.plot(values, means, line, label=label, **look, **hollow)
        axes.axhline(supervised, color=COLOURS["supervised"], lw=1.2, label="supervised, greedy")
        axes.set(title=title, xlabel=xlabel, xscale="log", yscale="log", xmargin=0.1)
        axes.set_xticks(values, [spec.format(value).replace(".0%", "%") for value in values])
        axes.set_yticks([0.2, 0.3, 0.5, 1, 2], ["0.2", "0.3", "0.5", "1", "2"])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_minor_locator(NullLocator())
    figure.suptitle(f"Reuters (stored: means of {result['runs']} logs)")
    panels[0].set_ylabel("wrong topics per story (log scale)")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, handlelength=2.4)
