"""Training in slow motion: one fit is recorded, and a slider runs over its steps."""

import copy
from bisect import bisect
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers._plane import TRANSLATIONS, log_and_network, plane_of, rings_of
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_batch
from course_utils.log import BanditLog
from course_utils.objectives import Objective
from course_utils.plots.training import TrainingPlot
from course_utils.policies import LinearPolicy, Policy
from course_utils.worlds.plane import Plane

_STEPS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 28, 35, 45, 60)
_STEP = controls.Control("step", "training step", _STEPS, 0, "slider", plays=True)
_SIZES = (100, 200, 300, 500, 1000, 2000, 3000)


def _film(
    plane: Plane, log: BanditLog, policy: Policy, objective: Objective, lambda2: float
) -> SimpleNamespace:
    """A fit of `policy`, seen at each of `_STEPS`."""
    path, estimator = [policy.w], replace(objective, variance_penalty=0)
    train_batch(policy, objective, log, lambda2, max_iter=_STEPS[-1], path=path)
    forward, batch = policy.prepare(log)
    grid = plane.grid(50)  # a quarter of the map's cells is plenty for a risk
    policies, rows, truth = [], [], plane.expected_losses(grid)
    for step in _STEPS:
        policy.w = path[min(step, len(path) - 1)]
        policies.append(copy.copy(policy))
        log_prob = forward(policy.w, batch)[0]
        rho = np.exp(log_prob) / log.propensities
        estimate, _ = estimator(log_prob, log.losses, log.propensities)
        risk = np.vdot(policy.predict_proba(grid), truth) / len(truth)
        rows.append([estimate, risk, rho.mean(), rho @ log.losses])
    estimates, risks, weights, failed = np.array(rows).T
    return SimpleNamespace(
        shape=plane.shape,
        steps=_STEPS,
        last_step=len(path) - 1,  # at which the optimiser stopped
        policies=policies,
        estimates=estimates,
        risks=risks,
        mean_weights=weights,
        failed_weights=failed / len(log),  # the part that lies on rows with δ = 1
        logger_risk=plane.risk(plane.logger),
    )


@lru_cache(maxsize=4)
def _poem_film(plane: Plane, n: int, seed: int, lambda1: float) -> SimpleNamespace:
    log, objective = plane.sample(n, seed), Objective(variance_penalty=lambda1, translation=1)
    return _film(plane, log, LinearPolicy(log), objective, 1e-5)


@lru_cache(maxsize=4)
def _network_film(plane: Plane, n: int, seed: int, objective: Objective) -> SimpleNamespace:
    log, start = log_and_network(plane, n, seed)
    return _film(plane, log, copy.copy(start), objective, 1e-4)


def _paused(film: SimpleNamespace, step: int) -> SimpleNamespace:
    """The film, with `now` the place in `_STEPS` of the last one at or before `step`."""
    now = bisect(_STEPS, step) - 1
    return SimpleNamespace(
        **vars(film), now=now, map=film.policies[now].predict_proba(Plane.grid())
    )


def _poem_step(
    plane: Plane, step: int, n: int, variance_penalty: float, seed: int = 26
) -> SimpleNamespace:
    return _paused(_poem_film(plane, n, seed, variance_penalty), step)


def _network_step(
    plane: Plane,
    step: int,
    n: int,
    estimator: str,
    translation: float,
    variance_penalty: float,
    seed: int = 5,
) -> SimpleNamespace:
    objective = Objective(estimator == "SNIPS", variance_penalty, translation=translation)
    return _paused(_network_film(plane, n, seed, objective), step)


explore_poem_steps = Explorer(
    name="explore_poem_steps",
    compute=_poem_step,
    make_world=plane_of,
    plot=TrainingPlot,
    controls=[
        replace(_STEP, default=1),
        *controls.logging_policy(),
        controls.log_size(300, _SIZES),
        controls.variance_penalty(0.0, (0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0)),
    ],
    presets={
        "IPS alone, at the end": {"step": 60},
        "λ1 = 2, at the end": {"step": 60, "variance_penalty": 2.0},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "variance_penalty": (0, 2),
        "step": (0, 1, 2, 4, 6, 10, 22, 60),
    },
    alt="Left: after one step from the uniform policy, the map is still pale. Middle: the estimate "
    "and the true risk both fall, but the estimate falls much further."
    " Right: the mean weight climbs above 1 as they part.",
    trains=True,
)

explore_banditnet_steps = Explorer(
    name="explore_banditnet_steps",
    compute=_network_step,
    make_world=rings_of,
    plot=TrainingPlot,
    controls=[
        _STEP,
        *controls.logging_policy(),
        controls.log_size(1000, _SIZES),
        controls.choice("estimator", "train on", ("IPS", "SNIPS")),
        controls.translation(0.0, TRANSLATIONS),
        controls.variance_penalty(0.0),
    ],
    presets={
        "b = 0, at the end": {"step": 60},
        "b = 0.6": {"step": 60, "translation": 0.6},
        "b = 2": {"step": 60, "translation": 2.0},
    },
    frames={
        "preference": ("sensible", "uniform"),
        "variance_penalty": (0, 5),
        "translation": (0, 0.6, 2),
        "step": (0, 2, 4, 8, 15, 60),
    },
    alt="Left: the network starts as a copy of the logger, with rings that are off centre. Middle: "
    "with b = 0 its estimate falls at every step, while its true risk falls and then rises again. "
    "Right: its mean weight drains from 1 to well below.",
    trains=True,
)
