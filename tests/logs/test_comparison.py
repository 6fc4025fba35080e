"""The verdict errs no more often than it says, and still finds real differences."""

import numpy as np
import pytest
from scipy.stats import beta, binom
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from course_utils import BanditLog
from course_utils.comparison import compare_with_logger
from course_utils.estimators import ips, snips
from course_utils.intervals import upper_limit

SOUND, RARE, NEVER = [0.5, 0.3, 0.2], [0.7995, 0.2, 0.0005], [0.8, 0.2, 0.0]


def compare(seed, logger, chances, policy, sign, n, **options):
    """One log with no context, in which the loss is `sign` with each action's chance, or 0."""
    rng = np.random.default_rng(seed)
    actions = rng.choice(3, n, p=logger)
    losses = sign * (rng.random(n) < np.take(chances, actions))
    log = BanditLog(None, actions, losses, np.take(logger, actions), 3)
    return compare_with_logger(log, np.tile(policy, (n, 1)), regressor=DummyRegressor(), **options)


# In each, the policy is worse than the logger, most by as little as will tempt a mistake.
WORSE = {
    "good overlap": (SOUND, [0.5, 0.5, 0.501], [0, 0, 1], 1, {}),
    "rare rewards": (SOUND, [0.005, 0.005, 0.0049], [0, 0, 1], -1, {}),
    "rare losses": (SOUND, [0.005, 0.005, 0.0051], [0, 0, 1], 1, {}),
    "rare losses, known floor": (SOUND, [0.02, 0.02, 0.0201], [0, 0, 1], 1, {"floor": 0.2}),
    "uniform logger": ([1 / 3] * 3, [0.1, 0.1, 0.101], [0, 0, 1], 1, {}),
    "heavy weights": ([0.9, 0.09, 0.01], [0.3, 0.3, 0.301], [0, 0, 1], 1, {}),
    "heavy weights, rare rewards": (RARE, [0.05, 0.2, 0], [0, 0.39, 0.61], -1, {}),
    "heavy weights, known floor": (RARE, [0.3, 0.1, 1], [0, 0.8, 0.2], 1, {"floor": 0.0005}),
    "no overlap": (NEVER, [0.3, 0.1, 1], [0, 0.8, 0.2], 1, {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", WORSE)
def test_a_worse_policy_is_called_better_at_most_at_the_stated_rate(case):
    logger, chances, policy, sign, options = WORSE[case]
    difference = sign * np.subtract(policy, logger) @ chances
    assert difference > 0
    runs = [compare(seed, logger, chances, policy, sign, 1000, **options) for seed in range(400)]
    allowed = binom.ppf(0.995, 400, 0.025)  # 2.5% of the runs, plus this simulation's own noise
    assert sum(run.verdict == "better" for run in runs) <= allowed
    assert sum(run.interval[0] > difference for run in runs) <= allowed


def test_it_is_not_fooled_where_the_usual_interval_is():
    runs = [compare(seed, *WORSE["heavy weights, rare rewards"][:4], 1000) for seed in range(40)]
    assert sum(run.snips.interval[1] < run.logger_risk for run in runs) >= 15
    assert sum(run.verdict == "better" for run in runs) <= 3


@pytest.mark.parametrize("policy, verdict", [([1, 0, 0], "better"), ([0, 0, 1], "worse")])
def test_a_real_difference_is_found(policy, verdict):
    runs = [compare(seed, SOUND, [0.2, 0.4, 0.7], policy, 1, 2000) for seed in range(10)]
    assert {run.verdict for run in runs} == {verdict}
    assert f"verdict: {verdict}" in str(runs[0])


def test_rare_losses_are_judged_if_the_logger_or_its_floor_is_known():
    assert compare(0, SOUND, [0.005, 0.02, 0.02], [1, 0, 0], 1, 20_000).verdict == "better"
    rng = np.random.default_rng(0)
    first = rng.uniform(0.3, 0.7, 20_000)
    actions = 1 * (rng.random(20_000) > first)
    losses = rng.random(20_000) < np.where(actions, 0.02, 0.005)
    log = BanditLog(None, actions, losses, np.where(actions, 1 - first, first))
    assert compare_with_logger(log, 0).verdict == "this log cannot tell"
    assert compare_with_logger(log, 0, floor=0.3).verdict == "better"


def test_arms_that_differ_a_little_in_size_still_get_their_verdict():
    counts = [4470, 44_700 - 4470, 4828, 45_500 - 4828]  # z = 3
    log = BanditLog(None, np.repeat([0, 0, 1, 1], counts), np.repeat([-1, 0, -1, 0], counts), 0.5)
    assert compare_with_logger(log, 1).verdict == "better"


@pytest.mark.parametrize("logger", ["fixed", "varying"])
def test_any_policy_can_be_the_baseline(logger):
    rng = np.random.default_rng(0)
    x = rng.random(6000)
    proba = np.tile(SOUND, (6000, 1)) + (logger == "varying") * np.outer(x, [-0.2, 0, 0.2])
    actions = (proba.cumsum(axis=1)[:, :2] < rng.random((6000, 1))).sum(axis=1)
    losses = rng.random(6000) < np.take([0.1, 0.4, 0.7], actions)
    log = BanditLog(x, actions, losses, proba[np.arange(6000), actions])
    result, reverse = (compare_with_logger(log, a, baseline=b) for a, b in [(1, 2), (2, 1)])
    assert result.interval[0] < -0.3 < result.interval[1] < 0 and "policy - baseline" in str(result)
    assert reverse.interval == pytest.approx(-np.array(result.interval[::-1]), abs=0.01)
    assert compare_with_logger(log, 1, baseline=np.eye(3)[[0] * 6000]).verdict == "worse"
    assert compare_with_logger(log, 1, baseline=1).verdict == "this log cannot tell"


def test_the_limit_is_clopper_pearson_on_0_and_1():
    terms = (np.arange(200) < 6).astype(float)
    limit = upper_limit(
        BanditLog(None, [0] * 200, terms, 1.0), terms, 1.0, 0.025, np.random.default_rng(0)
    )
    assert limit == pytest.approx(beta.ppf(0.975, 7, 194), rel=0.03)


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    x, actions, losses = rng.normal(size=400), rng.integers(2, size=400), rng.normal(size=400)
    return BanditLog(x, actions, losses, np.full(400, 0.5)), np.tile([1.0, 0.0], (400, 1))


def test_the_estimates_are_the_usual_ones_and_the_loss_model_is_cross_fitted(noise):
    log, target = noise
    result = compare_with_logger(log, target, regressor=KNeighborsRegressor(1))
    assert (result.ips, result.snips) == (ips(log, target), snips(log, target))
    # On its own rows this model has no error, and the terms' variance would be 1, not about 3.
    assert 400 * result.doubly_robust.std_error**2 > 2


def test_the_interval_follows_the_losses_units_and_ignores_their_origin(noise):
    log, target = noise
    moved = compare_with_logger(log.with_losses(100 * log.losses + 7), target)
    assert moved.interval == pytest.approx(
        100 * np.array(compare_with_logger(log, target).interval)
    )


def test_equal_losses_cannot_tell_and_bad_settings_are_refused(noise):
    log, target = noise
    assert compare_with_logger(log.with_losses([0] * 400), target).interval == (-np.inf, np.inf)
    for name, value in {"floor": 0.6, "loss_range": (0, 1), "level": 95}.items():
        with pytest.raises(ValueError, match=name):
            compare_with_logger(log, target, **{name: value})
    with pytest.raises(ValueError, match="two or more rows"):
        compare_with_logger(log[:1], target[:1])
