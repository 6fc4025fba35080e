"""POEM's speed and memory: python benchmarks/poem.py [DATASET | actions | memory ...]

Times are CPU seconds on one thread, so a busy machine changes them little.
"""

import sys
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, softmax
from threadpoolctl import threadpool_limits

from course_tools.studies.poem_protocol import logged
from course_utils import POEM, BanditLog, ModelTheWorld
from course_utils.datasets import DatasetNotFoundError
from course_utils.learners import quietly
from course_utils.learners.safeguards import OFF
from course_utils.objectives import Objective
from course_utils.policies import LinearPolicy

VARIANCE_PENALTY, L2_PENALTY, CLIP = 1.0, 1e-6, 100.0


def ours(log: BanditLog, max_iter: int = 100) -> POEM:
    return POEM(VARIANCE_PENALTY, L2_PENALTY, max_iter=max_iter, **OFF | {"clip": CLIP}).fit(log)


def plain(log: BanditLog, goal: float) -> float:
    """The same objective as one would first write it, scoring every row, run down to `goal`."""
    X, Y, n = log.contexts, log.actions, len(log)
    ones = np.ones((n, 1))
    X = sparse.hstack([X, ones], format="csr") if sparse.issparse(X) else np.hstack([X, ones])

    def value_and_gradient(w: np.ndarray) -> tuple[float, np.ndarray]:
        scores = X @ w.reshape(X.shape[1], -1)
        rho = np.exp((Y * scores - np.logaddexp(0, scores)).sum(axis=1)) / log.propensities
        u = log.losses * np.minimum(rho, CLIP)
        std_error = u.std(ddof=1) / np.sqrt(n)
        d_u = 1 / n + VARIANCE_PENALTY * (u - u.mean()) / (n * (n - 1) * std_error)
        gradient = X.T @ ((d_u * u * (rho < CLIP))[:, None] * (Y - expit(scores)))
        value = u.mean() + VARIANCE_PENALTY * std_error + L2_PENALTY * w @ w
        return value, gradient.ravel() + 2 * L2_PENALTY * w

    def stop(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun <= goal:
            raise StopIteration

    w, options = np.zeros(X.shape[1] * Y.shape[1]), {"maxiter": 200, "ftol": 1e-9, "gtol": 1e-10}
    return minimize(
        value_and_gradient, w, jac=True, method="L-BFGS-B", callback=stop, options=options
    ).fun


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def gradient_cost(log: BanditLog) -> float:
    """One value and gradient, as a multiple of the products X @ W and X.T @ G."""
    policy, objective = LinearPolicy(log, True), Objective(False, VARIANCE_PENALTY, CLIP)
    batch, w = policy.batch(log), np.random.default_rng(0).normal(size=policy.w.size)
    X, W = log.distinct[0].astype(float), w.reshape(-1, policy.n_scores)[:-1]

    def gradient() -> None:
        log_prob, pull_back = policy.forward(w, batch)
        pull_back(objective(log_prob, log.losses, log.propensities)[1])

    whole, bare = (
        min(timeit.repeat(function, timer=time.process_time, number=3, repeat=10))
        for function in (gradient, lambda: X.T @ (X @ W))
    )
    return whole / bare


def shifted(dataset: str, passes: int) -> BanditLog:
    log, _ = logged(dataset, 0, passes=passes)
    return log.with_losses(log.losses / log.losses.max() - 1)  # in [-1, 0], as in the paper


def report(dataset: str) -> None:
    log = shifted(dataset, 4)
    poem, seconds = timed(ours, log)
    goal = poem.history_[-1]
    reached, plain_seconds = timed(plain, log, goal + 1e-3 * abs(goal))
    print(f"{dataset}: one fit {seconds:.2f} s (objective {goal:.4f})")
    print(f"  plain implementation {plain_seconds:.2f} s (objective {reached:.4f})")
    print(f"  one gradient costs {gradient_cost(log):.1f} times its two matrix products")
    for passes in (4, 12, 40):
        log = shifted(dataset, passes)
        print(f"  {len(log):>9,} rows, 10 iterations: {traced(ours, log, 10)}")


def many_actions(n: int, n_actions: int, seed: int = 0) -> tuple[BanditLog, Callable[[Any], float]]:
    """Clicks on 20 features, under a logger that is half right; and a policy's true risk."""
    rng = np.random.default_rng(seed)
    X, new = rng.normal(size=(n, 20)), rng.normal(size=(2000, 20))
    truth, error = rng.normal(size=(2, 20, n_actions)) / 20**0.5
    actions, p = np.empty(n, dtype=int), np.empty(n)
    for rows in np.array_split(np.arange(n), n // 500):
        proba = softmax(X[rows] @ (truth + error), axis=1)
        actions[rows] = (proba.cumsum(axis=1)[:, :-1] < rng.random((len(rows), 1))).sum(axis=1)
        p[rows] = proba[np.arange(len(rows)), actions[rows]]
    clicks = rng.random(n) < expit(2 * np.sum(X * truth.T[actions], axis=1) - 2)

    def risk(policy: Any) -> float:
        return -(policy.predict_proba(new) * expit(2 * new @ truth - 2)).sum(axis=1).mean()

    return BanditLog(X, actions, 0.0 - clicks, p, n_actions), risk


def traced(function: Callable[..., Any], *arguments: Any) -> str:
    tracemalloc.start()
    _, seconds = timed(function, *arguments)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return f"{seconds:.2f} s, {peak:.0f} MB"


def report_actions() -> None:
    found = []
    for seed in range(5):
        log, risk = many_actions(10_000, 500, seed)
        with quietly():
            poem, seconds = timed(POEM().fit, log)
        found.append((seconds, risk(poem), log.losses.mean()))
    seconds, ours, logger = np.mean(found, axis=0)
    print(f"10,000 rows, 500 actions, the mean of seeds 0 to 4: POEM() {seconds:.1f} s")
    print(f"  its risk is {ours:.3f}, and the logger's {logger:.3f}")


def report_memory() -> None:
    log, _ = many_actions(200_000, 5000)
    print(f"200,000 rows, 5,000 actions, 2 iterations: {traced(ours, log, 2)}")
    few = BanditLog(log.contexts[:100], np.arange(100), log.losses[:100], [3e-5] * 100, 30_000)
    with quietly():
        cost = traced(ModelTheWorld().fit(few).predict_proba, few.contexts)
    print(f"100 rows, 30,000 actions, ModelTheWorld.predict_proba: {cost}")


if __name__ == "__main__":
    with threadpool_limits(1):
        simulated = {"actions": report_actions, "memory": report_memory}
        for name in sys.argv[1:] or ["scene", "yeast", "tmc", "reuters", *simulated]:
            try:
                simulated.get(name, partial(report, name))()
            except DatasetNotFoundError as error:
                print(error)
    if sys.platform == "linux":
        import resource

        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
