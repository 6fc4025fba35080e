"""The half of a test that holds the answers: it compares a reply, and says what is probably wrong.

A test is data, with inputs and outputs but no formula, so reading one gives no solution away.
A reply comes from the student's process, so it may hold anything.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._asking import numbers, printable

Verdict = dict[str, Any]  # a question's "state", "score" and "hints", and the "visible" hints


@dataclass(frozen=True)
class Test:
    """`inputs` go to `_asking.ask`, and `answers` has an entry for each reply.

    A test with a `hidden` message is hidden, and that message is all a student is told.
    Tests without `points` share what is left of the question's.
    """

    inputs: dict[str, Any]
    answers: list[dict[str, Any]]
    hidden: str = ""
    points: float | None = None


def function_test(
    name: str, cases: list[dict[str, Any]], setup: str = "", sparing: str = "", **more: Any
) -> Test:
    """Each case has "args" and the "right" value. A visible one may have "mistakes" and more."""
    inputs = {"kind": "function", "name": name, "cases": [case["args"] for case in cases]}
    answers = [{key: case[key] for key in case if key != "args"} for case in cases]
    return Test(inputs | {"setup": setup, "sparing": sparing}, answers, **more)


def policy_test(
    name: str, contexts: Any, n_actions: int, losses: Any = (), tiers: Any = ()
) -> Test:
    """Given each action's expected `losses`, it has `tiers` of (top risk, points, feedback)."""
    inputs = {"kind": "policy", "name": name, "contexts": np.asarray(contexts).tolist()}
    answer = {"shape": [len(contexts), n_actions], "losses": np.asarray(losses).tolist()}
    feedback, points = tiers[0][2] if tiers else "", sum(tier[1] for tier in tiers)
    return Test(inputs, [answer | {"tiers": list(tiers)}], feedback, points)


def judge(tests: list[Test], replies: list[Any], points: float) -> tuple[Verdict, float | None]:
    """The verdict on a question that is worth `points`, and the true risk if it is a challenge."""
    fixed = [test.points for test in tests if test.points is not None]
    share = (points - sum(fixed)) / max(1, len(tests) - len(fixed))
    score, risk, states, visible, hidden = 0.0, None, set(), [], []
    for test, reply in zip(tests, replies, strict=True):
        state, hint = assess(test, reply)
        if state == "passed":
            score += share if test.points is None else test.points
        elif test.hidden:
            hidden.append(test.hidden)
        else:
            visible.append(hint)
        if state == "passed" and test.answers[0].get("tiers"):
            truth = test.answers[0]
            risk = float((numbers(reply[0]["value"]) * np.array(truth["losses"])).sum(1).mean())
            if missed := [tier for tier in truth["tiers"] if risk > tier[0]]:
                state, score = "failed", score - sum(tier[1] for tier in missed)
                hidden.append(missed[0][2])
        states.add(state)
    if len(states) > 1:
        state = "not defined" if "not defined" in states else "failed"
    # When a visible check fails, its diagnosis says more than the hidden ones' titles would.
    hints = list(dict.fromkeys(visible or hidden))
    verdict = {"state": state, "score": round(score, 2), "hints": hints, "visible": visible}
    return verdict, risk and round(risk, 4)


def fingerprint(name: str, units: int) -> str:
    return hashlib.sha256(f"{name}={units}".encode()).hexdigest()[:12]


def same(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-5, atol=1e-7)


def assess(test: Test, replies: Any) -> tuple[str, str]:
    """A test's state, and a hint unless it passed."""
    kind, name, empty = test.inputs["kind"], test.inputs["name"], []
    if not isinstance(replies, list):
        return "not defined", (
            f"`{name}` is not defined: its cell was not run, failed or was deleted, or the name "
            "was changed."
        )
    for number, answer in enumerate(test.answers):
        where = f" Tried on {answer['about']}." if answer.get("about") else ""
        match replies[number : number + 1]:
            case [{"problem": str(problem)}]:
                return "failed", printable(problem) + where
            case [{"value": value}] if value is not None:
                if hint := _HINTS[kind](name, numbers(value), answer):
                    return "failed", hint + where
            case _:
                empty.append(where)
    if not empty:
        return "passed", ""
    if len(empty) < len(test.answers):
        return "failed", f"`{name}` returns None. Does every branch end in `return`?{empty[0]}"
    lack = "has no value" if kind == "number" else "returns nothing"
    return "not attempted", f"`{name}` {lack} yet."


def _number_hint(name: str, got: np.ndarray | None, answer: dict[str, Any]) -> str:
    if got is None or got.size != 1 or not abs(got.item()) < 1e100:
        return f"`{name}` should be one finite number, such as 0.25 or 1 / 4."
    decimals = answer["decimals"]
    precision = f"give at least {decimals} decimals" if decimals else "give a whole number"
    fallback = f"That is not it. Check the arithmetic, and {precision}."
    hint = answer["verdicts"].get(fingerprint(name, round(got.item() * 10**decimals)), fallback)
    return hint and f"`{name}`: {hint}"


def _policy_hint(name: str, got: np.ndarray | None, answer: dict[str, Any]) -> str:
    shape = tuple(answer["shape"])
    if got is None or got.shape != shape:
        return (
            f"For {shape[0]} contexts `{name}` should return an array of shape {shape}. "
            f"np.eye({shape[1]})[actions] turns actions into probabilities."
        )
    if not ((got >= 0).all() and np.allclose(got.sum(axis=1), 1, atol=1e-4)):
        return "Each row should be probabilities: none negative or NaN, with sum 1."
    return ""


def _function_hint(name: str, got: np.ndarray | None, answer: dict[str, Any]) -> str:
    right = np.asarray(answer["right"], dtype=float)
    if got is None:
        return (
            f"`{name}` returns something other than the numbers its docstring lists, or rows of "
            "unequal length."
        )
    for hint, value in [("", right), *answer.get("mistakes", [])]:
        if same(got, value):
            return str(hint)
    if got.shape != right.shape:
        return (
            f"`{name}` returns shape {got.shape} where {right.shape} is wanted. "
            "Compare its docstring, and check each `axis=`."
        )
    if not np.isfinite(got).all():
        return f"`{name}` returns NaN or infinity. Look for an overflow or a division by 0."
    if same(got, -right):
        return "The sign is wrong: this treats the loss as a reward."
    if len(answer.get("parts", [])) == 2:  # a pair, of which one half may be right
        for good in (0, 1):
            if same(got[good], right[good]):
                return f"Right: {answer['parts'][good]}. Wrong: {answer['parts'][1 - good]}."
    return f"`{name}` gives the wrong values. Work a case of two or three rows by hand and compare."


_HINTS = {"number": _number_hint, "policy": _policy_hint, "function": _function_hint}
_HINTS["script"] = lambda name, got, answer: ""  # it fails by raising an error
