"""Where the students' code cannot be confined, the tests of grading do without."""

import sys
from importlib.util import find_spec

import pytest

_MISSING = sys.platform != "darwin" and not find_spec("py_landlock")

GRADE = ["homework", "grade"] + ["--unconfined"] * _MISSING
needs_sandbox = pytest.mark.skipif(
    _MISSING, reason="it needs macOS, or Linux and the homework extra"
)
