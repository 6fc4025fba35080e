"""What lesson 02 says about right and wrong models, and the estimates built on them."""

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says, table
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from typical import assert_typical

from course_utils import BanditLog, ModelTheWorld
from course_utils.estimators import direct_method, doubly_robust, ips
from course_utils.explorers.model_the_world import explore_model
from course_utils.worlds.clinic import Clinic, ThresholdRule

CLINIC, MISGUIDED = Clinic(), Clinic(preference="misguided")
DOCTOR, BEST = CLINIC.risk(CLINIC.logger), CLINIC.best_risk()
OPENING = explore_model.settings()["seed"]
LINES_RULE = ThresholdRule(["drug", "surgery"], [0.7])


def logs(world, n, count):
    return [world.sample(n, seed) for seed in range(count)]


def risks(count, **settings):
    return np.array([explore_model.data(seed=seed, **settings).risk for seed in range(count)])


def lines(log):
    return ModelTheWorld(LinearRegression()).fit(log)


def test_pencil_case():
    x = np.repeat([0.2, 0.6], 3)[:, None]
    model = lines(BanditLog(x, [0, 0, 1, 0, 1, 1], [0, 0, 0, 1, 1, 0], np.ones(6)))
    mild, severe, new = model.predict_losses([[0.2], [0.6], [0.9]])
    table("02", "| | At $x", np.c_[mild, severe, (severe - mild) / 0.4, [0.2, 0.2]])
    says("02", "/6 = {}$, and with the drug, {}.", *model.predict_losses(x).mean(axis=0))
    says("02", "It predicts {} for rest and {} for the drug", *new)
    says("02", "cannot be {},", new[0])


def test_the_explorer_fits_what_a_scikit_learn_pipeline_would():
    data = explore_model.data(degree=3)
    model = ModelTheWorld(make_pipeline(PolynomialFeatures(3), LinearRegression())).fit(data.log)
    expected = model.predict_losses(np.linspace(0, 1, len(data.predicted))[:, None])
    np.testing.assert_allclose(data.predicted, expected, atol=1e-6)


def test_the_logs_on_show_are_typical_and_a_flexible_model_needs_more_data():
    usual, cubic, flexible = risks(100), risks(100, n=200, degree=3), risks(100, n=200, degree=7)
    assert_typical(lambda seed: (usual[seed], cubic[seed], flexible[seed]), OPENING)
    assert_typical(lambda seed: usual[seed], 0)
    assert abs(usual[0] - DOCTOR) < 0.01
    says("02", "far from the best possible risk of {}.", BEST)
    says("02", "it wins on about {} of such logs", np.mean(cubic < flexible), within=0.03)
    assert cubic[OPENING] < flexible[OPENING]
    for degree in (3, 7):
        assert risks(5, degree=degree, n=50_000).max() < BEST + 0.005


def test_lines_stay_wrong_in_a_way_that_depends_on_the_doctor():
    doctors = {}, {"temperature": 0.3}, {"preference": "misguided"}
    limits = [explore_model.data(**doctor).limit_risk for doctor in doctors]
    says("02", "The risk settles at {}.", limits[0])
    says("02", "The limit is {} at $T = 0.3$, and {} under the misguided", *limits[1:])
    for doctor, limit in zip(doctors, limits, strict=True):
        np.testing.assert_allclose(risks(5, n=50_000, **doctor), limit, atol=0.02)


def test_on_a_huge_log_the_drugs_line_runs_below_rests():
    for seed in range(10):
        rest, drug, _ = explore_model.data("Lines, huge log", seed=seed).predicted.T
        assert (drug < rest).all()


def test_a_model_that_is_about_right_wins():
    gap = risks(30, degree=3).mean() - BEST
    says("02", "it comes within {} of the best possible", np.ceil(100 * gap) / 100)


def test_the_lines_usually_promise_more_than_any_policy_can_reach():
    fresh = CLINIC.sample(5000, 1)
    guesses = [lines(CLINIC.sample(5000, s)).predict_losses(fresh.contexts) for s in range(2, 42)]
    assert np.mean([direct_method(fresh, LINES_RULE, g).value < BEST for g in guesses]) > 0.7


def test_the_direct_method_is_biased_and_doubly_robust_repairs_it():
    rules, runs = (LINES_RULE, ThresholdRule(["rest"])), []
    for log in (CLINIC.sample(4000, seed) for seed in range(100)):
        train, test = log[:2000], log[2000:]
        guess = lines(train).predict_losses(test.contexts)
        for rule in rules:
            three = direct_method(test, rule, guess), ips(test, rule)
            runs.append([each.value for each in (*three, doubly_robust(test, rule, guess))])
    own, rest = np.array(runs[::2]), np.array(runs[1::2])
    errors = own - CLINIC.risk(LINES_RULE)
    assert errors[:, 0].max() < 0
    assert (np.abs(errors[:, 1:].mean(axis=0)) < 3 * own[:, 1:].std(axis=0) / 10).all()
    assert own[:, 2].std() / own[:, 1].std() == pytest.approx(1, abs=0.15)
    says("02", "DR has about 1/{} of the spread", rest[:, 1].std() / rest[:, 2].std())


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "wary": [
            ("np.inf", "0", "look perfect"),
            (">=", ">", "exactly 0.05"),
            ("axis=1", "axis=0", "axis="),
        ],
        "reweighted": [
            ("np.sqrt(1 / p[r])", "1 / p[r]", "squares its weights"),
            (", w=np.sqrt(1 / p[r])", "", "unweighted"),
            ("act(", "(", "Return a policy"),
            ("p[r]", "p", "raised TypeError"),
        ],
    }
    assert_hints("02", mistakes)


def test_wariness_is_as_wise_as_the_doctor():
    wary = solved("02", "wary")

    def both(world):
        fits = [ModelTheWorld(LinearRegression()).fit(log) for log in logs(world, 5000, 30)]
        warily = [
            lambda X, f=f: np.eye(3)[wary(f.predict_losses(X), world.logger(X))] for f in fits
        ]
        return [np.mean(list(map(world.risk, each))) for each in (fits, warily)]

    says("02", "the risk falls from {} to {}, with", *both(CLINIC), within=0.003)
    says("02", "it raises the risk, from {} to {}", *both(MISGUIDED), within=0.003)


def test_weights_free_the_lines_from_the_doctor():
    mine, learn = solved("02", "reweighted"), run_cells("02", "def act(")["learn"]

    def risk(learner, world, n, count):
        return np.mean([world.risk(learner(log, 1)) for log in logs(world, n, count)])

    for learner, world in (mine, CLINIC), (mine, MISGUIDED), (learn, Clinic(preference="uniform")):
        says("02", "its risk is about {}, that of", risk(learner, world, 50_000, 10), within=0.003)
    assert risk(mine, CLINIC, 200, 100) > risk(learn, CLINIC, 200, 100) - 0.005
