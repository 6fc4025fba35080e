"""The checks of the lessons' exercises. They use the homework's machinery, and need no Otter."""

from collections.abc import Callable
from typing import Any

from course_tools.exercises import _beyond, _clinic, _plane, _real_data
from course_tools.homework.expect import NotAttempted

__all__ = ["check", "ready"]

_JUDGES = _clinic.JUDGES | _plane.JUDGES | _real_data.JUDGES | _beyond.JUDGES


def check(function: Callable[..., Any]) -> None:
    """Say whether an exercise's function is right and, if not, what is probably wrong."""
    fault, name = _fault(function), function.__name__
    if fault is None:
        print(f"{name}: right.")
    elif isinstance(fault, NotAttempted):
        print(f"{name}: not attempted. Put your code in place of `...`, and run both cells again.")
    else:
        print(f"{name}: not right yet.\n  {fault}")


def ready(function: Callable[..., Any]) -> bool:
    """Whether the function passes its check, so that an experiment can use it."""
    passes = _fault(function) is None
    if not passes:
        print(f"This cell uses your `{function.__name__}`. Run it again once that is right.")
    return passes


def _fault(function: Callable[..., Any]) -> AssertionError | None:
    name = getattr(function, "__name__", None)
    if name not in _JUDGES:
        raise ValueError(
            f"{name or type(function).__name__} is not an exercise. Give the function itself, as "
            "in check(wary), under the name that the lesson gave it."
        )
    try:
        _JUDGES[name](name, function)
    except AssertionError as fault:
        return fault
    return None
