"""`blbf doctor`: find the usual causes of a dead widget, and print the remedy.

A slider has two halves: ipywidgets in the kernel, and an extension that JupyterLab's server hands
to the browser. The two can live in different environments, so each is asked about itself.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from jupyter_core.paths import jupyter_runtime_dir

from course_tools import doctor_probe, lab

Facts = dict[str, Any]
_EXTENSION_MAJOR = 5  # of the browser's half; it ships in jupyterlab_widgets 3, for ipywidgets 8


class Problem(NamedTuple):
    cause: str
    remedy: str


def _major(version: str) -> int:
    return int(re.split(r"\D", version)[0] or 0)


def _command(python: str, arguments: str) -> str:
    return f'"{python}" -m {arguments}' if " " in python else f"{python} -m {arguments}"


def _probe(python: str | Path) -> Facts | None:
    """What an interpreter says of its own environment, or None if it does not run."""
    if str(python) == sys.executable:
        return doctor_probe.describe()
    try:
        return json.loads(
            subprocess.check_output(
                [str(python), doctor_probe.__file__], stderr=subprocess.DEVNULL, timeout=60
            )
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def _python_in(folder: Path) -> Path | None:
    """The interpreter of an environment, given its folder or the folder of its scripts."""
    names = ("python", "python3", "python.exe", "bin/python", "Scripts/python.exe", "../python.exe")
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _server_python(server: psutil.Process) -> Path | None:
    # Not server.exe(): that follows links out of a virtual environment.
    with suppress(psutil.Error, IndexError):
        program, *arguments = server.cmdline()
        here = Path(server.cwd())
        script = here / arguments[0] if arguments else here
        if script.is_file() and (python := _python_in(script.parent)):
            return python
        found = here / program if os.sep in program else Path(shutil.which(program) or program)
        return _python_in(found.parent)
    return None


def _running_servers() -> list[psutil.Process]:
    """This user's Jupyter servers. Each leaves a file named after its process."""
    servers = []
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        with suppress(psutil.Error, ValueError, OSError):
            server = psutil.Process(int(file.stem.removeprefix("jpserver-")))
            if server.create_time() <= file.stat().st_mtime + 1:  # else the number was reused
                servers.append(server)
    return servers


def _kernel_problems(kernel: Facts) -> list[Problem]:
    install = partial(_command, kernel["python"])
    problems = []
    if not kernel["ipykernel"]:
        cause = f"The kernel's environment, {kernel['prefix']}, has no ipykernel."
        problems.append(Problem(cause, install("pip install ipykernel")))
    if _major(kernel["ipywidgets"] or "0") != 8:
        has = f"ipywidgets {kernel['ipywidgets']}" if kernel["ipywidgets"] else "no ipywidgets"
        cause = f"The kernel's environment, {kernel['prefix']}, has {has}; the course needs 8."
        problems.append(Problem(cause, install('pip install "ipywidgets>=8.1,<9"')))
    return problems


def _extension_problems(server: Facts) -> list[Problem]:
    install = partial(_command, server["python"])
    where = f"JupyterLab's environment, {server['prefix']},"
    if _major(server["jupyterlab"] or "0") < 4:
        has = f"JupyterLab {server['jupyterlab']}" if server["jupyterlab"] else "no JupyterLab"
        cause = f"The server's environment, {server['prefix']}, has {has}; the course needs 4."
        return [Problem(cause, install('pip install -U "jupyterlab>=4.4" "jupyterlab_widgets<4"'))]

    extension = server["extension"]
    reinstall = install('pip install --force-reinstall "jupyterlab_widgets>=3,<4"')
    if extension is None:
        return [Problem(f"{where} lacks the widget extension.", reinstall)]
    if not Path(extension["folder"]).is_relative_to(server["prefix"]):  # it hides a good copy
        reinstall = f"delete {extension['folder']}, then run {reinstall}"
    if not extension["complete"]:
        return [Problem(f"{where} has a widget extension with files missing.", reinstall)]
    has = f"{where} has version {extension['version']} of the widget extension"
    if _major(extension["version"]) != _EXTENSION_MAJOR:
        return [Problem(f"{has}, which does not match ipywidgets 8.", reinstall)]
    if extension["needs"] and f"^{_major(server['jupyterlab'])}." not in extension["needs"]:
        return [
            Problem(f"{has}, which does not suit JupyterLab {server['jupyterlab']}.", reinstall)
        ]
    return [
        Problem(
            f"{where} has the widget extension switched off.",
            install(f"jupyterlab.labextensions enable {name}"),
        )
        for name in server["disabled"]
    ]


def _saved_picture_problems(server: Facts) -> list[Problem]:
    """Without the course's own extension, a saved explorer shows an error and not its picture."""
    if _major(server["jupyterlab"] or "0") < 4:  # reported already
        return []
    where = f"JupyterLab's environment, {server['prefix']},"
    effect = 'so a saved explorer will reopen as "model not found".'
    if not server["course_extension"]:
        folder = Path(server["prefix"], "share/jupyter/labextensions")
        remedy = f"copy the folder {lab.EXTENSION} into {folder}"
        return [Problem(f"{where} lacks the course's extension, {effect}", remedy)]
    if server["course_extension_off"]:
        enable = f"jupyterlab.labextensions enable {doctor_probe.COURSE_EXTENSION}"
        cause = f"{where} has the course's extension switched off, {effect}"
        return [Problem(cause, _command(server["python"], enable))]
    return []


def _choice_of_kernel_problems(server: Facts) -> list[Problem]:
    """The lessons ask for the kernel named python3. Does it lead to the course?"""
    if "kernels" not in server:
        return []

    def probe_kernel(program: str) -> Facts | None:
        # Jupyter takes a bare "python" to mean the server's own interpreter.
        return _probe(server["python"] if re.fullmatch(r"python[\d.]*", program) else program)

    kernels = {"python3": "python", **server["kernels"]}
    program = kernels.pop("python3")
    default = probe_kernel(program)
    if default and default["course"]:
        return _kernel_problems(default)
    leads_to = f"{default['prefix']}, which lacks the course" if default else f"{program}, now gone"
    cause = f"The default kernel of the JupyterLab in {server['prefix']} runs in {leads_to}."
    choose = "in the notebook choose Kernel > Change Kernel > "
    for name, program in kernels.items():
        if (other := probe_kernel(program)) and other["course"]:
            return [Problem(cause, choose + name), *_kernel_problems(other)]
    register = _command(sys.executable, "ipykernel install --user --name blbf")
    return [Problem(cause, f"run {register}, and {choose}blbf")]


def _servers(pythons: list[Path | None]) -> list[Facts]:
    """The distinct environments behind these interpreters; this one, if none can be asked."""
    answers = [_probe(python) for python in dict.fromkeys(pythons) if python]
    distinct = {facts["prefix"]: facts for facts in answers if facts}
    return list(distinct.values()) or [doctor_probe.describe()]


def _report(problems: list[Problem]) -> None:
    for cause, remedy in dict.fromkeys(problems):
        print(f"Problem: {cause}\n Remedy: {remedy}\n")
    if problems:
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
    ancestors = psutil.Process().parents()
    pythons = [_server_python(s) for s in _running_servers() if s in ancestors]
    problems = _kernel_problems(doctor_probe.describe())
    for server in _servers(pythons):
        problems += _extension_problems(server)
        if pythons:  # else no JupyterLab is showing this notebook
            problems += _saved_picture_problems(server)
    _report(problems)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        type=Path,
        metavar="ENV",
        help="the environment (its folder or its python) that runs JupyterLab; "
        "default: those of your running servers, or else of the `jupyter` on your PATH",
    )


def run(args: argparse.Namespace) -> int:
    if args.server:
        named = args.server.expanduser().absolute()
        python = _python_in(named) if named.is_dir() else named
        if not python or not _probe(python):
            raise ValueError(
                f"{args.server} is neither a Python environment nor a python that runs."
            )
        pythons: list[Path | None] = [python]
    else:
        pythons = [_server_python(server) for server in _running_servers()]
        if not pythons and (jupyter := shutil.which("jupyter-lab") or shutil.which("jupyter")):
            pythons = [Path(sys.executable), _python_in(Path(jupyter).resolve().parent)]

    problems = _kernel_problems(doctor_probe.describe())
    print(f"The course is installed in {sys.prefix}")
    for server in _servers(pythons):
        print(f"Checking the JupyterLab in {server['prefix']}")
        problems += _extension_problems(server) + _saved_picture_problems(server)
        problems += _choice_of_kernel_problems(server)
    print()
    _report(problems)
    if not problems:
        print("ok  JupyterLab has the course's extension, which shows a saved explorer's picture.")
        print("After reopening a lesson or restarting its kernel, run a cell to get its sliders.")
    return 1 if problems else 0
