import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from course_utils import CRM, ERM, POEM, BanditLog, BanditNet, IPSLearner, ModelTheWorld
from course_utils.datasets import expected_loss, greedy_loss, load_dataset, make_log, train_logger
from course_utils.estimators import ips, snips
from course_utils.learners import held_out_score, select
from course_utils.learners.hamming import HammingModel, _decode
from course_utils.learners.safeguards import OFF
from course_utils.log import all_label_vectors

CONSTANT_POLICIES = [lambda X, y=y: y for y in range(3)]
SMALL_NET = {"hidden_layers": (8,), "epochs": 30}
LEARNERS = [
    POEM(),
    POEM(0.5, 1e-4, solver="sgd", epochs=10),
    POEM(0.5, 1e-4, objective="snips"),
    POEM(0.5, 1e-4, objective="snips", solver="sgd", epochs=10),
    IPSLearner(1e-4),
    BanditNet(0, 1e-4, **SMALL_NET),
    BanditNet(0.5, 1e-4, solver="lbfgs", max_iter=30, hidden_layers=(8,)),
    ModelTheWorld(),
]
every_learner = pytest.mark.parametrize("learner", LEARNERS)


def rebuilt(log, contexts):
    return BanditLog(contexts, log.actions, log.losses, log.propensities, log.n_actions)


@every_learner
def test_learns_whatever_the_units_of_losses_and_features(learner, single):
    log, risk = single()
    assert log.losses.mean() > 0.55
    plain = risk(clone(learner).fit(log))
    assert plain < 0.2

    def units(X):
        return X * [1e5, 1e-4] + [3e6, -7]

    for scale, shift in [(1e4, 1e6), (1e-6, -1e-3)]:
        other = rebuilt(log, units(log.contexts)).with_losses(log.losses * scale + shift)
        assert risk(clone(learner).fit(other), units) == approx(plain, abs=0.03)


def as_sparse(log):
    return rebuilt(log, sparse.csr_matrix(log.contexts))


@every_learner
def test_learns_label_vectors_from_dense_and_sparse_contexts(learner, labelled):
    for store in lambda log: log, as_sparse:
        ratios = []
        for log, X, Y in (labelled(seed=seed) for seed in range(3)):
            ratios.append(greedy_loss(clone(learner).fit(store(log)), X, Y) / log.losses.mean())
        assert np.mean(ratios) < 0.5


@every_learner
def test_dense_and_sparse_contexts_give_the_same_arithmetic(learner, labelled):
    """Over many steps L-BFGS magnifies rounding at a ReLU's corners, so compare a few, exactly."""
    (log, X, _), learner = labelled(), clone(learner)
    if isinstance(learner, BanditNet) and learner.solver == "lbfgs":
        learner.set_params(start="zero")  # refitting the logger is 50 such steps
    if hasattr(learner, "solver"):
        learner.set_params(**{"max_iter" if learner.solver == "lbfgs" else "epochs": 3})
    dense = clone(learner).fit(log).predict_proba(X)
    from_sparse = learner.fit(as_sparse(log)).predict_proba(sparse.csr_matrix(X))
    assert from_sparse == approx(dense, abs=1e-6) and dense.std() > 0.05


@pytest.mark.parametrize("learner", [*LEARNERS, ERM(CONSTANT_POLICIES), CRM(CONSTANT_POLICIES)])
def test_no_features_constant_losses_one_row_and_unlogged_actions(learner):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    log = BanditLog(None, y, 5 + (rng.random(300) < 0.8 - 0.6 * y), np.full(300, 0.5), n_actions=3)
    assert clone(learner).fit(log).predict(log.contexts[:2]).tolist() == [1, 1]
    for odd in (log.with_losses(np.full(300, 0.1)), log[:1], log[:2]):
        proba = clone(learner).fit(odd).predict_proba(odd.contexts)
        assert proba.shape == (len(odd), 3) and proba.sum(axis=1) == approx(1)


def test_constant_losses_leave_poem_at_the_logger(single):
    log, _ = single()
    poem = POEM().fit(log.with_losses(np.full(len(log), 0.1)))
    assert np.exp(poem.log_prob(log)) == approx(log.propensities, abs=0.02)


@pytest.mark.parametrize("learner", [*LEARNERS, ERM(CONSTANT_POLICIES), HammingModel()])
def test_predicting_before_fitting(learner):
    for method in (learner.predict, learner.predict_proba):
        with pytest.raises(NotFittedError):
            method([[0, 0]])


def test_a_fitted_learner_pickles_and_refits_to_the_same_policy(single):
    log, _ = single(100)
    for learner in (POEM(), IPSLearner(1e-3), BanditNet(0, 1e-3, **SMALL_NET)):
        proba = learner.fit(log).predict_proba(log.contexts)
        for twin in (pickle.loads(pickle.dumps(learner)), clone(learner).fit(log)):
            assert np.array_equal(twin.predict_proba(log.contexts), proba)


@pytest.mark.parametrize(
    ("learner", "estimator"),
    [
        (POEM(0.7, 0.01, **OFF), ips),
        (POEM(0.7, 0.01, objective="snips", **OFF), snips),
        (BanditNet(0.7, 0.01, solver="lbfgs", hidden_layers=(4,), **OFF), snips),
    ],
)
def test_with_no_safeguards_the_objective_is_the_slides(learner, estimator, single):
    log = single(200)[0]
    log, steps = log.with_losses(log.losses - 1), []
    learner.set_params(callback=lambda *step: steps.append(step)).fit(log)
    estimate, w = estimator(log, learner), learner.policy_.w
    assert learner.history_[-1] == approx(estimate.value + 0.7 * estimate.std_error + 0.01 * w @ w)
    assert learner.mean_weight_ == approx(estimate.mean_weight)
    assert steps == list(enumerate(learner.history_, 1)) and steps[-1][1] < steps[0][1]


def test_minibatches_reach_the_batch_optimum(single):
    log, _ = single()
    batch, stochastic = (POEM(3, 1e-3, solver=s).fit(log).history_[-1] for s in ("lbfgs", "sgd"))
    assert stochastic == approx(batch, abs=2e-3)


def test_each_penalty_does_its_job(single):
    log, _ = single(200)
    log = log.with_losses(log.losses - 1)
    bold, timid, small = (
        POEM(*lambdas, **OFF).fit(log) for lambdas in [(0, 1e-3), (15, 1e-3), (0, 1)]
    )
    assert ips(log, timid).std_error < 0.9 * ips(log, bold).std_error
    assert np.linalg.norm(small.policy_.w) < 0.1 * np.linalg.norm(bold.policy_.w)


def test_raw_positive_losses_make_ips_avoid_the_log_only_when_asked_to(single):
    for seed in range(5):
        log, risk = single(100, seed)
        noise = np.random.default_rng(seed).normal(size=(100, 60))
        log = rebuilt(log, np.hstack([log.contexts, noise])).with_losses(log.losses + 3)
        assert IPSLearner(1e-5, **OFF).fit(log).mean_weight_ < 0.2
        assert IPSLearner().fit(log).mean_weight_ > 0.8


@pytest.mark.slow
def test_snips_does_not_collapse_under_a_sharp_logger_unless_unguarded():
    X, y, X_test, y_test = _digits()
    guarded, bare, logged = [], [], []
    for seed in range(4):
        logger = train_logger(X, y, 40, temperature=0.3, random_state=seed)
        log = make_log(X, y, logger, 2, seed)
        logged.append(expected_loss(logger, X_test, y_test))
        for start, scores in (("logger", guarded), ("zero", bare)):
            net = BanditNet(0, 1e-3, solver="lbfgs", start=start).fit(log)
            scores.append(expected_loss(net, X_test, y_test))
    assert np.mean(guarded) < np.mean(logged) < np.mean(bare)


def _digits():
    data = load_dataset("digits")
    return data.X_train, data.y_train, data.X_test, data.y_test


def test_a_feature_map_of_ones_own_learns_what_a_linear_policy_cannot():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, 600), rng.integers(2, size=600)
    log = BanditLog(x, y, y != (np.abs(x) > 0.5), np.full(600, 0.5))
    for solver in ("lbfgs", "sgd"):
        poem = POEM(0, 1e-5, solver=solver, feature_map=lambda X, y: y * np.hstack([X**2, X**0]))
        assert poem.fit(log).predict([-0.8, -0.2, 0.2, 0.8]).tolist() == [1, 0, 0, 1]
    with pytest.raises(ValueError, match="feature_map: shape.*a row for each"):
        POEM(feature_map=lambda x, y: np.ones(3)).fit(log)


def test_an_objective_of_ones_own(single):
    def clone_the_successes(log_prob, losses, propensities):
        weight = (losses < 0) / propensities / len(losses)  # the losses arrive centred
        return -weight @ log_prob, -weight

    log, risk = single()
    assert risk(POEM(objective=clone_the_successes).fit(log)) < 0.2
    with pytest.raises(ValueError, match="objective reached nan"):
        POEM(objective=lambda log_prob, *_: (np.nan, log_prob * np.nan)).fit(log)


def test_a_search_reports_its_candidates_and_keeps_the_best(single):
    poem = POEM(0.5, [1e-4, 10.0]).fit(single()[0])
    assert [row["l2_penalty"] for row in poem.search_] == [1e-4, 10.0]
    assert (poem.variance_penalty_, poem.l2_penalty_, poem.temperature_) == (0.5, 1e-4, 1)


def test_temperature_divides_the_trained_scores(single):
    log, _ = single(100)
    warm, cold = (
        POEM(0, 0.01, temperature=t).fit(log).predict_proba(log.contexts) for t in (1, 0.5)
    )
    assert cold == approx(softmax(2 * np.log(warm), axis=1))


def test_select_works_on_any_learner_and_refits_on_the_whole_log(single):
    log, risk = single()
    stump, tree = (DecisionTreeRegressor(min_samples_leaf=k, random_state=0) for k in (500, 3))
    chosen = select(ModelTheWorld(), {"regressor": [stump, tree]}, log)
    assert chosen.settings["regressor"] is tree and len(chosen.table) == 2
    assert risk(chosen.learner) == risk(ModelTheWorld(tree).fit(log))


def test_the_held_out_score_is_not_fooled_by_a_few_lucky_rows(single):
    log, _ = single()
    lucky = np.zeros(len(log))
    lucky[np.flatnonzero(log.losses == 0)[:3]] = 1
    assert snips(log, lucky).value == 0
    assert held_out_score(log, lucky) > held_out_score(log, log.propensities)
    assert held_out_score(log, 0 * lucky) == np.inf


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variance_penalty": -1}, "variance_penalty is -1"),
        ({"l2_penalty": "large"}, "l2_penalty is 'large'"),
        ({"l2_penalty": []}, r"l2_penalty is \[\]"),
        ({"translation": np.nan}, "translation is nan"),
        ({"solver": "adam"}, "solver is 'adam'. Choose 'lbfgs' or 'sgd'"),
        ({"objective": "dm"}, "objective is 'dm'"),
        ({"clip": -1}, "clip is -1"),
        ({"temperature": 0}, "temperature is 0"),
        ({"solver": "sgd", "epochs": 0}, "epochs is 0"),
    ],
)
def test_bad_settings(settings, message, single):
    with pytest.raises(ValueError, match=message):
        POEM(**settings).fit(single(20)[0])


def test_contexts_of_another_width_are_refused(single):
    for learner in (POEM(), ModelTheWorld()):
        with pytest.raises(ValueError, match=r"got 3 features.*\(rows, 2\)"):
            learner.fit(single(20)[0]).predict([[1, 2, 3]])


def test_erm_and_crm_by_hand():
    # Action 0 was logged once, with a small propensity and a lucky loss; action 1 is steady.
    log = BanditLog(None, [0, 1, 1, 1], [-1, -0.8, -0.8, -0.8], [0.2, 0.8, 0.8, 0.8])
    erm = ERM(CONSTANT_POLICIES[:2], translation=0).fit(log)
    assert erm.estimates_ == approx([-1.25, -0.75]) and erm.std_errors_ == approx([1.25, 0.25])
    assert erm.best_index_ == 0
    assert CRM(CONSTANT_POLICIES[:2], 1, translation=0).fit(log).scores_ == approx([0, -0.5])
    assert ERM(CONSTANT_POLICIES[:2], clip=2, translation=0).fit(log).best_index_ == 1

    class Nested:
        sizes = np.array([np.e**4, 1])

        def actions(self, contexts):
            return np.repeat([[0], [1]], len(contexts), axis=1)

    assert CRM(Nested(), 0, 0.6, translation=0).fit(log).scores_ == approx([-0.65, -0.75])


@pytest.mark.parametrize("regressor", [None, Ridge()])
def test_label_by_label_choice_equals_the_full_argmin(regressor, labelled):
    log, X, _ = labelled(60, n_labels=6)
    model = ModelTheWorld(regressor).fit(log)
    best = all_label_vectors(6)[model.predict_losses(X).argmin(axis=1)]
    assert np.array_equal(model.predict(X), best)


def test_decoding_gives_the_exact_posterior(labelled):
    log, _, Y = labelled(20, n_labels=5, passes=3)
    prior, vectors = np.random.default_rng(0).normal(size=Y.shape), all_label_vectors(5)
    fits = (log.actions[:, None] != vectors).sum(axis=2) == log.losses[:, None]
    weight = fits.reshape(3, 20, -1).all(axis=0) * np.exp(prior @ vectors.T)
    exact = weight @ vectors / weight.sum(axis=1, keepdims=True)
    assert _decode(log, prior) == approx(exact, abs=1e-4)


def test_the_hamming_model_learns_many_labels_and_refuses_other_losses(labelled, single):
    log, X, Y = labelled(200, n_labels=10, passes=4)
    assert greedy_loss(HammingModel().fit(log), X, Y) < 0.15 * log.losses.mean()
    with pytest.raises(ValueError, match="losses: row 0.*number of wrong labels"):
        HammingModel().fit(log.with_losses(log.losses + 0.5))
    with pytest.raises(ValueError, match="needs label vectors"):
        HammingModel().fit(single(20)[0])
