"""Estimates of a policy's risk R(π) from a log.

`target` is the policy π: a fitted learner or policy; or its (n, n_actions) probabilities
((n, labels) for independent labels); or (n,) its probabilities of the logged actions; or the name
or number of the one action that it always takes.
`predicted_losses` is a loss model's (n, n_actions) predictions; for label vectors the columns
follow `all_label_vectors`. `level` is the coverage that the normal interval aims at.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ._checks import Array, check_clip, check_number, require
from .edge.targets import full_proba, logged_proba, loss_table
from .log import BanditLog, action_numbers


@dataclass(frozen=True)
class Estimate:
    """An estimated risk, and two checks on the unclipped weights ρ behind it."""

    value: float
    std_error: float
    interval: tuple[float, float]
    mean_weight: float  # near 1 when the logger covers the policy
    effective_sample_size: float  # (Σρ)² / Σρ²
    note: str = ""

    def __str__(self) -> str:
        return (
            f"{self.value:.3f} (standard error {self.std_error:.3f}, mean weight "
            f"{self.mean_weight:.2f}, effective sample size {self.effective_sample_size:.0f})"
            + (f"\n{self.note}" if self.note else "")
        )


def importance_weights(log: BanditLog, target: Any) -> Array:
    """ρ = π(y|x) / p for each row."""
    rho = logged_proba(log, target) / log.propensities
    remedy = "Its weight is too large to square. Check that it is right, or drop the row."
    require(rho < 1e150, log.propensities, "propensities", remedy)
    return rho


def ips(log: BanditLog, target: Any, clip: float | None = None, *, level: float = 0.95) -> Estimate:
    """Inverse propensity scoring: the mean of u = δ·ρ, or of δ·min(M, ρ) with clip=M."""
    check_clip(clip)
    rho = importance_weights(log, target)
    u = log.losses * (rho if clip is None else np.minimum(clip, rho))
    return _estimate(u.mean(), std_error(log, u), rho, log, level)


def clipped_ips(log: BanditLog, target: Any, clip: float, *, level: float = 0.95) -> Estimate:
    """IPS with weights capped at M = clip: less variance, for a bias that the interval ignores."""
    return ips(log, target, clip, level=level)


def smoothed_ips(log: BanditLog, target: Any, smoothing: float, *, level: float = 0.95) -> Estimate:
    """Logarithmic smoothing (Sakhi and others, 2024): the mean of -log(1 - γ·u) / γ, for δ ≤ 0.

    A small term is left as it is, and a heavy one grows only as its logarithm.
    """
    check_number("smoothing", smoothing, 1e-12)
    remedy = "Smoothing needs losses of at most 0: subtract the largest, and add it back after."
    require(log.losses <= 0, log.losses, "losses", remedy)
    rho = importance_weights(log, target)
    u = -np.log1p(-smoothing * log.losses * rho) / smoothing
    return _estimate(u.mean(), std_error(log, u), rho, log, level)


def snips(log: BanditLog, target: Any, *, level: float = 0.95) -> Estimate:
    """Self-normalised IPS: Σδρ / Σρ."""
    rho = importance_weights(log, target)
    if rho.sum() == 0:
        raise ValueError(
            "target: it never takes a logged action, so SNIPS is 0 / 0. "
            "Use a larger log, or a policy closer to the logger."
        )
    share = rho / rho.sum()
    value = share @ log.losses
    # The denominator is random too, so the spread is that of δ around SNIPS, not of δρ.
    errors = log.totals((log.losses - value) * share)
    spread = float(np.linalg.norm(errors)) if len(errors) > 1 else np.inf
    return _estimate(value, spread, rho, log, level)


def direct_method(
    log: BanditLog, target: Any, predicted_losses: Any, *, level: float = 0.95
) -> Estimate:
    """The mean predicted loss under π. The interval does not count the model's own error."""
    modelled, _, rho = _model_terms(log, target, predicted_losses)
    return _estimate(modelled.mean(), std_error(log, modelled), rho, log, level)


def doubly_robust(
    log: BanditLog,
    target: Any,
    predicted_losses: Any,
    *,
    shrinkage: float = np.inf,
    level: float = 0.95,
) -> Estimate:
    """The direct method, plus IPS on the model's errors. Fit the model on other rows.

    A `shrinkage` k (Su and others, 2020) turns ρ into k·ρ / (ρ² + k), which leaves heavy rows to
    the model: less variance, for a bias that the interval ignores.
    """
    if shrinkage != np.inf:
        check_number("shrinkage", shrinkage, 1e-12)
    modelled, errors, rho = _model_terms(log, target, predicted_losses)
    u = modelled + rho / (1 + rho**2 / shrinkage) * errors
    return _estimate(u.mean(), std_error(log, u), rho, log, level)


def _model_terms(log: BanditLog, target: Any, predicted_losses: Any) -> tuple[Array, Array, Array]:
    """For each row: the model's loss under π, its error on the logged action, and ρ."""
    proba = full_proba(log, target)
    predicted = loss_table(log, predicted_losses, proba.shape)
    logged = np.arange(len(log)), action_numbers(log.actions)
    rho = importance_weights(log, proba[logged])
    return (proba * predicted).sum(axis=1), log.losses - predicted[logged], rho


def std_error(log: BanditLog, u: Array) -> float:
    """The standard error of mean(u). With no units, it is u's standard deviation over √n."""
    errors = log.totals(u - u.mean())
    if len(errors) == 1:  # one unit says nothing about the spread
        return np.inf
    return float(errors.std(ddof=1) * np.sqrt(len(errors)) / len(u))


def _estimate(value: float, std_error: float, rho: Array, log: BanditLog, level: float) -> Estimate:
    check_number("level", level, 0.001, 1 - 1e-12)
    margin = NormalDist().inv_cdf((1 + level) / 2) * std_error
    low, high = log.losses.min(), log.losses.max()
    rounding = 1e-9 * max(abs(low), abs(high))
    note, effective_size = "", 0.0
    if rho.any():
        effective_size = 1 / np.sum((rho / rho.sum()) ** 2)
    else:
        note = "The policy never takes a logged action, so the log says nothing about it."
    if not note and not low - rounding <= value <= high + rounding:
        note = f"This lies outside the range of the logged losses, {low:g} to {high:g}."
    interval = float(value - margin), float(value + margin)
    return Estimate(
        float(value), float(std_error), interval, float(rho.mean()), float(effective_size), note
    )
