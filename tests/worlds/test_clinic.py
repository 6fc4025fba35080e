"""The clinic: its risks, its doctor's three knobs, and its class of threshold rules."""

import numpy as np
import pytest
from scipy.integrate import quad

from course_utils.worlds._doctor import PREFERENCES
from course_utils.worlds.clinic import Clinic, ThresholdPolicies, ThresholdRule

POLICIES = ThresholdPolicies()


def test_landmark_risks():
    clinic = Clinic()
    assert clinic.best_risk() == pytest.approx(0.3125, abs=5e-5)
    assert clinic.risks(POLICIES).min() == pytest.approx(0.3136, abs=5e-5)
    assert clinic.risk(clinic.logger) == pytest.approx(0.388, abs=5e-4)
    assert clinic.risk(ThresholdRule(["surgery"])) == pytest.approx(0.525, abs=1e-12)


def test_risk_is_exact_to_four_decimals_between_grid_points():
    cut = 0.12345
    exact = quad(lambda x: Clinic.expected_losses(x)[0, 0], 0, cut)[0]
    exact += quad(lambda x: Clinic.expected_losses(x)[0, 2], cut, 1)[0]
    assert Clinic.risk(ThresholdRule(["rest", "surgery"], [cut])) == pytest.approx(exact, abs=5e-5)


def test_risks_of_a_class_agree_with_the_risk_of_each_rule():
    chosen = range(0, len(POLICIES), 50)
    one_by_one = [Clinic.risk(POLICIES[i]) for i in chosen]
    np.testing.assert_allclose(Clinic.risks(POLICIES)[chosen], one_by_one)


def test_classes_are_nested_and_hold_no_rule_twice():
    assert np.unique(POLICIES.sizes).tolist() == [3, 117, 1143]
    assert len(np.unique(POLICIES.table, axis=0)) == len(POLICIES) == 1143
    for thresholds, size in enumerate([3, 117]):
        assert np.array_equal(ThresholdPolicies(thresholds).table, POLICIES.table[:size])
        assert POLICIES.sizes[size - 1] == size < POLICIES.sizes[size]


def test_class_and_rules_agree_even_on_a_threshold():
    contexts = np.arange(41)[:, None] / 40
    expected = [rule.predict(contexts) for rule in POLICIES]
    np.testing.assert_array_equal(POLICIES.actions(contexts), expected)


def test_matched_sums_equal_the_plain_product():
    log = Clinic().sample(300)
    values = np.column_stack([log.losses, 1 / log.propensities])
    plain = (POLICIES.actions(log.contexts) == log.actions) @ values
    np.testing.assert_allclose(POLICIES.matched_sums(log, values), plain)


def test_a_rule_reads_as_words():
    rule = ThresholdRule(["rest", "drug", "surgery"], [0.35, 0.7])
    assert rule.predict([0.0, 0.35, 0.69, 1.0]).tolist() == [0, 1, 1, 2]
    assert str(rule) == "rest to 0.35, drug to 0.70, then surgery"
    assert str(POLICIES[1]) == "always drug"


def test_the_three_knobs():
    weights = np.exp([0, 0, -3.5])  # the scores at x = 0.5, over the temperature
    np.testing.assert_allclose(Clinic().logger(0.5)[0], 0.97 * weights / weights.sum() + 0.01)
    np.testing.assert_array_equal(Clinic(0, 0).logger([0.1, 0.6, 0.9]), np.eye(3))
    np.testing.assert_array_equal(Clinic(0, 0, "misguided").logger([0.9, 0.4, 0.1]), np.eye(3))
    np.testing.assert_allclose(Clinic(0, 0, "uniform").logger([0.1, 0.9]), 1 / 3)
    np.testing.assert_allclose(Clinic(floor=1 / 3).logger([0.1, 0.9]), 1 / 3)


@pytest.mark.parametrize("preference", PREFERENCES)
def test_a_log_follows_its_doctor_and_the_world(preference):
    clinic, n = Clinic(preference=preference), 40_000
    log, rows = clinic.sample(n), np.arange(n)
    probabilities = clinic.logger(log.contexts)
    np.testing.assert_array_equal(log.propensities, probabilities[rows, log.actions])
    np.testing.assert_array_equal(log.losses, clinic.potential_losses(n)[rows, log.actions])
    np.testing.assert_allclose(np.bincount(log.actions) / n, probabilities.mean(axis=0), atol=0.01)
    assert log.losses.mean() == pytest.approx(clinic.risk(clinic.logger), abs=0.01)


def test_a_doctor_who_never_explores_logs_propensity_one():
    assert (Clinic(temperature=0, floor=0).sample(500).propensities == 1).all()


def test_a_seed_fixes_the_patients_while_the_knobs_move():
    short, long = Clinic().sample(200, 7), Clinic().sample(1000, 7)
    np.testing.assert_array_equal(short.actions, long.actions[:200])
    np.testing.assert_array_equal(short.losses, long.losses[:200])
    warmer = Clinic(temperature=0.11).sample(1000, 7)
    np.testing.assert_array_equal(warmer.contexts, long.contexts)
    assert 0.9 < np.mean(warmer.actions == long.actions) < 1
    assert not np.array_equal(Clinic().sample(200, 8).contexts, short.contexts)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Clinic(temperature=-1), "temperature"),
        (lambda: Clinic(temperature=np.nan), "temperature"),
        (lambda: Clinic(floor=0.5), "floor"),
        (lambda: Clinic(preference="wise"), "misguided"),
        (lambda: Clinic().sample(0), "1 or more"),
        (lambda: Clinic().sample(1e3), "whole number"),
        (lambda: Clinic().sample(10, None), "random_state"),
        (lambda: Clinic().logger([0.5, 40]), "row 1"),
        (lambda: Clinic().logger(np.zeros((4, 2))), "one severity"),
        (lambda: Clinic.risk(np.eye(3)), "function from contexts"),
        (lambda: Clinic.risk(POLICIES[0].predict), "converts actions"),
        (lambda: Clinic.risk(lambda x: np.ones((len(x), 3))), "row's sum"),
        (lambda: ThresholdRule(["rest", "tea"], [0.5]), "names from"),
        (lambda: ThresholdRule(["rest", "drug"]), "one threshold between"),
        (lambda: ThresholdRule(["rest", "drug", "surgery"], [0.7, 0.3]), "rising"),
        (lambda: ThresholdPolicies(3), "0, 1 or 2"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
