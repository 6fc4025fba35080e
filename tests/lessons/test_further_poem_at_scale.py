"""What "POEM at scale" says of the normaliser, the majoriser and the two optimisers."""

import numpy as np
import pytest
from lesson_code import run_cells
from scipy.special import softmax

from course_utils import BanditLog
from course_utils.log import all_label_vectors
from course_utils.objectives import Objective
from course_utils.policies import FeatureMapPolicy, LinearPolicy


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


def test_its_majoriser_is_the_one_that_minibatch_training_uses():
    lesson = run_cells("poem_at_scale", "def majoriser", before="import numpy as np")
    log, n = lesson["log"], len(lesson["log"])
    here, there = np.full(n, -np.log(3)), np.log(np.random.default_rng(0).uniform(0.1, 0.9, n))
    u, feedback = (
        (log.losses - 1) * np.exp(there) / log.propensities,
        (log.losses, log.propensities),
    )
    stand_in = Objective(variance_penalty=2, translation=1).majorize(here, *feedback)
    by_hand = 1 + u.mean() + 2 * lesson["majoriser"](u) / np.sqrt(n)
    assert stand_in(there, *feedback)[0] == pytest.approx(by_hand)


@pytest.mark.parametrize("seed", range(100, 103))
def test_both_optimisers_end_at_the_same_value(seed):
    before = "from course_utils.worlds.plane import Plane; plane = Plane()"
    before += f"\nlog = plane.sample(2000, {seed})"
    batch, sgd = run_cells("poem_at_scale", "histories = {}", before=before)["histories"].values()
    assert sgd[-1] == pytest.approx(batch[-1], abs=0.01)
