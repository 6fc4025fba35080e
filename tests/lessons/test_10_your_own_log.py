"""What lesson 10 says, over many simulated logs."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lesson_code import code_cell, run_cells, sources
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils import POEM, BanditLog
from course_utils.comparison import compare_with_logger
from course_utils.explorers.safe_to_deploy import explore_deployment
from course_utils.formats import from_dataframe
from course_utils.health import check_health
from course_utils.learners import quietly
from course_utils.plots.own_log import plot_health
from course_utils.worlds import shop

SHOP = shop.Shop()
OPENING = explore_deployment.settings()["seed"]
EXAMPLE = 2  # the seed of the file that stands in for the student's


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


def test_the_trap():
    cells = "visits = read_log", "always_first =", "def judge("
    lesson = run_cells("10", *cells)
    rates, logger, rival, runs = (lesson[x] for x in ("click_rates", "logger", "rival", "runs"))
    says("10", "on only one visit in {}.", 1 / logger[2])
    says("10", "Its click rate is {} and the logger's is {}", rival @ rates, logger @ rates)
    assert 1 / 3 < (1 - logger[2]) ** 2000 < 0.4
    blind = [run for run in runs if run.ips.mean_weight < 0.75]  # never shown the useless item
    assert np.mean([run.snips.interval[1] < run.logger_risk for run in blind]) > 0.6
    tail = (1 - runs[0].level) / 2
    says("10", "A {} interval should call it better on at most {}", runs[0].level, tail)
    assert np.mean([run.verdict == "better" for run in runs]) <= tail
    best = [lesson["judge"]([0.0, 1.0, 0.0], seed).verdict for seed in range(100, 120)]
    assert best.count("better") > 13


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
    with quietly():
        assert own_file(**names)["result"].verdict == "this log cannot tell"
    assert "Why: The outcome can be read off column 'amount'" in capsys.readouterr().out
    lesson = own_file(**names, context=["age"], loss_range=(-1, 0))
    assert lesson["result"].verdict == "better"
    decisions = lesson["my_log"].decide(lesson["my_policy"], [{"age": 25}, {"age": 70}])
    assert decisions.tolist() == ["short", "long"]


@pytest.mark.slow
def test_the_example_file_is_typical_and_the_call_for_tomorrow_works():
    @cache
    def judged(seed):
        train, held_out = from_dataframe(shop.make_table(12_000, seed)).split(0.5)
        with quietly():
            return compare_with_logger(held_out, POEM().fit(train))

    lesson = run_cells("10", "visits = read_log", "always_first =", "example_file =", "FILE =")
    assert lesson["result"].interval == pytest.approx(judged(EXAMPLE).interval, abs=0.005)
    assert_typical(lambda seed: judged(seed).interval[1], EXAMPLE, 12)
    assert sum(judged(seed).verdict == "better" for seed in range(12)) >= 10
    (warning,) = check_health(lesson["my_log"]).warnings
    assert warning.startswith("Poor overlap")
    (call,) = re.findall(r"`(my_log\.decide\(.+?\))`", "".join(sources("10", "markdown")))
    assert eval(call, lesson).tolist() == ["coat"]


def test_check_yourself():
    says(
        "10",
        "About {}. A margin that is {} times smaller takes {} times",
        20_000 * 4**2,
        0.4 / 0.1,
        4**2,
    )


@pytest.mark.parametrize("certain", [9, 10])
def test_a_logger_is_called_deterministic_from_one_certain_row_in_a_hundred(certain):
    log = BanditLog(None, [0, 1] * 500, [0, 1] * 500, [1] * certain + [0.5] * (1000 - certain))
    warned = any("deterministic" in warning for warning in check_health(log).warnings)
    assert warned == (certain == 10)
