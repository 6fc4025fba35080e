"""Time `read_log` on a million rows beside `pandas.read_csv`: python benchmarks/read_log.py"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from course_utils import read_log

# A new process, so that its peak is that of reading alone. Only Linux has this file.
MEASURE = """
import re, sys, time
from pathlib import Path
from course_utils import read_log
started = time.process_time()
read_log(sys.argv[1], **dict.fromkeys(sys.argv[2:], "impression_id"))
seconds, status = time.process_time() - started, Path("/proc/self/status")
peak = int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) if status.exists() else 0
print(f"read_log {seconds:.1f} s" + f"  peak {peak * 1024 / 1e6:.0f} MB" * bool(peak))
"""


def cpu_seconds(read: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        read()
        times.append(time.process_time() - started)
    return min(times)


def candidates(path: Path, rows: int) -> None:
    """Events of 10 candidates from 50,000 articles, with 10 features each and 5 of the reader."""
    rng, n = np.random.default_rng(0), rows // 10
    articles = pd.DataFrame(rng.normal(size=(50_000, 9)).round(3)).add_prefix("f")
    articles["section"] = rng.choice([f"s{j}" for j in range(20)], len(articles))
    ids = (rng.integers(50_000, size=(n, 1)) + rng.integers(1, 5000, (n, 10)).cumsum(1)) % 50_000
    readers = pd.DataFrame(rng.normal(size=(n, 5)).round(3)).add_prefix("x")
    y, clicks = rng.integers(10, size=n), rng.integers(2, size=n)

    def report(name: str, *options: str) -> None:
        print(f"{name:36} {path.stat().st_size / 1e6:4.0f} MB", end="  ", flush=True)
        subprocess.run([sys.executable, "-c", MEASURE, path, *options], check=True)

    table = articles.iloc[ids.ravel()].reset_index(names="article_id")
    table["impression_id"] = events = np.arange(n).repeat(10)
    blank = np.where(np.arange(10) == y[:, None], 1, np.nan).ravel()
    table = table.join(readers, "impression_id").assign(click=clicks[events] * blank)
    table.assign(propensity=0.1 * blank).to_csv(path, index=False)
    report("one row a candidate", "event")

    def words(frame: pd.DataFrame) -> list[str]:
        return [" ".join(f"{k}:{x}" for k, x in row.items()) for row in frame.to_dict("records")]

    lines, shared = words(articles), words(readers)
    for name, varied in ("--cb_adf blocks", 0), ("the same, with no line repeated", 1):
        with path.open("w", encoding="utf-8") as file:
            for i in range(n):
                file.write(f"shared |user {shared[i]}\n")
                for j, a in enumerate(ids[i]):
                    label = f"0:{-clicks[i]}:0.1 " * int(j == y[i])
                    file.write(f"{label}a{a}|item {lines[a]}{f' age:{i}' * varied}\n")
                file.write("\n")
        report(name)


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
        candidates(path, n)


if __name__ == "__main__":
    main()
