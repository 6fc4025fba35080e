"""The loss model for actions that have features."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.base import clone

from .._arrays import dense
from .._candidates import Candidates
from .._checks import Array, Contexts
from ..edge.pairs import Products, logged_pairs, side_by_side
from ..log import BanditLog
from .settings import ROWS_TO_SEARCH


def pair_model(log: BanditLog, regressor: Any) -> Any:
    """δ̂(x, y), by one regressor on the context x, the action's features f and their products."""
    if regressor is None:
        return _Ridge(log)
    return PairRegressor(regressor, log.contexts, logged_pairs(log), log.losses)


class PairRegressor:
    """A scikit-learn regressor that is given a row for each pair."""

    def __init__(
        self, regressor: Any, X: Contexts, offers: Candidates, y: Array, products: bool = True
    ) -> None:
        pairs, self.products = side_by_side(X, offers, products), products
        self.stored = sparse.csr_array if sparse.issparse(pairs) else dense
        self.regressor = clone(regressor).fit(pairs, y)

    def losses(self, X: Contexts, offers: Candidates) -> Array:
        pairs = self.stored(side_by_side(X, offers, self.products))  # another file may differ
        return np.ravel(self.regressor.predict(pairs))


class _Ridge:
    """Ridge regression on those features without forming them: they could take gigabytes."""

    def __init__(self, log: BanditLog) -> None:
        self.features = Products(log, standardize=True, length=max(1, log.n_features) ** 0.5)
        self.mean, penalty = log.losses.mean(), 1.0
        # Each of many rare features, such as an item's number, would fit its few rows' luck.
        if len(log) < 20 * self.features.width and log.n_units >= ROWS_TO_SEARCH:
            rows, held_out = log.split()
            Phi, held_out_Phi, errors = self._logged(rows), self._logged(held_out), {}
            for each in 1.0, 10.0, 100.0, 1000.0:
                predicted = self.mean + np.ravel(held_out_Phi @ self._solve(Phi, rows.losses, each))
                errors[each] = np.mean((held_out.losses - predicted) ** 2)
            penalty = min(errors, key=errors.__getitem__)
        self.w = self._solve(self._logged(log), log.losses, penalty)

    def losses(self, X: Contexts, offers: Candidates) -> Array:
        return self.mean + np.ravel(self.features(X, offers) @ self.w)

    def _logged(self, log: BanditLog) -> Contexts:
        return self.features(log.contexts, logged_pairs(log))

    def _solve(self, Phi: Contexts, losses: Array, penalty: float) -> Array:
        shape = len(losses), self.features.width
        matrix = LinearOperator(shape, Phi.__matmul__, Phi.T.__matmul__, dtype=float)
        return lsqr(matrix, losses - self.mean, penalty**0.5, atol=1e-6, btol=1e-6)[0]
