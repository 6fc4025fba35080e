"""What each idea of the course earns in homework 4's challenge, on several editions.

    python instructor/homework/hw4/ladder.py [--editions 8]

Each rung keeps the ideas below it. The last is the solution in source.md, whose code this runs.
"""

import argparse
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd

from course_utils import BanditLog, BanditNet

HERE = Path(__file__).parent
KEY = runpy.run_path(str(HERE / "key.py"))


def ladder(seed: int) -> dict[str, float]:
    """The share of the gap that each rung closes."""
    columns, (new, logger, losses) = KEY["help_desk"](np.random.default_rng(seed))
    X = np.column_stack(list(columns.values()))[:, :6]
    y, delta, p = columns["action"], columns["loss"], columns["propensity"]
    blocks = re.findall(r"```python\n(.*?)```", (HERE / "source.md").read_text("utf-8"), re.DOTALL)
    solution = {"np": np, "challenge": BanditLog(X, y, delta, p)}
    exec(next(block for block in blocks if "def my_policy" in block), solution)

    def network(features, losses):
        return BanditNet().fit(BanditLog(features(X), y, losses, p)).predict_proba(features(new))

    policies = {
        "defaults": network(np.asarray, delta),
        "features": network(solution["features"], delta),
        "translation": network(solution["features"], solution["extra"]),
    }
    margins, solution["margins"] = solution["margins"], 0
    policies["loss model"] = solution["my_policy"](new)
    solution["margins"] = margins
    policies["caution"] = solution["my_policy"](new)
    start, best = (logger * losses).sum(axis=1).mean(), losses.min(axis=1).mean()
    return {
        name: (start - losses[np.arange(len(new)), proba.argmax(axis=1)].mean()) / (start - best)
        for name, proba in policies.items()
    }


def points(share: float) -> int:
    return sum(earned for needed, earned in KEY["TIERS"].items() if share >= needed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--editions", type=int, default=8)
    shares = pd.DataFrame(map(ladder, range(parser.parse_args().editions)))
    for title, table in ("Share of the gap closed", shares), ("Points", shares.map(points)):
        print(title, pd.concat([table, table.agg(["mean"])]).round(2).to_string(), sep="\n")
