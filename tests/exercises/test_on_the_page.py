"""What the site's editors run. tests/browser/test_site_exercises.py runs it in Pyodide."""

import pytest
from lesson_code import LESSONS, NOTEBOOKS, exercises
from nbformat.v4 import new_code_cell, new_notebook

from course_tools.exercises._page import attempt
from course_tools.rebuild import read
from course_tools.site.exercises import exercises_of

RIGHT = "def rows_needed(n, margin, wanted):\n    return n * (margin / wanted) ** 2"


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lessons_exercises_need_only_numpy(lesson):
    found = {each.name: each.lacks() for each in exercises_of(read(NOTEBOOKS[lesson]))}
    assert found == {name: [] for name in exercises(lesson)}


def test_a_lecturers_exercise_gets_an_editor_only_if_it_can_run():
    def cells(stub, *more):
        stub = new_code_cell(stub, metadata={"tags": ["exercise"]})
        above = new_code_cell("%precision 2\nimport pandas\nfrom scipy.stats import norm")
        return list(exercises_of(new_notebook(cells=[above, stub, *map(new_code_cell, more)])))

    assert cells("def mine(): ...", "check(mine)") == cells("def wary(): ...") == []
    assert cells("def wary(): return norm", "check(wary)")[0].lacks() == ["scipy.stats"]


def test_only_what_the_answer_uses_is_run_from_above():
    above = "powers = []\nfor k in 1, 2: powers.append(k)\ndef last(): return powers[-1]\nexit()"
    assert attempt("rows_needed", RIGHT.replace("2", "last()"), above)["passed"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (RIGHT.replace(":", ""), ["Line 1", "SyntaxError"]),
        (RIGHT.replace("2", "two"), ["Line 2, in rows_needed", "** two", "NameError"]),
        (RIGHT.replace("n * ", "rows_needed(n, 1, 1) * "), ["Line 2", "RecursionError"]),
        (f"{RIGHT}\nraise SystemExit", ["Line 3", "SystemExit"]),
        (f"import absent\n{RIGHT}", ["Line 1", "has only NumPy"]),
        (RIGHT.replace("2", "table[0]"), ["The lesson's `table` needs more than NumPy"]),
    ],
)
def test_an_error_is_shown_at_her_own_line(code, words):
    result = attempt("rows_needed", code, "import absent\ntable = [0]\ntable[0] = absent.two")
    trace = result["traceback"] + result["verdict"]
    assert not result["passed"] and all(word in trace for word in words), trace
    assert ".py" not in trace and len(trace.splitlines()) <= 12


def test_a_renamed_function_is_asked_for_by_name():
    result = attempt("rows_needed", RIGHT.replace("rows_needed", "rows"), "")
    assert "no function `rows_needed`" in result["verdict"]
