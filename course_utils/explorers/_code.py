"""Writes an explorer's settings as Python that can be pasted into a new kernel."""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from typing import Any


def call(name: str, settings: Mapping[str, Any], own: Mapping[str, str]) -> str:
    """`own` gives the name of each piece of the user's own code."""
    texts = {**own, **{setting: _literal(value) for setting, value in settings.items()}}
    return f"{name}({', '.join(f'{setting}={text}' for setting, text in texts.items())})"


def import_line(name: str, compute: Callable[..., Any]) -> str:
    """An explorer lives beside its `compute`. One that was made in the notebook needs no import."""
    name, bracket, _ = name.partition("(")  # it may be a call, as in explorer_for("run.json")
    module = inspect.getmodule(compute)
    found = getattr(module, name, None)
    is_there = callable(found) if bracket else getattr(found, "compute", None) is compute
    if module is None or module.__name__ == "__main__" or not is_there:
        return ""
    return f"from {module.__name__} import {name}"


def _literal(value: Any) -> str:
    if isinstance(value, str | list):
        return json.dumps(value, ensure_ascii=False)  # in double quotes, as the lessons have it
    return 'float("inf")' if value == math.inf else repr(value)
