"""Turn a labelled dataset into a log, and score a policy against the labels.

Labels `y` are (n,) classes from 0, with the 0/1 loss, or (n, labels) of 0/1, with the Hamming
loss: the number of wrong labels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from .._arrays import as_features
from .._checks import (
    Array,
    as_contexts,
    as_numbers,
    check_count,
    check_number,
    require,
)
from ..log import BanditLog


@dataclass(frozen=True)
class Logger:
    """A logging policy made by `train_logger`. `dataclasses.replace` changes its randomness."""

    models: list[Any]  # one classifier, or one a label; None where the examples held one class
    rates: Array  # smoothed frequencies in the examples, for what no classifier covers
    label_vectors: bool
    temperature: float = 1.0
    exploration: float = 0.0

    def __post_init__(self) -> None:
        check_number("temperature", self.temperature, 1e-6)
        check_number("exploration", self.exploration, 0, 1)

    def predict_proba(self, contexts: Any) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals."""
        X = as_features(as_contexts(contexts))
        proba = np.tile(self.rates, (X.shape[0], 1))
        for j, model in enumerate(self.models):
            if model is not None and self.label_vectors:
                proba[:, j] = model.predict_proba(X)[:, 1]
            elif model is not None:
                proba[:, model.classes_] = model.predict_proba(X)
        proba = np.clip(proba, 1e-15, 1 - 1e-15)
        if self.label_vectors:
            proba, uniform = expit(logit(proba) / self.temperature), 0.5
        else:
            proba, uniform = softmax(np.log(proba) / self.temperature, axis=1), 1 / len(self.rates)
        return (1 - self.exploration) * proba + self.exploration * uniform

    def predict(self, contexts: Any) -> Array:
        """The most probable action for each context: the greedy logger."""
        proba = self.predict_proba(contexts)
        return (proba > 0.5).astype(int) if self.label_vectors else proba.argmax(axis=1)


def train_logger(
    X: Any,
    y: Any,
    n_examples: int | None = None,
    *,
    temperature: float = 1.0,
    exploration: float = 0.0,
    classifier: Any = None,
    random_state: int | None = 0,
) -> Logger:
    """Fit an imperfect policy on a few labelled examples, to stand for the system in use.

    Args:
        n_examples: the logger's quality: how many labels it sees. The default is 5% of them.
        temperature: its randomness. Scores are divided by this, so near 0 it is greedy.
        exploration: the chance that an action (or each label) is drawn uniformly instead.
        classifier: any scikit-learn classifier. The default is logistic regression.
    """
    X, y = as_contexts(X), _labels(X, y)
    n_examples = max(1, round(0.05 * len(y))) if n_examples is None else n_examples
    check_count("n_examples", n_examples)
    check_number("n_examples", n_examples, 1, len(y))
    if classifier is None:
        classifier = make_pipeline(MaxAbsScaler(), LogisticRegression(max_iter=1000))
    rows = np.random.default_rng(random_state).permutation(len(y))[:n_examples]
    seen_X, seen_y = as_features(X[rows]), y[rows]
    models = [
        clone(classifier).fit(seen_X, column) if np.ptp(column) > 0 else None
        for column in seen_y.reshape(n_examples, -1).T
    ]
    if y.ndim == 2:
        rates = (seen_y.sum(axis=0) + 1) / (n_examples + 2)
    else:
        rates = (np.bincount(seen_y, minlength=y.max() + 1) + 1) / (n_examples + y.max() + 1)
    return Logger(models, rates, y.ndim == 2, temperature, exploration)


def make_log(
    X: Any,
    y: Any,
    logger: Any,
    passes: float = 1,
    random_state: int | None = 0,
    noise: float = 0.0,
) -> BanditLog:
    """Show each example to `logger` `passes` times, and keep only the loss of what it chose.

    `logger` has `predict_proba`, or is those probabilities. `noise` is the chance that a verdict
    of right or wrong is flipped; a label vector gets a verdict for each label. With one seed, a
    shorter log is the start of a longer one, and more noise keeps the actions and adds flips.
    `y[log.context_ids]` gives each row's true answer.
    """
    y = _labels(X, y)
    check_number("passes", passes, 1 / len(y))
    check_number("noise", noise, 0, 1)
    proba = _proba(logger, X, y)
    # Not the stream that picked the logger's examples, or a short log would hold only those.
    rng, noise_rng = np.random.default_rng(random_state).spawn(2)
    ids = np.resize(rng.permutation(len(y)), round(passes * len(y)))
    proba = proba[ids]
    if y.ndim == 2:
        actions: np.ndarray = rng.random(proba.shape) < proba
        propensities = np.where(actions, proba, 1 - proba).prod(axis=1)
    else:
        cumulative = proba.cumsum(axis=1)
        actions = (cumulative <= rng.random((len(ids), 1)) * cumulative[:, -1:]).sum(axis=1)
        propensities = proba[np.arange(len(ids)), actions]
    losses = _losses(actions, y[ids], flipped=noise_rng.random(actions.shape) < noise)
    return BanditLog(X, actions, losses, propensities, proba.shape[1], context_ids=ids)


def expected_loss(policy: Any, X: Any, y: Any) -> float:
    """The mean loss when actions are drawn from `policy`, or from these probabilities."""
    y = _labels(X, y)
    proba = _proba(policy, X, y)
    if y.ndim == 2:
        return float(np.abs(proba - y).sum(axis=1).mean())
    return float(1 - proba[np.arange(len(y)), y].mean())


def greedy_loss(policy: Any, X: Any, y: Any) -> float:
    """The mean loss when `policy` always takes its most probable action."""
    y = _labels(X, y)
    if hasattr(policy, "predict"):
        return float(_losses(policy.predict(X), y).mean())
    proba = _proba(policy, X, y)
    return float(_losses(proba > 0.5 if y.ndim == 2 else proba.argmax(axis=1), y).mean())


def _losses(actions: Array, y: Array, flipped: Array | bool = False) -> Array:
    return ((actions != y) ^ flipped).reshape(len(y), -1).sum(axis=1)


def _labels(X: Any, y: Any) -> Array:
    y, n = as_numbers(y, "y"), np.shape(X)[0]
    if len(y) != n or n == 0:
        raise ValueError(f"y: {len(y)} rows, and X has {n}. Give one or more labelled examples.")
    if y.ndim == 2:
        require((y == 0) | (y == 1), y, "y", "A label vector holds only 0 and 1.")
    require((y >= 0) & (y % 1 == 0), y, "y", "Number the classes from 0, as LabelEncoder does.")
    return y.astype(int)


def _proba(policy: Any, X: Any, y: Array) -> Array:
    proba = policy.predict_proba(X) if hasattr(policy, "predict_proba") else policy
    proba = as_numbers(proba, "probabilities").astype(float)
    covers_classes = proba.ndim == 2 and len(proba) == len(y) and proba.shape[1] > y.max()
    if not (proba.shape == y.shape if y.ndim == 2 else covers_classes):
        raise ValueError(
            f"probabilities: shape {proba.shape}. Give a row for each of the {len(y)} examples, "
            "and a column for each class or label."
        )
    remedy = "Give probabilities from 0 to 1, which add up to 1 over the classes."
    require((proba >= 0) & (proba <= 1 + 1e-9), proba, "probabilities", remedy)
    if y.ndim == 1:
        require(np.abs(proba.sum(axis=1) - 1) < 1e-4, proba, "probabilities", remedy)
    return proba
