"""What lesson 11 says about doubly robust estimates, and who wins where."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells, solved
from panels import on_the_page
from prose import says

from course_utils import BanditLog
from course_utils.estimators import doubly_robust, ips
from course_utils.explorers.better_estimates import explore_errors

START = "delta, rho, k =", "def filled_in", "check(filled_in)"
IPS, CLIP, SMOOTH, SNIPS, DR, SHRINK, OWN = range(7)
slow = pytest.mark.slow


def test_the_ten_patients():
    ten = BanditLog(None, [1] * 3 + [0] * 7, [0, 1] + [0] * 8, [0.5, 0.5, 0.1] + [0.5] * 7)
    says("11", r"$\delta - {}$ | {} | {} | {} |", 0.4, *ten.losses[:3] - 0.4)
    value = doubly_robust(ten, np.tile([0.0, 1.0], (10, 1)), np.full((10, 2), 0.4)).value
    says("11", "is $({} + {} - 4)/10$, so the estimate is {}.", 2 * -0.4, 2 * 0.6, value)


def errors(preset=None, **settings):
    """The mean squared errors on the opening logs, and on five times as many."""
    runs = [explore_errors.data(preset, seed=seed, **settings) for seed in range(5)]
    totals = [run.bias2 + run.variance for run in runs]
    assert totals[0] == pytest.approx(np.mean(runs[0].errors ** 2, axis=1))
    return totals[0], np.mean(totals, axis=0)


@slow
def test_the_explorers_answers():
    for mse in errors():
        assert mse.argmax() == IPS and mse[SNIPS] < mse[DR] < 0.5 * mse[IPS]

    def centred(log, pi):
        return ips(log.with_losses(log.losses - log.losses.mean()), pi).value + log.losses.mean()

    for mse in errors(estimator=centred):
        assert mse[OWN] == pytest.approx(mse[SNIPS], rel=0.25)
    for mse in errors("Long logs"):
        assert mse[CLIP] > mse[SMOOTH] > mse[IPS]
    for mse in errors("Too much cure"):
        assert mse[[CLIP, SMOOTH, SHRINK]].min() > 2 * mse[IPS]
    for mse in errors("Too much cure", clip=20, smoothing=0.01, degree=3):
        assert mse[[CLIP, SMOOTH, SHRINK]].max() < mse[IPS]
    for seed in range(3):
        run = explore_errors.data(estimator=solved("11", "padded"), seed=seed)
        assert run.bias2[OWN] > run.bias2[SMOOTH] and run.variance[OWN] < run.variance[SMOOTH]


def means(contest):
    return {name: np.mean(risks) for name, risks in contest.items()}


@slow
def test_learning_with_each_and_the_clinics_map():
    before = "from course_tools.exercises import check, yours_or_solution"
    lesson = run_cells("11", *START, "def contest(", "in_the_clinic = {}", before=before)
    sensible, warm, misguided = columns = [
        means({name: [run[name] for run in runs] for name in runs[0]}) for runs in lesson["results"]
    ]
    pessimists = "IPS, clipped at 5", "IPS with λ1 = 2"
    for name in *pessimists, "DR with λ1 = 2":
        says("11", "do best, with a risk of about {}.", sensible[name])
    for name in pessimists:
        assert misguided[name] > misguided["IPS"] + 0.03 > misguided["DR"] + 0.03
    assert min(sensible["DR"], sensible["SNIPS"]) > sensible[pessimists[0]] + 0.02
    assert all(column["DR with λ1 = 2"] < min(column.values()) + 0.015 for column in columns)
    assert all(c["the model alone"] > c["DR with λ1 = 2"] + 0.03 for c in (sensible, misguided))

    cells = {place: means(contest) for place, contest in lesson["in_the_clinic"].items()}
    leaders = {place: min(cell, key=cell.get) for place, cell in cells.items()}
    assert list(leaders.values()).count("DR") > len(cells) / 2
    assert sum(cell["DR"] > min(cell.values()) + 0.01 for cell in cells.values()) <= 2
    assert {model for (model, _), leader in leaders.items() if leader == "model"} == {"cubics"}
    assert cells["cubics", "misguided"]["model"] < cells["cubics", "misguided"]["DR"] - 0.02
    for (_, logger), cell in cells.items():
        assert (cell["CRM"] < min(cell.values()) + 0.01) or not logger.endswith(("0.03", "0.1"))


@slow
def test_doubly_robust_loses_when_the_logger_hardly_explores():
    names = "import numpy as np\nfrom course_utils.learners import ModelTheWorld, quietly\n"
    for seeds in "range(6)", "range(12)":  # the lesson's own, and more
        lesson = run_cells("11", "on_digits = {}", before=names, change=("range(6)", seeds))
        warm, cold = lesson["on_digits"].values()
        assert warm["DR"] == pytest.approx(warm["POEM"], abs=0.015)
        assert warm["POEM"] < 0.7 * warm["model"]
        assert cold["POEM"] + 0.02 < cold["DR"] < cold["model"] - 0.15
        assert all(cold[name] > warm[name] + 0.03 for name in warm)


def test_check_yourself():
    biased, plain = 1000 * 0.04**2, 1000 * 0.1**2
    says("11", "are ${} + {}/n$ and ${}/n$", 0.03**2, biased, plain)
    says("11", "equal at about {} rows", (plain - biased) / 0.03**2, within=50)


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "padded": [
            (
                "pi / (log.propensities + smoothing)",
                "(pi / log.propensities + smoothing)",
                "brackets",
            ),
            (")) + 1", "))", "Add the 1 back"),
            ("smoothing", "gamma", "keep the argument `smoothing`"),
        ],
        "filled_in": [("+=", "=", "in its place"), (" / log.propensities", "", "divided by p")],
    }
    assert_hints("11", mistakes)
    assert_mutants_refused("11")


@slow
def test_right_answers_in_other_words_run_through_the_lesson():
    padded = """def padded(rows, target, smoothing=0.1):
    total = 0
    for loss, p, pi in zip(rows.losses, rows.propensities, target):
        total += (loss - 1) * pi / (p + smoothing)
    return total / len(rows) + 1"""
    filled_in = """def filled_in(rows, guesses):
    table = guesses.tolist()
    for row, y, loss, p in zip(table, rows.actions, rows.losses, rows.propensities):
        row[y] += (loss - row[y]) / p
    return table"""
    assert_also_right("11", {"padded": [padded], "filled_in": [filled_in]})


@pytest.mark.slow
def test_the_questions_can_be_answered_on_the_site():
    on_the_page("11", 'controls=["n"]', n=[500, 5000])
    on_the_page("11", "estimator=", smoothing=[0.003, 0.01, 0.3])
