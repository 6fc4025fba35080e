"""From contexts to the matrix that a policy multiplies by its weights. Sparse stays sparse."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from .._arrays import as_features
from .._checks import Array, Contexts, as_contexts
from ..log import BanditLog, all_label_vectors
from .tails import Tails

FeatureMap: TypeAlias = Callable[[Contexts, Any], Contexts]
SMALL = 2**17  # a matrix of contexts with more cells is not copied
STORED = 2**25  # the most values of Φ that are kept in memory


def with_constant(X: Contexts, centre: Any = 0.0, factor: Any = 1.0) -> Contexts:
    """The features ((x, 1) - centre)·factor. A picture becomes one long row."""
    X = X.reshape(X.shape[0], np.prod(X.shape[1:])).astype(float, copy=False)
    if sparse.issparse(X) or X.size > SMALL:
        zeros = np.zeros(X.shape[1] + 1)
        return _Implicit(X, zeros + centre, zeros + factor)
    return (np.column_stack([X, np.ones(len(X))]) - centre) * factor


@dataclass
class _Implicit:
    """Acts as that matrix in a product, by rescaling the other side. So X stays as it is."""

    X: Contexts
    centre: Array
    factor: Array
    transposed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape[0], len(self.factor)

    @property
    def T(self) -> "_Implicit":
        return _Implicit(self.X, self.centre, self.factor, transposed=True)

    def __matmul__(self, W: Array) -> Array:
        if self.transposed:
            total = np.einsum("ij->j", W)
            product = np.vstack([self.X.T @ W, total]) - np.outer(self.centre, total)
            return product * self.factor[:, None]
        V = W * self.factor[:, None]
        return self.X @ V[:-1] + (V[-1] - self.centre @ V)

    def __getitem__(self, rows: Any) -> "_Implicit":
        return _Implicit(self.X[rows], self.centre, self.factor)


def single(inputs: Contexts) -> Contexts:
    """A policy's inputs in single precision, which halves the time of a product."""
    if not isinstance(inputs, _Implicit):
        return inputs.astype(np.float32)
    if sparse.issparse(inputs.X):  # centring it afterwards needs all the digits
        return inputs
    X = np.column_stack([inputs.X, np.ones(len(inputs.X))])
    return ((X - inputs.centre) * inputs.factor).astype(np.float32)


def has_unit_rows(X: Contexts) -> bool:
    """Rows of length 1, such as TF-IDF vectors, were scaled on purpose: keep their balance."""
    return np.allclose(row_norms(X), 1, atol=1e-3)


class Standardized:
    """The features ((x - centre)·factor, constant), so that λ2 means the same in any units.

    Each column is centred and divided by its range in the log, and rows are brought to a typical
    `length`. One huge value would be the whole range, so such a column is compressed first.
    """

    def __init__(self, X: Contexts, length: float) -> None:
        X = as_features(X)
        d, self.tails = X.shape[1], None
        self.centre, self.factor = np.zeros(d + 1), np.ones(d + 1)  # the last is the constant's
        if d == 0:
            return
        unit_rows = has_unit_rows(X)
        if not unit_rows and len((tails := Tails(X)).columns):
            self.tails, X = tails, tails.tame(X)
        if sparse.issparse(X):
            (mean, variance), (low, high) = mean_variance_axis(X, 0), min_max_axis(X, 0)
        else:
            mean, variance, low, high = X.mean(0), X.var(0), X.min(0), X.max(0)
        factor = np.divide(1, 1 if unit_rows else high - low, out=np.zeros(d), where=high > low)
        if factor.any():
            factor *= length / np.sqrt(variance @ factor**2)
            # A constant far larger than a typical feature moves first, and can switch a rare
            # label off for good before the features get a say.
            self.factor[-1] = np.clip(3 * length / np.sqrt(d), 0.05, 1)
        self.centre[:-1], self.factor[:-1] = mean, factor

    def __call__(self, X: Contexts) -> Contexts:
        X = self.tails.tame(as_features(X)) if self.tails else X
        return with_constant(X, self.centre, self.factor)


class JointFeatures:
    """A user's Φ(x, y) for every action, side by side, with a row for each context.

    `standardize` brings each feature to the same size, and Φ to a typical length of 1.
    """

    def __init__(self, log: BanditLog, feature_map: FeatureMap, standardize: bool) -> None:
        self.feature_map, X = feature_map, as_features(log.distinct[0])
        self.actions: Any = (
            all_label_vectors(log.n_labels) if log.n_labels else range(log.n_actions)
        )
        Phi = self._map(X, self.actions[0])
        self.width, self.factor = Phi.shape[1], np.ones(Phi.shape[1])
        self.row_size = len(self.actions) * max(1, Phi.size // X.shape[0])  # zeros apart, if sparse
        if standardize:
            squares = sum((self._map(X, y, self.width) ** 2).sum(axis=0) for y in self.actions)
            size = np.sqrt(squares / (X.shape[0] * len(self.actions)) * self.width)
            np.divide(1, size, out=self.factor, where=size > 0)

    def __call__(self, X: Contexts) -> Contexts:
        return self.table(X) if X.shape[0] * self.row_size <= STORED else Afresh(self, X)

    def table(self, X: Contexts) -> Contexts:
        X, factor = as_features(X), np.tile(self.factor, len(self.actions))
        blocks = [self._map(X, y, self.width) for y in self.actions]
        if any(map(sparse.issparse, blocks)):
            return sparse.csr_array(sparse.csr_array(sparse.hstack(blocks)) * factor)
        Phi = np.hstack(blocks)
        Phi *= factor
        return Phi

    def _map(self, X: Contexts, y: Any, width: int | None = None) -> Contexts:
        try:
            Phi = as_contexts(self.feature_map(X, y)).astype(float, copy=False)
        except ValueError as error:
            raise ValueError(f"feature_map, for action {y}: {error}") from error
        if Phi.shape != (X.shape[0], width or Phi.shape[1]):
            raise ValueError(
                f"feature_map: shape {Phi.shape} for action {y}. feature_map(X, y) gets "
                f"all {X.shape[0]} contexts at once: return a row for each, of one length."
            )
        return sparse.csr_array(Phi) if sparse.issparse(Phi) else Phi


class Afresh:
    """Stands for a Φ that is too large to keep. Its rows are worked out whenever they are used."""

    def __init__(self, features: JointFeatures, X: Contexts) -> None:
        self.features, self.X, self.shape = features, X, X.shape[:1]

    def __getitem__(self, rows: Any) -> Contexts:
        return self.features.table(self.X[rows])

    def reshape(self, *shape: int) -> Contexts:
        return self[:].reshape(*shape)
