"""What lesson 04 says about variance, selection and the two bounds."""

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says
from typical import assert_typical

from course_utils import ERM, BanditLog
from course_utils.bounds import generalization_bound
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.explorers.model_the_bias import explore_erm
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


def test_what_erm_claimed_and_delivered_in_the_last_lesson():
    contests = [explore_erm.data(seed=seed) for seed in range(100)]
    winners = [(run.estimates[run.winner], RISKS[run.winner]) for run in contests]
    says("04", "claimed a risk of {} and delivered {}.", *np.mean(winners, axis=0))


def test_pencil_case():
    log = BanditLog(np.zeros((6, 1)), [0] * 5 + [2], [0, 0, 0, 0, 1, 0], [0.8] * 5 + [0.2])
    u, erm = (log.losses - 1) / log.propensities, ERM(ThresholdPolicies(0), translation=1).fit(log)
    says("04", '"always rest" | {} | {} | {} | {} | {} | 0 |', *u[:5])
    says("04", '"always surgery" | 0 | 0 | 0 | 0 | 0 | {} |', u[5])
    for i in (0, 2):
        says("04", "the estimate $-5/6 + 1 = {}$", erm.estimates_[i])
    rest, surgery = (
        (np.sum(terms**2), terms.sum() ** 2 / 6, erm.variances_[i], erm.std_errors_[i])
        for i, terms in [(0, u[:5]), (2, u[5:])]
    )
    says("04", "rest, the variance is $({} - {})/5 = {}$ and the standard error is {}.", *rest)
    says("04", "ery, the variance is $({} - {})/5 = {}$ and the standard error is {}.", *surgery)
    says("04", "jumped from {} to 1", erm.estimates_[2])


def test_variance_differs_hugely_between_rules():
    erm = ERM(H, translation=1)
    spreads = np.std([erm.fit(Clinic().sample(1000, s)).estimates_ for s in range(400)], axis=0)
    low, high = spreads.min(), spreads.max()
    says("04", "known to within {} and another only to within {}.", low, high)
    says("04", "take about {} times the data", (high / low) ** 2, within=5)
    patients = np.linspace(0, 1, 200)
    rare = Clinic().logger(patients)[np.arange(200), H.actions(patients)] < 0.05
    assert np.corrcoef(rare.mean(axis=1), spreads)[0, 1] > 0.8


def test_the_explorer_opens_on_a_typical_log_and_marks_its_failures(runs, fails):
    def result(seed):
        return fails[seed].sum(), runs[seed].uniform[runs[seed].winner]

    assert_typical(result, OPENING)
    left = explore_bound.still().figure.axes[0]
    (crosses,) = (line for line in left.lines if line.get_marker() == "x")
    assert 0 < len(crosses.get_xdata()) == fails[OPENING].sum() <= 5


def test_a_one_rule_limit_holds_for_a_fixed_rule_and_fails_for_the_winner(runs, fails):
    assert fails[:, RISKS.argmin()].mean() < 0.05
    assert fails[np.arange(len(runs)), [run.winner for run in runs]].mean() > 0.2
    says("04", "On {} of logs some one-rule limits do", fails.any(axis=1).mean())
    says("04", "on {} of logs it is two dozen or more", np.mean(fails.sum(axis=1) >= 24))


def test_the_uniform_bound_holds_where_it_is_tight_enough_to_fail():
    trial = limits(200, "A tight case", n=1000)
    assert 0 < min((run.uniform - RISKS).min() for run in trial) < 0.15
    assert np.mean([(run.one_rule < RISKS).any() for run in trial]) > 0.7
    slack = np.array([run.uniform - RISKS for run in limits(30, "A tight case")])
    assert slack.min() > 0 and slack.max() < 0.05


def test_the_lectures_bound_is_vacuous_and_still_ranks_well(runs):
    run, tighter = runs[OPENING], explore_bound.data(bound="Bernstein")
    bound = run.uniform[run.winner]
    says("04", "not recovering is at most {}", bound)
    says("04", "That is about {} times smaller", bound / tighter.uniform[run.winner])
    lowest = np.array([run.uniform.min() for run in runs])
    says("04", "a bound of about {} chooses", lowest.mean(), within=0.5)
    assert lowest.min() > 1 and tighter.uniform.min() > 1
    by_bound = np.mean([RISKS[run.uniform.argmin()] for run in runs])
    assert by_bound < np.mean([RISKS[run.winner] for run in runs]) - 0.05


def test_rows_count_for_more_than_policies():
    def terms(rows, policies):
        bound = generalization_bound(0, 1, rows, clip=100, n_policies=policies)
        return np.array([bound.variance_term, bound.capacity_term])

    usual, wide = terms(1000, len(H)), terms(1000, 1000 * len(H))
    says("04", "variance term by {} and the capacity term by {}:", *usual / terms(100_000, len(H)))
    says("04", "raises $Q$ from {} to {},", *np.array([usual[1], wide[1]]) * 999 / (15 * 100))
    says("04", "multiplies the variance term by {} and the capacity term by {}.", *wide / usual)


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


@pytest.mark.parametrize("seed", [OPENING, 0, 1, 3, 4])
def test_a_smaller_clip_is_not_always_better(seed):
    clips = 100, 50, 20, 10, 5, 3, 2, 1
    steps = [explore_bound.data(n=50_000, clip=M, seed=seed) for M in clips]
    assert (np.diff([run.variance_terms[1] + run.capacity_terms[1] for run in steps]) < 0).all()
    good = [run.uniform[RISKS < 0.33].mean() for run in steps]
    says("04", "are lowest at $M = {}$", clips[np.argmin(good)])
    assert good[-1] > min(good) + 0.1


def test_how_many_patients_a_useful_promise_takes():
    def promise(n, bound):
        return np.mean([run.uniform.min() for run in limits(10, n=n, clip=10.0, bound=bound)])

    doctor, sizes = Clinic.risk(Clinic().logger), [1000, 5000, 10_000, 50_000]
    says("04", "beats the doctor's {}.", doctor)
    says("04", "closing in on {}, the best rule's", RISKS.min())
    enough = next(n for n in sizes if promise(n, "Bernstein") < doctor)
    too_few = next(n for n in reversed(sizes) if promise(n, "lecture") > doctor)
    says("04", "at around {} patients, and the lecture's needs more than {}.", enough, too_few)


def test_check_yourself():
    says("04", "$1 - {}^{20} = {}$", 0.95, 1 - 0.95**20)
    says("04", r"at most $20 \times {} = {}$", 0.05, 20 * 0.05)
    says("04", "each limit to fail with probability {}.", 0.05 / 20)
    says("04", r"$\log 50 = {}$", np.log(50))


@pytest.mark.slow
def test_the_variance_formula_gives_every_rules_spread():
    lesson = run_cells("04", "spreads = ", "by_formula = ")
    assert np.median(np.abs(lesson["by_formula"] / lesson["spreads"] - 1)) < 0.05
    assert lesson["by_formula"] == pytest.approx(lesson["spreads"], rel=0.2)


@pytest.mark.slow
def test_the_logarithmic_bound_is_far_lower():
    lowest = [run.uniform.min() for run in limits(100, bound="logarithmic", n=1000)]
    for value in np.mean(lowest), explore_bound.data(bound="logarithmic").uniform.min():
        says("04", "lowest value is about {} on 1,000", value, within=0.015)


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "multiplier": [(" / n_policies", "", "for one rule"), ("1 - eta", "eta", "limit holds")],
        "hoeffding": [
            ("eta) / (2 * n)", "eta) / 2 * n", "brackets"),
            ("clip * np.sqrt", "np.sqrt", "multiply it by M"),
            ("n_policies / eta", "1 / eta", "for one policy"),
        ],
    }
    assert_hints("04", mistakes)


def test_the_multiplier():
    z = solved("04", "multiplier")(0.05, len(H))
    says("04", "Its {} is", solved("04", "multiplier")(0.05, 1))
    says("04", "The multiplier is {}, and no limit fails", z)
    fits = (ERM(H, translation=1).fit(Clinic().sample(1000, s)) for s in range(400))
    assert all((fit.estimates_ + z * fit.std_errors_ >= RISKS).all() for fit in fits)
    assert z < 3 * 1.645


@pytest.mark.slow
def test_hoeffding_is_looser_and_ranks_as_erm_does():
    mine, best = solved("04", "hoeffding"), RISKS.argmin()
    for seed in (2, 3, 4):
        data = explore_bound.data("Huge log, clipped", bound="Bernstein", estimator=mine, seed=seed)
        assert (data.own > data.uniform).all()
        assert data.own[data.winner] == pytest.approx(data.own.min())
        limits = data.own[best], data.uniform[best]
        says("04", "the best rule's limit is {}, against {}", *limits, within=0.005 * (seed > 2))
