"""POEM (Swaminathan and Joachims, 2015): counterfactual risk minimisation for linear scores."""

import copy
from typing import Any

from .._checks import refuse_unused
from ..log import BanditLog
from ..objectives import Objective, ObjectiveFunction
from ..policies import LinearPolicy, Policy
from .optimizers import Optimizer, train_batch

OWN_OBJECTIVE = "your `objective` replaces the whole estimate. Put it in there, or leave it out"


def train_poem(
    log: BanditLog,
    variance_penalty: float,  # λ1
    l2_penalty: float,  # λ2
    translation: float = 0.0,  # b
    clip: float | None = None,  # M
    *,
    start: Policy | None = None,
    objective: ObjectiveFunction | None = None,
    optimizer: Optimizer = train_batch,
    **options: Any,
) -> Policy:
    """The lecture's POEM: minimise b + mean(u) + λ1·√(Var(u) / n) + λ2·‖w‖²."""
    # π_w(y|x) = exp(w·Φ(x, y)) / Z(x), from w = 0
    policy = copy.copy(start or LinearPolicy(log))
    # b + mean(u) + λ1·√(Var(u) / n), where u = (δ - b)·min(M, π_w(y|x) / p)
    risk = Objective(variance_penalty=variance_penalty, clip=clip, translation=translation)
    if objective:
        refuse_unused(OWN_OBJECTIVE, **vars(risk))
    # Add λ2·‖w‖², and follow the gradient down.
    optimizer(policy, objective or risk, log, l2_penalty, **options)
    return policy
