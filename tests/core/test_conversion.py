from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from course_utils.datasets import expected_loss, greedy_loss, load_dataset, make_log, train_logger
from course_utils.estimators import importance_weights, ips


@pytest.fixture(scope="module", params=["digits", "digits-multilabel"])
def data(request):
    dataset = load_dataset(request.param)
    return dataset.X_train, dataset.y_train


def test_the_log_holds_true_propensities_and_losses(data):
    logger = train_logger(*data, 60, exploration=0.3)
    other = train_logger(*data, 300)
    log = make_log(*data, logger, passes=20)
    assert len(log) == 20 * len(data[1]) and len(log.distinct[0]) == len(data[1])
    assert importance_weights(log, logger) == approx(1)
    for policy in (logger, other):
        estimate = ips(log, policy)
        assert estimate.value == approx(expected_loss(policy, *data), abs=4 * estimate.std_error)


def test_quality_and_randomness_can_be_set(data):
    poor, good = (train_logger(*data, n) for n in (20, 400))
    assert greedy_loss(good, *data) < 0.5 * greedy_loss(poor, *data)
    cold = replace(good, temperature=0.001)
    assert expected_loss(cold, *data) == approx(greedy_loss(good, *data), abs=0.005)
    assert np.ptp(replace(good, exploration=1).predict_proba(data[0])) == 0


def test_a_logger_that_saw_few_classes_still_tries_them_all(data):
    for n_examples in (1, 3):
        assert train_logger(*data, n_examples).predict_proba(data[0]).mean(axis=0).min() > 0.01


def test_a_shorter_log_is_the_start_of_a_longer_one(data):
    logger = train_logger(*data)
    short, long = (make_log(*data, logger, passes) for passes in (0.5, 2))
    assert np.array_equal(long[: len(short)].actions, short.actions)
    assert not np.array_equal(make_log(*data, logger, 0.5, random_state=1).actions, short.actions)


def test_noise_flips_each_verdict_and_changes_nothing_else(data):
    logger = train_logger(*data)
    clean, noisy, opposite = (make_log(*data, logger, 20, noise=noise) for noise in (0, 0.2, 1))
    verdicts = clean.n_labels or 1
    wrong = clean.actions != data[1][clean.context_ids]
    assert np.array_equal(clean.losses, wrong.reshape(-1, verdicts).sum(axis=1))
    assert np.array_equal(opposite.losses, verdicts - clean.losses)
    assert np.array_equal(noisy.actions, clean.actions)
    assert np.array_equal(noisy.propensities, clean.propensities)
    for loss in (0, 1):
        seen = noisy.losses[clean.losses == loss]
        assert seen.mean() == approx(0.8 * loss + 0.2 * (verdicts - loss), abs=0.04)
        assert seen.var() == approx(0.2 * 0.8 * verdicts, rel=0.1)  # each is flipped by itself
    assert np.array_equal(make_log(*data, logger, 0.5, noise=0.2).losses, noisy.losses[:674])


def test_more_noise_keeps_the_flips_of_less():
    X, y, logger = np.zeros((500, 1)), np.zeros(500), np.tile([1.0, 0.0], (500, 1))
    flips = np.array([make_log(X, y, logger, noise=noise).losses for noise in (0, 0.1, 0.3)])
    assert (np.diff(flips, axis=0) >= 0).all() and np.diff(flips.sum(axis=1)).all()


def test_losses_by_hand():
    proba, X = [[0.9, 0.1], [0.6, 0.4]], [[0], [1]]
    assert (expected_loss(proba, X, [0, 1]), greedy_loss(proba, X, [0, 1])) == approx((0.35, 0.5))
    Y = [[1, 1], [1, 0]]
    assert (expected_loss(proba, X, Y), greedy_loss(proba, X, Y)) == approx((0.9, 0.5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: train_logger(X, ["cat", "dog"]), "y: row 0 has 'cat'"),
        (lambda X: train_logger(X, [0, 1, 1]), "y: 3 rows, and X has 2"),
        (lambda X: train_logger(X, [0, 1], 3), "n_examples is 3"),
        (lambda X: train_logger(X, [0, 1], temperature=0), "temperature is 0"),
        (lambda X: make_log(X, [0, 1], np.eye(2), passes=0), "passes is 0"),
        (lambda X: make_log(X, [0, 1], np.eye(2), noise=10), "noise is 10"),
        (lambda X: make_log(X, [0, 1], np.eye(2), noise=-0.1), "noise is -0.1"),
        (lambda X: make_log(X, [0, 1], np.eye(2), noise=np.nan), "noise is nan"),
        (lambda X: make_log(X, [0, 2], np.eye(2)), "a column for each class"),
        (lambda X: make_log(X, [0, 1], np.ones((2, 2))), "add up to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call([[0.0], [1.0]])
