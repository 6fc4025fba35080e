"""What lesson 05 says about the two penalties, and about where CRM wins and loses."""

from functools import cache

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says, table
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from typical import assert_typical

from course_tools.exercises import ready
from course_utils import CRM, ERM, BanditLog, ModelTheWorld
from course_utils.estimators import ips
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.explorers.model_the_world import explore_model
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


def picks(some, *penalties, b=1, clip=None):
    learner = CRM(H, *penalties, translation=b, clip=clip)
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
    says("05", "Rest scores ${} + {} = {}$ and surgery scores ${} + {} = {}$", *rest, *surgery)
    lead, extra, _ = np.abs(rest.round(3) - surgery.round(3))  # from the table, as by hand
    says("05", "lead of {} is used up by its extra {} of", lead, extra)
    says("05", r"$\lambda_1 = {}/{} = {}$", lead, extra, lead / extra)


def test_the_nested_classes():
    words = np.unique(H.sizes)
    says("05", "the {} rules with no threshold lie within the {} with at most one", *words[:2])
    says("05", "within the {} with at most two", words[2])


def test_the_explorer_opens_on_a_typical_log_and_shows_both_rivals():
    def result(seed):
        data = explore_crm.data(seed=seed)
        return *RISKS[[data.erm, data.crm]], *data.baselines.values()

    assert_typical(result, OPENING)
    data = explore_crm.data()
    assert list(data.baselines.values()) == [RISKS[data.crm], GREEDY]  # "happened to tie"
    assert f"greedy doctor {GREEDY:.3f}" in explore_crm.still().figure.get_suptitle()
    steadier = data.std_errors[data.erm] / data.std_errors[data.crm]
    says("05", "a standard error {} times smaller", steadier)


def test_a_level_line_touches_erms_pick_until_capacity_is_charged():
    for seed in range(20):
        level = explore_crm.data(variance_penalty=0, seed=seed)
        assert level.crm == level.erm
        charged = explore_crm.data(variance_penalty=0, capacity_penalty=10, seed=seed)
        assert charged.crm != charged.erm
    figure = explore_crm.still(variance_penalty=0).figure
    assert figure.axes[0].get_title().endswith("a level line")


def test_an_optimist_stakes_something_on_a_rare_treatment():
    fits = [ERM(H, translation=1).fit(log) for log in logs(1000)]
    chosen = np.array([np.argmin(fit.estimates_ - 5 * fit.std_errors_) for fit in fits])
    rare = Clinic().logger(PATIENTS)[np.arange(100), H.actions(PATIENTS)] < 0.05
    assert rare[chosen].any(axis=1).all()
    assert chosen[OPENING] == fits[OPENING].best_index_
    says("05", "worse than ERM, with a mean risk of {}.", RISKS[chosen].mean())
    assert RISKS[chosen].mean() > risks(logs(1000), 0).mean()


def test_the_diamond_moves_left_and_ends_at_the_greedy_doctor_on_a_long_enough_log():
    for log in logs(1000)[:20]:
        errors = ERM(H, translation=1).fit(log).std_errors_
        assert (np.diff([errors[picks([log], k)[0]] for k in (0, 1, 2, 10, 50)]) < 1e-12).all()
    timid = explore_crm.data("Timid")
    says("05", "the rule switches at {} and {}:", *timid.crm_rule.thresholds)
    assert AGREEMENT[timid.crm] == 1 and np.mean(picks(logs(1000), 50) == timid.crm) > 0.98
    dreadful = [np.mean(risks(logs(n), 50) > 0.5) for n in (500, 200)]
    assert 0.25 < dreadful[0] < 0.5 and dreadful[1] > 0.8


def test_the_capacity_penalty_does_nothing_at_first_and_then_flattens_the_path():
    free, small, large = (picks(logs(1000), 2, k) for k in (0, 1, 10))
    assert np.mean(free == small) > 0.98 and free[OPENING] == small[OPENING]
    assert (H.sizes[large] == 3).all() and (RISKS[large] > RISKS[free]).all()
    data = explore_crm.data("Simple rules only")
    assert data.heights[:3].max() < data.heights[3:].min()


def test_in_a_trial_the_diamond_stays_on_the_star_and_then_jumps_to_the_worst_estimate():
    trial = logs(1000, 100, preference="uniform")
    same = [k for k in (2, 10, 20, 50) if (picks(trial, k) == picks(trial, 0)).all()]
    says("05", "On 1,000 patients, above {}.", max(same))
    for seed in range(20):
        data = explore_crm.data("Timid", preference="uniform", seed=seed)
        assert data.heights[data.crm] == pytest.approx(data.heights.max())


def test_crm_beats_erm_and_the_cheap_rivals_take_about_half_of_the_gain():
    crm, erm, default = (
        {n: risks(logs(n), k, b=b) for n in (200, 1000, 5000)}
        for k, b in [(2, 1), (0, 1), (0, "auto")]
    )
    for n in (200, 1000):
        assert np.mean(crm[n] < erm[n]) > 0.8 and np.mean(crm[n] < default[n]) > 0.6
        assert crm[n].mean() < GREEDY < min(erm[n].mean(), default[n].mean())
    assert crm[200].mean() == pytest.approx(erm[5000].mean(), abs=0.005)
    old, new, shifted = (each[1000].mean() for each in (erm, crm, default))
    says("05", "cuts the risk from {} to {}, but", old, new)
    says("05", "alone gets to {}, and the greedy doctor to {} with", shifted, GREEDY)
    assert 0.4 < (old - shifted) / (old - new) < (old - GREEDY) / (old - new) < 0.6
    assert default[5000].mean() == pytest.approx(crm[5000].mean(), abs=0.002)
    assert np.sum(default[5000] < crm[5000]) > np.sum(default[5000] > crm[5000])


def test_the_valley_is_wide_and_beyond_it_lie_timidity_and_certain_failure():
    penalties = np.array([0, 0.5, 1, 2, 3, 5, 10, 20, 50])
    small, large = (np.array([picks(logs(n), k) for k in penalties]) for n in (200, 1000))
    means = RISKS[[small, large]].mean(axis=2)
    valley = penalties[(means < means.min(axis=1, keepdims=True) + 0.005).all(axis=0)]
    says("05", "anything from {} to {} does well", valley.min(), valley.max())
    assert (np.diff(AGREEMENT[large].mean(axis=1)) > 0).all()
    assert AGREEMENT[small[-1]].mean() < 0.3
    assert means[0, -2] > Clinic.risk(Clinic().logger) > means[1, -2] > means[1].min() + 0.01
    says("05", r"$\sqrt{18Q}$, about {} here", np.sqrt(18 * np.log(10 * len(H) / 0.05)))


def test_the_capacity_penalty_hurts_under_one_doctor_and_helps_under_another():
    misguided = logs(200, preference="misguided")
    usual, other = (
        [risks(some, 2, k).mean() for k in (0, 1, 2)] for some in (logs(200), misguided)
    )
    assert usual[1] < usual[0] + 0.005 and usual[2] > usual[0] + 0.03
    assert max(other[1:]) < other[0] - 0.03
    assert np.mean(picks(misguided, 2, 5) == 1) > 0.9
    says("05", '"always drug", whose risk is {}.', RISKS[1])


def test_held_out_rows_usually_go_against_erm_and_keep_most_of_the_gain():
    def against_erm(log):
        train, held_out = log.split(0.25, random_state=0)
        held_out = held_out.with_losses(held_out.losses - 1)
        checks = [ips(held_out, CRM(H, k, translation=1).fit(train)) for k in (0, 2, 50)]
        erm, *others = (check.value + check.std_error for check in checks)
        return min(others) < erm - 1e-9

    some = logs(1000)[:100]
    against, tuned = list(map(against_erm, some)), held_out_risks(some)
    says("05", "like this on about {} of logs", np.mean(against), within=0.04)
    assert against[0] and not against[OPENING]
    assert_typical(lambda seed: tuned[seed], 0)
    erm, crm = risks(some, 0).mean(), risks(some, 2).mean()
    assert erm - tuned.mean() > 0.7 * (erm - crm)


def contest(**doctor):
    """Mean risks of ERM and CRM with b = 1, of both with the default b, and of the cubic model."""
    some = logs(1000, 100, **doctor)
    model = [explore_model.data(n=1000, degree=3, seed=seed, **doctor).risk for seed in range(100)]
    return *(risks(some, k, b=b).mean() for b in (1, "auto") for k in (0, 2)), np.mean(model)


def test_under_a_sensible_doctor_crm_beats_every_rival_but_the_clip():
    erm, crm, default_erm, default_crm, model = contest()
    assert max(crm, default_crm) + 0.015 < min(erm, default_erm, model, GREEDY)
    assert risks(logs(1000, 100), 0, clip=5).mean() == pytest.approx(crm, abs=0.005)


@pytest.mark.parametrize(
    ("doctor", "gap"), [({"temperature": 0.3}, 0.02), ({"preference": "uniform"}, 0.001)]
)
def test_exploration_closes_the_gap(doctor, gap):
    erm, crm, default_erm, default_crm, model = contest(**doctor)
    assert abs(erm - crm) < gap and abs(default_erm - default_crm) < gap
    assert default_erm < crm and model < min(default_erm, default_crm) + 0.001


def test_under_a_misguided_doctor_crm_loses_to_erm_and_both_to_a_good_model():
    erm, crm, default_erm, default_crm, model = contest(preference="misguided")
    assert model + 0.01 < default_erm < default_crm - 0.01 and erm < crm - 0.02
    tuned = held_out_risks(logs(1000, 100, preference="misguided")[:50]).mean()
    assert erm < tuned < Clinic.risk(Clinic(preference="misguided").logger) - 0.1


def test_check_yourself():
    says("05", r"which is for $\lambda_1 > {}$", (0.36 - 0.30) / (0.10 - 0.02))
    assert risks(logs(200), 2, b=0).mean() > 0.5  # the penalty does not rescue the raw loss
    assert risks(logs(1000), 2, b=0).mean() < risks(logs(1000), 0, b=0).mean() - 0.01


@pytest.mark.slow
def test_crm_pays_for_the_best_rule_and_erm_for_the_noisiest():
    cells = "clinic, H = ", "theirs = CRM", "def draw_logs", "agreement = ", "best, regrets = "
    regrets = {name: np.array(rows) for name, rows in run_cells("05", *cells)["regrets"].items()}
    best, noisiest, erm, crm = fits = np.log(np.concatenate(list(regrets.values()))).T
    fit = np.corrcoef(fits)
    assert min(fit[3, 0], fit[2, 1]) > 0.9 and max(fit[3, 1], fit[2, 0]) < 0.85
    says("05", "standard error is {} times the best", np.exp(noisiest - best)[0])
    assert regrets["uniform"][:, 0] == pytest.approx(regrets["uniform"][:, 1])
    assert regrets["uniform"][:, 2] == pytest.approx(regrets["uniform"][:, 3])
    misguided = regrets["misguided"]
    assert (misguided[:, 0] > 0.8 * misguided[:, 1]).all() and (crm > erm)[-3:].all()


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
        "careful_doctor": [
            (" / pi0.sum(axis=1, keepdims=True)", "", "divide each row"),
            ("floor=0.1", "floor=0.01", "0.1 or more"),
            ("floor=0.1", "preference='uniform'", "Explore less"),
            ("x < 0.6, 2", "x < 0.6, 1", "surgery (column 2)"),
        ],
    }
    assert_hints("05", mistakes)


def test_the_shortlist():
    steadiest, some = solved("05", "steadiest"), logs(1000)
    fits = [ERM(H, translation=1).fit(log) for log in some]
    mine = {k: RISKS[[steadiest(f.estimates_, f.std_errors_, k) for f in fits]] for k in (1, 5)}
    crm = {k: risks(some, k).mean() for k in (0, 1, 5)}
    says("05", "yours averages {} and CRM {}, against {}", mine[1].mean(), crm[1], crm[0])
    says("05", "yours has risen to {}, while CRM is at {}", mine[5].mean(), crm[5])


def test_a_doctor_who_breaks_overlap_on_purpose():
    world = Clinic().with_logger(solved("05", "careful_doctor"))
    usual, mine = logs(1000, 100), [world.sample(1000, seed) for seed in range(100)]
    says("05", "is ruined, at {}:", risks(mine, 0, b=0).mean())
    says("05", "*falls* from {} to {}", risks(usual, 0).mean(), risks(mine, 0).mean())
    for some in usual, mine:
        says("05", "CRM stays at {}", risks(some, 2).mean())
    assert min(log.propensities.min() for log in mine) >= 0.1


def test_another_careful_doctor_passes_too():
    assert ready(solved("05", "careful_doctor", ("floor=0.1", "temperature=0.05, floor=0.12")))
