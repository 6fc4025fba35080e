"""Is a policy better than the logger? Estimates from held-out rows, and a cautious verdict."""

import copy
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import assumptions, propensities
from ._checks import Array, check_number
from .edge.targets import packed_proba
from .estimators import Estimate, doubly_robust, importance_weights, ips, snips
from .intervals import Difference, latest_rows
from .learners import cross_fit
from .log import BanditLog, check_log

_FEWEST_UNITS = 6  # five fair coins all show heads more often than 2.5% of the time


@dataclass(frozen=True)
class Comparison:
    """Estimates of R(π), and the cautious `interval` for R(π) - R(π0) that gives the verdict.

    If another policy took the logger's place as π0, `baseline` is its doubly robust estimate.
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
    baseline: Estimate | None = None

    @property
    def verdict(self) -> Literal["better", "worse", "this log cannot tell"]:
        low, high = self.interval
        return "better" if high < 0 else "worse" if low > 0 else "this log cannot tell"

    @property
    def difference(self) -> float:
        """The doubly robust estimate of R(π) - R(π0)."""
        other = self.baseline.value if self.baseline else self.logger_risk
        return self.doubly_robust.value - other

    def __str__(self) -> str:
        rows = {"IPS": self.ips, "SNIPS": self.snips, "doubly robust": self.doubly_robust}
        (low, high), other = self.interval, "baseline" if self.baseline else "logger"
        risk = self.doubly_robust.value - self.difference
        lines = [f"{'':14}{'risk':>10}  standard error", f"{other:14}{risk:10.4f}"]
        lines += [f"{name:14}{e.value:10.4f}  {e.std_error:.4f}" for name, e in rows.items()]
        lines += [
            f"mean weight {self.ips.mean_weight:.2f}, "
            f"effective sample size {self.ips.effective_sample_size:,.0f}",
        ]
        if not self.doubts:
            kind = f"cautious {100 * self.level:g}% interval"
            lines.append(f"policy - {other}: {low:+.4f} to {high:+.4f} ({kind})")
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
    baseline: Any = None,
    level: float = 0.95,
    loss_range: tuple[float, float] | None = None,
    floor: float | None = None,
    regressor: Any = None,
    random_state: int | None = 0,
    exact_propensities: bool = False,
    known_before: Sequence[str | int] | bool = False,
) -> Comparison:
    """Compare a policy with the logger, on the rows that played no part in choosing the policy.

    Rows that a fitted policy has seen are left out. If the log has times, so are the rows from
    before the logger, or the difference, last changed.

    Args:
        log: the held-out rows, with single actions.
        target: a fitted learner or policy, its (n, n_actions) probabilities, or an action's name.
        baseline: another such policy, to compare with in place of the logger.
        level: a policy no better than the logger is called better at most (1 - level) / 2 of
            the time, and likewise for worse.
        loss_range: the least and greatest possible loss (default: those in the log).
        floor: the least probability that the logger gives any action in any context, if known.
            It rules out unseen huge weights, which can narrow the interval a great deal. An A/B
            test needs none: its propensities show the whole logger.
        regressor: the loss model of the doubly robust estimate (default: ridge regression).
        exact_propensities: they look rounded but are not, so make no allowance for that.
        known_before: the columns, by name or number, that you are sure were known before the
            action, or True for all. The others are tested for giving away the action or outcome.
    """
    check_log(log)
    if log.n_labels or log.n_units == 1:
        raise ValueError(
            "log: give two or more rows of single actions, from two or more units if it has units. "
            "Otherwise use ips and snips."
        )
    check_number("level", level, 0.001, 1 - 1e-12)
    least, greatest = _check_range(log, loss_range)
    policies = [target] if baseline is None else [target, baseline]
    given, log, tables = log, log.packed(), [packed_proba(log, policy) for policy in policies]
    if (width := max(table.shape[1] for table in tables)) > log.n_actions:
        raise ValueError(f"log: the policy has {width} actions. Give the log n_actions.")
    D, logger = (tables[0], 1) if baseline is None else (tables[0] - tables[1], 0)
    error = propensities.rounding_error(log) * (not exact_propensities)
    if floor is not None:
        check_number("floor", floor, 0, (log.propensities + error).min() * (1 + 1e-9))
    floor = floor or propensities.even_floor(log)

    rows, doubts, notes = _rows_to_judge(log, policies, D, logger)
    notes += propensities.describe_rounding(log, error)
    log, error, tables = log[rows], error[rows], [table[rows] for table in tables]
    shares = propensities.fixed_shares(log, error)
    # Too little weight only widens the interval, unless a floor promises that none is missing.
    too_rare = shares is not None or bool(floor)
    doubts += assumptions.doubts(given, _names(known_before), exact_propensities, too_rare)
    if shares is not None:  # the actions' counts settle whatever the rounding left open
        log, error = copy.copy(log), 0 * error
        log.propensities = shares[log.actions]
    rho = [importance_weights(log, table) / (1 + error / log.propensities) for table in tables]
    if loss_range is None:
        doubts += assumptions.loss_doubts(given, log, [rho[0] > 1, rho[0] <= 1])
    heaviest = max(rho, key=np.mean)
    if not doubts and propensities.excess_weight(log, heaviest) > 0:
        doubts.append(
            f"The weights average {heaviest.mean():.3g}, and true propensities would give at most "
            "1. Either they are wrong, or the policy was trained on these rows, or it sees a "
            "column that was filled in after the action."
        )

    rng = np.random.default_rng(random_state)
    predicted = np.clip(cross_fit(log, regressor, rng, folds=2), least, greatest)
    floors = (floor or None) if shares is None else shares
    difference = Difference(log, D[rows], logger, error, (least, greatest), floors, predicted)
    low, high = difference.interval(level, rng)
    if log.grouped and log.n_units < _FEWEST_UNITS:
        doubts.append(f"Under {_FEWEST_UNITS} units could all agree by chance. Log more units.")
    elif least == greatest:
        doubts.append("Every loss is the same, so none shows how they differ. Log more rows.")
    elif low > high and not doubts:
        doubts.append("The two limits cross, as they seldom do if the propensities are true.")
    elif log.times is not None and ((now := difference.lately()) >= 0 > high or now <= 0 < low):
        # A change too small to prove can still be enough to overturn the verdict.
        low, high = min(low, now), max(high, now)
        notes.append("The latest quarter of the rows disagrees, so the interval is wider.")
    robust = [doubly_robust(log, table, predicted, level=level) for table in tables]
    return Comparison(
        logger_risk=float(log.losses.mean()),
        ips=ips(log, tables[0], level=level),
        snips=snips(log, tables[0], level=level) if rho[0].any() else ips(log, tables[0]),
        doubly_robust=robust[0],
        interval=(-np.inf, np.inf) if doubts else (low, high),
        level=level,
        loss_range=(least, greatest),
        doubts=tuple(doubts),
        notes=tuple(notes),
        baseline=None if baseline is None else robust[1],
    )


def _rows_to_judge(
    log: BanditLog, policies: list[Any], D: Array, logger: int
) -> tuple[Array, list[str], list[str]]:
    """The rows that are both unseen and recent, with the doubts and the notes that go with them."""
    seen = np.any([log.seen_by(policy) for policy in policies], axis=0)
    notes: list[str] = []
    if len(np.unique(log.groups[~seen])) < 2:
        doubt = (
            "The policy has learned from these rows, or from their units, so they cannot judge it. "
            "Fit it on one part of log.split(), and judge it on the other."
        )
        return np.arange(len(log)), [doubt], notes
    if seen.any():
        notes.append(f"{seen.sum():,} rows were left out: the policy has seen them or their units.")
    log = log[rows := np.flatnonzero(~seen)]
    weights = D[rows, log.actions] / log.propensities - logger
    sharpness = np.log(log.propensities * (log.n_allowed if log.candidates else 1))
    series = [weights * (log.losses - log.losses.mean()), logger * sharpness]
    latest = latest_rows(log, series)
    if log.times is not None and not latest.all():
        start = log.times[latest].min()
        since = (
            f"{start:.15g}" if isinstance(start, float) else np.datetime_as_string(start, "auto")
        )
        notes.append(
            f"The logger or the difference has changed over time, so only the {latest.sum():,} "
            f"rows from {since} on were used."
        )
    return rows[latest], [], notes


def _names(known_before: Sequence[str | int] | bool) -> tuple[str, ...] | None:
    if isinstance(known_before, bool):
        return None if known_before else ()
    return tuple(map(str, [known_before] if isinstance(known_before, str) else known_before))


def _check_range(log: BanditLog, loss_range: tuple[float, float] | None) -> tuple[float, float]:
    logged = float(log.losses.min()) + 0, float(log.losses.max()) + 0  # -0 + 0 prints as 0
    least, greatest = logged if loss_range is None else map(float, loss_range)
    if not -np.inf < least <= logged[0] <= logged[1] <= greatest < np.inf:
        raise ValueError(
            f"loss_range is {loss_range}. Give two finite numbers that take in the logged losses, "
            f"{logged[0]:g} to {logged[1]:g}. A reward of 5 is a loss of -5."
        )
    return least, greatest
