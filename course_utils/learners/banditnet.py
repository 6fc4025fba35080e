"""BanditNet (Joachims, Swaminathan and de Rijke, 2018), with a network written in NumPy."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._checks import refuse_unused
from ..estimators import snips
from ..log import BanditLog
from ..objectives import Objective, ObjectiveFunction
from ..policies import NetworkPolicy, Policy
from .optimizers import Optimizer, train_minibatch
from .poem import OWN_OBJECTIVE
from .selection import search


def train_banditnet(
    log: BanditLog,
    variance_penalty: float,  # λ1
    l2_penalty: float,  # λ2
    translations: Sequence[float],  # the values of b to try
    clip: float | None = None,  # M
    *,
    # SNIPS is the same whatever b is, so it can judge between them.
    judge: Callable[[BanditLog, Policy], float] = lambda log, pi: snips(log, pi).value,
    start: Policy | None = None,
    objective: ObjectiveFunction | None = None,
    optimizer: Optimizer = train_minibatch,
    **options: Any,
) -> Policy:
    """The paper's BanditNet: train on IPS once for each b, and judge on held-out rows."""
    first = start or NetworkPolicy(log)  # π_w(y|x) = exp(DeepNet(x, y | w)) / Z(x)
    if np.ndim(translations) != 1 or len(translations) == 0:
        raise ValueError("translations must list values of b, as in [0.7, 0.9].")
    if objective:
        unused = dict(variance_penalty=variance_penalty, translations=translations, clip=clip)
        refuse_unused(OWN_OBJECTIVE, **unused)

    def train(rows: BanditLog, b: float) -> Policy:
        # SNIPS does not split into minibatches, but b + mean((δ - b)·ρ) does.
        risk = Objective(variance_penalty=variance_penalty, clip=clip, translation=b)
        network = copy.copy(first)
        optimizer(network, objective or risk, rows, l2_penalty, **options)
        return network

    if len(translations) == 1:
        return train(log, translations[0])
    rows, held_out = log.split()
    grid = {"b": list(translations)}
    best, _ = search(lambda b: train(rows, b), grid, lambda pi: judge(held_out, pi))
    best.policy.seen += (held_out.fingerprints,)  # they chose it, so they cannot judge it again
    return best.policy
