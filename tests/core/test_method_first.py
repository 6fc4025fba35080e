"""The lecture's methods as plain functions, and the short way from `fit` to δ·ρ."""

import inspect
import traceback

import numpy as np
import pytest
from pytest import approx

from course_utils import POEM, BanditNet, objectives
from course_utils.estimators import ips
from course_utils.learners import train_banditnet, train_poem
from course_utils.learners.safeguards import OFF
from course_utils.plots.source import show_source
from course_utils.policies import LinearPolicy
from course_utils.worlds.plane import Plane

PLANE = Plane(temperature=0.3)
LOG = PLANE.sample(500)


def test_train_poem_ends_at_a_minimum_of_the_slides_objective():
    policy = train_poem(LOG, variance_penalty=2, l2_penalty=1e-3, translation=1)
    best = policy.w

    def J(w):
        policy.w = w
        estimate = ips(LOG.with_losses(LOG.losses - 1), policy)
        return estimate.value + 2 * estimate.std_error + 1e-3 * w @ w

    assert min(J(best + step) for step in 0.2 * np.r_[np.eye(9), -np.eye(9)]) > J(best)


def test_with_the_safeguards_off_the_classes_are_the_functions():
    poem = POEM(2, 1e-3, **OFF | {"translation": 1}).fit(LOG)
    assert poem.policy_.w == approx(train_poem(LOG, 2, 1e-3, 1).w, abs=1e-6)
    net = BanditNet(1, 1e-4, epochs=3, learning_rate=0.01, **OFF | {"translation": 0.7}).fit(LOG)
    assert net.policy_.w == approx(train_banditnet(LOG, 1, 1e-4, [0.7], epochs=3).w, abs=1e-6)


def test_train_banditnet_keeps_the_translation_with_the_best_held_out_snips():
    for seed in range(3):
        log = PLANE.sample(600, seed)
        good = train_banditnet(log.split()[0], 0, 1e-4, [0.7], epochs=30)
        chosen = train_banditnet(log, 0, 1e-4, translations=[-5, 0.7, -9], epochs=30)
        assert np.array_equal(chosen.w, good.w) and PLANE.risk(chosen) < PLANE.risk(PLANE.logger)


def test_the_start_is_left_as_it_was():
    start = LinearPolicy(LOG)
    assert train_poem(LOG, 0, 0.1, 1, start=start).w.any() and not start.w.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: train_poem(LOG.contexts, 1, 0), "Give BanditLog"),
        (lambda: train_poem(LOG, "auto", 0), "variance_penalty is 'auto'"),
        (lambda: train_banditnet(LOG, 0, -1, [0.9]), "l2_penalty is -1"),
        (lambda: train_banditnet(LOG, 0, 0, 0.9), "list values of b"),
        (lambda: train_banditnet(LOG, 0, 0, []), "list values of b"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_five_calls_lead_from_fit_to_the_terms(monkeypatch):
    stacks, ips_risk = [], objectives.ips_risk
    monkeypatch.setattr(
        objectives, "ips_risk", lambda u: stacks.append(traceback.extract_stack()) or ips_risk(u)
    )
    POEM().fit(LOG[:100])
    path = [frame.name for frame in stacks[-1] if "course_utils" in frame.filename]
    assert path == ["fit", "train_poem", "train_batch", "lbfgs", "penalized", "__call__"]


def test_a_listing_is_the_source():
    listing = show_source(train_poem, POEM.fit)
    assert repr(listing).startswith(inspect.getsource(train_poem))
    assert "\ndef fit(self" in listing._repr_markdown_()
