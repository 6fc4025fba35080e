"""What lesson 10 says, over many simulated logs."""

import re
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import code_cell, run_cells, sources
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils import BanditLog, ModelTheWorld, improve
from course_utils.comparison import compare_with_logger
from course_utils.estimators import ips
from course_utils.explorers.safe_to_deploy import explore_deployment
from course_utils.formats import from_dataframe
from course_utils.health import check_health
from course_utils.learners import quietly
from course_utils.plots.own_log import plot_health, plot_intervals
from course_utils.worlds import shop

SHOP = shop.Shop()
OPENING = explore_deployment.settings()["seed"]
TRIAL = 0  # the seed of the A/B test
EXAMPLE = 1  # the seed of the file that stands in for the student's


@cache
def explored(preset=None, seed=OPENING, **settings):
    return explore_deployment.data(preset, seed=seed, **settings)


def width(run):
    return np.ptp(run.comparison.interval)


def test_the_six_visits():
    visits = run_cells("10", "visits = read_log")["visits"]
    rho = np.array([1, 0, 1, 0, 1, 1]) / visits.propensities
    d = (rho - 1) * visits.losses
    rows = np.column_stack([visits.losses, visits.propensities, rho, d])
    table("10", "| Weather |", [*rows[:4], *rows[4:, :2]])
    says("10", "The weights are {} and {}, and both terms are {}", *rho[4:], abs(d[4:]).max())
    says("10", "six terms is {}, so", d.mean())


def test_the_shop_is_logged_as_its_truth_says():
    risk = SHOP.risk(SHOP.logger) - 1
    assert shop.make_log(100_000, 0).losses.mean() == pytest.approx(risk, abs=0.004)


def test_the_unfair_coin_fails_the_health_check_and_is_marked():
    log = BanditLog(None, [0] * 90 + [1] * 10, [0] * 100, [0.5] * 100)
    (marks,) = (x for x in plot_health(log).figure.axes[1].lines if x.get_label() == "does not")
    assert marks.get_ydata() == pytest.approx([1.8, 0.2])
    assert any("do not match" in warning for warning in check_health(log).warnings)


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log():
    def result(seed):
        reckless, restrained = explored(None, seed), explored("Restrained", seed)
        limits = reckless.comparison.interval[1], restrained.comparison.interval[1]
        return reckless.risk, reckless.training.value / reckless.risk, *limits

    assert_typical(result, OPENING, 40)


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [[OPENING], range(40)], ids=["opening", "many"])
def test_the_presets(seeds):
    reckless, restrained, bold = (
        [explored(preset, seed) for seed in seeds]
        for preset in (None, "Restrained", "More rows, bolder")
    )

    def risk(runs):
        return np.mean([run.risk for run in runs])

    def proved(runs):
        return np.mean([run.comparison.verdict == "better" for run in runs])

    boast = np.median([run.training.value / run.risk for run in reckless])
    says("10", "claims about {} times its true click rate", boast)
    held_out = np.mean([run.comparison.ips.value for run in reckless])
    assert abs(held_out - risk(reckless)) < 0.25 * abs(risk(reckless))
    assert risk(restrained) == pytest.approx(risk(reckless), abs=0.01)
    assert np.mean([*map(width, restrained)]) < np.mean([*map(width, reckless)]) / 3
    assert risk(bold) < risk(restrained) - 0.015 < SHOP.risk(SHOP.greedy_logger) - 1 - 0.02
    assert proved(reckless) <= 0.15 and proved(bold) >= 0.9
    assert len(seeds) == 1 or 0.35 < proved(restrained) < 0.65


@pytest.mark.slow
def test_a_large_l2_penalty_leaves_nothing_to_prove():
    on_the_page("10", 'controls=["l2_penalty"]', l2_penalty=[0, 1])
    for seed in (OPENING, *range(4)):
        timid = explored(None, seed, l2_penalty=1.0)
        assert timid.risk == pytest.approx(timid.logger_risk, abs=0.005)
        assert width(timid) < 0.02 and timid.comparison.verdict == "this log cannot tell"


def run(*snippets):
    """The variables of these cells, which follow the A/B test. Their pictures have two logs."""
    opening = "visits = read_log", "choices = np.array", "def toss("
    drawing = "from course_utils.plots.own_log import plot_intervals"
    return run_cells("10", *opening, *snippets, before=drawing, change=("range(20)", "range(2)"))


def share(runs, *verdicts):
    return np.mean([run.verdict in verdicts for run in runs])


def test_the_cautious_interval_of_the_six_visits_is_the_wider():
    lesson = run_cells("10", "visits = read_log", "choices = np.array")
    assert np.ptp(lesson["comparison"].interval) > 2 * lesson["margin"]
    assert lesson["comparison"].verdict == "this log cannot tell"


@pytest.mark.slow
def test_the_ab_test_is_typical():
    lesson = run()

    @cache
    def judged(seed):
        rows = lesson["toss"](np.tile([0.36, 0.30], (4000, 1)), np.random.default_rng(seed))
        return compare_with_logger(BanditLog(None, *rows, 0.5), 0, baseline=1)

    assert judged(TRIAL) == compare_with_logger(lesson["trial"], 0, baseline=1)
    assert_typical(lambda seed: judged(seed).interval[1], TRIAL)
    assert share(map(judged, range(100)), "better") > 0.9
    says("10", "gave a margin of about {}.", np.ptp(judged(TRIAL).interval) / 2)


# A claim holds on the 20 logs in its picture, and on many others.
pictured_and_fresh = pytest.mark.parametrize(
    "seeds", [range(20), range(20, 120)], ids=["pictured", "fresh"]
)


@pytest.mark.slow
@pictured_and_fresh
def test_seen(seeds):
    naive, careful = zip(*map(run("def judge_noise(")["judge_noise"], seeds), strict=True)
    assert share(naive, "better") > 0.9 and share(careful, "better", "worse") <= 0.075


def test_a_policy_gets_no_verdict_from_its_training_rows():
    rng = np.random.default_rng(0)
    log = BanditLog(rng.normal(size=(500, 30)), *rng.integers(2, size=(2, 500)), 0.5)
    with quietly():
        policy = ModelTheWorld().fit(log)
    assert compare_with_logger(log, policy).verdict == "this log cannot tell"


@pytest.mark.slow
@pictured_and_fresh
def test_who(seeds):
    lesson = run("def judge_users(")
    naive, careful = (
        [lesson["judge_users"](seed, units) for seed in seeds] for units in (None, lesson["users"])
    )
    wrong = share(naive, "better", "worse")
    says("10", "about {} of such logs get a wrong verdict", wrong, within=0.1)
    says("10", "a {} interval allows {}.", naive[0].level, 1 - naive[0].level)
    assert share(careful, "better", "worse") <= 0.05
    assert all(np.ptp(a.interval) < np.ptp(b.interval) for a, b in zip(naive, careful, strict=True))


@pytest.mark.slow
@pictured_and_fresh
def test_when(seeds):
    lesson = run("def judge_days(")
    naive, careful = (
        [lesson["judge_days"](seed, times) for seed in seeds] for times in (None, lesson["days"])
    )
    assert share(naive, "better") > 0.9 and share(careful, "better") == 0
    assert share(careful, "worse") > 0.9 and lesson["today"] > 0


def test_only_the_error_by_user_is_the_spread_between_logs():
    lesson = run("def judge_users(", "def error_by_user(", "check(error_by_user)", "error = yours")
    terms, users = lesson["terms"], lesson["users"]
    spread = np.std([d.mean() for d in terms])
    assert np.mean([lesson["error"](d, users) for d in terms]) == pytest.approx(spread, rel=0.1)
    assert np.mean([d.std() for d in terms]) / len(users) ** 0.5 < spread / 2


def test_a_wrong_verdict_is_one_on_the_other_side_of_zero_from_the_truth():
    runs = {"All": [SimpleNamespace(interval=ends) for ends in [(-2, -1), (-1, 1), (1, 2), (1, 3)]]}
    titles = [plot_intervals("", runs, truth).figure.axes[0].get_title() for truth in (-1, 0, 1)]
    assert titles == [f"All: {wrong} of 4 wrong" for wrong in (2, 3, 1)]


def test_the_checks():
    by_user = [
        ("np.bincount(users, weights=d - d.mean())", "d - d.mean()", "each row as a user"),
        (" - d.mean()", "", "Subtract the mean"),
        ("len(d)", "len(totals)", "the number of rows"),
        (")) / len(d)", ") / len(d))", "square root first"),
    ]
    needed = [
        (" ** 2", "", "square the ratio"),
        ("margin / wanted", "wanted / margin", "upside down"),
        ("** 2", "** 2 - n", "all the rows"),
    ]
    assert_hints("10", {"error_by_user": by_user, "rows_needed": needed})
    assert_mutants_refused("10")


@pytest.mark.slow
def test_other_right_answers():
    by_loop = """def error_by_user(terms, who):
        totals = [sum(terms[who == user] - terms.mean()) for user in set(who)]
        return sum(total**2 for total in totals) ** 0.5 / len(terms)"""
    whole = "def rows_needed(rows, a, b): return round(rows * a**2 / b**2)"
    assert_also_right("10", {"error_by_user": [by_loop], "rows_needed": [whole]})


def own_file(**edits):
    """Run the cell for a student's file, with these edits, as the first cell of a new kernel."""
    source = code_cell("10", "FILE =")
    for name, value in edits.items():
        source = re.sub(rf'\b{name}( ?= ?)(""|None)', rf"{name}\1{value!r}", source, count=1)
    exec(source, variables := {})
    return variables


def test_the_students_own_columns_and_the_advice_to_leave_one_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    age, letter = rng.integers(18, 80, 1200), rng.choice(["long", "short"], 1200)
    gave = 1 * (rng.random(1200) < np.where((age > 50) == (letter == "long"), 0.5, 0.1))
    columns = {"age": age, "letter": letter, "gave": gave, "amount": 20 * gave, "p": 0.5}
    pd.DataFrame(columns).to_csv("mine.csv", index=False)
    names = {"FILE": "mine.csv", "action": "letter", "reward": "gave", "propensity": "p"}
    assert own_file(**names)["result"].policy is None
    printed = capsys.readouterr().out
    assert "'amount'" in printed and "The policy's choices" not in printed
    result = own_file(**names, context=["age"])["result"]
    assert result.verdict == "better" and "The policy's choices" in capsys.readouterr().out
    assert result.policy.decide([{"age": 25}, {"age": 70}]).tolist() == ["short", "long"]


@pytest.mark.slow
def test_the_example_is_read_in_a_new_kernel_and_is_typical():
    @cache
    def improved(seed):
        return improve(from_dataframe(shop.make_table(12_000, seed)), progress=False)

    lesson = own_file()
    interval = lesson["result"].comparison.interval
    assert interval == pytest.approx(improved(EXAMPLE).comparison.interval, abs=0.005)
    assert_typical(lambda seed: improved(seed).comparison.interval[1], EXAMPLE, 12)
    assert share(map(improved, range(12)), "better") > 0.8
    (warning,) = lesson["result"].health.warnings
    assert warning.startswith("Poor overlap")
    (call,) = re.findall(r"`(result\.policy\.decide\(.+?\))`", "".join(sources("10", "markdown")))
    assert eval(call, lesson).tolist() == ["coat"]


def test_rows_exported_twice():
    losses = np.random.default_rng(0).random(500)
    once, twice, paired = (
        ips(BanditLog(None, 0 * rows, losses[rows], 0.5, units=units), np.full(len(rows), 0.5))
        for copies in [np.repeat(np.arange(500), 2)]
        for rows, units in [(copies[::2], None), (copies, None), (copies, copies)]
    )
    says("10", "shrinks by a factor of {}, although", once.std_error / twice.std_error)
    assert paired.std_error == pytest.approx(once.std_error, rel=0.01)


@pytest.mark.parametrize("certain", [9, 10])
def test_a_logger_is_called_deterministic_from_one_certain_row_in_a_hundred(certain):
    log = BanditLog(None, [0, 1] * 500, [0, 1] * 500, [1] * certain + [0.5] * (1000 - certain))
    warned = any("deterministic" in warning for warning in check_health(log).warnings)
    assert warned == (certain == 10)
