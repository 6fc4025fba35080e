"""What the homework's Otter test files call: compare an answer, and say what is probably wrong.

A test file holds inputs and outputs, never a formula, so reading one gives no solution away.
"""

import hashlib
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

__all__ = ["expect_function", "expect_number", "expect_policy"]

_NOTES = "BLBF_HOMEWORK_NOTES"  # names a file, when `blbf homework grade` runs the notebook
_ALLOWED = ("course_utils.log", "course_utils.worlds", "course_utils._")  # and their helpers


class NotAttempted(AssertionError):
    """The answer is as it was handed out."""


class NotDefined(AssertionError):
    """The answer's name is missing from the notebook."""


def expect_function(
    env: dict[str, Any],
    name: str,
    cases: Sequence[dict[str, Any]],
    prepare: Callable[..., Sequence[Any]] | None = None,
    sparing: str | None = None,
) -> None:
    """The function `name` maps each case's "args" to its "right" value, without `course_utils`.

    A case's "mistakes" pairs hints with the values that earn them, and its "about" describes it.
    `prepare` turns the stored arguments into the real ones. `sparing` names a function that may
    be called twice at most, which rules out finite differences.
    """
    function, empty = _function(env, name), []
    for case in cases:
        stored = [np.array(arg) if isinstance(arg, list) else arg for arg in case["args"]]
        where = f" Tried on {case['about']}." if case.get("about") else ""
        got, calls = _watched(name, function, prepare(*stored) if prepare else stored, where)
        if any(_in_library(module) for module, _ in calls):
            raise AssertionError(
                f"`{name}` calls course_utils. This question asks you to write the method "
                "yourself, with NumPy or SciPy."
            )
        if sum(count for (_, called), count in calls.items() if called == sparing) > 2:
            raise AssertionError(
                f"`{name}` calls `{sparing}` many times. Finite differences are for checking: "
                "use the formula that you derived."
            )
        if not all(np.array_equal(a, b) for a, b in zip(stored, case["args"], strict=True)):
            raise AssertionError(
                f"`{name}` changes an array that it was given, which would corrupt the log. "
                "Look for an assignment such as `a /= b` or `a[...] = b` to an argument."
            )
        if got is None:
            empty.append(where)
        elif hint := _diagnose(name, got, case):
            raise AssertionError(hint + where)
    if empty and len(empty) == len(cases):
        raise NotAttempted(f"`{name}` returns nothing yet.")
    if empty:
        raise AssertionError(f"`{name}` returns None. Does every branch end in `return`?{empty[0]}")


def expect_number(env: dict[str, Any], name: str, decimals: int, verdicts: dict[str, str]) -> None:
    """`name` is a number whose fingerprint has the verdict "". Any other verdict is a hint."""
    value = _defined(env, name)
    if value is ... or value is None:
        raise NotAttempted(f"`{name}` has no value yet.")
    number = _numbers(value)
    if number is None or number.size != 1 or not abs(number.item()) < 1e100:
        raise AssertionError(f"`{name}` should be one finite number, such as 0.25 or 1 / 4.")
    precision = f"give at least {decimals} decimals" if decimals else "give a whole number"
    fallback = f"That is not it. Check the arithmetic, and {precision}."
    if hint := verdicts.get(_fingerprint(name, round(number.item() * 10**decimals)), fallback):
        raise AssertionError(f"`{name}`: {hint}")


def expect_policy(
    env: dict[str, Any],
    name: str,
    contexts: Any,
    n_actions: int,
    expected_losses: Any = None,
    max_risk: float = np.inf,
) -> None:
    """The function `name` maps contexts to probabilities, at a true risk of `max_risk` or less."""
    contexts = np.array(contexts)
    if (result := _call(name, _function(env, name), [contexts], "")) is None:
        raise NotAttempted(f"`{name}` returns nothing yet.")
    proba, shape = _numbers(result), (len(contexts), n_actions)
    if proba is None or proba.shape != shape:
        raise AssertionError(
            f"For {shape[0]} contexts `{name}` should return an array of shape {shape}. "
            f"np.eye({n_actions})[actions] turns actions into probabilities."
        )
    if not ((proba >= 0).all() and np.allclose(proba.sum(axis=1), 1, atol=1e-4)):
        raise AssertionError("Each row should be probabilities: none negative or NaN, with sum 1.")
    if expected_losses is not None:
        risk = float((proba * expected_losses).sum(axis=1).mean())
        _note({"challenge_risk": round(risk, 4)})
        if risk > max_risk:
            raise AssertionError(f"The true risk is {risk:.4f}.")


def _fingerprint(name: str, units: int) -> str:
    return hashlib.sha256(f"{name}={units}".encode()).hexdigest()[:12]


def _note(record: dict[str, Any]) -> None:
    """Tell the grader at once, so that what was earned survives a later hang or crash."""
    if path := os.environ.get(_NOTES):
        with Path(path).open("a", encoding="utf-8") as notes:
            notes.write(json.dumps(record) + "\n")


def _in_library(module: str) -> bool:
    return module.startswith("course_utils") and not module.startswith(_ALLOWED)


def _defined(env: dict[str, Any], name: str) -> Any:
    if name not in env:
        raise NotDefined(
            f"`{name}` is not defined: its cell was not run, failed or was deleted, or the name "
            "was changed."
        )
    return env[name]


def _function(env: dict[str, Any], name: str) -> Callable[..., Any]:
    function = _defined(env, name)
    if not callable(function):
        raise AssertionError(
            f"`{name}` should be a function, but its type is {type(function).__name__}. "
            "Did another cell reuse the name?"
        )
    return function


def _call(name: str, function: Callable[..., Any], args: Sequence[Any], where: str) -> Any:
    try:
        with np.errstate(all="ignore"):
            result = function(*args)
    except (Exception, SystemExit) as error:
        problem = f"{type(error).__name__}: {str(error).strip()[:200].rstrip('.')}"
        raise AssertionError(f"`{name}` raised {problem}.{where}") from None
    return None if result is ... else result


def _watched(
    name: str, function: Callable[..., Any], args: Sequence[Any], where: str
) -> tuple[Any, Counter[tuple[str, str]]]:
    """The result, and how often each (module, function) ran, under whatever alias."""
    calls: Counter[tuple[str, str]] = Counter()

    def count(frame: FrameType, event: str, _: Any) -> None:
        if event == "call":
            calls[frame.f_globals.get("__name__", ""), frame.f_code.co_name] += 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        return _call(name, function, args, where), calls
    finally:
        sys.setprofile(previous)


def _numbers(value: Any) -> np.ndarray | None:
    try:
        return None if isinstance(value, str) else np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None


def _same(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-5, atol=1e-7)


def _diagnose(name: str, result: Any, case: dict[str, Any]) -> str:
    """A hint, or "" if the result is right."""
    got, right = _numbers(result), np.asarray(case["right"], dtype=float)
    if got is not None and _same(got, right):
        return ""
    for hint, value in case.get("mistakes", []):
        if got is not None and _same(got, value):
            return str(hint)
    if got is None:
        return (
            f"`{name}` returns something other than the numbers its docstring lists, or rows of "
            "unequal length."
        )
    if got.shape != right.shape:
        return (
            f"`{name}` returns shape {got.shape} where {right.shape} is wanted. "
            "Compare its docstring, and check each `axis=`."
        )
    if not np.isfinite(got).all():
        return f"`{name}` returns NaN or infinity. Look for an overflow or a division by 0."
    if _same(got, -right):
        return "The sign is wrong: this treats the loss as a reward."
    if len(case.get("parts", [])) == 2:  # a pair, of which one half may be right
        for good in (0, 1):
            if _same(got[good], right[good]):
                return f"Right: {case['parts'][good]}. Wrong: {case['parts'][1 - good]}."
    return f"`{name}` gives the wrong values. Work a case of two or three rows by hand and compare."
