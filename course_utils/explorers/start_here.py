"""Lesson 00's explorer, and the smallest example of one."""

import numpy as np
from scipy.stats import binom

from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.plots.start_here import Averages, AveragesPlot

__all__ = ["explore_averages"]

_RISK = 0.3
_LOGS = 100


def _averages(n: int, seed: int = 1) -> Averages:
    # Each log keeps its luck as n changes, so the dots glide and do not jump.
    luck = np.random.default_rng(seed).random(_LOGS)
    failures = binom.ppf(luck, n, _RISK)
    return Averages(n, _RISK, failures / n, std_error=np.sqrt(_RISK * (1 - _RISK) / n))


explore_averages = Explorer(
    name="explore_averages",
    compute=_averages,
    plot=AveragesPlot,
    controls=[controls.log_size(25, values=(10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400))],
    presets={"Small log": {"n": 25}, "4 times the rows": {"n": 100}, "64 times": {"n": 1600}},
    frames=[
        {"n": (10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400)},
    ],
    alt="The average losses of 100 logs scatter around the true risk of 0.3. "
    "Nearly all lie within two standard errors, a band that narrows as the logs grow.",
)
