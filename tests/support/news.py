"""Logs in which each row offers a few candidates that no other row does."""

import numpy as np

from course_utils import BanditLog
from course_utils._arrays import logistic, softmax


def news(n, seed, effect=1.0, sharpness=0.5, most=6, **more):
    """A log, and each candidate's true loss. A reader clicks on what is like her."""
    rng = np.random.default_rng(seed)
    X, F = rng.normal(size=(n, 3)), rng.normal(size=(n, most, 3))
    allowed = np.arange(most) < rng.integers(2, most + 1, (n, 1))
    truth = 1 - logistic(effect * np.einsum("nd,nad->na", X, F) - 1)
    proba = softmax(np.where(allowed, sharpness * np.tanh(F[:, :, 0]), -np.inf))
    y, rows = (proba.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1), np.arange(n)
    losses = rng.random(n) < truth[rows, y]
    log = BanditLog(X, y, losses, proba[rows, y], allowed=allowed, action_features=F, **more)
    return log, truth


def masked(n, seed, effect=1.0, n_actions=5, **more):
    """A log in which each of a few fixed actions is out of stock half of the time."""
    rng = np.random.default_rng(seed)
    X, allowed = rng.normal(size=(n, 3)), rng.random((n, n_actions)) < 0.5
    allowed[np.arange(n), rng.integers(n_actions, size=n)] = True
    tastes = np.random.default_rng(0).normal(size=(3, n_actions))
    truth = 1 - logistic(effect * X @ tastes - 1)
    proba = softmax(np.where(allowed, np.linspace(0, 1, n_actions), -np.inf))
    y, rows = (proba.cumsum(axis=1) < rng.random((n, 1))).sum(axis=1), np.arange(n)
    losses = rng.random(n) < truth[rows, y]
    return BanditLog(X, y, losses, proba[rows, y], allowed=allowed, **more), truth


def remade(log, **changes):
    names = "contexts", "actions", "losses", "propensities", "allowed", "action_features"
    return BanditLog(**{name: getattr(log, name) for name in names} | changes)


def risk(policy, log, truth):
    return truth[np.arange(len(log)), policy.predict(log)].mean()
