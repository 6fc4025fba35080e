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
from course_utils.learners import POEM, train_poem
from course_utils.learners.safeguards import OFF
from course_utils.log import BanditLog
from course_utils.plots.duel import DuelPlot
from course_utils.plots.plane import judged
from course_utils.plots.poem import RegionsPlot
from course_utils.worlds.plane import SHAPES, Plane

_SIZES = (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000)
_VARIANCE_PENALTIES = (0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0)
_FEATURES = {
    "linear": lambda X: np.column_stack([X, np.ones(len(X))]),
    "radius²": lambda X: np.column_stack([(X**2).sum(axis=1), np.ones(len(X))]),
    "degree 2": lambda X: PolynomialFeatures(2).fit_transform(X),
    "degree 6": lambda X: PolynomialFeatures(6).fit_transform(X),
}


def _regions(plane: Plane, poem: POEM, log: BanditLog, title: str) -> SimpleNamespace:
    # Show the estimate that training saw: IPS on δ - b, with b added back.
    b = poem.translation_
    estimate = ips(log.with_losses(log.losses - b), poem)
    low, high = estimate.interval
    estimate = replace(estimate, value=estimate.value + b, interval=(low + b, high + b), note="")
    return judged(plane, log, poem, estimate=estimate, title=title)


def _penalties(
    plane: Plane,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 12,
    learner: OwnFunction | None = None,
    objective: OwnObjective | None = None,
) -> SimpleNamespace:
    log = plane.sample(n, seed)
    # Exactly the objective that the lesson writes by hand: b = 1, and no other safeguard.
    poem = POEM(variance_penalty, l2_penalty, **OFF | {"translation": 1}).fit(log)
    if learner:
        return duel(plane, log, "POEM", poem, learner(log))
    if objective:
        objective.warn_of_wrong_gradient(log)
        own = train_poem(log, 0, l2_penalty, objective=objective, max_iter=poem.max_iter)
        return duel(plane, log, "POEM", poem, own)
    return _regions(plane, poem, log, title="POEM's policy")


def _features(
    plane: Plane,
    features: str,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 2,
    feature_map: OwnFunction | None = None,
) -> SimpleNamespace:
    def blocks(X: Any, y: int) -> np.ndarray:
        return np.kron(np.eye(3)[y], _FEATURES[features](X))

    log = plane.sample(n, seed)
    poem = POEM(variance_penalty, l2_penalty, feature_map=blocks).fit(log)
    if feature_map:
        own = POEM(variance_penalty, l2_penalty, feature_map=feature_map).fit(log)
        return duel(plane, log, features, poem, own)
    return _regions(plane, poem, log, title="POEM with safeguards")


explore_poem = Explorer(
    name="explore_poem",
    compute=_penalties,
    make_world=plane_of,
    plot=RegionsPlot,
    rival_plot=DuelPlot,
    controls=[
        *controls.logging_policy(),
        controls.log_size(300, _SIZES),
        controls.variance_penalty(2.0, _VARIANCE_PENALTIES),
        controls.l2_penalty(1e-5),
    ],
    presets={
        "No caution": {"variance_penalty": 0.0},
        "Timid": {"variance_penalty": 20.0},
        "Small weights": {"l2_penalty": 0.1},
    },
    frames=[
        {
            "preference": ("sensible", "misguided"),
            "variance_penalty": (0, 2, 20),
            "l2_penalty": (1e-5, 0.1),
        },
        {"temperature": (0.5,), "variance_penalty": (0, 2), "logs": 3},
        {"n": (50, 100, 10_000), "variance_penalty": (0, 2, 20)},
        {"l2_penalty": (1e-3, 0.01, 1)},
        {"variance_penalty": (0, 2), "logs": 10},
    ],
    alt="Left: logged patients on the logger's map. Middle: POEM's three regions, turned part of "
    "the way from the logger's to the dashed best borders. Right: POEM's true risk is well below "
    "the logger's and the greedy logger's, and its own estimate is lower still.",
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
        controls.variance_penalty(2.0, _VARIANCE_PENALTIES),
        controls.l2_penalty(1e-5),
    ],
    presets={
        "Too few features": {"features": "linear"},
        "Too many": {"features": "degree 6"},
        "The wrong ones": {"shape": "wedges"},
    },
    frames=[
        {"shape": SHAPES, "features": tuple(_FEATURES), "variance_penalty": (0, 2)},
        {"n": (100, 200), "features": ("radius²", "degree 6")},
    ],
    alt="Left: logged patients in the world of rings. Middle: given the squared radius as a "
    "feature, POEM with safeguards draws three rings close to the dashed best borders. Right: its "
    "true risk is far below the logger's and the greedy logger's.",
    trains=True,
)
