"""Two ways to minimise objective(π_w) + λ2·‖w - anchor‖², starting from the policy's own w.

`train_batch` and `train_minibatch` leave the result in `policy.w` and return the value after
each iteration or epoch. They report it as they go through `callback(step, value)`.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from .._checks import Array, check_count, check_number
from ..log import BanditLog
from ..objectives import DoublyRobust, Objective, ObjectiveFunction
from ..policies import Policy

Callback: TypeAlias = Callable[[int, float], None]
Optimizer: TypeAlias = Callable[..., list[float]]  # `train_batch` or `train_minibatch`
_DIVERGED = (
    "The objective reached {}. Clip the weights, leave standardize=True, or lower learning_rate; "
    "if the objective is your own, check it for 0 / 0."
)


def train_batch(
    policy: Policy,
    objective: ObjectiveFunction,
    log: BanditLog,
    l2_penalty: float = 0.0,
    *,
    anchor: Array | float = 0.0,
    max_iter: int = 200,
    tol: float = 1e-6,
    callback: Callback | None = None,
    path: list[Array] | None = None,
) -> list[float]:
    """L-BFGS on the whole log, until a step gains less than `tol`. `path` collects each new w."""
    check_number("l2_penalty", l2_penalty, 0)
    check_count("max_iter", max_iter)
    forward, batch = policy.prepare(log)
    history: list[float] = []

    def J(w: Array) -> tuple[float, Array]:
        """objective(π_w) + λ2·‖w - anchor‖², and its gradient by the chain rule."""
        log_prob, pull_back = forward(w, batch)
        value, gradient = objective(log_prob, log.losses, log.propensities)
        step = w - anchor
        return value + l2_penalty * float(step @ step), pull_back(gradient) + 2 * l2_penalty * step

    def record(intermediate_result: OptimizeResult) -> None:
        history.append(float(intermediate_result.fun))
        if callback is not None:
            callback(len(history), history[-1])
        if path is not None:
            path.append(intermediate_result.x.copy())

    options = {"maxiter": max_iter, "ftol": tol, "gtol": 1e-10}
    end = minimize(J, policy.w, method="L-BFGS-B", jac=True, callback=record, options=options)
    if not np.isfinite(end.fun):
        raise ValueError(_DIVERGED.format(end.fun))
    if not history:  # it started at a minimum
        record(end)
    policy.w, policy.seen = end.x, (*policy.seen, log.fingerprints)
    return history


def train_minibatch(
    policy: Policy,
    objective: ObjectiveFunction,
    log: BanditLog,
    l2_penalty: float = 0.0,
    *,
    anchor: Array | float = 0.0,
    epochs: int | None = None,
    batch_size: int = 128,
    learning_rate: float = 0.01,
    random_state: int | None = 0,
    callback: Callback | None = None,
) -> list[float]:
    """Stochastic gradient descent, with Adam's step sizes falling in a line to 0.

    The course's objectives are majorised once an epoch; any other is applied to each minibatch.
    `epochs` defaults to 20, or to as many as make 500 steps.
    """
    check_number("l2_penalty", l2_penalty, 0)
    check_number("learning_rate", learning_rate, 0)
    check_count("batch_size", batch_size)
    forward, batch = policy.prepare(log)
    n_batches = -(-len(log) // batch_size)
    epochs = max(20, 500 // n_batches) if epochs is None else epochs
    check_count("epochs", epochs)
    rng, history = np.random.default_rng(random_state), []
    w, mean, square, t = policy.w.copy(), np.zeros_like(policy.w), np.zeros_like(policy.w), 0
    log_prob, _ = forward(w, batch)
    for epoch in range(1, epochs + 1):
        stand_in = objective
        if isinstance(objective, Objective | DoublyRobust):
            stand_in = objective.majorize(log_prob, log.losses, log.propensities)
        for rows in np.array_split(rng.permutation(len(log)), n_batches):
            log_prob, pull_back = forward(w, batch[rows])
            _, gradient = stand_in(log_prob, log.losses[rows], log.propensities[rows])
            gradient = pull_back(gradient) + 2 * l2_penalty * (w - anchor)
            rate = learning_rate * (1 - t / (epochs * n_batches))
            t += 1
            mean += 0.1 * (gradient - mean)  # Adam (Kingma and Ba, 2015)
            square += 0.001 * (gradient**2 - square)
            w -= rate * np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * mean / (np.sqrt(square) + 1e-10)
        log_prob, _ = forward(w, batch)
        value, _ = objective(log_prob, log.losses, log.propensities)
        history.append(float(value + l2_penalty * np.sum((w - anchor) ** 2)))
        if not np.isfinite(history[-1]):
            raise ValueError(_DIVERGED.format(history[-1]))
        if callback is not None:
            callback(epoch, history[-1])
    policy.w, policy.seen = w, (*policy.seen, log.fingerprints)
    return history
