"""Objectives and policies: values against the estimators, gradients against finite differences."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import logsumexp

from course_utils import BanditLog
from course_utils.estimators import ips, snips
from course_utils.learners.hamming import _cross_entropy, _squared_error
from course_utils.learners.safeguards import guard_overlap, imitation
from course_utils.log import action_numbers, all_label_vectors
from course_utils.objectives import Objective
from course_utils.policies import FeatureMapPolicy, LinearPolicy, NetworkPolicy

RNG = np.random.default_rng(0)
LOSSES, P = RNG.normal(size=12), RNG.uniform(0.1, 0.9, 12)
LOG_PROB, ELSEWHERE = np.log(RNG.uniform(0.05, 0.95, (2, 12)))
OBJECTIVES = [
    Objective(self_normalized, variance_penalty, clip, translation=0.3)
    for self_normalized in (False, True)
    for variance_penalty in (0, 1.5)
    for clip in (None, 1.3)
]


def slope(function, at, step=1e-6):
    moves = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(function(at + e) - function(at - e)) / (2 * step) for e in moves], at.shape)


@pytest.mark.parametrize(
    "objective",
    [
        *OBJECTIVES,
        *(objective.majorize(ELSEWHERE, LOSSES, P) for objective in OBJECTIVES),
        imitation,
        guard_overlap(Objective(True), np.ones(12)),
    ],
)
def test_objective_gradient(objective):
    expected = slope(lambda log_prob: objective(log_prob, LOSSES, P)[0], LOG_PROB)
    assert objective(LOG_PROB, LOSSES, P)[1] == approx(expected, abs=1e-7)


def test_objectives_are_the_estimators_plus_standard_errors():
    log, target = BanditLog(None, [0] * 12, LOSSES, P), np.exp(LOG_PROB)
    for objective, estimate, b in [
        (Objective(False, 2), ips(log, target), 0),
        (Objective(False, 2, clip=1.3), ips(log, target, 1.3), 0),
        (Objective(False, 2, translation=5), ips(log.with_losses(LOSSES - 5), target), 5),
        (Objective(True, 2, translation=5), snips(log, target), 0),
    ]:
        value, _ = objective(LOG_PROB, LOSSES, P)
        assert value == approx(b + estimate.value + 2 * estimate.std_error)


@pytest.mark.parametrize("objective", OBJECTIVES[:4])
def test_the_majoriser_is_tight_and_above(objective):
    stand_in = objective.majorize(LOG_PROB, LOSSES, P)
    for got, wanted in zip(
        stand_in(LOG_PROB, LOSSES, P), objective(LOG_PROB, LOSSES, P), strict=True
    ):
        assert got == approx(wanted)
    others = np.log(np.random.default_rng(1).random((200, 12)))
    gaps = [stand_in(other, LOSSES, P)[0] - objective(other, LOSSES, P)[0] for other in others]
    assert min(gaps) >= -1e-12 and (max(gaps) > 0.01) == (objective.variance_penalty > 0)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_minibatches_of_the_stand_in_average_to_the_whole(objective):
    stand_in = objective.majorize(ELSEWHERE, LOSSES, P)
    parts = [stand_in(LOG_PROB[r], LOSSES[r], P[r]) for r in np.split(np.arange(12), 3)]
    value, gradient = stand_in(LOG_PROB, LOSSES, P)
    assert np.mean([part[0] for part in parts]) == approx(value)
    assert np.concatenate([part[1] for part in parts]) / 3 == approx(gradient)


def test_the_stand_in_for_snips_has_its_value_and_slope():
    stand_in = Objective(True).majorize(LOG_PROB, LOSSES, P)
    value, gradient = Objective(True)(LOG_PROB, LOSSES, P)
    assert stand_in(LOG_PROB, LOSSES, P)[0] == approx(value)
    assert stand_in(LOG_PROB, LOSSES, P)[1] == approx(gradient)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(("log_prob", "n"), [(np.log(0.5), 4), (-5000.0, 4), (0.0, 1)])
def test_no_variance_no_weight_and_one_row_stay_finite(objective, log_prob, n):
    arguments = np.full(n, log_prob), np.ones(n), np.full(n, 0.5)
    for function in (objective, objective.majorize(*arguments)):
        assert np.isfinite(np.append(*function(*arguments))).all()


def coupled(X, y):
    """A feature map for either kind of action that does not factorise."""
    X = X.toarray() if sparse.issparse(X) else X
    return np.column_stack([X * np.sum(y), np.cos(X[:, 0] * np.sum(y) ** 2)])


POLICIES = {
    "linear": LinearPolicy,
    "feature map": lambda log, standardize: FeatureMapPolicy(log, coupled, standardize),
    "sparse map": lambda log, standardize: FeatureMapPolicy(
        log, lambda X, y: sparse.csr_matrix(coupled(X, y)), standardize
    ),
    "network": lambda log, standardize: NetworkPolicy(log, (4, 3), standardize),
}


@pytest.mark.parametrize("name", POLICIES)
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("vectors", [False, True])
def test_policy_gradient_and_probabilities(name, standardize, store, vectors, single, labelled):
    log = labelled(6)[0] if vectors else single(12)[0]
    log = BanditLog(store(log.contexts + 1), log.actions, log.losses, log.propensities)
    policy = POLICIES[name](log, standardize)
    policy.w = w = np.random.default_rng(1).normal(0, 0.5, policy.w.size)
    batch = policy.batch(log)
    log_prob, pull_back = policy.forward(w, batch)
    expected = slope(lambda w: policy.forward(w, batch)[0] @ LOSSES, w)
    assert pull_back(LOSSES) == approx(expected, abs=1e-6)

    joint = policy.predict_joint_proba(log.contexts)
    assert joint.sum(axis=1) == approx(1)
    assert joint[np.arange(12), action_numbers(log.actions)] == approx(np.exp(log_prob))
    assert np.array_equal(action_numbers(policy.predict(log.contexts)), joint.argmax(axis=1))
    if vectors:
        assert policy.predict_proba(log.contexts) == approx(joint @ all_label_vectors(3))
    rows = np.array([7, 1, 1])
    assert policy.forward(w, batch[rows])[0] == approx(log_prob[rows])


def test_the_factorised_z_equals_the_full_sum(labelled):
    log, _, _ = labelled(10, n_labels=5)
    policy = LinearPolicy(log)
    policy.w = np.random.default_rng(2).normal(size=policy.w.size)
    scores = np.column_stack([log.contexts, np.ones(len(log))]) @ policy.w.reshape(5, 5)
    log_Z = logsumexp(scores @ all_label_vectors(5).T, axis=1)
    assert policy.log_prob(log) == approx((scores * log.actions).sum(axis=1) - log_Z)


def test_huge_scores_do_not_overflow():
    log = BanditLog([1, -1], [2, 1], [0, 0], [0.5, 0.5], n_actions=3)
    policy = LinearPolicy(log)
    policy.w[:3] = 1000, 0, -1000
    assert policy.predict_proba([1, -1]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert policy.log_prob(log).tolist() == [-2000, -1000]

    log = BanditLog([1], [[0, 1, 1]], [0], [0.5])
    policy = LinearPolicy(log)
    policy.w[:3] = 1000, 0, -1000
    assert policy.predict_proba([1]).tolist() == [[1, 0.5, 0]]
    assert policy.log_prob(log) == approx(-2000 - np.log(2))


def test_the_hamming_models_gradients(labelled):
    log, _, Y = labelled(5)
    scores = np.random.default_rng(3).normal(size=Y.shape)
    for misfit in (_squared_error(log), _cross_entropy(0.2 + 0.5 * Y)):
        assert misfit(scores)[1] == approx(slope(lambda s, f=misfit: f(s)[0], scores), abs=1e-6)
    assert _squared_error(log)(100.0 * Y - 50)[0] == approx(0)
