"""Lesson 11's explorer: six estimators of one rule's risk, each on the same 100 logs."""

from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from course_utils._checks import Array
from course_utils.estimators import Estimate, doubly_robust, ips, smoothed_ips, snips
from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import Polynomial
from course_utils.log import BanditLog
from course_utils.plots.better_estimates import ErrorsPlot
from course_utils.worlds import World

_Key = tuple[World, int, int]  # the arguments of `_logs`
_LOGS, _DRUG = 100, 1
_SMOOTHINGS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


@lru_cache(maxsize=2)
def _logs(clinic: World, n: int, seed: int) -> list[tuple[BanditLog, BanditLog, Array]]:
    """Each log, the one after it, and the rule's probabilities of the logged actions."""
    whole = clinic.sample(_LOGS * n, seed)
    columns = whole.contexts, whole.actions, whole.losses, whole.propensities
    parts = zip(*(np.split(column, _LOGS) for column in columns), strict=True)
    logs = [BanditLog(X, y, losses, p, n_actions=3) for X, y, losses, p in parts]
    cases = [
        (log, logs[(i + 1) % _LOGS], 1.0 * (log.actions == _DRUG)) for i, log in enumerate(logs)
    ]
    return [case for case in cases if case[2].any()]  # or SNIPS is 0 / 0, with nothing to fit


@lru_cache(maxsize=8)  # most sliders change one estimator, and leave the others alone
def _translated(key: _Key, estimator: Callable[..., Estimate], *setting: float) -> list[float]:
    shifted = [(log.with_losses(log.losses - 1), pi) for log, _, pi in _logs(*key)]
    return [estimator(log, pi, *setting).value + 1 for log, pi in shifted]


@lru_cache(maxsize=2)
def _predicted(key: _Key, degree: int) -> list[Array]:
    """Losses on each log, by a model of the drug that was fitted to the next."""
    tables = []
    for log, other, _ in _logs(*key):
        rows, table = other.actions == _DRUG, np.zeros((len(log), 3))
        model = Polynomial(degree).fit(other.contexts[rows], other.losses[rows])
        table[:, _DRUG] = model.predict(log.contexts).clip(0, 1)  # a loss lies from 0 to 1
        tables.append(table)
    return tables


@lru_cache(maxsize=4)
def _robust(key: _Key, degree: int, **shrinkage: Any) -> list[float]:
    pairs = zip(_logs(*key), _predicted(key, degree), strict=True)
    target = np.eye(3)[np.full(key[1], _DRUG)]
    return [doubly_robust(log, target, table, **shrinkage).value for (log, *_), table in pairs]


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
    if not (logs := _logs(*(key := (ward.world, n, seed)))):
        raise ValueError("This logger never gives the drug, so there is nothing to estimate.")
    rows = [
        _translated(key, ips),
        _translated(key, ips, clip),
        _translated(key, smoothed_ips, smoothing),
        _translated(key, snips),  # which a translation does not change
        _robust(key, degree),
        _robust(key, degree, shrinkage=shrinkage),
        *([[estimator(log, pi)[0] for log, _, pi in logs]] if estimator else []),
    ]
    errors = np.array(rows) - ward.risks[_DRUG]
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
