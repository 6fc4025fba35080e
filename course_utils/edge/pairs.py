"""Features of a pair (x, y), for actions that have features f of their own.

Each class is called with some rows' contexts and candidates, and gives a row for each pair.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse

from .._arrays import as_features
from .._candidates import Candidates
from .._checks import Array, Contexts, as_contexts
from ..log import BanditLog
from .features import FeatureMap, Standardized, has_unit_rows, single, with_constant

MOST_WEIGHTS = 5_000_000  # L-BFGS keeps about 30 numbers for each
_SAMPLE = 100_000  # pairs enough to say how large a feature is


class Products:
    """Φ(x, y) = (x, 1) ⊗ (f, 1): the context, the action's features, and all their products."""

    def __init__(self, log: BanditLog, standardize: bool, length: float = 1.0) -> None:
        d, k = log.n_features, log.n_action_features
        self.width = (d + 1) * (k + 1)
        if self.width > MOST_WEIGHTS:
            raise ValueError(
                f"log: {d:,} context features and {k:,} action features make over "
                f"{MOST_WEIGHTS:,} products. Leave out the identifiers of users or of items, or "
                "give POEM a feature_map, or use BanditNet."
            )
        self.of_context = Standardized(log.distinct[0], length) if standardize else with_constant
        F = log.candidates.features
        # One-hot features stay as they are, and then Φ is a plain log's x ⊗ y. Others are made
        # longer, since a product of two small features would be lost to λ2.
        one_hot = has_unit_rows(F) and (F != 0).sum() == F.shape[0]
        self.of_action = Standardized(F, 3) if standardize and not one_hot else None

    def __call__(self, X: Contexts, offers: Candidates) -> "_Product":
        F = offers.features
        if offers.shared:  # rescale each once, and only those that are on offer
            used, places = np.unique(offers.actions, return_inverse=True)
            F = F[used]
        if scale := self.of_action:
            F = scale.tails.tame(F) if scale.tails else F
            F = sparse.csr_array(F if sparse.issparse(F) else F - scale.centre[:-1], dtype=float)
            F.data = F.data * scale.factor[F.indices]
        ones = sparse.csr_array(np.ones((F.shape[0], 1)))
        F = sparse.hstack([sparse.csr_array(F), ones], format="csr")
        return _Product(self.of_context(X), F[places] if offers.shared else F, offers.rows)


class _Product:
    """Acts as that matrix in a product, without being formed: Φ·w is x·W·f."""

    def __init__(self, X: Contexts, F: Contexts, rows: Array) -> None:
        (n, d), (pairs, k) = X.shape, F.shape
        self.sides, self.by_context = (d, k), n * k <= pairs * d
        # Multiply W by whichever side leaves the smaller table, and pick out each pair's terms.
        if self.by_context:
            self.first, other, ids = X, F, rows
        else:
            self.first, other, ids = F, sparse.csr_array(X @ np.eye(d))[rows], np.arange(pairs)
        width = other.shape[1]
        columns = other.indices + (ids * width).repeat(np.diff(other.indptr))
        shape = pairs, self.first.shape[0] * width
        index = sparse.get_index_dtype(maxval=max(other.nnz, shape[1]))
        self.picks = sparse.csr_array(
            (other.data, columns.astype(index), other.indptr.astype(index)), shape
        )

    def __matmul__(self, w: Array) -> Array:
        W = w.reshape(self.sides)
        return self.picks @ (self.first @ (W if self.by_context else W.T)).reshape(-1, 1)

    def astype(self, dtype: Any) -> Self:
        self.first, self.picks = single(self.first), self.picks.astype(dtype)
        return self

    @property
    def T(self) -> "_Transposed":
        return _Transposed(self)


class _Transposed:
    def __init__(self, Phi: _Product) -> None:
        self.Phi = Phi

    def __matmul__(self, G: Array) -> Array:
        Phi = self.Phi
        d_W = Phi.first.T @ (Phi.picks.T @ G.ravel()).reshape(Phi.first.shape[0], -1)
        return (d_W if Phi.by_context else d_W.T).ravel()


class SideBySide:
    """(x, f, 1), for a network, which finds for itself how the two interact."""

    def __init__(self, log: BanditLog, standardize: bool) -> None:
        self.scale: Any = with_constant
        if standardize:
            both = side_by_side(*_sample(log))
            self.scale = Standardized(both, np.sqrt(both.shape[1]))

    def __call__(self, X: Contexts, offers: Candidates) -> Contexts:
        return self.scale(side_by_side(X, offers))


class Mapped:
    """A user's Φ. `standardize` brings each feature to one size, and Φ to a typical length of 1."""

    def __init__(self, log: BanditLog, feature_map: FeatureMap, standardize: bool) -> None:
        self.feature_map, self.width = feature_map, 0
        Phi = self._map(*_sample(log))
        self.width, self.factor = Phi.shape[1], np.ones(Phi.shape[1])
        if standardize:
            size = np.sqrt((Phi**2).mean(axis=0) * self.width)
            np.divide(1, size, out=self.factor, where=size > 0)

    def __call__(self, X: Contexts, offers: Candidates) -> Contexts:
        Phi = self._map(X, offers) * self.factor
        return sparse.csr_array(Phi) if sparse.issparse(Phi) else Phi

    def _map(self, X: Contexts, offers: Candidates) -> Contexts:
        X, F = as_features(X)[offers.rows], offers.pair_features.copy()
        Phi = as_contexts(self.feature_map(X, F), "feature_map").astype(float, copy=False)
        if Phi.shape != (X.shape[0], self.width or Phi.shape[1]):
            raise ValueError(
                f"feature_map: shape {Phi.shape}. Here feature_map(X, F) gets the contexts and the "
                f"action features of {X.shape[0]} pairs: return a row for each, of one length."
            )
        return sparse.csr_array(Phi) if sparse.issparse(Phi) else Phi


def side_by_side(X: Contexts, offers: Candidates, products: bool = False) -> Contexts:
    """(x, f) or (x, f, x ⊗ f) for each pair, as a matrix that any regressor can take."""
    parts = X, F = as_features(X)[offers.rows], offers.pair_features
    if not any(map(sparse.issparse, parts)):
        outer = (X[:, :, None] * F[:, None]).reshape(len(X), -1) if products else X[:, :0]
        return np.hstack([X, F, outer])
    X, F = sparse.csr_array(X), sparse.csr_array(F)
    if not products:
        return sparse.hstack([X, F], format="csr")
    each = X[F.tocoo().row]  # the pair's x, once for each of its action's features
    sizes, width = np.diff(each.indptr), X.shape[1] * F.shape[1]
    columns = each.indices.astype(int) * F.shape[1] + F.indices.repeat(sizes)
    index = sparse.get_index_dtype(maxval=max(each.nnz, width))  # trees take only 32 bits
    cells = each.data * F.data.repeat(sizes), columns.astype(index), each.indptr[F.indptr]
    return sparse.hstack([X, F, sparse.csr_array(cells, (X.shape[0], width))], format="csr")


def logged_pairs(log: BanditLog) -> Candidates:
    """Each row's logged action as its only candidate."""
    offers, n = log.candidates, len(log)
    features = offers.features[log.actions if offers.shared else offers.find(log.actions)]
    return Candidates(np.ones(n, dtype=int), np.zeros(n, dtype=int), 1, features, shared=False)


def _sample(log: BanditLog) -> tuple[Contexts, Candidates]:
    log = log[:: log.n_allowed.sum() // _SAMPLE + 1]
    return log.contexts, log.candidates
