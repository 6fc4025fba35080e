"""`blbf doctor`: find the usual causes of a dead widget, and print the remedy.

A slider has two halves: ipywidgets in the kernel, and an extension that JupyterLab's server hands
to the browser. The two can live in different environments, so each is asked about itself.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_core.paths import jupyter_runtime_dir

from course_tools import doctor_probe

_PYTHONS = ("python", "python3", "python.exe", "bin/python", "Scripts/python.exe", "../python.exe")


def _ask(place: Path) -> dict[str, Any]:
    """What a Python says of itself, given its path or its folder. Nothing, if it does not run."""
    python = str(next((place / name for name in _PYTHONS if (place / name).is_file()), place))
    if python == sys.executable:
        return doctor_probe.describe()
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        done = subprocess.run([python, doctor_probe.__file__], capture_output=True, timeout=60)
        return json.loads(done.stdout)
    return {}


def _running_servers(only_ours: bool = False) -> Iterator[Path]:
    """The scripts folder of each of this user's Jupyter servers, or of the one that started us."""
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        with suppress(psutil.Error, ValueError, OSError):
            server = psutil.Process(int(file.stem.removeprefix("jpserver-")))
            reused = server.create_time() > file.stat().st_mtime + 1  # another has its number
            if reused or (only_ours and server not in psutil.Process().parents()):
                continue
            # Not server.exe(): that follows links out of a virtual environment.
            program, *words = server.cmdline()
            program = program if os.sep in program else shutil.which(program) or program
            for path in (Path(server.cwd(), word) for word in [*words[:1], program]):
                if path.is_file() and any((path.parent / name).is_file() for name in _PYTHONS):
                    yield path.parent
                    break


def _default_kernel_problems(python: str) -> list[str]:
    if (kernel := _ask(Path(python))).get("has_course"):
        return kernel["kernel"]
    return [
        f"Problem: The default kernel runs {python}, which lacks the course or is gone.\n"
        f" Remedy: run {doctor_probe.RUN} ipykernel install --user --name blbf, "
        "and in the notebook choose Kernel > Change Kernel > blbf"
    ]


def _report(problems: list[str]) -> None:
    if problems:
        print(*dict.fromkeys(problems), sep="\n\n", end="\n\n")
        print("Then restart JupyterLab and reload its page. Starting it with `python start.py`")
        print("or `blbf lab` keeps the kernel and the server in one environment.")
    else:
        print("ok  The kernel has the course and ipywidgets 8.")
        print("ok  JupyterLab has the widget extension, switched on, in a matching version.")


def check_setup() -> None:
    """From a notebook: check this kernel, and the server that started it."""
    if "google.colab" in sys.modules:  # it has no JupyterLab, and draws widgets itself
        print("ok  The kernel has the course.\nok  This is Colab, which needs no extension.")
        return
    kernel = doctor_probe.describe()
    server = next(filter(None, map(_ask, _running_servers(only_ours=True))), kernel)
    _report(kernel["kernel"] + server["server"])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        type=Path,
        metavar="ENV",
        help="the environment (its folder or its python) that runs JupyterLab; "
        "default: those of your running servers, or else of the `jupyter` on your PATH",
    )


def run(args: argparse.Namespace) -> int:
    places = {args.server.expanduser().absolute()} if args.server else set(_running_servers())
    if not places and (jupyter := shutil.which("jupyter-lab") or shutil.which("jupyter")):
        places = {Path(sys.executable), Path(jupyter).resolve().parent}
    servers = {facts["prefix"]: facts for facts in map(_ask, sorted(places)) if facts}
    if args.server and not servers:
        raise ValueError(f"{args.server} is neither a Python environment nor a python that runs.")

    ours = doctor_probe.describe()
    problems = list(ours["kernel"])
    print(f"The course is installed in {sys.prefix}")
    for server in servers.values() or [ours]:
        print(f"Checking the JupyterLab in {server['prefix']}")
        problems += server["server"] + _default_kernel_problems(server["default"])
    print()
    _report(problems)
    if not problems:
        print("After reopening a lesson or restarting its kernel, run a cell to get its sliders.")
    return 1 if problems else 0
