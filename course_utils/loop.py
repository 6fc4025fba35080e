"""Log, learn, deploy and log again, in a simulated world."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from ._candidates import Candidates
from ._checks import Array, check_count, check_number
from ._names import Names, places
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
    """One log of all the rows, matched by name. Each keeps the propensity of its own logger."""
    if len({(log.n_labels, log.n_labels and log.names.actions) for log in logs}) != 1:
        raise ValueError("logs: give one or more, all with single actions or the same labels.")
    names = reduce(Names.union, [log.names for log in logs])
    X = [names.columns(log.contexts, log.names) for log in logs]
    y = [log.actions for log in logs]
    if names.actions and not logs[0].n_labels:
        y = [places(log.names.actions or (), names.actions)[log.actions] for log in logs]
    count = len(names.actions or ()) or max(log.n_actions for log in logs)
    fields = {name: _joined(logs, name) for name in ("losses", "propensities", "units", "times")}
    if any(log.candidates for log in logs):
        fields |= _offers(logs, names, count)
    result = BanditLog(_stacked(X), np.concatenate(y), n_actions=count, **fields)
    result.names, result.fingerprints = names, _joined(logs, "fingerprints")
    labels = [log.candidates and log.candidates.labels for log in logs]
    if all(each is not None for each in labels):
        result.candidates = replace(result.candidates, labels=np.concatenate(labels))
    result.wholes = tuple(dict.fromkeys(whole for log in logs for whole in log.wholes or (log,)))
    return result


def _offers(logs: list[BanditLog], names: Names, count: int) -> dict[str, Any]:
    """`allowed` and `action_features` for the rows of all these logs."""
    if len({bool(log.n_action_features) for log in logs}) > 1:
        raise ValueError("logs: only some have action_features. Give them to all, or to none.")
    masks, features = [], []
    for log in logs:
        offers = log.candidates or Candidates.of(np.ones(log.n_actions), None, len(log))
        y = offers.actions
        y = places(log.names.actions or (), names.actions)[y] if names.actions else y
        masks.append(sparse.csr_array((np.ones(len(y)), (offers.rows, y)), (len(log), count)))
        if names.of_actions and log.names.of_actions:
            features.append(names.of_actions.columns(offers.pair_features, log.names.of_actions))
    return {"allowed": sparse.vstack(masks), "action_features": _stacked(features)}


def _stacked(parts: list[Any]) -> Any:
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(parts)
    return np.concatenate(parts) if parts else None


def _joined(logs: list[BanditLog], field: str) -> Any:
    parts = [getattr(log, field) for log in logs]
    if len({None if part is None else part.dtype.kind == "M" for part in parts}) > 1:
        raise ValueError(f"logs: their {field} do not match. Give all the same kind, or none.")
    return None if parts[0] is None else np.concatenate(parts)


def _logger(policy: Any, deploy: Callable[[Array, int], Array], t: int) -> Callable[[Array], Array]:
    return lambda contexts: deploy(policy.predict_proba(contexts), t)
