"""Fails first, and says why, when a new Otter changes the private parts that grading leans on."""

import pytest

from course_tools.homework import _otter

pytest.importorskip("otter")
pytestmark = pytest.mark.slow

TESTS = """
from otter.test_files import test_case

OK_FORMAT = False
name = "q1"

@test_case(points=1, hidden=False)
def test_seen(x):
    assert x > 0, "x must be positive"

@test_case(points=2, hidden=True, failure_message="Too small")
def test_unseen(x):
    assert x > 5, "the secret is 5"
"""


def test_otter_still_fits_the_adapter(tmp_path):
    path, advice = tmp_path / "q1.py", "Otter has changed: update course_tools/homework/_otter.py"
    path.write_text(TESTS, encoding="utf-8")
    assert [list(_otter.check(path, {"x": x}).values()) for x in (9, 1, 0)] == [
        ["passed", 3, [], []],
        ["failed", 1, ["Too small"], []],
        ["failed", 0, ["x must be positive"], ["x must be positive"]],
    ], advice
