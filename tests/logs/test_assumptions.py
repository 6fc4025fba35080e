"""A log that contradicts an assumption gets no verdict, and a sound one is left alone."""

import numpy as np
import pandas as pd
import pytest
from benchmark import load_benchmark
from prose import table
from scipy import sparse
from scipy.stats import binom

from course_utils import BanditLog, assumptions, intervals, propensities
from course_utils.comparison import compare_with_logger
from course_utils.formats import from_dataframe
from course_utils.health import check_health
from course_utils.loop import pooled
from course_utils.results import load_result

VERDICTS = load_benchmark("verdicts")
CANNOT_TELL = "this log cannot tell"


def saved(values, n_actions):
    return BanditLog(None, np.zeros(len(values)), np.zeros(len(values)), values, n_actions)


@pytest.mark.parametrize(
    ("values", "n_actions", "error"),
    [
        ([0.33], 3, 0.005),
        ([0.3], 3, 0.05),
        ([0.1], 8, 0.05),
        ([0.33, 0.67], 2, 0.005),
        (np.float32([0.33, 0.67]), 2, 0.005),
        ([0.01, 0.96], 4, 0.005),
        ([0.1, 0.3, 0.4, 0.6, 0.9], 2, 0.05),
        ([0.0012, 0.034, 0.57], 9, [0.00005, 0.0005, 0.005]),  # two significant digits
        ([0.5], 2, 0),
        ([0.25], 10, 0),  # four of the ten were on offer
        ([0.2, 0.5, 0.8], 2, 0),
        ([0.15, 0.2, 0.25, 0.3, 0.35, 0.4], 4, 0),
        ([0.5], 1, 0),
        ([0.01, 0.96], 5, 0),  # ε-greedy, and they add up
        ([1 / 3, 2 / 3], 2, 0),
    ],
)
def test_rounding_is_told_from_round_numbers(values, n_actions, error):
    assert propensities.rounding_error(saved(values, n_actions)) == pytest.approx(error)


def thirds(p, n=10_000):
    rng = np.random.default_rng(0)
    actions = rng.integers(3, size=n)
    return BanditLog(None, actions, 0.0 - (rng.random(n) < 0.3), np.full(n, p))


def test_a_rounded_logger_does_not_beat_itself():
    log, logger = thirds(0.33), np.full((10_000, 3), 1 / 3)
    result = compare_with_logger(log, logger, floor=1 / 3)
    assert result.interval[0] < 0 < result.interval[1] and "exact_propensities=True" in str(result)
    assert result.ips.mean_weight == pytest.approx(1, abs=0.004)  # and not 1.01
    assert "look rounded (0.33 is one)" in check_health(log).warnings[0]  # the log is unchanged
    insisted = compare_with_logger(log, logger, exact_propensities=True)
    assert insisted.verdict == CANNOT_TELL and "weights average 1.01" in insisted.doubts[0]


def test_the_allowance_for_rounding_widens_the_interval_and_can_be_waived():
    rng = np.random.default_rng(0)
    actions, p = VERDICTS.draw(rng.choice([[0.04, 0.96], [0.13, 0.87]], 3000), rng)
    log, first = BanditLog(None, actions, rng.integers(2, size=3000), p), np.eye(2)[[0] * 3000]
    allowed = compare_with_logger(log, first)
    exact = compare_with_logger(log, first, exact_propensities=True)
    assert allowed.interval[0] < exact.interval[0] < exact.interval[1] < allowed.interval[1]
    assert "exact_propensities=True" in str(allowed) and "rounded" not in str(exact)


def test_shares_that_add_up_raise_no_alarm():
    log, _ = VERDICTS.trial(np.random.default_rng(0), 3000, (0.3, 0.3), 0.12)
    assert check_health(log).warnings == () and compare_with_logger(log, 1).notes == ()


def test_crossed_limits_give_no_verdict(monkeypatch):
    log, first = thirds(1 / 3, 300), np.eye(3)[[0] * 300]
    monkeypatch.setattr(intervals, "upper_limit", lambda *_: -0.1)
    result = compare_with_logger(log, first)
    assert result.interval == (-np.inf, np.inf) and "limits cross" in str(result)


def test_a_policy_that_has_seen_the_rows_is_caught_by_its_mean_weight():
    log = thirds(1 / 3, 600)
    result = compare_with_logger(log, np.eye(3)[log.actions])
    assert result.verdict == CANNOT_TELL and "weights average 3," in str(result)


def test_dropped_rows_are_a_doubt():
    log = thirds(1 / 3, 3000)
    kept = log[(log.actions != 0) | (log.losses < 0)]  # the first action's failures were lost
    result = compare_with_logger(kept, np.eye(3)[[0] * len(kept)])
    assert result.verdict == CANNOT_TELL and "rows were filtered out" in result.doubts[0]


def mailing(n=2000):
    """Mail lifts buying from 10% to 30%. Gives the table, and the policy of always mailing."""
    rng = np.random.default_rng(0)
    mailed = rng.integers(2, size=n)
    frame = pd.DataFrame({"age": rng.normal(40, 9, n), "action": mailed, "propensity": 0.5})
    return frame.assign(reward=1 * (rng.random(n) < 0.1 + 0.2 * mailed)), np.eye(2)[[1] * n]


FOLLOWERS = {
    "discount": ("action", lambda f, noise: 10 * f.action),
    "coupon": ("action", lambda f, noise: np.where(f.action, "paper", "none")),
    "seconds": ("action", lambda f, noise: f.action + noise),
    "opened": ("action", lambda f, noise: f.action * (noise > 1)),
    "spend": ("outcome", lambda f, noise: f.reward * np.exp(noise / 2)),
    "blank_unless_bought": ("outcome", lambda f, noise: (50 + noise).where(f.reward > 0)),
    "status": ("outcome", lambda f, noise: np.where(f.reward, "paid", "left")),
}


@pytest.mark.parametrize("name", FOLLOWERS)
def test_a_column_filled_in_afterwards_is_named_and_stops_the_verdict(name):
    (frame, always), (what, fill) = mailing(), FOLLOWERS[name]
    frame[name] = fill(frame, pd.Series(np.random.default_rng(1).normal(size=len(frame))))
    log = from_dataframe(frame)
    result = compare_with_logger(log, always)
    (doubt,) = result.doubts
    assert doubt.startswith(f"The {what}") and f"'{name}'" in doubt and "'age'" not in doubt
    assert doubt in check_health(log).warnings
    assert result.verdict == CANNOT_TELL and "policy - logger" not in str(result)
    assert not compare_with_logger(log, always, known_before=[name]).doubts

    low, high = compare_with_logger(from_dataframe(frame, context=["age"]), always).interval
    assert low < -0.1 < high < 0


def test_an_unnoticed_spend_does_not_bend_the_interval():
    frame, always = mailing()
    log = from_dataframe(frame.assign(spend=frame.reward * 20))
    low, high = compare_with_logger(log, always, known_before=True).interval
    assert low < -0.1 < high < 0


def test_sparse_unnamed_and_sampled_contexts_are_tested_too(monkeypatch):
    frame, _ = mailing(8000)
    amounts = np.random.default_rng(1).normal(size=8000)
    X = sparse.csr_array(np.column_stack([frame.age, frame.action, 1.2 * amounts + 3]))
    monkeypatch.setattr(assumptions, "_MOST_CELLS", 1)
    (outcome,) = check_health(BanditLog(X, frame.action, amounts, 0.5)).warnings
    (action,) = check_health(BanditLog(X[:, :2], frame.action, amounts, 0.5)).warnings
    assert "outcome can be read off column 2." in outcome and "from column 1 better" in action


@pytest.mark.parametrize("case", ["30 columns", "u = v", "group in the context"])
def test_one_test_finds_a_logger_that_its_propensities_hide(case):
    (make,) = [make for name, make in VERDICTS.NO_GAIN.items() if name.endswith(case)]
    result = compare_with_logger(*make(np.random.default_rng(0)))
    assert result.verdict == CANNOT_TELL and "`unit`" in result.doubts[0]


def test_a_doubt_stays_with_every_part():
    frame, _ = mailing()
    log = from_dataframe(frame.assign(opened=frame.action * (frame.index >= 1000)))
    innocent = log[:1000].split(0.5)[1]
    assert not innocent.contexts[:, 1].any()
    for part in (
        innocent,
        innocent.with_losses(2 * innocent.losses),
        pooled([innocent, innocent[:9]]),
    ):
        assert "'opened'" in compare_with_logger(part, 1).doubts[0]
    assert "'opened'" in check_health(innocent).warnings[0]


def test_a_code_in_the_outcome_is_named_until_it_is_corrected():
    frame, _ = mailing()
    log = from_dataframe(frame.assign(reward=frame.reward.mask(frame.index % 100 == 7, -999)))
    (doubt,) = compare_with_logger(log[8:100], 1).doubts
    assert "Row 8, column 'reward'" in doubt and "reward of -999" in doubt
    assert doubt in check_health(log).warnings
    assert compare_with_logger(log.with_losses(-frame.reward), 1).verdict == "better"
    assert "loss of 9 " in check_health(log.with_losses(np.minimum(9, abs(log.losses)))).warnings[0]


def test_a_column_that_decides_the_outcome_only_under_the_usual_action_is_honest():
    rng = np.random.default_rng(0)
    x, (actions, p) = rng.normal(size=4000), VERDICTS.draw(np.tile([0.995, 0.005], (4000, 1)), rng)
    log = BanditLog(x, actions, (x > 0) ^ (actions == 1), p)
    assert not assumptions.doubts(log)


def test_two_rare_rows_do_not_convict_a_column():
    rng = np.random.default_rng(0)
    p, losses = np.r_[1e-6, 1e-6, np.full(498, 0.5)], np.r_[0, 1, rng.integers(2, size=498)]
    log = BanditLog(rng.normal(size=500), rng.integers(2, size=500), losses, p)
    assert not [doubt for doubt in assumptions.doubts(log) if "outcome" in doubt]


def test_a_heavy_tail_needs_a_range_and_the_range_is_printed():
    log, first = VERDICTS.baskets(np.random.default_rng(0), (0.5, 2.5))
    assert "heavy tail" in compare_with_logger(log, first).doubts[0]
    assert any("heavy tail" in warning for warning in check_health(log).warnings)
    told = compare_with_logger(log, first, loss_range=(-500, 0))
    assert not told.doubts and "every loss lies from -500 to 0" in str(told)
    assert told.interval[0] < 0 < told.interval[1]
    with pytest.raises(ValueError, match="A reward of 5 is a loss of -5"):
        compare_with_logger(log, first, loss_range=(0, 500))


@pytest.mark.parametrize("kind", ["normal", "poisson", "geometric", "exponential"])
def test_ordinary_losses_have_no_heavy_tail(kind):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        log = thirds(1 / 3, 1000).with_losses(getattr(rng, kind)(0.7, size=1000))
        assert not list(assumptions.extreme_losses(log))


@pytest.mark.slow
@pytest.mark.parametrize("name", VERDICTS.NO_GAIN)
def test_false_verdicts_stay_at_the_stated_rate(name):
    better, worse, _ = VERDICTS.count(VERDICTS.simulate(VERDICTS.NO_GAIN[name], range(2000, 2080)))
    assert max(better, worse) <= binom.ppf(0.995, 80, 0.025)


@pytest.mark.slow
@pytest.mark.parametrize("name", VERDICTS.GAIN)
def test_real_gains_are_found_and_honest_columns_raise_no_alarm(name):
    runs = VERDICTS.simulate(VERDICTS.GAIN[name], range(2000, 2030))
    assert VERDICTS.count(runs)[0] >= 24
    assert not [doubt for run in runs for doubt in run.doubts if "heavy tail" not in doubt]


@pytest.mark.slow
@pytest.mark.parametrize("name", VERDICTS.POWER)
def test_the_verdict_finds_nearly_every_gain_that_a_t_interval_finds(name):
    by_t, by_verdict = VERDICTS.power(VERDICTS.POWER[name], range(2000, 2040))
    assert by_t >= binom.ppf(0.005, 40, 0.95) and by_verdict >= binom.ppf(0.005, 40, 0.85)


def test_the_manual_gives_the_stored_simulations():
    stored = load_result(VERDICTS.STORED)
    assert [*stored["no gain"], *stored["gain"]] == [*VERDICTS.NO_GAIN, *VERDICTS.GAIN]
    table("docs/trusting-a-verdict.md", "| No true difference |", [*stored["no gain"].values()])
    table("docs/trusting-a-verdict.md", "| A true gain |", [*stored["gain"].values()])
    assert [*stored["power"]] == [*VERDICTS.POWER]
    table("docs/trusting-a-verdict.md", "| A/B test |", [*stored["power"].values()])
