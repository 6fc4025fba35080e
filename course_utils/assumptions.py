"""Tests of what every estimate takes for granted: true propensities, a context that was known
before the action, and losses that have a limit. The health report and the verdict both use them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from ._arrays import as_features, dense
from ._checks import Array
from .log import BanditLog

FALSE_ALARMS = 0.001  # the chance that true propensities and honest columns fail a test of weights
_STAKES = (0.005, 0.03, 0.15, 0.6)
_MOST_CELLS = 20_000_000  # a larger table of contexts is tested on a sample of its rows
_MOST_COLUMNS = 2000  # and a wider one on the columns with the fewest zeros


def rounding_error(log: BanditLog) -> Array:
    """How far each propensity may lie from the true one, judging by the digits that were kept."""
    p, values = log.propensities, np.unique(log.propensities)
    least, most = values[0], values[-1]
    # Some round numbers are meant. Those of a uniform or ε-greedy logger add up to 1 (as any two
    # rounded ones do), and people choose splits such as 80 to 20, or one action out of four.
    others = log.n_actions - 1
    adds_up = len(values) <= min(2, others) and abs(most + others * least - 1) < 1e-6
    possible = least < most or (_whole(1 / least) and least * log.n_actions > 0.999)
    if adds_up or (len(values) <= 4 and _whole(20 * values) and possible):
        return np.zeros(len(p))
    error = np.zeros(len(p))
    for scale in (np.ones(len(p)), 10 ** np.ceil(np.log10(p) - 1e-6)):  # decimals, then 1.2E-03
        digits = next((k for k in range(1, 6) if _whole(p / scale * 10**k)), np.inf)
        error = np.maximum(error, 0.5 * scale * 10.0**-digits)
    return error


def _whole(x: Array) -> bool:
    return np.allclose(x, np.round(x), rtol=2e-7, atol=0)  # a file may hold 32-bit numbers


def describe_rounding(log: BanditLog, error: Array) -> Iterator[str]:
    """A sentence, if the rounding can move the weights by over a thousandth."""
    if (share := np.mean(error / log.propensities)) > 0.001:
        yield (
            f"The propensities look rounded ({log.propensities.min():.6g} is one), which could "
            f"move an estimate by {share:.1%}. Export them with all their digits."
        )


def too_heavy(weights: Array) -> bool:
    """Do these weights average more than 1, by more than chance allows?"""
    evidence = max(np.log1p(stake * (weights - 1)).sum() for stake in _STAKES)
    return bool(evidence > np.log(len(_STAKES) / FALSE_ALARMS))


def following_columns(
    log: BanditLog, p: Array | None, known: Iterable[object] = ()
) -> Iterator[str]:
    """A sentence on the columns that give away the outcome, and one on those that give away the
    action. The `known` columns, by name or number, are not tested.

    `p` is the most that each propensity could be, or None if they are known to be wrong: then
    every column would seem to give away the action.
    """
    known, outcome, action = {str(name).casefold() for name in known}, [], []
    table, ids = log.distinct
    X, rows = as_features(table), np.arange(len(log))
    if len(log) > (most := max(5000, _MOST_CELLS // max(1, X.shape[1]))):
        rows = np.random.default_rng(0).choice(rows, most, replace=False)
    X = X[ids[rows]].tocsc() if sparse.issparse(X) else X[ids[rows]]
    actions, losses = log.actions[rows], log.losses[rows]
    inverse = 1 / np.maximum(log.propensities if p is None else p, 1e-100)[rows]
    values, counts = np.unique(losses, return_counts=True)
    usual = losses == values[counts.argmax()]
    names, enough = source_columns(log), np.log(max(1, X.shape[1]) / FALSE_ALARMS)
    filled = np.ravel((X != 0).sum(axis=0))
    for j in sorted(np.argsort(-filled, kind="stable")[:_MOST_COLUMNS].tolist()):
        if filled[j] < 10 or known & {str(j), names[j].strip("'").casefold()}:
            continue
        column = np.ravel(dense(X[:, [j]]))
        _, rank = np.unique(column, return_inverse=True)
        if _separates(rank, usual, inverse) or _copies(column, losses):
            outcome.append(names[j])
        elif p is not None and _evidence_of_action(rank, actions, inverse) > enough:
            action.append(names[j])
    remedy = "A policy cannot see the future: leave out whatever was filled in after the action."
    if outcome:
        yield f"The outcome can be read off column {_listed(outcome)}. {remedy}"
    if action:
        yield (
            f"The action can be guessed from column {_listed(action)} better than the "
            f"propensities allow. {remedy} If it was known before, the propensities are wrong."
        )


def source_columns(log: BanditLog) -> Sequence[str]:
    """Each feature's column in the user's file, in quotes, or else its number."""
    if names := log.names.features:
        return ["'{}'".format(str(name).partition("=")[0]) for name in names]
    return [str(j) for j in range(log.n_features)]


def _listed(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))  # a column of categories is several features
    return " or ".join(names[:5]) + (f" or {len(names) - 5} more" if len(names) > 5 else "")


def _separates(rank: Array, usual: Array, inverse: Array) -> bool:
    """Does a threshold, or one value, pick out the rows with the usual loss almost without fail?

    Rows count 1 / p times, so it must hold under every action. An honest column that did so
    would leave a policy nothing to change.
    """
    if min(usual.sum(), (~usual).sum()) < 20:
        return False
    inverse = np.minimum(inverse, 1 + len(rank) / 100)  # or two rare rows could decide
    yes, no = np.bincount(rank, inverse * usual), np.bincount(rank, inverse * ~usual)
    # The errors of "usual here, and nowhere else". The opposite rule makes all the other errors.
    errors = yes.sum() + np.append(no - yes, np.cumsum(no - yes))
    fewest = min(errors.min(), inverse.sum() - errors.max())
    return bool(fewest <= 0.02 * min(yes.sum(), no.sum()))


def _copies(column: Array, losses: Array) -> bool:
    """Is the column the loss itself, in other units?"""
    varied = len(losses) >= 40 and np.ptp(column) > 0 and len(np.unique(losses[:1000])) > 2
    return bool(varied and abs(np.corrcoef(column, losses)[0, 1]) > 0.9999)


def _evidence_of_action(rank: Array, actions: Array, inverse: Array) -> float:
    """The log of the evidence that, in some range of a column, some action is too common.

    Among rows picked by what was known before the action, [action = a] / p averages at most 1,
    however strongly the logger relied on that column. So a gambler who stakes a share of their
    money on it, row after row, multiplies that money by m with a chance of at most 1 / m.
    """
    counts, K = np.bincount(rank), actions.max() + 1
    # Tenths of the rows, with a group of its own for any value that straddles two of them.
    ends = counts.cumsum()
    groups = (10 * (ends - counts) // len(rank) + 10 * ends // len(rank))[rank]
    sizes, best = np.bincount(groups, minlength=21)[:, None], -np.inf
    for stake in _STAKES:
        won = np.bincount(groups * K + actions, np.log1p(inverse * stake / (1 - stake)), 21 * K)
        gains = won.reshape(21, K) + sizes * np.log1p(-stake)
        best = max(best, gains.max(), gains.cumsum(0).max(), gains[::-1].cumsum(0).max())
    return best - np.log(3 * 21 * K * len(_STAKES))  # the number of gamblers


def heavy_tail(log: BanditLog, groups: Sequence[Array] = ()) -> Iterator[str]:
    """A sentence, if the losses have a heavy tail in the log or in one of these groups of rows."""
    distances = abs(log.losses - np.median(log.losses))
    if np.count_nonzero(distances == distances.max()) > 3:
        return  # the losses have met their limit, as clicks and ratings do
    # One action's tail can hide behind another's. With many actions, one would fail by chance.
    by_action = [log.actions == a for a in range(log.n_actions if log.n_actions <= 5 else 0)]
    parts = [(rows, 10) for rows in (distances > 0, *groups)] + [(rows, 25) for rows in by_action]
    if any(_is_heavy(distances[rows & (distances > 0)], fewest) for rows, fewest in parts):
        yield (
            "The losses seem to have a heavy tail. One far more extreme than the log's "
            f"{log.losses[distances.argmax()]:.4g} may be possible, and could reverse any verdict. "
            "Give `loss_range` the least and greatest possible loss, or cap the losses."
        )


def _is_heavy(x: Array, fewest: int) -> bool:
    """Hill's (1975) estimate is the mean log-ratio of the largest values to a threshold just below
    them. Clearly above 1/2, they behave as if their variance were infinite."""
    if len(x) < fewest:
        return False
    below = np.sort(x)[-1 - min(len(x) // 2, int(2 * len(x) ** 0.5))]
    if not len(top := x[x > below]):
        return False
    threshold = np.sqrt(below * top.min())  # between the two, or whole numbers would look heavy
    return bool(np.log(top / threshold).mean() > 0.5 + 1 / np.sqrt(len(top)))
