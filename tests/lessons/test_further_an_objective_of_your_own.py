"""What "An objective of your own" says of copying the recoveries, and its check."""

import numpy as np
import pytest
from explorer_runs import duel
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from panels import on_the_page
from prose import says

from course_utils.explorers.poem import explore_poem


@pytest.mark.slow
def test_a_longer_log_mends_its_borders_but_not_its_risk():
    mine = solved("an_objective_of_your_own", "copy_recoveries")
    opening = explore_poem.data(objective=mine)
    assert opening.own.risk > opening.course.risk + 0.05
    long, (risk, poem), _ = duel(explore_poem, 8, objective=mine, n=10_000)
    says("an_objective_of_your_own", "its risk is about {}", risk, within=0.01)
    greedy = [r.plane.risk(lambda _, r=r: np.eye(3)[r.own.proba.argmax(axis=1)]) for r in long]
    assert np.mean(greedy) < poem + 0.02 < risk - 0.05
    on_the_page("an_objective_of_your_own", "explore_poem(", n=[10_000])


def test_the_check():
    mistakes = [
        ("log_prob, -pull", "log_prob, pull", "minus the pull"),
        (" / propensities / n", " / n", "doctor's habits"),
        (", -pull", "", "two things"),
    ]
    assert_hints("an_objective_of_your_own", {"copy_recoveries": mistakes})
    assert_mutants_refused("an_objective_of_your_own")


@pytest.mark.slow
def test_another_right_answer():
    answer = """def copy_recoveries(logs, delta, p):
        slopes = [(d - 1) / q / len(p) for d, q in zip(delta, p)]
        return [np.dot(slopes, logs), slopes]"""
    assert_also_right("an_objective_of_your_own", {"copy_recoveries": [answer]})
