"""The `blbf` command: find the module that does the job, and report its errors plainly."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module, metadata

# Command -> (module in this package, summary). Each module has `add_arguments(parser)` and
# `run(args)`, and is imported only when its command is chosen, so that `blbf --help` is instant.
COMMANDS = {
    "lab": ("lab", "put the course in a folder or update it there, and open the first lesson"),
    "doctor": ("doctor", "find out why the sliders do not work, and print the remedy"),
    "data": ("data", "list the datasets and their state, or download one"),
    "inspect": ("inspect_log", "read a log file and report on its health"),
    "slides": ("slides", "present the lecture with live explorers, or export it"),
    "site": ("site", "build the lessons and the reference into a static website"),
    "homework": ("homework", "hand out, check and grade homework"),
    "rebuild": ("rebuild", "run the lessons and store their outputs and still pictures"),
    "relink": ("relink", "make the title, the lists and the links agree with course.toml"),
}
STUDIES = {
    "poem": ("studies.poem", "the text-classification study"),
    "banditnet": ("studies.banditnet", "the object-recognition study"),
    "obd": ("studies.open_bandit", "the analysis of the Open Bandit sample"),
}


def _add_commands(
    group: argparse._SubParsersAction, table: dict[str, tuple[str, str]], chosen: Sequence[str]
) -> None:
    for name, (module_name, summary) in table.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        parser = group.add_parser(name, help=summary, description=sentence)
        if name in chosen:
            module = import_module(f"course_tools.{module_name}")
            module.add_arguments(parser)
            parser.set_defaults(run=module.run)


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="blbf",
        description="A course on learning from logged bandit feedback. Start with `blbf lab`.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("blbf-course"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    _add_commands(commands, COMMANDS, words[:1])
    reproduce = commands.add_parser("reproduce", help="run a study whose results the lessons show")
    studies = reproduce.add_subparsers(title="studies", metavar="STUDY", required=True)
    _add_commands(studies, STUDIES, words[1:2] if "reproduce" in words[:1] else [])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Bad input gives one message on standard error and the exit status 2."""
    words = sys.argv[1:] if argv is None else list(argv)
    for stream in (sys.stdout, sys.stderr):
        # Redirected output on Windows may have no λ or δ; that must not end a long run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        parser = _parser(words)
        args = parser.parse_args(words)
        if "run" not in args:
            parser.print_help()
            return 0
        status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ImportError) as error:
        print(f"blbf: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nblbf: interrupted", file=sys.stderr)
        return 130
