"""Find the columns in which a few huge values would drown the rest, and compress those values."""

import numpy as np
from scipy import sparse

from .._arrays import dense
from .._checks import Array, Contexts

_SAMPLE = 1000  # rows enough to say what is typical


class Tails:
    """The `columns` of X that have a wild cell or a very long tail.

    `compress` is nearly linear near such a column's median, and a logarithm far from it.
    """

    def __init__(self, X: Contexts) -> None:
        sample = X[:: X.shape[0] // _SAMPLE + 1]
        # A column that is nearly always 0 has no typical size, and most words of a text are such.
        (columns,) = np.nonzero(np.ravel((sample != 0).sum(axis=0)) >= 20)
        values = np.sort(dense(sample[:, columns]), axis=0)
        median = values[len(values) // 2]
        # The spread is the upper quartile of the distances from the median, where there are any.
        distances = np.sort(abs(values - median), axis=0)
        moved = np.count_nonzero(distances, axis=0)
        spread = distances[-1 - moved // 4, np.arange(len(columns))]
        low, high = (np.ravel(dense(end)) for end in (X.min(axis=0), X.max(axis=0)))
        reach = np.maximum(high[columns] - median, median - low[columns])
        # A normal column reaches 3 or 4 spreads. Among hundreds, a few long tails do no harm.
        wild = (reach > np.clip(X.shape[1] / 3, 15, 100) * spread) & (moved >= 20)
        self.columns, self.median, self.spread = columns[wild], median[wild], spread[wild]

    def compress(self, X: Contexts) -> Array:
        """Those columns alone, each now between -5 and 5."""
        return np.arcsinh((dense(X[:, self.columns]) - self.median) / self.spread).clip(-5, 5)

    def tame(self, X: Contexts) -> Contexts:
        """X with those columns compressed. If there are none, it is X itself."""
        if not len(self.columns):
            return X
        if not sparse.issparse(X):
            tamed = X.copy()
            tamed[:, self.columns] = self.compress(X)
            return tamed
        same = sparse.eye_array(X.shape[1], format="csr")
        others = sparse.diags_array(np.isin(np.arange(X.shape[1]), self.columns, invert=True) * 1.0)
        return sparse.csr_array(
            X @ others + sparse.csr_array(self.compress(X)) @ same[self.columns]
        )
