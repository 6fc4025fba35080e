"""`blbf reproduce poem`: the paper's table, an ablation, curves, a sweep of λ1, or noise."""

import argparse
from itertools import product
from typing import Any

import joblib

from course_tools.studies import _output
from course_tools.studies.poem_methods import TWINS
from course_tools.studies.poem_protocol import USUAL, run_cell
from course_tools.studies.poem_report import PUBLISHED, changes, each_run, summarise, table
from course_tools.studies.sweep import sweep
from course_utils.datasets import load_dataset
from course_utils.datasets._catalogue import cache_folder

RUNS = {"scene": 10, "yeast": 10, "tmc": 3, "reuters": 3, "digits-multilabel": 10, "digits": 20}
ROWS = {
    "table": "logger ips poem poem_sgd norm_poem poem_default poem_dr model_the_world best "
    "supervised",
    "ablation": "logger poem rescaled centred from_logger poem_default no_variance_penalty "
    "best_without_decoding best",
    "dr": "logger poem_default poem_dr model_the_world",
    "curves": "logger ips poem poem_default model_the_world best",
    "penalty": " ".join(["logger", *sorted(TWINS, key=TWINS.__getitem__)]),
    "noise": "logger plain_0 plain_10 plain_searched tuned_model safeguarded_0 "
    "safeguarded_searched",
}
CURVES: dict[str, list[float]] = {
    "passes": [1, 4, 16, 64],
    "logger_share": [0.005, 0.05, 0.5],
    "temperature": [0.1, 0.3, 1.0, 3.0],
}
#: The logs of the sweep of λ1, by how they differ from the paper's.
HARDER_LOGS: dict[str, dict[str, float]] = {
    "the paper's log": {},
    "sharp logger": {"temperature": 0.2},
    "short log": {"passes": 0.25},
    "short and sharp": {"passes": 0.25, "temperature": 0.2},
}
#: The logs of the noise study. On the digits, the logger sees 50 examples.
NOISY: dict[str, float] = {"passes": 2, "temperature": 0.5}
NOISES = 0.0, 0.1, 0.25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dataset", required=True, choices=list(RUNS), help="the digits need no download")
    add("--runs", type=int, metavar="N", help="seeds 0 to N - 1; default: 3 to 20, by dataset")
    add("--part", choices=list(ROWS), default="table", help="default: the paper's table")
    add("--jobs", type=int, default=-1, metavar="N", help="cells at a time; default: one a core")
    add("--dask", metavar="ADDRESS", help="run on this Dask scheduler, or on a 'local' cluster")
    _output.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    runs = RUNS[args.dataset] if args.runs is None else args.runs
    if runs < 1 or args.jobs == 0:
        raise ValueError("--runs and --jobs must be 1 or more.")
    if args.dataset == "digits" and args.part != "noise":
        raise ValueError("--dataset digits needs --part noise. Other parts take digits-multilabel.")
    _output.check(args.output)
    data = load_dataset(args.dataset)
    # A folder for each copy of the data, so that another's cell is never taken for a finished one.
    folder = (args.checkpoint_dir or cache_folder() / "poem-study") / joblib.hash(data)[:16]

    loggings = [USUAL]
    if args.part == "curves":
        loggings = [USUAL | {knob: value} for knob, values in CURVES.items() for value in values]
    elif args.part == "penalty":
        loggings = [USUAL | change for change in HARDER_LOGS.values()]
    elif args.part == "noise":
        share = {"logger_share": 50 / len(data.y_train)} if args.dataset == "digits" else {}
        loggings = [USUAL | NOISY | share | {"noise": noise} for noise in NOISES]
    methods = ROWS[args.part].split()
    if len(data.labels) > 8:  # doubly robust training predicts a loss for every label vector
        methods = [method for method in methods if method != "poem_dr"]
    cells = [
        {"dataset": args.dataset, "seed": seed, "method": method} | logging
        for seed, logging, method in product(range(runs), loggings, methods)
    ]
    done = sweep(run_cell, cells, folder, jobs=args.jobs, dask=args.dask)

    def summary(logging: dict[str, float]) -> dict[str, Any]:
        mine = {(c["seed"], c["method"]): c for c in done if logging.items() <= c.items()}
        found = list(mine.values())
        if args.part == "noise":
            return summarise(found) | each_run(found)
        return summarise(found) | (changes(found, TWINS) if args.part == "penalty" else {})

    payload: dict[str, Any] = {"dataset": args.dataset, "part": args.part, "runs": runs}
    if data.y_test.ndim == 2:
        rates = data.y_test.mean(axis=0).round(4).tolist()
        payload |= {"labels": list(data.labels), "true_label_rates": rates}
    if args.part == "curves":
        payload["curves"] = {
            knob: [{"value": value} | summary(USUAL | {knob: value}) for value in values]
            for knob, values in CURVES.items()
        }
    elif args.part == "penalty":
        payload["logs"] = {
            name: logging | summary(logging)
            for name, logging in zip(HARDER_LOGS, loggings, strict=True)
        }
    elif args.part == "noise":
        payload["logs"] = {f"noise {each['noise']:.0%}": each | summary(each) for each in loggings}
    else:
        payload |= summary(USUAL) | {"published": PUBLISHED.get(args.dataset, {})}

    command = f"blbf reproduce poem --dataset {args.dataset} --runs {runs} --part {args.part}"
    _output.show(args, _text, payload, data=data.source, seeds=list(range(runs)), command=command)


def _text(result: dict[str, Any]) -> str:
    runs = "one run" if result["runs"] == 1 else f"means of {result['runs']} runs"
    loss = "Error rate" if result["dataset"] == "digits" else "Hamming loss"
    lines = [f"{result['data']}", f"{loss} on the test set, {runs}", ""]
    if result["part"] == "curves":
        for knob, points in result["curves"].items():
            for point in points:
                lines += [f"{knob} = {point['value']}", table(point, {}), ""]
    elif "logs" in result:
        for name, summary in result["logs"].items():
            lines += [name, table(summary, {}), ""]
    else:
        lines += [table(result, result["published"]), ""]
    lines.append("expected: actions drawn from the policy. greedy: its most probable action.")
    if result.get("published"):
        lines.append("published: the expected loss in Swaminathan and Joachims's two 2015 papers.")
        if result["dataset"] in ("tmc", "reuters"):
            lines.append("Their copy of this dataset is not ours, so compare only loosely.")
    return "\n".join(lines)
