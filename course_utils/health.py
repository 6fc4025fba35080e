"""What a log can and cannot support, judged before any policy is learned from it."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from . import assumptions
from ._arrays import as_features, dense
from ._checks import Array
from .edge.tails import Tails
from .log import BanditLog, check_log

_FALSE_ALARMS = 0.01  # the level of the test that propensities match the actions


@dataclass(frozen=True, eq=False)
class Health:
    """A log's vital signs. Print it for the report.

    `effective_sample_size` is that of the uniform policy, which needs every action. For each
    action, `mean_weights` is the mean of [action = a] / p, which should be 1, and
    `mean_weight_intervals` (n_actions, 2) says how far chance could have moved it.
    """

    n: int
    n_actions: int
    mean_loss: float
    min_propensity: float
    effective_sample_size: float
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    action_names: tuple[Any, ...] = field(repr=False)
    mean_weights: Array = field(repr=False)
    mean_weight_intervals: Array = field(repr=False)

    def __str__(self) -> str:
        lines = [
            f"rows                   {self.n:,}",
            f"actions                {self.n_actions:,}",
            f"mean loss              {self.mean_loss:.4g}",
            f"smallest propensity    {self.min_propensity:.3g}",
            f"effective sample size  {self.effective_sample_size:,.0f} (for the uniform policy)",
        ]
        if self.notes:
            lines += ["", "How it was read:", *_bullets(self.notes)]
        lines += ["", "Warnings:" if self.warnings else "No warnings.", *_bullets(self.warnings)]
        return "\n".join(lines)


def check_health(log: BanditLog) -> Health:
    """Summarise a log of single actions, and warn of what would mislead an estimate."""
    check_log(log)
    if log.n_labels:
        raise ValueError("log: these checks need single actions. Check an estimate's mean_weight.")
    inverse = 1 / np.maximum(log.propensities, 1e-100)  # the floor keeps its square finite
    effective_size = float(inverse.sum() ** 2 / (inverse @ inverse))
    means, intervals = _mean_weights(log, log.propensities)
    error = assumptions.rounding_error(log)
    warnings = [
        *_overlap(log, effective_size, means),
        *(misfit := list(misfit_propensities(log, error))),
        *assumptions.describe_rounding(log, error),
        *assumptions.following_columns(log, None if misfit else log.propensities + error),
        *_wild_cells(log),
        *assumptions.heavy_tail(log),
        *_little_signal(log),
    ]
    return Health(
        n=len(log),
        n_actions=log.n_actions,
        mean_loss=float(log.losses.mean()),
        min_propensity=float(log.propensities.min()),
        effective_sample_size=effective_size,
        warnings=tuple(warnings),
        notes=tuple(getattr(log, "notes", ())),
        action_names=_action_names(log),
        mean_weights=means,
        mean_weight_intervals=intervals,
    )


def _action_names(log: BanditLog) -> tuple[Any, ...]:
    return tuple(log.names.actions or range(log.n_actions))


def _mean_weights(log: BanditLog, p: Array) -> tuple[Array, Array]:
    """The mean weight of each policy "always a", with intervals that hold for all at once."""
    rho = 1 / np.maximum(p, 1e-100) / len(log)
    mean = np.bincount(log.actions, rho, log.n_actions)
    square = np.bincount(log.actions, rho**2, log.n_actions)
    # A few large weights make the mean skewed, and a normal interval would cry wolf. The gamma
    # interval of Fay and Feuer (1997) allows for one more row with the largest weight.
    tail, extra = _FALSE_ALARMS / (2 * log.n_actions), rho.max()

    def quantile(q: float, mean: Array, variance: Array) -> Array:
        return gammaincinv(mean**2 / variance, q) * variance / mean

    low, seen = np.zeros(log.n_actions), mean > 0
    low[seen] = quantile(tail, mean[seen], square[seen])
    return mean, np.column_stack([low, quantile(1 - tail, mean + extra, square + extra**2)])


def _overlap(log: BanditLog, effective_size: float, means: Array) -> Iterator[str]:
    names, certain = _action_names(log), np.mean(log.propensities > 1 - 1e-6)
    if certain >= 0.01:
        yield (
            f"The logger is deterministic on {certain:.0%} of the rows (propensity 1). There the "
            "log cannot show what another action would have done, however large it grows."
        )
    if effective_size < 0.1 * len(log):
        yield (
            f"Poor overlap: for a policy that uses all the actions, these {len(log):,} rows are "
            f"worth about {effective_size:,.0f}. Trust only policies close to the logger."
        )
    if len(never := np.flatnonzero(means == 0)):
        shown = ", ".join(str(names[a]) for a in never[:5]) + (", ..." if len(never) > 5 else "")
        yield (
            f"Poor overlap: {len(never):,} of the actions never occur ({shown}), so the log says "
            "nothing about a policy that takes them."
        )


def misfit_propensities(log: BanditLog, error: Array, too_rare: bool = True) -> Iterator[str]:
    """A sentence, if an action is more common than chance and a rounding `error` can explain.

    One that is `too_rare` counts as well, unless some contexts may never get it.
    """
    names, p = _action_names(log), log.propensities
    means, _ = _mean_weights(log, p)
    wrong = _mean_weights(log, p + error)[1][:, 0] > 1
    if too_rare:
        wrong |= (means > 0) & (_mean_weights(log, p - error)[1][:, 1] < 1)
    if len(misfit := np.flatnonzero(wrong)) and p.min() <= 1 - 1e-6:
        worst = misfit[np.argsort(-abs(np.log(means[misfit])))][:3]
        shown = ", ".join(f"{means[a]:.2g} for action {names[a]}" for a in worst)
        yield (
            "The propensities do not match the actions' frequencies: the mean of [action = a] / p "
            f"should be 1, but is {shown}. Either they are not the logger's real probabilities, "
            "or rows were filtered out, or some contexts never get some actions."
        )


def _wild_cells(log: BanditLog) -> Iterator[str]:
    table, ids = log.distinct
    tails, names = Tails(X := as_features(table)), assumptions.source_columns(log)
    cells = []
    for j, median in zip(tails.columns[:3], tails.median, strict=False):
        column = np.ravel(dense(X[:, [j]]))[ids]
        row = abs(column - median).argmax()
        cells.append(
            f"column {names[j]} has {column[row]:.10g} in row {row + 1:,}, against a median of "
            f"{median:.3g}"
        )
    if cells:
        more = f"; and so on in {len(tails.columns) - 3:,} more" if len(tails.columns) > 3 else ""
        yield (
            f"Far from the rest: {'; '.join(cells)}{more}. (The log's first row is row 1.) Correct "
            "it if it is a slip or a code for a missing value. If it is real, the learners "
            "compress it by default; for a regressor of your own, take the column's logarithm."
        )


def _little_signal(log: BanditLog) -> Iterator[str]:
    values, counts = np.unique(log.losses, return_counts=True)
    if (rare := len(log) - counts.max()) < min(100, 0.1 * len(log)):
        yield (
            f"Little signal: only {rare} row(s) have a loss other than "
            f"{values[counts.argmax()]:g}, and every comparison of policies rests on them."
        )


def _bullets(sentences: Sequence[str]) -> list[str]:
    return [textwrap.fill(s, 96, initial_indent="- ", subsequent_indent="  ") for s in sentences]
