"""What lesson 10 says, on the real sample and over many simulated logs."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lesson_code import LESSONS, code_cell, run_cells, sources
from prose import says
from scipy.stats import norm
from typical import assert_typical

from course_tools.cli import main
from course_tools.rebuild import execute
from course_utils import POEM, BanditLog
from course_utils.comparison import compare_with_logger
from course_utils.estimators import doubly_robust, ips
from course_utils.explorers.safe_to_deploy import explore_deployment
from course_utils.formats import from_dataframe
from course_utils.health import check_health
from course_utils.learners import quietly
from course_utils.plots.own_log import plot_health, plot_stored_health
from course_utils.results import load_result
from course_utils.results.open_bandit import Findings, load_findings, propensity_histogram
from course_utils.worlds import shop

SHOP = shop.Shop()
OPENING = explore_deployment.settings()["seed"]
EXAMPLE = 2  # the seed of the file that stands in for the student's
STORED = load_findings()


@cache
def explored(preset=None, seed=OPENING, **settings):
    return explore_deployment.data(preset, seed=seed, **settings)


def width(run):
    return np.ptp(run.comparison.interval)


def test_the_six_visits():
    lesson = run_cells("10", "visits = read_log", "sunny =")
    visits, pi, rho, terms = (lesson[name] for name in ("visits", "pi", "rho", "terms"))
    guesses = (pi * lesson["model"]).sum(axis=1)
    rows = np.column_stack([visits.losses, visits.propensities, rho, guesses, terms])
    says("10", "| sun | hat | {} | {} | {} | {} | 2 × (−1 + 0.4) | {} |", *rows[0])
    says("10", "| sun | coat | {} | {} | {} | {} | 0 | {} |", *rows[1])
    says("10", "| rain | coat | {} | {} | {} | {} | 1.25 × (−1 + 0.6) | {} |", *rows[2])
    says("10", "| rain | hat | {} | {} | {} | {} | 0 | {} |", *rows[3])
    says("10", "| 0 | {} | ? | ? | ? | ? | | rain | coat | 0 | {} | ?", *visits.propensities[4:])
    says("10", "and {} for the two mismatches", lesson["model"].max())

    zeros, ones = (doubly_robust(visits, pi, np.full((6, 2), b)).value for b in (0.0, -1.0))
    says("10", "With zeros you get {}, which is plain IPS", zeros)
    says("10", "With a constant $b = -1$ you get {}", ones)
    assert zeros == pytest.approx(ips(visits, pi).value)
    assert ones == pytest.approx(-1 + ips(visits.with_losses(visits.losses + 1), pi).value)


def test_the_shop_is_logged_as_its_truth_says():
    risk = SHOP.risk(SHOP.logger) - 1
    assert shop.make_log(100_000, 0).losses.mean() == pytest.approx(risk, abs=0.004)


def test_the_unfair_coin_fails_the_health_check_and_is_marked():
    log = BanditLog(None, [0] * 90 + [1] * 10, [0] * 100, [0.5] * 100)
    (marks,) = (x for x in plot_health(log).figure.axes[1].lines if x.get_label() == "does not")
    says("10", "/p$ are {} and {}, and averaging", *marks.get_ydata())


def test_the_stored_health_plot_is_the_live_one_with_a_heading():
    log = shop.make_log(500, 0)
    findings = Findings(check_health(log), propensity_histogram(log), None, None, None, None)
    live, stored = plot_health(log).figure, plot_stored_health(findings).figure
    assert "Stored" in stored.get_suptitle() and not live.get_suptitle()
    for figure in (live, stored):
        assert sum(bar.get_height() for bar in figure.axes[0].patches) == 500
        assert figure.axes[1].lines[1].get_ydata() == pytest.approx(findings.health.mean_weights)


def test_the_real_samples_health():
    health, (counts, edges) = STORED.health, STORED.histogram
    says("10", "slots on a page from {} items", health.n_actions)
    says("10", "we have {} rows of each", health.n)
    says("10", "rows are worth about {} equal ones", health.effective_sample_size)
    says("10", "just {} of the {} have a click", -health.mean_loss * health.n, health.n)
    assert [words.split(":")[0] for words in health.warnings] == ["Poor overlap", "Little signal"]
    assert 1000 < edges[:-1][counts > 0].max() / health.min_propensity < 10_000
    low, high = health.mean_weight_intervals.T
    top = plot_stored_health(STORED).figure.axes[1].get_ylim()[1]
    assert low.max() < 1 < top < high.min()  # every bar crosses the line, and runs off the top


def test_the_real_samples_two_logs_agree_loosely():
    measured, by_ips, n = STORED.measured, STORED.by_ips, STORED.health.n
    says("10", "IPS says {} and the measurement says {}", -by_ips.value, -measured.value)
    assert 1 - by_ips.value / measured.value == pytest.approx(1 / 3, abs=0.03)
    assert 0 < by_ips.interval[0] - measured.value < 0.2 * by_ips.std_error  # "just short"
    says("10", "it rests on {} clicks", -measured.value * n)
    error = np.hypot(by_ips.std_error, measured.std_error)
    z = (by_ips.value - measured.value) / error
    says("10", "the gap is {} standard errors", z)
    says("10", "that large about one time in {}.", 1 / (2 * norm.sf(z)))
    rows = n * (1.96 * error / (0.1 * measured.value)) ** 2
    says("10", "here about {} in each log", round(rows, -4))


def test_the_real_sample_cannot_tell():
    decision = STORED.decision
    low, high = decision.interval
    assert decision.verdict == "this log cannot tell" and -low > 10 * high
    assert 24 <= -decision.logger_risk * STORED.health.n / 2 <= 60  # "a few dozen clicks"
    for estimate in (decision.ips, decision.snips, decision.doubly_robust):
        assert abs(estimate.value - decision.logger_risk) < 0.005


@pytest.mark.slow
def test_the_stored_results_are_those_of_the_real_sample(real_data, tmp_path):
    real_data("obd")
    assert main(["reproduce", "obd", "--output", str(tmp_path / "fresh.json")]) == 0
    stored, fresh = load_result("open_bandit_sample"), load_result(tmp_path / "fresh.json")

    def within(tolerance, part):
        """`part`, with each of its floats made approximate."""
        return json.loads(
            json.dumps(part), parse_float=lambda x: pytest.approx(float(x), rel=tolerance)
        )

    assert fresh.pop("decision") == within(0.01, stored.pop("decision"))  # this part is trained
    assert fresh == within(1e-6, stored)


@pytest.mark.slow
def test_the_lesson_computes_what_is_stored(real_data):
    real_data("obd")
    cells = "visits = read_log", "sunny =", "load_findings()", "rows_needed =", "always_first ="
    lesson = run_cells("10", *cells, "half = health.n")
    assert lesson["stored"] is None and str(lesson["health"]) == str(STORED.health)
    for name in ("measured", "by_ips", "by_snips"):
        assert lesson[name].interval == pytest.approx(getattr(STORED, name).interval)
    assert lesson["decision"].interval == pytest.approx(STORED.decision.interval, rel=0.01)


@pytest.mark.slow
def test_without_the_data_the_lesson_is_whole_and_says_what_is_stored(no_data):
    cells = [
        cell
        for cell in execute(LESSONS["10"]).cells
        if "real-data" in cell.metadata.get("tags", [])
    ]
    shown = [json.dumps(cell.outputs) for cell in cells]
    assert ["stored result" in outputs.lower() for outputs in shown] == [True] * 4
    assert ["image/png" in outputs for outputs in shown] == [False, True, True, False]
    assert not list(no_data.rglob("*.csv*"))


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
    if len(seeds) > 1:
        assert 0.35 < proved(restrained) < 0.65
    else:
        assert 0 < restrained[0].comparison.interval[1] < 0.01  # it "just misses"


def test_a_large_l2_penalty_leaves_nothing_to_prove():
    for seed in (OPENING, *range(4)):
        timid = explored(None, seed, l2_penalty=1.0)
        assert timid.risk == pytest.approx(timid.logger_risk, abs=0.005)
        assert width(timid) < 0.02 and timid.comparison.verdict == "this log cannot tell"


def test_the_trap():
    cells = "visits = read_log", "always_first =", "def judge("
    lesson = run_cells("10", *cells)
    rates, logger, rival, runs = (lesson[x] for x in ("click_rates", "logger", "rival", "runs"))
    says("10", "on one in {}, for a click rate of {}", 1 / logger[2], logger @ rates)
    says("10", "equally often, for {}", rival @ rates)
    assert 1 / 3 < (1 - logger[2]) ** 2000 < 0.4
    blind = [run for run in runs if run.ips.mean_weight < 0.75]  # never shown the useless item
    says("10", "A mean weight near {} gives", np.mean([run.ips.mean_weight for run in blind]))
    assert np.mean([run.snips.interval[1] < run.logger_risk for run in blind]) > 0.6
    tail = (1 - runs[0].level) / 2
    says("10", "so a {} interval should call it better on at most {}", runs[0].level, tail)
    assert np.mean([run.verdict == "better" for run in runs]) <= tail
    assert max(run.interval[0] for run in runs[:40]) < -0.12  # off the bottom of the picture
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
    says("10", "About {}: a margin {} times smaller takes {} times", 20_000 * 4**2, 0.4 / 0.1, 4**2)


@pytest.mark.parametrize("certain", [9, 10])
def test_a_logger_is_called_deterministic_from_one_certain_row_in_a_hundred(certain):
    log = BanditLog(None, [0, 1] * 500, [0, 1] * 500, [1] * certain + [0.5] * (1000 - certain))
    warned = any("deterministic" in warning for warning in check_health(log).warnings)
    assert warned == (certain == 10)
