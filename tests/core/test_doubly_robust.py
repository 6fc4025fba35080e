"""Doubly robust training, shrinkage, and smoothing with its bound."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from course_utils import CRM, ERM, POEM, BanditLog, BanditNet
from course_utils.bounds import logarithmic_bound
from course_utils.estimators import doubly_robust, ips, smoothed_ips
from course_utils.learners import Polynomial, cross_fit, fill_in, quietly
from course_utils.learners.doubly_robust import with_predictions
from course_utils.objectives import DoublyRobust
from course_utils.policies import FeatureMapPolicy, LinearPolicy, NetworkPolicy
from course_utils.worlds.clinic import Clinic, ThresholdPolicies
from course_utils.worlds.plane import Plane

H = ThresholdPolicies()
HALF = DummyRegressor(strategy="constant", constant=0.5)


def test_the_table_and_the_objective_by_hand():
    log = BanditLog(None, [0, 1] * 5, [1, 0] * 5, [0.5, 0.1] * 5)
    assert fill_in(log, HALF)[:2] == pytest.approx(np.array([[1.5, 0.5], [0.5, -4.5]]))
    assert fill_in(log, HALF, clip=4)[1] == pytest.approx([0.5, -1.5])
    # The same two rows, under π = (0.5, 0.5) and (0.8, 0.2). Their weights are 1 and 2.
    log_prob = np.log([[0.5, 0.5, 0.5], [0.8, 0.2, 0.2]])
    feedback = with_predictions(log[:2], np.full((2, 2), 0.5)).losses, log.propensities[:2]
    # The terms are 1 and -0.5, so their mean is 0.25 and its standard error 0.75.
    assert DoublyRobust(2)(log_prob, *feedback)[0] == pytest.approx(0.25 + 2 * 0.75)
    # The clip caps ρ, as it does in IPS: 4 is below 1 / p = 10, and yet changes nothing.
    assert DoublyRobust(clip=4)(log_prob, *feedback)[0] == pytest.approx(0.25)
    assert DoublyRobust(clip=1.5)(log_prob, *feedback)[0] == pytest.approx((1 - 0.25) / 2)


def test_no_row_is_predicted_by_a_model_that_saw_it():
    log = Clinic().sample(300)
    predicted = cross_fit(log, KNeighborsRegressor(1))[np.arange(300), log.actions]
    assert np.mean(predicted != log.losses) > 0.2  # its own row would be its nearest neighbour


def test_the_table_is_unbiased_whatever_the_model():
    clinic = Clinic(floor=0.05)
    means = [fill_in(clinic.sample(2000, seed), Polynomial(0)).mean(axis=0) for seed in range(60)]
    assert np.mean(means, axis=0) == pytest.approx(clinic.risks(H)[:3], abs=0.015)


def label_log(rng):
    X, ids = rng.normal(size=(5, 2)), rng.integers(5, size=12)
    labels = rng.integers(2, size=(12, 3))
    return BanditLog(X, labels, rng.random(12), np.full(12, 1 / 8), context_ids=ids)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: (log := Plane().sample(12), LinearPolicy(log)),
        lambda rng: (log := Plane().sample(12), NetworkPolicy(log, (4,))),
        lambda rng: (log := label_log(rng), LinearPolicy(log)),
        lambda rng: (log := label_log(rng), FeatureMapPolicy(log, lambda X, y: X * y.prod())),
    ],
)
@pytest.mark.parametrize("lambda1", [0, 3])
def test_the_gradient_and_the_estimate(make, lambda1):
    rng = np.random.default_rng(0)
    log, policy = make(rng)
    policy.w, filled = rng.normal(size=len(policy.w)), with_predictions(log, cross_fit(log))
    forward, batch = policy.prepare(filled)

    def objective(w, clip):
        log_prob, pull_back = forward(w, batch)
        value, gradient = DoublyRobust(lambda1, clip)(log_prob, filled.losses, log.propensities)
        return value, pull_back(gradient)

    for clip in None, 0.5:
        nudged = approx_fprime(policy.w, lambda w, clip=clip: objective(w, clip)[0])
        assert objective(policy.w, clip)[1] == pytest.approx(nudged, abs=1e-4)
    estimate = doubly_robust(log, policy, cross_fit(log))
    value, _ = objective(policy.w, None)
    assert value == pytest.approx(estimate.value + lambda1 * estimate.std_error)


def test_the_stand_in_is_never_below_and_splits_into_minibatches():
    rng, objective = np.random.default_rng(0), DoublyRobust(2, clip=1)
    table, (here, *others) = rng.normal(size=(8, 3)), np.log(rng.dirichlet([1] * 3, (30, 8)))
    p = rng.uniform(0.1, 1, 8)
    stand_in = objective.majorize(here, table, p)
    assert stand_in(here, table, p)[0] == pytest.approx(objective(here, table, p)[0])
    for other in others:
        assert stand_in(other, table, p)[0] > objective(other, table, p)[0]
        halves = [stand_in(other[s], table[s], p[s])[0] for s in (slice(4), slice(4, 8))]
        assert np.mean(halves) == pytest.approx(stand_in(other, table, p)[0])


def test_crm_scores_each_rule_by_the_doubly_robust_estimator():
    log, lines = Clinic().sample(200), Polynomial(1)
    fit = CRM(H, 2, objective="dr", loss_model=lines).fit(log)
    for i in 0, 50, 900:
        estimate = doubly_robust(log, H[i], cross_fit(log, lines))
        assert (fit.estimates_[i], fit.std_errors_[i]) == pytest.approx(
            (estimate.value, estimate.std_error)
        )
    listed = ERM([H[50].predict, H[900].predict], objective="dr", loss_model=lines).fit(log)
    assert listed.estimates_ == pytest.approx(fit.estimates_[[50, 900]])


@pytest.mark.parametrize("clip", [None, 2])
def test_a_constant_model_is_a_translation(clip):
    log, plain = Plane().sample(300), {"clip": clip, "standardize": False, "start": "zero"}
    by_table = POEM(0, 1e-2, objective="dr", loss_model=HALF, **plain).fit(log)
    by_shift = POEM(0, 1e-2, translation=0.5, **plain).fit(log)
    assert by_table.policy_.w == pytest.approx(by_shift.policy_.w, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [POEM, BanditNet])
@pytest.mark.parametrize("solver", ["lbfgs", "sgd"])
def test_either_learner_and_solver_learns_with_any_regressor_and_obeys_both_penalties(kind, solver):
    plane, tree = Plane(), DecisionTreeRegressor(min_samples_leaf=20)
    log = plane.sample(1000)

    def fit(*penalties):
        with quietly():
            return kind(*penalties, objective="dr", loss_model=tree, solver=solver).fit(log)

    def std_error(policy):
        return doubly_robust(log, policy, cross_fit(log, tree)).std_error

    bold = fit(0, 1e-4)
    assert max(plane.risk(bold), plane.risk(fit())) < plane.risk(plane.logger) - 0.08
    assert std_error(fit(20, 1e-4)) < 0.8 * std_error(bold)
    assert plane.risk(fit(0, 1)) > plane.risk(bold) + 0.08


def test_what_it_cannot_do_is_refused_with_the_remedy():
    many = BanditLog(None, np.eye(14, dtype=int), np.ones(14), np.full(14, 0.1))
    with pytest.raises(ValueError, match='at most 12 labels.*objective="ips"'):
        POEM(0, 0.1, objective="dr").fit(many)
    for learner in POEM(loss_model=HALF), CRM(H, loss_model=HALF):
        with pytest.raises(ValueError, match='only objective="dr"'):
            learner.fit(Clinic().sample(50))
    with pytest.raises(ValueError, match="at most 0"):
        smoothed_ips(Clinic().sample(50), H[0], 0.1)
    with pytest.raises(ValueError, match="at most 0"):
        logarithmic_bound([0, -1, 0.5], n_policies=1)


def test_shrinkage_and_smoothing_by_hand_and_at_their_limits():
    log = BanditLog(None, [0, 1], [-1, 0], [0.25, 0.5])
    target, model = np.array([[1.0, 0], [1, 0]]), np.full((2, 2), -0.5)
    # ρ = 4 becomes 16·4 / (16 + 16) = 2, on a residual of -0.5.
    assert doubly_robust(log, target, model, shrinkage=16).value == pytest.approx(-1)
    assert doubly_robust(log, target, model, shrinkage=1e-9).value == pytest.approx(-0.5)
    assert smoothed_ips(log, target, 0.5).value == pytest.approx(-np.log(3))
    assert smoothed_ips(log, target, 1e-9).value == pytest.approx(ips(log, target).value)


def test_the_logarithmic_bound_by_hand():
    bound = logarithmic_bound([-4, 0], n_policies=2, eta=2 / np.e, smoothing=0.5)  # L = 1
    assert (bound.estimate, bound.capacity_term) == pytest.approx((-2, 1))
    assert bound.value == pytest.approx(1 - np.log(3))
    table = logarithmic_bound([[-4, 0], [0, 0]], n_policies=2, eta=2 / np.e)
    assert table.value[1] == pytest.approx(np.sqrt(1 / 2))


@pytest.mark.parametrize(("policies", "eta"), [(1, 0.1), (20, 0.2), (20, 0.5)])
def test_the_logarithmic_bound_covers_where_a_weaker_one_would_fail(policies, eta):
    """Independent policies, light tails and a large η: the bound fails now and then."""
    rng, n = np.random.default_rng(0), 200
    terms = -4.0 * (rng.random((2000, policies, n)) < 0.125)  # each has a risk of -0.5
    bound = logarithmic_bound(terms, n_policies=policies, eta=eta)

    def failures(limits):
        return np.mean((limits < -0.5).any(axis=1))

    assert 0 < failures(bound.value) <= eta
    assert failures(bound.estimate + 0.2 * (bound.value - bound.estimate)) > eta
