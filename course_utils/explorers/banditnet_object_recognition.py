"""Lesson 09's explorer: BanditNet learns to read digits from being told "right" or "wrong"."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from sklearn.metrics import confusion_matrix

from course_utils._checks import Array
from course_utils.datasets.conversion import greedy_loss, make_log, train_logger
from course_utils.estimators import importance_weights
from course_utils.explorers import controls
from course_utils.explorers._quick_network import train_quickly
from course_utils.explorers.banditnet import DIGIT_LOGGER, DIGIT_TRAINING, digits
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_banditnet
from course_utils.log import BanditLog
from course_utils.plots.banditnet_object_recognition import RecognitionPlot


@cache
def _centred() -> tuple[Array, Array, Array, Array]:
    X, y, X_test, y_test = digits()[:4]
    return X - X.mean(axis=0), y, X_test - X.mean(axis=0), y_test


def _cross_entropy(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
    return -log_prob.mean(), np.full(len(log_prob), -1 / len(log_prob))


@cache
def _supervised_error() -> float:
    X, y, X_test, y_test = _centred()
    answers = BanditLog(X, y, np.zeros(len(y)), np.ones(len(y)))
    network = train_banditnet(answers, 0, 1e-4, [0], objective=_cross_entropy, learning_rate=0.02)
    return greedy_loss(network, X_test, y_test)


def _recognise(
    n_examples: int,
    temperature: float,
    n: int,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 13,  # a typical log
) -> SimpleNamespace:
    """Test errors, the network's mean weight on its log, and its answers to each true digit."""
    X, y, X_test, y_test = _centred()
    logger = train_logger(X, y, n_examples, temperature=temperature, random_state=seed)
    log = make_log(X, y, logger, n / len(y), seed)
    epochs = min(60, 30_000 // n)  # a long log needs fewer, which keeps a redraw quick
    network = train_quickly(log, variance_penalty, l2_penalty, translation, epochs, 0.02)
    errors = {
        "logger, greedy": greedy_loss(logger, X_test, y_test),
        "BanditNet": greedy_loss(network, X_test, y_test),
        "supervised": _supervised_error(),
    }
    return SimpleNamespace(
        errors=errors,
        mean_weight=importance_weights(log, network).mean(),
        answers=confusion_matrix(y_test, network.predict(X_test), normalize="true"),
    )


explore_digits = Explorer(
    name="explore_digits",
    compute=_recognise,
    plot=RecognitionPlot,
    controls=[
        *DIGIT_LOGGER,
        controls.log_size(3000, (100, 300, 1000, 3000, 10_000)),
        *DIGIT_TRAINING,
    ],
    presets={
        "No translation": {"translation": 0.0},
        "Too much translation": {"translation": 2.0},
        "Very poor logger": {"n_examples": 10},
    },
    frames={
        "n_examples": (10, 40),
        "temperature": (0.1, 1),
        "variance_penalty": (0, 50),
        "n": (100, 300, 1000, 3000, 10_000),
    },
    alt="Left: test errors of the greedy logger, of BanditNet and of the supervised network. "
    "BanditNet's is close to the supervised network's. Right: a table of true digits against "
    "BanditNet's answers, with nearly everything on the diagonal.",
    trains=True,
)
