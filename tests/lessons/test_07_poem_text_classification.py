"""Lesson 07's claims: on the explorer's opening log, on other logs, and in the stored results."""

from functools import cache

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils.datasets import make_log
from course_utils.explorers.poem_text_classification import explore_labels
from course_utils.results import load_result

OPENING, SEEDS = explore_labels.settings()["seed"], range(100, 105)


@cache
def run(seed, preset=None, **settings):
    return explore_labels.data(preset, seed=seed, **settings)


def errors(preset=None, **settings):
    """The greedy logger's, IPS alone's and POEM's: on the opening log, and the median of others."""
    rows = [list(run(s, preset, **settings).errors.values()) for s in [OPENING, *SEEDS]]
    return np.transpose([rows[0], np.median(rows[1:], axis=0)])


def test_the_story_by_hand():
    q = np.array([0.8, 0.25, 0.625, 0.2])
    log = make_log(np.zeros((1, 1)), [[1, 1, 0, 0]], [q], passes=500)

    def row(*y):
        i = np.flatnonzero((log.actions == y).all(axis=1))[0]
        return [log.losses[i], *np.where(y, q, 1 - q), log.propensities[i]]

    table("07", "| Action $y$ |", [row(1, 0, 1, 0), row(1, 0, 0, 0), [], []])
    says("07", r"$\delta={}$ and $p={}\times{}\times{}\times{}={}$", *row(1, 1, 1, 0))
    says("07", r"$\delta={}$, and its propensity is {}", *row(1, 1, 0, 0)[::5])


def test_what_it_says_of_reuters():
    one, four, *more = load_result("poem_curves_reuters")["curves"]["passes"]
    loss, published = four["greedy_loss"], load_result("poem_table_reuters")["published"]
    says("07", "and its loss is {}. POEM never", four["expected_loss"]["logger"])
    says("07", "with four passes its loss is {}.", loss["poem"])
    says("07", "Its loss is {}, and POEM needs", loss["logger"])
    says("07", "the same figures, {} and {}", published["logger"], published["poem"])
    says("07", "with {} at four passes", loss["ips"])
    for point in one, four, *more:
        loss = point["greedy_loss"]
        assert (loss["poem"] < loss["logger"]) == (point is not one)
        assert loss["ips"] == pytest.approx(loss["poem"], abs=0.03)


def test_what_it_says_of_many_logs():
    clean, tenth, quarter = (
        log["greedy_loss"] for log in load_result("poem_noise_digits")["logs"].values()
    )
    says("07", "IPS alone is wrong on {} of the test", tenth["plain_0"])
    says("07", "greedy logger's {}. POEM errs on {}", tenth["logger"], tenth["plain_searched"])
    says("07", "at that noise, with {}", tenth["tuned_model"])
    says("07", "errs on {}, and POEM on {}", quarter["tuned_model"], quarter["plain_searched"])
    says("07", "raises the mean error from {} to {}", clean["plain_0"], clean["plain_10"])


def test_what_it_says_of_noise_on_reuters():
    logs = load_result("poem_noise_reuters")["logs"].values()
    alone, poem, model = (
        np.array([log["greedy_loss"][method] for log in logs])
        for method in ("plain_0", "plain_searched", "tuned_model")
    )
    says("07", "POEM's loss is {}, against {} for", poem[1], alone[1])
    says("07", "far better than both, with {}", model[1])
    assert alone[0] - poem[0] >= alone[1] - poem[1] and poem[2] >= alone[2]
    rates = list(logs)[1]["label_rates"]
    assert np.count_nonzero(rates["plain_searched"]) > np.count_nonzero(rates["plain_0"]) == 1


def test_the_lessons_own_log():
    lesson = run_cells("07", "digits = load", "def flip", "check(flip)", "noisy = ", "def choose")
    log, truth, fits, found = (lesson[name] for name in ("log", "truth", "fits", "errors"))
    assert found["IPS alone"] == pytest.approx(run(OPENING).errors["ips"], abs=0.02)
    assert 0.3 < found["POEM"] / found["IPS alone"] < 0.65
    lucky = np.flatnonzero((log.losses == 0) & (log.actions != truth))
    rows = lucky[np.argsort(log.propensities[lucky])[:6]]
    says("07", "as much as about {} ordinary", np.mean(1 / log.propensities[rows]), within=5)
    assert np.sum(fits["IPS alone"].predict(log.contexts[rows]) == log.actions[rows]) >= 4
    assert np.array_equal(fits["POEM"].predict(log.contexts[rows]), truth[rows])


@pytest.mark.slow
def test_the_opening_log_is_typical_of_the_difference():
    assert_typical(lambda s: run(s).errors["ips"] - run(s).errors["poem"], OPENING, count=20)


@pytest.mark.slow
def test_the_noise_slider():
    _, alone, poem = errors(noise=0)
    assert (alone - 0.01 < poem).all() and (poem < alone + 0.06).all()
    logger, alone, poem = errors(noise=0.25)
    assert (alone > logger + 0.15).all() and (poem < alone - 0.12).all()
    shares = np.array([list(run(s, noise=0.25).lucky_shares.values()) for s in [OPENING, *SEEDS]])
    assert shares[0, 1] > 0.4 < shares[:, 1].mean() and (shares[:, 2] < shares[:, 1] - 0.1).all()


@pytest.mark.parametrize("n", [100, 1000, 2694])  # less than a pass leaves some digits out
def test_with_no_noise_no_row_is_lucky(n):
    assert set(run(OPENING, noise=0.0, n=n).lucky_shares.values()) == {0}


@pytest.mark.slow
def test_the_penalty_can_be_too_weak_or_too_strong():
    weak, right, strong = (errors(noise=0.25, variance_penalty=x) for x in (2, 10, 50))
    assert (right[2] < weak[2] - 0.1).all() and (right[2] < right[0] + 0.01).all()
    assert (strong[2] > 0.9).all()


@pytest.mark.slow
def test_a_bad_logger_teaches_well_and_a_good_one_is_hard_to_beat():
    logger, _, poem = errors("Weak logger, long log")
    assert (poem < logger / 2).all()
    logger, _, poem = errors("Good logger, short log")
    assert (poem > logger - 0.015).all()


@pytest.mark.slow
def test_the_site_draws_what_the_questions_name():
    on_the_page("07", "explore_labels(controls", noise=[0, 0.1, 0.25])
    on_the_page("07", "explore_labels(noise", variance_penalty=[2, 10, 50])


def test_the_checks():
    mistakes = {
        "flip": [("draws < noise", "draws > noise", "other rows"), ("1 - losses", "1", "both")],
        "lucky_share": [
            ("weights.sum()", "len(weights)", "number of rows"),
            ("(losses == 0) & (true_losses == 1)", "losses != true_losses", "every flipped row"),
        ],
    }
    assert_hints("07", mistakes)
    tie = {"return np.where(draws <= noise, 1 - losses, losses)": "no draw equals the noise"}
    assert_mutants_refused("07", equivalent={"flip": tie})


@pytest.mark.slow
def test_other_right_answers():
    flip = "def flip(a, b, rate): return [1 - x if r < rate else x for x, r in zip(a, b)]"
    share = "def lucky_share(w, a, b): return sum(r for r, x, y in zip(w, a, b) if x < y) / sum(w)"
    assert_also_right("07", {"flip": [flip], "lucky_share": [share]})
