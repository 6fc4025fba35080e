"""Lesson 09's explorer: BanditNet learns to read digits from being told "right" or "wrong"."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from sklearn.metrics import confusion_matrix

from course_utils._checks import Array
from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import expected_loss, greedy_loss, make_log, train_logger
from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import BanditNet
from course_utils.log import BanditLog
from course_utils.plots.banditnet_object_recognition import RecognitionPlot

_digits = cache(lambda: load_dataset("digits"))


def _network(n: int, **settings: object) -> BanditNet:
    """About 300 steps however long the log, so that a redraw always takes the same time."""
    epochs = max(1, 300 * 128 // max(n, 128))
    net = BanditNet(hidden_layers=(32,), start="zero", epochs=epochs, learning_rate=0.02)
    return net.set_params(**settings)


def _cross_entropy(log_prob: Array, losses: Array, propensities: Array) -> tuple[float, Array]:
    return -log_prob.mean(), np.full(len(log_prob), -1 / len(log_prob))


@cache
def _supervised_error() -> float:
    data = _digits()
    n = len(data.y_train)
    answers = BanditLog(data.X_train, data.y_train, np.zeros(n), np.ones(n))
    net = _network(n, l2_penalty=1e-4, objective=_cross_entropy, translation=0)
    return greedy_loss(net.fit(answers), data.X_test, data.y_test)


def _recognise(
    n_examples: int,
    temperature: float,
    n: int,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 8,  # a typical log
) -> SimpleNamespace:
    """Test errors, the network's mean weight on its log, and its answers to each true digit."""
    data = _digits()
    X, y, test = data.X_train, data.y_train, (data.X_test, data.y_test)
    logger = train_logger(X, y, n_examples, temperature=temperature, random_state=seed)
    log = make_log(X, y, logger, n / len(y), seed)
    net = _network(
        n, variance_penalty=variance_penalty, l2_penalty=l2_penalty, translation=translation
    ).fit(log)
    errors = {
        "logger": expected_loss(logger, *test),
        "logger, greedy": greedy_loss(logger, *test),
        "BanditNet": greedy_loss(net, *test),
        "supervised": _supervised_error(),
    }
    answers = confusion_matrix(data.y_test, net.predict(data.X_test), normalize="true")
    return SimpleNamespace(errors=errors, mean_weight=net.mean_weight_, answers=answers)


explore_digits = Explorer(
    name="explore_digits",
    compute=_recognise,
    plot=RecognitionPlot,
    controls=[
        controls.slider("n_examples", "logger's examples", (10, 20, 50, 100, 300, 1000), 50),
        controls.temperature(1.0, (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0)),
        controls.log_size(3000, (100, 300, 1000, 3000, 10_000)),
        controls.translation(0.8, (0.0, 0.1, 0.3, 0.5, 0.8, 1.0, 1.2, 1.5, 2.0)),
        controls.variance_penalty(0.0, (0.0, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)),
        controls.l2_penalty(1e-4),
    ],
    presets={
        "No translation": {"translation": 0.0},
        "Too much translation": {"translation": 2.0},
        "Very poor logger": {"n_examples": 10},
    },
    frames=[
        {"n_examples": (10, 50), "translation": (0, 0.8, 2), "variance_penalty": (0, 50)},
        {"translation": (0.1, 0.3, 0.5, 1, 1.2, 1.5)},
        {"n": (100, 300, 1000, 10_000)},
        {"variance_penalty": (2,)},
        {"l2_penalty": (0.01, 0.1)},
    ],
    alt="Left: bars of test error. BanditNet's is far below the logger's, sampled or greedy, and "
    "close to the supervised network's. Right: a table of true digits against BanditNet's answers, "
    "with nearly everything on the diagonal.",
    trains=True,
)
