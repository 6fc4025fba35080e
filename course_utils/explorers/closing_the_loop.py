"""Lesson 12's explorer: CRM learns from all rows so far, and its rule is deployed with a floor."""

from collections.abc import Callable
from types import SimpleNamespace

import numpy as np

from course_utils._checks import Array
from course_utils.explorers import controls
from course_utils.explorers._clinic import RULES, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.loop import _logger
from course_utils.plots.clinic import SEVERITIES
from course_utils.plots.closing_the_loop import RoundsPlot
from course_utils.worlds.clinic import losses_by_band

_Deploy = Callable[[Array, int], Array]
_RUNS = 10
_FLOORS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.33)


def _run(ward: Ward, deploy: _Deploy, rounds: int, rows: int, lambda1: float, seed: int) -> Array:
    """The rules that `close_the_loop` learns with CRM and b = 1, by their places in `RULES`.

    CRM needs only each rule's sums of u and u², so old rows need not be pooled and scored again.
    """
    world, sums, picks = ward.world, np.zeros((2, len(RULES))), []
    for t in range(1, rounds + 1):
        log, n = world.sample(rows, 1000 * seed + t), t * rows
        u = (log.losses - 1) / log.propensities
        sums += RULES.matched_sums(log, np.column_stack([u, u**2])).T
        mean, square = sums / n
        scores = mean + lambda1 * np.sqrt((square - mean**2).clip(0) / (n - 1))
        picks.append(int(np.argmax(scores <= scores.min() + 1e-10 * np.ptp(scores))))
        world = ward.world.with_logger(_logger(RULES[picks[-1]], deploy, t + 1))
    return np.array(picks)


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
    shares = losses_by_band(ward.world) / len(ward.world._population())

    def runs(deploy: _Deploy) -> tuple[Array, Array, Array]:
        seeds = range(_RUNS * seed, _RUNS * (seed + 1))
        picks = np.array([_run(ward, deploy, rounds, rows, variance_penalty, s) for s in seeds])
        suffered = np.full(picks.shape, ward.doctor_risk)
        for (run, i), pick in np.ndenumerate(picks[:, :-1]):  # round i + 1's rule treats the next
            suffered[run, i + 1] = np.vdot(deploy(np.eye(3)[RULES.table[pick]], i + 2), shares)
        return suffered, ward.risks[picks], picks

    suffered, learned, picks = runs(lambda proba, t: (1 - 3 * deploy_floor) * proba + deploy_floor)
    best = np.argmin(ward.world.expected_losses(SEVERITIES[:, None]), axis=1)
    median = picks[np.argsort(learned[:, -1], kind="stable")[_RUNS // 2]]
    return SimpleNamespace(
        suffered=suffered,
        learned=learned,
        rules=np.array([*(RULES[pick].predict(SEVERITIES) for pick in median), best]),
        best_risk=ward.world.best_risk(),
        own=runs(deploy)[:2] if deploy else None,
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
