"""Writes an explorer's settings as Python that can be pasted into a new kernel."""

import json
import math
import sys
from collections.abc import Mapping
from typing import Any


def call(name: str, settings: Mapping[str, Any], own: Mapping[str, str] | None = None) -> str:
    """`own` gives the variables that hold the user's own code."""
    texts = {**(own or {}), **{setting: _literal(value) for setting, value in settings.items()}}
    return f"{name}({', '.join(f'{setting}={text}' for setting, text in texts.items())})"


def import_line(name: str, explorer: object) -> str | None:
    """The import that `name` needs. An explorer that was made in the notebook has none."""
    name = name.partition("(")[0]  # it may be a call, as in explorer_for("run.json")
    # A module is listed once it has loaded, so before any that imports from it.
    for path, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        ours = path.startswith("course_utils.explorers.") and name in names.get("__all__", ())
        if ours or (names.get(name) is explorer and names.get("__name__") != "__main__"):
            return f"from {path} import {name}"
    return None


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)  # in double quotes, as the lessons have it
    return 'float("inf")' if value == math.inf else repr(value)
