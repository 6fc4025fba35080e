"""How often the verdict is wrong on faulty logs: python benchmarks/verdicts.py [--save]

Each case makes a log and a policy whose true difference from the logger is known.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import t
from threadpoolctl import threadpool_limits

from course_utils import POEM, BanditLog, ModelTheWorld
from course_utils.comparison import Comparison, compare_with_logger
from course_utils.estimators import std_error
from course_utils.learners import cross_fit, quietly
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


def overfitted(rng: np.random.Generator, judged: float | None = None) -> tuple[BanditLog, Any]:
    """A model of pure noise, judged on the whole log or on another split of it."""
    X, actions = rng.normal(size=(2000, 20)), rng.integers(2, size=2000)
    log = BanditLog(X, actions, clicks(0.5, 2000, rng), 0.5)
    with quietly():
        policy = ModelTheWorld().fit(log.split()[0] if judged else log)
    return log.split(judged)[1] if judged else log, policy


def users(
    rng: np.random.Generator, count: int, rows: int | None, lift: float = 0.0
) -> tuple[BanditLog, Any]:
    """A coin for each row, and each user likes one action. With no `rows`, a few are very busy."""
    who = np.arange(count).repeat(rows or np.ceil(rng.lognormal(1, 1.5, count)).astype(int))
    likes, actions = rng.integers(2, size=count)[who], rng.integers(2, size=len(who))
    losses = clicks(0.2 + 0.2 * (actions == likes) + lift * actions, len(who), rng)
    return BanditLog(None, actions, losses, 0.5, units=who), 1


def by_user(
    rng: np.random.Generator, count: int, rows: int, lift: float = 0.0, share: float = 0.5
) -> tuple[BanditLog, Any]:
    """A coin for each user, and some users click far more than others."""
    who = np.arange(count).repeat(rows)
    actions, rate = 1 * (rng.random(count) < share)[who], rng.beta(1, 3, count)[who]
    losses = clicks(rate + lift * actions, len(who), rng)
    p = np.where(actions, share, 1 - share)
    return BanditLog(None, actions, losses, p, 2, units=who), 1


def by_clinic(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """The same, but the group is only a number in the context."""
    log, _ = by_user(rng, 200, 20)
    X = np.column_stack([log.groups, rng.normal(size=len(log))])
    return BanditLog(X, log.actions, log.losses, 0.5), 1


def trial(rng: np.random.Generator, n: int, rates: Any, share: float) -> tuple[BanditLog, Any]:
    """An A/B test in which action 1 gets this share of the rows."""
    actions, p = draw(np.tile([1 - share, share], (n, 1)), rng)
    return BanditLog(None, actions, clicks(np.take(rates, actions), n, rng), p), 1


def twice(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    log, events = trial(rng, 2000, (0.3, 0.3), 0.5)[0], np.arange(2000).repeat(2)
    return BanditLog(None, log.actions[events], log.losses[events], 0.5, units=events), 1


def drift(rng: np.random.Generator, now: float, before: float = 0.2) -> tuple[BanditLog, Any]:
    """Action 1 is ahead by one amount for 70 days, and by another for the last 30."""
    n, days, actions = 8000, rng.integers(100, size=8000), rng.integers(2, size=8000)
    losses = clicks(0.3 + np.where(days < 70, before, now) * actions, n, rng)
    return BanditLog(None, actions, losses, 0.5, times=days), 1


def replaced(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """The logger was uniform for 70 days. Since then it has been the policy that is judged."""
    n, days, good = 8000, rng.integers(100, size=8000), np.array([0.2, 0.8])
    actions, p = draw(np.where(days[:, None] < 70, 0.5, good), rng)
    log = BanditLog(None, actions, clicks(0.2 + 0.3 * actions, n, rng), p, times=days)
    return log, np.tile(good, (n, 1))


def flat(rng: np.random.Generator, equality: bool) -> tuple[BanditLog, Any]:
    """The logger goes by 30 columns, or by whether two are equal, but writes 0.5."""
    n, X = 4000, rng.normal(size=(4000, 30))
    risk = X.sum(axis=1) / 30**0.5
    if equality:
        X = np.column_stack([rng.integers(2, size=(n, 2)), X[:, :5]])
        risk = np.where(X[:, 0] == X[:, 1], 1, -1)
    actions = 1 * (rng.random(n) < expit(risk))
    return BanditLog(X, actions, clicks(expit(risk - 1), n, rng), 0.5), 1


def coded(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """One reward in a hundred is missing, and was saved as -999."""
    log, _ = trial(rng, 4000, (0.3, 0.3), 0.5)
    return log.with_losses(np.where(rng.random(4000) < 0.01, 999, log.losses)), 1


def covariates(rng: np.random.Generator) -> tuple[BanditLog, Any]:
    """An 80/20 test of an amount, most of which the context explains."""
    n, X = 2000, rng.normal(size=(2000, 5))
    actions, p = draw(np.tile([0.8, 0.2], (n, 1)), rng)
    return BanditLog(X, actions, X.sum(axis=1) + rng.normal(size=n) - 0.21 * actions, p), 1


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
    "A code for a missing outcome": coded,
    "Flat propensities, from a logger of 30 columns": partial(flat, equality=False),
    "Flat propensities, from a logger of u = v": partial(flat, equality=True),
    "Judged on its training rows": overfitted,
    "Judged on another split of the same log": partial(overfitted, judged=0.5),
    "100 users with tastes": partial(users, count=100, rows=40),
    "500 users, a few of them very busy": partial(users, count=500, rows=None),
    "Assigned by user, 200 users": partial(by_user, count=200, rows=20),
    "Assigned by user, 12 users": partial(by_user, count=12, rows=200),
    "Assigned by user, a tenth of 60 users": partial(by_user, count=60, rows=50, share=0.1),
    "Assigned by a group in the context": by_clinic,
    "Every row exported twice": twice,
    "A gain that has ended": partial(drift, now=0.0),
    "A logger that was replaced by the policy": replaced,
    "An 80/20 test of rare clicks": partial(trial, n=10_000, rates=(0.005, 0.005), share=0.2),
}
#: The policy is better, and every column is honest.
GAIN: dict[str, Case] = {
    "A third saved with two decimals": partial(thirds, lift=0.1),
    "A small propensity saved with two decimals": partial(rounded, lift=0.4),
    "A column that nearly decides the action": strong_logger,
    "A column that nearly decides the outcome": strong_outcome,
    "An action that is sometimes out of stock": out_of_stock,
    "Skewed baskets, with no heavy tail": partial(baskets, sigmas=(1, 1), n=10_000, lift=0.05),
    "Assigned by user, 400 users": partial(by_user, count=400, rows=20, lift=0.2),
    "A gain that began lately": partial(drift, before=-0.1, now=0.1),
}
#: A/B tests. From the third on, the gain is about the least that a t-interval finds 19 times in 20.
POWER: dict[str, Case] = {
    "80/20, the small arm alone has clicks, 2%": partial(
        trial, n=10_000, rates=(0, 0.02), share=0.2
    ),
    "80/20, success from 95% to 97%": partial(trial, n=10_000, rates=(0.95, 0.97), share=0.2),
    "50/50, clicks from 30% to 35.4%": partial(trial, n=4000, rates=(0.3, 0.354), share=0.5),
    "80/20, clicks from 0.5% to 1.4%": partial(trial, n=10_000, rates=(0.005, 0.014), share=0.2),
    "20/80, clicks from 0.2% to 0.74%": partial(trial, n=10_000, rates=(0.002, 0.0074), share=0.8),
    "80/20, success from 98% to 99.05%": partial(trial, n=10_000, rates=(0.98, 0.9905), share=0.2),
    "95/5, success from 90% to 94.3%": partial(trial, n=10_000, rates=(0.9, 0.943), share=0.05),
    "80/20, an amount that the context explains": covariates,
    "100 users with tastes": partial(users, count=100, rows=40, lift=0.093),
    "Assigned by user, 200 users": partial(by_user, count=200, rows=20, lift=0.112),
}


def simulate(case: Case, seeds: Iterable[int]) -> list[Comparison]:
    return [compare_with_logger(*case(np.random.default_rng(seed))) for seed in seeds]


def count(runs: list[Comparison]) -> list[int]:
    """How many said better, how many said worse, and how many named a doubt."""
    verdicts = [run.verdict for run in runs]
    return [verdicts.count("better"), verdicts.count("worse"), sum(bool(r.doubts) for r in runs)]


def power(case: Case, seeds: Iterable[int]) -> list[int]:
    """How often the doubly robust t-interval finds the gain, and how often the verdict does."""
    found = np.zeros(2, dtype=int)
    for seed in seeds:
        log, action = case(np.random.default_rng(seed))
        predicted = cross_fit(log)[:, action]
        rho = (log.actions == action) / log.propensities
        terms = predicted + rho * (log.losses - predicted) - log.losses
        margin = t.ppf(0.975, log.groups.max()) * std_error(log, terms)
        found += [terms.mean() + margin < 0, compare_with_logger(log, action).verdict == "better"]
    return found.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help=f"write {STORED.name}")
    args, results = parser.parse_args(), {}
    for title, cases in {"no gain": NO_GAIN, "gain": GAIN}.items():
        print(f"\n{f'{title}, of {len(SEEDS)} logs':50}  better   worse doubted")
        counts = results[title] = {}
        for name, case in cases.items():
            counts[name] = count(simulate(case, SEEDS))
            print(f"{name:50}" + "{:8}{:8}{:8}".format(*counts[name]), flush=True)
    print(f"\n{'found by':50}t-interval verdict")
    results["power"] = {}
    for name, case in POWER.items():
        results["power"][name] = found = power(case, SEEDS)
        print(f"{name:50}" + "{:10}{:8}".format(*found), flush=True)
    if args.save:
        command = "python benchmarks/verdicts.py --save"
        save_result(STORED, results, data="simulated", seeds=list(SEEDS), command=command)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
