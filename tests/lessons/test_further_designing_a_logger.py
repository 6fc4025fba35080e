"""What "Designing a logger" says about a doctor who breaks overlap on purpose."""

import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from prose import says

from course_utils import CRM
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

H = ThresholdPolicies()


def test_only_a_pessimistic_learner_copes_with_banned_treatments():
    careful = Clinic().with_logger(solved("designing_a_logger", "careful_doctor"))
    usual, mine = ([world.sample(1000, s) for s in range(100)] for world in (Clinic(), careful))

    def risk(logs, penalty, b):
        picks = [CRM(H, penalty, translation=b).fit(log).best_index_ for log in logs]
        return Clinic.risks(H)[picks].mean()

    says("designing_a_logger", "doctor, its risk is {}.", risk(mine, 0, 0))
    says("designing_a_logger", "even falls from {} to {},", risk(usual, 0, 1), risk(mine, 0, 1))
    assert risk(mine, 0, 1) - risk(mine, 2, 1) < 0.015
    assert min(log.propensities.min() for log in mine) >= 0.1


def test_likely_mistakes_get_their_hints():
    mistakes = [
        (" / pi0.sum(axis=1, keepdims=True)", "", "divide each row"),
        ("floor=0.1", "floor=0.01", "0.1 or more"),
        ("floor=0.1", "preference='uniform'", "Explore less"),
        ("x < 0.6, 2", "x < 0.6, 1", "surgery (column 2)"),
    ]
    assert_hints("designing_a_logger", {"careful_doctor": mistakes})
    lines = "pi0[x <= 0.6, 2] = 0", "pi0[x >= 0.6, 0] = 0"
    same = dict.fromkeys(lines, "no patient has a severity of exactly 0.6")
    assert_mutants_refused("designing_a_logger", {"careful_doctor": same})


@pytest.mark.slow
def test_another_careful_doctor_passes_too():
    table = """def careful_doctor(X):
    rows = [[0.9, 0.1, 0], [0.1, 0.9, 0], [0, 0.9, 0.1], [0, 0.1, 0.9]]
    return [rows[band] for band in np.digitize(X[:, 0], [0.4, 0.6, 0.75])]"""
    assert_also_right("designing_a_logger", {"careful_doctor": ["import numpy as np\n" + table]})
