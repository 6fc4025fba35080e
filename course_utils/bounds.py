"""Upper bounds on the risk that hold for every policy of a finite class H at once.

All need losses in [-1, 0]: clipping can then only raise the estimate, and each term
u = δ·min(M, ρ) lies in [-M, 0]. They hold with probability at least 1 - η over logs.
`estimate` is mean(u) and `variance` is Var(u), with n - 1: numbers, or arrays over policies.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._checks import Array, as_numbers, check_number, require


@dataclass(frozen=True)
class Bound:
    """R(π) ≤ estimate + variance_term + capacity_term."""

    estimate: Any
    variance_term: Any
    capacity_term: float

    @property
    def value(self) -> Any:
        """The bound itself: the sum of the three terms."""
        return self.estimate + self.variance_term + self.capacity_term


def generalization_bound(
    estimate: Any, variance: Any, n: int, *, clip: float, n_policies: float, eta: float = 0.05
) -> Bound:
    """The lecture's bound (Swaminathan and Joachims, ICML 2015, Theorem 1)."""
    check_number("n", n, 16)
    estimate, variance = _checked(estimate, variance, clip, n_policies, eta)
    Q = np.log(10 * n_policies / eta)
    return Bound(estimate, np.sqrt(18 * variance * Q / n), float(15 * clip * Q / (n - 1)))


def bernstein_bound(
    estimate: Any, variance: Any, n: int, *, clip: float, n_policies: float, eta: float = 0.05
) -> Bound:
    """Maurer and Pontil's (2009) empirical Bernstein inequality with a union bound: tighter."""
    check_number("n", n, 2)
    estimate, variance = _checked(estimate, variance, clip, n_policies, eta)
    L = np.log(2 * n_policies / eta)
    return Bound(estimate, np.sqrt(2 * variance * L / n), float(7 * clip * L / (3 * (n - 1))))


def logarithmic_bound(
    terms: Any, *, n_policies: float, eta: float = 0.05, smoothing: float | None = None
) -> Bound:
    """R(π) ≤ mean(-log(1 - γ·u)) / γ + L / (n·γ), with L = log(|H| / η) (Sakhi and others, 2024).

    It takes the terms u ≤ 0 themselves, (n,) or (policies, n), and needs no clip. The smoothing γ
    must be fixed before the log is seen; the default is √(L / n).
    """
    check_number("n_policies", n_policies, 1)
    check_number("eta", eta, 1e-300, 1 - 1e-12)
    u = as_numbers(terms, "terms")
    require(u <= 0, u, "terms", "The bound needs losses of at most 0: shift them first.")
    n, L = u.shape[-1], np.log(n_policies / eta)
    check_number("the number of terms", n, 1)
    gamma = np.sqrt(L / n) if smoothing is None else smoothing
    check_number("smoothing", gamma, 1e-12)
    estimate, smoothed = u.mean(axis=-1), -np.log1p(-gamma * u).mean(axis=-1) / gamma
    return Bound(estimate, smoothed - estimate, float(L / (n * gamma)))


def _checked(
    estimate: Any, variance: Any, clip: float, n_policies: float, eta: float
) -> tuple[Array, Array]:
    check_number("clip", clip, 1e-12)
    check_number("n_policies", n_policies, 1)
    check_number("eta", eta, 1e-300, 1)
    means, variances = as_numbers(estimate, "estimate"), as_numbers(variance, "variance")
    remedy = "The bound needs losses in [-1, 0]: rescale and shift them first."
    require((means <= 1e-9) & (means >= -clip - 1e-9), means, "estimate", remedy)
    require(variances >= 0, variances, "variance", "Give the sample variance of the terms.")
    return np.asarray(estimate)[()], np.asarray(variance)[()]  # [()] keeps a number a number
