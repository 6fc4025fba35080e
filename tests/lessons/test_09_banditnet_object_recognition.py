"""Lesson 09's claims, on the stored runs and on many logs of the digits."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import exercises, run_cells
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils import BanditNet
from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import greedy_loss, make_log, train_logger
from course_utils.explorers.banditnet_object_recognition import explore_digits
from course_utils.objectives import Objective
from course_utils.plots.banditnet_study import PUBLISHED
from course_utils.policies import NetworkPolicy
from course_utils.results import load_result

OPENING, SEEDS = explore_digits.settings()["seed"], range(100, 106)
BEFORE = "\n".join(solution for _, solution in exercises("09").values()) + (
    "\nfrom course_tools.exercises import yours_or_solution"
    "\nfrom course_utils.datasets import load_dataset"
)


def error(seed, **settings):
    return explore_digits.data(seed=seed, **settings).errors["BanditNet"]


def test_four_rows_by_hand():
    rows = np.array([[1, 0.3, 0.3], [0, 0.5, 0.25], [0, 0.1, 0.2], [1, 0.4, 0.2]])
    delta, rho = rows[:, 0], rows[:, 2] / rows[:, 1]
    pulls = [(b - delta) * rho for b in (0, 0.8)]
    table("09", "| The picture shows |", np.column_stack([rows, rho, *pulls]))


def test_the_lessons_backpropagation_is_the_courses():
    lesson, rng = run_cells("09", "def gradients(", before=BEFORE), np.random.default_rng(1)
    log, W = lesson["log"], (rng.normal(0, 0.2, (64, 32)), rng.normal(0, 0.2, (32, 10)))

    def as_vector(first, second):  # the course's layers have constants too
        return np.concatenate([first, np.zeros(32), second, np.zeros(10)], axis=None)

    network, w = NetworkPolicy(log, (32,)), as_vector(*W)
    log_prob, pull_back = network.forward(w, network.batch(log))
    theirs = pull_back(Objective(translation=0.8)(log_prob, log.losses, log.propensities)[1])
    assert as_vector(*lesson["gradients"](*W, log, 0.8)) == pytest.approx(theirs * (w != 0))


def test_the_headline_run():
    run = load_result("banditnet-cifar10-resnet20")
    errors, budget = run["test_error"], run["budget"]
    assert (budget["network"], budget["start"], budget["passes"]) == ("resnet20", "zero", 5)
    says("09", "BanditNet errs on {} of the test photographs", errors["banditnet"])
    words = "The greedy logger errs on {}, and the supervised network on {}"
    says("09", words, errors["logger"], errors["supervised"])
    assert PUBLISHED[1] < errors["banditnet"] < (errors["logger"] + errors["supervised"]) / 2
    counts = [run["pictures"][kind]["count"] for kind in ("fixed", "broken")]
    says("09", "corrects {} of the logger's mistakes, and makes {} new", *counts)


def test_the_stored_curves():
    runs = [load_result(f"banditnet-cifar10{seed}") for seed in ("", "-seed1", "-seed2")]

    def column(curve, key):
        return np.array([[row[key] for row in run[curve]] for run in runs])

    logger = np.array([[run["test_error"]["logger"]] for run in runs])
    by_b, by_size = column("by_translation", "test_error"), column("by_log_size", "test_error")
    grid = column("by_translation", "translation")[0]
    (best,) = set(grid[by_b.argmin(axis=1)])
    says("09", "from {} to {}, and the best is {}.", grid[1], grid[-1], best)
    says("09", "With no translation the error is {},", by_b[:, 0].mean())
    assert column("by_translation", "mean_weight")[:, 0].min() > 0.9
    sizes = column("by_log_size", "rows")[0]
    says("09", "with {} rows it is worse than the greedy logger. With {} rows", *sizes[:2])
    for errors in by_b, by_size:
        assert (errors[:, :1] > logger).all() and (errors[:, 1:] < logger).all()
    assert (np.diff(by_size) < 0).all()
    for run in runs:
        errors = run["test_error"]
        assert run["by_variant"]["paper"]["test_error"] > errors["logger"]
        assert errors["model_the_world"] == pytest.approx(errors["banditnet"], abs=0.01)


@pytest.mark.slow
def test_a_longer_log_makes_up_for_a_poorer_logger():
    lesson = run_cells("09", "def gradients(", "def errors_for", before=BEFORE)
    poor, middling, good = np.mean([*lesson["errors"].values()], axis=1)
    says("09", "The poorest logger errs on {} of", poor[0])
    says("09", "learns to err on only {}.", poor[-1], within=0.003)
    assert poor[1] > middling[1] > good[1] and middling[-1] < middling[0] / 3
    assert good[-1] == pytest.approx(good[0], abs=0.03)


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log():
    def result(seed):
        logger, usual, _ = explore_digits.data(seed=seed).errors.values()
        # At T = 0.1 rounding moves an error across a quartile, so the next test compares means.
        return logger - usual, usual, error(seed, n_examples=10, temperature=1)

    assert_typical(result, OPENING, count=20)


@pytest.mark.parametrize("seeds", [[OPENING], pytest.param(SEEDS, marks=pytest.mark.slow)])
def test_a_longer_log_does_not_make_up_for_a_logger_that_does_not_explore(seeds):
    for n in 3000, 10_000:
        errors = [error(seed, n_examples=10, temperature=0.1, n=n) for seed in seeds]
        # One log's error moves by up to 3 points with the processor's rounding.
        says("09", "its error rises to about {},", np.mean(errors), within=0.05)


@pytest.mark.slow
def test_the_gaps_are_at_the_digits_with_no_right_tags():
    lesson = run_cells("09", "def gradients(", "for temperature in", before=BEFORE)
    right = np.diag(explore_digits.data(n_examples=10, temperature=0.1).answers)
    assert list(right < 0.5) == list(lesson["counts"] == 0) and min(right) < 0.5
    on_the_page("09", '["temperature", "n"]', temperature=[0.1, 1], n=[3000, 10_000])
    on_the_page("09", "explore_stored_runs(", translation=[0, 0.4, 0.9, 1.1])


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_the_defaults_survive_a_sharp_logger(solver):
    X, y, *test = load_dataset("digits")[:4]
    logger = train_logger(X, y, 40, temperature=0.25, random_state=1)
    net = BanditNet(solver=solver).fit(make_log(X, y, logger))
    assert greedy_loss(net, *test) < greedy_loss(logger, *test) - 0.05


def test_the_checks():
    mistakes = {
        "pulls": [("b - losses", "losses - b", "sign"), (" / propensities", "", "divided by")],
        "count_right_tags": [("== 0", "== 1", "wrong tags"), (", minlength=n_tags", "", "of 0")],
    }
    assert_hints("09", mistakes)
    assert_mutants_refused("09")


@pytest.mark.slow
def test_other_right_answers():
    pulls = "def pulls(d, q, p, c): return [(c - d[i]) * (q[i] / p[i]) for i in range(len(d))]"
    count = "def count_right_tags(y, d, k): return [sum((y == j) & (d == 0)) for j in range(k)]"
    assert_also_right("09", {"pulls": [pulls], "count_right_tags": [count]})
