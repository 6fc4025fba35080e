"""Lesson 07's explorer: POEM learns four labels a digit from the number of wrong ones alone."""

from dataclasses import replace
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from course_utils.datasets import Dataset, load_dataset
from course_utils.datasets.conversion import (
    Logger,
    expected_loss,
    greedy_loss,
    make_log,
    train_logger,
)
from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import POEM
from course_utils.learners.safeguards import OFF
from course_utils.plots.poem_text_classification import ScoresPlot

_RECIPES: dict[str, dict[str, Any]] = {
    "safeguarded": {},
    "plain, b = 4": OFF | {"translation": 4},
    "plain, b = 0": dict(OFF),
}


@cache
def _digits() -> tuple[Dataset, float]:
    """The data, and the test loss of a model that saw every training label."""
    data = load_dataset("digits-multilabel")
    supervised = train_logger(data.X_train, data.y_train, len(data.y_train))
    return data, greedy_loss(supervised, data.X_test, data.y_test)


@lru_cache(maxsize=32)
def _logger(n_examples: int, seed: int) -> Logger:
    data, _ = _digits()
    return train_logger(data.X_train, data.y_train, n_examples, random_state=seed)


def _scores(
    n_examples: int,
    temperature: float,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    recipe: str,
    seed: int,
) -> SimpleNamespace:
    """Hamming losses on the test set as (expected, greedy), and how often each label is given."""
    data, supervised = _digits()
    logger = replace(_logger(n_examples, seed), temperature=temperature)
    log = make_log(data.X_train, data.y_train, logger, n / len(data.y_train), seed)
    poem = POEM(variance_penalty, l2_penalty, **_RECIPES[recipe]).fit(log)
    before, after = logger.predict_proba(data.X_test), poem.predict_proba(data.X_test)
    test = data.X_test, data.y_test
    return SimpleNamespace(
        labels=data.labels,
        logger=(expected_loss(before, *test), greedy_loss(before, *test)),
        poem=(expected_loss(after, *test), greedy_loss(after, *test)),
        supervised=supervised,
        true_rates=data.y_test.mean(axis=0),
        poem_rates=after.mean(axis=0),
    )


explore_labels = Explorer(
    name="explore_labels",
    compute=_scores,
    plot=ScoresPlot,
    controls=[
        controls.slider("n_examples", "logger's examples", (5, 10, 30, 100, 300, 1000), 30),
        controls.temperature(1.0, (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0)),
        controls.log_size(3000, (100, 300, 1000, 3000, 10_000, 20_000)),
        controls.variance_penalty(1.0, (0.0, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)),
        controls.l2_penalty(1e-5, (0.0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1)),
        controls.choice("recipe", "training recipe", _RECIPES),
    ],
    presets={
        "Bad logger, long log": {"n_examples": 5, "n": 20_000},
        "Good logger, short log": {"n_examples": 300, "n": 300},
        "Unshifted losses": {"recipe": "plain, b = 0"},
    },
    frames=[
        {"n_examples": (5, 30, 300), "n": (300, 3000), "l2_penalty": (1e-5, 0.1)},
        {"n": (20_000,), "n_examples": (5, 30, 300)},
        {"temperature": (0.1, 0.5, 2, 5)},
        {"variance_penalty": (0, 5, 50)},
        {"l2_penalty": (0, 1e-3)},
        {"recipe": ("plain, b = 4",), "logs": 3},
    ],
    alt="Left: bars of test loss. POEM's is about a third of the logger's, below the greedy "
    "logger's and a little above the supervised model's. Right: POEM gives each of the four labels "
    "at about its true rate.",
    trains=True,
)
