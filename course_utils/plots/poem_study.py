"""The stored results of `blbf reproduce poem`, as lesson 07 shows them."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from course_utils.plots._marks import log_ticks
from course_utils.plots.style import COLOURS, still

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
    "passes": ("Log size", "passes over the stories", "{:g}".format),
    "logger_share": ("Logger quality", "share of labels it saw", lambda share: f"{100 * share:g}%"),
    "temperature": ("Logger randomness", "its temperature", "{:g}".format),
}
_CURVES = [  # label, method, measure, colour, line
    ("logger", "logger", "expected_loss", "logger", "o-"),
    ("logger, greedy", "logger", "greedy_loss", "logger", "o--"),
    ("IPS, paper's recipe", "ips", "expected_loss", "ips", "v-"),
    ("POEM, paper's recipe", "poem", "expected_loss", "clipped", "^--"),
    ("POEM, safeguarded", "poem_default", "expected_loss", "poem", "D-"),
    ("model the world", "model_the_world", "greedy_loss", "model", "s-"),
    ("Hamming model", "best", "greedy_loss", "model", "P:"),
]
_RECIPES = {  # title: the prefix of its fixed λ1, and its method that searches for one
    "the paper's recipe": ("bare_", "poem"),
    "with safeguards": ("safeguarded_", "poem_default"),
}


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
    "randomness, for the logger and the learners, above a line for the supervised model.",
    size=(9.6, 4.8),
)
def plot_study_curves(figure: Figure, result: Mapping[str, Any], supervised: float) -> None:
    """`result` holds stored curves; the error bars are one standard error over its runs."""
    panels = figure.subplots(1, 3, sharey=True, gridspec_kw={"wspace": 0.06})
    for axes, (knob, (title, xlabel, tick_label)) in zip(panels, _KNOBS.items(), strict=True):
        points = result["curves"][knob]
        values = [point["value"] for point in points]
        for label, method, measure, colour, line in _CURVES:
            if method not in points[0][measure]:  # an older result has fewer methods
                continue
            means = [point[measure][method] for point in points]
            errors = [point[f"{measure}_se"][method] or 0 for point in points]
            look = {"color": COLOURS[colour], "ms": 7}
            axes.errorbar(values, means, errors, fmt="none", **look)
            hollow = {"mfc": "white", "lw": 1.4} if label == "logger, greedy" else {}
            axes.plot(values, means, line, label=label, **look, **hollow)
        axes.axhline(supervised, color=COLOURS["supervised"], lw=1.2, label="supervised, greedy")
        axes.set(title=title, xlabel=xlabel, xmargin=0.1)
        log_ticks(axes.xaxis, values, tick_label)
        log_ticks(axes.yaxis, [0.2, 0.3, 0.5, 1, 2])
    figure.suptitle(f"Reuters (stored: means of {result['runs']} logs)")
    panels[0].set_ylabel("wrong topics per story (log scale)")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, handlelength=2.4)


@still(
    "Two panels, for the paper's recipe and for POEM with safeguards, of the change in test loss "
    "as λ1 grows, on four kinds of log. With the paper's recipe it dips below 0, most on the short "
    "log. With safeguards it does not. The largest λ1 mostly does harm.",
    size=(9.6, 4.2),
)
def plot_penalty_sweep(figure: Figure, result: Mapping[str, Any]) -> None:
    """Each point is the loss less that of λ1 = 0 on the same log, with one standard error."""
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, (prefix, searched)) in zip(panels, _RECIPES.items(), strict=True):
        for i, (name, log) in enumerate(result["logs"].items()):
            fixed = [method for method in log["change"] if method.startswith(prefix)]
            methods = [*fixed, searched]
            x = [place + 0.07 * (i - 1.5) for place in range(len(methods))]  # side by side
            y, errors = ([log[key][m] or 0 for m in methods] for key in ("change", "change_se"))
            colour = COLOURS[("logger", "model", "poem", "average")[i]]
            look = {"color": colour, "marker": "osD^"[i]}
            axes.errorbar(x, y, errors, linestyle="none", **look)
            axes.plot(x[:-1], y[:-1], label=name, **look)
        axes.axhline(0, color="black", lw=1)
        axes.set_xticks(range(len(methods)), [m.removeprefix(prefix) for m in fixed] + ["searched"])
        axes.set(title=title, xlabel="λ1")
    panels[0].set_yscale("symlog", linthresh=0.3, linscale=2)
    panels[0].yaxis.set_major_locator(FixedLocator([-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 1, 3]))
    panels[0].yaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("loss, less that at λ1 = 0\n(log scale above 0.3)")
    name = _TITLES.get(result["dataset"], result["dataset"])
    figure.suptitle(f"{name}: below the line, λ1 helps (stored: means of {result['runs']} logs)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
