"""Lesson 06's claims, on the logs that it shows and on others, and its pencil answers."""

from functools import cache

import numpy as np
import pytest
from explorer_runs import duel, ends
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says
from scipy.special import softmax
from sklearn.preprocessing import PolynomialFeatures
from typical import assert_typical

from course_utils import POEM, BanditLog, IPSLearner
from course_utils.explorers.poem import explore_features, explore_poem
from course_utils.explorers.training import explore_poem_steps
from course_utils.learners import train_batch
from course_utils.learners.safeguards import OFF
from course_utils.log import all_label_vectors
from course_utils.objectives import Objective
from course_utils.plots.plane import greedy_logger_risk
from course_utils.policies import FeatureMapPolicy, LinearPolicy
from course_utils.worlds.plane import Plane

PLAIN = OFF | {"translation": 1}
SEEDS = range(100, 120)
WEDGES, RINGS = Plane(), Plane(shape="rings")
LOGGER, GREEDY = WEDGES.risk(WEDGES.logger), greedy_logger_risk(WEDGES)
OPENING, FEATURES_OPENING = (e.settings()["seed"] for e in (explore_poem, explore_features))


@cache
def run(explorer, preset, seed, **settings):
    return explorer.data(preset, seed=seed, **settings)


def runs(explorer, preset=None, seeds=SEEDS, **settings):
    return [run(explorer, preset, seed, **settings) for seed in seeds]


def risks(*args, **kwargs):
    return np.array([run.risk for run in runs(*args, **kwargs)])


def opening_and(seeds, opening=OPENING):
    """Runs a test on the explorer's opening log alone, and then on many others."""
    return pytest.mark.parametrize("seeds", [[opening], seeds], ids=["opening", "many"])


def ring_features(X, y):
    return np.kron(np.eye(3)[y], np.column_stack([(X**2).sum(axis=1), np.ones(len(X))]))


def test_the_plane_and_its_logger():
    losses = WEDGES.expected_losses(WEDGES.grid())
    assert (losses.min(), losses.max()) == pytest.approx((0.1, 0.8), abs=0.005)
    # Walk round the centre until the logger's favourite changes from C to A; the best does at 30°.
    angles = np.radians(np.arange(0, 120, 0.25))
    favourite = WEDGES.logger(np.column_stack([np.cos(angles), np.sin(angles)])).argmax(axis=1)
    says("06", "turned by {} degrees", np.degrees(angles[np.argmax(favourite == 0)]) - 30)
    assert WEDGES.risk(Plane(temperature=0, floor=0).logger) == pytest.approx(GREEDY)


def test_the_five_patients():
    lesson = run_cells("06", "plane = Plane()", "def terms(", "five = BanditLog")
    five, w = lesson["five"], lesson["w_pencil"]
    policy = LinearPolicy(five)
    policy.w = w.reshape(3, 3).T.ravel()
    rows = policy.log_prob(five), five.losses, five.propensities
    assert np.exp(rows[0]) == pytest.approx([1 / 2, 2 / 3, 1 / 6, 2 / 5, 2 / 5])
    u, _ = lesson["terms"](w, five)
    says("06", r"$\rho = {}$ and $u = {}$", -u[4], u[4])

    mean, variance, error = u.mean(), u.var(ddof=1), np.sqrt(u.var(ddof=1) / 5)
    says("06", "The mean term is {}, and the estimate is $1 - {} = {}$", mean, -mean, 1 + mean)
    gaps = np.abs(u - mean)[::2]
    says("06", r"$(2 \times {}^2 + 2 \times {}^2 + {}^2)/4 = {}$", *gaps, variance)
    says("06", r"$\sqrt{{}/5} = {}$", variance, error)
    says("06", r"makes $\lVert w \rVert^2 = {}$", w @ w)
    J = Objective(variance_penalty=1, translation=1)(*rows)[0] + 0.1 * w @ w
    says("06", "$J = {} + {} + {} = {}$", 1 + mean, error, 0.1 * w @ w, J)

    pulls = np.array([-Objective(variance_penalty=x, translation=1)(*rows)[1] for x in (0, 1, 2)])
    assert pulls == pytest.approx(np.array([lesson["pulls"](u, x) for x in (0, 1, 2)]))
    says("06", "her pull falls from {} to {}, and then to {}", *pulls[:, 4])
    says("06", "only slip from {} to {} and {}", *pulls[:, 0])


def test_one_patient_misleads_ips_on_the_lessons_log():
    log = run_cells("06", "plane = Plane()")["log"]
    lucky = np.argmax((log.losses == 0) / log.propensities)
    says("06", "near ({}, {}) is one yellow dot", *log.contexts[lucky])
    says("06", "probability 1/{} and happened", 1 / log.propensities[lucky])
    says("06", "She counts as {} patients", 1 / log.propensities[lucky])
    learner = IPSLearner(1e-5, **PLAIN)
    assert learner.fit(log).predict(log.contexts[[lucky]]) == log.actions[lucky] == 1
    assert WEDGES.risk(learner) > LOGGER
    assert learner.fit(log[np.arange(300) != lucky]).predict(log.contexts[[lucky]]) != 1
    assert WEDGES.risk(learner) < LOGGER - 0.05


@pytest.mark.slow
def test_the_explorer_opens_on_a_typical_log_and_the_lesson_says_that_its_own_is_not():
    def result(seed):
        bold = run(explore_poem, "No caution", seed)
        return run(explore_poem, None, seed).risk, bold.risk, bold.estimate.value

    assert_typical(result, OPENING)
    cautious, bold, _ = np.transpose([result(seed) for seed in range(100)])
    says("06", "does this badly on about 1 log in {}", 1 / np.mean(bold >= bold[0]))
    says("06", "the logger on about {} logs in 10", 10 * np.mean(bold > LOGGER))
    assert np.mean(cautious > LOGGER) <= 0.02


@opening_and(SEEDS)
def test_without_caution_the_estimate_falls_to_about_zero(seeds):
    bold, cautious = (
        np.array([run.estimate.value for run in runs(explore_poem, preset, seeds)])
        for preset in ("No caution", None)
    )
    assert np.mean(bold < cautious) >= 0.9 and abs(np.median(bold)) < 0.1 < WEDGES.best_risk()
    assert np.median(cautious) < np.median(risks(explore_poem, None, seeds)) < GREEDY - 0.1


def test_the_variance_penalty_is_insurance():
    opening = (run(explore_poem, preset, OPENING).risk for preset in ("No caution", None))
    says("06", "even a little better: {} against {}", *opening)
    without, with_it = risks(explore_poem, "No caution"), risks(explore_poem)
    assert with_it.mean() < without.mean() - 0.02
    assert with_it.max() < LOGGER < without.max()
    assert without.std() > 2 * with_it.std()


@opening_and(SEEDS[:10])
def test_too_much_caution_copies_the_logger_unless_the_log_is_short(seeds):
    logger = WEDGES.logger(WEDGES.grid())
    for timid in runs(explore_poem, "Timid", seeds):
        assert np.abs(timid.proba - logger).mean() < 0.04
        assert timid.estimate.mean_weight == pytest.approx(1, abs=0.02)
    assert risks(explore_poem, "Timid", seeds[:3], n=5000).max() < GREEDY - 0.04
    short = runs(explore_poem, "Timid", seeds, n=50)
    says("06", "With 50 rows the true risk is about {}", np.median([run.risk for run in short]))
    assert np.median([run.estimate.value for run in short]) > 0.95  # every term is 0


def test_with_a_hundred_rows_too_much_caution_goes_either_way():
    timid = risks(explore_poem, "Timid", n=100)
    assert (timid < LOGGER + 0.03).sum() >= 2 and (timid > LOGGER + 0.2).sum() >= 2


@opening_and(SEEDS[:5])
def test_the_l2_penalty_leads_to_a_fair_die_or_with_safeguards_to_the_logger(seeds):
    means = [risks(explore_poem, None, seeds, l2_penalty=x).mean() for x in (1e-5, 1e-3, 0.1)]
    assert (np.diff(means) > 0.03).all()
    for pale in runs(explore_poem, None, seeds, l2_penalty=1.0):
        assert np.abs(pale.proba - 1 / 3).max() < 0.05
        assert WEDGES.risk(POEM(2, 1.0).fit(pale.log)) == pytest.approx(LOGGER, abs=0.02)


@opening_and(SEEDS[:10])
def test_caution_hurts_under_a_misguided_logger_and_is_idle_under_a_hot_one(seeds):
    def cost(**logger):
        cautious, bold = (risks(explore_poem, p, seeds, **logger) for p in (None, "No caution"))
        return cautious - bold

    assert np.median(cost(preference="misguided")) > 0.02
    assert np.mean(np.abs(cost(temperature=0.5)) < 0.015) >= 0.7


@pytest.mark.slow
def test_the_lessons_two_curves():
    cells = "plane = Plane()", "def terms(", "def our_policy", "import train_poem"
    lesson = run_cells("06", *cells, "plain = OFF", "by_lambda1 = ")
    first, second = lesson["by_lambda1"], lesson["by_lambda2"]
    assert min(first, key=lambda penalty: np.mean(first[penalty])) == 2
    assert min(first[0]) < WEDGES.best_risk() + 0.03 and max(first[2]) < GREEDY < max(first[0])
    assert first[20] == pytest.approx([LOGGER] * 20, abs=0.025)
    assert (np.diff(np.mean(list(second.values()), axis=1)) > 0).all()


@pytest.mark.slow
def test_centring_helps_a_little_and_with_all_the_safeguards_ips_catches_up():
    logs = [WEDGES.sample(300, seed) for seed in SEEDS]

    def risk(learner):
        return np.mean([WEDGES.risk(learner.fit(log)) for log in logs])

    plain = np.array([risks(explore_poem, preset).mean() for preset in ("No caution", None)])
    centred = [risk(POEM(x, 1e-5, **OFF | {"translation": "auto"})) for x in (0, 2)]
    assert (centred < plain).all() and plain[1] < centred[0] and plain.max() < GREEDY
    poem, ips = risk(POEM()), risk(IPSLearner())
    assert poem == pytest.approx(ips, abs=0.02) and max(poem, ips) < plain[1] + 0.02


@opening_and(SEEDS[:5], FEATURES_OPENING)
def test_the_features_decide_what_can_be_learned(seeds):
    logger = RINGS.risk(RINGS.logger)
    assert risks(explore_features, "Too few features", seeds, n=2000).min() > logger
    assert risks(explore_features, "The wrong ones", seeds, n=2000).min() > LOGGER
    assert np.median(risks(explore_features, None, seeds)) < RINGS.best_risk() + 0.04


def test_the_counts_of_features_and_parameters():
    count = PolynomialFeatures(6).fit(np.zeros((1, 2))).n_output_features_
    says("06", "are all {} products", count)
    says("06", "With {} parameters the borders", 3 * count)


@pytest.mark.slow
def test_the_features_explorer_opens_on_a_typical_log():
    def result(seed):
        return [run(explore_features, preset, seed).risk for preset in (None, "Too many")]

    assert_typical(result, FEATURES_OPENING, 40)


@pytest.mark.slow
@opening_and(range(20), FEATURES_OPENING)
def test_too_many_features_overfit_a_short_log(seeds):
    def risk_and_gap(preset, **size):
        group = runs(explore_features, preset, seeds, **size)
        return np.median([(run.risk, run.risk - run.estimate.value) for run in group], axis=0)

    many, few = risk_and_gap("Too many"), risk_and_gap(None)
    says("06", "A little worse: {} against {}", many[0], few[0])
    assert many[1] > few[1] + 0.01
    excess = risk_and_gap("Too many", n=200) - risk_and_gap(None, n=200)
    assert excess[0] > many[0] - few[0] + 0.005 and excess[1] > 0.02


@pytest.mark.slow
def test_the_small_model_loses_when_it_gets_stuck_and_has_no_use_for_caution():
    def stuck(**size):
        few, many = (runs(explore_features, p, range(20), **size) for p in (None, "Too many"))
        beaten = [a for a, b in zip(few, many, strict=True) if a.risk > b.risk]
        lost = [np.bincount(a.proba.argmax(axis=1), minlength=3).min() < 200 for a in beaten]
        assert 2 * sum(lost) >= len(beaten)
        return len(beaten)

    assert stuck() <= 2 and stuck(n=100) >= 4
    for seeds in ([FEATURES_OPENING], SEEDS[:5]):
        ends = [risks(explore_features, None, seeds, variance_penalty=x) for x in (0.0, 5.0)]
        assert abs(np.median(ends[1] - ends[0])) < 0.01


def test_the_normaliser_factorises_unless_a_feature_joins_two_labels():
    rng, Y = np.random.default_rng(0), all_label_vectors(3)
    log = BanditLog(rng.normal(size=(8, 2)), Y, np.zeros(8), np.full(8, 1 / 8))

    def features(X, y):
        blocks = np.kron(np.column_stack([X, np.ones(len(X))]), y)
        return np.column_stack([blocks, np.full(len(X), y[0] * y[1])])

    product, full_sum = LinearPolicy(log), FeatureMapPolicy(log, features)
    product.w = rng.normal(size=9)
    full_sum.w = np.append(product.w, 0)
    assert full_sum.log_prob(log) == pytest.approx(product.log_prob(log))
    full_sum.w[-1] = 2
    joint, marginals = full_sum.predict_joint_proba([[0, 0]]), full_sum.predict_proba([[0, 0]])
    assert joint[0] == pytest.approx(softmax(Y @ product.w[-3:] + 2 * Y[:, 0] * Y[:, 1]))
    assert joint[0] @ (Y[:, 0] * Y[:, 1]) > marginals[0, 0] * marginals[0, 1] + 0.01


def test_the_lessons_stand_in_is_the_one_that_minibatch_training_uses():
    log, rng = WEDGES.sample(50, 1), np.random.default_rng(0)
    here, there = np.log(rng.uniform(0.1, 0.9, (2, 50)))
    u0, u = ((log.losses - 1) * np.exp(x) / log.propensities for x in (here, there))
    m0, s0 = u0.mean(), u0.std(ddof=1)
    spread = s0 / 2 + np.sum((u - m0) ** 2) / (2 * s0 * 49)
    feedback = log.losses, log.propensities
    stand_in = Objective(variance_penalty=2, translation=1).majorize(here, *feedback)
    assert stand_in(there, *feedback)[0] == pytest.approx(1 + u.mean() + 2 * spread / np.sqrt(50))


def test_both_solvers_end_in_the_same_place():
    for seed in SEEDS[:5]:
        log = WEDGES.sample(2000, seed)
        batch = POEM(2, 1e-4, solver="lbfgs", **PLAIN).fit(log)
        sgd = POEM(2, 1e-4, solver="sgd", epochs=20, **PLAIN).fit(log)
        assert sgd.history_[-1] == pytest.approx(batch.history_[-1], abs=0.005)
        assert WEDGES.risk(sgd) == pytest.approx(WEDGES.risk(batch), abs=0.02)


@pytest.mark.slow
def test_a_dropped_treatment_is_a_poor_valley_that_the_safeguards_mostly_avoid():
    dropped, dropped_safely, poorer = 0, 0, 0
    for seed in SEEDS:
        log = RINGS.sample(1000, seed)
        plain, safe = (POEM(2, 1e-5, feature_map=ring_features, **s).fit(log) for s in (PLAIN, {}))
        dropped_safely += len(set(safe.predict(RINGS.grid(30)))) < 3
        if len(set(plain.predict(RINGS.grid(30)))) < 3:
            dropped += 1
            # The same objective, from the best policy's borders instead of from 0.
            policy = FeatureMapPolicy(log, ring_features)
            policy.w = 20 * np.array([-1, 0.55**2, 0, 0, 1, -(0.9**2)])
            objective = Objective(variance_penalty=2, translation=1)
            poorer += train_batch(policy, objective, log, 1e-5)[-1] < plain.history_[-1] - 0.01
    assert dropped >= 5 and dropped_safely <= dropped / 2
    assert poorer >= 0.7 * dropped


def test_ips_depends_on_the_translation_and_snips_does_not():
    logs = [WEDGES.sample(300, seed) for seed in SEEDS]

    def risk_and_weight(objective, b):
        settings = PLAIN | {"objective": objective, "translation": b}
        fits = [POEM(2, 1e-4, **settings).fit(log) for log in logs]
        return np.mean([(WEDGES.risk(fit), fit.mean_weight_) for fit in fits], axis=0)

    dodging, shifted = risk_and_weight("ips", 0), risk_and_weight("ips", 1)
    assert dodging[0] > LOGGER and dodging[1] < 0.85 and shifted[1] > 1
    snips = risk_and_weight("snips", 0)
    assert snips == pytest.approx(risk_and_weight("snips", 1), abs=0.01)
    assert shifted[0] < snips[0] < LOGGER


@pytest.mark.slow
def test_the_estimate_parts_from_the_truth():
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


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "copy_recoveries": [
            ("log_prob, -pull", "log_prob, pull", "minus the pull"),
            (" / propensities / n", " / n", "doctor's habits"),
            (", -pull", "", "two things"),
        ],
        "bump_features": [
            ("-d2", "d2", "minus sign"),
            ("np.kron(np.eye(3)[y], np.exp(-d2))", "np.exp(-d2)", "block of y"),
        ],
    }
    assert_hints("06", mistakes)


@pytest.mark.slow
def test_copying_the_recoveries():
    mine = solved("06", "copy_recoveries")
    _, both, _ = duel(explore_poem, 20, objective=mine)
    says("06", "its risk is {}, against POEM's {}", *both, within=0.005)
    long, (risk, poem), _ = duel(explore_poem, 8, objective=mine, n=10_000)
    says("06", "with 10,000 rows it is {}, worse than the logger's", risk)
    assert risk > LOGGER
    greedy = [r.plane.risk(lambda _, r=r: np.eye(3)[r.own.proba.argmax(axis=1)]) for r in long]
    assert np.mean(greedy) < poem + 0.02 < risk - 0.05


@pytest.mark.slow
def test_bumps():
    mine = solved("06", "bump_features")
    _, rings, _ = duel(explore_features, 10, feature_map=mine)
    says("06", "they come close: {} against {} over", *rings, within=0.01)
    _, wedges, _ = duel(explore_features, 10, feature_map=mine, shape="wedges")
    says("06", "is useless, at {}, and the bumps get {}", *wedges[::-1], within=0.01)
