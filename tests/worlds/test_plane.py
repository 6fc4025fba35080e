import numpy as np
import pytest

from course_utils import POEM, BanditNet
from course_utils.estimators import ips
from course_utils.worlds.plane import SHAPES, Plane


def always(action):
    return lambda X: np.tile(np.eye(3)[action], (len(X), 1))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_risk_agrees_with_a_much_finer_grid(shape):
    plane, fine = Plane(shape=shape), Plane.grid(500)

    def greedy(X):
        return np.eye(3)[plane.logger(X).argmax(axis=1)]

    for policy in (plane.logger, greedy):
        exact = (policy(fine) * plane.expected_losses(fine)).sum(axis=1).mean()
        assert plane.risk(policy) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_log_agrees_with_the_true_risks(shape):
    plane = Plane(temperature=0.3, shape=shape)
    log = plane.sample(50_000)
    assert log.losses.mean() == pytest.approx(plane.risk(plane.logger), abs=0.01)
    for action in range(3):
        estimate = ips(log, always(action)(log.contexts))
        assert abs(estimate.value - plane.risk(always(action))) < 4 * estimate.std_error


@pytest.mark.parametrize("shape", SHAPES)
def test_the_preferences_deserve_their_names(shape):
    planes = [Plane(preference=p, shape=shape) for p in ("sensible", "uniform", "misguided")]
    sensible, uniform, misguided = (plane.risk(plane.logger) for plane in planes)
    assert uniform == pytest.approx(0.8 - 0.7 / 3)
    assert planes[0].best_risk() + 0.15 < sensible < uniform - 0.1 < misguided - 0.15


def test_a_seed_fixes_the_patients_whatever_the_doctor_and_the_length():
    short, long = Plane().sample(50, 3), Plane().sample(200, 3)
    other = Plane(temperature=1, preference="misguided").sample(200, 3)
    assert np.array_equal(short.actions, long.actions[:50])
    assert np.array_equal(short.losses, long.losses[:50])
    assert np.array_equal(other.contexts, long.contexts)
    same = other.actions == long.actions
    assert 0 < same.mean() < 1
    assert np.array_equal(other.losses[same], long.losses[same])


def test_the_floor_is_the_least_probability():
    assert Plane(0, 0.05).logger(Plane.grid(10)).min() == pytest.approx(0.05)
    assert (Plane(0, 0).sample(100).propensities == 1).all()


def test_straight_borders_suit_the_wedges_and_only_a_network_draws_the_rings():
    wedges, rings = Plane(temperature=0.3), Plane(temperature=0.3, shape="rings")
    for seed in range(3):
        assert wedges.risk(POEM(1, 1e-5).fit(wedges.sample(2000, seed))) < wedges.best_risk() + 0.03
        log = rings.sample(2000, seed)
        network = BanditNet(0, 1e-4, hidden_layers=(16,), solver="lbfgs")
        assert rings.risk(network.fit(log)) < 0.3
        assert rings.risk(POEM(1, 1e-5).fit(log)) > 0.4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Plane(temperature=-1), "temperature"),
        (lambda: Plane(floor=0.5), "floor"),
        (lambda: Plane(preference="wise"), "preference"),
        (lambda: Plane(shape="squares"), "wedges"),
        (lambda: Plane().sample(0), "n is 0"),
        (lambda: Plane().logger(np.zeros((4, 3))), "two test results"),
        (lambda: Plane().logger([[0, 0], [0, np.nan]]), "row 1"),
        (lambda: Plane().risk("A"), "fitted learner"),
        (lambda: Plane().risk(lambda X: np.zeros(len(X))), r"Return \(10000, 3\)"),
        (lambda: Plane().risk(lambda X: np.ones((len(X), 3))), "adding up to 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
