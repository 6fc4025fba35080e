"""`blbf reproduce obd`: the Open Bandit sample, as `further/a_real_log.ipynb` analyses it."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from course_utils import POEM, BanditLog, read_log
from course_utils.comparison import compare_with_logger
from course_utils.datasets import dataset_files
from course_utils.estimators import ips, snips
from course_utils.health import check_health
from course_utils.learners import quietly
from course_utils.results import save_result
from course_utils.results.open_bandit import Findings, propensity_histogram


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, metavar="PATH", help="save the results as JSON")


def run(args: argparse.Namespace) -> None:
    findings = analyse(*map(read_log, dataset_files("obd")))
    print(findings.health, "", "The random policy's risk:", sep="\n")
    for name in ("measured", "by_ips", "by_snips"):
        estimate = getattr(findings, name)
        print(f"{name:14}{estimate.value:10.4f}  {estimate.std_error:.4f}")
    print("", "POEM with safeguards, on the held-out half:", findings.decision, sep="\n")
    if args.output:
        save_result(
            args.output,
            json.loads(json.dumps(asdict(findings), default=lambda array: array.tolist())),
            data="Open Bandit Dataset (ZOZO, Inc.): the 10,000-row samples of the men's campaign",
            seeds=[0],
            command="blbf reproduce obd",
        )


def analyse(log: BanditLog, random_log: BanditLog) -> Findings:
    """The lesson's steps, for a logger's log and a uniformly random policy's."""
    uniform, half = np.full(len(log), 1 / log.n_actions), len(log) // 2
    with quietly():  # the verdict says more than fit's warning would
        policy = POEM().fit(log[:half])
    return Findings(
        health=check_health(log),
        histogram=propensity_histogram(log),
        measured=ips(random_log, random_log.propensities),
        by_ips=ips(log, uniform),
        by_snips=snips(log, uniform),
        decision=compare_with_logger(log[half:], policy),
    )
