"""What the logged propensities say of the logger, and whether the logged actions bear them out."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import gammaincinv

from ._checks import Array
from .log import BanditLog

FALSE_ALARMS = 0.001  # the chance that a sound log fails one test
_FREQUENCY_ALARMS = 0.01  # more for the actions' frequencies, since that test errs on the safe side
_STAKES = (0.005, 0.03, 0.15, 0.6)  # small ones suit heavy weights, and large ones even weights
_HARMLESS = 0.002  # rounding that moves the weights by less than this is not worth a warning
TINY = 1e-100  # 1 / p can still be squared


def rounding_error(log: BanditLog) -> Array:
    """How far each propensity may lie from the true one, judging by the digits that were kept."""
    p, values = log.propensities, np.unique(log.propensities)
    if even_floor(log):
        return np.zeros(len(p))
    # Some round numbers are meant. People choose multiples of 0.05, and those of an ε-greedy
    # logger add up to 1. But many tenths were rounded, and so was 0.3 for each of three actions.
    chosen = _whole(20 * values) and (len(values) <= 4 or not _whole(10 * values))
    others = log.n_allowed.max() - 1
    chosen &= len(values) > 1 or not 1e-6 < 1 / (others + 1) - values[0] <= 0.05
    if chosen or (len(values) <= min(2, others) and np.isclose(values[-1] + others * values[0], 1)):
        return np.zeros(len(p))
    error = np.zeros(len(p))
    for scale in (np.ones(len(p)), 10 ** np.ceil(np.log10(p) - 1e-6)):  # decimals, then 1.2E-03
        digits = next((k for k in range(1, 6) if _whole(p / scale * 10**k)), np.inf)
        error = np.maximum(error, 0.5 * scale * 10.0**-digits)
    return error


def _whole(x: Array) -> bool:
    return np.allclose(x, np.round(x), rtol=2e-7, atol=0)  # a file may hold 32-bit numbers


def describe_rounding(log: BanditLog, error: Array) -> Iterator[str]:
    share = np.mean(error / log.propensities)
    if share > _HARMLESS and fixed_shares(log, 0 * error) is None:
        yield (
            f"The propensities look rounded ({log.propensities.min():.6g} is one), which could "
            f"move an estimate by {share:.1%}. The verdict allows for that. Export them with all "
            "their digits or, if they are exact, give exact_propensities=True to `improve` or to "
            "`compare_with_logger`."
        )


def even_floor(log: BanditLog) -> float | None:
    """The least propensity, if the logger drew evenly from each row's candidates."""
    even = log.candidates and np.allclose(log.propensities * log.n_allowed, 1, rtol=1e-6)
    return float(log.propensities.min()) if even else None


def times_offered(log: BanditLog) -> Array:
    """On how many rows each action was allowed."""
    if log.candidates:
        return np.bincount(log.candidates.actions, minlength=log.n_actions)
    return np.full(log.n_actions, len(log))


def fixed_shares(log: BanditLog, error: Array) -> Array | None:
    """The logger's probability of each action, if it ignores the context as an A/B test does."""
    if not log.same_actions or log.n_allowed.min() < log.n_actions:
        return None
    p, slack = np.full(log.n_actions, log.propensities.min()), np.zeros(log.n_actions)
    p[log.actions], slack[log.actions] = log.propensities, error
    counted = np.bincount(log.actions, minlength=log.n_actions) / len(log)
    for shares in p * (counted > 0), p:  # an action that is absent was not offered, or was unlucky
        if abs(shares.sum() - 1) <= slack.sum() + 1e-6:
            same = np.allclose(p[log.actions], log.propensities, atol=0)
            return counted.clip(shares - slack, shares + slack) if same else None
    return None


def drawn_together(log: BanditLog) -> float:
    """How many rows share one draw of the action: 1, or a unit's if it was assigned as a whole."""
    if not log.grouped:
        return 1.0
    # This is the design effect of the weights [action = a] / p, taken over all the actions.
    rho, size = 1 / np.maximum(log.propensities, TINY), np.bincount(log.groups)
    totals = sparse.csr_array((rho, (log.groups, log.actions)), (len(size), log.n_actions))
    mean = totals.sum(axis=0) / np.maximum(offered := times_offered(log), 1)
    if offers := log.candidates:
        expected = mean[offers.actions], (log.groups[offers.rows], offers.actions)
        by_unit = ((totals - sparse.csr_array(expected, totals.shape)) ** 2).sum()
    else:
        by_unit = (totals**2).sum() - 2 * size @ totals @ mean + (size @ size) * (mean @ mean)
    return float(np.clip(by_unit / (rho @ rho - offered * mean @ mean or 1), 1, size.max()))


def mean_weights(log: BanditLog, p: Array) -> tuple[Array, Array]:
    """The mean weight of each policy "always a", with intervals that hold for all at once.

    Only the rows that allowed a count. Where each row has candidates of its own, their order says
    nothing, and there is one policy: "any candidate, at random".
    """
    actions, offered = log.actions, np.maximum(times_offered(log), 1)
    if not log.same_actions:
        actions, offered, p = 0 * actions, np.array([len(log)]), p * log.n_allowed
    rho, together = 1 / np.maximum(p, TINY), drawn_together(log)
    mean = np.bincount(actions, rho, len(offered)) / offered
    variance = together * np.bincount(actions, rho**2, len(offered)) / offered**2
    # A few large weights make the mean skewed, and a normal interval would cry wolf. The gamma
    # interval of Fay and Feuer (1997) allows for one more draw with the largest weight.
    tail, extra = _FREQUENCY_ALARMS / (2 * len(mean)), together * rho.max() / offered

    def quantile(q: float, mean: Array, variance: Array) -> Array:
        return gammaincinv(mean**2 / variance, q) * variance / mean

    low, seen = np.zeros(len(mean)), mean > 0
    low[seen] = quantile(tail, mean[seen], variance[seen])
    return mean, np.column_stack([low, quantile(1 - tail, mean + extra, variance + extra**2)])


def misfit(log: BanditLog, error: Array, too_rare: bool) -> Iterator[str]:
    """A sentence, if an action is more common than chance and a rounding `error` can explain.

    One that is `too_rare` counts as well, unless some contexts may never get it.
    """
    names, p = log.names.actions or range(log.n_actions), log.propensities
    means, _ = mean_weights(log, p)
    wrong = mean_weights(log, p + error)[1][:, 0] > 1
    if too_rare:
        wrong |= (means > 0) & (mean_weights(log, p - error)[1][:, 1] < 1)
    if len(found := np.flatnonzero(wrong)) and not np.allclose(p, 1):
        worst = found[np.argsort(-abs(np.log(means[found])))][:3]
        shown = ", ".join(f"{means[a]:.2g} for action {names[a]}" for a in worst)
        claim = (
            f"the actions' frequencies: the mean of [action = a] / p should be 1, but is {shown}"
        )
        if not log.same_actions:
            claim = (
                "the numbers of candidates: the mean of 1 / (p × that number) should be 1, but is "
                f"{means[0]:.2g}"
            )
        yield (
            f"The propensities do not match {claim}. Either they are not the logger's real "
            "probabilities, or rows were filtered out, or some contexts never get some actions, or "
            "whole groups of rows got one action: then name the group with `unit`."
        )


def excess_weight(log: BanditLog, rho: Array) -> float:
    """The evidence that these weights average more than 1. Above 0, chance cannot explain it.

    True weights average at most 1. So a gambler who stakes a share of their money on them, unit
    after unit, multiplies it by m with a chance of at most 1 / m.
    """
    winnings = log.totals(rho - 1) / np.bincount(log.groups)
    richest = max(np.log1p(stake * winnings).sum() for stake in _STAKES)
    return float(richest - np.log(len(_STAKES) / FALSE_ALARMS))
