"""What holds for every exercise. Its likely mistakes are tested in its lesson's file."""

import re
from functools import wraps
from inspect import signature
from pathlib import Path

import joblib
import nbformat
import numpy as np
import pytest
from hints import verdict
from lesson_code import LESSONS, NOTEBOOKS, exercises, solved, whole_course

from course_tools.exercises import _judges, check, ready, yours_or_solution
from course_tools.rebuild import execute

ROOT = Path(__file__).parents[2]
LESSON_OF = {name: lesson for lesson in NOTEBOOKS for name in exercises(lesson)}
WITH_EXERCISES = sorted(set(LESSON_OF.values()))


@whole_course
def test_every_exercise_has_a_judge_and_every_judge_an_exercise():
    assert set(LESSON_OF) == set(_judges.JUDGES)


def test_a_lesson_has_two_exercises():
    assert {lesson for lesson in LESSONS if len(exercises(lesson)) < 2} <= {"00"}


@pytest.mark.parametrize("lesson", WITH_EXERCISES)
def test_a_lessons_judges_and_wrong_answers_are_in_the_files_with_its_name(lesson):
    module = f"lesson_{lesson}" if lesson in LESSONS else f"further_{lesson}"
    assert all(_judges.SOLUTIONS[name].__module__.endswith(module) for name in exercises(lesson))
    (tests,) = ROOT.glob(f"tests/lessons/test_{lesson + '_*' if lesson in LESSONS else module}.py")
    for helper in "assert_hints", "assert_mutants_refused", "assert_also_right":
        assert re.search(rf'{helper}\(\s*"{lesson}"', tests.read_text(encoding="utf-8")), helper


@pytest.mark.parametrize("name", LESSON_OF)
def test_untouched_and_then_solved(name, capsys):
    lesson, variables = LESSON_OF[name], {"np": np}
    exec(exercises(lesson)[name][0], variables)
    stub, right, ours = variables[name], solved(lesson, name), _judges.SOLUTIONS[name]
    assert verdict(stub).startswith(f"{name}: not attempted.")
    assert verdict(right) == verdict(ours) == f"{name}: right.\n"
    assert yours_or_solution(stub).__wrapped__ is ours
    assert yours_or_solution(right).__wrapped__ is right
    assert capsys.readouterr().out == ""
    assert ready(right) and not ready(stub)
    defaults = [[p.default for p in signature(f).parameters.values()] for f in (stub, right, ours)]
    assert defaults[0] == defaults[1] == defaults[2]


@pytest.mark.parametrize("name", LESSON_OF)
def test_a_missing_return_is_not_taken_for_no_attempt(name, capsys):
    solution = exercises(LESSON_OF[name])[name][1]
    forgetful = "\n    _ = ".join(solution.rsplit("\n    return ", 1))
    function = solved(LESSON_OF[name], name, (solution, forgetful))
    assert f"`{name}` returns nothing. End it with a `return`" in verdict(function)
    assert yours_or_solution(function).__wrapped__ is _judges.SOLUTIONS[name]
    assert "not right yet, so this cell runs the solution" in capsys.readouterr().out


@pytest.mark.parametrize("name", LESSON_OF)
def test_rows_of_unequal_length_get_a_hint(name):
    def ragged(*arguments, **settings):
        return [[0.5, 0.5], [1.0]]

    ragged.__name__ = name
    assert verdict(ragged).startswith(f"{name}: not right yet.")


@pytest.mark.parametrize("name", LESSON_OF)
def test_a_setting_that_is_renamed_is_asked_for(name):
    solution = exercises(LESSON_OF[name])[name][1]
    for setting in signature(_judges.SOLUTIONS[name]).parameters.values():
        if setting.default is not setting.empty:
            renamed = re.sub(rf"(?<!\.)\b{setting.name}\b", "other", solution)
            said = verdict(solved(LESSON_OF[name], name, (solution, renamed)))
            assert f"keep the argument `{setting.name}`" in said


@pytest.mark.parametrize("name", LESSON_OF)
def test_every_hint_is_earned_by_its_own_mistake_alone(name, monkeypatch):
    """On the first case that a mistake fails, no earlier mistake gives the same answer."""
    cases, expect = [], _judges._expect

    def spy(name, function, case, prepare):
        cases.append(case)
        expect(name, function, case, prepare)

    monkeypatch.setattr(_judges, "_expect", spy)
    assert ready(solved(LESSON_OF[name], name))
    hints, earned = set(), set()
    for case in cases:
        answers = [case["right"]]
        for hint, value in case.get("mistakes", []):
            hints.add(hint)
            twins = [np.shape(a) == np.shape(value) and np.allclose(a, value) for a in answers]
            if hint not in earned and not twins[0]:
                assert not any(twins), hint
                earned.add(hint)
            answers.append(value)
    assert earned == hints


def test_a_check_of_something_else_says_what_to_give():
    for thing in (np.mean, 0.3, None):
        with pytest.raises(ValueError, match="not an exercise.*the function itself"):
            check(thing)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", WITH_EXERCISES)
def test_a_lesson_runs_with_its_solutions_in(lesson, tmp_path, no_data):
    path = NOTEBOOKS[lesson]
    notebook, solutions = nbformat.read(path, as_version=4), dict(exercises(lesson).values())
    for cell in notebook.cells:
        cell.source += f"\n{solutions.get(cell.source, '')}"
    nbformat.write(notebook, tmp_path / path.name)
    said = ""
    for cell in execute(tmp_path / path.name).cells:
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr", output
            said += output.get("text", "")
    assert said.count(": right.") == len(solutions)
    assert "not attempted" not in said and "not right yet" not in said


@pytest.mark.parametrize("name", LESSON_OF)
def test_a_check_tries_many_different_inputs(name):
    right, seen = solved(LESSON_OF[name], name), set()

    @wraps(right)
    def spy(*arguments, **settings):
        seen.add(joblib.hash([arguments, settings]))
        return right(*arguments, **settings)

    assert ready(spy) and len(seen) >= 4
