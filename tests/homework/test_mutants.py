"""Each solution, with one small fault put in by program, loses points in the real bundle."""

import ast
import re
import warnings
from functools import partial

import pytest
from mutants import first_numbers, mutants

from course_tools.homework._asking import ask
from course_tools.homework._bundle import Bundle
from course_tools.homework._judging import judge

pytestmark = pytest.mark.slow

# For each function, the mutated lines that are also right, and why.
EQUIVALENT = {
    "switch": {"rare = ratios >= threshold": "rounding decides a tie, so no test holds one"},
    "batch_gradient": {"slope = (a + 2 * b * u) * u * (rho <= clip)": "a kink has either slope"},
}


def by_function(bundle):
    """Function -> the tests that call it, visible and hidden."""
    found = {}
    for tests in Bundle.read(bundle).tests.values():
        for test in tests:
            if test.inputs["kind"] == "function":
                found.setdefault(test.inputs["name"], []).append(test)
    return found


def run(test, name, function):
    return judge([test], [ask(test.inputs, {name: function})], 10)[0]["state"]


def passes(name, code, tests, variables):
    env = variables | {"turns": iter(range(1, 10_000))}  # a mutant's loop may never end
    exec(re.sub(r"while (.*):", r"while next(turns) and (\1):", code), env)
    with warnings.catch_warnings(action="ignore"):
        return all(run(test, name, env[name]) == "passed" for test in tests)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("homework", ["hw1", "hw2", "hw3", "hw4"])
def test_no_mutant_keeps_full_marks(edition, run_cells, homework, seed):
    sources = {}

    def definitions(cell):
        kept = [
            node
            for node in ast.parse(cell).body
            if isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)
        ]
        sources.update({n.name: ast.unparse(n) for n in kept if isinstance(n, ast.FunctionDef)})
        return "\n".join(map(ast.unparse, kept))

    variables = run_cells(edition(seed) / "solutions" / homework, definitions)
    graded = by_function(edition(seed) / "bundles" / f"{homework}.zip")
    assert len(graded) >= 3
    passed = {}
    for name, tests in graded.items():
        assert passes(name, sources[name], tests, variables)
        seen = first_numbers(variables[name], partial(run, tests[0], name))
        faults = mutants(sources[name], name, seen)
        assert faults, name
        passed[name] = {line for line, code in faults if passes(name, code, tests, variables)}
    assert passed == {name: set(EQUIVALENT.get(name, ())) for name in graded}
