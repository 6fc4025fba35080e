"""Lesson 12's claims, on the explorer's opening runs and on thirty runs."""

from functools import cache

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from panels import on_the_page
from prose import says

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


def on_screen(**settings):
    """The two numbers in the explorer's title: the final rule's risk, and the patients'."""
    data = explore_loop.data(**settings)
    return data.learned[:, -1].mean(), data.suffered.mean()


def test_by_hand():
    price = solved("12", "price_of_floor")(np.array([0.6, 0.3]), 0.1)
    says("12", r"adds $0.1 \times (0.6 - 0.3) = {}$", price)


def test_each_round_is_logged_by_the_rule_of_the_round_before():
    loop = close_the_loop(MISGUIDED, learn, steady(0.1), rounds=3, rows=100)
    assert loop.suffered[0] == MISGUIDED.risk(MISGUIDED.logger) and len(loop.log) == 300
    for t in 1, 2:
        rows = loop.log[100 * t : 100 * (t + 1)]
        followed = loop.policies[t - 1].predict(rows.contexts) == rows.actions
        assert rows.propensities == pytest.approx(np.where(followed, 0.8, 0.1))
        assert loop.suffered[t] == pytest.approx(0.7 * loop.learned[t - 1] + 0.1 * 1.52, abs=1e-3)


@slow
def test_the_answers_give_the_numbers_on_the_screen():
    greedy, small, trial = (on_screen(deploy_floor=floor) for floor in (0, 0.05, 0.33))
    says("12", "risk averages {}. With a floor of 0.05 it averages {}.", greedy[1], small[1])
    says("12", "with a risk of {}. But the patients never benefit from it, and", trial[0])
    says("12", "and their risk averages {}.", trial[1])
    says("12", "averages only {}.", on_screen(deploy_floor=0, preference="sensible")[1])
    assert on_screen(deploy_floor=0, variance_penalty=0)[0] < greedy[0] - 0.02
    faded = explore_loop.data(deploy=solved("12", "fading")).own[0].mean()
    says("12", "risk averages {}. With `fading` it averages {},", small[1], faded)
    assert small[1] < min(on_screen(deploy_floor=floor)[1] for floor in (0.02, 0.1))


@slow
def test_greed_stalls_a_trial_harms_and_a_small_floor_does_best():
    assert all(len(set(loop.policies)) == 1 for loop in loops(0) + loops(0, MISGUIDED, 0))
    assert final(0.05) < final(0) - 0.1 and final(0, MISGUIDED, 0) < final(0)
    assert suffered(0.05) < min(suffered(0), suffered(0.33)) - 0.05
    assert final(0.1) - final(0.33) < 0.015 < suffered(0.2) - suffered(0.1)
    says("12", "only adds about {} to", suffered(0.05, Clinic()) - suffered(0, Clinic()))
    assert (final(None), suffered(None)) == pytest.approx((final(0.05), suffered(0.05)), abs=0.015)
    by_round = np.mean([loop.learned for loop in loops(0.05)], axis=0)
    assert all(np.diff(by_round[:4]) < -0.02) and np.ptp(by_round[3:]) < 0.015


@slow
def test_the_site_has_the_questions_values():
    on_the_page("12", 'explore_loop(controls=["deploy_floor"])', deploy_floor=[0, 0.05, 0.33])
    on_the_page("12", '"preference"]', variance_penalty=[0, 2], preference=["sensible"])
    on_the_page("12", "yours_or_solution(fading)", deploy_floor=[0.05])


@slow
def test_ips_on_the_pooled_log_is_unbiased_with_a_floor_and_not_without():
    def error(floor):
        values = [ips(g.log.with_losses(g.log.losses - 1), H[2]).value + 1 for g in loops(floor)]
        return np.mean(values) - MISGUIDED.risk(H[2])

    assert abs(error(0.1)) < 0.02 and error(0) > 0.1


def test_the_checks():
    mistakes = {
        "price_of_floor": [(" - risks.min()", "", "subtract"), ("np.sum", "np.mean", "add up")],
        "fading": [("(3 * t)", "t", "between three"), ("(1 - 1 / t) * ", "", "more than 1")],
    }
    assert_hints("12", mistakes)
    assert_mutants_refused("12")


@slow
def test_other_right_answers():
    price = "def price_of_floor(r, f): return sum(f * (each - min(r)) for each in r)"
    fading = "def fading(P, k): return [[p + (1 / 3 - p) / k for p in row] for row in P]"
    assert_also_right("12", {"price_of_floor": [price], "fading": [fading]})
