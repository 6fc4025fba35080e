"""What lesson 01 says about the plain average, IPS and overlap."""

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from panels import on_the_page
from prose import says, table
from typical import assert_typical

from course_utils import BanditLog
from course_utils.estimators import ips
from course_utils.explorers.logged_bandit_feedback import explore_ips, explore_outcomes
from course_utils.worlds.clinic import Clinic, ThresholdRule

CLINIC, REST = Clinic(), ThresholdRule(["rest"])
TRUTH = CLINIC.risk(REST)
OPENING = explore_ips.settings()["seed"]


def test_the_clinic():
    says("01", "cut the risk from {} to {}.", CLINIC.risk(CLINIC.logger), CLINIC.best_risk())
    says("01", "it contains the true risk, {}.", TRUTH)
    low, high = ips(CLINIC.sample(5000, 0), REST).interval
    assert low < TRUTH < high


def test_pencil_case():
    actions, losses = np.array([0, 0, 1, 0, 1, 1]), [0, 0, 0, 1, 1, 0]
    p = np.array([2, 2, 1, 1, 2, 2]) / 3
    rows = [np.repeat([0.2, 0.6], 3), [], losses, np.c_[3 * p, [3] * 6], 1 / p]
    table("01", "| Patient |", rows)
    log, w = BanditLog(None, actions, losses, p), 1 / p
    rest, drug = (ips(log, 1.0 * (actions == action)).value for action in (0, 1))
    says("01", r"({} \times 0 + {} \times 0 + {} \times 1)/6 = {}$", *w[actions == 0], rest)
    says("01", r"({} \times 0 + {} \times 1 + {} \times 0)/6 = {}$", *w[actions == 1], drug)
    assert log.losses[actions == 0].mean() == log.losses[actions == 1].mean()
    says("01", r"$1/({} \times 100) = {}$", 0.02, 1 / 0.02 / 100)


def test_the_logs_on_show_are_typical():
    def revealed(seed):
        data = explore_outcomes.data(seed=seed)
        rest = data.potential_losses[:, 0]
        return np.sum(data.actions == 0), rest.mean(), rest[data.actions == 0].sum()

    def estimated(seed):
        usual, huge = (explore_ips.data(n=n, seed=seed).ips for n in (1000, 50_000))
        return [each.value for each in (*usual, huge[0])]

    assert_typical(revealed, explore_outcomes.settings()["seed"])
    assert_typical(estimated, OPENING)
    assert_typical(lambda seed: ips(CLINIC.sample(5000, seed), REST).value, 0)


def test_the_doctor_only_chooses_which_entry_of_the_table_is_seen():
    rested = []
    for seed in range(200):
        usual, trial, rigid = (
            explore_outcomes.data(preset, seed=seed) for preset in explore_outcomes.presets
        )
        for other in (trial, rigid):
            np.testing.assert_array_equal(other.potential_losses, usual.potential_losses)
        np.testing.assert_array_equal(rigid.actions == 0, rigid.severities < 0.5)
        rested.append([usual.actions == 0, trial.actions == 0])
    usual, trial = np.mean(rested, axis=0)
    assert np.abs(trial - 1 / 3).max() < 0.1
    for shares in (usual, explore_outcomes.data().actions == 0):
        assert shares[:4].sum() > 2 * shares[4:].sum()


def test_rest_looks_best_and_is_worst():
    for seed in range(50):
        data = explore_ips.data(seed=seed)
        assert data.averages.argmin() == data.risks.argmax() == 0
        assert data.averages[0] < TRUTH - 0.2


def test_on_a_huge_log_only_ips_comes_to_the_truth():
    for seed in [OPENING, *range(10)]:
        data = explore_ips.data(n=50_000, seed=seed)
        assert data.ips[0].value == pytest.approx(TRUTH, abs=0.05)
        says("01", "settles near {},", data.averages[0], within=0.005)


@pytest.mark.parametrize("n", [50, 1000, 50_000])
def test_a_larger_weight_has_a_larger_dot(n):
    lanes = explore_ips.still(n=n).figure.axes[0].collections
    sizes = np.concatenate([dots.get_sizes() for dots in lanes])
    assert sizes.max() > 5 * sizes.min()


def test_ips_is_unbiased_and_noisy_while_the_plain_average_is_steady_and_wrong():
    runs = [explore_ips.data(seed=seed) for seed in range(400)]
    values = np.array([[each.value for each in run.ips] for run in runs])
    averages = np.array([run.averages for run in runs])
    assert (np.abs(values.mean(axis=0) - runs[0].risks) < 3 * values.std(axis=0) / 20).all()
    says("01", "varies about {} times as much", values[:, 0].std() / averages[:, 0].std())


def test_the_plain_average_is_right_in_a_randomised_trial():
    runs = [explore_ips.data("Randomised trial", seed=seed) for seed in range(100)]
    np.testing.assert_allclose(np.mean([r.averages for r in runs], 0), runs[0].risks, atol=0.01)
    np.testing.assert_allclose(runs[OPENING].averages, runs[0].risks, atol=0.06)


def test_counting_recoveries_is_unbiased_and_steadier_for_rest():
    mine = solved("01", "by_recoveries")
    runs = [explore_ips.data(estimator=mine, seed=seed) for seed in range(100)]
    both = np.array([(run.own[0, 0], run.ips[0].value) for run in runs])
    assert both[:, 0].mean() == pytest.approx(TRUTH, abs=0.015)
    assert 2 * both[:, 0].std() < both[:, 1].std()


def test_without_a_floor_ips_is_narrow_and_wrong_and_the_patients_pay_for_one():
    doctor = solved("01", "dice_doctor")
    for seed in [OPENING, *range(5)]:
        none, some = (explore_ips.data(logger=doctor, floor=f, n=5000, seed=seed) for f in (0, 0.1))
        assert all(
            e.value < r - 20 * e.std_error for e, r in zip(none.ips, none.risks, strict=True)
        )
        assert some.ips[0].value == pytest.approx(TRUTH, abs=3 * some.ips[0].std_error)
        says("01", "For rest it is about {}, so", none.ips[0].mean_weight)
    says("01", "their risk rises from {} to {}.", none.logger_risk, some.logger_risk)


@pytest.mark.slow
def test_the_site_has_what_the_questions_name():
    on_the_page("01", "explore_outcomes(", preference=["misguided", "uniform"])
    on_the_page("01", '["n", "preference"]', n=[1000, 50_000], preference=["sensible", "uniform"])
    on_the_page("01", "logger=yours", floor=[0, 0.1])


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "by_recoveries": [
            ("1 - np.mean", "np.mean", "rate of recovery"),
            ("pi / log.propensities", "pi", "divide pi by the propensity"),
            ("np.mean(", "(", "returns shape (6,)"),
        ],
        "dice_doctor": [
            ("1 - 2 * floor", "1 - floor", "two other treatments"),
            ("np.where(is_favourite, 1 - 2 * floor, floor)", "is_favourite + floor", "more than 1"),
            ("2 * floor, floor", "2 * 0.05, 0.05", "Use the argument"),
            ("floor", "eps", "keep the argument `floor`"),
        ],
    }
    assert_hints("01", mistakes)
    assert_mutants_refused("01")


@pytest.mark.slow
def test_other_right_answers():
    loop = "def by_recoveries(g, q): return 1 - sum((1 - g.losses) * q / g.propensities) / len(g)"
    lists = """def dice_doctor(X, floor=0.1):
    favourites = np.digitize(X[:, 0], [0.5, 0.85])
    return [[1 - 2 * floor if y == f else floor for y in range(3)] for f in favourites]"""
    assert_also_right("01", {"by_recoveries": [loop], "dice_doctor": [lists]})
