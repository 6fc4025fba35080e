"""From a log to a decision: check it, split it, try several learners, and judge the best once."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .comparison import Comparison, compare_with_logger
from .edge.targets import full_proba
from .estimators import std_error
from .health import Health, check_health
from .learners import POEM, ModelTheWorld, cross_fit, quietly
from .learners.candidates import BestAction, DoublyRobustTrees, GreedyLogger
from .log import BanditLog

#: Simplest first, because the first of equals wins.
CANDIDATES: dict[str, Callable[[], Any]] = {
    "the best single action": BestAction,
    "the logger, made greedy": GreedyLogger,
    "a linear model of the world": ModelTheWorld,
    "POEM": POEM,
    "doubly robust trees": DoublyRobustTrees,
}
_FEWEST = 24  # units that leave a few for each step: learning, choosing and judging
_POWER = 1.4  # a gain of 1.4 margins is found on four logs in five
_FAINT = 0.25  # a gain of fewer margins than this is mostly noise, and no guide to the rows needed


@dataclass(frozen=True, repr=False)
class Improvement:
    """What `improve` found. `policy` is None unless the `verdict` is "better".

    `winner` names the candidate that was judged, and `scores` holds each one's cautious estimate
    of its risk less the logger's, on rows of the training half.
    """

    health: Health
    winner: str
    scores: dict[str, float]
    comparison: Comparison
    policy: Any

    @property
    def verdict(self) -> str:
        return self.comparison.verdict

    def __repr__(self) -> str:
        judged = f"Judged on held-out rows: {self.winner}."
        return f"{judged}\n{self.comparison}\n\n{textwrap.fill(self._advice(), 96)}"

    def _advice(self) -> str:
        comparison = self.comparison
        other = "the baseline" if comparison.baseline else "the logger"
        if self.verdict == "better":
            return (
                f"This policy beats {other}, and `.policy.decide(rows)` gives its actions. Let it "
                "try other actions now and then, or the next log cannot improve on it."
            )
        if comparison.doubts:
            return f"Keep {other} for now, and settle what the lines that begin with Why say."
        if self.verdict == "worse":
            return (
                f"Keep {other}: the best candidate was worse. The learners may need several times "
                "the rows, or a logger that explores more, or rows from after the last change."
            )
        # A margin shrinks with the square root of the number of rows.
        gain, n = -comparison.difference, self.health.n
        margin = comparison.interval[1] + gain
        if gain > _FAINT * margin:
            more = n * ((_POWER * margin / gain) ** 2 - 1)
            seems = f"seems to gain {gain:.2g}, but that could be luck. If the gain is real,"
            return f"Keep {other}. The best candidate {seems} {_about(more)} more rows would tell."
        return (
            f"Keep {other}: the best candidate showed no gain. With {_about(3 * n)} more rows the "
            "interval would be half as wide, and the learners might find a better one."
        )


def improve(
    log: BanditLog, *, random_state: int | None = 0, progress: bool = True, **options: Any
) -> Improvement:
    """Look for a policy that is better than the logger, and hand it back only if the log shows it.

    Half of the log trains the `CANDIDATES` and chooses among them. The other half judges the
    winner. `options` go to `compare_with_logger`: `baseline` and `loss_range`, for example.
    """
    say = print if progress else lambda line: None
    say("Checking the log")
    health = check_health(log)
    n_actions = len(np.unique(log.actions)) if log.same_actions else log.n_allowed.max()
    if log.n_units < _FEWEST or n_actions < 2:
        each = "rows" if log.units is None else "units"
        raise ValueError(
            f"log: it has {log.n_units:,} {each} and {n_actions} "
            f"action(s), and `improve` needs {_FEWEST} {each} and two actions. Keep the logger, "
            "and log more. Two fixed policies can be compared with compare_with_logger."
        )
    train, held_out = log.split(0.5, random_state)

    # A doubt would stop any verdict, and a wrong option would too, so look before the slow part.
    winner, scores = next(iter(_candidates(log))), {}
    policy = CANDIDATES[winner]().fit(train)
    comparison = compare_with_logger(held_out, policy, random_state=random_state, **options)
    if not comparison.doubts and (log.n_features or log.candidates):
        with quietly():  # the verdict says more than a learner's warning would
            scores = _score_candidates(train, random_state, say)
            winner = min(scores, key=scores.__getitem__)
            say(f"Judging {winner} on rows that it has never seen")
            policy = CANDIDATES[winner]().fit(train)
        comparison = compare_with_logger(held_out, policy, random_state=random_state, **options)
    proved = policy if comparison.verdict == "better" else None
    return Improvement(health, winner, scores, comparison, proved)


def _candidates(log: BanditLog) -> dict[str, Callable[[], Any]]:
    """Where actions have features, a policy must be able to choose among new ones."""
    return {k: x for k, x in CANDIDATES.items() if not (log.n_action_features and x is BestAction)}


def _score_candidates(
    train: BanditLog, random_state: int | None, say: Callable[[str], object]
) -> dict[str, float]:
    """The doubly robust estimate of each one's risk less the logger's, plus one standard error."""
    rows, others = train.packed().split(1 / 3, random_state)
    predicted = cross_fit(others, None, random_state, folds=2)
    predicted = predicted.clip(train.losses.min(), train.losses.max())
    logged, scores = (np.arange(len(others)), others.actions), {}
    for number, (name, learner) in enumerate((learners := _candidates(train)).items(), start=1):
        say(f"Trying {name} ({number} of {len(learners)})")
        proba = full_proba(others, learner().fit(rows))
        rho = proba[logged] / others.propensities
        terms = (proba * predicted).sum(axis=1) + rho * (others.losses - predicted[logged])
        terms -= others.losses
        scores[name] = float(terms.mean() + std_error(others, terms))
    return scores


def _about(number: float) -> str:
    return f"about {float(f'{number:.1e}'):,.0f}"
