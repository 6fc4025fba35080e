"""Tests of what every estimate takes for granted: true propensities, a context that was known
before the action, and losses that have a limit. Each returns its doubts as sentences."""

import warnings
from collections.abc import Collection, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.polynomial import Polynomial
from scipy import sparse
from scipy.special import chdtr
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import maxabs_scale, scale
from sklearn.tree import DecisionTreeClassifier

from ._arrays import as_features, dense
from ._checks import Array, Contexts, listing
from .edge.pairs import logged_pairs, side_by_side
from .log import BanditLog
from .propensities import TINY, excess_weight, misfit, rounding_error

_MOST_CELLS, _MOST_COLUMNS = 3_000_000, 2000  # a larger log is tested on a sample, to save time
_FOREST_ROWS = 5000  # and each tree of the forest on a smaller one
_FEWEST = 20  # rows or units from which a classifier could learn anything
_ITEMS = 5  # values of a column, through which a line is no longer sure to fit
_MARGIN = 3.0  # more evidence than one test needs: there are three, and their folds share rows
_FLAWLESS = 0.02  # an honest column that erred less would leave a policy nothing to change
_FAR = 20  # a loss so many times the others' range away from them is not of their kind
_LIMIT_MET = 4  # an extreme that comes back so often is a limit, as with clicks and ratings
_FEW_ACTIONS = 5  # among more, one action's tail would look heavy by chance
_TAIL, _ACTION_TAIL = 10, 25  # losses that show a tail; more for an action, as several are tried
_found: WeakKeyDictionary[BanditLog, dict[Any, list[str]]] = WeakKeyDictionary()


def doubts(
    log: BanditLog, known: Collection[str] | None = (), exact: bool = False, too_rare: bool = True
) -> list[str]:
    """What speaks against the propensities and the columns of the whole log that this came from.

    The `known` columns are not tested, and with None no column is.
    """
    found: list[str] = []
    for whole in log.wholes or (log,):
        error = rounding_error(whole) * (not exact)
        found += (wrong := list(misfit(whole, error, too_rare)))
        if known is not None:  # the classifiers are slow, so each whole keeps what they found
            kept, key = _found.setdefault(whole, {}), (tuple(known), exact, not wrong)
            if key not in kept:
                kept[key] = list(_columns(whole, error, known, test_actions=not wrong))
            found += kept[key]
    if log.wholes and not found:  # the rows may have been picked by their action or outcome
        one_logger = len(log.wholes) == 1  # pooled logs need not all have every action
        found += misfit(log, rounding_error(log) * (not exact), too_rare and one_logger)
    return list(dict.fromkeys(found))


def source_columns(log: BanditLog) -> Array:
    """Each feature's column in the user's file, or else its number. The actions' come last."""
    of_actions = log.names.of_actions and log.names.of_actions.features
    names = [*(log.names.features or range(log.n_features))]
    names += of_actions or [f"action feature {j}" for j in range(log.n_action_features)]
    return np.array([x.partition("=")[0] if isinstance(x, str) else x for x in names], dtype=object)


def _columns(
    log: BanditLog, error: Array, known: Collection[str], test_actions: bool
) -> Iterator[str]:
    """Can the action, or the outcome, be guessed from the context better than it should be?"""
    names, known = source_columns(log), {name.casefold() for name in known}
    used = np.array([not known & {str(j), str(name).casefold()} for j, name in enumerate(names)])
    width, pairs = min(len(names), _MOST_COLUMNS), log.n_action_features > 0
    options = "`context` and `action_features`" if pairs else "`context`"
    remedy = f"A policy cannot see the future: list in {options} only what was known before acting."
    if pairs and (found := [names[j] for j in _averages_of_the_losses(log) if used[j]]):
        yield f"Column {listing(found)} was worked out from this log's own outcomes. {remedy}"
        return
    most = max(_FOREST_ROWS, _MOST_CELLS // (width + log.n_actions))
    if pairs:
        most = int(max(_FOREST_ROWS, _MOST_CELLS // width) // log.n_allowed.mean()) + _FEWEST
    rows = np.sort(np.random.default_rng(0).permutation(len(log))[:most])
    log, p = log[rows], np.maximum(log.propensities + error, TINY)[rows]
    # X has a row for each of the log's or, if actions have features, for each candidate.
    X = side_by_side(log.contexts, log.candidates) if pairs else as_features(log.contexts)
    logged = log.candidates.find(log.actions) if pairs else np.arange(len(log))
    if log.times is not None:  # the logger may have changed, and its propensities not
        order = np.unique(log.times, return_inverse=True)[1][:, None]
        order = order[log.candidates.rows] if pairs else order
        X = sparse.hstack([X, order], format="csr") if sparse.issparse(X) else np.hstack([X, order])
        names, used = np.append(names, "(the time)"), np.append(used, True)
    filled = np.ravel((X != 0).sum(axis=0)) * used
    kept = np.sort(np.argsort(-filled, kind="stable")[: min(_MOST_COLUMNS, np.sum(filled > 0))])
    if not len(kept) or log.n_units <= _FEWEST:
        return
    X, names = maxabs_scale(X[:, kept]), names[kept]
    X = scale(X) if isinstance(X, np.ndarray) else X

    # Rows count 1 / p times, so the rule must hold under every action. But no row counts for
    # over a hundredth of the log, or two rare rows could decide.
    middle, counts = np.median(log.losses), np.minimum(1 / p, 1 + len(log) / 100)
    unusual = max(log.losses < middle, log.losses > middle, key=np.sum)
    if unusual.sum() >= _FEWEST:
        guessed, use = _guess(_tree(depth=2), X[logged], unusual, log.folds(2))
        if counts @ (guessed < 0.5) <= _FLAWLESS * min(counts @ unusual, counts @ ~unusual):
            yield f"The outcome can be read off column {listing(_leading(names, use))}. {remedy}"
            return

    # A classifier of the action is a policy like any other, so its weights must average 1.
    forest = ExtraTreesClassifier(15, min_samples_leaf=5, bootstrap=True, random_state=0)
    forest.set_params(max_features=min(X.shape[1], 30))
    for classifier in (_tree(depth=1), LogisticRegression(max_iter=30), forest) * test_actions:
        guessed, use = _guess_action(classifier, X, log)
        if excess_weight(log, guessed / p) > _MARGIN:
            # The logger's own columns count a lot too, but leaving one of them out cures nothing.
            without = (
                (name, _guess_action(classifier, X[:, names != name], log)[0])
                for name in _leading(names, use, 0)
                if any(names != name)
            )
            culprits = [name for name, rest in without if excess_weight(log, rest / p) <= 0]
            shown = listing(culprits or _leading(names, use))
            yield (
                f"The action can be guessed from column {shown} better than the propensities "
                f"allow. {remedy} If rows that share a value got their action together, name that "
                "column with `unit`. If rows were exported twice, remove the copies. Otherwise the "
                "propensities are wrong."
            )
            return


def _averages_of_the_losses(log: BanditLog) -> Iterator[int]:
    """The columns that hold something like each item's click rate in this very log.

    Even the true rate would miss an item's mean loss by that mean's standard error.
    """
    F = logged_pairs(log).features
    for j in np.flatnonzero(np.ravel((F != 0).sum(axis=0)) >= len(log) / 10):
        values, item, n = np.unique(dense(F[:, [j]]), return_inverse=True, return_counts=True)
        if (several := n > 1).sum() < _ITEMS:
            continue
        means = np.bincount(item := item.ravel(), log.losses) / n
        spread = np.bincount(item, (log.losses - means[item]) ** 2)[several] / (n[several] - 1)
        x, y, n = values[several], means[several], n[several]
        misses = y - Polynomial.fit(x, y, 1, w=n**0.5)(x)
        if spread.any():
            ratio, freedom = n @ misses**2 / spread.sum(), spread.sum() ** 2 / (spread @ spread)
            if ratio < 0.6 and chdtr(freedom - 2, ratio * freedom) < 1e-6:
                yield log.n_features + int(j)


def _tree(depth: int) -> Any:
    """A tiny tree finds a faint sign in one column, which larger models drown."""
    return DecisionTreeClassifier(max_depth=depth, min_samples_leaf=5, random_state=0)


def _guess_action(classifier: Any, X: Contexts, log: BanditLog) -> tuple[Array, Array]:
    """`_guess` for the logged action. The allowed actions share the probability."""
    if not log.n_action_features:
        return _guess(classifier, X, log.actions, log.folds(2), log.allowed)
    offers = log.candidates
    chosen = offers.actions == log.actions[offers.rows]
    guessed, use = _guess(classifier, X, chosen, log.folds(2)[offers.rows])
    chance = np.where(chosen, guessed, 1 - guessed) + 1e-9
    return chance[chosen] / offers.total(chance), use


def _guess(
    classifier: Any, X: Contexts, y: Array, folds: Array, allowed: Array | None = None
) -> tuple[Array, Array]:
    """Each row's probability of its own y, from the other fold, and each feature's importance."""
    guessed, use, second = np.zeros(len(y)), np.zeros(X.shape[1]), folds == 1
    for rows in second, ~second:
        if len(np.unique(y[~rows])) > 1:
            if hasattr(classifier, "max_samples"):  # scikit-learn 1.6 refuses more than it is given
                classifier.set_params(max_samples=min(int(np.sum(~rows)), _FOREST_ROWS))
            with warnings.catch_warnings():  # a rough fit will do, and so will rare actions
                warnings.simplefilter("ignore", UserWarning)
                proba = classifier.fit(X[~rows], y[~rows]).predict_proba(X[rows])
            if allowed is not None:
                proba = (proba + 1e-9) * allowed[rows][:, classifier.classes_]
                proba /= np.maximum(proba.sum(axis=1, keepdims=True), TINY)
            guessed[rows] = (proba * (y[rows, None] == classifier.classes_)).sum(axis=1)
            linear = hasattr(classifier, "coef_")
            use += (classifier.coef_**2).sum(axis=0) if linear else classifier.feature_importances_
    return guessed, use


def _leading(names: Array, use: Array, share: float = 0.5) -> list[Any]:
    """Up to five columns that count at least this `share` as much as the one that counts most."""
    columns, of_feature = np.unique(names.astype(str), return_index=True, return_inverse=True)[1:]
    total = np.bincount(of_feature, use)
    return list(names[columns][np.argsort(-total)[: np.sum(total >= share * total.max())]])[:5]


def loss_doubts(given: BanditLog, judged: BanditLog, groups: Collection[Array]) -> list[str]:
    """The first doubt about the losses of the whole log, or else of the rows that are judged."""
    wholes = given.wholes if given.wholes and given.losses_as_logged else (given,)
    found = [doubt for whole in wholes for doubt in extreme_losses(whole)]
    return [*found, *extreme_losses(judged, groups)][:1]


def extreme_losses(log: BanditLog, groups: Collection[Array] = ()) -> Iterator[str]:
    """A sentence, if some loss looks like a code, or the losses seem to have no limit."""
    remedy = "Give `loss_range` the least and greatest possible loss, or cap the losses."
    values = np.unique(log.losses)
    if len(values) > 2:
        gap = np.diff(values).argmax()
        above = log.losses > values[gap]
        odd = above if above.mean() < 0.5 else ~above
        value, others = log.losses[odd.argmax()], log.losses[~odd]
        # People write -999 for a gap, or just 9 in a column of 0 and 1.
        nines = set(f"{abs(value):g}") == {"9"} and (abs(value) > 9 or len(values) == 3)
        if 0 < np.ptp(others) * (1 if nines else _FAR) < values[gap + 1] - values[gap]:
            roles = getattr(log.names.encoder, "roles", {})
            column = "".join(
                f", column {roles[key]!r}," for key in roles.keys() & {"loss", "reward"}
            )
            yield (
                f"Row {odd.argmax() + 1:,}{column} has a loss of {value:g} (a reward of "
                f"{-value:g}), and all but {odd.sum():,} row(s) have one from {others.min() + 0:g} "
                f"to {others.max() + 0:g}. If that is a code for a missing outcome, put in the "
                f"true outcomes. If it is real, {remedy.lower()}"
            )
            return
    distances = abs(log.losses - np.median(log.losses))
    if np.count_nonzero(distances == distances.max()) >= _LIMIT_MET:
        return
    # One action's tail can hide behind another's.
    by_action = [
        log.actions == a for a in range(log.n_actions if log.n_actions <= _FEW_ACTIONS else 0)
    ]
    parts = [(rows, _TAIL) for rows in (distances > 0, *groups)]
    parts += [(rows, _ACTION_TAIL) for rows in by_action]
    if any(_is_heavy(distances[rows & (distances > 0)], fewest) for rows, fewest in parts):
        yield (
            "The losses seem to have a heavy tail. One far more extreme than the log's "
            f"{log.losses[distances.argmax()]:.4g} may be possible, and could reverse any verdict. "
            + remedy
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
