"""Lesson 12's explorer: CRM learns from all rows so far, and its rule is deployed with a floor."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from course_utils._checks import Array
from course_utils.explorers import controls
from course_utils.explorers._clinic import RULES, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import CRM
from course_utils.log import BanditLog
from course_utils.loop import Loop, close_the_loop
from course_utils.plots.clinic import SEVERITIES
from course_utils.plots.closing_the_loop import RoundsPlot
from course_utils.worlds.clinic import ThresholdRule

_RUNS = 10
_FLOORS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.33)


def _risks(loops: list[Loop]) -> tuple[Array, Array]:
    return np.array([loop.suffered for loop in loops]), np.array([loop.learned for loop in loops])


def _rounds(
    ward: Ward,
    deploy_floor: float,
    rounds: int,
    rows: int,
    variance_penalty: float,
    seed: int = 0,
    deploy: OwnFunction | None = None,
) -> SimpleNamespace:
    """Several runs of the loop. `suffered` and `learned` have a row a run and a column a round."""

    def learn(log: BanditLog) -> ThresholdRule:
        return RULES[CRM(RULES, variance_penalty, translation=1).fit(log).best_index_]

    def runs(deploy: Callable[[Array, int], Array]) -> list[Loop]:
        seeds = range(_RUNS * seed, _RUNS * (seed + 1))
        return [close_the_loop(ward.world, learn, deploy, rounds, rows, each) for each in seeds]

    loops = runs(lambda proba, t: (1 - 3 * deploy_floor) * proba + deploy_floor)
    best = np.argmin(ward.world.expected_losses(SEVERITIES[:, None]), axis=1)
    median = sorted(loops, key=lambda loop: loop.learned[-1])[_RUNS // 2]
    suffered, learned = _risks(loops)
    return SimpleNamespace(
        suffered=suffered,
        learned=learned,
        rules=np.array([*(rule.predict(SEVERITIES) for rule in median.policies), best]),
        best_risk=ward.world.best_risk(),
        own=_risks(runs(deploy)) if deploy else None,
    )


explore_loop = Explorer(
    name="explore_loop",
    compute=_rounds,
    make_world=Ward,
    plot=RoundsPlot,
    rival_plot=RoundsPlot,
    controls=[
        controls.slider("deploy_floor", "exploration floor", _FLOORS, 0.05),
        controls.choice("preference", "first doctor", ("misguided", "sensible", "uniform")),
        controls.slider("rounds", "rounds", (2, 4, 8, 12, 16), 8),
        controls.slider("rows", "rows a round", (50, 100, 250, 500, 1000), 250),
        controls.variance_penalty(2.0, (0.0, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0)),
    ],
    presets={
        "Greedy": {"deploy_floor": 0.0},
        "A small floor": {},
        "Endless trial": {"deploy_floor": 0.33},
    },
    frames={
        "deploy_floor": (0, 0.05, 0.33),
        "preference": ("misguided", "sensible"),
        "variance_penalty": (0, 2),
        "rows": (100, 250),
        "rounds": (8, 12),
    },
    alt="Left: the learned rule's risk and the patients' risk, round by round. With a floor both "
    "fall towards the best possible, and with none they stay flat. Right: the median run's rules, "
    "as strips of treatment by severity, under the best rule.",
    trains=True,
)
