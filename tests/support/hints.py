"""Puts a student's likely mistakes into a lesson's solutions, and reads the checks' hints."""

import ast
import io
import warnings
from contextlib import redirect_stdout

from lesson_code import exercises, solved, sources
from mutants import first_numbers, mutants

from course_tools.exercises import check, ready
from course_utils.explorers._panel import Panel


def verdict(function):
    with redirect_stdout(io.StringIO()) as printed:
        check(function)
    return printed.getvalue()


def assert_hints(lesson, mistakes):
    """A mistake is (code in the solution, what replaces it, words of the hint that it earns)."""
    assert set(mistakes) == set(exercises(lesson)), "list the mistakes of each exercise"
    for name, edits in mistakes.items():
        assert len(edits) >= 2, f"{name} needs two wrong answers"
        for old, new, hint in edits:
            wrong = solved(lesson, name, (old, new))
            said = verdict(wrong)
            assert said.startswith(f"{name}: not right yet.") and hint in said, (new, said)
            assert not ready(wrong), (name, new)


def assert_mutants_refused(lesson, equivalent=()):
    """`equivalent` gives, for an exercise, each mutated line that is also right, and the reason."""
    equivalent, passed = dict(equivalent), {}
    for name, (_, solution) in exercises(lesson).items():
        faults = mutants(solution, name, first_numbers(solved(lesson, name), verdict))
        right = {line for line, code in faults if _passes(solved(lesson, name, (solution, code)))}
        assert len(faults) > len(right), f"no mutant of {name} is refused"
        passed |= {name: right} if right else {}
    assert all(reason for lines in equivalent.values() for reason in lines.values())
    listed = {name: set(lines) for name, lines in equivalent.items()}
    assert passed == listed, f"these mutants pass the check: {passed}"


def assert_also_right(lesson, answers):
    """Each answer's code passes its check, and then every cell that uses it runs on it."""
    assert set(answers) == set(exercises(lesson)), "give another right answer to each exercise"
    cells, variables = sources(lesson), {"__name__": "lesson"}
    stubs = {stub: name for name, (stub, _) in exercises(lesson).items()}
    last = max(i for i, code in enumerate(cells) if code in stubs or "yours_or_solution(" in code)
    for code in cells[: last + 1]:
        _run(code, variables)
        for name in answers:
            if stubs.get(code) == name or f"yours_or_solution({name})" in code:
                for answer in answers[name]:
                    exec(answer, variables)
                    assert verdict(variables[name]) == f"{name}: right.\n", answer
                    if code not in stubs:
                        _run(code, variables)


def _passes(function):
    with warnings.catch_warnings(action="ignore"):
        return verdict(function).endswith(": right.\n")


def _run(code, variables):
    """Run a cell. An explorer shows a fault in its panel, and does not raise it."""
    *body, last = ast.parse(code).body
    shown = last.value if isinstance(last, ast.Expr) else None
    exec(ast.unparse(ast.Module(body if shown else [*body, last], [])), variables)
    result = shown and eval(ast.unparse(shown), variables)
    assert not isinstance(result, Panel) or not result._message.value, result._message.value
