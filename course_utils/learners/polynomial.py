"""The clinic's loss model, as a scikit-learn regressor."""

from typing import Self

import numpy as np
from numpy.polynomial.legendre import legval, legvander
from sklearn.base import BaseEstimator


class Polynomial(BaseEstimator):
    """Least squares on a polynomial in one feature from 0 to 1. It is quicker than a pipeline."""

    def __init__(self, degree: int) -> None:
        self.degree = degree

    def fit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> Self:
        root = np.ones(len(y)) if weights is None else np.sqrt(weights)
        basis = legvander(2 * X[:, 0] - 1, self.degree)  # better conditioned than powers of x
        self.coef_ = np.linalg.lstsq(basis * root[:, None], y * root)[0]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return legval(2 * X[:, 0] - 1, self.coef_)
