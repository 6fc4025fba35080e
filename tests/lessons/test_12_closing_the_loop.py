"""Lesson 12's claims, on the explorer's opening runs and on the lesson's thirty."""

from functools import cache

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says
from typical import assert_typical

from course_utils import CRM
from course_utils.estimators import ips
from course_utils.explorers.closing_the_loop import explore_loop
from course_utils.loop import close_the_loop
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

H, MISGUIDED = ThresholdPolicies(), Clinic(preference="misguided")
slow = pytest.mark.slow


def learn(log, lambda1=2):
    return H[CRM(H, lambda1, translation=1).fit(log).best_index_]


def steady(floor):
    return lambda proba, t: (1 - 3 * floor) * proba + floor


@cache
def loops(floor, world=MISGUIDED, lambda1=2):
    deploy = solved("12", "fading") if floor is None else steady(floor)
    return [
        close_the_loop(world, lambda log: learn(log, lambda1), deploy, 8, 250, seed)
        for seed in range(30)
    ]


def final(*settings):
    return np.mean([loop.learned[-1] for loop in loops(*settings)])


def suffered(*settings):
    return np.mean([loop.suffered for loop in loops(*settings)])


def test_by_hand():
    says("12", "A floor of {} gives about ten more", 10 / 100)
    says("12", r"costs ${} \times {} = {}$", 0.1, 0.6 - 0.3, 0.1 * (0.6 - 0.3))


def test_each_round_is_logged_by_the_rule_of_the_round_before():
    loop = close_the_loop(MISGUIDED, learn, steady(0.1), rounds=3, rows=100)
    assert loop.suffered[0] == MISGUIDED.risk(MISGUIDED.logger) and len(loop.log) == 300
    for t in 1, 2:
        rows = loop.log[100 * t : 100 * (t + 1)]
        followed = loop.policies[t - 1].predict(rows.contexts) == rows.actions
        assert rows.propensities == pytest.approx(np.where(followed, 0.8, 0.1))
        assert loop.suffered[t] == pytest.approx(0.7 * loop.learned[t - 1] + 0.1 * 1.52, abs=1e-3)


@slow
def test_the_first_run_is_typical_and_one_log_was_not_enough():
    def result(seed):
        return loops(0.05)[seed].learned[-1], loops(0.05)[seed].suffered.mean()

    assert_typical(result, 0, count=30)
    assert run_cells("12", "def with_floor")["rule"] == loops(0.05)[0].policies[-1]
    assert loops(0.05)[0].learned[-1] > np.median([loop.learned[-1] for loop in loops(0.05)])
    once = np.mean([MISGUIDED.risk(learn(MISGUIDED.sample(1000, seed))) for seed in range(100)])
    says("12", "was stuck at {}.", once)


@slow
def test_greed_stalls_a_trial_harms_and_a_small_floor_does_best():
    says("12", "at a rule with a risk of about {}.", final(0))
    assert all(len(set(loop.policies)) == 1 for loop in loops(0) + loops(0, MISGUIDED, 0))
    says("12", "as good as any, at {}, but", final(0.33))
    says("12", "and suffer {} on average", suffered(0.33))
    says("12", "the greedy loop ends at {}.", final(0, MISGUIDED, 0))
    says("12", "takes the final rule from {} to {},", final(0), final(0.05))
    says("12", "the patients' risk from {} to {}.", suffered(0), suffered(0.05))
    assert final(0.1) - final(0.33) < 0.015 < suffered(0.2) - suffered(0.1)
    assert suffered(0, Clinic()) < suffered(0.01, Clinic())
    says("12", "costs the patients {}.", suffered(0.05, Clinic()) - suffered(0, Clinic()))

    greedy, small, trial = (explore_loop.data(name) for name in explore_loop.presets)
    assert small.suffered.mean() < min(greedy.suffered.mean(), trial.suffered.mean()) - 0.05
    assert (greedy.rules[0] == greedy.rules[:-1]).all()
    bold = explore_loop.data("Greedy", variance_penalty=0)
    assert bold.learned[:, -1].mean() < greedy.learned[:, -1].mean() - 0.02


@slow
def test_a_fading_floor():
    says("12", "a risk of {} and its patients {}, which", final(None), suffered(None))
    assert (final(None), suffered(None)) == pytest.approx((final(0.05), suffered(0.05)), abs=0.015)
    shown = explore_loop.data(deploy=solved("12", "fading"))
    assert 0 < shown.own[0].mean() - shown.suffered.mean() < 0.02


@slow
def test_ips_on_the_pooled_log_is_unbiased_with_a_floor_and_not_without():
    def error(floor):
        values = [ips(g.log.with_losses(g.log.losses - 1), H[2]).value + 1 for g in loops(floor)]
        return np.mean(values) - MISGUIDED.risk(H[2])

    assert abs(error(0.1)) < 0.02 and error(0) > 0.1


def test_ppo_is_our_clip_when_no_cost_is_positive():
    rho, cost = np.linspace(0, 3, 20), -np.linspace(0, 1, 20)[::-1]
    assert solved("12", "ppo_terms")(rho, cost, 0.2) == pytest.approx(cost * np.minimum(rho, 1.2))


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "fading": [("(3 * t)", "t", "between three"), ("(1 - 1 / t) * ", "", "more than 1")],
        "ppo_terms": [
            ("maximum", "minimum", "the larger"),
            ("cost * rho, ", "-9, ", "always clips"),
        ],
    }
    assert_hints("12", mistakes)
