"""What "A real log" says about the Open Bandit sample."""

import json

import numpy as np
import pytest
from lesson_code import NOTEBOOKS, run_cells
from prose import says

from course_tools.cli import main
from course_tools.rebuild import execute
from course_utils.health import check_health
from course_utils.plots.own_log import plot_health, plot_stored_health
from course_utils.results import load_result
from course_utils.results.open_bandit import Findings, load_findings, propensity_histogram
from course_utils.worlds import shop

PAGE, STORED = "a_real_log", load_findings()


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
    says(PAGE, "slots on a page from {} items", health.n_actions)
    says(PAGE, "we have {} rows of each", health.n)
    says(PAGE, "rows are worth about {} equally weighted", health.effective_sample_size)
    says(PAGE, "just {} of the {} rows have a click", -health.mean_loss * health.n, health.n)
    assert [words.split(":")[0] for words in health.warnings] == ["Poor overlap", "Little signal"]
    assert 1000 < edges[:-1][counts > 0].max() / health.min_propensity < 10_000
    low, high = health.mean_weight_intervals.T
    top = plot_stored_health(STORED).figure.axes[1].get_ylim()[1]
    assert low.max() < 1 < top < high.min()  # every bar crosses the line, and runs off the top


def test_the_real_samples_two_logs_agree_loosely():
    measured, by_ips, n = STORED.measured, STORED.by_ips, STORED.health.n
    says(PAGE, "IPS says {} and the measurement says {}", -by_ips.value, -measured.value)
    says(PAGE, "it rests on {} clicks", -measured.value * n)
    error = np.hypot(by_ips.std_error, measured.std_error)
    z = (by_ips.value - measured.value) / error
    says(PAGE, "the gap is {} standard errors", z)
    rows = n * (1.96 * error / (0.1 * measured.value)) ** 2
    says(PAGE, "takes about {} in each log", round(rows, -4))


def test_the_real_sample_cannot_tell():
    decision = STORED.decision
    low, high = decision.interval
    assert decision.verdict == "this log cannot tell" and -low > 10 * high
    for estimate in (decision.ips, decision.snips, decision.doubly_robust):
        assert estimate.interval[0] < decision.logger_risk < estimate.interval[1]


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
    lesson = run_cells(PAGE, "load_findings()", "rows_needed =", "half = health.n")
    assert lesson["stored"] is None and str(lesson["health"]) == str(STORED.health)
    for name in ("measured", "by_ips", "by_snips"):
        assert lesson[name].interval == pytest.approx(getattr(STORED, name).interval)
    assert lesson["decision"].interval == pytest.approx(STORED.decision.interval, rel=0.01)


@pytest.mark.slow
def test_without_the_data_the_lesson_is_whole_and_says_what_is_stored(no_data):
    cells = [
        cell
        for cell in execute(NOTEBOOKS[PAGE]).cells
        if "real-data" in cell.metadata.get("tags", [])
    ]
    shown = [json.dumps(cell.outputs) for cell in cells]
    assert ["stored result" in outputs.lower() for outputs in shown] == [True] * 4
    assert ["image/png" in outputs for outputs in shown] == [False, True, True, False]
    assert not list(no_data.rglob("*.csv*"))
