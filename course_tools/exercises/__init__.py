"""The checks of the lessons' exercises. They need only NumPy."""

from importlib import import_module
from pkgutil import iter_modules

from course_tools.homework.expect import NotAttempted

from ._judges import JUDGES, Function

__all__ = ["check", "ready"]

for _module in iter_modules(__path__):  # a lesson's file adds its judges as it is imported
    import_module(f"{__name__}.{_module.name}")


def check(function: Function) -> None:
    """Say whether an exercise's function is right and, if not, what is probably wrong."""
    fault, name = _fault(function), function.__name__
    if fault is None:
        print(f"{name}: right.")
    elif isinstance(fault, NotAttempted):
        print(f"{name}: not attempted. Put your code in place of `...`, and run both cells again.")
    else:
        print(f"{name}: not right yet.\n  {fault}")


def ready(function: Function) -> bool:
    """Whether the function passes its check, so that an experiment can use it."""
    passes = _fault(function) is None
    if not passes:
        print(f"This cell uses your `{function.__name__}`. Run it again once that is right.")
    return passes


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
