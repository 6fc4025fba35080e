"""A world is three functions: who comes, how each action turns out, and what the logger does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_utils._checks import Array, as_contexts, as_numbers, check_count, require
from course_utils.log import BanditLog

POPULATION = 50_000  # the contexts that a risk is averaged over


class World:
    """Writes logs, and knows every policy's true risk. The loss is 0 or 1.

    Args:
        draw_contexts: (n, rng) -> (n, d) contexts, drawn with that NumPy generator.
        expected_losses: contexts -> (n, actions), each P(δ = 1 | x, y). Logs and risks alike
            come from this one function.
        logger: contexts -> (n, actions), each π0(y|x).
    """

    expected_losses: Any
    logger: Any

    def __init__(
        self,
        draw_contexts: Callable[[int, np.random.Generator], Any],
        expected_losses: Callable[[Any], Any],
        logger: Callable[[Any], Any],
    ) -> None:
        functions = {"draw_contexts": draw_contexts, "expected_losses": expected_losses}
        for name, function in (functions | {"logger": logger}).items():
            if not callable(function):
                raise ValueError(f"{name} is a {type(function).__name__}. Give a function.")
        self.draw_contexts, self.expected_losses = draw_contexts, expected_losses
        self.logger = logger

    def sample(self, n: int, random_state: int = 0) -> BanditLog:
        """The log of n cases.

        A seed fixes the contexts and their luck, so another logger meets the very same cases.
        """
        check_count("n", n)
        (X, dice), rows = self._draw(n, random_state), np.arange(n)
        truth = self._truth(X)
        proba = _probabilities("logger", self.logger, X, truth.shape)
        ends = proba.cumsum(axis=1)
        actions = (dice[:, :1] * ends[:, -1:] >= ends[:, :-1]).sum(axis=1)
        failed = dice[rows, 1 + actions] < truth[rows, actions]
        return BanditLog(X, actions, failed, proba[rows, actions], truth.shape[1])

    def potential_losses(self, n: int, random_state: int = 0) -> Array:
        """The loss that each case of `sample(n, random_state)` would have under every action."""
        check_count("n", n)
        X, dice = self._draw(n, random_state)
        return (dice[:, 1:] < self._truth(X)).astype(float)

    def risk(self, policy: Any) -> float:
        """The true risk R(π) of a fitted learner, or of a function from contexts to probabilities.

        It averages over 50,000 fixed contexts, and so is good to about 0.002. The clinic and the
        plane integrate over a grid instead, to 0.0001 and 0.001.
        """
        X = self._population()
        truth = self._truth(X)
        return float((_probabilities("policy", policy, X, truth.shape) * truth).sum() / len(truth))

    def best_risk(self) -> float:
        """The risk of always taking the action with the lowest expected loss."""
        return float(self._truth(self._population()).min(axis=1).mean())

    def with_logger(self, logger: Callable[[Any], Any]) -> "World":
        """This world under another logger: a seed gives the same cases, with the same luck."""
        if not callable(logger):
            raise ValueError(f"logger is a {type(logger).__name__}. Give a function.")
        return _Relogged(self, logger)

    def _draw(self, n: int, random_state: int) -> tuple[Array, Array]:
        """Contexts, and uniform numbers for each: the logger's die, then luck under each action."""
        for_contexts, for_dice = np.random.default_rng(random_state).spawn(2)
        X = self._contexts(n, for_contexts)
        return X, for_dice.random((n, 1 + self._truth(X).shape[1]))

    def _population(self) -> Array:
        return self._contexts(POPULATION, np.random.default_rng(0))  # no log uses this stream

    def _contexts(self, n: int, rng: np.random.Generator) -> Array:
        X = as_contexts(self.draw_contexts(n, rng))
        if X.shape[0] != n:
            raise ValueError(f"draw_contexts returned shape {X.shape}. Return ({n}, features).")
        return X

    def _truth(self, X: Array) -> Array:
        truth = as_numbers(self.expected_losses(X.copy()), "expected_losses")
        if truth.ndim != 2 or len(truth) != X.shape[0]:
            raise ValueError(
                f"expected_losses returned shape {truth.shape} for {X.shape[0]} contexts. "
                "Return a row for each, with a column for each action."
            )
        remedy = "Return the probability that the loss is 1, from 0 to 1."
        require((truth >= 0) & (truth <= 1), truth, "expected_losses", remedy)
        return truth


class _Relogged(World):
    """Everything but the logger is the other world's."""

    def __init__(self, world: World, logger: Callable[[Any], Any]) -> None:
        self._world, self.logger = world, logger

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_world"), name)

    def _draw(self, n: int, random_state: int) -> tuple[Array, Array]:
        return self._world._draw(n, random_state)

    def _population(self) -> Array:
        return self._world._population()


def _probabilities(name: str, policy: Any, X: Array, shape: tuple[int, ...]) -> Array:
    predict_proba = getattr(policy, "predict_proba", policy)
    if not callable(predict_proba):
        raise ValueError(
            f"{name} is a {type(policy).__name__}. Give a fitted learner, or a function from "
            "contexts to probabilities, such as world.logger."
        )
    proba = as_numbers(predict_proba(X.copy()), name).astype(float, copy=False)
    if proba.shape != shape:
        raise ValueError(
            f"{name} returned shape {proba.shape}. Return {shape}: a probability for each context "
            f"and action. np.eye({shape[1]})[actions] converts actions."
        )
    require(proba >= 0, proba, name, "A probability cannot be negative.")
    total = proba @ np.ones(shape[1])
    remedy = "That is the row's sum: return probabilities adding up to 1."
    require(np.abs(total - 1) < 2e-5, total.round(6), name, remedy)
    return proba
