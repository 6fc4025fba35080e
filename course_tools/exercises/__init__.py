"""The checks of the lessons' exercises. They need only NumPy."""

from functools import wraps
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np

from ._judges import JUDGES, SOLUTIONS, Function, NotAttempted

__all__ = ["check", "ready", "yours_or_solution"]

for _module in iter_modules(__path__):  # a lesson's file adds its exercises as it is imported
    if not _module.name.startswith("_"):
        import_module(f"{__name__}.{_module.name}")


def check(function: Function) -> None:
    """Say whether an exercise's function is right and, if not, what is probably wrong."""
    print(_verdict(function, again="run both cells again"))


def _verdict(function: Function, again: str) -> str:
    fault, name = _fault(function), function.__name__
    if isinstance(fault, NotAttempted):
        return f"{name}: not attempted. Put your code in place of `...`, and {again}."
    return f"{name}: not right yet.\n  {fault}" if fault else f"{name}: right."


def yours_or_solution(function: Function) -> Function:
    """Your function once it passes its check, and until then the exercise's solution."""
    fault = _fault(function)
    if fault and not isinstance(fault, NotAttempted):
        print(f"Your `{function.__name__}` is not right yet, so this cell runs the solution.")
    return _with_arrays(SOLUTIONS[function.__name__] if fault else function)


def ready(function: Function) -> bool:
    """Whether the function passes its check, for a cell that must not give the answer away."""
    passes = _fault(function) is None
    if not passes:
        print(f"This cell uses your `{function.__name__}`. Run it again once that is right.")
    return passes


def _with_arrays(function: Function) -> Function:
    """The checks accept a list for an array, so the cells below must get an array for it."""

    @wraps(function)
    def wrapper(*arguments: Any, **settings: Any) -> Any:
        result = function(*arguments, **settings)
        if not isinstance(result, list | tuple):
            return result
        is_pair = len({np.shape(part) for part in result}) > 1  # such as a value and its slopes
        return tuple(np.asarray(part)[()] for part in result) if is_pair else np.asarray(result)

    return wrapper


def _fault(function: Function) -> AssertionError | None:
    name = getattr(function, "__name__", None)
    if name not in JUDGES:
        raise ValueError(
            f"{name or type(function).__name__} is not an exercise. Give the function itself, as "
            "in check(wary), under the name that the lesson gave it."
        )
    try:
        JUDGES[name](name, function)
    except AssertionError as fault:
        return fault
    return None
