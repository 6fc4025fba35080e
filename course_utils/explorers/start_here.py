"""Lesson 00's explorer, and the smallest example of one."""

from types import SimpleNamespace

import numpy as np
from scipy.stats import binom

from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.plots.start_here import AveragesPlot
from course_utils.plots.style import NARROW

_RISK = 0.3
_LOGS = 100
_SIZES = (10, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400)


def _averages(n: int, seed: int = 1) -> SimpleNamespace:
    # Each log keeps its luck as n changes, so the dots glide and do not jump.
    luck = np.random.default_rng(seed).random(_LOGS)
    averages, std_error = binom.ppf(luck, n, _RISK) / n, np.sqrt(_RISK * (1 - _RISK) / n)
    return SimpleNamespace(n=n, risk=_RISK, averages=averages, std_error=std_error)


explore_averages = Explorer(
    name="explore_averages",
    compute=_averages,
    plot=AveragesPlot,
    controls=[controls.log_size(25, _SIZES)],
    presets={"Small log": {"n": 25}, "4 times the rows": {"n": 100}, "64 times": {"n": 1600}},
    frames={"n": _SIZES},
    size=(NARROW, 3.7),
    alt="The average losses of 100 logs scatter around the true risk of 0.3. "
    "Nearly all lie within two standard errors, a band that narrows as the logs grow.",
)
