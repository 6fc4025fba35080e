"""Choose settings such as λ1 and λ2 on held-out rows of the log, with no labels and no truth."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from .._checks import Array, check_clip, check_number
from .._targets import logged_proba
from ..estimators import snips
from ..log import BanditLog, check_log
from . import cautions

Settings: TypeAlias = dict[str, Any]
Choice: TypeAlias = tuple[Settings, list[Settings]]  # the winner, and every candidate's score
ROWS_TO_SEARCH = 40  # a smaller log cannot spare rows to choose settings on


@dataclass(frozen=True)
class Selection:
    """The learner refitted on the whole log, its settings, and every candidate's score."""

    learner: Any
    settings: dict[str, Any]
    table: list[dict[str, Any]]  # a candidate's settings, "score" and "mean_weight"


def held_out_score(
    log: BanditLog, target: Any, caution: float = 1.0, clip: float | None = None
) -> float:
    """A pessimistic estimate of the risk: SNIPS plus `caution` standard errors. Lower is better.

    SNIPS alone is fooled by a policy that matches only a few lucky rows, so this also charges
    for a tiny effective sample and for a mean weight that falls clearly short of 1.
    `clip` caps the weights in SNIPS, which steadies a choice among very sharp policies.
    """
    check_number("caution", caution, 0)
    check_clip(clip)
    proba = logged_proba(log, target)
    if not proba.any():
        return np.inf
    capped = proba if clip is None else np.minimum(proba, clip * log.propensities)
    estimate, spread = snips(log, capped), log.losses.std()
    if len(log) == 1:
        return estimate.value
    # With one effective row the standard error is 0; the losses' own spread is nearer the truth.
    std_error = np.hypot(estimate.std_error, spread / estimate.effective_sample_size)
    # Missing weight is probability on actions that the log does not show. Assume they are bad.
    rho = proba / log.propensities
    missing = max(0.0, 1 - rho.mean() - 2 * rho.std() / np.sqrt(len(log)))
    bad = max(estimate.value, log.losses.mean() + spread)
    return float((1 - missing) * estimate.value + missing * bad + caution * std_error)


def select(
    learner: Any,
    grid: Mapping[str, Sequence[Any]],
    log: BanditLog,
    *,
    held_out: float = 0.25,
    caution: float = 1.0,
    random_state: int | None = 0,
) -> Selection:
    """Try every combination in `grid` on part of the log, and keep the best `held_out_score`.

    Example: `select(CRM(H), {"variance_penalty": [0, 1, 2]}, log).learner`.
    """
    check_log(log)
    train, validation = log.split(held_out, random_state)
    settings, table = search(
        lambda each: clone(learner).set_params(**each).fit(train), grid, validation, caution
    )
    return Selection(clone(learner).set_params(**settings).fit(log), settings, table)


def search(
    fit: Callable[[Settings], Any],
    grid: Mapping[str, Sequence[Any]],
    validation: BanditLog,
    caution: float = 1.0,
    clip: float | None = None,
) -> Choice:
    """The best settings in `grid` (the first, if tied), and the table of all their scores."""
    candidates, table = list(ParameterGrid(grid)), []
    for settings in candidates:
        with cautions.quietly():  # most candidates are meant to lose
            proba = logged_proba(validation, fit(settings))
        score = held_out_score(validation, proba, caution, clip)
        rho = proba / validation.propensities
        table.append(settings | {"score": score, "mean_weight": float(rho.mean())})
    scores = np.array([row["score"] for row in table])
    tied = np.isclose(scores, scores.min(), rtol=1e-12, atol=0)  # rounding must not decide
    return candidates[tied.argmax()], table


class Search:
    """The settings to try, and the log split to judge them. `auto` says what "auto" stands for."""

    def __init__(
        self, learner: Any, auto: dict[str, list[float]], log: BanditLog, held_out: float = 0.25
    ) -> None:
        self.grid = {name: _values(name, getattr(learner, name), auto[name]) for name in auto}
        self.middle = {name: values[len(values) // 2] for name, values in self.grid.items()}
        self.size = len(ParameterGrid(self.grid)) if len(log) >= ROWS_TO_SEARCH else 1
        self.train = self.held_out = log
        if self.size > 1:
            self.train, self.held_out = log.split(held_out, learner.random_state)

    def choose(self, fit: Callable[[Settings], Any], **scoring: float) -> Choice:
        """As `search`. With nothing to choose, or too few rows, it fits nothing.

        It warns if the held-out rows do not favour even the winner over the logger.
        """
        candidates = list(ParameterGrid(self.grid))
        if self.size == 1:
            if len(candidates) > 1:
                cautions.warn_of_few_rows(self.train)
            return self.middle, []
        probas = []

        def remember(settings: Settings) -> Array:
            probas.append(logged_proba(self.held_out, fit(settings)))
            return probas[-1]

        best, table = search(remember, self.grid, self.held_out, **scoring)
        cautions.warn_unless_better(self.held_out, probas[candidates.index(best)])
        return best, table


def _values(name: str, value: Any, auto: list[float]) -> list[float]:
    values = auto if isinstance(value, str) and value == "auto" else np.ravel(value).tolist()
    for each in values or [value]:
        check_number(name, each, {"translation": -np.inf, "temperature": 1e-6}.get(name, 0))
    return values


def with_settings(learner: Any, settings: Settings) -> Any:
    """A copy of the learner with these settings fixed."""
    candidate = copy.copy(learner)
    vars(candidate).update(settings)
    return candidate
