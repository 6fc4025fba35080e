"""Lesson 03's explorer: estimate every rule by IPS, and keep the one that looks best."""

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers._clinic import (
    DOCTOR,
    OPENING_SEED,
    RULES,
    clinic_of,
    own_estimates,
    rule_risks,
    sample,
)
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import ERM
from course_utils.plots.model_the_bias import Contest, ContestPlot
from course_utils.worlds import World

__all__ = ["explore_erm"]

_TRANSLATIONS = (-1.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)


def _contest(
    temperature: float,
    floor: float,
    preference: str,
    n: int,
    clip: float | None,
    translation: float,
    seed: int = OPENING_SEED,
    logger: OwnFunction | None = None,
    world: World | None = None,
    estimator: OwnFunction | None = None,
) -> Contest:
    log = sample(clinic_of(temperature, floor, preference, logger, world), n, seed)
    erm = ERM(RULES, clip=clip, translation=translation).fit(log)
    winner, risks, own = erm.best_index_, rule_risks(world), None
    if estimator:
        estimates = own_estimates(estimator, log)[:, 0]
        own = estimates, RULES[int(np.nanargmin(estimates))]
    best = RULES[int(risks.argmin())]
    return Contest(log, clip, erm.estimates_, risks, winner, RULES[winner], best, own)


explore_erm = Explorer(
    name="explore_erm",
    compute=_contest,
    plot=ContestPlot,
    rival_plot=ContestPlot,
    controls=[
        *DOCTOR,
        controls.log_size(),
        controls.slider("translation", "loss shift b", _TRANSLATIONS, 1.0),
        controls.clip(),
    ],
    presets={
        "Dodging the log": {"n": 200, "translation": 0.0},
        "Chasing luck": {},
        "Huge log": {"n": 50_000},
    },
    frames=[
        {
            "preference": ("sensible", "misguided"),
            "n": (200, 1000, 50_000),
            "translation": (0, 0.5, 1),
        },
        {"clip": (2, 5, 20), "translation": (0, 1), "n": (1000, 50_000)},
        {"temperature": (0.03, 0.3)},
        {"logs": 11},
    ],
    alt="Left: the estimates of 1,143 rules scatter around their true risks, and ERM picks the "
    "lowest point. Right: the picked rule drawn as a path through the logged patients, in which "
    "a few rare treatments carry large weights.",
)
