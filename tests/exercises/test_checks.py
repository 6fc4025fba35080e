"""Each exercise as a student meets it: untouched, solved, and answered in likely wrong ways."""

import re
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from lesson_code import NOTEBOOKS, exercises, solved

from course_tools.exercises import _JUDGES, _judges, check, ready
from course_tools.rebuild import execute

LESSONS = [f"{number:02}" for number in (*range(1, 10), 11, 12)]
LESSON_OF = {name: lesson for lesson in LESSONS for name in exercises(lesson)}

# (what is changed in the solution, what it becomes, words of the hint)
WRONG = {
    "by_recoveries": [
        ("1 - np.mean", "np.mean", "rate of recovery"),
        ("pi / log.propensities", "pi", "divide pi by the propensity"),
        ("np.mean(", "(", "returns shape (6,)"),
    ],
    "dice_doctor": [
        ("1 - 2 * floor", "1 - floor", "two other treatments"),
        ("np.where(is_favourite, 1 - 2 * floor, floor)", "is_favourite + floor", "more than 1"),
        ("2 * floor, floor", "2 * 0.05, 0.05", "Use the argument"),
    ],
    "wary": [
        ("np.inf", "0", "look perfect"),
        (">=", ">", "exactly 0.05"),
        ("axis=1", "axis=0", "axis="),
    ],
    "reweighted": [
        ("np.sqrt(1 / p[r])", "1 / p[r]", "squares its weights"),
        (", w=np.sqrt(1 / p[r])", "", "unweighted"),
        ("act(", "(", "Return a policy"),
        ("p[r]", "p", "raised TypeError"),
    ],
    "honest_claim": [
        (" + 1", "", "Add the 1 back"),
        ("first.mean", "u.mean", "first half alone"),
        ("second[winner]", "first[winner]", "rows that chose it"),
    ],
    "drop_heavy": [
        ("rho, 0)", "rho, clip)", "should become 0"),
        (" + 1", "", "Add the 1 back"),
        ("<=", "<", "use <="),
    ],
    "multiplier": [(" / n_policies", "", "for one rule"), ("1 - eta", "eta", "limit holds")],
    "hoeffding": [
        ("eta) / (2 * n)", "eta) / 2 * n", "brackets"),
        ("clip * np.sqrt", "np.sqrt", "multiply it by M"),
        ("n_policies / eta", "1 / eta", "for one policy"),
    ],
    "steadiest": [
        ("np.where(near, std_errors, np.inf)", "std_errors[near]", "position in the shortlist"),
        ("std_errors[winner]", "std_errors", "winner's standard error"),
        ("np.inf).argmin()", "np.inf).min()", "argmin, not min"),
    ],
    "careful_doctor": [
        (" / pi0.sum(axis=1, keepdims=True)", "", "divide each row"),
        ("floor=0.1", "floor=0.01", "0.1 or more"),
        ("floor=0.1", "preference='uniform'", "Explore less"),
        ("x < 0.6, 2", "x < 0.6, 1", "surgery (column 2)"),
    ],
    "copy_recoveries": [
        ("log_prob, -pull", "log_prob, pull", "minus the pull"),
        (" / propensities / n", " / n", "doctor's habits"),
        (", -pull", "", "two things"),
    ],
    "bump_features": [
        ("-d2", "d2", "minus sign"),
        ("np.kron(np.eye(3)[y], np.exp(-d2))", "np.exp(-d2)", "block of y"),
    ],
    "editor_loss": [
        ("4 * missed + ", "missed + 4 * ", "swapped"),
        ("axis=1", "axis=0", "axis=1"),
    ],
    "heat": [("/ temperature", "* temperature", "backwards"), ("logit(q)", "q", "logit first")],
    "fool_snips": [
        ("argmin", "argmax", "higher loss"),
        ("losses.argmin()", "losses == losses.min()", "one row is enough"),
        ("losses.argmin()", "losses < 0", "0 / 0"),
    ],
    "tethered": [
        ("2 * lambda1", "lambda1", "factor of 2"),
        (" / len(rho)", "", "divide the slopes by n"),
        ("gap**2", "np.mean((rho - 1) ** 2)", "only their mean"),
    ],
    "standardise": [("2 * ", "", "double it"), ("axis=0", "axis=1, keepdims=True", "Use axis=0")],
    "choose_b": [
        ("np.log(rho.mean(axis=1))", "rho.mean(axis=1) - 1", "By ratio"),
        ("np.abs", "", "absolute value"),
    ],
    "padded": [
        ("pi / (log.propensities + smoothing)", "(pi / log.propensities + smoothing)", "brackets"),
        (")) + 1", "))", "Add the 1 back"),
    ],
    "filled_in": [("+=", "=", "in its place"), (" / log.propensities", "", "divided by p")],
    "fading": [("(3 * t)", "t", "between three"), ("(1 - 1 / t) * ", "", "more than 1")],
    "ppo_terms": [("maximum", "minimum", "the larger"), ("cost * rho, ", "-9, ", "always clips")],
}


def verdict(function, capsys):
    capsys.readouterr()
    check(function)
    return capsys.readouterr().out


def test_every_lesson_has_two_exercises_and_every_exercise_a_judge_and_two_wrong_answers():
    assert all(len(exercises(lesson)) >= 2 for lesson in LESSONS)
    assert set(LESSON_OF) == set(_JUDGES) == {name for name in WRONG if len(WRONG[name]) >= 2}


@pytest.mark.parametrize("name", LESSON_OF)
def test_untouched_then_solved_then_wrong(name, capsys):
    lesson, variables = LESSON_OF[name], {"np": np}
    exec(exercises(lesson)[name][0], variables)
    assert verdict(variables[name], capsys).startswith(f"{name}: not attempted.")
    assert not ready(variables[name])
    assert verdict(solved(lesson, name), capsys) == f"{name}: right.\n"
    assert ready(solved(lesson, name))
    for old, new, hint in WRONG[name]:
        wrong = solved(lesson, name, (old, new))
        said = verdict(wrong, capsys)
        assert said.startswith(f"{name}: not right yet.") and hint in said, (new, said)
        assert not ready(wrong)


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


def test_another_right_answer_passes_where_there_are_many(capsys):
    warm = solved("05", "careful_doctor", ("floor=0.1", "temperature=0.05, floor=0.12"))
    faint = solved("08", "fool_snips", ("= 1", "= 0.001"))
    assert all(verdict(function, capsys).endswith("right.\n") for function in (warm, faint))


def test_a_check_of_something_else_says_what_to_give():
    for thing in (np.mean, 0.3, None):
        with pytest.raises(ValueError, match="not an exercise.*the function itself"):
            check(thing)


def test_the_checks_need_no_otter():
    code = "import sys; sys.modules['otter'] = None\nfrom course_tools.exercises import check\n"
    code += "def heat(q, temperature): return q\ncheck(heat)"
    assert "not right yet" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("lesson", LESSONS[:9])
def test_a_lesson_points_to_its_homework(lesson):
    text = next(NOTEBOOKS.glob(f"{lesson}_*.ipynb")).read_text(encoding="utf-8")
    number = "111223344"[int(lesson) - 1]
    assert f"](homework/hw{number}/hw{number}.ipynb)" in text.partition("## Homework")[2]


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_with_its_solutions_in_and_they_drive_its_explorers(
    lesson, tmp_path, no_data
):
    path = next(NOTEBOOKS.glob(f"{lesson}_*.ipynb"))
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
