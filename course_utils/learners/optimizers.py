"""Two ways to minimise objective(π_w) + λ2·‖w - anchor‖², starting from the policy's own w.

`train_batch` and `train_minibatch` leave the result in `policy.w` and return the value after
each iteration or epoch. They report it as they go through `callback(step, value)`.
Given a `table` of every action's loss, they call objective(every action's log π, table).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from .._checks import Array, check_count, check_number
from ..log import BanditLog
from ..objectives import DoublyRobust, Objective
from ..policies.base import Policy, PullBack
from ..policies.every_action import forward_every_action

Callback: TypeAlias = Callable[[int, float], None]


def train_batch(
    policy: Policy,
    objective: Callable[..., tuple[float, Array]],
    log: BanditLog,
    l2_penalty: float = 0.0,
    *,
    anchor: Array | float = 0.0,
    max_iter: int = 200,
    tol: float = 1e-6,
    callback: Callback | None = None,
    path: list[Array] | None = None,
    table: Array | None = None,
) -> list[float]:
    """L-BFGS on the whole log, until a step gains less than `tol`. `path` collects each new w."""
    check_number("l2_penalty", l2_penalty, 0)
    check_count("max_iter", max_iter)
    forward, feedback = _inputs(policy, log, table)
    args = forward, policy.batch(log), objective, feedback, l2_penalty, anchor
    policy.w, history = lbfgs(penalized, policy.w, max_iter, tol, callback, args, path)
    return history


def _inputs(policy: Policy, log: BanditLog, table: Array | None) -> tuple[Any, tuple[Array, ...]]:
    """The function that gives an objective its log π, and the objective's other arguments."""
    if table is None:
        return policy.forward, (log.losses, log.propensities)
    return partial(forward_every_action, policy), (table,)


def penalized(
    w: Array,
    forward: Callable[[Array, Any], tuple[Array, PullBack]],
    batch: Any,
    objective: Callable[..., tuple[float, Array]],
    feedback: tuple[Array, ...],
    l2_penalty: float,
    anchor: Array | float,
) -> tuple[float, Array]:
    """J(w) = objective(π_w) + λ2·‖w - anchor‖², and its gradient by the chain rule."""
    log_prob, pull_back = forward(w, batch)
    value, gradient = objective(log_prob, *feedback)
    step = w - anchor
    return value + l2_penalty * float(step @ step), pull_back(gradient) + 2 * l2_penalty * step


def lbfgs(
    value_and_gradient: Callable[..., tuple[float, Array]],
    w: Array,
    max_iter: int,
    tol: float = 1e-6,
    callback: Callback | None = None,
    args: tuple[Any, ...] = (),
    path: list[Array] | None = None,
) -> tuple[Array, list[float]]:
    """SciPy's L-BFGS from `w`: the w that it ends at, and the value after each iteration."""
    history, options = History(callback), {"maxiter": max_iter, "ftol": tol, "gtol": 1e-10}

    def record(intermediate_result: OptimizeResult) -> None:
        history.add(intermediate_result.fun)
        if path is not None:
            path.append(intermediate_result.x.copy())

    end = minimize(value_and_gradient, w, args, "L-BFGS-B", True, callback=record, options=options)
    if not history.values or not np.isfinite(end.fun):
        history.add(end.fun)
    return end.x, history.values


def train_minibatch(
    policy: Policy,
    objective: Callable[..., tuple[float, Array]],
    log: BanditLog,
    l2_penalty: float = 0.0,
    *,
    anchor: Array | float = 0.0,
    epochs: int | None = None,
    batch_size: int = 128,
    learning_rate: float = 0.01,
    random_state: int | None = 0,
    callback: Callback | None = None,
    table: Array | None = None,
) -> list[float]:
    """Stochastic gradient descent, with Adam's step sizes falling in a line to 0.

    The course's objectives are majorised once an epoch; any other is applied to each minibatch.
    `epochs` defaults to 20, or to as many as make 500 steps.
    """
    check_number("l2_penalty", l2_penalty, 0)
    check_number("learning_rate", learning_rate, 0)
    check_count("batch_size", batch_size)
    n_batches = -(-len(log) // batch_size)
    epochs = max(20, 500 // n_batches) if epochs is None else epochs
    check_count("epochs", epochs)
    rng, history = np.random.default_rng(random_state), History(callback)
    batch, (forward, feedback) = policy.batch(log), _inputs(policy, log, table)
    w, mean, square, t = policy.w.copy(), np.zeros_like(policy.w), np.zeros_like(policy.w), 0
    log_prob, _ = forward(w, batch)
    for _ in range(epochs):
        stand_in = objective
        if isinstance(objective, Objective | DoublyRobust):
            stand_in = objective.majorize(log_prob, *feedback)
        for rows in np.array_split(rng.permutation(len(log)), n_batches):
            log_prob, pull_back = forward(w, batch[rows])
            _, gradient = stand_in(log_prob, *(column[rows] for column in feedback))
            gradient = pull_back(gradient) + 2 * l2_penalty * (w - anchor)
            rate = learning_rate * (1 - t / (epochs * n_batches))
            t += 1
            mean += 0.1 * (gradient - mean)  # Adam (Kingma and Ba, 2015)
            square += 0.001 * (gradient**2 - square)
            w -= rate * np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * mean / (np.sqrt(square) + 1e-10)
        log_prob, _ = forward(w, batch)
        history.add(objective(log_prob, *feedback)[0] + l2_penalty * np.sum((w - anchor) ** 2))
    policy.w = w
    return history.values


@dataclass
class History:
    """The objective after each step, put back into the units of the losses as logged."""

    callback: Callback | None
    unit: float = 1.0
    translation: float = 0.0
    values: list[float] = field(default_factory=list)

    def __call__(self, step: int, value: float) -> None:
        self.add(value)

    def add(self, value: float) -> None:
        if not np.isfinite(value):
            raise ValueError(
                f"The objective reached {value}. Clip the weights, leave standardize=True, "
                "or lower learning_rate; if the objective is your own, check it for 0 / 0."
            )
        self.values.append(float(value * self.unit + self.translation))
        if self.callback is not None:
            self.callback(len(self.values), self.values[-1])
