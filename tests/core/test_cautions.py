"""`fit` warns when its log gives reason to doubt the policy, and otherwise keeps quiet."""

import warnings

import numpy as np
import pytest
from benchmark import load_benchmark
from prose import table

from course_utils import POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils.comparison import compare_with_logger
from course_utils.learners import FitWarning, quietly, select
from course_utils.learners.cautions import warn_unless_better
from course_utils.results import load_result
from course_utils.worlds.plane import Plane

pytestmark = pytest.mark.filterwarnings("error::course_utils.learners.FitWarning")
WORLDS = load_benchmark("worlds")
PLANE = Plane(temperature=0.3)
SMALL = {POEM: {}, BanditNet: {"hidden_layers": (8,), "epochs": 20}}


def simulation(name, seed=0):
    return WORLDS.Simulation(WORLDS.WORLDS[name], seed)


@pytest.mark.parametrize(
    ("learner", "world"),
    [(POEM, "non-linear logger"), (ModelTheWorld, "50 actions"), (ModelTheWorld, "tiny log")],
)
def test_one_warning_points_at_the_users_line(learner, world):
    with pytest.warns(FitWarning, match="may be worse than the logger") as caught:
        learner().fit(simulation(world).log)
    assert [each.filename for each in caught if each.category is FitWarning] == [__file__]


@pytest.mark.parametrize("learner", [POEM, ModelTheWorld])
def test_a_clear_gain_gets_no_warning(learner):
    truth = simulation("plain")
    proba = learner().fit(truth.log).predict_proba(truth.X)
    assert truth.reward(proba) > 1.1 * truth.reward(truth.logger)


def test_each_doubt_has_its_own_words():
    actions = np.arange(1000) % 100
    log = BanditLog(None, actions, actions >= 50, np.full(1000, 0.01))
    warn_unless_better(log, (actions < 50) / 50 / log.propensities)
    cases = {"did worse": (actions >= 50) / 50, "no clear gain": log.propensities}
    for words, proba in (cases | {"about 6, too few": np.isin(range(1000), range(6))}).items():
        with pytest.warns(FitWarning, match=words):
            warn_unless_better(log, proba / log.propensities)


def test_a_log_too_small_to_split_is_warned_of_only_if_there_was_a_choice():
    with pytest.warns(FitWarning, match=r"30 row\(s\) are too few"):
        POEM().fit(PLANE.sample(30))
    assert POEM(1, 0.01).fit(PLANE.sample(30)).search_ == []


def test_fits_that_are_only_a_means_keep_quiet():
    log = simulation("tiny log").log
    assert compare_with_logger(log, np.full((100, 5), 0.2)).interval
    with pytest.warns(FitWarning) as caught:
        select(ModelTheWorld(), {"regressor": [None, None]}, log)
    # Garbage from another test may add a warning of another kind, so count this kind alone.
    assert [w.category for w in caught].count(FitWarning) == 1  # for the learner that is returned
    with pytest.warns(UserWarning, match="another kind") as caught, quietly():
        ModelTheWorld().fit(log)
        warnings.warn("another kind", stacklevel=1)
    assert FitWarning not in [w.category for w in caught]


def copy_the_successes(log_prob, losses, propensities):
    weight = (losses == 0) / propensities / len(losses)
    return -weight @ log_prob, -weight


@pytest.mark.parametrize("learner", SMALL)
def test_a_flat_objective_is_warned_of_and_the_remedy_works(learner):
    log, seen = PLANE.sample(1000), set()

    def objective(log_prob, losses, propensities):
        seen.update(losses)
        return copy_the_successes(log_prob, losses, propensities)

    settings = SMALL[learner] | {"l2_penalty": 1e-5, "objective": objective}
    with pytest.warns(FitWarning) as caught:
        learner(**settings).fit(log)
    assert sum("translation=0, standardize=False" in str(w.message) for w in caught) == 1

    seen.clear()
    fitted = learner(**settings, translation=0, standardize=False).fit(log)
    assert seen == {0, 1}

    def greedy(X):
        return np.eye(log.n_actions)[fitted.predict(X)]

    assert PLANE.risk(greedy) < PLANE.risk(PLANE.logger) - 0.05


def test_the_manual_gives_the_stored_benchmark():
    stored = load_result(WORLDS.STORED)
    worlds = stored["worlds"]
    assert list(worlds) == list(WORLDS.WORLDS) and stored["seeds"] == list(WORLDS.REPORT_SEEDS)
    table("docs/trusting-a-verdict.md", "| True risk |", [w["risks"] for w in worlds.values()])
    counts = np.sum([list(world["warned"].values()) for world in worlds.values()], axis=0)
    table("docs/trusting-a-verdict.md", "| Runs that warned |", [*counts, counts.sum(axis=0)])
    together, banditnet = counts.sum(axis=0), counts[1]
    assert together[0] / together[1] > 0.9 > banditnet[0] / banditnet[1]
    assert together[2] / together[3] < 0.1 < banditnet[2] / banditnet[3]
    for name, world in worlds.items():
        logger, greedy, *learners = world["risks"]
        hard = name in ("good ε-greedy logger", "non-linear logger", "50 actions")
        assert min(learners) > greedy if hard else learners[0] < logger
        assert (min(learners) > logger) == (name in ("non-linear logger", "50 actions"))
