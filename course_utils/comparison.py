"""Is a policy better than the logger? Estimates from held-out rows, and a cautious verdict."""

import copy
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import assumptions
from ._arrays import z_score
from ._checks import Array, check_number
from .edge.targets import full_proba
from .estimators import Estimate, doubly_robust, importance_weights, ips, snips
from .health import misfit_propensities
from .learners import cross_fit
from .log import BanditLog, check_log

_DRAWS = 4000


@dataclass(frozen=True)
class Comparison:
    """Estimates of R(π), and the cautious `interval` for R(π) - R(π0) that gives the verdict.

    `doubts` are the assumptions that the log contradicts. With any, there is no interval: it runs
    from -inf to inf. `notes` say what the interval allowed for, and `loss_range` what it assumed.
    """

    logger_risk: float
    ips: Estimate
    snips: Estimate
    doubly_robust: Estimate
    interval: tuple[float, float]
    level: float
    loss_range: tuple[float, float] | None = None
    doubts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Literal["better", "worse", "this log cannot tell"]:
        low, high = self.interval
        if low > high:
            return "this log cannot tell"
        return "better" if high < 0 else "worse" if low > 0 else "this log cannot tell"

    def __str__(self) -> str:
        rows = {"IPS": self.ips, "SNIPS": self.snips, "doubly robust": self.doubly_robust}
        low, high = self.interval
        lines = [f"{'':14}{'risk':>10}  standard error", f"{'logger':14}{self.logger_risk:10.4f}"]
        lines += [f"{name:14}{e.value:10.4f}  {e.std_error:.4f}" for name, e in rows.items()]
        lines += [
            f"mean weight {self.ips.mean_weight:.2f}, "
            f"effective sample size {self.ips.effective_sample_size:,.0f}",
        ]
        if not self.doubts:
            kind = f"cautious {100 * self.level:g}% interval"
            lines.append(f"policy - logger: {low:+.4f} to {high:+.4f} ({kind})")
        if self.loss_range:
            lines.append("assuming that every loss lies from {:g} to {:g}".format(*self.loss_range))
        remarks = [f"Why: {doubt}" for doubt in self.doubts] + [f"Note: {n}" for n in self.notes]
        remarks += sorted({f"An estimate: {e.note}" for e in rows.values() if e.note})
        lines += [f"verdict: {self.verdict}", *(textwrap.fill(each, 96) for each in remarks)]
        return "\n".join(lines)


def compare_with_logger(
    log: BanditLog,
    target: Any,
    *,
    level: float = 0.95,
    loss_range: tuple[float, float] | None = None,
    floor: float | None = None,
    regressor: Any = None,
    random_state: int | None = 0,
    exact_propensities: bool = False,
    known_before: Sequence[str | int] | bool = False,
) -> Comparison:
    """Compare a policy with the logger, on rows that played no part in choosing the policy.

    Args:
        log: the held-out rows, with single actions.
        target: a fitted learner or policy, or its (n, n_actions) probabilities.
        level: a policy no better than the logger is called better at most (1 - level) / 2 of
            the time, and likewise for worse.
        loss_range: the least and greatest possible loss (default: those in the log).
        floor: the least probability that the logger gives any action in any context, if known.
            It rules out unseen huge weights, which can narrow the interval a great deal.
        regressor: the loss model of the doubly robust estimate (default: ridge regression).
        exact_propensities: they look rounded but are not, so make no allowance for that.
        known_before: the columns, by name or number, that you are sure were known before the
            action, or True for all. The others are tested for giving away the action or outcome.
    """
    check_log(log)
    if log.n_labels or len(log) < 2:
        raise ValueError("log: give two or more rows of single actions, or use ips and snips.")
    least, greatest = _check_range(log, loss_range)
    log, error, notes = _unround(log, exact_propensities)
    if floor is not None:
        check_number("floor", floor, 0, (log.propensities + error).min() * (1 + 1e-9))
    elif np.allclose(log.propensities * log.n_actions, 1, rtol=1e-3):
        floor = log.propensities.min()  # a uniform logger

    rng = np.random.default_rng(random_state)
    proba = full_proba(log, target)
    if proba.shape[1] > log.n_actions:
        raise ValueError(f"log: the policy has {proba.shape[1]} actions. Give the log n_actions.")
    predicted = np.clip(cross_fit(log, regressor, rng, folds=2), least, greatest)
    estimates = (
        ips(log, proba, level=level),
        snips(log, proba, level=level),
        doubly_robust(log, proba, predicted, level=level),
    )

    # A smaller weight can only widen the interval, so take the least that each could be.
    rho = importance_weights(log, proba) / (1 + error / log.propensities)
    doubts = list(_doubts(log, rho, error, floor, known_before))
    if loss_range is None:
        doubts += assumptions.heavy_tail(log, [rho > 1, rho <= 1])
    # An excess that is too small to prove a fault is also too small to trust.
    if not doubts and z_score(np.append(rho, 0) - 1) > 1.5:
        notes.append("The weights average over 1. The interval takes no credit for the excess.")
        rho = rho / rho.mean()

    # Each row gives a term whose mean is R(π) - R(π0). Translated by the greatest loss, the term
    # (ρ - 1)(δ - b) is at most the span of the losses however large ρ is: so no unseen row can
    # hide much harm. Translated by the least loss, no unseen row can hide much benefit.
    span, tail = greatest - least, (1 - level) / 2
    harm = [((rho - 1) * (log.losses - greatest), span)]
    benefit = [((1 - rho) * (log.losses - least), span)]
    if floor and (robust := _robust_terms(log, proba, predicted, error)):
        # ρ ≤ 1 / floor, so the steadier doubly robust terms are bounded as well.
        harm.append((robust[1], span / floor))
        benefit.append((-robust[0], span / floor))
    low, high = -_upper_limit(benefit, tail, rng), _upper_limit(harm, tail, rng)
    if span == 0:
        doubts.append("Every loss is the same, so we cannot say how different they might be.")
    elif low > high and not doubts:
        doubts.append("The two limits cross, as they seldom do if the propensities are true.")
    interval = (-np.inf, np.inf) if doubts else (low, high)
    assumed = (least, greatest), tuple(doubts), tuple(notes)
    return Comparison(float(log.losses.mean()), *estimates, interval, level, *assumed)


def _check_range(log: BanditLog, loss_range: tuple[float, float] | None) -> tuple[float, float]:
    logged = float(log.losses.min()), float(log.losses.max())
    least, greatest = logged if loss_range is None else map(float, loss_range)
    if not -np.inf < least <= logged[0] <= logged[1] <= greatest < np.inf:
        raise ValueError(
            f"loss_range is {loss_range}. Give two finite numbers that take in the logged losses, "
            f"{logged[0]:g} to {logged[1]:g}. A reward of 5 is a loss of -5."
        )
    return least, greatest


def _unround(log: BanditLog, exact: bool) -> tuple[BanditLog, Array, list[str]]:
    """The log, how far each of its propensities may be from the truth, and what to say of that."""
    p, uniform = log.propensities, 1 / log.n_actions
    error = np.zeros(len(p)) if exact else assumptions.rounding_error(log)
    if error.any() and np.ptp(p) == 0 and abs(p[0] - uniform) <= error[0] * (1 + 1e-6):
        log = copy.copy(log)  # here we know what was rounded
        log.propensities = np.full(len(p), uniform)
        return log, 0 * error, [f"The propensities look rounded: read as 1/{log.n_actions}."]
    allowed = "The verdict allows for it. If they are exact, give `exact_propensities=True`."
    return log, error, [f"{words} {allowed}" for words in assumptions.describe_rounding(log, error)]


def _doubts(
    log: BanditLog,
    rho: Array,
    error: Array,
    floor: float | None,
    known_before: Sequence[str | int] | bool,
) -> Iterator[str]:
    """What the log has against its own propensities and columns."""
    # Too little weight only widens the interval, unless a floor has promised that none is missing.
    found = list(misfit_propensities(log, error, too_rare=bool(floor)))
    if known_before is not True:
        known = [known_before] if isinstance(known_before, str) else known_before or ()
        p = None if found else log.propensities + error
        found += assumptions.following_columns(log, p, known)
    if not found and assumptions.too_heavy(rho):
        yield (
            f"The weights average {rho.mean():.3g}, and true propensities would give at most 1. "
            "Either they are wrong, or the policy was trained on these rows, or it sees a column "
            "that was filled in after the action."
        )
    yield from found


def _robust_terms(
    log: BanditLog, proba: Array, predicted: Array, error: Array
) -> tuple[Array, Array] | None:
    """The least and the most that each doubly robust term could be, or None if they are suspect."""
    rho, modelled = importance_weights(log, proba), (proba * predicted).sum(axis=1)
    logged, mean = predicted[np.arange(len(log)), log.actions], log.losses.mean()
    # The weights should reproduce the model's own answer, unless the model has seen the future.
    if abs(z_score(modelled - mean - rho * (logged - mean))) > 2.5:
        return None
    terms = modelled + rho * (log.losses - logged) - log.losses
    slack = rho * error / (log.propensities - error) * abs(log.losses - logged)
    return terms - slack, terms + slack


def _upper_limit(
    options: list[tuple[Array, float]], tail: float, rng: np.random.Generator
) -> float:
    """A limit on the mean of some terms, given the largest value that one could have.

    Gaffke's (2005) bound: add one imaginary row with that value, reweight all the rows at random,
    and take a high quantile of the mean. For 0/1 terms it is the Clopper-Pearson limit.
    """
    n = len(options[0][0])
    # Choose among the options by their likely margin, not by which gives the welcome answer.
    terms, largest = min(options, key=lambda option: option[0].std() * n**0.5 + option[1])
    # Rows with nearly equal terms share one weight, so the cost does not grow with n.
    bins = np.round(20 * np.arcsinh((terms - np.median(terms)) / (terms.std() or 1)))
    _, group, counts = np.unique(bins, return_inverse=True, return_counts=True)
    values = np.append(np.bincount(group, terms) / counts, largest)
    weights = rng.dirichlet(np.append(counts, 1), _DRAWS)
    return float(np.quantile(weights @ values, 1 - tail, method="higher"))
