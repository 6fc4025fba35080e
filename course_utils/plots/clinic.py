"""Figures that lessons 01 to 05 share: the clinic itself, its log, and learning curves."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from course_utils.log import BanditLog
from course_utils.plots._marks import empty, jitter, log_ticks
from course_utils.plots.style import ACTION_COLOURS, COLOURS, still
from course_utils.worlds import World
from course_utils.worlds.clinic import ACTIONS, Clinic, ThresholdRule

SEVERITIES = np.linspace(0, 1, 201)

# A curve's label picks its colour. The first of these words found in the label wins.
_METHODS = {"CRM": "crm", "clipped": "clipped", "ERM": "erm", "degree": "model"}
_DASHES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"))


@still(
    "Left: the chance of not recovering against severity. Rest is lowest for mild cases, the drug "
    "for middling ones and surgery for severe ones. Right: the doctor's probability of each "
    "treatment against severity."
)
def plot_clinic(figure: Figure, clinic: World) -> None:
    """The truth that nobody sees, beside the doctor's habits."""
    world, doctor = figure.subplots(1, 2)
    for axes, curves in [(world, clinic.expected_losses), (doctor, clinic.logger)]:
        for y, curve in enumerate(np.transpose(curves(SEVERITIES[:, None]))):
            axes.plot(SEVERITIES, curve, _DASHES[y][0], color=ACTION_COLOURS[y], linewidth=3)
        axes.set(xlabel="severity x", xlim=(0, 1), ylim=(0, 1.02))
    world.set(title="What each treatment does", ylabel="chance of not recovering")
    doctor.set(title="What the doctor does", ylabel="probability π0(y | x)")
    figure.legend(world.lines, ACTIONS, loc="outside right center", handlelength=2.2)


@still(
    "The true risk of each method's learned policy against the size of the log, averaged over "
    "many logs, between lines for the doctor's risk and the best possible risk."
)
def plot_learning_curves(
    figure: Figure, clinic: Clinic, sizes: Sequence[int], risks: Mapping[str, ArrayLike]
) -> None:
    """`risks` maps a method's name to its true risks, one row a size and one column a seed."""
    axes = figure.subplots()
    used: list[str] = []
    for label, values in risks.items():
        runs = np.asarray(values)
        colour = COLOURS[next((v for word, v in _METHODS.items() if word in label), "average")]
        dash, marker = _DASHES[used.count(colour) % len(_DASHES)]
        shade = tuple(np.array(to_rgb(colour)) * 0.72 ** used.count(colour))  # variants darken
        used.append(colour)
        axes.plot(sizes, runs.mean(axis=1), dash, marker=marker, color=shade, label=label)
        low, high = np.quantile(runs, [0.25, 0.75], axis=1)
        axes.fill_between(sizes, low, high, color=shade, alpha=0.11, linewidth=0)
    mark_landmarks(axes, clinic)
    axes.set(xlabel="log size n", ylabel="true risk of the learned policy")
    log_ticks(axes.xaxis, sizes)
    axes.set_title(f"Mean and middle half of {runs.shape[1]} logs")
    figure.legend(loc="outside right center", handlelength=2.6)


def mark_landmarks(axes: Axes, clinic: Clinic) -> None:
    """The two risks that every learner is judged between."""
    doctor = clinic.risk(clinic.logger)
    axes.axhline(doctor, color=COLOURS["logger"], linewidth=1.5, linestyle="--", label="the doctor")
    axes.axhline(clinic.best_risk(), color=COLOURS["truth"], linewidth=1.5, label="best possible")


def risk_limits(risks: np.ndarray) -> tuple[float, float]:
    """An axis for the true risks of rules: the clinic's usual one, widened for another world's."""
    return min(0.29, risks.min() - 0.02), max(0.72, risks.max() + 0.02)


class LogLanes:
    """A log as three lanes of patients. The larger a dot, the larger its weight."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        axes.set(xlabel="severity x", xlim=(-0.03, 1.03), ylim=(-0.6, 2.6))
        axes.set_yticks(range(3), ACTIONS)
        for edge in (0.5, 1.5):
            axes.axhline(edge, color=COLOURS["muted"], linewidth=0.8)
        self._recovered = axes.scatter([], [], fc="white", ec="#333333", lw=0.9, label="recovered")
        self._failed = axes.scatter([], [], fc="#222222", lw=0, alpha=0.7, label="not recovered")

    def add_rule(self, method: str, label: str, dash: str = "-", width: float = 4) -> Line2D:
        """A path through the lanes, to be moved by `trace`."""
        return empty(self._axes, dash, method, label, lw=width, alpha=0.8)

    @staticmethod
    def trace(line: Line2D, rule: ThresholdRule, offset: float = 0.0) -> None:
        lanes = [ACTIONS.index(name) + offset for name in rule.treatments]
        line.set_data(np.repeat([0, *rule.thresholds, 1], 2)[1:-1], np.repeat(lanes, 2))

    def update(self, log: BanditLog, clip: float | None = None) -> None:
        weights = np.minimum(1 / log.propensities, clip or np.inf)
        # Thousands of dots would be a smear: keep the first 300, and any heavy enough to matter.
        rows = np.flatnonzero((np.arange(len(log)) < 300) | (weights > 0.01 * len(log)))
        places = np.column_stack([log.contexts[rows, 0], log.actions[rows] + jitter(rows)])
        # Dots shrink as each row counts for less, but stop while their sizes can be told apart.
        areas = np.minimum(9 + 3200 * weights[rows] / min(len(log), 1500), 2500)
        for dots, loss in [(self._recovered, 0), (self._failed, 1)]:
            dots.set_offsets(places[log.losses[rows] == loss])
            dots.set_sizes(areas[log.losses[rows] == loss])
