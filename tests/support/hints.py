"""Puts a student's likely mistakes into a lesson's solutions, and reads the checks' hints."""

import io
from contextlib import redirect_stdout

from lesson_code import exercises, solved

from course_tools.exercises import check, ready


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
