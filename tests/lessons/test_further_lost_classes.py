"""The claims and the exercise of the notebook on lost classes."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells
from prose import says, table
from scipy.optimize import approx_fprime

from course_utils import BanditLog


def test_the_pull_fades_with_the_probability():
    table("lost_classes", "| The network's", [0.8 * np.array([0.5, 0.05, 0.0005]) / 0.5])


@pytest.mark.slow
def test_the_layer_keeps_every_digit_and_has_the_right_gradient():
    page = run_cells(
        "lost_classes", "import numpy", "def standardise", "check(standardise)", "def compare"
    )
    errors, used, rng = page["errors"], page["used"], np.random.default_rng(0)
    says("lost_classes", "keeps all ten digits and errs on {}.", errors[2].mean())
    assert min(used[2]) == 10 and np.median(used[1]) < 9
    assert errors[1] == pytest.approx(0.04 + 0.1 * (10 - used[1]), abs=0.05)

    X, G = rng.normal(size=(2, 6, 3))
    net = page["StandardisedNetwork"](BanditLog(X[:, 1:], [0, 1, 2] * 2, [0] * 6, [0.5] * 6), (4,))
    w = rng.normal(size=len(net.w))
    nudged = approx_fprime(w, lambda v: np.sum(G * net.scores(v, X)[0]))
    assert net.scores(w, X)[1](G) == pytest.approx(nudged, abs=1e-4)


def test_the_check():
    mistakes = [("2 * ", "", "double it"), ("axis=0", "axis=1, keepdims=True", "Use axis=0")]
    assert_hints("lost_classes", {"standardise": mistakes})
    assert_mutants_refused("lost_classes")


@pytest.mark.slow
def test_another_right_answer():
    answer = "def standardise(S): return np.array([2 * (c - c.mean()) / c.std() for c in S.T]).T"
    assert_also_right("lost_classes", {"standardise": [answer]})
