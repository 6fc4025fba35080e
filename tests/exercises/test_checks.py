"""What holds for every exercise. Its likely mistakes are tested in its lesson's file."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from hints import verdict
from lesson_code import LESSONS, exercises, solved

from course_tools.exercises import _judges, check, ready
from course_tools.rebuild import execute

ROOT = Path(__file__).parents[2]
LESSON_OF = {name: lesson for lesson in LESSONS for name in exercises(lesson)}
WITH_EXERCISES = sorted(set(LESSON_OF.values()))


def test_every_exercise_has_a_judge_and_every_judge_an_exercise():
    assert set(LESSON_OF) == set(_judges.JUDGES)


@pytest.mark.parametrize("lesson", WITH_EXERCISES)
def test_a_lessons_judges_and_wrong_answers_are_in_the_files_with_its_number(lesson):
    judges = (ROOT / f"course_tools/exercises/lesson_{lesson}.py").read_text(encoding="utf-8")
    assert set(re.findall(r'JUDGES\["(\w+)"\]', judges)) == set(exercises(lesson))
    assert len(exercises(lesson)) >= 2
    (tests,) = ROOT.glob(f"tests/lessons/test_{lesson}_*.py")
    assert f'assert_hints("{lesson}"' in tests.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", LESSON_OF)
def test_untouched_and_then_solved(name):
    lesson, variables = LESSON_OF[name], {"np": np}
    exec(exercises(lesson)[name][0], variables)
    assert verdict(variables[name]).startswith(f"{name}: not attempted.")
    assert not ready(variables[name])
    assert verdict(solved(lesson, name)) == f"{name}: right.\n"
    assert ready(solved(lesson, name))


@pytest.mark.parametrize("name", LESSON_OF)
def test_every_hint_is_earned_by_its_own_mistake_alone(name, monkeypatch):
    """On the first case that a mistake fails, no earlier mistake gives the same answer."""
    cases, expect = [], _judges.expect_function

    def spy(env, name, given, *more):
        cases.extend(given)
        expect(env, name, given, *more)

    monkeypatch.setattr(_judges, "expect_function", spy)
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


def test_the_checks_need_no_otter():
    code = "import sys; sys.modules['otter'] = None\nfrom course_tools.exercises import check\n"
    code += "def heat(q, temperature): return q\ncheck(heat)"
    assert "not right yet" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", WITH_EXERCISES)
def test_a_lesson_runs_with_its_solutions_in_and_they_drive_its_explorers(
    lesson, tmp_path, no_data
):
    path = LESSONS[lesson]
    notebook, solutions = nbformat.read(path, as_version=4), dict(exercises(lesson).values())
    for cell in notebook.cells:
        cell.source += f"\n{solutions.get(cell.source, '')}"
    nbformat.write(notebook, tmp_path / path.name)
    said = ""
    for cell in execute(tmp_path / path.name).cells:
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr", output
            said += output.get("text", "")
            if "data" in output and re.search(r"explore_\w+\(.*\w+=[a-z]", cell.source):
                assert "for your own" in output.metadata["image/png"]["alt"], cell.source
    assert said.count(": right.") == len(solutions)
    assert "not attempted" not in said and "Run it again" not in said
