"""Lesson 10's shop: it shows each visitor one of five items, and hopes for a click."""

import atexit
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from course_utils._arrays import logistic, softmax
from course_utils._checks import Array
from course_utils.log import BanditLog
from course_utils.worlds.world import World

ITEMS = ("sandals", "hat", "coat", "scarf", "boots")
_FEATURES = 20  # only the first two matter; the rest invite overfitting
_ANGLES = 2 * np.pi * np.arange(len(ITEMS)) / len(ITEMS)
_VISITORS = np.random.default_rng(10).normal(size=(20_000, _FEATURES))


class Shop(World):
    """As in every world, the loss is 0 or 1. Here it is 1 if the visitor does not click."""

    def __init__(self) -> None:
        self.expected_losses = lambda x: 1 - logistic(_match(x, error=0) - 2.5)
        self.logger = lambda x: 0.99 * softmax(2 * _match(x, error=1)) + 0.01 / len(ITEMS)

    def greedy_logger(self, x: Array) -> Array:
        """Always the logger's favourite item."""
        return np.eye(len(ITEMS))[self.logger(x).argmax(axis=1)]

    def _draw(self, n: int, random_state: int) -> tuple[Array, Array]:
        """A visitor has the same luck whichever item is shown."""
        for_contexts, for_dice = np.random.default_rng(random_state).spawn(2)
        die, luck = for_dice.random((n, 2)).T
        dice = np.column_stack([die, *[1 - luck] * len(ITEMS)])
        return for_contexts.normal(size=(n, _FEATURES)), dice

    def _population(self) -> Array:
        return _VISITORS


def make_log(n: int, seed: int) -> BanditLog:
    """n visits, counted as a shop would: a click is a loss of -1, so a risk is 1 below `Shop`'s."""
    log = Shop().sample(n, seed)
    return log.with_losses(log.losses - 1)


def make_table(n: int, seed: int) -> Any:
    """`make_log`'s visits as a DataFrame that the shop might export, with names for numbers."""
    import pandas as pd  # here, because the worlds need only NumPy

    log = make_log(n, seed)
    x = log.contexts
    columns = {
        "temperature": (12 + 7 * x[:, 0]).round(1),
        "age": (45 + 12 * x[:, 1]).clip(16).round().astype(int),
        "device": np.where(x[:, 2] > 0, "phone", "laptop"),
        "action": np.array(ITEMS)[log.actions],
        "click": (log.losses < 0).astype(int),
        "propensity": log.propensities.round(8),
    }
    return pd.DataFrame(columns)


def example_file() -> str:
    """The path of a CSV file of 12,000 visits, which is deleted when Python exits."""
    atexit.register((folder := TemporaryDirectory()).cleanup)
    make_table(12_000, seed=1).to_csv(path := f"{folder.name}/shop.csv", index=False)
    return path


def _match(x: Array, error: float) -> Array:
    """How well each item suits each visitor, as judged with this error of angle."""
    return x[:, :2] @ np.array([np.cos(_ANGLES + error), np.sin(_ANGLES + error)])
