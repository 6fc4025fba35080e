"""Time `read_log` on a million rows beside `pandas.read_csv`: python benchmarks/read_log.py"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from course_utils import read_log


def cpu_seconds(read: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        read()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    rng, n = np.random.default_rng(0), args.rows
    numbers = pd.DataFrame(rng.normal(size=(n, 8)).round(4)).add_prefix("x")
    numbers["action"], numbers["click"] = rng.integers(10, size=n), rng.integers(2, size=n)
    numbers["propensity"] = rng.uniform(0.01, 1, n).round(6)
    mixed = numbers.assign(
        action=rng.choice(["boots", "coat", "hat", "scarf"], n),
        city=rng.choice(["Zürich", "Genève", "Bern", "Basel", "Lugano"], n),
        timestamp=pd.date_range("2024-01-01", periods=n, freq="s"),
    )
    european = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
    cases: dict[str, tuple[pd.DataFrame, dict]] = {
        "numbers": (numbers, {}),
        "names, categories, timestamps": (mixed, {}),
        "the same, as a European spreadsheet": (mixed, european),
        "with returning users": (mixed.assign(user_id=rng.integers(n // 10, size=n)), {}),
    }
    print(f"{n:,} rows, least CPU time of {args.repeats}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.txt")
        for name, (frame, options) in cases.items():
            frame.to_csv(path, index=False, **options)
            theirs = cpu_seconds(partial(pd.read_csv, path, **options), args.repeats)
            ours = cpu_seconds(partial(read_log, path), args.repeats)
            print(
                f"{name:36} {path.stat().st_size / 1e6:4.0f} MB  read_csv {theirs:.2f} s  "
                f"read_log {ours:.2f} s  ratio {ours / theirs:.1f}"
            )
        with path.open("w", encoding="utf-8") as file:
            for *x, action, click, p in numbers.itertuples(index=False):
                features = " ".join(f"x{j}:{value}" for j, value in enumerate(x))
                file.write(f"{action + 1}:{-click}:{p} | {features}\n")
        ours = cpu_seconds(partial(read_log, path), 1)
        print(
            f"{'Vowpal Wabbit lines':36} {path.stat().st_size / 1e6:4.0f} MB  read_log {ours:.1f} s"
        )


if __name__ == "__main__":
    main()
