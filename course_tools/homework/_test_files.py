"""A question's tests as a file: JSON, or in version 1 a script for Otter-Grader."""

import ast
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ._judging import Test, function_test, policy_test

TRUTH = "challenge_truth.csv"  # version 1 keeps it among the handout's data


def dump_tests(tests: list[Test]) -> bytes:
    return (json.dumps([asdict(test) for test in tests]) + "\n").encode()


def load_tests(files: Mapping[str, bytes], question: str, version: int) -> list[Test]:
    """`files` are those of a handout or a bundle, by their paths in it."""
    path = f"tests/{question}.{'json' if version > 1 else 'py'}"
    if path not in files:
        raise FileNotFoundError(f"{path} is missing. Get a fresh copy of the `tests` folder.")
    if version > 1:
        return [Test(**test) for test in json.loads(files[path])]
    truth = files.get(f"files/{TRUTH}", b"").decode().splitlines()
    functions = [node for node in ast.parse(files[path]).body if isinstance(node, ast.FunctionDef)]
    tiers: list[list[Any]] = []  # each was a test of its own; the last test gathers them all
    tests = [_from_script(function, truth, tiers) for function in functions]
    return [test for test in tests if len(test.answers[0].get("tiers", [])) in (0, len(tiers))]


def _from_script(function: ast.FunctionDef, truth: list[str], tiers: list[list[Any]]) -> Test:
    """The script ends in a call of an `expect_` function. Its arguments make the test."""
    options = eval(ast.unparse(function.decorator_list[0]), {"test_case": dict})
    hidden = options.get("failure_message") or "A hidden check failed."
    more = {"hidden": hidden if options["hidden"] else "", "points": options["points"]}
    lines = [line for line in map(ast.unparse, function.body) if "homework.expect" not in line]

    def expect_function(env: None, name: str, cases: list, sparing: str = "", **_: Any) -> Test:
        return function_test(name, cases, "\n".join(lines[:-2]), sparing, **more)

    def expect_number(env: None, name: str, decimals: int, verdicts: dict) -> Test:
        answer = {"decimals": decimals, "verdicts": verdicts}
        return Test({"kind": "number", "name": name}, [answer], **more)

    def expect_policy(
        env: None, name: str, X: Any, k: int, losses: Any = (), *limit: float
    ) -> Test:
        tiers.extend([risk, more["points"], hidden] for risk in limit)
        return policy_test(name, X, k, losses, tiers)

    if not lines[-1].startswith("expect_"):  # a lecturer's own statements
        return Test(
            {"kind": "script", "name": "the check", "source": "\n".join(lines)}, [{}], **more
        )
    names: dict[str, Any] = {f.__name__: f for f in (expect_function, expect_number, expect_policy)}
    names |= {"env": None, "truth": truth}
    exec("\n".join(lines[:-1]).replace(repr(TRUTH), "truth"), names)
    return eval(lines[-1], names)
