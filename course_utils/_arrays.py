"""Small operations on arrays. They do without SciPy, so that the mathematics runs in a browser."""

import numpy as np

from ._checks import Array, Contexts


def softmax(scores: Array) -> Array:
    """exp(score) / Z along the last axis. Taking out the top score first prevents an overflow."""
    exp = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return exp / exp.sum(axis=-1, keepdims=True)


def row_max(table: Array) -> Array:
    """Each row's largest, as a column. NumPy is slow along short rows, so those are turned."""
    return (table.T.copy().max(axis=0) if table.shape[1] < 32 else table.max(axis=1))[:, None]


def logistic(scores: Array) -> Array:
    return 1 / (1 + np.exp(-scores))


def z_score(terms: Array) -> float:
    """The mean, in standard errors."""
    return float(terms.mean() * np.sqrt(len(terms)) / (terms.std() or 1))


def odds_of_repeats(same: Array, p: Array) -> float:
    """The log of the odds against so many actions being the `same` as earlier ones by chance.

    If each was drawn afresh, [same action] / p averages at most 1. So a gambler who stakes half
    their money on it each time multiplies that money by m with a chance of at most 1 / m.
    """
    return float(np.log(0.5 + 0.5 * same / p).sum())


def row_blocks(n: int, width: int, cells: int) -> list[slice]:
    """The rows of an (n, width) table, in blocks of about this many cells."""
    step = max(1, cells // width)
    return [slice(start, start + step) for start in range(0, max(n, 1), step)]


def first_equal(X: Contexts) -> Array:
    """For each row, the number of the first row that equals it."""
    if not isinstance(X, np.ndarray):
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        keys = (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)
    elif X.ndim == 2 and len(np.unique(X[:, :1])) == len(X):  # one column tells them all apart
        return np.arange(len(X))
    else:
        keys = (row.tobytes() for row in X)
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(key, i) for i, key in enumerate(keys)])


def dense(X: Contexts) -> Array:
    return X if isinstance(X, np.ndarray) else X.toarray()


def as_features(X: Contexts) -> Contexts:
    """Contexts as a matrix of floats. A picture becomes one long row."""
    return X.reshape(X.shape[0], np.prod(X.shape[1:])).astype(float, copy=False)
