"""Lesson 06's claims, on the logs that it shows and on others, and its pencil answers."""

from functools import cache

import numpy as np
import pytest
from explorer_runs import duel, ends
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells, solved
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils.explorers.poem import explore_features, explore_poem
from course_utils.explorers.training import explore_poem_steps
from course_utils.learners import train_batch, train_poem
from course_utils.objectives import Objective
from course_utils.plots.poem import lucky_patients
from course_utils.policies import FeatureMapPolicy, LinearPolicy
from course_utils.worlds.plane import Plane

PLANE, RINGS = Plane(temperature=0.07), Plane(shape="rings")
LOGGER, SEEDS = PLANE.risk(PLANE.logger), range(100, 105)
OPENING, FEATURES_OPENING = (e.settings()["seed"] for e in (explore_poem, explore_features))


@cache
def risks(seed, **settings):
    """The true risks of IPS alone and of POEM, and the first less the second."""
    run = explore_poem.data(seed=seed, **settings)
    return np.array([run.ips.risk, run.risk, run.ips.risk - run.risk])


def test_the_logger_is_turned():
    # Walk round the centre until the logger's favourite changes from C to A; the best does at 30°.
    angles = np.radians(np.arange(0, 120, 0.25))
    favourite = PLANE.logger(np.column_stack([np.cos(angles), np.sin(angles)])).argmax(axis=1)
    says("06", "turned by {} degrees", np.degrees(angles[np.argmax(favourite == 0)]) - 30)


def test_the_five_patients():
    lesson = run_cells("06", "plane = Plane(", "def terms(", "five = BanditLog")
    five, w = lesson["five"], lesson["w_pencil"]
    policy = LinearPolicy(five)
    policy.w = w.reshape(3, 3).T.ravel()
    rows = policy.log_prob(five), five.losses, five.propensities
    assert np.exp(rows[0]) == pytest.approx([1 / 2, 2 / 3, 1 / 6, 2 / 5, 2 / 5])
    u, _ = lesson["terms"](w, five)
    mean, variance, error = u.mean(), u.var(ddof=1), np.sqrt(u.var(ddof=1) / 5)
    says("06", "and $u={}$. The mean term is {}, so the estimate is {}", u[4], mean, 1 + mean)
    says("06", r"is {}, so the standard error is $\sqrt{{}/5}={}$", variance, variance, error)
    says("06", "parameters, is then {}.", w @ w)
    J = Objective(variance_penalty=1, translation=1)(*rows)[0] + 0.1 * w @ w
    says("06", "$J={}+{}+{}={}$", 1 + mean, error, 0.1 * w @ w, J)

    pulls = np.array([-Objective(variance_penalty=x, translation=1)(*rows)[1] for x in (0, 1, 2)])
    assert pulls == pytest.approx(np.array([lesson["pulls"](u, x) for x in (0, 1, 2)]))
    says("06", "her pull falls from {} to below zero", pulls[0, 4])
    assert pulls[2, 4] < 0 and np.ptp(pulls[:, :4], axis=0).max() < 0.06


def test_the_two_yellow_stars_mislead_ips_alone():
    log = run_cells("06", "plane = Plane(")["log"]
    assert np.array_equal(log.contexts, explore_poem.data().log.contexts)
    stars = [row for row in lucky_patients(PLANE, log) if log.actions[row] == 1]
    counts = np.sort(1 / log.propensities[stars])[::-1]
    says("06", "propensities of 1/{} and 1/{}", *counts)
    says("06", "credited with {} recoveries", counts.sum())

    def given(rows, penalty):
        return train_poem(rows, penalty, 1e-5, 1).predict(log.contexts[stars]).tolist()

    others = log[np.delete(np.arange(len(log)), stars)]
    assert given(log, 0) == [1, 1] and given(log, 2) == given(others, 0) == [0, 0]
    says("06", "Its true risk is {}, against {} for", *risks(OPENING)[1::-1])


@pytest.mark.slow
def test_the_opening_log_is_typical_of_the_difference():
    assert_typical(risks, OPENING)
    gains = [risks(seed)[2] for seed in range(100)]
    assert np.mean(gains < risks(OPENING)[2]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
def test_many_logs():
    for seeds, within in ((range(40), 0.005), (range(100), 0.015)):
        alone, poem, gain = np.transpose([risks(seed) for seed in seeds])
        says("06", "mean risk falls from {} to {}", alone.mean(), poem.mean(), within=within)
        says("06", "on about {} logs in 10", 10 * np.mean(alone > LOGGER), within=0.5)
        assert np.mean(poem > LOGGER) <= 0.02 and -0.05 < np.median(gain[alone < 0.25]) < 0
    assert np.mean([risks(seed, preference="uniform")[2] for seed in SEEDS]) < 0.01


@pytest.mark.parametrize("seed", [OPENING, *SEEDS[:3]])
def test_one_penalty_leads_to_the_logger_and_the_other_to_the_uniform_policy(seed):
    timid = explore_poem.data(seed=seed, variance_penalty=20)
    assert np.abs(timid.proba - PLANE.logger(PLANE.grid())).mean() < 0.04
    assert np.abs(explore_poem.data(seed=seed, l2_penalty=1).proba - 1 / 3).max() < 0.05


@pytest.mark.slow
def test_the_penalty_hurts_under_a_misguided_logger():
    def gain(seed):
        return risks(seed, preference="misguided", variance_penalty=5)[2]

    assert_typical(gain, OPENING, count=40)
    assert np.quantile([gain(seed) for seed in range(40)], 0.75) < -0.1


@pytest.mark.slow
def test_the_estimate_parts_from_the_truth():
    def gap_and_weight(**settings):
        run = explore_poem_steps.data(step=60, **settings)
        _, (estimates, truths, weights) = ends(explore_poem_steps, 20, **settings)
        gaps = run.risks[-1] - run.estimates[-1], truths[-1] - estimates[-1]
        return np.array([gaps, (run.mean_weights[-1], weights[-1])])

    (gap, weight), (less, steady) = gap_and_weight(), gap_and_weight(variance_penalty=2)
    assert (gap > 0.1).all() and (weight > 1.1).all()
    assert (abs(less) < gap / 2).all() and steady == pytest.approx(1, abs=0.08)


@pytest.mark.slow
def test_bumps():
    bumps = solved("06", "bump_features")
    on_rings, _, _ = duel(explore_features, 20, feature_map=bumps)
    pairs = np.array([(run.course.risk, run.own.risk) for run in on_rings])
    assert (pairs[:, 0] < pairs[:, 1]).all() and pairs.max() < RINGS.risk(RINGS.logger)
    assert_typical(lambda seed: pairs[seed], FEATURES_OPENING, count=20)
    for seed in FEATURES_OPENING, *SEEDS:
        run = explore_features.data(seed=seed, feature_map=bumps, shape="wedges")
        assert run.own.risk + 0.05 < run.plane.risk(run.plane.logger) < run.course.risk - 0.1


@pytest.mark.slow
def test_a_lost_ring_is_a_local_optimum():
    def lost(run):
        return len(set(run.proba.argmax(axis=1))) < 3

    def Phi(X, y):
        return np.kron(np.eye(3)[y], np.column_stack([(X**2).sum(axis=1), np.ones(len(X))]))

    runs = [explore_features.data(seed=seed, variance_penalty=2) for seed in range(30)]
    assert 0.35 <= np.mean([lost(run) for run in runs]) <= 0.7
    assert 0 not in runs[FEATURES_OPENING].proba.argmax(axis=1)
    assert not any(lost(explore_features.data(seed=seed)) for seed in [FEATURES_OPENING, *SEEDS])
    # The same objective ends lower from the best policy's borders than from w = 0.
    log, objective = runs[FEATURES_OPENING].log, Objective(variance_penalty=2, translation=1)
    stuck, helped = FeatureMapPolicy(log, Phi), FeatureMapPolicy(log, Phi)
    helped.w = 20 * np.array([-1, 0.55**2, 0, 0, 1, -(0.9**2)])
    low, high = (train_batch(policy, objective, log, 1e-6)[-1] for policy in (helped, stuck))
    assert low < high - 0.05


@pytest.mark.slow
def test_the_site_draws_what_the_questions_name():
    on_the_page("06", "explore_poem(controls", variance_penalty=[2, 20], l2_penalty=[1e-5, 1])
    on_the_page("06", "explore_poem_steps(", step=[1, 60], variance_penalty=[0, 2])
    on_the_page("06", "explore_features(feature_map", shape=["rings", "wedges"])
    on_the_page("06", "explore_features(variance", variance_penalty=[2, 10])


def test_the_checks():
    mistakes = {
        "softmax_policy": [
            ("np.exp(Phi @ w)", "Phi @ w", "Take the exponential"),
            (" / exponentials.sum()", "", "add up to 1"),
        ],
        "bump_features": [
            ("-d2", "d2", "minus sign"),
            ("np.kron(np.eye(3)[y], np.exp(-d2))", "np.exp(-d2)", "block of y"),
        ],
    }
    assert_hints("06", mistakes)
    assert_mutants_refused("06")


@pytest.mark.slow
def test_other_right_answers():
    policy = """def softmax_policy(rows, v):
        e = [np.exp(row @ v) for row in rows]
        return [each / sum(e) for each in e]"""
    bumps = """def bump_features(patients, action):
        rows = [[np.exp(-((x - c) ** 2).sum()) for c in centres] for x in patients]
        return [[0] * 9 * action + row + [0] * 9 * (2 - action) for row in rows]"""
    assert_also_right("06", {"softmax_policy": [policy], "bump_features": [bumps]})
