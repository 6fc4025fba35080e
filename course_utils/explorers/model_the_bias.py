"""Lesson 03's explorer: estimate every rule by IPS, and keep the one that looks best."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, OPENING_SEED, RULES, Ward, own_estimates
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import ERM
from course_utils.plots.model_the_bias import ContestPlot


def _contest(
    ward: Ward,
    n: int,
    clip: float | None,
    translation: float,
    seed: int = OPENING_SEED,
    estimator: OwnFunction | None = None,
) -> SimpleNamespace:
    """Every rule's estimate on one log and its true risk, with the rule that ERM picks."""
    log, risks, own = ward.sample(n, seed), ward.risks, None
    erm = ERM(RULES, clip=clip, translation=translation).fit(log)
    if estimator:
        estimates = own_estimates(estimator, log)[:, 0]
        own = estimates, RULES[int(np.nanargmin(estimates))]
    return SimpleNamespace(
        log=log,
        clip=clip,
        estimates=erm.estimates_,
        risks=risks,
        winner=erm.best_index_,
        rule=RULES[erm.best_index_],
        best_rule=RULES[int(risks.argmin())],
        own=own,
    )


explore_erm = Explorer(
    name="explore_erm",
    compute=_contest,
    make_world=Ward,
    plot=ContestPlot,
    rival_plot=ContestPlot,
    controls=[
        *DOCTOR,
        controls.log_size(),
        replace(controls.translation(), label="loss shift b"),
        controls.clip(),
    ],
    presets={
        "Dodging the log": {"n": 200, "translation": 0.0},
        "Chasing luck": {},
        "Huge log": {"n": 50_000},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0.1, 0.5),
        "n": (200, 1000, 50_000),
        "translation": (0, 1),
        "clip": (2, 10, None),
    },
    alt="Left: the estimates of 1,143 rules scatter around their true risks, and ERM picks the "
    "lowest point. Right: the picked rule drawn as a path through the logged patients, in which "
    "a few rare treatments carry large weights.",
)
