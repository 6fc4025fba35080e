"""A news site whose stories change every day.

The context x is a reader's taste for sport, politics and science, each from -1 to 1. The actions
are stories, and a story's features f place it on the same three scales. Each reader has a
shortlist of five of the day's stories, and is shown one. The loss is 1 if she does not click.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course_utils._arrays import logistic, softmax
from course_utils._checks import Array, check_choice, check_count, check_number
from course_utils.log import BanditLog

DAYS = ("today", "tomorrow")
SHORTLIST = 5


@dataclass(frozen=True)
class FrontPage:
    """The stories of two days, and the editor π0 who chooses among them and keeps the log.

    stories: how many there are on one day. Today's are numbered from 0, and the new ones follow.
    turnover: the share of them that is replaced overnight.
    appeal: how much stories differ in a way that their features do not describe.
    temperature: how much the editor wavers. She matches stories to readers by sport alone.
    floor: the least probability of a story on the shortlist.
    random_state: fixes the stories, the readers and their luck.
    """

    stories: int = 10
    turnover: float = 1.0
    appeal: float = 0.0
    temperature: float = 0.05
    floor: float = 0.005
    random_state: int = 0

    def __post_init__(self) -> None:
        check_count("stories", self.stories)
        check_number("stories", self.stories, SHORTLIST)
        check_number("turnover", self.turnover, 0, 1)
        check_number("appeal", self.appeal, 0)
        check_number("temperature", self.temperature, 0)
        check_number("floor", self.floor, 0, 1 / SHORTLIST)

    @property
    def features(self) -> Array:
        """f, with a row for each story of either day."""
        return np.random.default_rng([self.random_state, 1]).uniform(-1, 1, (2 * self.stories, 3))

    def expected_losses(self, X: Array) -> Array:
        """P(no click): one row a reader, one column a story."""
        hidden = np.random.default_rng([self.random_state, 2]).normal(size=2 * self.stories)
        return 1 - logistic(3 * X @ self.features.T + self.appeal * hidden - 1)

    def logger(self, X: Array, allowed: Array) -> Array:
        """π0(y|x), which is 0 for a story that is not on the reader's shortlist."""
        scores = np.outer(X[:, 0], self.features[:, 0]) / max(self.temperature, 1e-12)
        favoured = softmax(np.where(allowed, scores, -np.inf))
        return (1 - SHORTLIST * self.floor) * favoured + self.floor * allowed

    def sample(self, n: int, day: str = "today") -> BanditLog:
        """The log of n readers, with their shortlists as `allowed`, and no `action_features`."""
        check_count("n", n)
        (X, allowed, dice), rows = self._readers(n, day, stream=3), np.arange(n)
        proba = self.logger(X, allowed)
        y = (proba.cumsum(axis=1) > dice[:, :1]).argmax(axis=1)
        losses = dice[:, 1] < self.expected_losses(X)[rows, y]
        return BanditLog(X, y, losses, proba[rows, y], allowed=allowed)

    def risk(self, policy: Any, day: str = "today") -> float:
        """The true risk of a fitted policy, or of a function like `logger`, over 2,000 readers."""
        X, allowed, _ = self._readers(2000, day, stream=4)
        proba = getattr(policy, "predict_proba", policy)(X, allowed)
        if np.shape(proba) != allowed.shape or not np.allclose((proba * allowed).sum(axis=1), 1):
            raise ValueError(
                f"policy: return shape {allowed.shape}, and let the probabilities of each reader's "
                "allowed stories add up to 1."
            )
        return float((proba * self.expected_losses(X)).sum(axis=1).mean())

    def best_risk(self, day: str = "today") -> float:
        """The risk of always showing the best story on the shortlist."""
        X, allowed, _ = self._readers(2000, day, stream=4)
        return float(np.where(allowed, self.expected_losses(X), 1).min(axis=1).mean())

    def _readers(self, n: int, day: str, stream: int) -> tuple[Array, Array, Array]:
        """Their tastes, their shortlists, and two dice each: for the editor, and for the click."""
        check_choice("day", day, *DAYS)
        rng = np.random.default_rng([self.random_state, stream, DAYS.index(day)])
        draws = rng.random((n, 5 + self.stories))
        first = 0 if day == "today" else round(self.turnover * self.stories)
        allowed = np.zeros((n, 2 * self.stories), dtype=bool)
        np.put_along_axis(allowed, first + draws[:, 5:].argsort()[:, :SHORTLIST], True, axis=1)
        return 2 * draws[:, :3] - 1, allowed, draws[:, 3:5]
