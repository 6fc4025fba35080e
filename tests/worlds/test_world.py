"""A world of one's own, and the one source of truth in the clinic and the plane."""

import numpy as np
import pytest
from pytest import approx

from course_utils import POEM
from course_utils.estimators import ips
from course_utils.worlds import World
from course_utils.worlds.clinic import Clinic, ThresholdPolicies, ThresholdRule
from course_utils.worlds.plane import Plane

PARTS = {
    "draw_contexts": lambda n, rng: rng.random((n, 2)),
    "expected_losses": lambda X: np.column_stack([X[:, 0], 1 - X[:, 0], X**0 * 0.6]),
    "logger": lambda X: np.tile([0.1, 0.2, 0.3, 0.4], (len(X), 1)),
}


def always(action):
    return lambda X: np.eye(4)[np.full(len(X), action)]


def test_risks_are_those_worked_by_hand():
    world = World(**PARTS)
    assert world.risk(world.logger) == approx(0.3 * 0.5 + 0.7 * 0.6, abs=0.002)
    assert world.best_risk() == approx(0.25, abs=0.002)
    assert world.risk(always(2)) == approx(0.6)


def test_its_logs_agree_with_its_risks_and_can_be_learned_from():
    world = World(*PARTS.values())
    log = world.sample(20_000, random_state=1)
    assert np.bincount(log.actions) / len(log) == approx([0.1, 0.2, 0.3, 0.4], abs=0.01)
    for action in range(4):
        estimate = ips(log, always(action)(log.contexts))
        assert abs(estimate.value - world.risk(always(action))) < 4 * estimate.std_error
    assert world.risk(POEM(1, 1e-5).fit(log[:3000])) < 0.3


def test_another_logger_meets_the_same_cases():
    world, other = World(**PARTS), World(**PARTS | {"logger": always(1)})
    log, ones = world.sample(300, 5), other.sample(100, 5)
    outcomes = world.potential_losses(300, 5)
    assert np.array_equal(log.contexts[:100], ones.contexts) and ones.n_actions == 4
    assert np.array_equal(log.losses, outcomes[np.arange(300), log.actions])
    assert np.array_equal(ones.losses, outcomes[:100, 1])
    assert not np.array_equal(world.sample(300, 6).contexts, log.contexts)


def test_a_function_that_edits_its_argument_does_not_edit_the_log():
    def untidy(X):
        X[:] = 0
        return PARTS["logger"](X)

    log = World(**PARTS | {"logger": untidy}).sample(10)
    assert np.array_equal(log.contexts, World(**PARTS).sample(10).contexts)


@pytest.mark.parametrize("kind", [Clinic, Plane])
def test_a_subclass_changes_the_logs_and_the_risks_together(kind):
    class Cured(kind):
        def expected_losses(self, contexts):
            return np.tile([0.9, 0.5, 0.1], (len(contexts), 1))

    world = Cured(preference="uniform")
    log = world.sample(6000)
    assert isinstance(world, World)
    assert log.losses[log.actions == 2].mean() == approx(0.1, abs=0.03)
    assert (world.risk(world.logger), world.best_risk()) == approx((0.5, 0.1))
    if kind is Clinic:
        assert Cured.risk(ThresholdRule(["surgery"])) == approx(0.1)
        assert Cured.risks(ThresholdPolicies(0)) == approx([0.9, 0.5, 0.1])
        assert Cured.potential_losses(6000).mean(axis=0) == approx([0.9, 0.5, 0.1], abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"logger": np.ones(4)}, "logger is a ndarray. Give a function"),
        ({"draw_contexts": lambda n, rng: rng.random((2, n))}, r"Return \(50, features\)"),
        ({"expected_losses": lambda X: X[:, 0]}, "a column for each action"),
        ({"expected_losses": lambda X: X + 1}, "expected_losses: row 0.*from 0 to 1"),
        ({"logger": lambda X: np.zeros(len(X), int)}, r"np.eye\(4\)\[actions\]"),
        ({"logger": lambda X: np.ones((len(X), 4))}, "logger: row 0 has 4.0. That is the row's"),
        ({"logger": lambda X: np.tile([2, -1, 0, 0], (len(X), 1))}, "cannot be negative"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        World(**PARTS | change).sample(50)
