"""Lesson 08's claims, on the logs that it shows and on others, and its pencil answers.

Where L-BFGS leaves a network depends a little on rounding, so no claim here has a thin margin.
"""

from functools import cache

import numpy as np
import pytest
from explorer_runs import duel, ends
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says, table
from sklearn.neighbors import KNeighborsRegressor
from typical import assert_typical

from course_tools.exercises import ready
from course_utils import POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils.estimators import ips, snips
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.training import explore_banditnet_steps
from course_utils.learners import train_banditnet
from course_utils.learners.safeguards import OFF, refit_logger
from course_utils.plots.plane import greedy_logger_risk
from course_utils.policies import NetworkPolicy
from course_utils.worlds.plane import Plane

RINGS = Plane(shape="rings")
LOGGER, GREEDY = RINGS.risk(RINGS.logger), greedy_logger_risk(RINGS)
SEEDS, OPENING = range(100, 108), explore_banditnet.settings()["seed"]
opening_and_many = pytest.mark.parametrize("seeds", [[OPENING], SEEDS], ids=["opening", "many"])
FIVE = BanditLog(None, [0] * 5, [0, 0, 1, 1, 1], [0.5, 0.5, 0.5, 0.2, 0.2])
PENCIL = {
    "learner": [1, 1, 0.25, 0.05, 0.05],
    "dodger": [0.05, 0.05, 0.05, 0.02, 0.02],
    "copycat": [1, 1, 1, 1, 1],
}
START = "rings = Plane", "def minimise"


@cache
def outcome(**settings):
    run = explore_banditnet.data(**settings)
    return run.risk, run.estimate, run.weights.mean()


def explored(seeds, preset=None, **changes):
    """Each log's true risk, training estimate and mean weight."""
    states = [explore_banditnet.settings(preset, seed=seed, **changes) for seed in seeds]
    return np.transpose([outcome(**state) for state in states])


def risk(seeds=SEEDS, preset=None, **changes):
    return explored(seeds, preset, **changes)[0].mean()


def translated(name, b):
    return ips(FIVE.with_losses(FIVE.losses - b), PENCIL[name]).value


def test_the_pencil_table():
    pi = np.array(list(PENCIL.values()))
    rho = pi / FIVE.propensities
    each_row = [
        [FIVE.losses[i], FIVE.propensities[i], *np.column_stack([pi[:, i], rho[:, i]]).ravel()]
        for i in range(5)
    ]
    estimates = [[translated(name, b) for name in PENCIL] for b in (0, 2)]
    ratios = [snips(FIVE, target).value for target in pi]
    rows = [*each_row, rho.sum(axis=1), rho @ FIVE.losses, *estimates, ratios]
    table("08", "| Row | Loss", rows)


def test_ips_picks_the_learner_only_for_middling_translations():
    grid = np.arange(-0.5, 2, 0.002) + 0.001
    winners = np.array([min(PENCIL, key=lambda name, b=b: translated(name, b)) for b in grid])
    stretch = grid[winners == "learner"]
    says("08", "a stretch of $b$, from about {} to {},", stretch[0], stretch[-1])
    assert set(winners[grid < stretch[0]]) == {"dodger"}
    assert set(winners[grid > stretch[-1]]) == {"copycat"}


def test_the_question_on_a_missing_weight():
    log, target = BanditLog(None, [0] * 5, [1, 0, 0, 0, 0], [0.5] * 5), [0.3] * 5
    ratio, plain = snips(log, target), ips(log, target).value
    shifted, missing = 0.5 + ips(log.with_losses(log.losses - 0.5), target).value, 1 - 0.6
    says("08", r"IPS is ${} \times {} = {}$", ratio.mean_weight, ratio.value, plain)
    says("08", "as if the missing {} of", 1 - ratio.mean_weight)
    says("08", r"With $b = 0.5$ it is ${} + {} \times 0.5 = {}$", plain, missing, shifted)


def test_the_lessons_network_is_as_wide_as_banditnets():
    assert len(NetworkPolicy(FIVE).w) == len(NetworkPolicy(FIVE, BanditNet().hidden_layers).w)


def test_the_lessons_first_three_networks():
    lesson = run_cells("08", *START, "candidates = {", "def my_snips", "snips_only =")
    log, naive = lesson["log"], lesson["naive"]
    assert ips(log, naive).value < LOGGER - 0.2 and RINGS.risk(naive) > LOGGER + 0.03
    assert naive.mean_weight_ < 0.8
    corner = [[-0.8, -0.8]]
    assert naive.predict(corner) == 0 and RINGS.logger(corner)[0, 0] < 0.02
    alone, exact = RINGS.risk(lesson["snips_only"]), RINGS.risk(lesson["exact"])
    assert exact < RINGS.best_risk() + 0.08 < alone < GREEDY - 0.03
    says("08", "near the best possible, {}.", RINGS.best_risk())


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log():
    presets = None, *explore_banditnet.presets
    assert_typical(lambda seed: [risk([seed], preset) for preset in presets], OPENING)
    copying, cured = (explored(range(100), preset) for preset in presets[2:])
    assert np.mean(copying[1] < 0) > 0.7 and np.mean(cured[0] < copying[0]) > 0.7


@opening_and_many
def test_ips_dodges_then_learns_then_copies_as_the_translation_grows(seeds):
    dodger, learner, copycat = (
        explored(seeds, preset).mean(axis=1) for preset in ("Dodge the log", None, "Copy the log")
    )
    assert dodger[2] < 0.85 and 1 < learner[2] < 1.2 < copycat[2]
    assert learner[0] < min(dodger[0], copycat[0], GREEDY) - 0.08
    assert dodger[0] > GREEDY and dodger[1] < dodger[0] - 0.15
    assert copycat[1] < 0 < learner[1] < learner[0]


@opening_and_many
def test_snips_ignores_the_translation_but_is_half_a_cure(seeds):
    risks, estimates, mean_weights = explored(seeds, "Self-normalise")
    assert np.median(np.abs(risks - explored(seeds, estimator="SNIPS")[0])) < 0.02
    assert estimates.min() > 0 and np.median(mean_weights) < 1
    assert risk(seeds) + 0.04 < risks.mean() < risk(seeds, "Copy the log") - 0.03
    assert risk(seeds, estimator="SNIPS", variance_penalty=5.0) < risks.mean() - 0.02


@opening_and_many
def test_shrinking_the_network_does_not_rescue_plain_ips(seeds):
    stiff, faded = (explored(seeds, "Dodge the log", l2_penalty=x).mean(1) for x in (0.01, 0.1))
    assert stiff[2] < 0.9 and faded[2] == pytest.approx(1, abs=0.08)
    assert min(stiff[0], faded[0]) > LOGGER + 0.05
    assert faded[0] == pytest.approx(RINGS.expected_losses(RINGS.grid()).mean(), abs=0.03)


def test_a_hotter_logger_rescues_the_opening_log_and_few_others():
    first, hot = (explored(s, "Dodge the log", temperature=0.5) for s in ([OPENING], SEEDS))
    assert first[0][0] < risk([OPENING]) + 0.02 and first[2][0] > 0.85
    assert hot[2].mean() > explored(SEEDS, "Dodge the log")[2].mean() + 0.1
    assert np.median(hot[0]) > risk(SEEDS) + 0.04


@opening_and_many
def test_a_uniform_logger_stops_the_dodging_only_on_a_long_log(seeds):
    long, short = (explored(seeds, "Dodge the log", preference="uniform", n=n) for n in (1000, 100))
    assert long[2].mean() > 0.9 and np.median(short[2]) < 0.85
    assert min(long[0].mean(), risk(seeds, preference="uniform")) > risk(seeds) + 0.04


def test_minibatch_snips_slides_towards_the_loggers_risk():
    lesson = run_cells("08", "rings = Plane", "longer = ")
    rho, u = lesson["rho"], lesson["longer"].losses * lesson["rho"]
    sizes = 1, 8, 32, 128, len(u)
    means = [np.mean(u.reshape(-1, m).sum(1) / rho.reshape(-1, m).sum(1)) for m in sizes]
    logger = RINGS.risk(Plane(shape="rings", preference="misguided").logger)
    says("08", "towards the *logger's*, {}, as", logger)
    assert means[0] == pytest.approx(logger, abs=0.005)
    assert (np.diff(means) < 0).all() and means[3] - means[4] < 0.02


def test_bare_snips_overfits_a_short_log_and_unseen_rows_reveal_it():
    bare = BanditNet(0, 0, solver="lbfgs", **OFF)
    results = []
    for seed in SEEDS:
        log = RINGS.sample(2100, seed)
        bare.fit(log[:100])
        results.append([snips(part, bare).value for part in (log[:100], log[100:])])
        results[-1].append(RINGS.risk(bare))
    seen, unseen, truth = np.mean(results, axis=0)
    assert seen < truth - 0.25
    assert unseen == pytest.approx(truth, abs=0.06)


@pytest.mark.slow
def test_the_lessons_sweep_and_contest():
    sweep = "candidates = {", "def my_snips", "import train_banditnet", "def recipe", "by_sgd = "
    lesson = run_cells("08", *START, *sweep, "snips_only =", "sweeps = ", "fitted = {")
    scores, nets = lesson["scores"], lesson["nets"]
    best = np.argmin([RINGS.risk(net) for net in nets])
    says("08", "the best network, at $b = {}$, from", lesson["translations"][best])
    assert abs(scores[0] - scores[best]) < 0.02 and scores[-1] > max(scores[:-1]) + 0.08
    assert nets[0].mean_weight_ < 0.9

    mean_weights, risks = (np.mean(lesson[name], axis=0) for name in ("mean_weights", "risks"))
    assert (np.diff(mean_weights) > 0).all() and mean_weights[0] < 1
    assert 1 < mean_weights[risks.argmin()] < 1.25 and min(risks[0], risks[-1]) > GREEDY

    each = {name: [*map(RINGS.risk, fits)] for name, fits in lesson["fitted"].items()}
    linear, b0, centred, b1, alone, exact, bare, guarded, model = np.mean([*each.values()], axis=1)
    assert min(linear, b0, bare) > LOGGER and b0 < LOGGER + 0.05
    assert max(centred, b1, exact) < alone - 0.04 and max(alone, guarded, model) < GREEDY - 0.04
    assert guarded == pytest.approx(alone, abs=0.05) and model == pytest.approx(alone, abs=0.03)
    regrets = each["the same with safeguards"] - np.min(lesson["risks"], axis=1)
    assert np.median(regrets) < 0.02 < 0.05 < regrets.max()
    assert each["BanditNet by SGD"][0] == pytest.approx(LOGGER, abs=0.04)


@pytest.mark.slow
def test_the_papers_recipe_needs_a_good_start_and_likes_more_hidden_units():
    def trained(log, width, copies_the_logger):
        start = NetworkPolicy(log, (width,))
        if copies_the_logger:
            refit_logger(start, log)
        return RINGS.risk(train_banditnet(log, 0, 1e-4, [0.6], start=start, epochs=40))

    logs = [RINGS.sample(1000, seed) for seed in SEEDS]
    cold, warm = (np.mean([trained(log, 64, start) for log in logs]) for start in (False, True))
    assert warm < min(cold - 0.08, GREEDY - 0.05)
    nets = [BanditNet(0, 1e-4, translation=0.6, hidden_layers=(h,), epochs=40) for h in (16, 64)]
    narrow, wide = (np.mean([RINGS.risk(net.fit(log)) for log in logs]) for net in nets)
    assert wide < narrow - 0.01


@pytest.mark.slow
def test_with_safeguards_the_papers_recipe_beats_the_logger_and_linear_poem():
    risks, mean_weights, chosen, linear, neighbours = [], [], [], [], []
    for seed in SEEDS:
        log = RINGS.sample(1000, seed)
        train, held_out = log.split(0.25)
        nets = [BanditNet(0, 1e-4, translation=b, epochs=40).fit(train) for b in (0, 0.6, 2)]
        risks.append([RINGS.risk(net) for net in nets])
        mean_weights.append([net.mean_weight_ for net in nets])
        chosen.append(risks[-1][np.argmin([snips(held_out, net).value for net in nets])])
        linear.append(RINGS.risk(POEM(2, 1e-5).fit(log)))
        neighbours.append(RINGS.risk(ModelTheWorld(KNeighborsRegressor(15)).fit(log)))
    assert (np.diff(mean_weights, axis=1) > 0).all()
    assert np.mean(risks, axis=0).argmin() == 1
    assert np.mean(chosen) < LOGGER - 0.03 and np.mean(linear) > LOGGER
    assert np.mean(chosen) == pytest.approx(risk(estimator="SNIPS"), abs=0.06)
    assert risk(estimator="SNIPS", variance_penalty=5.0) < np.mean(neighbours) < LOGGER


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_the_defaults_learn_the_rings(solver):
    nets = [BanditNet(solver=solver).fit(RINGS.sample(1000, seed)) for seed in SEEDS[:2]]
    assert np.mean([RINGS.risk(net) for net in nets]) < LOGGER - 0.03


@pytest.mark.slow
def test_the_weight_drains_away():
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


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "fool_snips": [
            ("argmin", "argmax", "higher loss"),
            ("losses.argmin()", "losses == losses.min()", "one row is enough"),
            ("losses.argmin()", "losses < 0", "0 / 0"),
        ],
        "tethered": [
            ("2 * lambda1", "lambda1", "factor of 2"),
            (" / len(rho)", "", "divide the slopes by n"),
            ("gap**2", "np.mean((rho - 1) ** 2)", "only their mean"),
        ],
    }
    assert_hints("08", mistakes)


def test_one_row_fools_snips():
    log = BanditLog(None, [0] * 5, [1, 0, 0, 1, 1], [0.5, 0.5, 0.5, 0.2, 0.2])
    for scale in (1, 0.001):
        estimate = snips(log, scale * solved("08", "fool_snips")(log.losses))
        assert (estimate.value, estimate.std_error) == (0, 0)
        assert estimate.effective_sample_size == 1


@pytest.mark.slow
def test_a_tether_stops_the_dodging():
    _, risks, weights = duel(
        explore_banditnet, 10, translation=0, objective=solved("08", "tethered")
    )
    says("08", "your mean weight is {} and your risk {},", weights[0], risks[0], within=0.02)
    says("08", "against {} and {} on the left", weights[1], risks[1], within=0.03)


def test_a_fainter_way_to_fool_snips_passes_too():
    assert ready(solved("08", "fool_snips", ("= 1", "= 0.001")))
