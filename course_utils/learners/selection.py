"""Choose settings such as λ1, λ2 and b on held-out rows of the log, with no labels and no truth."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from .._checks import Array, check_clip, check_number
from ..estimators import importance_weights, std_error
from ..log import BanditLog, check_log
from .cautions import quietly

Settings: TypeAlias = dict[str, Any]
Grid: TypeAlias = Mapping[str, Sequence[Any]]  # the values to try for each setting


class Trial(NamedTuple):
    settings: Settings
    policy: Any  # or whatever else `train` returned
    score: float


def search(
    train: Callable[..., Any], grid: Grid, judge: Callable[[Any], float]
) -> tuple[Trial, list[Trial]]:
    """Train with every combination in `grid`: the trial that `judge` scores lowest, and all."""
    trials = []
    for settings in ParameterGrid(grid):
        policy = train(**settings)
        trials.append(Trial(settings, policy, judge(policy)))
    scores = np.array([trial.score for trial in trials])
    tied = np.isclose(scores, scores.min(), rtol=1e-12, atol=0)  # rounding must not decide
    return trials[tied.argmax()], trials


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
    return _score(log, importance_weights(log, target), caution, clip)


def _score(log: BanditLog, rho: Array, caution: float = 1.0, clip: float | None = None) -> float:
    if not rho.any():
        return np.inf
    capped, spread = np.minimum(rho, clip or np.inf), log.losses.std()
    share = capped / capped.sum()
    snips = share @ log.losses
    errors, shares = log.totals((log.losses - snips) * share), log.totals(share)
    # With one effective row the standard error is 0; the losses' own spread is nearer the truth.
    margin = np.hypot(np.linalg.norm(errors), spread * (shares @ shares))
    # Missing weight is probability on actions that the log does not show. Assume they are bad.
    missing = max(0.0, 1 - rho.mean() - 2 * std_error(log, rho))
    bad = max(snips, log.losses.mean() + spread)
    return float((1 - missing) * snips + missing * bad + caution * margin)


def cautious_search(
    train: Callable[..., Any], grid: Grid, held_out: BanditLog, **scoring: Any
) -> tuple[Settings, Array, list[Settings]]:
    """`search` by `held_out_score`: the best settings, their weights ρ, and a table of all."""
    best, trials = search(
        lambda **settings: importance_weights(held_out, train(**settings)),
        grid,
        judge=lambda rho: _score(held_out, rho, **scoring),
    )
    table = [
        each | {"score": score, "mean_weight": float(rho.mean())} for each, rho, score in trials
    ]
    return best.settings, best.policy, table


@dataclass(frozen=True)
class Selection:
    """The learner refitted on the whole log, its settings, and every candidate's score."""

    learner: Any
    settings: Settings
    table: list[Settings]  # a candidate's settings, "score" and "mean_weight"


def select(
    learner: Any,
    grid: Grid,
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
    check_number("caution", caution, 0)
    rows, others = log.split(held_out, random_state)

    def train(**settings: Any) -> Any:
        with quietly():  # most candidates are meant to lose
            return clone(learner).set_params(**settings).fit(rows)

    settings, _, table = cautious_search(train, grid, others, caution=caution)
    return Selection(clone(learner).set_params(**settings).fit(log), settings, table)
