"""What lesson 01 says about the plain average, IPS and overlap."""

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import solved
from prose import says, table
from scipy.special import softmax
from typical import assert_typical

from course_utils import BanditLog
from course_utils.estimators import ips
from course_utils.explorers.logged_bandit_feedback import explore_ips, explore_outcomes
from course_utils.worlds.clinic import Clinic, ThresholdRule

CLINIC, REST = Clinic(), ThresholdRule(["rest"])
TRUTH = CLINIC.risk(REST)
OPENING = explore_ips.settings()["seed"]


def logs(world, n=1000, count=200):
    return [world.sample(n, seed) for seed in range(count)]


def estimates(clinic, n=1000, count=400):
    return [ips(log, REST) for log in logs(clinic, n, count)]


def coverage(many):
    return np.mean([each.interval[0] <= TRUTH <= each.interval[1] for each in many])


def test_the_clinic():
    doctor, best = CLINIC.risk(CLINIC.logger), CLINIC.best_risk()
    gain = 100 * (doctor - best)
    says("01", "from {} to {}, which is {} or {} more", doctor, best, gain // 1, gain // 1 + 1)
    says("01", "The truth, {}, is inside", TRUTH)
    by_formula = 0.97 * softmax(np.array([0, 0.7 - 0.5, 2 * 0.7 - 1.35]) / 0.1) + 0.01
    np.testing.assert_allclose(CLINIC.logger(0.7)[0], by_formula)


def test_pencil_case():
    x, actions, losses = np.repeat([0.2, 0.6], 3), np.array([0, 0, 1, 0, 1, 1]), [0, 0, 0, 1, 1, 0]
    thirds = np.array([2, 2, 1, 1, 2, 2])
    table("01", "| Patient | Severity", np.c_[x, losses, thirds, [3] * 6, 3 / thirds])
    log, w = BanditLog(None, actions, losses, thirds / 3), 3 / thirds
    rest, drug = (ips(log, 1.0 * (actions == action)) for action in (0, 1))
    says("01", r"{} \times 0 + {} \times 0 + {} \times 1}{6} = {}.", *w[actions == 0], rest.value)
    says("01", r"({} \times 0 + {} \times 1 + {} \times 0)/6 = {}$", *w[actions == 1], drug.value)
    assert (rest.mean_weight, drug.mean_weight) == pytest.approx((1, 1))
    for action in (0, 1):
        says("01", "averages tie, at 1/{} each", 1 / log.losses[actions == action].mean())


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


def test_a_long_log_is_worth_a_few_hundred_rows():
    worth = [each.effective_sample_size for each in estimates(CLINIC, 5000, 50)]
    for size in (worth[0], np.median(worth)):
        says("01", "we have the use of only about {},", size, within=40)


def test_rest_looks_best_and_is_worst():
    for seed in range(50):
        data = explore_ips.data(seed=seed)
        assert data.averages.argmin() == data.risks.argmax() == 0
        assert data.averages[0] < TRUTH - 0.2


def test_on_a_huge_log_only_ips_comes_to_the_truth():
    for seed in [OPENING, *range(10)]:
        data = explore_ips.data(n=50_000, seed=seed)
        assert data.ips[0].value == pytest.approx(TRUTH, abs=0.05)
        says("01", "settles down too, near {},", data.averages[0], within=0.005)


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
    assert averages[:, 2].mean() == pytest.approx(runs[0].risks[2], abs=0.02)
    says("01", "with {} times the spread", values[:, 0].std() / averages[:, 0].std())
    says("01", "may well say {} or {}.", *np.quantile(values[:, 0], [0.1, 0.9]))


def test_the_plain_average_is_right_in_a_randomised_trial():
    runs = [explore_ips.data("Randomised trial", seed=seed) for seed in range(100)]
    np.testing.assert_allclose(np.mean([r.averages for r in runs], 0), runs[0].risks, atol=0.01)
    np.testing.assert_allclose(runs[OPENING].averages, runs[0].risks, atol=0.06)


def test_intervals_cover_under_good_overlap_and_fall_short_under_poor():
    assert coverage(estimates(Clinic(preference="uniform"))) == pytest.approx(0.95, abs=0.03)
    assert 0.85 < coverage(estimates(CLINIC)) < 0.94
    poor = estimates(Clinic(temperature=0.05, floor=0))
    assert coverage(poor) < 0.5
    assert np.median([each.value for each in poor]) < TRUTH - 0.15


def test_new_log_soon_shows_an_interval_that_misses():
    runs = [explore_ips.data(seed=OPENING + presses) for presses in range(1, 8)]
    low, high = np.array([[each.interval for each in run.ips] for run in runs]).transpose(2, 0, 1)
    assert ((runs[0].risks < low) | (runs[0].risks > high)).any()


def test_without_overlap_ips_is_narrow_and_wrong_and_the_mean_weight_shows_it():
    for seed in [OPENING, *range(5)]:
        estimate = explore_ips.data("No overlap", seed=seed).ips[0]
        assert estimate.value < TRUTH - 50 * estimate.std_error
        says("01", "for rest, {} says that half", estimate.mean_weight)


def test_check_yourself():
    says("01", r"$1/({} \times 100) \approx {}$", 0.9, 1 / 0.9 / 100)
    says("01", r"$1/({} \times 100) = {}$", 0.02, 1 / 0.02 / 100)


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
        ],
    }
    assert_hints("01", mistakes)


def test_counting_recoveries():
    mine, some = solved("01", "by_recoveries"), logs(CLINIC)

    def spreads(treatment):
        y = ["rest", "drug"].index(treatment)
        both = [(mine(g, g.actions == y), ips(g, 1.0 * (g.actions == y)).value) for g in some]
        assert np.mean(both, axis=0) == pytest.approx(
            CLINIC.risk(ThresholdRule([treatment])), abs=0.025
        )
        return np.std(both, axis=0)

    says("01", "recoveries has about 1/{} of the spread", spreads("rest")[1] / spreads("rest")[0])
    assert spreads("drug")[0] > 1.1 * spreads("drug")[1]
    for seed in (13, 14, 15):
        data = explore_ips.data("No overlap", estimator=mine, seed=seed)
        assert np.all([e.value for e in data.ips] < data.risks) and all(data.risks < data.own[:, 0])


def test_what_a_floor_buys_and_costs():
    doctor = solved("01", "dice_doctor")

    def outcome(floor):
        world = CLINIC.with_logger(lambda X: doctor(X, floor))
        values = [ips(log, 1.0 * (log.actions == 0)).value for log in logs(world, count=400)]
        return np.std(values), explore_ips.data(logger=doctor, floor=floor).logger_risk

    (_, none), (wide, low), (narrow, high), (last, highest) = map(outcome, (0, 0.01, 0.1, 0.2))
    says("01", "fare best, with a risk of {}, but", none)
    says(
        "01",
        "has a standard deviation of {}. At {} that is {}, and",
        wide,
        0.1,
        narrow,
        within=0.005,
    )
    says("01", "and her patients' risk is {}.", high)
    assert highest - high == pytest.approx(10 * (low - none)) and wide - narrow > narrow - last
    assert explore_ips.data(logger=doctor, floor=0).ips[0].mean_weight < 0.6
