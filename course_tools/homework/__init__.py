"""`blbf homework build` and `blbf homework grade`."""

import argparse
import os
from pathlib import Path

from course_tools._arguments import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The guide is instructor/homework/README.md in a checkout of the course."
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)

    summary = "make the handouts, the solutions and the grading bundles"
    build = actions.add_parser("build", help=summary, description=summary)
    build.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="another seed gives other data and answers (default: 0, the published handouts)",
    )
    target = build.add_mutually_exclusive_group()
    target.add_argument(
        "--out", type=Path, metavar="DIR", help="default: instructor/homework/build/seed-N"
    )
    target.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if notebooks/homework is stale"
    )

    summary = "grade a folder of submissions; this runs the students' code"
    grade = actions.add_parser("grade", help=summary, description=summary)
    grade.add_argument(
        "folder",
        type=Path,
        metavar="DIR",
        help="an export from Gradescope, Canvas or Moodle, zipped or not; or a folder with a "
        "notebook, folder or zip file for each student",
    )
    grade.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="write here, and use only the marks that are here (default: DIR-grades, beside DIR)",
    )
    grade.add_argument(
        "--bundle", type=Path, metavar="ZIP", help="default: the built one that fits the notebooks"
    )
    grade.add_argument(
        "--roster", type=Path, metavar="CSV", help="Canvas's gradebook, or Moodle's worksheet"
    )
    grade.add_argument("--plain", action="store_true", help="the files are not from Canvas")
    grade.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="STUDENT",
        help="count the notebook that was graded, though she handed in something else too",
    )
    positive = number(int, "a whole number above 0", 1)
    for option, default, unit, meaning in [
        ("--timeout", 300, "SECONDS", "time limit of each statement or check"),
        ("--memory", 2000, "MB", "memory limit of each submission"),
        ("--jobs", min(os.cpu_count() or 1, 4), "N", "submissions to run at once"),
    ]:
        text = f"{meaning} (default: {default})"
        grade.add_argument(option, type=positive, default=default, metavar=unit, help=text)
    grade.add_argument("--rerun", action="store_true", help="run unchanged submissions again too")
    grade.add_argument(
        "--unconfined",
        action="store_true",
        help="run the students' code with all your own rights, where it cannot be confined",
    )


def run(args: argparse.Namespace) -> int:
    if args.action == "build":
        from ._build import build_command

        return build_command(args.seed, args.out, args.check)

    from ._grade import grade
    from ._process import Limits

    limits = Limits(args.timeout, args.memory, "none" if args.unconfined else "sandbox")
    who = args.roster, args.plain, args.accept
    grade(args.folder, args.out, args.bundle, limits, args.jobs, args.rerun, *who)
    return 0
