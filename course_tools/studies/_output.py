"""Where a long study's work and its result go."""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course_utils.results import FORMAT_VERSION, save_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, resumed = parser.add_argument, "where work is saved and resumed from"
    add("--json", action="store_true", help="print the result as JSON")
    add("--output", type=Path, metavar="FILE.json", help="also save it")
    add("--checkpoint-dir", type=Path, metavar="DIR", help=f"{resumed}; default: in your cache")


def check(output: Path | None, checkpoint_dir: Path | None = None) -> None:
    """Fail now, not when the hours of training are over."""
    if output and (output.suffix != ".json" or output.is_dir()):
        raise ValueError(f"--output is {output}. Give a file name that ends in .json.")
    folders = {"--checkpoint-dir": checkpoint_dir, "--output": output and output.parent}
    for flag, folder in folders.items():
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(f"Cannot write in {folder} ({error.strerror}). Change {flag}.") from None


def show(args: argparse.Namespace, report: Callable, payload: dict, **origin: Any) -> None:
    """Print the result, as JSON or as `report` writes it, and save it if asked."""
    if args.output:
        save_result(args.output, payload, **origin)
    result = {"format_version": FORMAT_VERSION} | origin | payload
    print(json.dumps(result, indent=1, allow_nan=False) if args.json else report(result))
