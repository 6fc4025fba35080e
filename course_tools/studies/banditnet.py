"""`blbf reproduce banditnet`: the options, the progress bar and the report."""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from course_tools.studies.banditnet_budgets import BUDGETS, Budget

METHODS = {
    "logger": "Logger",
    "ips": "IPS, untranslated",
    "banditnet": "BanditNet",
    "model_the_world": "Model the world",
    "supervised": "Supervised",
}


def _number(low: float, wanted: str) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (math.isfinite(float(text)) and float(text) >= low):
            raise argparse.ArgumentTypeError(f"{text} is not {wanted}")
        return float(text)

    return number


_POSITIVE, _PENALTY = _number(1e-9, "a number above 0"), _number(0, "a number from 0 up")
_GRID = {"type": _number(-math.inf, "a finite number"), "metavar": "B"}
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
    "start": {
        "choices": ["successes", "zero"],
        "help": "default: zero, the paper's, with no warm-up",
    },
    "standardize_scores": _SWITCH | {"help": "the last layer that keeps every class alive"},
    "rivals": _SWITCH | {"help": "also train untranslated IPS and the loss model"},
    "variants": _SWITCH | {"help": "also train BanditNet with each part of its recipe changed"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--dataset", required=True, choices=list(BUDGETS["laptop"]), help="digits needs no download"
    )
    add("--budget", choices=list(BUDGETS), default="laptop", help="full is meant for a GPU")
    add("--seed", type=int, default=0, help="for the logger, the log and the networks")
    add("--device", default="auto", help="cpu, cuda or mps; default: the fastest that is here")
    add("--json", action="store_true", help="print the result as JSON")
    add("--output", type=Path, metavar="FILE.json", help="also save it, for lesson 09's explorer")
    add(
        "--checkpoint-dir",
        type=Path,
        metavar="DIR",
        help="where training is saved and resumed from; default: in the user's cache",
    )
    group = parser.add_argument_group("settings that replace the budget's")
    for name, options in _OVERRIDES.items():
        group.add_argument(_flag(name), **options)


def run(args: argparse.Namespace) -> None:
    from course_tools.studies.banditnet_protocol import run_study  # needs PyTorch, and says so
    from course_utils.datasets import load_dataset
    from course_utils.datasets._catalogue import cache_folder
    from course_utils.results import FORMAT_VERSION, save_result

    folder = args.checkpoint_dir or cache_folder() / "checkpoints"
    _check_before_training(args, folder)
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

        payload = {"dataset": args.dataset} | run_study(
            data,
            _budget(args),
            seed=args.seed,
            device=args.device,
            checkpoint_dir=folder,
            progress=show,
        )
    origin: dict[str, Any] = {"data": data.source, "seeds": [args.seed], "command": _command(args)}
    result = {"format_version": FORMAT_VERSION} | origin | payload
    print(json.dumps(result, indent=1, allow_nan=False) if args.json else report(result))
    print(f"The checkpoints in {folder} can be deleted.", file=sys.stderr)
    if args.output:
        save_result(args.output, payload, **origin)


def report(result: dict[str, Any]) -> str:
    """The result as tables of plain text."""
    budget, minutes = result["budget"], sum(result["cpu_seconds"].values()) / 60

    def errors(greedy: float, expected: float) -> str:
        return f"{greedy:>9.1%}{expected:>10.1%}"

    def row_errors(row: dict[str, Any]) -> str:
        return errors(row["test_error"], row["expected_test_error"])

    header = f"{'greedy':>9}{'expected':>10}"
    lines = [
        f"{result['data']}; seed {result['seeds'][0]}",
        f"Budget: network {budget['network']}, epochs {budget['epochs']:g}, passes of logging "
        f"{budget['passes']:g}; {minutes:.1f} CPU-minutes of training on {result['hardware']}",
        f"\n{'Test error':<24}{header}",
    ]
    for name in [name for name in METHODS if name in result["test_error"]]:
        both = errors(result["test_error"][name], result["expected_test_error"][name])
        lines.append(f"  {METHODS[name]:<22}{both}")
    for key, title in ("by_translation", "Translation"), ("from_scratch", "With no warm-up"):
        lines += [f"\n{title:<24}{header}  mean weight"] * bool(result[key])
        for row in result[key]:
            chosen = key == "by_translation" and row["translation"] == result["translation"]
            lines.append(
                f"  b = {row['translation']:<18g}{row_errors(row)}{row['mean_weight']:>13.2f}"
                + "  <- chosen by held-out SNIPS" * (chosen and len(result[key]) > 1)
            )
    lines.append(f"\n{'Log size':<24}{header}")
    lines += [f"  {row['rows']:>9,} rows{'':8}{row_errors(row)}" for row in result["by_log_size"]]
    if variants := result.get("by_variant"):
        lines.append(f"\n{'BanditNet, changed':<24}{header} classes used")
        lines += [f"  {k:<22}{row_errors(v)}{v['actions_used']:>13}" for k, v in variants.items()]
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


def _check_before_training(args: argparse.Namespace, checkpoint_dir: Path) -> None:
    """Fail now, not when the hours of training are over."""
    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed is {args.seed}. Give a whole number from 0 to {2**32 - 1}.")
    if args.output and (args.output.suffix != ".json" or args.output.is_dir()):
        raise ValueError(f"--output is {args.output}. Give a file name that ends in .json.")
    folders = {"--checkpoint-dir": checkpoint_dir, "--output": args.output and args.output.parent}
    for option, folder in folders.items():
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(
                f"Cannot write in {folder} ({error.strerror}). Change {option}."
            ) from None
