"""The claims and the exercise of the notebook that trains on SNIPS itself."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils import BanditNet
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.worlds.plane import Plane

PAGE, RINGS = "the_slides_objective", Plane(shape="rings")


def risks(count, **settings):
    runs = [explore_banditnet.data(seed=s, estimator="SNIPS", **settings) for s in range(count)]
    return np.array([run.risk for run in runs])


@pytest.mark.slow
def test_snips_ignores_the_translation_and_needs_the_variance_penalty():
    alone, careful = risks(24), risks(24, variance_penalty=5)
    words = r"averages {} with $\lambda_1 = 5$, and {} with"
    says(PAGE, words, careful.mean(), alone.mean(), within=0.01)
    says(PAGE, "The logger's risk is {}.", RINGS.risk(RINGS.logger))
    assert np.median(np.abs(risks(8, translation=2) - alone[:8])) < 0.01
    opening = explore_banditnet.settings()["seed"]
    assert_typical(lambda s: (alone[s] - careful[s], careful[s]), opening, count=24)
    on_the_page(PAGE, "explore_banditnet(", translation=[0, 2], variance_penalty=[0, 5])


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_the_defaults_learn_the_rings(solver):
    nets = [BanditNet(solver=solver).fit(RINGS.sample(1000, seed)) for seed in (100, 101)]
    assert np.mean([RINGS.risk(net) for net in nets]) < RINGS.risk(RINGS.logger) - 0.03


def test_the_check():
    mistakes = [
        ("argmin", "argmax", "higher loss"),
        ("losses.argmin()", "losses == losses.min()", "one row is enough"),
        ("losses.argmin()", "losses < 0", "0 / 0"),
    ]
    assert_hints("the_slides_objective", {"fool_snips": mistakes})
    assert_mutants_refused("the_slides_objective")


@pytest.mark.slow
def test_another_right_answer():
    faint = "def fool_snips(d): return [0.001 * (i == np.argmin(d)) for i in range(len(d))]"
    assert_also_right("the_slides_objective", {"fool_snips": [faint]})
