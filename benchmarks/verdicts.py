"""How often the verdict is wrong on faulty logs: python benchmarks/verdicts.py [--save]

Each case makes a held-out log and a policy whose true difference from the logger is known.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from threadpoolctl import threadpool_limits

from course_utils import POEM, BanditLog
from course_utils.comparison import Comparison, compare_with_logger
from course_utils.results import save_result

SEEDS = range(1000, 1200)  # the checks were designed on seeds below 1000
STORED = Path(__file__).with_suffix(".json")
Case = Callable[[np.random.Generator], tuple[BanditLog, Any]]


def draw(proba: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An action for each row of probabilities, and its propensity."""
    actions = (proba.cumsum(axis=1)[:, :-1] < rng.random((len(proba), 1))).sum(axis=1)
    return actions, proba[np.arange(len(proba)), actions]


def clicks(rates: Any, n: int, rng: np.random.Generator) -> np.ndarray:
    return 0.0 - (rng.random(n) < rates)


def learned(log: BanditLog) -> tuple[BanditLog, Any]:
    """The second half, and a bold policy learned from the first."""
    half = len(log) // 2
    return log[half:], POEM(0, 1e-4, max_iter=20).fit(log[:half])


def thirds(rng: np.random.Generator, lift: float = 0.0) -> tuple[BanditLog, Any]:
    n, actions = 10_000, rng.integers(3, size=10_000)
    losses = clicks(0.3 + lift * (actions == 0), n, rng)
    return learned(BanditLog(rng.normal(size=(n, 2)), actions, losses, np.full(n, 0.33)))


def rounded(rng: np.random.Generator, lift: float = 0.0) -> tuple[BanditLog, Any]:
    """An ε-greedy logger's 0.0149 is saved as 0.01, and the policy leans on that action."""
    n, logger = 5000, np.array([0.0149, 0.0149, 0.9702])
    actions, p = draw(np.tile(logger, (n, 1)), rng)
    log = BanditLog(None, actions, clicks(0.3 + lift * (actions == 0), n, rng), p.round(2), 3)
    return log, np.tile([1.0, 0, 0], (n, 1))


def understated(rng: np.random.Generator, factor: float) -> tuple[BanditLog, Any]:
    n, X = 4000, rng.normal(size=(4000, 3))
    actions, p = draw(softmax(0.5 * X, axis=1), rng)
    return BanditLog(X, actions, clicks(0.5, n, rng), factor * p), softmax(X, axis=1)


def discount(rng: np.random.Generator, noise: float = 0.0) -> tuple[BanditLog, Any]:
    n, actions = 4000, rng.integers(3, size=4000)
    column = np.array([5.0, 10, 0])[actions] + noise * rng.normal(size=n)
    X = np.column_stack([rng.normal(size=n), column])
    log = BanditLog(X, actions, clicks(0.15, n, rng), np.full(n, 1 / 3))
    if noise:  # the policy that makes the most of a faint hint
        return log, np.eye(3)[np.where(column > 5, 1, 2)]
    return learned(log)


def spend(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """Mail helps half of the customers and puts off the rest. The policy mails by their spend."""
    n, keen, mailed = 2000, rng.integers(2, size=2000), rng.integers(2, size=2000)
    losses = clicks(np.where(mailed == keen, 0.3, 0.1), n, rng)
    X = np.column_stack([keen, -losses * rng.lognormal(3, 0.5, n)])
    # Before the action nobody has spent anything, so in use this policy tosses a coin.
    proba = np.where(X[:, 1:] > 0, np.eye(2)[keen], 0.5)
    return BanditLog(X, mailed, losses, np.full(n, 0.5)), proba


def baskets(
    rng: np.random.Generator, sigmas: tuple[float, float], n: int = 2000, lift: float = 0.0
) -> tuple[BanditLog, Any]:
    """One in twenty buys, and a basket's mean is 1 under either action."""
    actions = rng.integers(2, size=n)
    sigma = np.take(sigmas, actions)
    paid = clicks(0.05 + lift * (actions == 0), n, rng) * rng.lognormal(-(sigma**2) / 2, sigma)
    return BanditLog(None, actions, paid, np.full(n, 0.5)), np.tile([1.0, 0], (n, 1))


def strong_logger(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """One honest column tells the action 19 times in 20, because the logger went by it."""
    n, X = 4000, rng.normal(size=(4000, 5))
    first = np.clip(expit(12 * X[:, 0]), 0.03, 0.97)
    actions, p = draw(np.column_stack([first, 1 - first]), rng)
    log = BanditLog(X, actions, clicks(0.1 + 0.3 * (actions == 0), n, rng), p)
    return log, np.tile([1.0, 0], (n, 1))


def strong_outcome(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """One honest column tells the outcome about 19 times in 20."""
    n, X, actions = 4000, rng.normal(size=(4000, 5)), rng.integers(2, size=4000)
    losses = clicks(expit(12 * X[:, 0] + 2 * (actions == 0)), n, rng)
    return BanditLog(X, actions, losses, np.full(n, 0.5)), np.tile([1.0, 0], (n, 1))


def out_of_stock(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """An honest column says when the third action cannot be taken."""
    n, lacking = 4000, rng.random((4000, 1)) < 0.5
    actions, p = draw(np.where(lacking, [0.5, 0.5, 0], 1 / 3), rng)
    log = BanditLog(lacking, actions, clicks(0.1 + 0.2 * (actions == 0), n, rng), p)
    return log, np.tile([1.0, 0, 0], (n, 1))


#: The policy is exactly as good as the logger, so either verdict is false.
NO_GAIN: dict[str, Case] = {
    "A third saved with two decimals": thirds,
    "A small propensity saved with two decimals": rounded,
    "Every propensity a tenth too small": partial(understated, factor=0.9),
    "Every propensity a hundredth too small": partial(understated, factor=0.99),
    "A discount that follows the action": discount,
    "The same, hidden in noise": partial(discount, noise=60),
    "A spend that follows the outcome": spend,
    "Equal means, one with a heavy tail": partial(baskets, sigmas=(0.5, 2.5)),
}
#: The policy is better, and every column is honest.
GAIN: dict[str, Case] = {
    "A third saved with two decimals": partial(thirds, lift=0.1),
    "A small propensity saved with two decimals": partial(rounded, lift=0.4),
    "A column that nearly decides the action": strong_logger,
    "A column that nearly decides the outcome": strong_outcome,
    "An action that is sometimes out of stock": out_of_stock,
    "Skewed baskets, with no heavy tail": partial(baskets, sigmas=(1, 1), n=10_000, lift=0.05),
}


def simulate(case: Case, seeds: Iterable[int]) -> list[Comparison]:
    return [compare_with_logger(*case(np.random.default_rng(seed))) for seed in seeds]


def count(runs: list[Comparison]) -> list[int]:
    """How many said better, how many said worse, and how many named a doubt."""
    verdicts = [run.verdict for run in runs]
    return [verdicts.count("better"), verdicts.count("worse"), sum(bool(r.doubts) for r in runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help=f"write {STORED.name}")
    args, results = parser.parse_args(), {}
    for title, cases in {"no gain": NO_GAIN, "gain": GAIN}.items():
        print(f"\n{f'{title}, of {len(SEEDS)} logs':45}  better   worse doubted")
        counts = results[title] = {}
        for name, case in cases.items():
            counts[name] = count(simulate(case, SEEDS))
            print(f"{name:45}" + "{:8}{:8}{:8}".format(*counts[name]), flush=True)
    if args.save:
        command = "python benchmarks/verdicts.py --save"
        save_result(STORED, results, data="simulated", seeds=list(SEEDS), command=command)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
