"""What lesson 03 says about ERM, shifting the loss, and clipping."""

from functools import cache

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import solved
from prose import says
from typical import assert_typical

from course_utils import ERM, BanditLog
from course_utils.estimators import doubly_robust
from course_utils.explorers.model_the_bias import explore_erm
from course_utils.explorers.model_the_world import explore_model
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

H = ThresholdPolicies()
RISKS = Clinic.risks(H)
OPENING = explore_erm.settings()["seed"]


@cache
def contests(count=100, **settings):
    return [explore_erm.data(seed=seed, **settings) for seed in range(count)]


def risks(count=100, **settings):
    return RISKS[[run.winner for run in contests(count, **settings)]]


def claims(count=100, **settings):
    return np.array([run.estimates[run.winner] for run in contests(count, **settings)])


def matched(run, rule=None):
    return (rule or run.rule).predict(run.log.contexts) == run.log.actions


def jackpots(run):
    """How many recoveries under a rare treatment the winner collects."""
    return np.sum(matched(run) & (run.log.losses == 0) & (run.log.propensities < 0.05))


def test_pencil_case():
    def estimates(b, action=1, p=0.4):
        actions, propensities = [0, 0, 0, 0, 1, action], [0.5] * 4 + [0.4, p]
        log = BanditLog(np.zeros((6, 1)), actions, [0, 0, 0, 1, 1, 0], propensities, n_actions=3)
        return ERM(ThresholdPolicies(0), translation=b).fit(log).estimates_

    rest, drug, surgery = np.transpose([estimates(0), estimates(1)])
    says("03", "Rest gets $2/6 = {}$ and the drug gets ${}/6 = {}$", rest[0], 6 * drug[0], drug[0])
    says("03", "| Always rest | {} | $(-2 - 2 - 2)/6 + 1 =$ **{}** |", *rest)
    says("03", "| Always drug | {} | ${}/6 + 1 = {}$ |", drug[0], 6 * (drug[1] - 1), drug[1])
    says("03", "| Always surgery | **{}** | $0 + 1 = {}$ |", *surgery)
    says("03", "would get $-10/6 + 1 = {}$", estimates(1, action=2, p=0.1)[2])


def test_the_class():
    says("03", "There are {}, few enough", len(H))
    assert {round(20 * cut, 9) for rule in H for cut in rule.thresholds} == set(range(1, 20))


def test_the_logs_on_show_are_typical():
    results = risks(), claims(), risks(n=200, translation=0.0), risks(n=200), claims(n=200)
    assert_typical(lambda seed: [each[seed] for each in results], OPENING)


def test_on_the_raw_loss_erm_dodges_the_log_and_a_shift_changes_the_winner():
    raw, shifted = contests(n=200, translation=0.0), contests(n=200)
    assert np.mean([a.winner != b.winner for a, b in zip(raw, shifted, strict=True)]) > 0.9
    assert np.mean(list(map(matched, raw))) < 1 / 3 < np.mean(list(map(matched, shifted)))
    assert matched(explore_erm.data("Dodging the log")).mean() < 0.15
    assert risks(n=200, translation=0.0).mean() > 0.5
    says("03", "on about {} of logs of this size the claim", np.mean(claims(n=200) < -1e-9))


def test_with_a_shift_of_1_erm_collects_rare_recoveries():
    run = explore_erm.data("Chasing luck")
    assert run.rule.treatments[0] == "surgery"
    detour = matched(run) & (run.log.actions == 2) & (run.log.losses == 0)
    says("03", "for the sake of {} recoveries", detour.sum())
    share = np.mean([jackpots(run) > 0 for run in contests()])
    says("03", "On about {} of logs it collects", share, within=0.02)
    scores = run.estimates[run.winner], jackpots(run), run.estimates[RISKS.argmin()]
    says("03", "a score of {} that hangs on {} patients beat the best rule's {},", *scores)
    assert np.sum(matched(run, run.best_rule) & (run.log.losses == 0)) > 200


def test_on_a_thousand_patients_either_extreme_may_win():
    raw_wins = risks(translation=0.0) < risks()
    says("03", "picks the better rule on about {} of logs", raw_wins.mean(), within=0.01)
    assert raw_wins[OPENING]


def test_a_shift_near_the_average_loss_does_best():
    means = {b: risks(translation=b).mean() for b in (0.0, 0.2, 0.4, 0.6, 1.0)}
    best = min(means, key=means.get)
    says("03", "Values near {} do best, at about {}.", best, means[best])
    assert explore_erm.data().log.losses.mean() == pytest.approx(best, abs=0.05)


def test_a_shift_is_doubly_robust_with_a_constant_model():
    run = explore_erm.data(translation=0.4)
    estimate = doubly_robust(run.log, run.rule, np.full((len(run.log), 3), 0.4))
    assert run.estimates[run.winner] == pytest.approx(estimate.value)


def test_every_estimate_is_unbiased_but_the_winners_is_not():
    errors = np.array([run.estimates - RISKS for run in contests(200)])
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / np.sqrt(200)).all()
    above = claims(200) > risks(200)
    says("03", "Hardly ever: on about {} of logs", above.mean())
    assert above[OPENING : OPENING + 11].sum() <= 1
    says("03", "it *believes* that its risk is {},", claims().mean())
    assert risks().mean() > Clinic.risk(Clinic().logger)


@pytest.mark.parametrize("settings", [{"n": 50_000}, {"clip": 2.0}])
def test_a_huge_log_or_a_clip_often_lifts_the_star_above_the_line(settings):
    assert np.mean(claims(15, **settings) > risks(15, **settings)) > 0.25


@pytest.mark.parametrize(
    "settings", [{"translation": -1.0}, {}, {"translation": 2.0}, {"preference": "misguided"}]
)
def test_erm_converges(settings):
    assert risks(15, n=50_000, **settings).max() < Clinic.best_risk() + 0.015
    says("03", "pass the {} at which lesson 2's straight lines", explore_model.data().limit_risk)


def test_clipping_trades_variance_for_a_bias_towards_the_shift():
    rule, clips = explore_erm.data().winner, (None, 20.0, 5.0, 1.0)
    runs = np.array([[run.estimates[rule] for run in contests(clip=M)] for M in clips])
    assert (np.diff(runs.std(axis=1)) < 0).all() and (np.diff(runs.mean(axis=1)) > 0).all()
    assert runs[2].mean() > RISKS[rule] + 0.02
    learned = risks(clip=5.0).mean(), risks().mean()
    says("03", "give a risk of {}, where unclipped ERM gave {}.", *learned)
    assert learned[0] < min(risks(clip=M).mean() for M in (1.0, 20.0))
    assert risks(clip=5.0, translation=0.0).mean() > 0.6


def test_clipping_holds_erm_back_under_a_misguided_doctor():
    settings = {"n": 20_000, "preference": "misguided"}
    assert risks(10, clip=5.0, **settings).mean() > risks(10, **settings).mean() + 0.1


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "honest_claim": [
            (" + 1", "", "Add the 1 back"),
            ("first.mean", "u.mean", "first half alone"),
            ("second[winner]", "first[winner]", "rows that chose it"),
        ],
        "drop_heavy": [
            ("rho, 0)", "rho, clip)", "should become 0"),
            (" + 1", "", "Add the 1 back"),
            ("<=", "<", "use <="),
        ],
    }
    assert_hints("03", mistakes)


@pytest.mark.slow
def test_the_honest_claim_is_the_truth():
    claim, results = solved("03", "honest_claim"), []
    for log in (Clinic().sample(1000, seed) for seed in range(100)):
        u = (log.losses - 1) * (H.actions(log.contexts) == log.actions) / log.propensities
        own = u[:, :500].mean(axis=1) + 1
        results.append([own.min(), claim(u), RISKS[own.argmin()]])
    own, honest, truth = np.mean(results, axis=0)
    for value in honest, truth:
        says("03", "claims {} on average, and you claim {}, which", own, value)


@pytest.mark.slow
def test_dropping_against_clipping():
    mine = solved("03", "drop_heavy")

    def both(clip):
        runs = [explore_erm.data(estimator=mine, clip=clip, seed=seed) for seed in range(40)]
        assert all(np.nanmin(run.own[0] - run.estimates) > -1e-9 for run in runs)
        picks = [(np.nanargmin(run.own[0]), run.winner) for run in runs]
        return RISKS[np.array(picks)].mean(axis=0), [run.own[1].thresholds for run in runs]

    for value in both(5)[0]:
        says("03", "equally well over many logs, with a risk of {}", value, within=0.002)
    (dropped, clipped), thresholds = both(2)
    says("03", "copies her favourites, with a risk of {}", dropped, within=0.002)
    says("03", "the other rows, and gets {}", clipped, within=0.003)
    assert thresholds.count((0.5, 0.85)) > 25
