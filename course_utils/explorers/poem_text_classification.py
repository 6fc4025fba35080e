"""Lesson 07's explorer: IPS alone and POEM learn the digits from verdicts that may be flipped."""

from dataclasses import replace
from functools import cache, lru_cache
from types import SimpleNamespace

from course_utils.datasets import Dataset, greedy_loss, load_dataset, make_log, train_logger
from course_utils.datasets.conversion import Logger
from course_utils.estimators import importance_weights
from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_poem
from course_utils.log import BanditLog
from course_utils.plots.poem_text_classification import ScoresPlot
from course_utils.policies import Policy


@cache
def _digits() -> tuple[Dataset, float]:
    """The data, and the test error of a model that saw every training label."""
    data = load_dataset("digits")
    supervised = train_logger(data.X_train, data.y_train, len(data.y_train))
    return data, greedy_loss(supervised, data.X_test, data.y_test)


@lru_cache(maxsize=32)
def _logger(n_examples: int, seed: int) -> Logger:
    data, _ = _digits()
    return train_logger(data.X_train, data.y_train, n_examples, random_state=seed)


@lru_cache(maxsize=4)
def _logged(
    n_examples: int, temperature: float, noise: float, n: int, seed: int
) -> tuple[Logger, BanditLog]:
    X, y = _digits()[0][:2]
    logger = replace(_logger(n_examples, seed), temperature=temperature)
    return logger, make_log(X, y, logger, n / len(y), seed, noise)


@lru_cache(maxsize=8)  # so that IPS alone is not trained again when λ1 moves
def _train(log: BanditLog, lambda1: float, lambda2: float) -> Policy:
    return train_poem(log, lambda1, lambda2, translation=1)


def _scores(
    n_examples: int,
    temperature: float,
    noise: float,
    n: int,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 3,
) -> SimpleNamespace:
    """Each policy's greedy test error, and the share of its weight that is on lucky rows."""
    data, supervised = _digits()
    logger, log = _logged(n_examples, temperature, noise, n, seed)
    lucky = (log.losses == 0) & (log.actions != data.y_train[log.context_ids])
    alone, poem = (_train(log, x, l2_penalty) for x in (0, variance_penalty))
    policies = {"logger": logger, "ips": alone, "poem": poem}
    weights = {name: importance_weights(log, policy) for name, policy in policies.items()}
    return SimpleNamespace(
        errors={name: greedy_loss(pi, data.X_test, data.y_test) for name, pi in policies.items()},
        lucky_shares={name: rho[lucky].sum() / rho.sum() for name, rho in weights.items()},
        supervised=supervised,
    )


explore_labels = Explorer(
    name="explore_labels",
    compute=_scores,
    plot=ScoresPlot,
    controls=[
        controls.slider("n_examples", "logger's examples", (5, 10, 20, 50, 100, 300, 1000), 50),
        controls.temperature(0.5, (0.1, 0.2, 0.5, 1.0, 2.0, 5.0)),
        controls.slider("noise", "noise", (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4), 0.1),
        controls.log_size(2694, (100, 300, 1000, 2694, 10_000, 20_000)),  # 2,694 is two passes
        controls.variance_penalty(5.0, (0.0, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)),
        controls.l2_penalty(1e-4, (0.0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1)),
    ],
    presets={
        "No noise": {"noise": 0.0},
        "Weak logger, long log": {"n_examples": 10, "n": 20_000},
        "Good logger, short log": {"n_examples": 300, "n": 300},
    },
    frames={
        "n_examples": (10, 50, 300),
        "variance_penalty": (2, 5),
        "n": (300, 2694, 20_000),
        "noise": (0, 0.1, 0.25),
    },
    alt="Left: the test errors of the greedy logger, IPS alone and POEM, beside the supervised "
    "model's. Right: the share of each policy's weight that is on lucky rows. With noisy feedback "
    "that share is large for IPS alone and small for POEM, whose error is then the lower.",
    trains=True,
)
