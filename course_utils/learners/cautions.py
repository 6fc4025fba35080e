"""What `fit` says when its own log gives reason to doubt the policy that it returns."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .._checks import Array
from ..log import BanditLog

__all__ = ["FitWarning", "quietly", "warn_if_rarely_logged"]


class FitWarning(UserWarning):
    """The fitted policy may be no good. `with quietly():` silences these warnings alone."""


@contextmanager
def quietly() -> Iterator[None]:
    """For a fit whose policy is not meant for use: a loss model, or one run among many."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        yield


def warn_if_rarely_logged(log: BanditLog, chosen_actions: Array) -> None:
    """Warn if a model's choices, one for each row of the log, are mostly ones it barely shows."""
    if log.n_labels:  # any one label vector is rare, but a model learns from each of its labels
        return
    rare = min(0.1 / log.n_actions, 50 / len(log))
    # A row on which the logger made the same choice stands for 1 / p contexts.
    seen = (log.actions == chosen_actions) & (log.propensities >= rare)
    unseen = 1 - np.sum(1 / log.propensities[seen]) / len(log)
    if unseen > 0.5 and log.propensities.min() < rare:
        _warn(
            f"This policy may be worse than the logger. In about {unseen:.0%} of the contexts it "
            "picks an action that the log barely shows there, so its predicted loss is a guess."
        )


def _warn(message: str) -> None:
    """Point at the user's own line, however deep in the package the doubt arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("course_utils."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, FitWarning, stacklevel=level)
