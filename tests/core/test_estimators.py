from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from course_utils import POEM, BanditLog
from course_utils.bounds import bernstein_bound, generalization_bound
from course_utils.estimators import clipped_ips, direct_method, doubly_robust, ips, snips
from course_utils.log import all_label_vectors

# A tiny world: two contexts, three actions.
P_X = np.array([0.3, 0.7])
LOSS = np.array([[1.0, 0.2, -0.5], [0.0, 2.0, 0.7]])
LOGGER = np.array([[0.6, 0.3, 0.1], [0.2, 0.1, 0.7]])
TARGET = np.array([[0.1, 0.1, 0.8], [0.5, 0.4, 0.1]])
WRONG_MODEL = np.array([[0.0, 1.0, 1.0], [0.5, 0.5, 3.0]])
RISK = P_X @ (TARGET * LOSS).sum(axis=1)


def expectation(statistic):
    """The exact mean of statistic(log, x) over every possible log of two rows."""
    total = 0.0
    for rows in product(product(range(2), range(3)), repeat=2):
        x, y = np.transpose(rows)
        log = BanditLog(x, y, LOSS[x, y], LOGGER[x, y], n_actions=3)
        total += np.prod(P_X[x] * LOGGER[x, y]) * statistic(log, x)
    return total


def test_unbiased_by_exact_enumeration():
    assert expectation(lambda log, x: ips(log, TARGET[x]).value) == approx(RISK)
    assert expectation(lambda log, x: ips(log, TARGET[x]).mean_weight) == approx(1)
    assert expectation(lambda log, x: direct_method(log, TARGET[x], LOSS[x]).value) == approx(RISK)
    robust = expectation(lambda log, x: doubly_robust(log, TARGET[x], WRONG_MODEL[x]).value)
    assert robust == approx(RISK)


def test_the_squared_standard_error_is_unbiased_for_the_variance():
    variance = expectation(lambda log, x: (ips(log, TARGET[x]).value - RISK) ** 2)
    assert expectation(lambda log, x: ips(log, TARGET[x]).std_error ** 2) == approx(variance)


def test_the_others_are_biased():
    capped = P_X @ (np.minimum(TARGET, 2 * LOGGER) * LOSS).sum(axis=1)
    assert expectation(lambda log, x: clipped_ips(log, TARGET[x], 2).value) == approx(capped)
    assert abs(capped - RISK) > 0.1
    assert abs(expectation(lambda log, x: snips(log, TARGET[x]).value) - RISK) > 0.01
    modelled = expectation(lambda log, x: direct_method(log, TARGET[x], WRONG_MODEL[x]).value)
    assert abs(modelled - RISK) > 0.1


def test_values_worked_by_hand():
    log = BanditLog(None, [0, 1, 0, 1], [1, 0, 1, 0], [0.5, 0.25, 0.5, 0.8])
    target = [1, 0.5, 0.25, 0.4]  # weights 2, 2, 0.5, 0.5
    estimate = ips(log, target)
    assert (estimate.value, estimate.mean_weight) == approx((0.625, 1.25))
    assert estimate.effective_sample_size == approx(25 / 8.5)
    assert estimate.interval == approx((-0.302538, 1.552538), abs=1e-6)
    assert snips(log, target).value == approx(0.5)
    assert snips(log, target).std_error == approx(np.sqrt(0.25 * 8.5) / 5)


@pytest.mark.parametrize("estimator", [ips, snips])
@pytest.mark.parametrize(("p", "low", "high"), [(0.4, 0.92, 0.98), (0.004, 0.0, 0.7)])
def test_intervals_cover_under_good_overlap_and_fall_short_under_poor(estimator, p, low, high):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        y = (rng.random(200) < p).astype(int)
        losses = rng.random(200) < np.where(y, 0.7, 0.2)
        log = BanditLog(None, y, losses, np.where(y, p, 1 - p), n_actions=2)
        start, end = estimator(log, np.where(y, 0.8, 0.2)).interval
        covered.append(start <= 0.8 * 0.7 + 0.2 * 0.2 <= end)
    assert low <= np.mean(covered) <= high


@settings(max_examples=25)
@given(shift=st.floats(-100, 100), seed=st.integers(0, 99))
def test_a_shift_moves_snips_by_just_that_and_ips_by_the_mean_weight(shift, seed):
    losses, p, target = np.random.default_rng(seed).uniform(0.05, 1, (3, 8))
    log = BanditLog(None, [0] * 8, losses, p)
    shifted, before = log.with_losses(losses + shift), snips(log, target)
    assert snips(shifted, target).value - shift == approx(before.value)
    assert snips(shifted, target).std_error == approx(before.std_error)
    moved = ips(shifted, target).value - ips(log, target).value
    assert moved == approx(shift * before.mean_weight, abs=1e-9)


def test_doubly_robust_with_a_constant_model_is_translated_ips(single):
    log, _ = single(50)
    target = np.tile([0.2, 0.3, 0.5], (50, 1))
    translated = ips(log.with_losses(log.losses - 0.8), target).value + 0.8
    assert doubly_robust(log, target, np.full((50, 3), 0.8)).value == approx(translated)


@pytest.mark.parametrize("shift", [0, 10])
def test_the_interval_of_a_ratio(shift):
    log = BanditLog(None, [0, 0, 0], np.ones(3) + shift, [1, 1, 0.25])
    estimate = snips(log, [0.5, 0.5, 1])
    assert (estimate.value, estimate.std_error, estimate.note) == (approx(1 + shift), approx(0), "")


def test_the_weight_uses_the_logged_action_not_the_policys_own_choice():
    log = BanditLog(None, [0, 1], [1, 0], [0.5, 0.5])
    assert ips(log, [[0, 1], [0, 1]]).value == ips(log, [0.0, 1.0]).value == 0


def test_an_estimate_outside_the_losses_is_kept_and_noted():
    log = BanditLog(None, [0, 1], [0, 0], [0.25, 0.25])
    estimate = doubly_robust(log, [[1, 0], [1, 0]], np.ones((2, 2)))
    assert estimate.value == -1 and "outside the range" in estimate.note
    assert "outside the range" in str(estimate)


def test_the_forms_of_a_target_agree(single, labelled):
    for log in (single(80)[0], labelled(40)[0]):
        poem = POEM(0.5, 1e-2).fit(log)
        forms = poem, poem.policy_, poem.predict_proba(log.contexts), np.exp(poem.log_prob(log))
        assert [ips(log, form).value for form in forms] == approx([ips(log, poem).value] * 4)


def test_a_perfect_loss_model_of_label_vectors_gives_the_expected_hamming_loss(labelled):
    log, X, Y = labelled(30, passes=1)
    marginals = np.random.default_rng(0).random(Y.shape)
    truth = (Y[:, None] != all_label_vectors(3)).sum(axis=2)
    for estimator in (direct_method, doubly_robust):
        assert estimator(log, marginals, truth).value == approx(np.abs(marginals - Y).sum() / 30)


def test_one_row_and_no_overlap_are_plain_about_it():
    log = BanditLog(None, [0], [1], [0.5], n_actions=2)
    for estimator in (ips, snips):
        assert estimator(log, [0.5]).interval == (-np.inf, np.inf)
    assert ips(log, [0.0]).effective_sample_size == 0 and "never takes" in ips(log, [0.0]).note
    with pytest.raises(ValueError, match="never takes a logged action"):
        snips(log, [0.0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda log: ips(log, [0.0, 2.0]), "target: row 1 has 2.*not scores or action numbers"),
        (lambda log: ips(log, [0.5]), r"target: shape \(1,\)"),
        (lambda log: ips(log, [[0.5, 0.5], [0.5, 0.4]]), "target: row 1 has 0.9.*adds up to 1"),
        (lambda log: ips(log, lambda x: x), "target: got a function"),
        (lambda log: ips(log, [1, 1], clip=0), "clip is 0"),
        (lambda log: ips(log, [1.0, 1.0], level=95), "level is 95"),
        (lambda log: ips(log.losses, [1, 1]), "log: got a ndarray"),
        (lambda log: direct_method(log, [1.0, 1.0], np.ones((2, 2))), "every action"),
        (lambda log: doubly_robust(log, np.eye(2), [1, 1]), "predicted_losses: shape"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(BanditLog(None, [0, 1], [1, 0], [0.5, 0.5]))


def test_each_term_of_the_bound_by_hand():
    # Q = log(10 · 5 / 0.05) = log 1000 = 6.907755; 18 · 2 / 100 = 0.36; 15 · 3.3 / 99 = 0.5
    bound = generalization_bound(-0.4, 2.0, 100, clip=3.3, n_policies=5, eta=0.05)
    assert bound.estimate == -0.4
    assert bound.variance_term == approx(0.6 * 2.628261)
    assert bound.capacity_term == approx(3.453878)
    assert bound.value == approx(4.630834)


def test_each_term_of_the_bernstein_bound_by_hand():
    # L = log(2 · 5 / 0.1) = log 100 = 4.605170; 2 · 2 / 100 = 0.04; 7 · 29.7 / (3 · 99) = 0.7
    bound = bernstein_bound([-0.4, -0.1], [2.0, 0.0], 100, clip=29.7, n_policies=5, eta=0.1)
    assert bound.variance_term == approx([0.2 * 2.145966, 0])
    assert bound.capacity_term == approx(3.223619)


def test_the_bound_refuses_what_the_theorem_does_not_cover():
    with pytest.raises(ValueError, match=r"losses in \[-1, 0\]"):
        generalization_bound(0.4, 1.0, 100, clip=10, n_policies=5)
    with pytest.raises(ValueError, match="n is 15"):
        generalization_bound(-0.4, 1.0, 15, clip=10, n_policies=5)
