"""What `fit` says when its own log gives reason to doubt the policy that it returns."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._arrays import z_score
from .._checks import Array, warn
from ..estimators import importance_weights
from ..log import BanditLog
from ..objectives import ObjectiveFunction
from ..policies import Policy

_REMEDY = "Keep the logger unless fresh rows say otherwise (`compare_with_logger`)."


class FitWarning(UserWarning):
    """The fitted policy may be no good. `with quietly():` silences these warnings alone."""


@contextmanager
def quietly() -> Iterator[None]:
    """For a fit whose policy is not meant for use: a loss model, or one run among many."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        yield


def warn_unless_better(held_out: BanditLog, rho: Array) -> None:
    """Warn unless held-out rows favour a policy, which has these weights on them."""
    z, worth = _difference(held_out, rho)
    rows = f"the {len(held_out):,} rows that `fit` held out"
    if z > 1:
        _warn(f"This policy may be worse than the logger: it did worse on {rows}. {_REMEDY}")
    elif worth < min(50, len(held_out) / 10) and z > -3:
        _warn(
            f"This policy may be worse than the logger. It strays so far that {rows} count for "
            f"about {worth:.0f}, too few to judge it. {_REMEDY}"
        )
    elif z > -0.5:  # the best of many candidates looks a little better than it is
        _warn(f"This policy may be worse than the logger: {rows} show no clear gain. {_REMEDY}")


def warn_of_few_rows(log: BanditLog) -> None:
    """For a log too small to hold any rows out."""
    few = f"{len(log)} row(s) are too few" if log.n_units > 1 else "one unit is too little"
    _warn(
        f"This policy may be worse than the logger: {few} to choose its settings or to judge it. "
        "Log more rows."
    )


def warn_if_rarely_logged(log: BanditLog, model: Any) -> None:
    """Warn if a model's choices on its own log are mostly ones that the log barely shows."""
    if log.n_labels:  # any one label vector is rare, but a model learns from each of its labels
        return
    # Every action's model predicts every row, so a large log is judged on a sample.
    scored = log.n_allowed.mean() if log.n_action_features else len(np.unique(log.actions))
    log = log[:: max(1, len(log) // max(2000, int(2**24 // scored)))]
    if log.n_action_features:  # every row teaches the one model, which has more coefficients
        rho, rows = importance_weights(log, model), np.array(len(log) / log.n_action_features)
    else:
        chosen = model.predict(log)
        rho = (log.actions == chosen) / log.propensities
        rows = np.bincount(log.actions, minlength=log.n_actions)[chosen]
    z, worth = _difference(log, rho)
    # The logger seldom takes them in such contexts: a row on which it agrees stands for ρ contexts.
    rare = log.propensities < 0.25 / log.n_allowed
    unseen = rare.any() and rho[~rare].sum() < 0.4 * len(log) and (z > -3 or worth < 100)
    # Or a small log shows them under ten times for each coefficient of a linear model.
    needed = 10 * (1 + log.distinct[0].shape[1]) if len(log) < 1000 else 0
    if unseen or np.median(rows) < needed:
        _warn(
            "This policy may be worse than the logger. It mostly picks actions that the log barely "
            f"shows in such contexts, so its predicted losses are guesses. {_REMEDY}"
        )


def warn_if_flat(objective: ObjectiveFunction, log: BanditLog, *policies: Policy) -> None:
    """Warn if a user's objective, on the losses that it was given, has no slope at any policy."""
    feedback = log.losses, log.propensities
    if not any(np.any(objective(policy.log_prob(log), *feedback)[1]) for policy in policies):
        _warn(
            "Your objective's gradient was 0 throughout, so nothing was learned from it. It is "
            "given the losses shifted and rescaled: to give it the losses as logged, pass "
            "translation=0, standardize=False."
        )


def _difference(log: BanditLog, rho: Array) -> tuple[float, float]:
    """The policy's risk less the logger's, in standard errors, and the effective sample size."""
    terms = (rho - 1) * (log.losses - log.losses.mean())
    return z_score(log.totals(terms)), rho.sum() ** 2 / (rho @ rho or 1)


def _warn(message: str) -> None:
    warn(message, FitWarning)
