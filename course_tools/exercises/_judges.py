"""The parts of a judge, which tries a student's function and raises a hint as an AssertionError."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from course_tools.homework.expect import expect_function
from course_utils.log import BanditLog

Array = np.ndarray
Function = Callable[..., Any]
Judge = Callable[[str, Function], None]

JUDGES: dict[str, Judge] = {}  # by the name of the exercise's function
# Losses, propensities, and the target's π(y|x).
SIX_ROWS = [0, 1, 0, 0, 1, 0], [0.8, 0.5, 0.05, 0.25, 0.1, 0.4], [1.0, 0.65, 0.5, 0.0, 0.3, 1.0]
PATIENTS = (np.arange(200)[:, None] + 0.5) / 200


def as_log(losses: Array, propensities: Array, *more: Any) -> tuple[Any, ...]:
    return BanditLog(None, np.zeros(len(losses)), losses, propensities), *more


def shifted_ips(log: BanditLog, weights: Array) -> float:
    return np.mean((log.losses - 1) * weights) + 1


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


def same_objective(
    value: Function,
    wrong_values: Mapping[str, Function],
    slopes: Function,
    wrong_slopes: Mapping[str, Function],
    more: Sequence[Any] = (),
) -> Judge:
    """Judge the value, and then the slopes. `more` holds any arguments beyond the usual three."""
    log_prob = np.log([0.6, 0.1, 0.4, 0.3, 0.7]).tolist()
    rows = [log_prob, [0.0, 1.0, 0.0, 1.0, 0.0], [0.5, 0.2, 0.1, 0.8, 0.4]]
    of_value = same_as(value, {"five rows, for the value": [*rows, *more]}, wrong_values)
    about = "five rows, for the slopes (the value is right)"
    of_slopes = same_as(slopes, {about: [*rows, *more]}, wrong_slopes)

    def judge(name: str, function: Function) -> None:
        pair = result_of(name, function, *map(np.array, rows), *more)
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        demand(is_pair, "Return two things: the value, and an array with a slope for each row.")
        of_value(name, lambda *given: function(*given)[0])
        of_slopes(name, lambda *given: function(*given)[1])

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
