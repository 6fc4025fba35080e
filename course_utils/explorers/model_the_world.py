"""Lesson 02's explorer: fit a polynomial to each treatment's losses, and act on the lowest."""

from functools import lru_cache
from types import SimpleNamespace

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import ModelTheWorld, Polynomial, quietly
from course_utils.plots.clinic import SEVERITIES
from course_utils.plots.model_the_world import FitPlot
from course_utils.worlds import World


@lru_cache(maxsize=256)
def _endless_log(clinic: World, degree: int) -> tuple[np.ndarray, float]:
    """The limit of the fit: the true losses, weighted by how often the doctor takes each action."""
    X = clinic._population()[5::10]  # a tenth of the patients is plenty
    losses, weights = clinic._truth(X), clinic.logger(X)
    models = [Polynomial(degree).fit(X, losses[:, y], weights[:, y]) for y in range(3)]

    def act(contexts: np.ndarray) -> np.ndarray:
        return np.argmin([model.predict(contexts) for model in models], axis=0)

    return act(SEVERITIES[:, None]), clinic.risk(lambda contexts: np.eye(3)[act(contexts)])


def _fit(
    ward: Ward, n: int, degree: int, seed: int = 1, learner: OwnFunction | None = None
) -> SimpleNamespace:
    """A model fitted to a log, and to an endless one. Arrays have a row for each severity."""
    log, X = ward.sample(n, seed), SEVERITIES[:, None]
    with quietly():  # the picture shows what the warning would say
        model = ModelTheWorld(Polynomial(degree)).fit(log)
    limit_actions, limit_risk = _endless_log(ward.world, degree)
    policy = learner(log) if learner else None
    return SimpleNamespace(
        log=log,
        predicted=model.predict_losses(X),
        actions=model.predict(X),
        risk=ward.world.risk(model),
        limit_actions=limit_actions,
        limit_risk=limit_risk,
        doctor_risk=ward.doctor_risk,
        world=ward.world if ward.has_own_logger else None,  # the plot opens on the clinic
        own=(policy(X).argmax(axis=1), ward.world.risk(policy)) if policy else None,
    )


explore_model = Explorer(
    name="explore_model",
    compute=_fit,
    make_world=Ward,
    plot=FitPlot,
    rival_plot=FitPlot,
    controls=[
        *DOCTOR,
        controls.log_size(5000),
        controls.slider("degree", "polynomial degree", range(10), 1),
    ],
    presets={
        "Lines, huge log": {"n": 50_000},
        "Cubics, huge log": {"n": 50_000, "degree": 3},
        "Flexible, small log": {"n": 200, "degree": 7},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0, 0.1),
        "floor": (0, 0.01),
        "n": (200, 5000, 50_000),
        "degree": (1, 3, 7),
    },
    alt="Left: a fitted curve for each treatment follows the logged averages where the doctor "
    "uses it, and strays from the true curve elsewhere. Right: strips show which treatment each "
    "severity gets under the learned policy, under its limit, and under the best policy.",
)
