"""What "Changing candidates" says of its front page, and its two checks."""

from functools import cache, partial

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils import learners
from course_utils.explorers.front_page import explore_front_page
from course_utils.plots.front_page import true_risks

PAGE = "changing_candidates"
SET_UP = "def shortlist_policy", "check(shortlist_policy)", "def shared_features", "def learn("
LOGGER, GREEDY, BLOCKS, SHARED, CHANCE, BEST = range(6)
LOGS = 40


@cache
def risks(**settings):
    """The explorer's risks, by day, policy and log."""
    return np.stack([explore_front_page.data(seed=s, **settings) for s in range(LOGS)], axis=-1)


def test_the_pencil_case_and_the_formula():
    lesson = run_cells(PAGE, *SET_UP[:3])
    cup, minister, weather, marathon = np.exp(lesson["scores"])
    today, tomorrow = cup + minister + weather, cup + minister + marathon
    says(PAGE, "Today $Z={}+{}+{}={}$", cup, minister, weather, today)
    says(PAGE, "Tomorrow $Z={}+{}+{}={}$", cup, minister, marathon, tomorrow)
    says(PAGE, "has probability 1/{}.", today / cup)
    says(PAGE, "falls to {}/{}.", cup, tomorrow)

    lesson = run_cells(PAGE, *SET_UP)
    assert lesson["ours"] == pytest.approx(lesson["theirs"][0])
    # The explorer trains as the notebook does, so its logs stand for those of the still picture.
    page, learn = lesson["page"], lesson["learn"]
    in_notebook = true_risks(page, learn(page.sample(1000)), lesson["shared"])
    assert in_notebook == pytest.approx(explore_front_page.data(seed=0))


@pytest.mark.slow
def test_only_shared_features_carry_over():
    today, tomorrow = risks()
    for words, policy in ("Its risk rises", BLOCKS), ("only moves", SHARED):
        means = today[policy].mean(), tomorrow[policy].mean()
        says(PAGE, words + " from {} to {}", *means, within=0.003)
    for learned in today[BLOCKS], today[SHARED]:
        assert (learned < today[[LOGGER, GREEDY]].min(axis=0)).mean() > 0.85
    assert (tomorrow[SHARED] < tomorrow[GREEDY]).mean() > 0.85


@pytest.mark.slow
def test_the_penalty_and_the_logger():
    settings = {}, {"variance_penalty": 0}, {"variance_penalty": 20}
    settings += ({"variance_penalty": 0, "temperature": 1},)
    usual, rash, timid, _ = tomorrows = np.array([risks(**each)[1] for each in settings])
    means = tomorrows[:, SHARED].mean(axis=1)
    says(PAGE, "averages {} instead of {}", means[1], means[0], within=0.003)
    says(PAGE, "the risk is {} even with", means[3], within=0.003)
    assert (rash[SHARED] > usual[SHARED]).mean() > 0.65
    assert means[2] == pytest.approx(timid[LOGGER].mean(), abs=0.02)
    assert tomorrows[:, BLOCKS] == pytest.approx(tomorrows[:, CHANCE])

    results = np.array([usual[SHARED], *(each[SHARED] - usual[SHARED] for each in (rash, timid))])
    assert_typical(lambda seed: results[:, seed], explore_front_page.settings()["seed"], LOGS)
    on_the_page(PAGE, "explore_front_page(", variance_penalty=[0, 2, 20], temperature=[0.05, 1])


@pytest.mark.slow
def test_a_hidden_appeal_needs_the_indicators():
    found = run_cells(PAGE, *SET_UP, "def with_indicators", "appeal=2")["risks"]
    logger, blocks, shared, both = by_log = np.array(list(found.values()))
    words = "with a risk of {} against {}"
    says(PAGE, words, shared[:, 0].mean(), blocks[:, 0].mean(), within=0.003)
    assert (blocks[:, 0] < shared[:, 0]).mean() >= 0.75
    assert 0 < (logger - shared)[:, 1].mean() < 0.05
    margins = by_log[:3].mean(axis=1).min(axis=0) - both.mean(axis=0)
    assert ((margins > 0) & (margins < 0.04)).all()


def test_the_checks():
    mistakes = {
        "shortlist_policy": [
            (" * allowed", "", "no place in Z"),
            ("exponentials.sum()", "np.exp(scores).sum()", "do not add up to 1"),
            ("(scores) * allowed", "(scores * allowed)", "exp(0) = 1"),
            ("return exponentials /", "return np.exp(scores) /", "Z is right"),
            ("(scores) * allowed", "(scores[allowed])", "for every story"),
        ],
        "with_indicators": [
            ("[F, ", "[", "indicators alone"),
            ("F, np.eye(len(F))", "np.eye(len(F)), F", "features first"),
            ("np.eye(len(F))", "np.arange(len(F))[:, None]", "a column for each story"),
        ],
    }
    assert_hints("changing_candidates", mistakes)
    assert_mutants_refused("changing_candidates")


@pytest.mark.slow
def test_other_right_answers(monkeypatch):
    monkeypatch.setattr(learners, "train_poem", partial(learners.train_poem, max_iter=1))  # quicker
    by_loop = """def shortlist_policy(s, on):
        Z = sum(np.exp(s[on]))
        return [np.exp(score) / Z if offered else 0 for score, offered in zip(s, on)]"""
    as_lists = """def with_indicators(rows):
        return [[*f, *(int(i == j) for j in range(len(rows)))] for i, f in enumerate(rows)]"""
    assert_also_right(
        "changing_candidates", {"shortlist_policy": [by_loop], "with_indicators": [as_lists]}
    )
