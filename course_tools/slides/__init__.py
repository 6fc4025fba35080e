"""`blbf slides`: present the lecture with live explorers, or export it with speaker notes."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import nbformat

from course_tools import frames, lab, rebuild
from course_tools.slides import export, present
from course_tools.slides.shorten import shortened

DECK = "notebooks/slides/lecture.ipynb"
BEYOND = "notebooks/slides/beyond.ipynb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "deck",
        nargs="?",
        type=Path,
        metavar="NOTEBOOK",
        help=f"`beyond` for lessons 10 to 12, or a deck of your own (default: {DECK})",
    )
    parser.add_argument(
        "--minutes", type=int, metavar="N", help="leave out what a class of N minutes cannot hold"
    )
    parser.add_argument(
        "--export",
        type=Path,
        metavar="DIR",
        help="do not present: write slides.html, which needs no kernel, and notes.html to DIR",
    )
    frames.add_argument(parser)
    lab.add_server_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.deck and args.deck != Path("beyond"):
        deck = args.deck.expanduser().resolve()
        root = deck.parent
        if not deck.is_file():
            raise ValueError(f"There is no notebook at {deck}. Name none to use the course's deck.")
    else:
        root = lab.working_folder()
        for line in lab.copy_course(root):
            print(line, file=sys.stderr)
        deck = root / (BEYOND if args.deck else DECK)

    with _cut_to(deck, args.minutes) as deck:
        if args.export:
            print("Running the deck and drawing its frames: minutes, at first...", file=sys.stderr)
            for path in export.write(deck, args.export.expanduser(), args.frames == "few"):
                print(f"Wrote {path}")
        else:
            present.serve(root, deck, args)


@contextmanager
def _cut_to(deck: Path, minutes: int | None) -> Iterator[Path]:
    """A shorter copy for as long as it is needed: beside the deck, so that its paths hold."""
    if minutes is None:
        yield deck
        return
    copy = deck.with_name(f"{deck.stem}-{minutes}-min-{uuid4().hex[:8]}.ipynb")
    try:
        nbformat.write(shortened(rebuild.read(deck), minutes), copy)
        yield copy
    finally:
        copy.unlink(missing_ok=True)
