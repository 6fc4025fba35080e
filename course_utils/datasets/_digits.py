"""scikit-learn's digits: small enough to train on while a slider moves, and always there."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from ._reading import Dataset

# Four yes-or-no questions about a digit, to stand in for the four topics of a news story.
_DERIVED_LABELS = {
    "even": (0, 2, 4, 6, 8),
    "five or more": (5, 6, 7, 8, 9),
    "prime": (2, 3, 5, 7),
    "has a loop": (0, 6, 8, 9),
}


def read_digits() -> Dataset:
    """1,347 training and 450 test pictures, each a row of 64 values between 0 and 1."""
    X, y = load_digits(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X / 16, y, stratify=y, random_state=0)
    return Dataset(X_train, y_train, X_test, y_test, tuple("0123456789"), "scikit-learn's digits")


def read_multilabel_digits() -> Dataset:
    """The same pictures in the same order, each with four labels that follow from its digit."""
    digits = read_digits()
    table = np.array([[d in yes for yes in _DERIVED_LABELS.values()] for d in range(10)], np.uint8)
    return digits._replace(
        y_train=table[digits.y_train],
        y_test=table[digits.y_test],
        labels=tuple(_DERIVED_LABELS),
        source="scikit-learn's digits, with four derived labels",
    )
