"""`blbf inspect`: read a log file and report on its health."""

import argparse
import json
import re
from dataclasses import replace
from fractions import Fraction

from course_utils.formats import read_log
from course_utils.health import check_health

_ROLES = {role: f"holds the {role}" for role in ("action", "loss", "reward")}
_ROLES["chosen"] = "marks each event's chosen candidate"
_ORIGIN = {
    "unit": "whom each row belongs to",
    "time": "when each row happened",
    "event": "which event a row is a candidate of",
}
_LISTS = {
    "context": "the columns that a policy may see (default: the others)",
    "action_features": "the columns that describe a candidate (default: those that vary in events)",
    "categorical": "columns whose numbers are codes, not amounts",
    "action_names": "every action, if some were never logged",
}
_FIELDS = ("n", "n_actions", "mean_loss", "min_propensity", "effective_sample_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log",
        metavar="LOG",
        nargs="?",
        help="a CSV, TSV, JSON Lines, Parquet, xlsx or Vowpal Wabbit file",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    for role, meaning in _ROLES.items():
        parser.add_argument(f"--{role}", metavar="COLUMN", help=f"the column that {meaning}")
    parser.add_argument(
        "--propensity",
        nargs="+",
        metavar="P",
        help="its column, or a number such as 0.5 or 1/3, or shares such as mail=0.8 none=0.2",
    )
    for name, meaning in _ORIGIN.items():
        group = parser.add_mutually_exclusive_group()
        group.add_argument(f"--{name}", metavar="COLUMN", help=f"the column that says {meaning}")
        group.add_argument(
            f"--no-{name}", dest=name, action="store_const", const=False, help="no column says so"
        )
    for name, meaning in _LISTS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", nargs="+", metavar="NAME", help=meaning)
    parser.add_argument("--n-actions", type=int, metavar="K", help="how many actions there are")


def run(args: argparse.Namespace) -> None:
    if args.log is None and len(args.propensity or ()) > 1:  # --propensity took the file's name
        args.log = args.propensity.pop()
    if args.log is None:
        raise ValueError("name the file to inspect, as in `blbf inspect my_log.csv`.")
    options = {name: getattr(args, name) for name in (*_ROLES, *_ORIGIN, *_LISTS, "n_actions")}
    options["propensity"] = args.propensity and _propensity(args.propensity)

    def as_flags(text: str) -> str:
        """Messages name Python's keywords. Here they are flags."""
        text = re.sub(r"`(unit|time|event)=False`", r"--no-\1", text)
        keyword = rf"`({'|'.join(options)})(=[^`]+)?`"
        return re.sub(
            keyword, lambda m: f"--{m[1].replace('_', '-')} {(m[2] or '')[1:]}".strip(), text
        )

    try:
        log = read_log(args.log, **{k: value for k, value in options.items() if value is not None})
    except ValueError as error:
        raise ValueError(as_flags(str(error))) from None
    health = check_health(log)
    notes, warnings = (tuple(map(as_flags, said)) for said in (health.notes, health.warnings))
    health = replace(health, notes=notes, warnings=warnings)
    if args.json:
        report = {name: getattr(health, name) for name in (*_FIELDS, "warnings", "notes")}
        if log.names.of_actions:  # the actions are then positions in an event
            report["action_features"] = log.names.of_actions.features
        print(json.dumps({"version": 1, **report, "action_names": log.action_names}, indent=2))
    else:
        print(health)


def _propensity(words: list[str]) -> str | float | dict[str, float]:
    """A column's name, one number, or a share for each action."""
    pairs = [word.rpartition("=") for word in words]
    try:
        shares = {name: _share(number) for name, _, number in pairs}
    except (ValueError, ZeroDivisionError):
        if len(words) == 1 and "=" not in words[0]:
            return words[0]
        shares = {}
    if len(shares) < len(words) or ("" in shares and len(words) > 1):
        raise ValueError(
            f"--propensity got {' '.join(words)!r}. Give a column, one number, or each action's "
            "share once, as in mail=0.8 none=0.2."
        )
    return shares.get("", shares)


def _share(text: str) -> float:
    """0.25, 0,25, 1/4 or 25%."""
    return float(Fraction(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1))
