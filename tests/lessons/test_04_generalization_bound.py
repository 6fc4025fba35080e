"""What lesson 04 says about variance, selection and the two bounds."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import run_cells, solved
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils import ERM, BanditLog
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

H = ThresholdPolicies()
RISKS = Clinic.risks(H)
OPENING = explore_bound.settings()["seed"]


def limits(count, preset=None, **settings):
    return [explore_bound.data(preset, seed=seed, **settings) for seed in range(count)]


@pytest.fixture(scope="module")
def runs():
    return limits(400)


@pytest.fixture(scope="module")
def fails(runs):
    return np.array([run.one_rule < RISKS for run in runs])


def test_pencil_case():
    log = BanditLog(np.zeros((6, 1)), [0] * 5 + [2], [0, 0, 0, 0, 1, 0], [0.8] * 5 + [0.2])
    u, erm = (log.losses - 1) / log.propensities, ERM(ThresholdPolicies(0), translation=1).fit(log)
    says("04", '"always rest" | {} | {} | {} | {} | {} | 0 |', *u[:5])
    says("04", '"always surgery" | 0 | 0 | 0 | 0 | 0 | {} |', u[5])
    for i in (0, 2):
        says("04", "the estimate $-5/6 + 1 = {}$", erm.estimates_[i])
    for name, i in ("rest", 0), ("surgery", 2):
        words = f"For {name}, the variance is {{}} and the standard error is {{}}."
        says("04", words, erm.variances_[i], erm.std_errors_[i])


def test_variance_differs_hugely_between_rules():
    lesson = run_cells("04", "sigmas = ")
    sigmas, measured = lesson["sigmas"], lesson["estimates"].std(axis=0)
    says("04", "needs {} times as many rows", (sigmas.max() / sigmas.min()) ** 2)
    assert np.median(np.abs(sigmas / measured - 1)) < 0.05
    assert np.corrcoef((lesson["pi0"] < 0.05).mean(axis=1), sigmas)[0, 1] > 0.8


def test_the_explorer_opens_on_a_typical_log_and_marks_its_failures(runs, fails):
    def result(seed):
        return fails[seed].sum(), runs[seed].uniform[runs[seed].winner]

    assert_typical(result, OPENING)
    left = explore_bound.still().figure.axes[0]
    (crosses,) = (line for line in left.lines if line.get_marker() == "x")
    assert 0 < len(crosses.get_xdata()) == fails[OPENING].sum() <= 5


def test_a_one_rule_limit_holds_for_a_fixed_rule_and_fails_for_the_winner(runs, fails):
    assert fails[:, RISKS.argmin()].mean() < 0.05
    picked = fails[np.arange(len(runs)), [run.winner for run in runs]]
    says("04", "the limit fails on {} of logs, although", picked.mean())
    says("04", "On {} of logs, at least one", fails.any(axis=1).mean())


def test_the_uniform_bound_holds_where_it_is_tight_enough_to_fail():
    slack = np.array([run.uniform - RISKS for run in limits(30, "A tight case")])
    assert slack.min() > 0 and slack.max() < 0.05


def test_the_lectures_bound_is_vacuous_and_still_ranks_well(runs):
    lowest = np.array([run.uniform.min() for run in runs])
    says("04", "the lecture's bound is about {}.", lowest.mean(), within=0.5)
    assert lowest.min() > 1 and runs[OPENING].capacity_terms[1] > 0.9 * lowest.mean()
    by_bound = np.mean([RISKS[run.uniform.argmin()] for run in runs])
    assert by_bound < np.mean([RISKS[run.winner] for run in runs]) - 0.05


@pytest.mark.parametrize("bound", ["lecture", "Bernstein"])
def test_the_terms_fall_as_root_n_and_n(bound):
    data = explore_bound.data(bound=bound)
    for terms, rate in [(data.variance_terms, -0.5), (data.capacity_terms, -1)]:
        slope = np.polyfit(np.log(data.sizes), np.log(terms), 1)[0]
        assert slope == pytest.approx(rate, abs=0.005)


def test_the_clip_lowers_the_bound_more_than_the_class_or_the_confidence():
    changes = [{"clip": 10.0}, {"n_policies": 3}, {"eta": 0.5}, {}]
    for lowest in np.transpose([[run.uniform.min() for run in limits(10, **c)] for c in changes]):
        assert 3 * lowest[0] < lowest[1] < lowest[2] < lowest[3]


@pytest.mark.slow
def test_how_many_patients_a_useful_promise_takes():
    lesson = run_cells("04", "sigmas = ", "Q = np.log", "def bounds", change=("200_000", "200"))
    *both, truth = lesson["curves"]
    assert (both > truth).all()
    doctor, sizes = Clinic.risk(Clinic().logger), np.array(lesson["sizes"])
    lecture, bernstein = (sizes[each.mean(axis=1) < doctor].min() for each in both)
    says("04", "risk with {} patients. The lecture's bound gets there by {}.", bernstein, lecture)


def test_check_yourself():
    says("04", "with probability $0.05/20 = {}$", 0.05 / 20)
    says("04", "is divided by {}, and the capacity term by about {}.", 100**0.5, 100)


@pytest.mark.slow
def test_the_site_has_what_the_questions_name():
    on_the_page("04", '["n_policies", "clip"]', n_policies=[3, 1143], clip=[10, 100])


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "multiplier": [(" / n_policies", "", "for one rule"), ("1 - eta", "eta", "limit holds")],
        "hoeffding": [
            ("eta) / (2 * n)", "eta) / 2 * n", "brackets"),
            ("clip * np.sqrt", "np.sqrt", "multiply it by M"),
            ("n_policies / eta", "1 / eta", "for one policy"),
            ("clip", "cap", "keep the argument `clip`"),
        ],
    }
    assert_hints("04", mistakes)
    assert_mutants_refused("04")


@pytest.mark.slow
def test_other_right_answers():
    limit = """def hoeffding(g, q, clip, eta, n_policies):
    kept = (1 - g.losses) @ (q / g.propensities).clip(max=clip) / len(g)
    return 1 - kept + (clip**2 * np.log(n_policies / eta) / 2 / len(g)) ** 0.5"""
    z = "def multiplier(chance, count): return -NormalDist().inv_cdf(chance / count)"
    assert_also_right("04", {"multiplier": [z], "hoeffding": [limit]})


def test_hoeffding_ranks_as_erm_does():
    says("04", "The number {} is", solved("04", "multiplier")(0.05, 1))
    for data in limits(3, estimator=solved("04", "hoeffding"), clip=10):
        assert data.own[data.winner] == pytest.approx(data.own.min())
