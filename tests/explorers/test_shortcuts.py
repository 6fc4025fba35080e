"""A move trains only what it changes, and the explorers' quick code agrees with the course's."""

from unittest.mock import Mock

import numpy as np
import pytest

from course_utils import CRM
from course_utils.datasets import make_log, train_logger
from course_utils.explorers import _plane, banditnet, poem_text_classification, training
from course_utils.explorers._clinic import RULES
from course_utils.explorers._quick_network import train_quickly
from course_utils.explorers.closing_the_loop import explore_loop
from course_utils.learners import train_banditnet
from course_utils.loop import close_the_loop
from course_utils.worlds.clinic import Clinic

UNSEEN = 9001  # a seed whose fits no other test has left in a cache


def counted(monkeypatch, module, name):
    monkeypatch.setattr(module, name, calls := Mock(wraps=getattr(module, name)))
    return calls


@pytest.mark.parametrize(
    "explorer", [training.explore_poem_steps, training.explore_banditnet_steps], ids=repr
)
def test_the_step_of_a_recorded_fit_trains_nothing(monkeypatch, explorer):
    fits = counted(monkeypatch, training, "train_batch")
    panel, pictures = explorer(seed=UNSEEN), set()
    for place in 3, 16, 0:
        panel._inputs["step"].value = place
        pictures.add(bytes(panel._image.value))
    assert fits.call_count == 1 and len(pictures) == 3


@pytest.mark.parametrize(
    ("module", "trainer", "explorer", "control"),
    [
        (banditnet, "train_quickly", "explore_translation", "translation"),
        (poem_text_classification, "train_poem", "explore_labels", "variance_penalty"),
    ],
)
def test_the_rival_is_not_trained_again(monkeypatch, module, trainer, explorer, control):
    fits, logs = counted(monkeypatch, module, trainer), counted(monkeypatch, module, "make_log")
    for value in 1, 2:
        getattr(module, explorer).data(seed=UNSEEN, **{control: value})
    assert (fits.call_count, logs.call_count) == (3, 1)


def test_fits_share_their_start_and_leave_it_as_it_was(monkeypatch):
    refits = counted(monkeypatch, _plane, "refit_logger")
    settings = {"seed": UNSEEN, "n": 100}
    first = banditnet.explore_banditnet.data(**settings)
    training.explore_banditnet_steps.data(**settings)
    assert np.array_equal(banditnet.explore_banditnet.data(**settings).proba, first.proba)
    assert refits.call_count == 1


@pytest.mark.parametrize(("n", "by_context"), [(100, False), (40, True)])
@pytest.mark.parametrize("lambda1", [0, 5])
def test_the_quick_network_takes_banditnets_steps(n, by_context, lambda1):
    """By context, the minibatches are the same only if one of them holds the whole log."""
    X, y = (part[:n] for part in banditnet.digits()[:2])
    log = make_log(X, y, train_logger(X, y, 20), passes=3)
    quick = train_quickly(log, lambda1, 1e-3, 0.8, epochs=4, by_context=by_context)
    plain = train_banditnet(log, lambda1, 1e-3, [0.8], epochs=4)
    assert np.ptp(plain.predict_proba(X)) > 0.05
    assert np.abs(quick.predict_proba(X) - plain.predict_proba(X)).mean() < 1e-4


def test_the_loops_explorer_shows_what_close_the_loop_gives():
    def learn(log):
        return RULES[CRM(RULES, 2, translation=1).fit(log).best_index_]

    def fading(proba, t):
        return proba + (1 / 3 - proba) / t

    world = Clinic(preference="misguided")
    loops = [close_the_loop(world, learn, fading, 4, 100, seed) for seed in range(10)]
    suffered, learned = explore_loop.data(rounds=4, rows=100, deploy=fading).own
    assert suffered == pytest.approx(np.array([loop.suffered for loop in loops]))
    assert learned == pytest.approx(np.array([loop.learned for loop in loops]))
