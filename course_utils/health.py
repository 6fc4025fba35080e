"""What a log can and cannot support, judged before any policy is learned from it."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import assumptions, propensities
from ._arrays import as_features, dense
from ._checks import Array
from .edge.pairs import logged_pairs, side_by_side
from .edge.tails import Tails
from .log import BanditLog, check_log

_CERTAIN = 0.01  # so large a share of rows with propensity 1 leaves a gap that a policy can fall in
_THIN = 0.1  # an estimate that rests on a smaller share of the rows is far less sure than it seems
_EVENTS = 100  # with fewer clicks, even their rate is known to no better than a fifth of itself


@dataclass(frozen=True, eq=False)
class Health:
    """A log's vital signs. Print it for the report.

    `effective_sample_size` is that of the uniform policy, which needs every action. For each
    action, `mean_weights` is the mean of [action = a] / p, which should be 1, and
    `mean_weight_intervals` (n_actions, 2) says how far chance could have moved it. Where each
    row has candidates of its own, there is one entry, for a candidate drawn at random.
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
    inverse = 1 / np.maximum(log.propensities * log.n_allowed, propensities.TINY)
    effective_size = float(inverse.sum() ** 2 / (inverse @ inverse))
    means, intervals = propensities.mean_weights(log, log.propensities)
    warnings = [
        *_overlap(log, effective_size, means, intervals),
        *assumptions.doubts(log),
        *propensities.describe_rounding(log, propensities.rounding_error(log)),
        *_wild_cells(log),
        *assumptions.extreme_losses(log),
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
    return tuple(log.names.actions or range(log.n_actions)) if log.same_actions else ("any",)


def _overlap(
    log: BanditLog, effective_size: float, means: Array, intervals: Array
) -> Iterator[str]:
    had_a_choice = log.n_allowed > 1 if log.candidates else True
    names, certain = _action_names(log), np.mean(np.isclose(log.propensities, 1) & had_a_choice)
    if certain >= _CERTAIN:
        yield (
            f"The logger is deterministic on {certain:.0%} of the rows (propensity 1). There the "
            "log cannot show what another action would have done, however large it grows."
        )
    if effective_size < _THIN * len(log):
        yield (
            f"Poor overlap: for a policy that uses all the actions, these {len(log):,} rows are "
            f"worth about {effective_size:,.0f}. Trust only policies close to the logger."
        )
    absent = (means == 0) & (propensities.times_offered(log) > 0 if log.same_actions else False)
    if log.n_action_features:  # like actions speak for one that merely had few chances
        absent &= intervals[:, 1] < 1
    if len(never := np.flatnonzero(absent)):
        shown = ", ".join(str(names[a]) for a in never[:5]) + (", ..." if len(never) > 5 else "")
        yield (
            f"Poor overlap: {len(never):,} of the actions never occur ({shown}), so the log says "
            "nothing about a policy that takes them."
        )


def _wild_cells(log: BanditLog) -> Iterator[str]:
    if log.n_action_features:
        table, ids = side_by_side(log.contexts, logged_pairs(log)), np.arange(len(log))
    else:
        table, ids = log.distinct
    tails, names = Tails(X := as_features(table)), assumptions.source_columns(log)
    cells = []
    for j, median in zip(tails.columns[:3], tails.median, strict=False):
        column = np.ravel(dense(X[:, [j]]))[ids]
        row = abs(column - median).argmax()
        cells.append(
            f"column {names[j]!r} has {column[row]:.10g} in row {row + 1:,}, against a median of "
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
    if (rare := len(log) - counts.max()) < min(_EVENTS, _THIN * len(log)):
        yield (
            f"Little signal: only {rare} row(s) have a loss other than "
            f"{values[counts.argmax()]:g}, and every comparison of policies rests on them."
        )


def _bullets(sentences: Sequence[str]) -> list[str]:
    return [textwrap.fill(s, 96, initial_indent="- ", subsequent_indent="  ") for s in sentences]
