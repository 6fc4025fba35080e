"""`improve` in the worlds of worlds.py: python benchmarks/improve.py [--save]

For each world: how often it hands back a policy, how often that is worse than the logger, and the
share of the possible gain that it finds. POEM alone is measured on the same logs.
"""

import argparse
import runpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from course_utils import POEM, improve
from course_utils.comparison import compare_with_logger
from course_utils.learners import quietly
from course_utils.results import save_result

SEEDS = range(200, 240)  # the candidates, and the choice among them, were designed on seeds 0 to 5
STORED = Path(__file__).with_suffix(".json")
_SIMULATOR = runpy.run_path(str(STORED.with_name("worlds.py")))
WORLDS, Simulation = _SIMULATOR["WORLDS"], _SIMULATOR["Simulation"]


def policies(log: Any) -> dict[str, Any]:
    """What each way of working would deploy. None keeps the logger."""
    train, held_out = log.split(0.5)
    with quietly():
        half, whole = POEM().fit(train), POEM().fit(log)
    proved = compare_with_logger(held_out, half).verdict == "better"
    return {
        "improve": improve(log, progress=False).policy,
        "POEM, if proved": half if proved else None,
        "POEM, always": whole,
    }


def measure(world: str, seeds: Iterable[int]) -> dict[str, list[float]]:
    """For each way: policies deployed, those worse than the logger, and the mean share gained."""
    shares: dict[str, list[float]] = {}
    for seed in seeds:
        truth = Simulation(WORLDS[world], seed)
        logger, best = truth.reward(truth.logger), truth.rates.max(axis=1).mean()
        for name, policy in policies(truth.log).items():
            reward = logger if policy is None else truth.reward(policy.predict_proba(truth.X))
            shares.setdefault(name, []).append((reward - logger) / (best - logger))
    return {
        name: [int(np.count_nonzero(s)), int(np.less(s, 0).sum()), round(float(np.mean(s)), 4)]
        for name, s in shares.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help=f"write {STORED.name}")
    args, results = parser.parse_args(), {}
    print(f"Of {len(SEEDS)} logs: deployed, worse than the logger, and share of the possible gain")
    for world in WORLDS:
        results[world] = measure(world, SEEDS)
        print(f"{world:22}", *(f"{name}: {found}" for name, found in results[world].items()))
    if args.save:
        about = {"data": "simulated", "command": "python benchmarks/improve.py --save"}
        save_result(STORED, {"worlds": results}, seeds=list(SEEDS), **about)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
