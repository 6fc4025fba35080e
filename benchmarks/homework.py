"""How long `blbf homework grade` takes for 25 submissions of each assignment and the project.

    python benchmarks/homework.py [--each 25] [--jobs 2]

Every submission is a complete solution, so all the tests run and the challenges' models train.
Needs the `homework` extra, a checkout, and a system that can confine a submission.
"""

import argparse
import csv
import os
import shutil
import tempfile
import time
from pathlib import Path

import psutil

from course_tools.cli import main as blbf


def cpu_seconds() -> float:
    """Of this process and all that it started. Windows does not count processes that have ended."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in [me, *me.children(recursive=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--each", type=int, default=25, help="submissions for each assignment")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        built = Path(temporary)
        assert blbf(["homework", "build", "--out", temporary]) == 0
        for bundle in sorted(built.glob("bundles/*.zip")):
            name, folder = bundle.stem, built / bundle.stem
            folder.mkdir()
            for k in range(args.each):
                shutil.copy(built / "solutions" / name / f"{name}.ipynb", folder / f"s{k}.ipynb")
            wall, cpu = time.perf_counter(), cpu_seconds()
            options = ["--bundle", str(bundle), "--jobs", str(args.jobs)]
            assert blbf(["homework", "grade", str(folder), *options]) == 0
            wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
            with (built / f"{name}-grades" / "grades.csv").open(encoding="utf-8-sig") as file:
                graded = sum(row["status"] == "graded" for row in csv.DictReader(file))
            rows.append((name, graded, wall, cpu))
    rows.append(("all", *(sum(row[column] for row in rows) for column in (1, 2, 3))))
    print(f"\n{args.jobs} jobs on {os.cpu_count()} cores; load {psutil.getloadavg()[2]:.1f}")
    for name, graded, wall, cpu in rows:
        print(f"{name:<8}{graded:4} graded {wall:7.0f} s wall {cpu:7.0f} s CPU")


if __name__ == "__main__":
    main()
