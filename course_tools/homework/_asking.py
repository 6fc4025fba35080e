"""The half of a test that runs beside the student's code. It has the inputs, and no answers.

It replies in plain numbers and text, which `_judging` compares with the answers.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import numpy as np

Function = Callable[..., Any]
Reply = dict[str, Any]  # a "value", which is None while there is no answer; or a "problem"

_ALLOWED = ("course_utils.log", "course_utils.worlds", "course_utils._")  # and their helpers
_MAX_NUMBERS = 1_000_000


def ask(inputs: dict[str, Any], variables: dict[str, Any]) -> list[Reply] | None:
    """A reply for each of a test's cases, or None if the notebook lacks the name."""
    kind, name = inputs["kind"], inputs["name"]
    if kind == "script":  # statements that a lecturer wrote for a version 1 bundle
        reply = _call(name, exec, [inputs["source"], {"env": variables}])
        return [reply if "problem" in reply else {"value": 0}]
    if name not in variables:
        return None
    answer = variables[name]
    if kind == "number":
        return [_value(name, answer)]
    if not callable(answer):
        problem = f"`{name}` should be a function, but its type is {type(answer).__name__}."
        return [{"problem": f"{problem} Did another cell reuse the name?"}]
    if kind == "policy":
        return [_call(name, answer, [np.array(inputs["contexts"])])]
    setup: dict[str, Any] = {"prepare": lambda *args: args}
    exec(inputs["setup"], setup)
    how = setup["prepare"], inputs["sparing"]
    return [try_case(name, answer, args, *how) for args in inputs["cases"]]


def numbers(value: Any) -> np.ndarray | None:
    try:
        return None if isinstance(value, str) else np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None


def printable(text: str) -> str:
    """A notebook's words, fit for one line of a terminal or a spreadsheet."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:500]).split())


def try_case(
    name: str, function: Function, args: Sequence[Any], prepare: Function, sparing: str = ""
) -> Reply:
    """Call the function, and watch that it does its own work and leaves its arguments alone."""
    arrays = [np.array(arg) if isinstance(arg, list) else arg for arg in args]
    prepared = prepare(*arrays)
    calls: Counter[tuple[str, str]] = Counter()  # by module and function, under whatever alias

    def count(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            calls[frame.f_globals.get("__name__", ""), frame.f_code.co_name] += 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        reply = _call(name, function, prepared)
    finally:
        sys.setprofile(previous)

    if "problem" in reply:
        return reply
    if any(_in_library(module) for module, _ in calls):
        problem = (
            "calls course_utils. This question asks you to write the method yourself, with NumPy "
            "or SciPy."
        )
    elif sum(times for (_, called), times in calls.items() if called == sparing) > 2:
        problem = (
            f"calls `{sparing}` many times. Finite differences are for checking: use the formula "
            "that you derived."
        )
    elif not all(map(np.array_equal, arrays, args)):
        problem = (
            "changes an array that it was given, which would corrupt the log. Look for an "
            "assignment such as `a /= b` or `a[...] = b` to an argument, and work on "
            "`a.copy()` instead."
        )
    else:
        return reply
    return {"problem": f"`{name}` {problem}"}


def _in_library(module: str) -> bool:
    return module.startswith("course_utils") and not module.startswith(_ALLOWED)


def _call(name: str, function: Function, args: Sequence[Any]) -> Reply:
    try:
        with np.errstate(all="ignore"):
            return _value(name, function(*args))
    except (Exception, SystemExit) as error:
        message = str(error).strip()[:200].rstrip(".")
        return {"problem": f"`{name}` raised {type(error).__name__}: {message}."}


def _value(name: str, value: Any) -> Reply:
    if value is None or value is ...:
        return {"value": None}
    if (array := numbers(value)) is None:
        return {"value": "not numbers"}
    if array.size > _MAX_NUMBERS:
        return {"problem": f"`{name}` gives shape {array.shape}: far more numbers than are wanted."}
    return {"value": array.tolist()}
