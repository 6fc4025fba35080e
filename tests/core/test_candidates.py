"""Actions that have features, and that change from row to row: the log and the learners."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from news import masked, news, remade, risk
from pytest import approx
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from course_utils import CRM, POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils._arrays import softmax
from course_utils.edge import forward
from course_utils.edge.pairs import side_by_side
from course_utils.estimators import doubly_robust, ips
from course_utils.learners import cross_fit, train_banditnet, train_poem
from course_utils.learners.doubly_robust import with_predictions
from course_utils.loop import pooled
from course_utils.objectives import DoublyRobust, Objective
from course_utils.policies import FeatureMapPolicy, LinearPolicy, NetworkPolicy
from course_utils.worlds.plane import Plane

pytestmark = pytest.mark.filterwarnings("ignore::course_utils.learners.FitWarning")
SMALL, LATER = news(30, 0)[0], news(2000, 99, most=9)
RNG = np.random.default_rng(0)


def product(X, F):
    return X * F


def in_each_form():
    pairs = SMALL.action_features[SMALL.allowed]
    wide = sparse.hstack([pairs, sparse.eye_array(len(pairs))], format="csr")  # with identifiers
    yield "dense", SMALL
    yield "sparse", remade(SMALL, contexts=sparse.csr_array(SMALL.contexts))
    yield "wide", remade(SMALL, action_features=wide)
    yield "shared", remade(SMALL, action_features=RNG.normal(size=(6, 2)))
    yield "no context", remade(SMALL, contexts=None)
    yield "a mask alone", remade(SMALL, action_features=None)


FORMS = dict(in_each_form())
POLICIES = {
    "linear": LinearPolicy,
    "standardised": lambda log: LinearPolicy(log, standardize=True),
    "network": lambda log: NetworkPolicy(log, (3,), standardize=True),
    "mapped": lambda log: FeatureMapPolicy(log, lambda X, y: X[:, :1] * y, standardize=True),
}


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize(
    ("form", "kind"),
    [
        (f, k)
        for f in FORMS
        for k in POLICIES
        if k != "mapped" or f in ("dense", "shared", "a mask alone")
    ],
)
def test_gradients_and_that_z_sums_over_the_allowed_actions(form, kind, in_blocks, monkeypatch):
    log, rng = FORMS[form], np.random.default_rng(1)
    if in_blocks:
        monkeypatch.setattr(forward, "PAIRS", 16)
        monkeypatch.setattr(forward, "WHOLE", 16)
        monkeypatch.setattr(forward, "BLOCK", 16)
    policy = POLICIES[kind](log)
    policy.w = rng.normal(size=policy.w.size)
    proba, direction = policy.predict_proba(log), rng.normal(size=policy.w.size)
    assert proba.sum(axis=1) == approx(1) and not proba[~log.allowed].any()
    assert policy.log_prob(log) == approx(np.log(proba[np.arange(30), log.actions]))
    filled = with_predictions(log, rng.random((30, 6)))
    for rows, objective in (log, Objective(variance_penalty=1)), (filled, DoublyRobust(1)):
        score, batch = policy.prepare(rows)

        def J(w, score=score, batch=batch, rows=rows, objective=objective):
            log_prob, pull_back = score(w, batch)
            value, gradient = objective(log_prob, rows.losses, rows.propensities)
            return value, pull_back(gradient)

        slope = approx_fprime(0, lambda t, J=J: J(policy.w + t * direction)[0])[0]
        assert J(policy.w)[1] @ direction == approx(slope, abs=1e-4)
        some = np.array([7, 2, 20])
        assert score(policy.w, batch[some])[0] == approx(score(policy.w, batch)[0][some])


@pytest.mark.parametrize("form", ["dense", "sparse", "wide", "shared"])
def test_the_linear_score_is_w_times_the_products(form):
    log = FORMS[form]
    policy, offers = LinearPolicy(log), log.candidates
    policy.w = np.random.default_rng(2).normal(size=policy.w.size)
    W, d, k = policy.w.reshape(4, -1), 3, log.n_action_features
    by_column = np.r_[W[:d, k], W[d, :k], W[:d, :k].ravel()]  # x, f, and then x ⊗ f
    scores = offers.table(side_by_side(log.contexts, offers, products=True) @ by_column, -np.inf)
    assert policy.predict_proba(log) == approx(softmax(scores))


@pytest.mark.parametrize("one_hot", [np.eye(3), np.tile(np.eye(3), (600, 1, 1))])
def test_one_hot_features_give_the_results_of_a_plain_log(one_hot):
    plain = Plane().sample(600)
    log, X = remade(plain, action_features=one_hot), plain.contexts
    for fit in (
        lambda log: train_poem(log, 1, 1e-3, 1),
        POEM().fit,
        POEM(1, 1e-3, solver="sgd", epochs=3).fit,
        POEM(1, 1e-3, objective="dr", loss_model=LinearRegression()).fit,
    ):
        expected = fit(plain).predict_proba(X)
        assert fit(log).predict_proba(log) == approx(expected, abs=1e-4)
    for regressor, tolerance in (LinearRegression(), 1e-8), (None, 0.02):
        expected = ModelTheWorld(regressor).fit(plain).predict_losses(X)
        found = ModelTheWorld(regressor).fit(log).predict_losses(log)
        assert found == approx(expected, abs=tolerance)


def test_a_network_on_one_hot_features_is_as_good_as_on_a_plain_log():
    gaps = []
    for seed in range(3):
        plain, fit = Plane().sample(1500, seed), BanditNet(0, 1e-4, translation=0.7).fit
        risks = [Plane().risk(fit(x)) for x in (plain, remade(plain, action_features=np.eye(3)))]
        gaps.append(risks[1] - risks[0])
    assert abs(np.mean(gaps)) < 0.02


@pytest.mark.parametrize(
    "fit",
    [
        POEM().fit,
        POEM(feature_map=product).fit,
        POEM(1, 1e-4, objective="dr").fit,
        POEM(1, 1e-4, objective="snips", solver="sgd", epochs=5).fit,
        BanditNet(0, 1e-4, translation=0.8).fit,
        ModelTheWorld().fit,
        ModelTheWorld(DecisionTreeRegressor(min_samples_leaf=50, random_state=0)).fit,
        lambda log: train_poem(log, 1, 1e-4, 1),
        lambda log: train_banditnet(log, 0, 1e-4, [0.8]),
    ],
)
def test_each_learner_chooses_well_among_candidates_that_it_has_never_met(fit):
    policy, (later, truth) = fit(news(2000, 0)[0]), LATER
    best = np.where(later.allowed, truth, 1).min(axis=1).mean()
    assert risk(policy, later, truth) < best + 0.35 * (later.losses.mean() - best)
    chosen = policy.predict(later)
    assert later.allowed[np.arange(len(later)), chosen].all() and chosen.max() == 8
    given = later.contexts, later.allowed, later.action_features
    assert np.array_equal(pickle.loads(pickle.dumps(policy)).decide(*given), chosen)
    value = (policy.predict_proba(later) * truth).sum(axis=1).mean()
    for estimate in ips(later, policy), doubly_robust(later, policy, cross_fit(later)):
        assert estimate.value == approx(value, abs=4 * estimate.std_error)


@pytest.mark.parametrize("learner", [POEM(), BanditNet(0, 1e-3, epochs=3), ModelTheWorld()])
def test_a_mask_alone_is_respected_by_the_fit_the_answers_and_the_estimates(learner):
    (log, _), (later, truth) = masked(1500, 0), masked(3000, 1)
    proba = learner.fit(log).predict_proba(later)
    assert proba == approx(learner.predict_proba(later.contexts, later.allowed))
    assert np.array_equal(learner.decide(later), proba.argmax(axis=1))
    estimate = ips(later, learner)
    assert estimate.value == approx(ips(later, proba).value)
    assert estimate.value == approx((proba * truth).sum(axis=1).mean(), abs=4 * estimate.std_error)
    assert risk(learner, later, truth) < later.losses.mean() - 0.1


def test_a_shared_catalogue_is_remembered_and_may_grow():
    F = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 2)), columns=["price", "age"])
    log = masked(300, 0, action_features=F)[0]
    poem = POEM(0, 1e-3).fit(log)
    assert poem.predict_proba(log.contexts, log.allowed) == approx(poem.predict_proba(log))
    more = poem.predict_proba(log.contexts, action_features=pd.concat([F, F[:1]])[["age", "price"]])
    assert more[:, 5] == approx(more[:, 0])
    assert more[:, :5] / (1 - more[:, 5:]) == approx(poem.predict_proba(log.contexts))
    without = np.arange(5) != 2
    rows = log[log.n_allowed > 1]
    assert 2 in poem.predict(rows) and 2 not in poem.predict(rows, allowed=without)


def test_parts_and_pools_keep_each_rows_candidates():
    for log in FORMS.values():
        whole = pooled([log[20:], log[:20]])[np.r_[10:30, 0:10]]
        assert np.array_equal(whole.allowed, log.allowed)
        policy = LinearPolicy(log)
        policy.w = np.random.default_rng(0).normal(size=policy.w.size)
        assert policy.log_prob(whole) == approx(policy.log_prob(log))
    assert pooled([SMALL, LATER[0]]).allowed.shape == (2030, 9)


def test_what_pads_a_short_row_is_never_looked_at():
    padded = np.where(SMALL.allowed[:, :, None], SMALL.action_features, np.nan)
    assert remade(SMALL, action_features=padded).action_features == approx(SMALL.action_features)


def test_memory_does_not_grow_with_the_catalogue():
    def peak(size, n=2000):
        rng = np.random.default_rng(0)
        ids = np.sort((rng.integers(size, size=(n, 1)) + 7 * np.arange(4)) % size)
        mask = sparse.csr_array((np.ones(4 * n), ids.ravel(), 4 * np.arange(n + 1)), (n, size))
        feedback = ids[np.arange(n), rng.integers(4, size=n)], rng.random(n), 0.25
        F, X = rng.normal(size=(size, 2)), rng.normal(size=(n, 2))
        tracemalloc.start()
        log = BanditLog(X, *feedback, allowed=mask, action_features=F)
        for learner in POEM(0, 0.1, objective="dr"), BanditNet(0, 0.1, epochs=1), ModelTheWorld():
            assert (learner.fit(log).predict(log)[:, None] == ids).any(axis=1).all()
            ips(log, learner)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(50_000) < 1.5 * peak(100)


NEVER = np.arange(6) != SMALL.actions[:, None]
HOLE = np.where(np.arange(30)[:, None, None] == 4, np.inf, SMALL.action_features)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"allowed": NEVER}, "actions: row 0 has .* not allowed there"),
        ({"allowed": SMALL.allowed * (np.arange(30) != 3)[:, None]}, "row 3 allows no action"),
        ({"allowed": SMALL.allowed[1:]}, r"allowed: shape \(29, 6\), for 30 rows"),
        ({"allowed": np.tile(np.arange(6), (30, 1))}, "other numbers than 0 and 1"),
        ({"action_features": np.ones((30, 2))}, r"shape \(30, 2\), for 30 rows and 6 actions"),
        ({"action_features": np.ones((30, 5, 2))}, r"shape \(30, 5, 2\)"),
        ({"action_features": np.ones((6, 0))}, "there are none"),
        ({"action_features": HOLE}, "row 4, action 0, is not finite"),
        ({"n_actions": 7}, "n_actions is 7, but there are 6"),
        ({"actions": np.tile([0, 1], (30, 1))}, "Rankings.* not supported"),
        ({"actions": SMALL.actions + 0.5}, "Continuous actions are not supported"),
    ],
)
def test_a_bad_log_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        remade(SMALL, **changes)


def test_what_cannot_use_candidates_says_so():
    policy, plain = LinearPolicy(SMALL), remade(SMALL, allowed=None, action_features=None)
    huge = np.zeros(9000), np.arange(9000) % 2, 1.0
    first_of_many = sparse.csr_array(([1] * 9000, [0] * 9000, range(9001)), (9000, 50_000))
    for call, message in [
        (lambda: BanditLog(None, [[2, 0, 1]], [0], 0.5), "Rankings.* not supported"),
        (lambda: CRM([lambda X: 0]).fit(SMALL), "which CRM cannot use"),
        (lambda: policy.predict(SMALL.contexts), "each row's own candidates"),
        (lambda: ips(plain, policy), "each row's own candidates"),
        (lambda: policy.predict(SMALL.contexts, None, np.ones((4, 2))), "got 2 an action"),
        (lambda: LinearPolicy(plain).predict(plain, None, np.eye(6)), "log had none"),
        (lambda: ips(SMALL, np.full((30, 6), 1 / 6)), "on actions that are not allowed"),
        (lambda: ips(SMALL, 5), "5 is not allowed on row"),
        (lambda: ips(SMALL, "a3"), "each row has candidates of its own"),
        (lambda: FeatureMapPolicy(SMALL, lambda X, F: X[:2]), "pairs: return a row for each"),
        (lambda: BanditLog(None, *huge, action_features=np.ones((9000, 1))), "the limit is 50,"),
        (lambda: POEM().fit(BanditLog(None, *huge, allowed=first_of_many)), "over 250,000,000"),
        (lambda: pooled([SMALL, plain]), "only some have action_features"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_an_action_that_was_not_on_offer_needs_no_predicted_loss():
    policy, predicted = LinearPolicy(SMALL), np.full((30, 6), 0.5)
    with_gaps = np.where(SMALL.allowed, predicted, np.nan)
    assert doubly_robust(SMALL, policy, with_gaps) == doubly_robust(SMALL, policy, predicted)


def test_poem_finds_a_product_of_two_numbers_among_categories():
    def with_categories(n, seed):
        (log, truth), rng = news(n, seed), np.random.default_rng(seed)
        X = np.hstack([log.contexts, np.eye(2)[rng.integers(2, size=n)]])
        F = np.dstack([log.action_features, np.eye(3)[rng.integers(3, size=(n, 6))]])
        return remade(log, contexts=X, action_features=F), truth

    later, truth = with_categories(2000, 99)
    risks = [risk(POEM().fit(with_categories(1500, seed)[0]), later, truth) for seed in range(5)]
    best = np.where(later.allowed, truth, 1).min(axis=1).mean()
    assert np.mean(risks) < best + 0.2 * (later.losses.mean() - best)
