"""Describe a Python environment as JSON, for `blbf doctor`.

Other environments' interpreters run this file, so it may assume nothing beyond the standard
library, and its syntax must suit old Pythons.
"""

from __future__ import annotations

import json
import sys
from importlib import metadata, util
from pathlib import Path
from typing import Any

EXTENSION = "@jupyter-widgets/jupyterlab-manager"
COURSE_EXTENSION = "blbf-course"


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _read_all(folders: list[str], name: str) -> list[tuple[Path, dict[str, Any]]]:
    """The readable JSON files that match `name`, in Jupyter's order: the first one wins."""
    found = []
    for path in (path for folder in folders for path in sorted(Path(folder).glob(name))):
        try:
            found.append((path, json.loads(path.read_text(encoding="utf-8"))))
        except (OSError, ValueError):
            continue
    return found


def _what_jupyter_would_serve() -> dict[str, Any]:
    """The browser loads the extension from these folders. A Python import proves nothing."""
    from jupyter_core.paths import jupyter_config_path, jupyter_path

    extension = None
    for path, package in _read_all(jupyter_path("labextensions"), f"{EXTENSION}/package.json")[:1]:
        script = package.get("jupyterlab", {}).get("_build", {}).get("load", "static")
        extension = {
            "version": package.get("version", "0"),
            "needs": package.get("dependencies", {}).get("@jupyterlab/application", ""),
            "folder": str(path.parent),
            "complete": (path.parent / script).exists(),
        }
    disabled: dict[str, bool] = {}
    for _, config in reversed(_read_all(jupyter_config_path(), "labconfig/page_config.json")):
        names = config.get("disabledExtensions", {})
        disabled.update(names if isinstance(names, dict) else dict.fromkeys(names, True))
    kernels = {
        path.parent.name: spec["argv"][0]
        for path, spec in reversed(_read_all(jupyter_path("kernels"), "*/kernel.json"))
        if spec.get("argv") and spec.get("language") == "python"
    }
    return {
        "extension": extension,
        "disabled": [name for name, off in disabled.items() if off and name.startswith(EXTENSION)],
        "course_extension": bool(
            _read_all(jupyter_path("labextensions"), f"{COURSE_EXTENSION}/package.json")
        ),
        "course_extension_off": bool(disabled.get(COURSE_EXTENSION)),
        "kernels": kernels,
    }


def describe() -> dict[str, Any]:
    facts = {
        "python": sys.executable,
        "prefix": sys.prefix,
        "course": util.find_spec("course_utils") is not None,
        **{package: _version(package) for package in ("ipykernel", "ipywidgets", "jupyterlab")},
    }
    return {**facts, **_what_jupyter_would_serve()} if facts["jupyterlab"] else facts


if __name__ == "__main__":
    print(json.dumps(describe()))
