"""What is wrong with the Python environment that runs this file, for `blbf doctor`.

Other environments run it, so it assumes only the standard library, in syntax that suits old Python.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path
from typing import Any

EXTENSION = "@jupyter-widgets/jupyterlab-manager"
COURSE_EXTENSION = Path(__file__).resolve().parent / "jupyter/labextensions/blbf-course"
RUN = f'"{sys.executable}" -m' if " " in sys.executable else f"{sys.executable} -m"


def _problem(fault: str, remedy: str) -> str:
    return f"Problem: The environment {sys.prefix} {fault}.\n Remedy: {remedy}"


def _package(name: str, major: str, wanted: str) -> list[str]:
    has = f"no {name}"
    with suppress(metadata.PackageNotFoundError):
        has = f"{name} {metadata.version(name)}"
    remedy = f'{RUN} pip install "{name}{wanted}"'
    return [] if f" {major}." in has else [_problem(f"has {has}; the course needs {major}", remedy)]


def _read(folders: list[str], name: str) -> dict[Path, Any]:
    """The readable JSON files with this name, in Jupyter's order: the first one wins."""
    found = {}
    for path in (Path(folder, name) for folder in folders):
        with suppress(OSError, ValueError):
            found[path] = json.loads(path.read_bytes())
    return found


def _works(folder: Path, package: dict[str, Any]) -> bool:
    """Whether a widget extension is whole, and suits ipywidgets 8 (version 5) and JupyterLab 4."""
    script = package.get("jupyterlab", {}).get("_build", {}).get("load", "static")
    needs = package.get("dependencies", {}).get("@jupyterlab/application", "^4.")
    return (folder / script).exists() and package.get("version", "")[:2] == "5." and "^4." in needs


def _extension_problems(folders: list[str], config_folders: list[str]) -> Iterator[str]:
    """The browser loads extensions from these folders. A Python import proves nothing."""
    remedy = f'{RUN} pip install --force-reinstall "jupyterlab_widgets>=3,<4"'
    if not (copies := _read(folders, f"{EXTENSION}/package.json")):
        yield _problem("lacks the widget extension", remedy)
    elif not _works((first := next(iter(copies))).parent, copies[first]):
        if Path(sys.prefix) not in first.parents:  # it hides a good copy
            remedy = f"delete {first.parent}, then run {remedy}"
        yield _problem("has a widget extension of the wrong version, or with files missing", remedy)
    if not _read(folders, f"{COURSE_EXTENSION.name}/package.json"):
        remedy = f"copy the folder {COURSE_EXTENSION} into {sys.prefix}/share/jupyter/labextensions"
        yield _problem("lacks the course's extension, which shows a saved explorer", remedy)
    disabled: dict[str, bool] = {}
    for config in reversed(_read(config_folders, "labconfig/page_config.json").values()):
        names = config.get("disabledExtensions", {})
        disabled.update(names if isinstance(names, dict) else dict.fromkeys(names, True))
    for name, off in disabled.items():
        if off and name.startswith((EXTENSION, COURSE_EXTENSION.name)):
            remedy = f"{RUN} jupyterlab.labextensions enable {name}"
            yield _problem(f"has the extension {name} switched off", remedy)


def describe() -> dict[str, Any]:
    """This environment's problems as a kernel and as a server, and its default kernel's Python."""
    python, server = "python", _package("jupyterlab", "4", ">=4.4,<5")
    with suppress(ImportError):  # there is no Jupyter, and `server` says so
        from jupyter_core.paths import jupyter_config_path, jupyter_path

        if not server:
            server += _extension_problems(jupyter_path("labextensions"), jupyter_config_path())
        kernels = _read(jupyter_path("kernels"), "python3/kernel.json")  # the lessons ask for it
        python = next((spec["argv"][0] for spec in kernels.values() if spec.get("argv")), python)
    return {
        "prefix": sys.prefix,
        "has_course": util.find_spec("course_utils") is not None,
        "kernel": _package("ipywidgets", "8", ">=8.1,<9"),
        "server": server,
        # Jupyter takes a bare "python" to mean the server's own interpreter.
        "default": sys.executable if re.fullmatch(r"python[\d.]*", python) else python,
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
