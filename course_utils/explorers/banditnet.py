"""Lesson 08's explorer: a network trained on IPS or on SNIPS, in the world of rings."""

from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import BanditNet
from course_utils.objectives import Objective
from course_utils.plots.banditnet import Outcome, OutcomePlot
from course_utils.worlds.plane import Plane

__all__ = ["explore_banditnet"]

_TRANSLATIONS = (-1.0, -0.5, 0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0)


def _train(
    temperature: float,
    floor: float,
    preference: str,
    n: int,
    estimator: str,
    translation: float,
    variance_penalty: float,
    l2_penalty: float,
    seed: int = 7,
) -> Outcome:
    plane = Plane(temperature, floor, preference, shape="rings")
    log = plane.sample(n, seed)
    # Given an objective, BanditNet rescales and starts at the logger, with no other safeguard.
    objective = Objective(estimator == "SNIPS", variance_penalty)
    net = BanditNet(
        l2_penalty=l2_penalty,
        hidden_layers=(16,),
        objective=objective,
        solver="lbfgs",
        translation=translation,
        max_iter=60,
    ).fit(log)
    unpenalised = Objective(estimator == "SNIPS", translation=translation)
    estimate, _ = unpenalised(net.log_prob(log), log.losses, log.propensities)
    return Outcome.of(plane, log, net, estimator, estimate)


explore_banditnet = Explorer(
    name="explore_banditnet",
    compute=_train,
    plot=OutcomePlot,
    controls=[
        controls.temperature(),
        controls.floor(),
        controls.preference(),
        controls.log_size(1000, (100, 200, 300, 500, 1000, 2000, 3000)),
        controls.choice("estimator", "train on", ("IPS", "SNIPS")),
        controls.slider("translation", "translation b", _TRANSLATIONS, 0.6),
        controls.variance_penalty(0.0),
        controls.l2_penalty(1e-4),
    ],
    presets={
        "Dodge the log": {"translation": 0.0},
        "Copy the log": {"translation": 2.0},
        "Self-normalise": {"estimator": "SNIPS", "translation": 2.0},
    },
    alt="Left: the network's three regions roughly follow the dashed rings. Middle: its weights "
    "add up to a little over the logger's 1, and less of that lies on failures. Right: its true "
    "risk is well below the logger's and the greedy logger's, and its own estimate is lower still.",
    trains=True,
)
