"""Lesson 07's claims: on the explorer's opening log, on other logs, and in the stored results."""

from functools import cache

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import solved
from prose import says, table
from typical import assert_typical

from course_tools.studies.poem_methods import PENALTIES
from course_tools.studies.poem_protocol import logged
from course_utils import POEM, BanditLog, ModelTheWorld
from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import expected_loss, greedy_loss, make_log, train_logger
from course_utils.explorers.poem_text_classification import explore_labels
from course_utils.learners.safeguards import OFF
from course_utils.log import all_label_vectors
from course_utils.results import load_result

SEEDS, OPENING = range(100, 105), explore_labels.settings()["seed"]
DIGITS = load_dataset("digits-multilabel")
X, Y, TEST = DIGITS.X_train, DIGITS.y_train, (DIGITS.X_test, DIGITS.y_test)


@cache
def runs(preset=None, **settings):
    return [explore_labels.data(preset, seed=seed, **settings) for seed in [OPENING, *SEEDS]]


def loss(**settings):
    """POEM's expected loss: on the opening log, and on average."""
    losses = [run.poem[0] for run in runs(**settings)]
    return np.array([losses[0], np.mean(losses)])


def logs(n, n_examples=30, seeds=SEEDS):
    for seed in seeds:
        logger = train_logger(X, Y, n_examples, random_state=seed)
        yield logger, make_log(X, Y, logger, n / len(X), seed)


def test_the_story_by_hand():
    q = np.array([0.8, 0.25, 0.625, 0.2])
    log = make_log(np.zeros((1, 1)), [[1, 1, 0, 0]], [q], passes=500)

    def row(*y):
        i = np.flatnonzero((log.actions == y).all(axis=1))[0]
        return [log.losses[i], *np.where(y, q, 1 - q), log.propensities[i]]

    table("07", "| Action $y$ |", [row(1, 0, 1, 0), row(1, 0, 0, 0), row(0, 0, 1, 0), [], []])
    says("07", r"$\delta = {}$ and $p = {} \times {} \times {} \times {} = {}$", *row(1, 1, 1, 0))
    says("07", r"$\delta = {}$, and its propensity is only {}", *row(1, 1, 0, 0)[::5])
    assert np.sum((all_label_vectors(4) != (1, 0, 1, 0)).sum(axis=1) == 2) == 6


def test_check_yourself():
    q, y = np.array([0.9, 0.5, 0.2, 0.1]), np.array([1, 1, 0, 0])
    says("07", "${} + {} + {} + {} = {}$", *abs(q - y), expected_loss([q], [[0]], [y]))
    right = np.where(y, q, 1 - q)
    says("07", r"is ${} \times {} \times {} \times {} = {}$", *right, right.prod())


def test_the_explorer_opens_on_a_typical_log():
    def result(seed):
        run = explore_labels.data(seed=seed)
        return run.logger[1], run.poem[0]

    assert_typical(result, OPENING, count=20)
    says("07", "our model gets {} labels wrong", runs()[0].supervised)


def test_poem_lands_between_the_greedy_logger_and_the_supervised_model():
    for run in runs():
        assert run.supervised < run.poem[0] < run.logger[1] - 0.15
        assert run.poem_rates == pytest.approx(run.true_rates, abs=0.1)


def test_a_bad_logger_teaches_well_and_a_good_one_can_beat_its_pupil():
    for run in runs("Bad logger, long log"):
        assert run.logger[0] > 1.5 and run.poem[0] < 0.5 * run.logger[1]
    for run in runs("Good logger, short log"):
        assert run.logger[1] < min(run.poem)


def test_the_plain_recipes_fail():
    assert loss(preset="Unshifted losses") == pytest.approx(2, abs=0.4)
    assert np.abs(runs(recipe="plain, b = 4")[0].poem_rates - 0.5).max() > 0.49
    loses = [run.poem[0] > run.logger[1] for run in runs(recipe="plain, b = 4")]
    assert loses[0] and np.mean(loses) > 0.6


@pytest.mark.slow
def test_a_lukewarm_logger_teaches_best():
    ends = np.minimum(loss(temperature=0.05), loss(temperature=5.0))
    assert (np.maximum(loss(), loss(temperature=0.5)) < ends - 0.05).all()


@pytest.mark.slow
def test_the_l2_penalty_matters_and_the_variance_penalty_only_harms():
    logger = np.array([runs()[0].logger[0], np.mean([run.logger[0] for run in runs()])])
    assert loss(l2_penalty=0.1) == pytest.approx(logger, abs=0.05)
    assert (loss() + 0.2 < loss(l2_penalty=1e-3)).all()
    assert (loss(l2_penalty=1e-3) < logger - 0.2).all()
    for change in {"l2_penalty": 0.0}, {"variance_penalty": 0.0}, {"variance_penalty": 5.0}:
        assert loss(**change) == pytest.approx(loss(), abs=0.08)
    assert (loss(variance_penalty=50.0) > loss() + 0.2).all()


def test_the_model_of_the_world_too_comes_most_of_the_way():
    for logger, log in logs(2 * len(X)):
        halfway = (greedy_loss(logger, *TEST) + runs()[0].supervised) / 2
        assert greedy_loss(ModelTheWorld().fit(log), *TEST) < halfway


def test_right_or_wrong_is_feedback_enough():
    for logger, log in logs(2 * len(X)):
        poem = POEM(1, 1e-4).fit(log.with_losses(log.losses > 0))
        assert greedy_loss(poem, *TEST) < greedy_loss(logger, *TEST) - 0.15


@pytest.mark.slow
def test_labels_die_without_the_safeguards():
    def deaths(**settings):
        fits = [POEM(1, 1e-5, **settings).fit(log) for _, log in logs(2694, seeds=range(100, 110))]
        rates = np.array([fit.predict(DIGITS.X_test).mean(axis=0) for fit in fits])
        return np.sum((np.abs(rates - 0.5) > 0.49).any(axis=1))

    assert deaths(**OFF | {"translation": 4}) >= 3
    assert deaths() == 0


def test_what_the_lesson_says_of_the_stored_results():
    news = load_result("poem_table_reuters")
    expected, greedy = news["expected_loss"], news["greedy_loss"]
    says("07", "expected loss from {} to {}", expected["logger"], expected["poem"])
    says("07", "the greedy logger already scores {}", greedy["logger"])
    says("07", "its greedy loss of {} is not far", greedy["poem_default"])
    says("07", "the supervised model's {}", greedy["supervised"])
    curves = load_result("poem_curves_reuters")["curves"]
    longest, best_logger = curves["passes"][-1], curves["logger_share"][-1]
    for method in ("ips", "poem"):
        loss = longest["expected_loss"][method]
        says("07", "still at {} after {} passes", loss, longest["value"])
    loss = best_logger["expected_loss"]
    says("07", "ahead of its IPS, {} against {}", loss["poem"], loss["ips"])
    assert best_logger["p_value_against_ips"]["poem"] < 0.01

    tables = [load_result(f"poem_table_{name}") for name in ("scene", "yeast", "reuters", "tmc")]
    methods = "logger", "ips", "poem", "norm_poem"
    ours, theirs = (
        np.array([[each[measure][method] for method in methods] for each in tables])
        for measure in ("expected_loss", "published")
    )
    says(
        "07",
        "is within {} of the published one",
        np.ceil(100 * abs(ours / theirs - 1)[:3].max()) / 100,
    )
    assert (ours[3] < theirs[3]).all() and (theirs[:, 2] < theirs[:, 1]).all()
    assert (ours[:, 3] < ours[:, 1]).all() and (theirs[:, 3] < theirs[:, 1]).all()


@pytest.mark.slow
def test_the_constant_feature_kills_the_topics(real_data):
    data = real_data("reuters")
    says("07", "each of {} word stems", data.X_train.shape[1])
    says("07", "of the {} training stories", len(data.y_train))
    log, _ = logged("reuters", 0)
    (X, ids), (low, high) = log.distinct, np.percentile(log.propensities, [10, 90])
    paper = POEM(1, 0, max_iter=40, **OFF | {"translation": 4, "clip": high / low})
    alive = []
    for size in 1, 20:  # with the words 20 times larger, the constant no longer moves first
        louder = BanditLog(size * X, log.actions, log.losses, log.propensities, context_ids=ids)
        alive.append(np.sum(paper.fit(louder).predict(size * data.X_test).mean(axis=0) > 0.05))
    assert alive[0] == 1 and alive[1] >= 3


def test_what_the_lesson_says_of_the_variance_penalty_on_scene():
    scene = load_result("poem_penalty_scene")["logs"]

    def story(name):
        change, error, loss = (scene[name][k] for k in ("change", "change_se", "expected_loss"))
        penalty = min(PENALTIES[1:], key=lambda k: change[f"bare_{k}"])
        best = f"bare_{penalty}"
        assert change[best] < -2 * error[best] and change["poem"] >= -2 * error["poem"]
        assert change[f"bare_{2 * penalty}"] > 0
        return penalty, loss["bare_0"], loss[best]

    says("07", r"$\lambda_1 = {}$ takes the loss from {} to {}", *story("short log"))
    says("07", r"$\lambda_1 = {}$ takes it from {} to {}", *story("the paper's log"))
    assert min(scene["sharp logger"]["change"].values()) > -0.03
    says("07", "the short log's loss to {}", scene["short log"]["expected_loss"]["safeguarded_0"])


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "editor_loss": [
            ("4 * missed + ", "missed + 4 * ", "swapped"),
            ("axis=1", "axis=0", "axis=1"),
        ],
        "heat": [("/ temperature", "* temperature", "backwards"), ("logit(q)", "q", "logit first")],
    }
    assert_hints("07", mistakes)


@pytest.mark.slow
def test_a_fussy_editor_gets_more_labels():
    editor_loss = solved("07", "editor_loss")
    for seed in range(6):
        log = make_log(X, Y, train_logger(X, Y, 30, random_state=seed), 2, random_state=seed)
        fussy = log.with_losses(editor_loss(log.actions, Y[log.distinct[1]]))
        usual, mine = (POEM(1, 1e-4).fit(g).predict(DIGITS.X_test) for g in (log, fussy))
        assert np.sum(mine < DIGITS.y_test) < np.sum(usual < DIGITS.y_test)
        assert np.sum(mine > DIGITS.y_test) > np.sum(usual > DIGITS.y_test)


def test_heat():
    heat = solved("07", "heat")
    says(
        "07",
        "of {} becomes {} at $T = 2$, and {} at $T = {}$",
        0.8,
        heat(0.8, 2),
        heat(0.8, 0.5),
        0.5,
    )
