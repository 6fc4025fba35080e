"""What each lesson says of its solved exercises, and of training step by step, over many logs."""

import numpy as np
import pytest
from lesson_code import run_cells, solved
from prose import says
from sklearn.linear_model import LinearRegression
from typical import assert_typical

from course_utils import CRM, ERM, POEM, BanditLog, ModelTheWorld
from course_utils.datasets import load_dataset
from course_utils.datasets.conversion import greedy_loss, make_log, train_logger
from course_utils.estimators import ips, snips
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.explorers.logged_bandit_feedback import explore_ips
from course_utils.explorers.model_the_bias import explore_erm
from course_utils.explorers.poem import explore_features, explore_poem
from course_utils.explorers.training import explore_banditnet_steps, explore_poem_steps
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

CLINIC, MISGUIDED, H = Clinic(), Clinic(preference="misguided"), ThresholdPolicies()
RISKS = CLINIC.risks(H)
slow = pytest.mark.slow


def logs(world, n=1000, count=200):
    return [world.sample(n, seed) for seed in range(count)]


def picked(learner, some):
    return np.mean([RISKS[learner.fit(log).best_index_] for log in some])


def test_01_counting_recoveries():
    mine, some = solved("01", "by_recoveries"), logs(CLINIC)

    def spreads(y):
        both = [(mine(g, g.actions == y), ips(g, 1.0 * (g.actions == y)).value) for g in some]
        assert np.mean(both, axis=0) == pytest.approx(RISKS[y], abs=0.025)
        return np.std(both, axis=0)

    says("01", "recoveries has about 1/{} of the spread", spreads(0)[1] / spreads(0)[0])
    assert spreads(1)[0] > 1.1 * spreads(1)[1]
    for seed in (13, 14, 15):
        data = explore_ips.data("No overlap", estimator=mine, seed=seed)
        assert np.all([e.value for e in data.ips] < data.risks) and all(data.risks < data.own[:, 0])


def test_01_what_a_floor_buys_and_costs():
    doctor = solved("01", "dice_doctor")

    def outcome(floor):
        world = CLINIC.with_logger(lambda X: doctor(X, floor))
        values = [ips(log, 1.0 * (log.actions == 0)).value for log in logs(world, count=400)]
        return np.std(values), explore_ips.data(logger=doctor, floor=floor).logger_risk

    (_, none), (wide, low), (narrow, high), (last, highest) = map(outcome, (0, 0.01, 0.1, 0.2))
    says("01", "fare best, with a risk of {}, but", none)
    says("01", "At {} IPS is unbiased again", 0.01)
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


def test_02_wariness_is_as_wise_as_the_doctor():
    wary = solved("02", "wary")

    def risks(world):
        fits = [ModelTheWorld(LinearRegression()).fit(log) for log in logs(world, 5000, 30)]
        warily = [
            lambda X, f=f: np.eye(3)[wary(f.predict_losses(X), world.logger(X))] for f in fits
        ]
        return [np.mean(list(map(world.risk, each))) for each in (fits, warily)]

    says("02", "the risk falls from {} to {}, with", *risks(CLINIC), within=0.003)
    says("02", "it raises the risk, from {} to {}", *risks(MISGUIDED), within=0.003)


def test_02_weights_free_the_lines_from_the_doctor():
    mine, learn = solved("02", "reweighted"), run_cells("02", "def act(")["learn"]

    def risk(learner, world, n, count):
        return np.mean([world.risk(learner(log, 1)) for log in logs(world, n, count)])

    for learner, world in (mine, CLINIC), (mine, MISGUIDED), (learn, Clinic(preference="uniform")):
        says("02", "its risk is about {}, that of", risk(learner, world, 50_000, 10), within=0.003)
    assert risk(mine, CLINIC, 200, 100) > risk(learn, CLINIC, 200, 100) - 0.005


@slow
def test_03_the_honest_claim_is_the_truth():
    claim, results = solved("03", "honest_claim"), []
    for log in logs(CLINIC, count=100):
        u = (log.losses - 1) * (H.actions(log.contexts) == log.actions) / log.propensities
        own = u[:, :500].mean(axis=1) + 1
        results.append([own.min(), claim(u), RISKS[own.argmin()]])
    own, honest, truth = np.mean(results, axis=0)
    for value in honest, truth:
        says("03", "claims {} on average, and you claim {}, which", own, value)


@slow
def test_03_dropping_against_clipping():
    mine = solved("03", "drop_heavy")

    def risks(clip):
        runs = [explore_erm.data(estimator=mine, clip=clip, seed=seed) for seed in range(40)]
        assert all(np.nanmin(run.own[0] - run.estimates) > -1e-9 for run in runs)
        picks = [(np.nanargmin(run.own[0]), run.winner) for run in runs]
        return RISKS[np.array(picks)].mean(axis=0), [run.own[1].thresholds for run in runs]

    for value in risks(5)[0]:
        says("03", "equally well over many logs, with a risk of {}", value, within=0.002)
    (dropped, clipped), thresholds = risks(2)
    says("03", "copies her favourites, with a risk of {}", dropped, within=0.002)
    says("03", "the other rows, and gets {}", clipped, within=0.003)
    assert thresholds.count((0.5, 0.85)) > 25


def test_04_the_multiplier():
    z = solved("04", "multiplier")(0.05, len(H))
    says("04", "Its {} is", solved("04", "multiplier")(0.05, 1))
    says("04", "The multiplier is {}, and no limit fails", z)
    fits = (ERM(H, translation=1).fit(log) for log in logs(CLINIC, count=400))
    assert all((fit.estimates_ + z * fit.std_errors_ >= RISKS).all() for fit in fits)
    assert z < 3 * 1.645


@slow
def test_04_hoeffding_is_looser_and_ranks_as_erm_does():
    mine, best = solved("04", "hoeffding"), RISKS.argmin()
    for seed in (2, 3, 4):
        data = explore_bound.data("Huge log, clipped", bound="Bernstein", estimator=mine, seed=seed)
        assert (data.own > data.uniform).all()
        assert data.own[data.winner] == pytest.approx(data.own.min())
        limits = data.own[best], data.uniform[best]
        says("04", "the best rule's limit is {}, against {}", *limits, within=0.005 * (seed > 2))


def test_05_the_shortlist():
    steadiest, some = solved("05", "steadiest"), logs(CLINIC)
    fits = [ERM(H, translation=1).fit(log) for log in some]
    mine = {k: RISKS[[steadiest(f.estimates_, f.std_errors_, k) for f in fits]] for k in (1, 5)}
    crm = {k: picked(CRM(H, k, translation=1), some) for k in (0, 1, 5)}
    says("05", "yours averages {} and CRM {}, against {}", mine[1].mean(), crm[1], crm[0])
    says("05", "yours has risen to {}, while CRM is at {}", mine[5].mean(), crm[5])


def test_05_a_doctor_who_breaks_overlap_on_purpose():
    world = CLINIC.with_logger(solved("05", "careful_doctor"))
    usual, mine = logs(CLINIC, count=100), logs(world, count=100)
    erm, crm = ERM(H, translation=1), CRM(H, 2, translation=1)
    says("05", "is ruined, at {}:", picked(ERM(H, translation=0), mine))
    says("05", "*falls* from {} to {}", picked(erm, usual), picked(erm, mine))
    for some in usual, mine:
        says("05", "CRM stays at {}", picked(crm, some))
    assert min(log.propensities.min() for log in mine) >= 0.1


def ends(explorer, count, **settings):
    runs = [explorer.data(step=60, seed=seed, **settings) for seed in range(count)]
    return runs, np.median([(r.estimates, r.risks, r.mean_weights) for r in runs], axis=0)


@slow
def test_06_the_estimate_parts_from_the_truth():
    _, (estimates, risks, weights) = ends(explore_poem_steps, 40)
    says("06", "far too low: {} against a true {}", estimates[-1], risks[-1], within=0.01)
    assert risks[1] - estimates[1] > 0.1 > abs(risks[0] - estimates[0]) and weights[-1] > 1.15
    _, (estimates, risks, weights) = ends(explore_poem_steps, 40, variance_penalty=2)
    says("06", "stays near the truth: {} against {}", estimates[-1], risks[-1], within=0.01)
    assert abs(weights - 1).max() < 0.08

    def result(seed):
        run = explore_poem_steps.data(seed=seed)
        return run.estimates[-1], run.risks[-1]

    assert_typical(result, explore_poem_steps.settings()["seed"], count=40)
    opening = explore_poem_steps.data()
    assert opening.risks[1] - opening.estimates[1] > 0.05 and opening.mean_weights[-1] > 1.1


def duel(explorer, count, **settings):
    runs = [explorer.data(seed=seed, **settings) for seed in range(count)]
    figures = [[(side.risk, side.mean_weight) for side in (r.own, r.course)] for r in runs]
    return runs, *np.mean(figures, axis=0).T


@slow
def test_06_copying_the_recoveries():
    mine = solved("06", "copy_recoveries")
    _, risks, _ = duel(explore_poem, 20, objective=mine)
    says("06", "its risk is {}, against POEM's {}", *risks, within=0.005)
    runs, (risk, poem), _ = duel(explore_poem, 8, objective=mine, n=10_000)
    says("06", "with 10,000 rows it is {}, worse than the logger's", risk)
    assert risk > runs[0].plane.risk(runs[0].plane.logger)
    greedy = [r.plane.risk(lambda _, r=r: np.eye(3)[r.own.proba.argmax(axis=1)]) for r in runs]
    assert np.mean(greedy) < poem + 0.02 < risk - 0.05


@slow
def test_06_bumps():
    mine = solved("06", "bump_features")
    _, rings, _ = duel(explore_features, 10, feature_map=mine)
    says("06", "they come close: {} against {} over", *rings, within=0.01)
    _, wedges, _ = duel(explore_features, 10, feature_map=mine, shape="wedges")
    says("06", "is useless, at {}, and the bumps get {}", *wedges[::-1], within=0.01)


@slow
def test_07_a_fussy_editor_gets_more_labels():
    loss, digits = solved("07", "editor_loss"), load_dataset("digits-multilabel")
    X, Y = digits.X_train, digits.y_train
    for seed in range(6):
        log = make_log(X, Y, train_logger(X, Y, 30, random_state=seed), 2, random_state=seed)
        fussy = log.with_losses(loss(log.actions, Y[log.distinct[1]]))
        usual, mine = (POEM(1, 1e-4).fit(g).predict(digits.X_test) for g in (log, fussy))
        assert np.sum(mine < digits.y_test) < np.sum(usual < digits.y_test)
        assert np.sum(mine > digits.y_test) > np.sum(usual > digits.y_test)


def test_07_heat():
    heat = solved("07", "heat")
    says(
        "07",
        "of {} becomes {} at $T = 2$, and {} at $T = {}$",
        0.8,
        heat(0.8, 2),
        heat(0.8, 0.5),
        0.5,
    )


def test_08_one_row_fools_snips():
    log = BanditLog(None, [0] * 5, [1, 0, 0, 1, 1], [0.5, 0.5, 0.5, 0.2, 0.2])
    for scale in (1, 0.001):
        estimate = snips(log, scale * solved("08", "fool_snips")(log.losses))
        assert (estimate.value, estimate.std_error) == (0, 0)
        assert estimate.effective_sample_size == 1


@slow
def test_08_the_weight_drains_away():
    runs, (estimates, risks, weights) = ends(explore_banditnet_steps, 24)
    opening = explore_banditnet_steps.data()
    assert np.median([run.logger_risk - run.risks.min() for run in runs]) < 0.05
    for curves in (
        (estimates, risks, weights),
        (opening.estimates, opening.risks, opening.mean_weights),
    ):
        assert curves[0][-1] < 0.2 and curves[1][-1] > opening.logger_risk and curves[2][-1] < 0.85
    assert opening.logger_risk - opening.risks.min() < 0.05
    assert ends(explore_banditnet_steps, 8, translation=2)[1][2][-1] > 1.25
    _, (estimates, risks, weights) = ends(explore_banditnet_steps, 8, translation=0.6)
    assert (
        abs(weights - 1).max() < 0.15 and risks[0] - risks[-1] > (estimates[0] - estimates[-1]) / 2
    )


@slow
def test_08_a_tether_stops_the_dodging():
    _, risks, weights = duel(
        explore_banditnet, 10, translation=0, objective=solved("08", "tethered")
    )
    says("08", "your mean weight is {} and your risk {},", weights[0], risks[0], within=0.02)
    says("08", "against {} and {} on the left", weights[1], risks[1], within=0.03)


def test_09_a_sunken_tag_comes_back():
    layer, scores = solved("09", "standardise"), np.random.default_rng(0).normal(size=(50, 10))
    assert layer(scores - 100 * np.eye(10)[3]) == pytest.approx(layer(scores))


@slow
def test_09_the_mean_weight_rejects_the_dodger_and_the_copycat():
    lesson = run_cells("09", "study = load_result", "digits = load_dataset", "def gradients(")
    X, labels, digits = lesson["X"], lesson["labels"], lesson["digits"]
    translations, average = np.array([0, 0.4, 0.8, 2]), X.mean(axis=0)
    for seed in range(4):
        raw = make_log(X, labels, lesson["logger"], passes=2, random_state=seed)
        log = BanditLog(raw.contexts - average, raw.actions, raw.losses, raw.propensities)
        nets = [lesson["train"](log, b) for b in translations]
        rho = [pi(log.contexts)[np.arange(len(log)), log.actions] / log.propensities for pi in nets]
        errors = [greedy_loss(pi(digits.X_test - average), *lesson["test"]) for pi in nets]
        chosen = list(translations).index(solved("09", "choose_b")(translations, np.array(rho)))
        greedy = greedy_loss(lesson["logger"], *lesson["test"])
        assert errors[chosen] < greedy < min(errors[0], errors[-1]) - 0.1
