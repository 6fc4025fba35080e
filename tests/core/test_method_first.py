"""The lecture's methods as plain functions, and how the classes relate to them."""

import inspect
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from pytest import approx

from course_utils import CRM, POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils.estimators import ips, snips
from course_utils.learners import held_out_score, quietly, train_banditnet, train_poem
from course_utils.learners.safeguards import OFF
from course_utils.objectives import Objective
from course_utils.plots.source import show_source
from course_utils.policies import LinearPolicy
from course_utils.worlds.clinic import Clinic, ThresholdRule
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


def test_the_judge_of_the_translations_is_an_argument():
    def fit(translations, log=LOG, **judge):
        return train_banditnet(log, 0, 1e-4, np.array(translations), epochs=30, **judge).w

    worst = fit([-5, 0.7], judge=lambda held_out, pi: -snips(held_out, pi).value)
    assert np.array_equal(worst, fit([-5], LOG.split()[0]))


def test_the_class_judges_the_same_candidates_cautiously_and_then_refits():
    settings = OFF | {"epochs": 5, "learning_rate": 0.01}
    net = BanditNet(0, 1e-4, **settings | {"translation": [-1, 0.4, 0.8]}).fit(LOG)
    chosen = train_banditnet(LOG, 0, 1e-4, [-1, 0.4, 0.8], judge=held_out_score, epochs=5)
    best = min(row["score"] for row in net.search_)
    assert best == approx(held_out_score(LOG.split()[1], chosen))
    refitted = train_banditnet(LOG, 0, 1e-4, [net.translation_], epochs=5)
    assert net.policy_.w == approx(refitted.w, abs=1e-6)


OWN = Objective(translation=1)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: train_poem(LOG, 2, 0.1, objective=OWN), "variance_penalty"),
        (lambda: train_poem(LOG, 0, 0.1, 1, objective=OWN), "translation"),
        (lambda: train_poem(LOG, 0, 0.1, clip=5, objective=OWN), "clip"),
        (lambda: train_banditnet(LOG, 2, 0.1, [0], objective=OWN), "variance_penalty"),
        (lambda: train_banditnet(LOG, 0, 0.1, [0, 0.9], objective=OWN), "translations"),
        (lambda: train_banditnet(LOG, 0, 0.1, [0], 5, objective=OWN), "clip"),
        (lambda: POEM([0, 1], objective=OWN).fit(LOG), "variance_penalty"),
        (lambda: BanditNet(objective=OWN, clip=5).fit(LOG), "clip"),
        (lambda: POEM(objective="dr", translation=1).fit(LOG), "translation"),
        (lambda: CRM([lambda X: 0], objective="dr", translation=1).fit(LOG), "translation"),
        (lambda: POEM(epochs=5).fit(LOG), "epochs"),
        (lambda: POEM(learning_rate=0.5).fit(LOG), "learning_rate"),
        (lambda: BanditNet(solver="lbfgs", batch_size=16).fit(LOG), "batch_size"),
        (lambda: BanditNet(max_iter=5).fit(LOG), "max_iter"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(call, name):
    with pytest.raises(ValueError, match=f"^{name} is .*would be ignored: .*[Ll]eave it out"):
        call()


def test_a_weight_too_large_to_square_is_refused_by_a_fit_and_by_its_judge():
    log = BanditLog(None, [0, 1] * 10, [0, 1] * 10, [1e-200] + [0.5] * 19)
    with pytest.raises(ValueError, match="row 0 has 1e-200. Its weight is too large"):
        POEM(0, 0.1, start="zero").fit(log)
    with pytest.raises(ValueError, match="row 0 has 1e-200. Its weight is too large"):
        held_out_score(log, np.full(20, 0.5))


def test_a_neutral_setting_is_accepted():
    expected = train_poem(LOG, 0, 0.1, 1).w
    assert train_poem(LOG, 0, 0.1, 0, np.inf, objective=OWN).w == approx(expected)
    assert POEM(0, 0.1, objective=OWN, **OFF).fit(LOG).policy_.w == approx(expected)
    assert POEM(0, 0.1, objective="dr", **OFF).fit(LOG).policy_.w.any()


@pytest.mark.parametrize(
    "learner",
    [POEM(0, 0.1), BanditNet(0, 0.1, epochs=1), ModelTheWorld(), CRM([lambda X: 0, lambda X: 1])],
)
def test_scikit_learns_y_may_only_repeat_the_losses(learner):
    with quietly():
        expected = learner.fit(LOG).predict_proba(LOG.contexts)
        assert learner.fit(LOG, LOG.losses).predict_proba(LOG.contexts) == approx(expected)
    with pytest.raises(ValueError, match="y: a log holds its own losses"):
        learner.fit(LOG, LOG.actions)


def test_the_mathematics_the_worlds_and_the_checks_need_only_numpy():
    script = """
        import importlib, pkgutil, sys

        class OnlyNumPy:
            def find_spec(self, name, *_):
                ours = {"numpy", "course_utils", "course_tools", *sys.stdlib_module_names}
                if name.partition(".")[0] not in ours and not name.startswith("_"):
                    raise ModuleNotFoundError(name)

        sys.meta_path.insert(0, OnlyNumPy())
        from course_tools import exercises
        from course_utils import bounds, estimators, objectives, worlds
        for package in exercises, worlds:
            for module in pkgutil.iter_modules(package.__path__, package.__name__ + "."):
                importlib.import_module(module.name)
        log = worlds.clinic.Clinic().sample(100)
        print(estimators.snips(log, worlds.clinic.ThresholdRule(["drug"])).value)
    """
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == approx(snips(Clinic().sample(100), ThresholdRule(["drug"])).value)


def test_a_listing_is_the_source():
    listing = show_source(train_poem, POEM.fit)
    assert repr(listing).startswith(inspect.getsource(train_poem))
    assert "\ndef fit(self" in listing._repr_markdown_()
