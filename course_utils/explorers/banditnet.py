"""Lesson 08's explorer on the digits, and a network on the rings for its further notebooks."""

import copy
from functools import cache, lru_cache
from types import SimpleNamespace

from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import greedy_loss, make_log, train_logger
from course_utils.estimators import importance_weights
from course_utils.explorers import controls
from course_utils.explorers._own_function import OwnFunction, OwnObjective
from course_utils.explorers._plane import TRANSLATIONS, duel, log_and_network, rings_of
from course_utils.explorers._quick_network import train_quickly
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_batch
from course_utils.log import BanditLog
from course_utils.objectives import Objective, ObjectiveFunction
from course_utils.plots.banditnet import OutcomePlot, TranslationPlot
from course_utils.plots.duel import DuelPlot
from course_utils.plots.plane import judged
from course_utils.policies import Policy
from course_utils.worlds.plane import Plane

digits = cache(lambda: load_dataset("digits"))
DIGIT_LOGGER = (
    controls.slider("n_examples", "logger's examples", (10, 20, 40, 100, 300), 40),
    controls.temperature(1.0, (0.1, 0.2, 0.5, 1.0, 2.0, 5.0)),
)
DIGIT_TRAINING = (
    controls.translation(0.8, (0.0, 0.3, 0.5, 0.8, 1.0, 1.5, 2.0)),
    controls.variance_penalty(0.0, (0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)),
    controls.l2_penalty(),
)


@lru_cache(maxsize=2)
def _logged(n_examples: int, temperature: float, seed: int) -> tuple[BanditLog, float]:
    X, y, *test = digits()[:4]
    logger = train_logger(X, y, n_examples, temperature=temperature, random_state=seed)
    return make_log(X, y, logger, 3, seed), greedy_loss(logger, *test)


@lru_cache(maxsize=16)  # so that the network with b = 0 is not trained again when b moves
def _on_digits(
    n_examples: int, temperature: float, seed: int, lambda1: float, lambda2: float, b: float
) -> SimpleNamespace:
    log, logger_error = _logged(n_examples, temperature, seed)
    network = train_quickly(log, lambda1, lambda2, b, epochs=16, by_context=True)
    return SimpleNamespace(
        b=b,
        losses=log.losses,
        weights=importance_weights(log, network),
        error=greedy_loss(network, *digits()[2:4]),
        logger_error=logger_error,
    )


def _translate(
    n_examples: int,
    temperature: float,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 4,  # a typical log
) -> list[SimpleNamespace]:
    """Two networks that differ in b alone: the first has none."""
    shared = n_examples, temperature, seed, variance_penalty, l2_penalty
    return [_on_digits(*shared, b) for b in (0, translation)]


explore_translation = Explorer(
    name="explore_translation",
    compute=_translate,
    plot=TranslationPlot,
    controls=[*DIGIT_LOGGER, *DIGIT_TRAINING],
    presets={"Too much translation": {"translation": 2.0}, "Very poor logger": {"n_examples": 10}},
    frames={
        "n_examples": (10, 40),
        "temperature": (0.5, 1, 2, 5),
        "variance_penalty": (0, 10),
        "translation": (0.8, 2),
        "l2_penalty": (1e-4, 0.01),
    },
    alt="Left: test errors of the greedy logger, of a network with no translation, and of "
    "BanditNet, whose error is far the lowest at a good b. Right: their mean weights. With no "
    "translation it is well below 1, and at a good b it is near 1.",
    trains=True,
)


def _train(
    plane: Plane,
    n: int,
    estimator: str,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 19,
    learner: OwnFunction | None = None,
    objective: OwnObjective | None = None,
) -> SimpleNamespace:
    def train(objective: ObjectiveFunction) -> Policy:
        train_batch(network := copy.copy(start), objective, log, l2_penalty, max_iter=60)
        return network

    (log, start), is_snips = log_and_network(plane, n, seed), estimator == "SNIPS"
    net = train(Objective(is_snips, variance_penalty, translation=translation))
    name = "SNIPS" if is_snips else f"IPS, b = {translation:g}"
    if learner:
        return duel(plane, log, name, net, learner(log))
    if objective:
        objective.warn_of_wrong_gradient(log)
        return duel(plane, log, name, net, train(objective))
    unpenalised = Objective(is_snips, translation=translation)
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
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "variance_penalty": (0, 5),
        "estimator": ("IPS", "SNIPS"),
        "translation": (0, 0.6, 2),
    },
    alt="Left: the network's three regions, with the best policy's rings dashed. Middle: its mean "
    "weight beside the logger's, each split into rows with a loss of 0 and of 1. Right: its "
    "estimated and true risks, beside the logger's and the greedy logger's.",
    trains=True,
)
