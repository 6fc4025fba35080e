"""Log, learn, deploy and log again, in a simulated world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._checks import Array, check_count, check_number
from .log import BanditLog
from .worlds import World


@dataclass(frozen=True)
class Loop:
    """One run. Each field but `log` has an entry for each round."""

    suffered: Array  # the true risk of the logger that treated that round's cases
    learned: Array  # the true risk of the policy learned by the end of it
    policies: list[Any]
    log: BanditLog  # of every round


def close_the_loop(
    world: World,
    learn: Callable[[BanditLog], Any],
    deploy: Callable[[Array, int], Array],
    rounds: int,
    rows: int,
    random_state: int = 0,
) -> Loop:
    """The world's own logger treats round 1. After each round, `learn` is given all rows so far.

    It returns a new policy with `predict_proba`, and `deploy(proba, t)` turns that policy's
    probabilities into those of the logger of round t.
    """
    check_count("rounds", rounds)
    check_number("rounds", rounds, 1, 1000)  # or two runs would share a round's seed
    logs, suffered, policies = [], [], []
    for t in range(1, rounds + 1):
        logs.append(world.sample(rows, 1000 * random_state + t))
        suffered.append(world.risk(world.logger))
        policies.append(policy := learn(pooled(logs)))
        world = world.with_logger(_logger(policy, deploy, t + 1))
    learned = [world.risk(policy) for policy in policies]
    return Loop(np.array(suffered), np.array(learned), policies, pooled(logs))


def pooled(logs: list[BanditLog]) -> BanditLog:
    """One log of all the rows. Each keeps the propensity of the logger that wrote it."""
    fields = "contexts", "actions", "losses", "propensities"
    X, y, losses, p = (np.concatenate([getattr(log, name) for log in logs]) for name in fields)
    return BanditLog(X, y, losses, p, logs[0].n_actions)


def _logger(policy: Any, deploy: Callable[[Array, int], Array], t: int) -> Callable[[Array], Array]:
    return lambda contexts: deploy(policy.predict_proba(contexts), t)
