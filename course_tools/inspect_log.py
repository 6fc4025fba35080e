"""`blbf inspect`: read a log file and report on its health."""

import argparse
import json

from course_utils.formats import read_log
from course_utils.health import check_health

_ROLES = ("action", "loss", "reward", "propensity")
_LISTS = {
    "context": "the columns that a policy may see (default: the others)",
    "categorical": "columns whose numbers are codes, not amounts",
    "action_names": "every action, if some were never logged",
}
_FIELDS = ("n", "n_actions", "mean_loss", "min_propensity", "effective_sample_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", metavar="LOG", help="a CSV, TSV, JSON Lines, Parquet, xlsx or Vowpal Wabbit file"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    for role in _ROLES:
        parser.add_argument(f"--{role}", metavar="COLUMN", help=f"the column that holds the {role}")
    for name, meaning in _LISTS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", nargs="+", metavar="NAME", help=meaning)
    parser.add_argument("--n-actions", type=int, metavar="K", help="how many actions there are")


def run(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in (*_ROLES, *_LISTS, "n_actions")}
    try:
        log = read_log(args.log, **{k: value for k, value in options.items() if value is not None})
    except ValueError as error:
        message = str(error)
        for name in options:  # messages name Python's keywords; here they are flags
            message = message.replace(f"`{name}`", f"--{name.replace('_', '-')}")
        raise ValueError(message) from None
    health = check_health(log)
    if args.json:
        report = {name: getattr(health, name) for name in (*_FIELDS, "warnings", "notes")}
        print(json.dumps({"version": 1, **report, "action_names": log.action_names}, indent=2))
    else:
        print(health)
