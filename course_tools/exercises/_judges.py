"""A judge tries the student's function, and raises an AssertionError that holds a hint."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from course_tools.homework.expect import expect_function

Function = Callable[..., Any]
Judge = Callable[[str, Function], None]


def same_as(
    right: Function,
    cases: Mapping[str, Sequence[Any]],
    mistakes: Mapping[str, Function],
    prepare: Function = lambda *arguments: arguments,
) -> Judge:
    """The function must agree with `right`. One that agrees with a mistake gets its hint.

    `cases` describes each set of arguments, which `prepare` turns into the real ones.
    """

    def judge(name: str, function: Function) -> None:
        for about, arguments in cases.items():
            given = prepare(*(np.array(a) if isinstance(a, list) else a for a in arguments))
            with np.errstate(all="ignore"):
                wrong = [(hint, mistake(*given)) for hint, mistake in mistakes.items()]
            case = {"args": arguments, "about": about, "right": right(*given), "mistakes": wrong}
            expect_function({name: function}, name, [case], prepare)

    return judge


def result_of(name: str, function: Function, *arguments: Any) -> Any:
    """What the function returns, once it is known to run and to be the student's own work."""
    results = []

    def record() -> Any:
        results.append(function(*arguments))
        return results[0] if results[0] is None or results[0] is ... else 0

    expect_function({name: record}, name, [{"args": [], "right": 0}])
    return results[0]


def demand(holds: Any, hint: str) -> None:
    if not holds:
        raise AssertionError(hint)


def numbers_from(name: str, function: Function, shape: tuple[int, ...], *arguments: Any) -> Any:
    """The result as an array of this shape, for an exercise that has many right answers."""
    result = np.asarray(result_of(name, function, *arguments))
    demand(result.dtype.kind in "biuf", f"`{name}` should return an array of numbers.")
    demand(result.shape == shape, f"`{name}` returns shape {result.shape}, not {shape}.")
    demand(((result >= 0) & (result <= 1 + 1e-9)).all(), "A probability lies from 0 to 1.")
    return result.astype(float)
