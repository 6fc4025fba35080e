"""The default learners away from the course's datasets: python benchmarks/worlds.py [--save]

For each simulated world: each learner's true reward beside the logger's, and how often `fit`
warned. The warnings' thresholds were set on the seeds of --design; the others are for reporting.
"""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from threadpoolctl import threadpool_limits

from course_utils import POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils.learners.cautions import FitWarning
from course_utils.results import save_result

DESIGN_SEEDS, REPORT_SEEDS = range(20), range(100, 110)
STORED = Path(__file__).with_suffix(".json")
LEARNERS = {"POEM": POEM, "BanditNet": BanditNet, "ModelTheWorld": ModelTheWorld}
WORSE, BETTER = 0.95, 1.10  # times the logger's reward


@dataclass(frozen=True)
class Setting:
    """A family of worlds. Each seed draws its own tastes, its own logger and its own log."""

    rows: int = 4000
    actions: int = 5
    useless_features: int = 0  # beside the four that matter
    base_logit: float = -1.5
    curved: bool = False  # the best action is no linear function of the features
    logger_error: float = 1.0  # how far the logger's beliefs are from the truth
    epsilon: float | None = None  # the logger is ε-greedy, not a softmax
    reward_sigma: float = 0.0  # a success pays a log-normal amount with mean 1
    distort: Callable[[np.ndarray], np.ndarray] | None = None  # what the file holds in place of x


def skew(X: np.ndarray) -> np.ndarray:
    return np.exp(2 * X)


def spoil_a_cell(X: np.ndarray) -> np.ndarray:
    X = X.copy()
    X[0, 0] = 999_999
    return X


WORLDS = {
    "plain": Setting(),
    "rare clicks": Setting(rows=10_000, base_logit=-5.5),
    "heavy-tailed rewards": Setting(reward_sigma=2.0),
    "ε-greedy logger": Setting(epsilon=0.1),
    "good ε-greedy logger": Setting(epsilon=0.05, logger_error=0.2),
    "non-linear logger": Setting(epsilon=0.05, logger_error=0.2, curved=True),
    "50 actions": Setting(actions=50, epsilon=0.1, logger_error=0.3),
    "useless features": Setting(rows=2000, useless_features=100),
    "tiny log": Setting(rows=100),
    "skewed features": Setting(distort=skew),
    "one wild cell": Setting(distort=spoil_a_cell),
}


class Simulation:
    """One world of a family, its log, and the true reward of any policy."""

    def __init__(self, setting: Setting, seed: int) -> None:
        self.setting, rng = setting, np.random.default_rng(seed)
        tastes, errors = rng.normal(size=(2, 4, setting.actions))
        self.tastes = 1.2 * tastes / np.linalg.norm(tastes, axis=0)
        self.beliefs = self.tastes + 0.6 * setting.logger_error * errors
        X, rates, proba = self.draw(setting.rows, rng)
        rows, sigma = np.arange(setting.rows), setting.reward_sigma
        actions = (proba.cumsum(axis=1)[:, :-1] < rng.random((setting.rows, 1))).sum(axis=1)
        paid = rng.lognormal(-(sigma**2) / 2, sigma, setting.rows)
        losses = 0.0 - paid * (rng.random(setting.rows) < rates[rows, actions])
        self.log = BanditLog(X, actions, losses, proba[rows, actions], setting.actions)
        self.X, self.rates, self.logger = self.draw(20_000, rng)

    def draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Contexts as recorded, each action's success rate, and the logger's probabilities."""
        setting = self.setting
        X = rng.normal(size=(n, 4 + setting.useless_features))
        signal = X[:, :4] * np.sign(np.roll(X[:, :4], 1, axis=1)) if setting.curved else X[:, :4]
        scores = signal @ self.beliefs
        if setting.epsilon is None:
            proba = softmax(scores, axis=1)
        else:
            proba = (1 - setting.epsilon) * greedy(scores) + setting.epsilon / setting.actions
        rates = expit(setting.base_logit + signal @ self.tastes)
        return setting.distort(X) if setting.distort else X, rates, proba

    def reward(self, proba: np.ndarray) -> float:
        """Minus the true risk."""
        return float((proba * self.rates).sum(axis=1).mean())


def greedy(scores: np.ndarray) -> np.ndarray:
    return np.eye(scores.shape[1])[scores.argmax(axis=1)]


def run(world: str, seeds: Iterable[int]) -> Iterator[dict[str, Any]]:
    """One record for each seed and learner."""
    for seed in seeds:
        truth = Simulation(WORLDS[world], seed)
        baselines = {"logger": truth.reward(truth.logger)}
        baselines["greedy logger"] = truth.reward(greedy(truth.logger))
        for name, learner in LEARNERS.items():
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                policy = learner().fit(truth.log)
            warned = any(issubclass(each.category, FitWarning) for each in caught)
            reward = truth.reward(policy.predict_proba(truth.X))
            yield baselines | {"learner": name, "reward": reward, "warned": warned}


def risks(records: list[dict[str, Any]]) -> list[float]:
    """The mean true risk of the logger, the greedy logger and each learner."""
    rewards = [[r[name] for r in records] for name in ("logger", "greedy logger")]
    rewards += [[r["reward"] for r in records if r["learner"] == name] for name in LEARNERS]
    return [-float(np.mean(each)) for each in rewards]


def tally(records: list[dict[str, Any]]) -> list[int]:
    """Of the clearly worse runs, how many warned and how many there were; then of the better."""
    worse = [r["warned"] for r in records if r["reward"] < WORSE * r["logger"]]
    better = [r["warned"] for r in records if r["reward"] > BETTER * r["logger"]]
    return [sum(worse), len(worse), sum(better), len(better)]


def summarise(records: list[dict[str, Any]]) -> dict[str, Any]:
    warned = {name: tally([r for r in records if r["learner"] == name]) for name in LEARNERS}
    return {"risks": [round(risk, 5) for risk in risks(records)], "warned": warned}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    options = parser.add_mutually_exclusive_group()
    options.add_argument("--design", action="store_true", help="use the design seeds")
    options.add_argument("--save", action="store_true", help=f"write {STORED.name}")
    args, results = parser.parse_args(), {}
    seeds = DESIGN_SEEDS if args.design else REPORT_SEEDS
    columns = ["logger", "greedy logger", *LEARNERS, "worse, warned", "better, warned"]
    print(f"{'true risk':22}" + "".join(f"{name:>15}" for name in columns))
    counts, everything = "{:>8} of {:<3}{:>8} of {:<3}", []
    for world in WORLDS:
        everything += (records := list(run(world, seeds)))
        results[world] = summarise(records)
        figures = "".join(f"{risk:15.4f}" for risk in risks(records))
        print(f"{world:22}{figures}{counts.format(*tally(records))}", flush=True)
    for name in (*LEARNERS, "all"):
        records = [r for r in everything if name in (r["learner"], "all")]
        print(f"{name:97}{counts.format(*tally(records))}")
    print("Targets: at least nine in ten of the worse runs warn, and at most one in ten better.")
    if args.save:
        about = {"data": "simulated", "command": "python benchmarks/worlds.py --save"}
        save_result(STORED, {"worlds": results}, seeds=list(seeds), **about)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
