"""Lesson 06's explorers: POEM's decision regions under its penalties, and under other features."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from course_utils.estimators import ips
from course_utils.explorers import controls
from course_utils.explorers._own_function import OwnFunction, OwnObjective
from course_utils.explorers._plane import duel, plane_of
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_poem
from course_utils.log import BanditLog
from course_utils.plots.duel import DuelPlot
from course_utils.plots.plane import judged
from course_utils.plots.poem import PenaltyPlot, RegionsPlot
from course_utils.policies import FeatureMapPolicy, Policy
from course_utils.worlds.plane import SHAPES, Plane

_SIZES = (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000)
_VARIANCE_PENALTIES = (0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0)
_FEATURES = {
    "linear": lambda X: np.column_stack([X, np.ones(len(X))]),
    "radius²": lambda X: np.column_stack([(X**2).sum(axis=1), np.ones(len(X))]),
    "degree 2": lambda X: PolynomialFeatures(2).fit_transform(X),
    "degree 6": lambda X: PolynomialFeatures(6).fit_transform(X),
}


def _regions(plane: Plane, policy: Policy, log: BanditLog, **more: Any) -> SimpleNamespace:
    # Show the estimate that training saw: IPS on δ - 1, with the 1 added back.
    estimate = ips(log.with_losses(log.losses - 1), policy)
    low, high = estimate.interval
    estimate = replace(estimate, value=estimate.value + 1, interval=(low + 1, high + 1), note="")
    return judged(plane, log, policy, estimate=estimate, **more)


def _penalties(
    plane: Plane,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 13,
    learner: OwnFunction | None = None,
    objective: OwnObjective | None = None,
) -> SimpleNamespace:
    log = plane.sample(n, seed)
    poem = train_poem(log, variance_penalty, l2_penalty, translation=1)
    if learner:
        return duel(plane, log, "POEM", poem, learner(log))
    if objective:
        objective.warn_of_wrong_gradient(log)
        return duel(plane, log, "POEM", poem, train_poem(log, 0, l2_penalty, objective=objective))
    alone = judged(plane, log, train_poem(log, 0, l2_penalty, translation=1))
    return _regions(plane, poem, log, title=f"POEM (λ1 = {variance_penalty:g})", ips=alone)


def _features(
    plane: Plane,
    features: str,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 15,
    feature_map: OwnFunction | None = None,
) -> SimpleNamespace:
    def fit(Phi: Any) -> Policy:
        return train_poem(log, variance_penalty, l2_penalty, 1, start=FeatureMapPolicy(log, Phi))

    log = plane.sample(n, seed)
    poem = fit(lambda X, y: np.kron(np.eye(3)[y], _FEATURES[features](X)))
    if feature_map:
        return duel(plane, log, features, poem, fit(feature_map))
    return _regions(plane, poem, log, title=f"POEM, {features}")


explore_poem = Explorer(
    name="explore_poem",
    compute=_penalties,
    make_world=plane_of,
    plot=PenaltyPlot,
    rival_plot=DuelPlot,
    controls=[
        controls.temperature(0.07),
        controls.floor(),
        controls.preference(),
        controls.log_size(500, _SIZES),
        controls.variance_penalty(2.0, _VARIANCE_PENALTIES),
        controls.l2_penalty(1e-5),
    ],
    presets={
        "No caution": {"variance_penalty": 0.0},
        "Timid": {"variance_penalty": 20.0},
        "Small weights": {"l2_penalty": 0.1},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0.07, 0.5),
        "variance_penalty": (0, 2, 20),
        "n": (100, 500, 10_000),
        "l2_penalty": (1e-5, 0.1, 1),
    },
    alt="Left and middle: the maps that IPS alone and POEM learn from one log, with the best "
    "borders dashed and a star on each lucky patient. Right: their true risks beside the logger's. "
    "With a sensible logger, IPS alone bends its map towards the stars and has the higher risk.",
    trains=True,
)

explore_features = Explorer(
    name="explore_features",
    compute=_features,
    make_world=plane_of,
    plot=RegionsPlot,
    rival_plot=DuelPlot,
    controls=[
        controls.choice("shape", "home regions", SHAPES, "rings"),
        controls.choice("features", "features of x", _FEATURES, "radius²"),
        controls.log_size(1000, _SIZES[:-2]),
        controls.variance_penalty(10.0, _VARIANCE_PENALTIES),
        controls.l2_penalty(1e-6),
    ],
    presets={
        "Too few features": {"features": "linear"},
        "Too many": {"features": "degree 6"},
        "The wrong ones": {"shape": "wedges"},
    },
    frames={"shape": SHAPES, "features": tuple(_FEATURES), "variance_penalty": (2, 10)},
    alt="Left: logged patients in the world of rings. Middle: the map that POEM learns from the "
    "chosen features, with the best borders dashed. Right: its estimated and true risks, beside "
    "the logger's and the greedy logger's.",
    trains=True,
)
