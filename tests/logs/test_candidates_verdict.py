"""The health checks, the verdict and `improve`, on logs whose actions change from row to row."""

import numpy as np
import pytest
from news import masked, news, remade, risk
from pytest import approx
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from course_utils import POEM, BanditLog, ModelTheWorld, improve
from course_utils.comparison import compare_with_logger
from course_utils.estimators import ips
from course_utils.health import check_health
from course_utils.propensities import drawn_together

pytestmark = pytest.mark.filterwarnings("ignore::course_utils.learners.FitWarning")


def warnings(log):
    return " ".join(check_health(log).warnings)


def chosen_first(log):
    """As many systems export it: the logged candidate is moved to the top."""
    F, rows = log.action_features, np.arange(len(log))
    F[rows, 0], F[rows, log.actions] = F[rows, log.actions], F[rows, 0]
    return remade(log, actions=0 * log.actions, action_features=F)


@pytest.mark.parametrize("seed", range(3))
def test_true_propensities_raise_no_warning(seed):
    F = np.random.default_rng(seed).normal(size=(200, 2))
    for log in (
        news(1500, seed)[0],
        chosen_first(news(1500, seed)[0]),
        news(1500, seed, sharpness=0)[0],
        masked(1500, seed)[0],
        masked(1500, seed, n_actions=200, action_features=F)[0],
    ):
        assert warnings(log) == ""


def test_wrong_propensities_are_found():
    for log, _ in news(1500, 0), masked(1500, 0):
        as_if_all_were_allowed = remade(log, propensities=1 / log.n_actions)
        assert "The propensities do not match" in warnings(as_if_all_were_allowed)
    log = news(3000, 0, sharpness=3)[0]
    flat = remade(log, propensities=1 / log.n_allowed)
    assert "guessed from column 'action feature 0'" in warnings(flat)


def test_a_feature_that_was_filled_in_after_the_action_stops_the_verdict():
    log = news(1500, 0)[0]
    F, shown = log.action_features, np.arange(6) == log.actions[:, None]
    for leak in shown, shown * (1 - log.losses[:, None]):
        leaky = remade(log, action_features=np.dstack([F, leak]))
        result = improve(leaky, progress=False)
        assert result.policy is None and "'action feature 3'" in result.comparison.doubts[0]


@pytest.mark.parametrize("make", [news, masked])
def test_improve_finds_a_real_gain(make):
    result, (later, truth) = improve(make(3000, 0)[0], progress=False), make(3000, 1)
    assert result.verdict == "better"
    low, high = result.comparison.interval
    assert low < risk(result.policy, later, truth) - later.losses.mean() < min(high, -0.1)
    assert len(result.scores) == (4 if make is news else 5)
    # Each that uses the losses and the context beats the logger by itself.
    assert max(list(result.scores.values())[-3:]) < -0.05


@pytest.mark.slow
@pytest.mark.parametrize("make", [news, masked])
def test_false_verdicts_are_rare(make):
    verdicts = []
    for seed in range(60):
        log = make(600, seed, effect=0)[0]
        train, held_out = (chosen_first(log) if make is news else log).split(0.5)
        verdicts.append(compare_with_logger(held_out, ModelTheWorld().fit(train)))
    assert sum(each.verdict != "this log cannot tell" for each in verdicts) <= 4
    assert sum(bool(each.doubts) for each in verdicts) <= 2


def test_listing_the_chosen_candidate_first_gives_a_tied_policy_no_advantage():
    log = chosen_first(news(500, 0, sharpness=0)[0])
    log = remade(log, action_features=np.ones((500, 6, 1)))
    assert ips(log, ModelTheWorld().fit(log)).mean_weight == approx(1)


def test_rows_that_were_seen_are_known_by_their_candidates():
    log = remade(news(400, 0)[0], contexts=None)
    poem = POEM(0, 1e-3).fit(log)
    shuffled = remade(log[np.random.default_rng(0).permutation(400)])
    assert shuffled.seen_by(poem).all()
    assert not remade(news(400, 1)[0], contexts=None).seen_by(poem).any()


def test_the_verdict_on_a_large_catalogue_is_that_on_each_rows_own_candidates():
    log = news(1000, 0)[0]
    offers, pairs = log.candidates, log.n_allowed.sum()
    mask = sparse.csr_array((np.ones(pairs), (offers.rows, np.arange(pairs))), (1000, 10**6))
    F = np.resize(offers.features, (10**6, 3))
    wide = remade(log, actions=offers.find(log.actions), allowed=mask, action_features=F)
    model = ModelTheWorld().fit(news(1000, 1)[0])
    found, expected = compare_with_logger(wide, model), compare_with_logger(log, model)
    assert found.verdict == "better" and found.interval == approx(expected.interval)


def test_another_librarys_classifier_shares_its_probability_among_the_allowed_actions():
    log = masked(500, 0)[0]
    classifier = LogisticRegression().fit(log.contexts, log.actions)
    proba = classifier.predict_proba(log.contexts) * log.allowed
    expected = ips(log, proba / proba.sum(axis=1, keepdims=True))
    assert ips(log, classifier).value == approx(expected.value)


def test_a_user_who_always_has_the_same_offers_was_not_assigned_as_a_whole():
    units, rng = np.arange(2000) // 20, np.random.default_rng(0)
    first = 2 * (units % 5)
    allowed = np.arange(10) // 2 == (units % 5)[:, None]
    for coins, expected in (rng.integers(2, size=2000), 1), (rng.integers(2, size=100)[units], 20):
        log = BanditLog(None, first + coins, coins, 0.5, allowed=allowed, units=units)
        assert drawn_together(log) == approx(expected, rel=0.35)


@pytest.mark.parametrize("size", [30, 300])
def test_a_click_rate_from_the_same_log_is_found_and_a_true_one_is_not(size):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        true, ids = rng.beta(3, 6, size), rng.integers(size, size=(3000, 4))
        shown = ids[np.arange(3000), y := rng.integers(4, size=3000)]
        clicks = np.bincount(shown, clicked := rng.random(3000) < true[shown], size)
        counted = clicks / np.maximum(np.bincount(shown, minlength=size), 1)
        for rates in true, counted, counted.round(2):
            log = BanditLog(None, y, 1 - clicked, 0.25, action_features=rates[ids, None])
            assert ("this log's own outcomes" in warnings(log)) == (rates is not true)


def test_the_column_that_leaks_is_named_and_not_the_one_that_the_logger_uses():
    log = news(3000, 0, sharpness=2)[0]
    clicked = (np.arange(6) == log.actions[:, None]) * (1 - log.losses[:, None])
    counter = np.random.default_rng(0).poisson(1, (3000, 6)) + 2 * clicked
    leaky = remade(log, action_features=np.dstack([log.action_features, counter]))
    assert "from column 'action feature 3' better" in warnings(leaky)
