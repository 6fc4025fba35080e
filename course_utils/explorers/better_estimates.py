"""Lesson 11's explorer: six estimators of one rule's risk, each on the same 100 logs."""

from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from course_utils._checks import Array
from course_utils.estimators import doubly_robust, ips, smoothed_ips, snips
from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import Polynomial
from course_utils.log import BanditLog
from course_utils.plots.better_estimates import ErrorsPlot
from course_utils.worlds import World

_LOGS, _DRUG = 100, 1
_SMOOTHINGS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


@lru_cache(maxsize=2)
def _logs(clinic: World, n: int, seed: int) -> list[BanditLog]:
    whole = clinic.sample(_LOGS * n, seed)
    columns = whole.contexts, whole.actions, whole.losses, whole.propensities
    parts = zip(*(np.split(column, _LOGS) for column in columns), strict=True)
    return [BanditLog(X, y, losses, p, n_actions=3) for X, y, losses, p in parts]


def _predicted(log: BanditLog, other: BanditLog, degree: int) -> Array:
    """Losses on `log`, by a model of the drug that was fitted to `other`."""
    rows, predicted = other.actions == _DRUG, np.zeros((len(log), 3))
    model = Polynomial(degree).fit(other.contexts[rows], other.losses[rows])
    predicted[:, _DRUG] = model.predict(log.contexts).clip(0, 1)  # a loss lies from 0 to 1
    return predicted


def _errors(
    ward: Ward,
    n: int,
    clip: float,
    smoothing: float,
    degree: int,
    shrinkage: float,
    seed: int = 0,
    estimator: OwnFunction | None = None,
) -> SimpleNamespace:
    """Each estimator's value less the true risk: a row an estimator, and a column a log."""
    logs = _logs(ward.world, n, seed)
    target, rows = np.eye(3)[np.full(n, _DRUG)], []
    for log, other in zip(logs, [*logs[1:], logs[0]], strict=True):
        pi, shifted = 1.0 * (log.actions == _DRUG), log.with_losses(log.losses - 1)
        if not pi.any():
            continue  # SNIPS would be 0 / 0, and there would be nothing to fit
        predicted = _predicted(log, other, degree)
        rows.append(
            [
                ips(shifted, pi).value + 1,
                ips(shifted, pi, clip).value + 1,
                smoothed_ips(shifted, pi, smoothing).value + 1,
                snips(log, pi).value,
                doubly_robust(log, target, predicted).value,
                doubly_robust(log, target, predicted, shrinkage=shrinkage).value,
                *([estimator(log, pi)[0]] if estimator else []),
            ]
        )
    if not rows:
        raise ValueError("This logger never gives the drug, so there is nothing to estimate.")
    errors = np.array(rows).T - ward.risks[_DRUG]
    bias2, variance = np.nanmean(errors, axis=1) ** 2, np.nanvar(errors, axis=1)
    return SimpleNamespace(n=n, errors=errors, bias2=bias2, variance=variance)


explore_errors = Explorer(
    name="explore_errors",
    compute=_errors,
    make_world=Ward,
    plot=ErrorsPlot,
    rival_plot=ErrorsPlot,
    controls=[
        *DOCTOR,
        controls.log_size(500, (100, 200, 500, 1000, 2000, 5000)),
        controls.clip(20.0, (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)),
        controls.slider("smoothing", "smoothing γ", _SMOOTHINGS, 0.01),
        controls.slider("degree", "model's degree", range(6), 3),
        controls.slider("shrinkage", "shrinkage k", (1.0, 10.0, 100.0, 1e3, 1e4), 100.0),
    ],
    presets={
        "Long logs": {"n": 5000},
        "Too much cure": {"preference": "misguided", "clip": 2.0, "smoothing": 0.3, "degree": 0},
        "Randomised trial": {"preference": "uniform"},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "clip": (2, 20),
        "smoothing": (0.01, 0.3),
        "degree": (0, 3),
        "n": (100, 500, 5000),
    },
    alt="Left: for each of six estimators, its errors on 100 logs. Right: its mean squared error, "
    "split into bias² and variance. IPS has only variance. Clipping, smoothing and shrinkage "
    "swap some of it for bias.",
    trains=True,
)
