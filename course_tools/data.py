"""`blbf data [NAME]`: list the datasets and their state, or download one."""

import argparse
import os
from pathlib import Path

from course_utils.datasets import DatasetNotFoundError, fetch
from course_utils.datasets._catalogue import BUNDLED, CATALOGUE, data_folders, find
from course_utils.datasets._download import download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        help=f"check this dataset, and download it if need be: {', '.join(CATALOGUE)}",
    )
    parser.add_argument(
        "--to",
        type=Path,
        metavar="DIR",
        help="download into DIR instead of your cache, for a class to share through BLBF_DATA",
    )


def _list_datasets() -> None:
    for name, summary in BUNDLED.items():
        print(f"{name:<19}built in  {summary}")
    for name, dataset in CATALOGUE.items():
        try:
            find(name)
            print(f"{name:<19}found     {dataset.summary}")
        except DatasetNotFoundError:
            print(f"{name:<19}missing   {dataset.summary}; {dataset.size}")
    print(f"\nLooked in: {', '.join(map(str, data_folders()))}")
    if os.environ.get("BLBF_DATA") and not data_folders()[0].is_dir():
        print("BLBF_DATA names a folder that does not exist.")
    print("`blbf data NAME` downloads a dataset that is missing, and checks one that was found.")


def run(args: argparse.Namespace) -> None:
    if args.name is None:
        if args.to:
            raise ValueError("--to needs a dataset, as in `blbf data scene --to DIR`.")
        _list_datasets()
    elif args.to:
        download(args.name, args.to)
        print(f"{args.name} is in {args.to}. Set BLBF_DATA={args.to.resolve()} to use it.")
    else:
        fetch(args.name)
