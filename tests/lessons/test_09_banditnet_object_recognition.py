"""Lesson 09's claims, on other logs than those that the lesson shows."""

from functools import cache, reduce
from operator import getitem

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says, table
from typical import assert_typical

from course_utils import BanditLog, BanditNet
from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import greedy_loss, make_log, train_logger
from course_utils.explorers.banditnet_object_recognition import explore_digits
from course_utils.plots.banditnet_study import PUBLISHED
from course_utils.results import load_result

SEEDS, OPENING = range(100, 105), explore_digits.settings()["seed"]


@pytest.fixture(scope="module")
def lesson():
    cells = 'load_dataset("digits")', "def gradients(", "def as_vector(", "def fit("
    return run_cells("09", *cells, before="from course_utils.datasets import load_dataset")


@cache
def explored(**settings):
    """Each figure of the explorer as a pair: on the opening log, and the mean of five others."""
    runs = [explore_digits.data(seed=seed, **settings) for seed in [OPENING, *SEEDS]]
    runs = [{**run.errors, "mean weight": run.mean_weight} for run in runs]
    return {k: np.array([runs[0][k], np.mean([run[k] for run in runs[1:]])]) for k in runs[0]}


def digit_log(lesson, seed, passes=2):
    X, labels = lesson["X"], lesson["labels"]
    return make_log(X, labels, train_logger(X, labels, 50, random_state=seed), passes, seed)


def test_five_pictures_by_hand():
    rows = np.array([[1, 0.3, 0.3], [0, 0.5, 0.25], [0, 0.1, 0.2], [1, 0.4, 0.2], [1, 0.05, 0.1]])
    delta, rho = rows[:, 0], rows[:, 2] / rows[:, 1]
    pulls = [(b - delta) * rho for b in (0, 0.8, 1)]
    table("09", "| The picture shows |", np.column_stack([rows, rho, *pulls]))


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log():
    def result(seed):
        errors = explore_digits.data(seed=seed).errors
        return errors["logger, greedy"], errors["BanditNet"]

    assert_typical(result, OPENING, count=20)


def test_banditnet_nears_the_supervised_network():
    usual = explored()
    assert all(usual["BanditNet"] < usual["supervised"] + 0.04)
    assert all(usual["BanditNet"] < usual["logger, greedy"] / 2)
    assert usual["mean weight"] == pytest.approx(1, abs=0.1)


def test_a_bad_translation_loses_to_the_greedy_logger_and_the_mean_weight_shows_it():
    dodger, copycat = explored(translation=0.0), explored(translation=2.0)
    assert all(dodger["BanditNet"] > dodger["logger"]) and all(dodger["mean weight"] < 0.75)
    assert all(copycat["BanditNet"] > copycat["logger, greedy"])
    assert all(copycat["mean weight"] > 1.9)


@pytest.mark.slow
def test_the_valley():
    logger = explored()["logger, greedy"]
    errors = {b: explored(translation=b)["BanditNet"] for b in (0.3, 0.5, 1.0, 1.2, 1.5)}
    wins = [b for b in errors if all(errors[b] < logger)]
    says("09", "From {} to {} on this log, and on most", wins[0], wins[-1])
    assert wins == [0.5, 1.0, 1.2]


@pytest.mark.slow
def test_a_longer_log_helps_and_300_rows_beat_the_greedy_logger():
    tiny, short, usual, long = (explored(n=n)["BanditNet"] for n in (100, 300, 3000, 10_000))
    logger = explored()["logger, greedy"]
    assert all(tiny > logger) and all(logger > short) and all(short > usual)
    assert long == pytest.approx(usual, abs=0.025)


def test_a_very_poor_logger_still_teaches_well():
    poor = explored(n_examples=10)
    assert all(poor["logger, greedy"] > 0.45) and all(poor["BanditNet"] < 0.15)


def test_the_six_that_dies():
    run = explore_digits.data(seed=0, translation=1)
    assert run.answers[:, 6].sum() == 0
    assert run.errors["BanditNet"] == pytest.approx(explored()["BanditNet"] + 0.1, abs=0.03)


@pytest.mark.slow
def test_the_penalties_do_little_when_small_and_harm_when_large():
    usual = explored()["BanditNet"]
    assert explored(variance_penalty=2.0)["BanditNet"] == pytest.approx(usual, abs=0.03)
    assert all(explored(variance_penalty=50.0)["BanditNet"] > usual + 0.03)
    assert all(explored(l2_penalty=0.1)["BanditNet"] > 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("b", "low", "high"), [(0.8, 0, 0.12), (0, 0.4, 1), (2, 0.4, 1)])
def test_the_handwritten_loop(lesson, b, low, high):
    X, labels, average, (X_test, y_test) = (lesson[k] for k in ("X", "labels", "average", "test"))
    errors = []
    for seed in SEEDS[:3]:
        log = make_log(X - average, labels, lesson["logger"].predict_proba(X), 2, seed)
        errors.append(greedy_loss(lesson["train"](log, b)(X_test - average), X_test, y_test))
    assert low < np.mean(errors) < high


@pytest.mark.slow
def test_held_out_rows_choose_a_good_translation(lesson):
    for seed in SEEDS[:3]:
        assert lesson["fit"](digit_log(lesson, seed), [0, 0.8, 2]).translation_ == 0.8


@pytest.mark.slow
def test_two_tags_never_tried_cannot_be_told_apart(lesson):
    X, labels, (X_test, y_test) = lesson["X"], lesson["labels"], lesson["test"]
    blind = lesson["logger"].predict_proba(X) * ~np.isin(np.arange(10), [4, 7])
    logs = [make_log(X, labels, blind / blind.sum(1, keepdims=True), 2, seed) for seed in SEEDS]
    wrong = np.mean([lesson["fit"](log, 0.8).predict(X_test) != y_test for log in logs], axis=0)
    missing = np.isin(y_test, [4, 7])
    assert 0.25 < wrong[missing].mean() < 0.8
    assert wrong[~missing].mean() < 0.12


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_the_defaults_survive_a_sharp_logger(solver):
    data = load_dataset("digits")
    logger = train_logger(data.X_train, data.y_train, 40, temperature=0.25, random_state=1)
    net = BanditNet(solver=solver).fit(make_log(data.X_train, data.y_train, logger))
    test = data.X_test, data.y_test
    assert greedy_loss(net, *test) < greedy_loss(logger, *test) - 0.05


def test_what_the_lesson_says_of_the_headline_run():
    run = load_result("banditnet-cifar10-resnet20")
    errors, budget = run["test_error"], run["budget"]
    assert (budget["network"], budget["start"], budget["passes"]) == ("resnet20", "zero", 5)
    assert run["translation"] == load_result("banditnet-cifar10")["translation"]
    says("09", "with $b = {}$, a value chosen", run["translation"])
    says("09", "BanditNet errs on {} of the test pictures", errors["banditnet"])
    says(
        "09",
        "The greedy logger errs on {}, and the supervised network on {}",
        errors["logger"],
        errors["supervised"],
    )
    assert PUBLISHED[1] < errors["banditnet"] < (errors["logger"] + errors["supervised"]) / 2
    counts = [run["pictures"][kind]["count"] for kind in ("fixed", "broken")]
    says("09", "fixed {} of the logger's mistakes. It also makes {} new", *counts)


def small_networks(*keys):
    """One figure from each of the three stored runs."""
    runs = [load_result(f"banditnet-cifar10{seed}") for seed in ("", "-seed1", "-seed2")]
    assert [run["seeds"] for run in runs] == [[0], [1], [2]]
    return np.array([reduce(getitem, keys, run) for run in runs])


def test_what_the_lesson_says_of_the_rivals():
    for budget in small_networks("budget"):
        assert (budget["network"], budget["epochs"], budget["start"]) == ("small", 10, "zero")
    logger, ours, supervised, ips, model = (
        small_networks("test_error", name)
        for name in ("logger", "banditnet", "supervised", "ips", "model_the_world")
    )
    plain = small_networks("by_variant", "plain_scores", "test_error")
    says("09", "BanditNet errs on {} of the pictures", ours.mean())
    says("09", "the same network with every label on {}", supervised.mean())
    says("09", "With no translation it errs on {}", ips.mean())
    says("09", "at {} against {}, and level", model.mean(), plain.mean())
    assert all(ips > logger) and all(model < plain) and model == pytest.approx(ours, abs=0.01)


def test_what_the_lesson_says_of_the_papers_two_figures():
    grid = small_networks("budget", "translations")[0]
    by_b = {b: small_networks("by_translation", i, "test_error") for i, b in enumerate(grid)}
    (best,) = set(grid[np.argmin(list(by_b.values()), axis=0)])
    says("09", "On CIFAR-10 it is {}, a little below", best)
    *others, found = sorted(small_networks("translation"))
    assert found == best and others[0] == others[1]
    says("09", "finds it once, and takes {} twice", others[0])
    near = [b for b in grid if 0 < np.mean(by_b[b] - by_b[best]) < 0.01]
    says("09", "{} and {} cost under a point", *near)

    untranslated = small_networks("by_translation", 0, "mean_weight")
    says("09", "Only faintly: on CIFAR-10 it is {}", untranslated.mean())
    low, *_, high = (r["mean_weight"] for r in load_result("banditnet-digits")["by_translation"])
    says("09", "runs from {} at $b = 0$ to {} at $b = 1.1$", low, high)

    fifth, one_pass = (small_networks("by_log_size", i, "test_error") for i in (0, 1))
    means = one_pass.mean(), fifth.mean()
    says("09", "one pass does, with {}. A fifth of a pass does not, with {}", *means)
    logger = small_networks("test_error", "logger")
    assert all(one_pass < logger) and all(logger < fifth)


def test_what_the_lesson_says_of_the_departures():
    def variant(name, key="test_error"):
        return small_networks("by_variant", name, key)

    dead = 10 - variant("paper", "actions_used")
    says("09", "between {} and {} classes die in each run", dead.min(), dead.max())
    assert all(min(variant(name, "actions_used")) == 10 for name in ("sgd", "plain_scores"))
    ours = small_networks("test_error", "banditnet")
    says("09", "and the error averages {}", variant("paper").mean())
    assert variant("paper").argmin() == small_networks("translation").argmax()
    says("09", "keeps all ten, and brings it to {}", variant("sgd").mean())
    means = variant("plain_scores").mean(), ours.mean()
    says("09", "too, with {}, and the two together give {}", *means)
    assert all(variant("warm_up") > ours - 0.005)
    with_it = small_networks("expected_test_error", "banditnet")
    without = variant("plain_scores", "expected_test_error")
    says("09", "the error is {} with it and {} without", with_it.mean(), without.mean())


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "standardise": [
            ("2 * ", "", "double it"),
            ("axis=0", "axis=1, keepdims=True", "Use axis=0"),
        ],
        "choose_b": [
            ("np.log(rho.mean(axis=1))", "rho.mean(axis=1) - 1", "By ratio"),
            ("np.abs", "", "absolute value"),
        ],
    }
    assert_hints("09", mistakes)


def test_a_sunken_tag_comes_back():
    layer, scores = solved("09", "standardise"), np.random.default_rng(0).normal(size=(50, 10))
    assert layer(scores - 100 * np.eye(10)[3]) == pytest.approx(layer(scores))


@pytest.mark.slow
def test_the_mean_weight_rejects_the_dodger_and_the_copycat():
    lesson = run_cells("09", "study = load_result", "digits = load_dataset", "def gradients(")
    X, labels, digits = lesson["X"], lesson["labels"], lesson["digits"]
    translations, average = np.array([0, 0.4, 0.8, 2]), X.mean(axis=0)
    for seed in range(4):
        raw = make_log(X, labels, lesson["logger"], passes=2, random_state=seed)
        log = BanditLog(raw.contexts - average, raw.actions, raw.losses, raw.propensities)
        nets = [lesson["train"](log, b) for b in translations]
        rho = [pi(log.contexts)[np.arange(len(log)), log.actions] / log.propensities for pi in nets]
        errors = [greedy_loss(pi(digits.X_test - average), *lesson["test"]) for pi in nets]
        chosen = list(translations).index(solved("09", "choose_b")(translations, np.array(rho)))
        greedy = greedy_loss(lesson["logger"], *lesson["test"])
        assert errors[chosen] < greedy < min(errors[0], errors[-1]) - 0.1
