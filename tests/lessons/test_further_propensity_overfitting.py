"""The claims and the exercise of the notebook that films propensity overfitting."""

import numpy as np
import pytest
from explorer_runs import duel, ends
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import code_cell, solved
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.training import explore_banditnet_steps

PAGE = "propensity_overfitting"


@pytest.mark.slow
def test_the_weight_falls_with_no_translation_and_climbs_with_too_much():
    for b in 0, 0.6, 2:
        run = explore_banditnet_steps.data(translation=b)
        medians = ends(explore_banditnet_steps, 12, translation=b)[1]
        for estimates, risks, weights in medians, (run.estimates, run.risks, run.mean_weights):
            assert estimates[-1] < 0.2
            assert risks[-1] < 0.3 if b == 0.6 else risks.min() > run.logger_risk - 0.06
            assert np.digitize(weights[-1], [0.85, 1.2]) == [0, 0.6, 2].index(b)
    on_the_page(PAGE, "explore_banditnet_steps(", step=[0, 4, 60], translation=[0, 0.6, 2])


@pytest.mark.slow
def test_a_penalty_on_the_mean_weight_stops_the_avoiding():
    runs, risks, weights = duel(
        explore_banditnet, 24, translation=0, objective=solved(PAGE, "tethered")
    )
    says(PAGE, "a mean weight of {} and a risk of {}.", weights[0], risks[0], within=0.015)
    says(PAGE, "standard error gives {} and {}.", weights[1], risks[1], within=0.015)
    results = [(r.course.risk - r.own.risk, r.own.risk, r.course.mean_weight) for r in runs]
    assert "seed=12)" in code_cell(PAGE, "objective=objective")
    assert_typical(results.__getitem__, 12, count=24)


def test_the_check():
    mistakes = [
        ("2 * lambda1", "lambda1", "factor of 2"),
        (" / len(rho)", "", "divide the slopes by n"),
        ("gap**2", "np.mean((rho - 1) ** 2)", "only their mean"),
    ]
    assert_hints("propensity_overfitting", {"tethered": mistakes})
    assert_mutants_refused("propensity_overfitting")


@pytest.mark.slow
def test_another_right_answer():
    answer = """def tethered(v, d, p, lambda1=5):
        w, b = np.exp(v) / p, 2 * lambda1 * (1 - np.mean(np.exp(v) / p))
        return [d @ w / len(w) + b * (1 - w.mean()) / 2, list((d - b) * w / len(w))]"""
    assert_also_right("propensity_overfitting", {"tethered": [answer]})
