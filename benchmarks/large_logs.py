"""The default learners on large logs, beside Vowpal Wabbit: python benchmarks/large_logs.py

Needs the `peers` extra. Each learner runs in a process of its own, on one thread, and is scored by
the true click rate of its most probable action on 20,000 new rows. Vowpal Wabbit makes one pass,
and its time includes its parsing.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits
from vowpalwabbit import Workspace

from course_utils import POEM, BanditLog, BanditNet, ModelTheWorld, improve

FEATURES, CATALOGUE, OFFERED = 10, 50_000, 10
LEARNERS = {"POEM()": POEM, "BanditNet()": BanditNet, "ModelTheWorld()": ModelTheWorld}
PEERS = {"Vowpal Wabbit": "", "Vowpal Wabbit, -l 0.05": "-l 0.05"}
Draw = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray | None, np.ndarray]]


def five_actions(rng: np.random.Generator) -> Draw:
    tastes = rng.normal(size=(FEATURES, 5)) / FEATURES**0.5

    def draw(n: int, rng: np.random.Generator) -> tuple[np.ndarray, None, np.ndarray]:
        X = rng.normal(size=(n, FEATURES)).round(3)
        return X, None, expit(X @ tastes - 1)

    return draw


def candidates(rng: np.random.Generator) -> Draw:
    """Each call draws a new catalogue, so no article of the test rows is in the log."""
    tastes = rng.normal(size=(FEATURES, FEATURES)) / FEATURES
    appeal = rng.normal(size=FEATURES) / (2 * FEATURES**0.5)

    def draw(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        X, articles = (rng.normal(size=(size, FEATURES)).round(3) for size in (n, CATALOGUE))
        F = articles[rng.integers(CATALOGUE, size=(n, OFFERED))]
        return X, F, expit(np.einsum("nk,nak->na", X @ tastes + appeal, F) - 2)

    return draw


WORLDS = {"five-actions": (five_actions, 200_000), "candidates": (candidates, 100_000)}


def sample(draw: Draw, n: int, rng: np.random.Generator) -> tuple[BanditLog, np.ndarray]:
    """A uniform logger's log, and each action's true click rate."""
    X, F, rates = draw(n, rng)
    y = rng.integers(rates.shape[1], size=n)
    clicks = rng.random(n) < rates[np.arange(n), y]
    return BanditLog(X, y, 0.0 - clicks, 1 / rates.shape[1], action_features=F), rates


def events(log: BanditLog, labelled: bool) -> Iterator[list[str]]:
    """Each row as Vowpal Wabbit's lines: one for --cb, and a block for --cb_adf."""
    words, F = " ".join(f"v{j}:%g" for j in range(FEATURES)), log.action_features
    for i, (x, y) in enumerate(zip(log.contexts, log.actions, strict=True)):
        label = f"{y + 1}:{log.losses[i]:g}:{log.propensities[i]:g} " * labelled
        if F is None:
            yield [f"{label}|x {words % tuple(x)}"]
        else:
            lines = [f"{label * int(a == y)}|f {words % tuple(f)}" for a, f in enumerate(F[i])]
            yield [f"shared |x {words % tuple(x)}", *lines, ""]


def vowpal_wabbit(log: BanditLog, test: BanditLog, options: str) -> tuple[np.ndarray, float]:
    adf = log.n_action_features > 0
    options += " --quiet " + ("--cb_adf -q xf" if adf else f"--cb {log.n_actions}")
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "log.vw")).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for lines in events(log, True) for line in lines)
        started = time.process_time()
        model = Workspace(arg_list=[*options.split(), "-d", str(path)])
        seconds = time.process_time() - started
    answers = [model.predict(lines[:-1] if adf else lines[0]) for lines in events(test, False)]
    return np.argmin(answers, axis=1) if adf else np.array(answers) - 1, seconds


def measure(world: str, name: str, rows: int, seed: int) -> tuple[float, float, float]:
    """The click rate, the CPU seconds, and the process's peak memory in MB."""
    threadpool_limits(1)
    draw = WORLDS[world][0](rng := np.random.default_rng(seed))
    (test, rates), (log, _) = sample(draw, 20_000, rng), sample(draw, rows, rng)
    started = time.process_time()
    if name in PEERS:
        chosen, seconds = vowpal_wabbit(log, test, PEERS[name])
    elif name == "the best possible":
        chosen, seconds = rates.argmax(axis=1), 0.0
    else:
        fitted = (
            LEARNERS[name]().fit(log) if name in LEARNERS else improve(log, progress=False).policy
        )
        seconds, chosen = time.process_time() - started, fitted.predict(test)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        rates[np.arange(len(test)), chosen].mean(),
        seconds,
        peak / 1e3 ** (1 + (sys.platform == "darwin")),
    )


def main() -> None:
    everyone = ["the best possible", *PEERS, *LEARNERS, "improve"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", choices=WORLDS, help="only this one")
    parser.add_argument("--only", nargs="+", default=everyone, choices=everyone, metavar="LEARNER")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for world in [args.world] if args.world else WORLDS:
        rows = args.rows or WORLDS[world][1]
        print(f"{world}: {rows:,} rows, the mean of seeds 0 to {args.seeds - 1}")
        for name in args.only:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                jobs = [pool.submit(measure, world, name, rows, seed) for seed in range(args.seeds)]
            rate, seconds, peak = np.transpose([job.result() for job in jobs])
            figures = (
                f"click rate {rate.mean():.4f} {seconds.mean():7.2f} CPU s {peak.max():6.0f} MB"
            )
            print(f"  {name:24}{figures}", flush=True)


if __name__ == "__main__":
    main()
