"""The parts of a judge, which tries a student's function and raises a hint as an AssertionError."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from course_tools.homework._asking import try_case
from course_tools.homework._judging import assess, function_test
from course_utils.log import BanditLog

Array = np.ndarray
Function = Callable[..., Any]
Judge = Callable[[str, Function], None]

JUDGES: dict[str, Judge] = {}  # by the name of the exercise's function
SOLUTIONS: dict[str, Function] = {}
RANDOM_CASES = 20
_RANDOM = "random numbers, with other sizes and settings than the first example, which it passed"
# Losses, propensities, and the target's π(y|x).
SIX_ROWS = [0, 1, 0, 0, 1, 0], [0.8, 0.5, 0.05, 0.25, 0.1, 0.4], [1.0, 0.65, 0.5, 0.0, 0.3, 1.0]
PATIENTS = (np.arange(200)[:, None] + 0.5) / 200


class NotAttempted(AssertionError):
    """The function returns nothing."""


def as_log(losses: Array, propensities: Array, *more: Any) -> tuple[Any, ...]:
    return BanditLog(None, np.zeros(len(losses)), losses, propensities), *more


def shifted_ips(log: BanditLog, weights: Array) -> float:
    return np.mean((log.losses - 1) * weights) + 1


def exercise(solution: Function, judge: Judge, named: Sequence[str] = ()) -> None:
    """Add an exercise, under its solution's name.

    An explorer sets arguments by name: those with a default, and any others that are `named`.
    """
    parameters = list(inspect.signature(solution).parameters.values())

    def whole_judge(name: str, function: Function) -> None:
        try:
            judge(name, function)
        except NotAttempted:
            # Only the function as it is handed out has a `...` in it.
            handed_out = any(each is ... for each in inspect.unwrap(function).__code__.co_consts)
            demand(handed_out, f"`{name}` returns nothing. End it with a `return` of the result.")
            raise
        given = list(inspect.signature(function).parameters.values())
        for i, wanted in enumerate(parameters):
            has_default = wanted.default is not wanted.empty
            if has_default or wanted.name in named:
                kept = i < len(given) and given[i].name == wanted.name
                demand(
                    kept and (given[i].default is not wanted.empty or not has_default),
                    f"The values are right. But keep the argument `{wanted.name}` exactly as it "
                    "was handed out, because the cells below rely on it.",
                )

    JUDGES[solution.__name__], SOLUTIONS[solution.__name__] = whole_judge, solution


def same_as(
    right: Function,
    cases: Mapping[str, Sequence[Any]],
    mistakes: Mapping[str, Function],
    prepare: Function = lambda *arguments: arguments,
    random: Callable[[np.random.Generator], Sequence[Any]] | None = None,
) -> Judge:
    """The function must agree with `right`. One that agrees with a mistake gets its hint.

    `cases` describes each small set of arguments, and `random` draws more, of other sizes and
    settings. `prepare` turns a set into the real arguments.
    """

    def judge(name: str, function: Function) -> None:
        rng = np.random.default_rng(0)
        drawn = [(_RANDOM, random(rng)) for _ in range(RANDOM_CASES) if random]
        for about, arguments in [*cases.items(), *drawn]:
            # As lists, from which each call gets arrays of its own.
            arguments = [a.tolist() if isinstance(a, np.ndarray) else a for a in arguments]
            given = prepare(*(np.array(a) if isinstance(a, list) else a for a in arguments))
            answer = right(*given)
            wrong = [(hint, _quietly(mistake, given)) for hint, mistake in mistakes.items()]
            case = {"args": arguments, "about": about, "right": answer, "mistakes": wrong}
            _expect(name, function, case, prepare)
            if np.asarray(answer).dtype.kind == "i":
                demand(
                    np.asarray(function(*given)).dtype.kind in "iu",
                    "The values are right, but they must be integers, to serve as indices. "
                    "End with `.astype(int)`, or start from `np.zeros(n, dtype=int)`.",
                )

    return judge


def _expect(name: str, function: Function, case: dict[str, Any], prepare: Function) -> None:
    """Try one case, as the homework's checks do."""
    reply = try_case(name, function, case["args"], prepare)
    state, hint = assess(function_test(name, [case]), [reply])
    if state == "not attempted":
        raise NotAttempted(hint)
    demand(state == "passed", hint)


def _quietly(mistake: Function, arguments: Sequence[Any]) -> Any:
    """A mistake may well fail on a case, and then no answer matches it."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        try:
            return mistake(*arguments)
        except (ArithmeticError, IndexError, ValueError):
            return np.nan


def same_objective(
    value: Function,
    wrong_values: Mapping[str, Function],
    slopes: Function,
    wrong_slopes: Mapping[str, Function],
    more: Sequence[float] = (),
) -> Judge:
    """Judge the value, and then the slopes. `more` holds any settings beyond the usual three."""
    log_prob = np.log([0.6, 0.1, 0.4, 0.3, 0.7]).tolist()
    rows = [log_prob, [0.0, 1.0, 0.0, 1.0, 0.0], [0.5, 0.2, 0.1, 0.8, 0.4]]

    def random(rng: np.random.Generator) -> list[Any]:
        pi, p = rng.uniform(0.02, 1, (2, n := rng.integers(6, 40)))
        losses = rng.permutation(n) % 2.0
        return [np.log(pi), losses, p, *(setting * rng.uniform(0.2, 3) for setting in more)]

    about = "five rows, for the value"
    of_value = same_as(value, {about: [*rows, *more]}, wrong_values, random=random)
    about = "five rows, for the slopes (the value is right)"
    of_slopes = same_as(slopes, {about: [*rows, *more]}, wrong_slopes, random=random)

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

    _expect(name, record, {"args": [], "right": 0}, tuple)
    return results[0]


def demand(holds: Any, hint: str) -> None:
    if not holds:
        raise AssertionError(hint)


def numbers_from(name: str, function: Function, shape: tuple[int, ...], *arguments: Any) -> Any:
    """The result as an array of this shape, for an exercise that has many right answers."""
    try:
        result = np.asarray(result_of(name, function, *arguments))
    except ValueError:
        raise AssertionError(f"`{name}` returns rows of unequal length, not {shape}.") from None
    demand(result.dtype.kind in "biuf", f"`{name}` should return an array of numbers.")
    demand(result.shape == shape, f"`{name}` returns shape {result.shape}, not {shape}.")
    demand(((result >= 0) & (result <= 1 + 1e-9)).all(), "A probability lies from 0 to 1.")
    return result.astype(float)
