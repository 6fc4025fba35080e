"""What lesson 05 says about the two penalties, and about where CRM wins and loses."""

from functools import cache

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from panels import on_the_page
from prose import says, table
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from typical import assert_typical

from course_utils import CRM, ERM, BanditLog, ModelTheWorld
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.learners import select
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

H = ThresholdPolicies()
RISKS = Clinic.risks(H)
GRID = {"variance_penalty": [5, 2, 0], "capacity_penalty": [0, 2]}
OPENING = explore_crm.settings()["seed"]
GREEDY = Clinic.risk(Clinic(0, 0).logger)
PATIENTS = np.linspace(0.005, 0.995, 100)
AGREEMENT = np.mean(H.actions(PATIENTS) == Clinic().logger(PATIENTS).argmax(axis=1), axis=1)


@cache
def logs(n, count=200, **doctor):
    return [Clinic(**doctor).sample(n, seed) for seed in range(count)]


def picks(some, *penalties, b=1):
    learner = CRM(H, *penalties, translation=b)
    return np.array([learner.fit(log).best_index_ for log in some])


def risks(some, *penalties, **options):
    return RISKS[picks(some, *penalties, **options)]


def held_out_risks(some):
    return RISKS[[select(CRM(H, translation=1), GRID, log).learner.best_index_ for log in some]]


def test_pencil_case():
    log = BanditLog(np.zeros((6, 1)), [0] * 5 + [2], [0, 0, 0, 1, 1, 0], [0.8] * 5 + [0.2])
    crm = CRM(ThresholdPolicies(0), 1, translation=1).fit(log)
    terms = (log.actions == [[0], [2]]) * (log.losses - 1) / log.propensities
    rest, surgery = np.c_[crm.estimates_, crm.std_errors_, crm.scores_][::2]
    table("05", "| Rule | Terms", np.c_[terms, [rest[:2], surgery[:2]]])
    says("05", "Rest gets ${} + {} = {}$, and surgery gets ${} + {} = {}$", *rest, *surgery)
    says("05", r"which is for $\lambda_1 > {}$", (0.36 - 0.30) / (0.10 - 0.02))


def test_the_explorer_opens_on_a_log_that_is_typical_of_crms_gain():
    erm, crm = risks(logs(1000), 0), risks(logs(1000), 2)
    assert_typical(lambda seed: (erm[seed], crm[seed], erm[seed] - crm[seed]), OPENING)
    _, lanes, bars = explore_crm.still().figure.axes
    tops = [bar.get_y() + bar.get_height() for bar in bars.patches]
    assert tops == pytest.approx([erm[OPENING], crm[OPENING]]) and tops[1] < GREEDY < tops[0]
    assert len(lanes.collections[-1].get_offsets()) == 2  # the rare recoveries


def test_erms_pick_rests_on_one_patient_far_more_than_crms():
    def largest_term(log, pick):
        return np.max(
            (1 - log.losses) * (H[pick].predict(log.contexts) == log.actions) / log.propensities
        )

    erm, crm = (np.mean([*map(largest_term, logs(1000), picks(logs(1000), k))]) for k in (0, 2))
    assert erm > 3 * crm


def test_a_level_line_touches_erms_pick_until_capacity_is_charged():
    for seed in range(20):
        level = explore_crm.data(variance_penalty=0, seed=seed)
        assert level.crm == level.erm
        charged = explore_crm.data(variance_penalty=0, capacity_penalty=10, seed=seed)
        assert charged.crm != charged.erm
    figure = explore_crm.still(variance_penalty=0).figure
    assert figure.axes[0].get_title().endswith("a level line")


def test_the_diamond_moves_left_and_ends_at_the_greedy_doctor_on_a_long_enough_log():
    for log in logs(1000)[:20]:
        errors = ERM(H, translation=1).fit(log).std_errors_
        assert (np.diff([errors[picks([log], k)[0]] for k in (0, 1, 2, 10, 50)]) < 1e-12).all()
    timid = explore_crm.data("Timid")
    assert AGREEMENT[timid.crm] == 1 and np.mean(picks(logs(1000), 50) == timid.crm) > 0.98
    dreadful = risks(logs(200), 50) > 0.5
    assert dreadful.mean() > 0.8 and dreadful[OPENING]


def test_the_capacity_penalty_does_nothing_at_first_and_then_flattens_the_path():
    free, small, large = (picks(logs(1000), 2, k) for k in (0, 1, 10))
    assert np.mean(free == small) > 0.98 and free[OPENING] == small[OPENING]
    assert (H.sizes[large] == 3).all() and (RISKS[large] > RISKS[free]).all()
    poor = logs(200, preference="misguided")
    assert risks(poor, 2, 1).mean() < risks(poor, 2, 0).mean() - 0.03


def test_crm_beats_erm_and_the_default_shift_gives_about_half_of_the_gain():
    erm, crm, default = (risks(logs(1000), k, b=b) for k, b in [(0, 1), (2, 1), (0, "auto")])
    says("05", "lowers the mean true risk from {} to {},", erm.mean(), crm.mean())
    assert np.mean(erm > GREEDY) > 0.6 and np.mean(crm > GREEDY) < 0.03
    assert 0.4 < (erm - default).mean() / (erm - crm).mean() < 0.6
    tie = risks(logs(5000), 0, b="auto") - risks(logs(5000), 2)
    assert abs(tie.mean()) < 0.002


@pytest.mark.parametrize(
    ("n", "doctor", "least", "most"),
    [
        (1000, "sensible", 0.05, 0.1),
        (20_000, "sensible", -0.002, 0.002),
        (1000, "uniform", -0.001, 0.001),
        (1000, "misguided", -0.15, -0.02),
    ],
)
def test_what_the_variance_penalty_gains_in_each_situation(n, doctor, least, most):
    some = [Clinic(preference=doctor).sample(n, seed) for seed in range(100, 150)]
    for penalty in 2, 5:
        assert least < np.mean(risks(some, 0) - risks(some, penalty)) < most


def test_held_out_rows_keep_most_of_the_gain_and_do_not_repair_a_bad_logger():
    some, bad = logs(1000)[:100], logs(1000, 50, preference="misguided")
    erm, crm = risks(some, 0).mean(), risks(some, 2).mean()
    assert erm - held_out_risks(some).mean() > 0.7 * (erm - crm)
    assert held_out_risks(bad).mean() > risks(bad, 0).mean()


@pytest.mark.slow
def test_the_site_has_what_the_questions_name():
    on_the_page("05", '["variance_penalty", "n"]', variance_penalty=[0, 2, 50], n=[200, 1000])
    on_the_page("05", "learner=shortlist", variance_penalty=[1, 5])
    on_the_page("05", '["capacity_penalty"]', capacity_penalty=[0, 10])


SIZES = (200, 1000, 5000, 50_000)
# From an independent implementation: means over 200 logs, drawn with other random numbers.
REFERENCE = {
    "best average loss per action": (0.545, 0.545, 0.545, 0.545),
    "model the world, linear": (0.405, 0.382, 0.383, 0.384),
    "model the world, cubic": (0.421, 0.343, 0.316, 0.315),
    "ERM on the raw loss": (0.540, 0.431, 0.321, 0.314),
    "ERM on loss - 1": (0.395, 0.391, 0.331, 0.314),
    "its own estimate": (-0.002, 0.229, 0.305, 0.312),
    "CRM on loss - 1": (0.330, 0.323, 0.317, 0.314),
}


def one_log(log):
    averages = np.bincount(log.actions, log.losses) / np.bincount(log.actions)
    cubic = make_pipeline(PolynomialFeatures(3), LinearRegression())
    models = [ModelTheWorld(regressor).fit(log) for regressor in (LinearRegression(), cubic)]
    raw, shifted = (ERM(H, translation=b).fit(log) for b in (0, 1))
    return [
        RISKS[averages.argmin()],
        *map(Clinic.risk, models),
        RISKS[raw.best_index_],
        RISKS[shifted.best_index_],
        shifted.estimates_.min(),
        RISKS[CRM(H, variance_penalty=2, translation=1).fit(log).best_index_],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("n", SIZES)
def test_the_clinics_league_table_is_reproduced_within_sampling_error(n):
    count = 200 if n <= 5000 else 40  # the largest logs are slow, and vary little
    runs = np.array([one_log(Clinic().sample(n, seed)) for seed in range(count)])
    # Three standard errors of a difference of two such means, plus the reference's rounding.
    margins = 3 * runs.std(axis=0, ddof=1) * np.sqrt(1 / 200 + 1 / count) + 0.0005
    for (method, row), mean, margin in zip(REFERENCE.items(), runs.mean(0), margins, strict=True):
        assert mean == pytest.approx(row[SIZES.index(n)], abs=margin), method


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "steadiest": [
            ("np.where(near, std_errors, np.inf)", "std_errors[near]", "position in the shortlist"),
            ("std_errors[winner]", "std_errors", "winner's standard error"),
            ("np.inf).argmin()", "np.inf).min()", "argmin, not min"),
        ],
        "without_luckiest": [
            (" + 1", "", "Add the 1 back"),
            ("u.min()", "u.max()", "luckiest term is the lowest"),
            ("len(u)", "(len(u) - 1)", "all n rows"),
            ("u.sum() - u.min()", "u[u > u.min()].sum()", "only one of them"),
        ],
    }
    assert_hints("05", mistakes)
    assert_mutants_refused("05")


@pytest.mark.slow
def test_other_right_answers():
    loop = """def steadiest(R, se, k):
    near = [i for i in range(len(R)) if R[i] <= min(R) + k * se[R.argmin()]]
    return min(near, key=se.__getitem__)"""
    short = "def without_luckiest(terms): return 1 + sum(sorted(terms)[1:]) / len(terms)"
    assert_also_right("05", {"steadiest": [loop], "without_luckiest": [short]})


def test_the_shortlist():
    steadiest, fits = solved("05", "steadiest"), [ERM(H, translation=1).fit(g) for g in logs(1000)]
    mine = RISKS[[steadiest(fit.estimates_, fit.std_errors_, 5) for fit in fits]]
    crm = risks(logs(1000), 5)
    says("05", "its risk is {}, and the shortlist's is {}.", crm.mean(), mine.mean())
    assert mine[OPENING] > crm[OPENING]


def test_the_readmes_headline():
    clinic, rules = Clinic(), ThresholdPolicies()
    logs = [clinic.sample(1000, seed) for seed in range(200)]
    picks = [[CRM(rules, k, translation=1).fit(log).best_index_ for log in logs] for k in (0, 2)]
    erm, crm = clinic.risks(rules)[picks].mean(axis=1)
    says("README.md", "from ERM's {} to {} on 200", erm, crm)
    says("README.md", "where the best possible is {}", clinic.best_risk())
