"""The cautious interval for the difference between two policies' risks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ._arrays import z_score
from ._checks import Array
from .estimators import std_error
from .log import BanditLog
from .propensities import TINY, drawn_together

_DRAWS = 4000  # random reweightings: enough to fix a limit to 2% of its margin
_EXCESS = 1.5  # standard errors by which weights may average over 1 before they are scaled down
_SUSPECT = 2.5  # standard errors by which a loss model may disagree with the weights
_CHANGE = 3.9  # standard errors that one of 19 cuts passes by chance in about one log in 1,000
_PERIODS = 20  # a log is cut into this many stretches of time


@dataclass(frozen=True)
class Difference:
    """R(π) - R(baseline), as terms whose mean estimates it.

    `D` is π(a|x) less the baseline's probability, with shape (n, actions). If the baseline is the
    logger, `D` is π alone, and `logger` is 1: its risk is the mean of the logged losses.
    """

    log: BanditLog
    D: Array
    logger: int
    error: Array  # how far each propensity may have been rounded
    loss_range: tuple[float, float]
    floor: Array | float | None  # the least propensity of each action, if that is known
    predicted: Array  # δ̂(x, a)

    def interval(self, level: float, rng: np.random.Generator) -> tuple[float, float]:
        (least, greatest), tail = self.loss_range, (1 - level) / 2
        negated = self.log.with_losses(-self.log.losses)
        mirror = replace(
            self, log=negated, loss_range=(-greatest, -least), predicted=-self.predicted
        )
        return -mirror._upper(tail, rng), self._upper(tail, rng)

    def lately(self) -> float:
        """The doubly robust estimate from the latest quarter of the rows."""
        times = np.asarray(self.log.times)
        latest = times >= np.sort(times)[3 * len(times) // 4]
        return float(self._robust(self.predicted, 1.0)[0][latest].mean())

    def _upper(self, tail: float, rng: np.random.Generator) -> float:
        options, n = [self._translated()], len(self.log)
        if self.floor is not None:  # no weight can be huge, so steadier terms are bounded as well
            options.append(self._robust(np.full(self.D.shape, self.log.losses.mean()), self.floor))
            if not self._model_is_suspect():
                options.append(self._robust(self.predicted, self.floor))
        # Choose by the likely margin, and not by which gives the welcome answer.
        terms, largest = min(options, key=lambda each: n * std_error(self.log, each[0]) + each[1])
        return upper_limit(self.log, terms, largest, tail, rng)

    def _translated(self) -> tuple[Array, float]:
        """IPS terms, and the largest that one could be, however small a propensity is.

        Actions that π takes more often are translated by the greatest loss, and those that it
        takes less often by the least. Then a row that the log missed could only have helped.
        """
        log, (least, greatest) = self.log, self.loss_range
        terms = -self.logger * log.losses
        for sign, b in (1, greatest), (-1, least):
            moved = np.maximum(sign * self.D, 0)
            total, rho = moved.sum(axis=1), self._logged(moved) / (log.propensities + self.error)
            # An excess that is too small to prove a fault is also too small to take credit for.
            if z_score(np.append(log.totals(rho - total), -1)) > _EXCESS:
                rho *= total.mean() / rho.mean()
            terms = terms + sign * (total * b + rho * (log.losses - b))
        return terms, greatest - least

    def _robust(self, predicted: Array, floor: Array | float) -> tuple[Array, float]:
        """Doubly robust terms, and the largest that any action and any loss could have given."""
        log, (least, greatest) = self.log, self.loss_range
        modelled, p = (self.D * predicted).sum(axis=1), log.propensities
        residuals = log.losses - self._logged(predicted)
        corrected = self._logged(self.D) / p * residuals
        slack = abs(corrected) * self.error / (p - self.error)
        rho = self.D / np.maximum(floor, TINY)
        # A model that explains most of the range will not suddenly miss by all of it.
        reach = 2 * abs(residuals).max() + greatest - least - np.ptp(log.losses)
        misses = [np.clip(b - predicted, -reach, reach) for b in self.loss_range]
        ends = [modelled[:, None] + rho * e - self.logger * (predicted + e) for e in misses]
        largest = max(min(reach, greatest - least), *map(np.max, ends))
        return modelled + corrected + slack - self.logger * log.losses, largest

    def _model_is_suspect(self) -> bool:
        """The weights should reproduce the model's own answer, unless it has seen the future."""
        effects = self.D * (self.predicted - self.predicted.mean(axis=0))
        gaps = effects.sum(axis=1) - self._logged(effects) / self.log.propensities
        return abs(z_score(self.log.totals(gaps))) > _SUSPECT

    def _logged(self, table: Array) -> Array:
        return table[np.arange(len(table)), self.log.actions]


def upper_limit(
    log: BanditLog, terms: Array, largest: float, tail: float, rng: np.random.Generator
) -> float:
    """A limit on the mean of the rows' terms, given the largest value that one could have.

    Gaffke's (2005) bound: add one imaginary unit with that value, reweight all the units at
    random, and take a high quantile of the mean. For 0/1 terms it is the Clopper-Pearson limit.
    """
    mean = terms.mean()
    errors = log.totals(terms - mean)
    # The imaginary unit has as many rows as move together: 2, if every row was exported twice.
    # A few units that were assigned whole may understate that, so it leans towards their size.
    together = max(1, errors @ errors / (len(terms) * terms.var() or 1))
    together = max(together, np.sqrt(together * drawn_together(log)))
    # Units with nearly equal errors share one weight, so the cost does not grow with n.
    bins = np.round(20 * np.arcsinh((errors - np.median(errors)) / (errors.std() or 1)))
    _, group, counts = np.unique(bins, return_inverse=True, return_counts=True)
    values = np.append(np.bincount(group, errors) / counts, together * (largest - mean))
    means = rng.dirichlet(np.append(counts, 1), _DRAWS) @ values * len(errors) / len(terms)
    margin = np.quantile(means, 1 - tail, method="higher")
    if log.grouped and errors.any():
        # Reweighting cannot see that the spread itself is uncertain when a few units make most of
        # it. Student's t can, with Satterthwaite's degrees of freedom.
        shares = errors**2 / (errors @ errors)
        freedom = min(1 / (shares @ shares), len(errors) - 1)
        margin = max(margin, stdtrit(freedom, 1 - tail) * std_error(log, terms))
    return float(mean + margin)


def latest_rows(log: BanditLog, series: list[Array]) -> Array:
    """True for the rows since the last time that the mean of any of these series changed."""
    if log.times is None:
        return np.ones(len(log), dtype=bool)
    starts = np.unique(np.sort(log.times)[np.arange(_PERIODS) * len(log) // _PERIODS])
    period, first = np.searchsorted(starts, log.times, side="right") - 1, 0
    while True:
        rows, cuts = period >= first, range(first + 1, len(starts))
        z = [max(_change(log, s, rows, period >= cut) for s in series) for cut in cuts]
        if max(z, default=0) < _CHANGE:
            return rows
        # The change may lie inside the next period. Skipping it also keeps the luck that drew
        # the cut there out of the verdict.
        cut = cuts[int(np.argmax(z))]
        first = cut + (cut + 2 < len(starts) and len(starts) > _PERIODS / 2)


def _change(log: BanditLog, series: Array, rows: Array, late: Array) -> float:
    """By how many standard errors the late ones of these rows differ from the others."""
    if np.allclose(series[rows], series[rows][0]):
        return 0.0
    contrast = rows * (series - series[rows].mean()) * (late - late[rows].mean())
    # A short period may lack the rare large values, so its spread is at least that of all rows.
    even = series[rows].var() * late[rows].var() * rows.sum()
    errors = log.totals(contrast - rows * contrast[rows].mean())
    return float(abs(contrast.sum()) / np.sqrt(max(even, errors @ errors)))
