"""What lesson 02 says about right and wrong models, and the estimates built on them."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells, solved
from panels import on_the_page
from prose import says, table
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from typical import assert_typical

from course_utils import BanditLog, ModelTheWorld
from course_utils.estimators import direct_method, ips
from course_utils.explorers.model_the_world import explore_model
from course_utils.plots.clinic import plot_learning_curves
from course_utils.worlds.clinic import Clinic, ThresholdRule

CLINIC, MISGUIDED = Clinic(), Clinic(preference="misguided")
DOCTORS = "sensible", "uniform", "misguided"
OPENING = explore_model.settings()["seed"]
LINES_RULE = ThresholdRule(["drug", "surgery"], [0.7])
WARY = "np.where(pi0 >= 0.05, predicted, np.inf).argmin(axis=1)"
OR_FAVOURITE = "[y if p[y] >= 0.05 else p.argmax() for y, p in zip(predicted.argmin(1), pi0)]"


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
    says("02", "They predict {} for rest and {} for the drug", *new)


def test_the_explorer_fits_what_a_scikit_learn_pipeline_would():
    data = explore_model.data(degree=3)
    model = ModelTheWorld(make_pipeline(PolynomialFeatures(3), LinearRegression())).fit(data.log)
    expected = model.predict_losses(np.linspace(0, 1, len(data.predicted))[:, None])
    np.testing.assert_allclose(data.predicted, expected, atol=1e-6)


def test_the_logs_on_show_are_typical_and_a_flexible_model_needs_more_data():
    usual, cubic, flexible = risks(100), risks(100, n=200, degree=3), risks(100, n=200, degree=7)
    assert_typical(lambda seed: (usual[seed], cubic[seed], flexible[seed]), OPENING)
    assert_typical(lambda seed: usual[seed], 0)
    says("02", "is better on about {} of logs", np.mean(cubic < flexible), within=0.03)
    assert cubic[OPENING] < flexible[OPENING]


def test_lines_stay_wrong_in_a_way_that_depends_on_the_doctor():
    limits = [explore_model.data(preference=each).limit_risk for each in DOCTORS]
    says("02", "stop improving at {},", limits[0])
    says("02", "is {} under the sensible doctor, {} under the uniform doctor, and {}", *limits)
    for doctor, limit in zip(DOCTORS, limits, strict=True):
        np.testing.assert_allclose(risks(5, n=50_000, preference=doctor), limit, atol=0.02)


def test_on_a_huge_log_the_drugs_line_runs_below_rests():
    for seed in range(10):
        rest, drug, _ = explore_model.data("Lines, huge log", seed=seed).predicted.T
        assert (drug < rest).all()


def test_a_model_that_is_about_right_wins():
    says("02", "With 5,000 rows its risk is {},", risks(30, degree=3).mean())


def test_the_direct_method_is_too_hopeful_and_ips_is_not():
    runs = []
    for log in logs(CLINIC, 4000, 100):
        guess, test = lines(log[:2000]).predict_losses(log[2000:].contexts), log[2000:]
        runs.append([direct_method(test, LINES_RULE, guess).value, ips(test, LINES_RULE).value])
    (direct, weighted), truth = np.transpose(runs), CLINIC.risk(LINES_RULE)
    says("02", "claims a risk of {}, which", direct.mean())
    assert direct.mean() < CLINIC.best_risk() and direct.max() < truth
    assert weighted.mean() == pytest.approx(truth, abs=3 * weighted.std() / 10)
    assert truth == pytest.approx(explore_model.data().limit_risk, abs=0.002)


@pytest.mark.slow
def test_the_site_has_what_the_questions_name():
    on_the_page("02", '["n", "degree"]', n=[200, 50_000], degree=[1, 3, 7])
    on_the_page("02", 'controls=["preference"]', preference=DOCTORS)
    on_the_page("02", "learner=yours", preference=DOCTORS, n=[200, 50_000])


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "wary": [
            ("np.inf", "0", "look perfect"),
            (">=", ">", "exactly 0.05"),
            ("axis=1", "axis=0", "axis="),
            (WARY, OR_FAVOURITE, "doctor's favourite"),
            ("axis=1)", "axis=1) * 1.0", "must be integers"),
        ],
        "reweighted": [
            ("np.sqrt(1 / p[r])", "1 / p[r]", "squares its weights"),
            (", w=np.sqrt(1 / p[r])", "", "unweighted"),
            ("act(", "(", "Return a policy"),
            ("p[r]", "p", "raised TypeError"),
            ("degree", "deg", "keep the argument `degree`"),
        ],
    }
    assert_hints("02", mistakes)


@pytest.mark.slow
def test_mutants_are_refused_and_other_right_answers_run():
    assert_mutants_refused("02")
    wary = "def wary(a, b): return list(np.argmin(a + 1e9 * (b < 0.05), axis=1))"
    loop = """def reweighted(g, degree):
    gs = [g[g.actions == y] for y in range(3)]
    return act([polyfit(e.contexts[:, 0], e.losses, degree, w=e.propensities**-0.5) for e in gs])"""
    assert_also_right("02", {"wary": [wary], "reweighted": [loop]})


def test_wariness_is_as_wise_as_the_doctor():
    cells = "def act(", "check(wary)", "def trusting_and_wary"
    compare = run_cells("02", *cells, before="def wary(a, b): return ...", change=("30", "1"))
    for doctor, sign in (CLINIC, -1), (MISGUIDED, 1):
        runs = [compare["trusting_and_wary"](doctor, seed) for seed in range(30, 50)]
        assert sign * np.diff(runs).mean() > 0.02


def test_weights_free_the_lines_from_the_doctor():
    mine, learn = solved("02", "reweighted"), run_cells("02", "def act(")["learn"]

    def risk(learner, world, n, count):
        return np.mean([world.risk(learner(log, 1)) for log in logs(world, n, count)])

    for world in (Clinic(preference=each) for each in DOCTORS):
        says("02", "its risk is about {} under all", risk(mine, world, 50_000, 10), within=0.003)
    assert risk(mine, CLINIC, 200, 100) > risk(learn, CLINIC, 200, 100) - 0.005


def test_a_single_learning_curve_is_drawn_with_its_label():
    still = plot_learning_curves(Clinic(), [200, 1000], {"cubic model": [[0.4], [0.35]]})
    assert "cubic model" in [text.get_text() for text in still.figure.axes[0].texts]
