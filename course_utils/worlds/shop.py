"""Lesson 10's shop: it shows each visitor one of five items, and the loss is -1 for a click."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from course_utils._checks import Array
from course_utils.log import BanditLog

__all__ = ["greedy_logger_risk", "logger_risk", "make_log", "make_table", "risk", "write_logs"]

_N_ITEMS, _N_FEATURES = 5, 20  # only the first two features matter; the rest invite overfitting
_ITEMS = np.array(["sandals", "hat", "coat", "scarf", "boots"])
_ANGLES = 2 * np.pi * np.arange(_N_ITEMS) / _N_ITEMS
_VISITORS = np.random.default_rng(10).normal(size=(20_000, _N_FEATURES))


def make_log(n: int, seed: int) -> BanditLog:
    """n visits under the shop's logger. A longer log with the same seed extends a shorter one."""
    return _visits(n, seed, rarity=1, uniform=False)


def make_table(n: int, seed: int) -> pd.DataFrame:
    """`make_log`'s visits as the shop would export them, with names in place of numbers."""
    log = make_log(n, seed)
    x = log.contexts
    columns = {
        "temperature": (12 + 7 * x[:, 0]).round(1),
        "age": (45 + 12 * x[:, 1]).clip(16).round().astype(int),
        "device": np.where(x[:, 2] > 0, "phone", "laptop"),
        "action": _ITEMS[log.actions],
        "click": (log.losses < 0).astype(int),
        "propensity": log.propensities.round(8),
    }
    return pd.DataFrame(columns)


def risk(policy: Any) -> float:
    """A fitted policy's true risk, minus its click rate, averaged over 20,000 fixed visitors."""
    return _risk(policy.predict_proba(_VISITORS))


def logger_risk() -> float:
    """The logger's true risk."""
    return _risk(_logger(_VISITORS))


def greedy_logger_risk() -> float:
    """The true risk of always showing the logger's favourite item."""
    return _risk(np.eye(_N_ITEMS)[_logger(_VISITORS).argmax(axis=1)])


def write_logs(folder: str | Path, seed: int = 0) -> list[Path]:
    """Write stand-ins for the Open Bandit sample: a logger's file, then a uniform policy's.

    A second call finds its own files and leaves them. Any other file of that name is an error.
    """
    paths = [Path(folder, "simulated_logger.csv"), Path(folder, "simulated_random.csv")]
    for uniform, path in enumerate(paths):
        log = _visits(10_000, 2 * seed + uniform, rarity=20, uniform=bool(uniform))
        frame = pd.DataFrame(log.contexts[:, :4].round(2)).add_prefix("user_feature_")
        frame["item_id"], frame["click"] = log.actions, (log.losses < 0).astype(int)
        frame["propensity_score"] = log.propensities
        content = frame.to_csv(index=False).encode()
        if not path.exists():
            path.write_bytes(content)
        elif path.read_bytes() != content:
            raise FileExistsError(f"{path} holds something else. Move it, or give another folder.")
    return paths


def _match(x: Array, error: float) -> Array:
    """How well each item suits each visitor, as judged with this error of angle."""
    return x[:, :2] @ np.array([np.cos(_ANGLES + error), np.sin(_ANGLES + error)])


def _click_rates(x: Array) -> Array:
    return expit(_match(x, error=0) - 2.5)


def _logger(x: Array) -> Array:
    return 0.99 * softmax(2 * _match(x, error=1), axis=1) + 0.01 / _N_ITEMS


def _risk(proba: Array) -> float:
    return float(-(proba * _click_rates(_VISITORS)).sum(axis=1).mean())


def _visits(n: int, seed: int, rarity: float, uniform: bool) -> BanditLog:
    for_contexts, for_luck = np.random.default_rng(seed).spawn(2)
    x, luck, rows = (
        for_contexts.normal(size=(n, _N_FEATURES)),
        for_luck.random((n, 2)),
        np.arange(n),
    )
    proba = np.full((n, _N_ITEMS), 1 / _N_ITEMS) if uniform else _logger(x)
    items = (proba.cumsum(axis=1)[:, :-1] < luck[:, :1]).sum(axis=1)
    clicks = luck[:, 1] < _click_rates(x)[rows, items] / rarity
    return BanditLog(x, items, 0.0 - clicks, proba[rows, items], _N_ITEMS)
