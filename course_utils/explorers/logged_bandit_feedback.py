"""Lesson 01's explorers: what a log hides, and how IPS makes up for it."""

from types import SimpleNamespace

import numpy as np

from course_utils.estimators import ips
from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, Ward, own_estimates
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.plots.logged_bandit_feedback import PATIENTS, EstimatesPlot, OutcomesPlot


def _outcomes(ward: Ward, seed: int = 1) -> SimpleNamespace:
    """A few patients, mildest first: every loss they could have had, and the one they did."""
    log = ward.world.sample(25 * PATIENTS, seed)
    rows = log.contexts[:, 0].argsort()[12::25]  # a spread of patients, from mild to severe
    return SimpleNamespace(
        severities=log.contexts[rows, 0],
        potential_losses=ward.world.potential_losses(len(log), seed)[rows],
        probabilities=ward.world.logger(log.contexts[rows]),
        actions=log.actions[rows],
    )


def _estimates(
    ward: Ward, n: int, seed: int = 13, estimator: OwnFunction | None = None
) -> SimpleNamespace:
    """For each of the policies "always rest", "always drug" and "always surgery"."""
    log = ward.sample(n, seed)
    treated = [log.actions == y for y in range(3)]
    return SimpleNamespace(
        log=log,
        risks=ward.risks[:3],
        averages=np.array([log.losses[rows].mean() if rows.any() else np.nan for rows in treated]),
        ips=[ips(log, 1.0 * rows) for rows in treated],
        own=own_estimates(estimator, log, 3) if estimator else None,
        logger_risk=ward.doctor_risk if ward.has_own_logger else None,
    )


explore_outcomes = Explorer(
    name="explore_outcomes",
    compute=_outcomes,
    make_world=Ward,
    plot=OutcomesPlot,
    controls=DOCTOR,
    presets={
        "The usual doctor": {},
        "Randomised trial": {"preference": "uniform"},
        "Never explores": {"temperature": 0.0, "floor": 0.0},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0, 0.1, 0.5),
        "floor": (0, 0.01, 0.1),
    },
    alt="Eight patients, one a row. A full table gives each one's loss under all three "
    "treatments. Bars give the doctor's probabilities. In the logged table only the treatment "
    "given has a loss, and the other two entries of each row are question marks.",
)

explore_ips = Explorer(
    name="explore_ips",
    compute=_estimates,
    make_world=Ward,
    plot=EstimatesPlot,
    rival_plot=EstimatesPlot,
    controls=[*DOCTOR, controls.log_size()],
    presets={
        "The usual doctor": {},
        "Randomised trial": {"preference": "uniform"},
        "No overlap": {"temperature": 0.0, "floor": 0.0, "n": 50_000},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0, 0.1, 1),
        "floor": (0, 0.01, 0.1),
        "n": (200, 1000, 50_000),
    },
    alt="Left: logged patients by severity and treatment, with rare choices drawn as large dots. "
    "Right: for each treatment, its true risk, the plain average and IPS with an interval. "
    "Under the usual doctor, the plain average for rest is far below the truth.",
)
