"""What an assignment's `key.py` uses to turn right and wrong answers into tests.

The key's functions run when the homework is built. Only the numbers they return reach the tests.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._judging import Test, fingerprint, function_test, policy_test, same

__all__ = ["Key", "Test", "challenge", "function_tests", "number_test", "random_log"]

_VISIBLE_POINTS = 2  # of a function; its hidden tests share the rest
_MISSED = "The policy does not close {:.0%} of the gap."


@dataclass(frozen=True)
class Key:
    """One edition: the tests of each question, the text for each <<name>>, and data files.

    Raise `revision` when the questions change, so that earlier handouts are told apart.
    `landmarks` are risks to show among the students' on the leaderboard.
    """

    tests: Mapping[str, Sequence[Test]]
    text: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    revision: int = 1
    landmarks: Mapping[str, float] = field(default_factory=dict)


def function_tests(
    name: str,
    right: Callable[..., Any],
    *,
    visible: Mapping[str, Sequence[Any]],
    mistakes: Mapping[str, Callable[..., Any]],
    hidden: Mapping[str, Sequence[Sequence[Any]]],
    parts: Sequence[str] = (),
    setup: str = "",
    sparing: str = "",
) -> list[Test]:
    """Tests for the student's function `name`, which should agree with `right`.

    Args:
        visible: a description of each visible case, with its arguments.
        mistakes: a hint for each likely mistake, with a function that makes it.
        hidden: the feedback for each hidden test, with the arguments of its cases.
        parts: what the two halves of a returned pair are called.
        setup: source that defines `prepare`, which turns a case's arguments into the real ones.
        sparing: a function that may be called twice at most, which rules out finite differences.
    """

    def case(args: Sequence[Any]) -> dict[str, Any]:
        return {"args": _plain(args), "right": _plain(_apply(right, args))}

    cases, unseen = [], dict(mistakes)
    for about, args in visible.items():
        shown = case(args)
        shown.update(about=about, parts=list(parts), mistakes=[])
        for hint in list(unseen):  # a mistake gets its hint from the first case that it fails
            value = _plain(_apply(unseen[hint], args))
            if not same(value, shown["right"]):
                if any(same(value, other) for _, other in shown["mistakes"]):
                    raise ValueError(f"{name}: on {about}, another mistake looks like {hint!r}")
                shown["mistakes"].append([hint, value])
                del unseen[hint]
        cases.append(shown)
    if unseen:
        raise ValueError(f"{name}: no visible case reveals {sorted(unseen)}. Add one that does.")
    return [
        function_test(name, cases, setup, sparing, points=_VISIBLE_POINTS),
        *(
            function_test(name, list(map(case, many)), setup, sparing, hidden=message)
            for message, many in hidden.items()
        ),
    ]


def number_test(name: str, right: float, mistakes: Mapping[str, float], decimals: int = 3) -> Test:
    """A test of the variable `name`, give or take 1 in the last decimal. It holds only hashes."""
    verdicts: dict[str, str] = {}
    for hint, value in [("", right), *mistakes.items()]:  # the right answer wins a collision
        units = round(round(float(value) * 10**decimals, 6))
        for near in (units - 1, units, units + 1):
            verdicts.setdefault(fingerprint(name, near), hint)
    answer = {"decimals": decimals, "verdicts": dict(sorted(verdicts.items()))}
    return Test({"kind": "number", "name": name}, [answer])


def challenge(
    question: str,
    log: Mapping[str, Any],
    truth: tuple[Any, Any, Any],
    tiers: Mapping[float, int],
) -> Key:
    """A log to hand out, and tests of `my_policy` on new contexts whose losses stay hidden.

    Args:
        log: the columns of `challenge_log.csv`, the contexts' first.
        truth: new contexts, with the logger's probabilities and each action's expected loss.
        tiers: the points for closing each share of the gap from the logger to the best policy.
    """
    contexts, logger, losses = truth
    d, n_actions = contexts.shape[1], losses.shape[1]
    rows = np.column_stack(list(log.values()))
    logger_risk, best_risk = (logger * losses).sum(axis=1).mean(), losses.min(axis=1).mean()
    steps = [
        [round(logger_risk - share * (logger_risk - best_risk), 4), points, _MISSED.format(share)]
        for share, points in tiers.items()
    ]
    tests = [
        policy_test("my_policy", rows[:7, :d], n_actions),
        policy_test("my_policy", contexts.round(4), n_actions, losses.round(4), steps),
    ]
    table = [
        f"| Share of the gap closed | {' | '.join(f'{share:.0%}' for share in tiers)} |",
        "| --- " * (len(tiers) + 1) + "|",
        f"| Points | {' | '.join(f'+{points}' for points in tiers.values())} |",
    ]
    text = {"rows": f"{len(rows):,}", "tiers": "\n".join(table)}
    text |= {"logger_risk": f"{logger_risk:.3f}", "best_risk": f"{best_risk:.3f}"}
    return Key(
        {question: tests},
        text,
        {"challenge_log.csv": f"{','.join(log)}\n{_csv(rows)}"},
        landmarks={"the logger": round(logger_risk, 4), "the best possible": round(best_risk, 4)},
    )


def _csv(table: np.ndarray) -> str:
    return "".join(",".join(f"{v:g}" for v in row) + "\n" for row in table.round(4) + 0.0)


def random_log(rng: np.random.Generator, n: int, n_actions: int) -> tuple[Any, Any, Any]:
    """(actions, losses, propensities) for a test case: short decimals, with losses in [-1, 0]."""
    actions = rng.permutation(np.arange(n) % n_actions)
    return actions, -rng.integers(0, 101, n) / 100, rng.integers(3, 91, n) / 100


def _apply(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    return function(*(np.array(arg) if isinstance(arg, list) else arg for arg in _plain(args)))


def _plain(value: Any) -> Any:
    """Lists and numbers, rounded so that every machine writes the same digits."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return round(value, 8) + 0.0 if isinstance(value, float) else value
