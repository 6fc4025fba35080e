"""`blbf reproduce banditnet`: the options, the progress bar and the report."""

import argparse
import sys
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from course_tools._arguments import number
from course_tools.studies import _output
from course_tools.studies.banditnet_budgets import BUDGETS, Budget

METHODS = {
    "logger": "Logger",
    "ips": "IPS, untranslated",
    "banditnet": "BanditNet",
    "model_the_world": "Model the world",
    "supervised": "Supervised",
}

_POSITIVE = number(float, "a number above 0", 1e-9)
_PENALTY = number(float, "a number from 0 up", 0)
_GRID = {"type": number(float, "a finite number"), "metavar": "B"}
_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}

# Each of these replaces the budget's field of the same name.
_OVERRIDES: dict[str, dict[str, Any]] = {
    "network": {"choices": ["small", "resnet20"], "help": "the network that every method trains"},
    "epochs": {"type": _POSITIVE, "help": "how often each network sees each logged picture"},
    "passes": {"type": _POSITIVE, "help": "how often the logger is shown the training pictures"},
    "translations": _GRID | {"nargs": "+", "help": "the grid that BanditNet chooses from"},
    "from_scratch": _GRID | {"nargs": "*", "help": "translations also trained with no warm-up"},
    "smaller_passes": {
        "type": _POSITIVE,
        "nargs": "*",
        "metavar": "PASSES",
        "help": "the smaller logs on the curve of error against log size",
    },
    "variance_penalty": {"type": _PENALTY, "metavar": "λ1", "help": "default: 0"},
    "l2_penalty": {"type": _PENALTY, "metavar": "λ2", "help": "default: 0.0001"},
    "solver": {"choices": ["muon", "sgd"], "help": "sgd is the paper's; default: muon"},
    "start": {"choices": ["successes", "zero"], "help": "default: zero, the paper's: no warm-up"},
    "standardize_scores": _SWITCH | {"help": "the last layer that keeps every class alive"},
    "rivals": _SWITCH | {"help": "also train untranslated IPS and the loss model"},
    "variants": _SWITCH | {"help": "also train BanditNet with each part of its recipe changed"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    datasets = list(BUDGETS["laptop"])
    add("--dataset", required=True, choices=datasets, help="digits needs no download")
    add("--budget", choices=list(BUDGETS), default="laptop", help="full is meant for a GPU")
    add("--seed", type=int, default=0, help="for the logger, the log and the networks")
    add("--device", default="auto", help="cpu, cuda or mps; default: the fastest that is here")
    _output.add_arguments(parser)
    group = parser.add_argument_group("settings that replace the budget's")
    for name, options in _OVERRIDES.items():
        group.add_argument(_flag(name), **options)


def run(args: argparse.Namespace) -> None:
    from course_tools.studies.banditnet_protocol import run_study  # needs PyTorch, and says so
    from course_utils.datasets import load_dataset
    from course_utils.datasets._catalogue import cache_folder

    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed is {args.seed}. Give a whole number from 0 to {2**32 - 1}.")
    folder = args.checkpoint_dir or cache_folder() / "checkpoints"
    _output.check(args.output, folder)
    data = load_dataset(args.dataset)
    live = sys.stderr.isatty()
    with tqdm(
        total=1,
        bar_format="{desc:<22}{percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left",
        mininterval=0.5 if live else 30,
        miniters=0,
        smoothing=0.05 if live else 0.95,  # so that the leap on resuming is soon forgotten
    ) as bar:

        def show(name: str, done: float) -> None:
            bar.set_description_str(name, refresh=False)
            bar.update(min(done, 1) - bar.n)

        found = run_study(data, _budget(args), args.seed, args.device, folder, show)
    payload = {"dataset": args.dataset} | found
    _output.show(args, report, payload, data=data.source, seeds=[args.seed], command=_command(args))
    print(f"Trained networks are reused from {folder}. Delete it to train afresh.", file=sys.stderr)


def report(result: dict[str, Any]) -> str:
    """The result as tables of plain text."""
    budget, minutes = result["budget"], sum(result["cpu_seconds"].values()) / 60

    def errors(row: dict[str, Any]) -> str:
        return f"{row['test_error']:>9.1%}{row['expected_test_error']:>10.1%}"

    header = f"{'greedy':>9}{'expected':>10}"
    lines = [
        f"{result['data']}; seed {result['seeds'][0]}",
        f"Budget: network {budget['network']}, epochs {budget['epochs']:g}, passes of logging "
        f"{budget['passes']:g}; {minutes:.1f} CPU-minutes of training on {result['hardware']}",
        f"\n{'Test error':<24}{header}",
    ]
    for name in [name for name in METHODS if name in result["test_error"]]:
        row = {kind: result[kind][name] for kind in ("test_error", "expected_test_error")}
        lines.append(f"  {METHODS[name]:<22}{errors(row)}")
    for key, title in ("by_translation", "Translation"), ("from_scratch", "With no warm-up"):
        lines += [f"\n{title:<24}{header}  mean weight"] * bool(result[key])
        for row in result[key]:
            chosen = key == "by_translation" and row["translation"] == result["translation"]
            lines.append(
                f"  b = {row['translation']:<18g}{errors(row)}{row['mean_weight']:>13.2f}"
                + "  <- chosen by held-out SNIPS" * (chosen and len(result[key]) > 1)
            )
    lines.append(f"\n{'Log size':<24}{header}")
    lines += [f"  {row['rows']:>9,} rows{'':8}{errors(row)}" for row in result["by_log_size"]]
    if variants := result.get("by_variant"):
        lines.append(f"\n{'BanditNet, changed':<24}{header} classes used")
        lines += [f"  {k:<22}{errors(v)}{v['actions_used']:>13}" for k, v in variants.items()]
    return "\n".join(lines)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _given(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _OVERRIDES if getattr(args, name) is not None}


def _budget(args: argparse.Namespace) -> Budget:
    given = _given(args)
    given |= {k: tuple(sorted(set(v))) for k, v in given.items() if isinstance(v, list)}
    budget = replace(BUDGETS[args.budget][args.dataset], **given)
    smaller = tuple(passes for passes in budget.smaller_passes if passes < budget.passes)
    return replace(budget, smaller_passes=smaller)


def _command(args: argparse.Namespace) -> str:
    """The command that gives this result again, without this computer's paths."""
    words = ["blbf reproduce banditnet --dataset", args.dataset]
    words += ["--budget full"] * (args.budget == "full") + [f"--seed {args.seed}"] * (args.seed > 0)
    for name, value in _given(args).items():
        if isinstance(value, bool):
            name, value = name if value else f"no_{name}", []
        values = value if isinstance(value, list) else [value]
        words += [_flag(name), *(str(v).removesuffix(".0") for v in values)]
    return " ".join(words)
