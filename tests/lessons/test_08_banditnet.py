"""Lesson 08's claims, on the logs that it shows and on others, and its pencil answers."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells, solved
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils import BanditLog
from course_utils.datasets import load_dataset, make_log, train_logger
from course_utils.estimators import ips, snips
from course_utils.explorers.banditnet import explore_translation
from course_utils.learners import train_banditnet

OPENING, SEEDS = explore_translation.settings()["seed"], range(100, 104)
FIVE = BanditLog(None, [0] * 5, [0, 0, 1, 1, 1], [0.5, 0.5, 0.5, 0.2, 0.2])
PI = np.array([[1, 1, 0.25, 0.05, 0.05], [0.05, 0.05, 0.05, 0.02, 0.02], [1, 1, 1, 1, 1]])
opening_and_many = pytest.mark.parametrize(
    "seeds", [[OPENING], pytest.param(SEEDS, marks=pytest.mark.slow)], ids=["opening", "many"]
)


def explored(seeds, **settings):
    """Means of the logger's error, the two networks' errors, and their mean weights."""
    runs = [explore_translation.data(seed=seed, **settings) for seed in seeds]
    rows = [(a.logger_error, a.error, b.error, a.weights.mean(), b.weights.mean()) for a, b in runs]
    return np.mean(rows, axis=0)


@pytest.fixture(scope="module")
def lesson():
    before = "import numpy as np\nfrom course_utils.estimators import snips\n"
    before += "from course_tools.exercises import yours_or_solution\n"
    before += "def minibatch_snips(losses, rho, size): return ..."
    cells = "def logger_and_log", "def translated_ips", "def three_errors", "def short_log_errors"
    return run_cells("08", *cells, before=before)


def test_the_pencil_table_and_the_two_forms_of_translated_ips():
    rho = PI / FIVE.propensities
    cells = np.stack([PI, rho], axis=1).reshape(6, 5)
    shifted = {b: np.mean((FIVE.losses - b) * rho, axis=1) for b in (0, 2, 0.6)}
    rows = [*np.vstack([FIVE.losses, FIVE.propensities, cells]).T, rho.mean(1), *shifted.values()]
    table("08", "| Row | Loss", rows)
    assert [values.argmin() for values in shifted.values()] == [1, 2, 0]
    for pi, weight in zip(PI, rho.mean(axis=1), strict=True):
        translated = 0.6 + ips(FIVE.with_losses(FIVE.losses - 0.6), pi).value
        assert translated == pytest.approx(weight * snips(FIVE, pi).value + (1 - weight) * 0.6)


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log():
    def result(seed):
        logger, plain, banditnet, *_ = explored([seed])
        return plain - banditnet, logger - banditnet, banditnet

    assert_typical(result, OPENING, count=16)


@opening_and_many
def test_the_network_avoids_then_learns_then_copies_as_b_grows(seeds):
    logger, avoider, learner, too_little, enough = explored(seeds)
    _, _, copier, _, too_much = explored(seeds, translation=2)
    assert 3 * learner < logger < min(avoider, copier) - 0.15
    assert too_little < 0.8 and enough == pytest.approx(1, abs=0.05) and too_much > 1.4
    low, one, high = (explored(seeds, translation=b)[2] for b in (0.5, 1, 1.5))
    assert max(learner, one) < min(low, high)


@opening_and_many
def test_only_the_variance_penalty_helps_the_network_with_no_translation(seeds):
    usual, shrunk, careful = (
        explored(seeds, translation=1, **change)
        for change in ({}, {"l2_penalty": 0.01}, {"variance_penalty": 10})
    )
    assert all(shrunk[1:3] > usual[1:3] + 0.1) and shrunk[3] < 0.9
    assert careful[2] < careful[1] < usual[1] / 3 and careful[3] > 0.87


@pytest.mark.slow
def test_with_no_translation_digits_are_lost_and_the_variance_penalty_keeps_them():
    X, y, X_test, _ = load_dataset("digits")[:4]

    def lost(seed, lambda1):
        log = make_log(X, y, train_logger(X, y, 40, random_state=seed), 3, seed)
        guesses = train_banditnet(log, lambda1, 1e-4, [0]).predict(X_test)
        return np.sum(np.bincount(guesses, minlength=10) < len(guesses) / 100)

    assert np.mean([lost(seed, 0) for seed in range(8)]) >= 3
    assert np.mean([lost(seed, 10) for seed in range(8)]) < 1


@pytest.mark.slow
def test_the_site_has_the_questions_values():
    on_the_page("08", '["translation"]', translation=[0, 0.8, 1, 2])
    on_the_page("08", '"l2_penalty"]', variance_penalty=[0, 10], l2_penalty=[1e-4, 0.01])


@pytest.mark.slow
def test_banditnet_wins_on_every_log_but_not_on_a_short_one(lesson):
    logger, plain, banditnet = lesson["errors"]
    words = "errs on {} of the test pictures, where the greedy logger errs on {}."
    says("08", words, banditnet.mean(), logger.mean(), within=0.005)
    says("08", "with no translation errs on {}.", plain.mean(), within=0.005)
    assert all(banditnet < np.minimum(logger, plain))
    assert lesson["short"][1] > lesson["short"][0] + 0.1


@pytest.mark.slow
def test_the_log_alone_chooses_the_best_translation(lesson):
    errors = [lesson["greedy_loss"](net, *lesson["test"]) for net in lesson["networks"]]
    best, weights = lesson["translations"][np.argmin(errors)], np.array(lesson["weights"])
    says("08", "Held-out SNIPS is lowest at $b = {}$", best)
    assert np.argmin(lesson["estimates"]) == np.argmin(errors)
    assert solved("08", "choose_b")(lesson["translations"], weights) == best
    assert all(np.diff(weights.mean(axis=1)) > 0)


def test_the_checks():
    mistakes = {
        "minibatch_snips": [("axis=1", "axis=0", "with axis=1"), ("np.mean", "", "their mean")],
        "choose_b": [
            ("np.log(rho.mean(axis=1))", "rho.mean(axis=1) - 1", "By ratio"),
            ("np.abs", "", "absolute value"),
        ],
    }
    assert_hints("08", mistakes)
    assert_mutants_refused("08")


@pytest.mark.slow
def test_other_right_answers():
    in_a_loop = """def minibatch_snips(d, w, m):
        return np.mean([np.average(d[i:i+m], weights=w[i:i+m]) for i in range(0, len(d), m)])"""
    by_ratio = """def choose_b(grid, weights):
        return min((max(w.mean(), 1 / w.mean()), b) for b, w in zip(grid, weights))[1]"""
    assert_also_right("08", {"minibatch_snips": [in_a_loop], "choose_b": [by_ratio]})
