"""Lesson 08's explorer: a network trained on IPS or on SNIPS, in the world of rings."""

from types import SimpleNamespace

from course_utils.explorers import controls
from course_utils.explorers._own_function import OwnFunction, OwnObjective
from course_utils.explorers._plane import TRANSLATIONS, duel, rings_of, start_network
from course_utils.explorers.shell import Explorer
from course_utils.learners import BanditNet, train_batch
from course_utils.objectives import Objective
from course_utils.plots.banditnet import OutcomePlot
from course_utils.plots.duel import DuelPlot
from course_utils.plots.plane import judged
from course_utils.worlds.plane import Plane


def _train(
    plane: Plane,
    n: int,
    estimator: str,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 7,
    learner: OwnFunction | None = None,
    objective: OwnObjective | None = None,
) -> SimpleNamespace:
    log = plane.sample(n, seed)
    # Given an objective, BanditNet rescales and starts at the logger, with no other safeguard.
    net = BanditNet(
        l2_penalty=l2_penalty,
        hidden_layers=(16,),
        objective=Objective(estimator == "SNIPS", variance_penalty),
        solver="lbfgs",
        translation=translation,
        max_iter=60,
    ).fit(log)
    name = "SNIPS" if estimator == "SNIPS" else f"IPS, b = {translation:g}"
    if learner:
        return duel(plane, log, name, net, learner(log))
    if objective:
        objective.warn_of_wrong_gradient(log)
        # The user's objective sees the losses as logged, so λ2 is put into their units.
        own = start_network(log)
        train_batch(own, objective, log, l2_penalty * log.losses.std(), max_iter=60)
        return duel(plane, log, name, net, own)
    unpenalised = Objective(estimator == "SNIPS", translation=translation)
    estimate, _ = unpenalised(net.log_prob(log), log.losses, log.propensities)
    return judged(plane, log, net, estimator=estimator, estimate=estimate)


explore_banditnet = Explorer(
    name="explore_banditnet",
    compute=_train,
    make_world=rings_of,
    plot=OutcomePlot,
    rival_plot=DuelPlot,
    controls=[
        *controls.logging_policy(),
        controls.log_size(1000, (100, 200, 300, 500, 1000, 2000, 3000)),
        controls.choice("estimator", "train on", ("IPS", "SNIPS")),
        controls.translation(0.6, TRANSLATIONS),
        controls.variance_penalty(0.0),
        controls.l2_penalty(1e-4),
    ],
    presets={
        "Dodge the log": {"translation": 0.0},
        "Copy the log": {"translation": 2.0},
        "Self-normalise": {"estimator": "SNIPS", "translation": 2.0},
    },
    frames=[
        {
            "preference": ("sensible", "uniform"),
            "translation": (0, 0.6, 2),
            "variance_penalty": (0, 5),
        },
        {"translation": (0.2, 1)},
        {"estimator": ("SNIPS",), "translation": (0, 0.6, 2), "variance_penalty": (0, 5)},
        {"translation": (0,), "l2_penalty": (0.01, 0.1)},
        {"translation": (0, 0.6), "temperature": (0.5,), "logs": 3},
        {"translation": (0,), "preference": ("uniform",), "n": (100,), "logs": 3},
    ],
    alt="Left: the network's three regions roughly follow the dashed rings. Middle: its weights "
    "add up to a little over the logger's 1, and less of that lies on failures. Right: its true "
    "risk is well below the logger's and the greedy logger's, and its own estimate is lower still.",
    trains=True,
)
