"""What lesson 03 says about ERM, shifting the loss, and clipping."""

from functools import cache

import numpy as np
import pytest
from hints import assert_also_right, assert_hints, assert_mutants_refused
from lesson_code import solved
from panels import on_the_page
from prose import says
from typical import assert_typical

from course_utils import ERM, BanditLog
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


def test_pencil_case():
    log = BanditLog(np.zeros((6, 1)), [0] * 4 + [1] * 2, [0, 0, 0, 1, 1, 0], [0.5] * 4 + [0.4] * 2)
    raw, shifted = (ERM(ThresholdPolicies(0), translation=b).fit(log).estimates_ for b in (0, 1))
    says("03", "Rest gets $2/6 = {}$, and the drug gets $2.5/6 = {}$", *raw[:2])
    says("03", "so it gets {} and wins", raw[2])
    says("03", "$-6/6 + 1 = {}$, and the drug gets $-2.5/6 + 1 = {}$. Surgery gets {},", *shifted)
    says("03", "Our class holds {} **rules**", len(H))


def test_a_shift_moves_each_estimate_by_its_missing_weight():
    raw, shifted = explore_erm.data(translation=0), explore_erm.data(translation=0.5)
    rho = (H.actions(raw.log.contexts) == raw.log.actions) / raw.log.propensities
    assert shifted.estimates == pytest.approx(raw.estimates + 0.5 * (1 - rho.mean(axis=1)))


def test_the_logs_on_show_are_typical():
    results = risks(), claims(), risks(n=200, translation=0.0), risks(n=200), claims(n=200)
    results += (risks(n=200, translation=0.0) - risks(n=200),)
    assert_typical(lambda seed: [each[seed] for each in results], OPENING)


def test_on_the_raw_loss_erm_dodges_the_log_and_a_shift_changes_the_winner():
    raw, shifted = contests(n=200, translation=0.0), contests(n=200)
    assert np.mean([a.winner != b.winner for a, b in zip(raw, shifted, strict=True)]) > 0.9
    assert np.mean(list(map(matched, raw))) < 1 / 3 < np.mean(list(map(matched, shifted)))
    assert matched(explore_erm.data("Dodging the log")).mean() < 0.15
    means = risks(n=200, translation=0.0).mean(), risks(n=200).mean()
    says("03", "the shift lowers the true risk from {} to {}.", *means)
    assert risks(translation=0.4).mean() < min(risks().mean(), risks(translation=0.0).mean()) - 0.02


def test_with_a_shift_of_1_erm_collects_rare_recoveries():
    def rare(run):
        return np.sum(matched(run) & (run.log.losses == 0) & (run.log.propensities < 0.05))

    assert np.mean([rare(run) > 0 for run in contests()]) > 0.7
    marks = explore_erm.still().figure.axes[1].collections[-1]
    assert len(marks.get_offsets()) == rare(explore_erm.data()) == 2


def test_every_estimate_is_unbiased_but_the_winners_is_not():
    errors = np.array([run.estimates - RISKS for run in contests(200)])
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / np.sqrt(200)).all()
    above = claims(200) > risks(200)
    says("03", "above the line on only about {} of logs", above.mean())
    assert above[OPENING : OPENING + 11].sum() <= 1
    means = claims().mean(), risks().mean()
    says("03", "the winner's estimate is {}, while its true risk is {}.", *means)
    says("04", "estimated its risk at {}, and the truth was {}.", *means)


@pytest.mark.parametrize(
    "settings", [{"translation": -1.0}, {}, {"translation": 2.0}, {"preference": "misguided"}]
)
def test_erm_converges(settings):
    assert risks(15, n=50_000, **settings).max() < Clinic.best_risk() + 0.015


def test_erm_passes_the_straight_lines():
    means = risks(n=5000, translation=0.0).mean(), explore_model.data().limit_risk
    says("03", "ERM's risk is {}, while the lines are stuck at {}.", *means)


def test_clipping_trades_variance_for_a_bias_towards_the_shift():
    rule, clips = explore_erm.data().winner, (None, 20.0, 5.0, 1.0)
    runs = np.array([[run.estimates[rule] for run in contests(clip=M)] for M in clips])
    assert (np.diff(runs.std(axis=1)) < 0).all() and (np.diff(runs.mean(axis=1)) > 0).all()
    assert runs[2].mean() > RISKS[rule] + 0.02
    says(
        "03",
        "a clip of 5 lowers the true risk from {} to {}.",
        risks().mean(),
        risks(clip=5.0).mean(),
    )
    assert risks(clip=5.0, translation=0.0).mean() > 0.6


def test_clipping_holds_erm_back_under_a_misguided_doctor():
    settings = {"n": 20_000, "preference": "misguided"}
    assert risks(10, clip=5.0, **settings).mean() > risks(10, **settings).mean() + 0.1


@pytest.mark.slow
def test_the_site_has_what_the_questions_name():
    on_the_page("03", '["translation"]', translation=[0, 1])
    on_the_page("03", '["n"]', n=[1000, 50_000])
    on_the_page("03", "estimator=yours", clip=[2, 5])


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "honest_claim": [
            (" + 1", "", "Add the 1 back"),
            ("first.mean", "u.mean", "first half alone"),
            ("second[winner]", "first[winner]", "rows that chose it"),
            ("mean(axis=1)", "mean()", "mean of its row"),
            ("axis=1", "axis=0", ""),
            (".mean(axis=1)", "", ""),
        ],
        "drop_heavy": [
            ("rho, 0)", "rho, clip)", "should become 0"),
            (" + 1", "", "Add the 1 back"),
            ("<=", "<", "use <="),
            ("<= clip", "<= 5", "not the number 5"),
            ("clip", "cap", "keep the argument `clip`"),
        ],
    }
    assert_hints("03", mistakes)
    same = {"winner = first.sum(axis=1).argmin()": "sums and means have the same order"}
    assert_mutants_refused("03", {"honest_claim": same})


@pytest.mark.slow
def test_other_right_answers():
    claim = """def honest_claim(t):
    h = t.shape[1] // 2
    return 1 + t[t[:, :h].sum(1).argmin(), h:].mean()"""
    drop = """def drop_heavy(g, q, clip=5):
    kept = q / g.propensities <= clip
    return 1 - ((1 - g.losses) * q / g.propensities)[kept].sum() / len(g)"""
    assert_also_right("03", {"honest_claim": [claim], "drop_heavy": [drop]})


@pytest.mark.slow
def test_the_honest_claim_is_the_truth():
    claim, results = solved("03", "honest_claim"), []
    for log in (Clinic().sample(1000, seed) for seed in range(100)):
        u = (log.losses - 1) * (H.actions(log.contexts) == log.actions) / log.propensities
        own = u[:, :500].mean(axis=1) + 1
        results.append([own.min(), claim(u), RISKS[own.argmin()]])
    own, honest, truth = np.mean(results, axis=0)
    assert honest == pytest.approx(truth, abs=0.02) and own < truth - 0.2


@pytest.mark.slow
def test_dropping_is_never_below_clipping_and_a_tight_one_copies_the_doctor():
    mine = solved("03", "drop_heavy")
    runs = [explore_erm.data(estimator=mine, clip=2, seed=seed) for seed in range(40)]
    assert all(np.nanmin(run.own[0] - run.estimates) > -1e-9 for run in runs)
    copies = [run.own[1].thresholds == (0.5, 0.85) for run in runs]
    assert sum(copies) > 25 and copies[OPENING]
