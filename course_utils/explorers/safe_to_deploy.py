"""Lesson 10's explorer: learn from half of a shop's log, and judge the policy on the other half."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace

from sklearn.linear_model import Ridge

from course_utils._checks import Array
from course_utils.comparison import compare_with_logger
from course_utils.estimators import ips
from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import POEM
from course_utils.plots.own_log import DecisionPlot
from course_utils.worlds import shop

_RESTRAINED = {"clip": 10.0, "variance_penalty": 1.0, "l2_penalty": 1e-3}
_SHOP = shop.Shop()


@cache
def _risk(logger: Callable[[Array], Array]) -> float:
    return _SHOP.risk(logger) - 1  # its losses are 1 above the log's


def _decide(
    n: int, clip: float | None, variance_penalty: float, l2_penalty: float, seed: int = 8
) -> SimpleNamespace:
    """A policy's estimate on its training rows, its comparison on held-out rows, and the truth."""
    log = shop.make_log(n, seed)
    train, held_out = log[::2], log[1::2]  # each row keeps its side as n grows
    policy = POEM(variance_penalty, l2_penalty, clip=clip).fit(train)
    return SimpleNamespace(
        training=ips(train, policy),
        # We made the shop: its features come before the action, and need no rescaling.
        comparison=compare_with_logger(held_out, policy, regressor=Ridge(), known_before=True),
        risk=_SHOP.risk(policy) - 1,
        logger_risk=_risk(_SHOP.logger),
        greedy_logger_risk=_risk(_SHOP.greedy_logger),
    )


explore_deployment = Explorer(
    name="explore_deployment",
    compute=_decide,
    plot=DecisionPlot,
    controls=[
        controls.log_size(2000, values=(500, 1000, 2000, 5000, 10_000, 20_000)),
        controls.clip(None),
        controls.variance_penalty(0.0),
        controls.l2_penalty(0.0),
    ],
    presets={
        "No penalty": {},
        "Restrained": _RESTRAINED,
        "More rows, bolder": _RESTRAINED | {"n": 10_000, "l2_penalty": 1e-5},
    },
    frames={
        "variance_penalty": (0, 1),
        "l2_penalty": (0, 1e-5, 1e-3),
        "clip": (10, None),
        "n": (2000, 10_000),
    },
    alt="Left: a learned policy's risk is estimated too low on its training rows, and about right "
    "on held-out rows. Right: the cautious interval for its difference from the logger, with the "
    "verdict.",
    trains=True,
)
