"""The claims of "The Hamming model", on other logs than its own, and its checks."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from prose import says

from course_utils.datasets import greedy_loss, load_dataset, make_log, train_logger
from course_utils.learners import POEM, HammingModel
from course_utils.log import all_label_vectors
from course_utils.results import load_result

PAGE = "the_hamming_model"


def test_its_numbers():
    Y, heat = all_label_vectors(4), solved(PAGE, "heat")
    first, second = (Y != (1, 0, 1, 0)).sum(axis=1) == 2, (Y != (1, 0, 0, 0)).sum(axis=1) == 1
    says(PAGE, "the first row leaves {} vectors", first.sum())
    says(PAGE, "which leaves {} vectors", (first & second).sum())
    says(PAGE, "becomes {} at $T = 2$, and {} at", heat(0.8, 2), heat(0.8, 0.5))
    news = load_result("poem_table_reuters")["greedy_loss"]
    says(PAGE, "a loss of {} against {}", news["best"], news["supervised"])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 105))
def test_who_wins_and_what_another_loss_changes(seed):
    data = load_dataset("digits-multilabel")
    X, Y, test = data.X_train, data.y_train, (data.X_test, data.y_test)
    logger = train_logger(X, Y, 30, random_state=seed)
    log = make_log(X, Y, logger, 2, seed)
    cold = make_log(X, Y, solved(PAGE, "heat")(logger.predict_proba(X), 0.05), 2, seed)
    poem, loss = POEM(1, 1e-4).fit(log), greedy_loss(HammingModel().fit(log), *test)
    assert loss == pytest.approx(greedy_loss(train_logger(X, Y, len(X)), *test), abs=0.06)
    assert loss < min(greedy_loss(poem, *test), greedy_loss(HammingModel().fit(cold), *test))

    hers = log.with_losses(solved(PAGE, "editor_loss")(log.actions, Y[log.context_ids]))
    usual, changed = (fit.predict(data.X_test) for fit in (poem, POEM(1, 1e-4).fit(hers)))
    assert np.sum(changed < data.y_test) < np.sum(usual < data.y_test)
    assert np.sum(changed > data.y_test) > np.sum(usual > data.y_test)
    with pytest.raises(ValueError, match="number of wrong labels"):
        HammingModel().fit(hers)


def test_the_checks():
    mistakes = {
        "editor_loss": [
            ("4 * missed + ", "missed + 4 * ", "swapped"),
            ("axis=1", "axis=0", "axis=1"),
        ],
        "heat": [("/ temperature", "* temperature", "backwards"), ("logit(q)", "q", "logit first")],
    }
    assert_hints("the_hamming_model", mistakes)
    assert_mutants_refused("the_hamming_model")


@pytest.mark.slow
def test_other_right_answers():
    heat = "def heat(p, T): return (p ** (1 / T) / (p ** (1 / T) + (1 - p) ** (1 / T))).tolist()"
    loss = "def editor_loss(a, b): return [4 * sum(y < t) + sum(y > t) for y, t in zip(a, b)]"
    assert_also_right("the_hamming_model", {"heat": [heat], "editor_loss": [loss]})
