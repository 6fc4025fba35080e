"""Input checks. Each error names the field, the first bad row and the remedy."""

import inspect
import warnings
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Contexts: TypeAlias = Any  # a NumPy array or a SciPy sparse matrix, one context a row


def require(ok: Array, values: Array, field: str, remedy: str) -> None:
    """Raise a ValueError about the first entry of `values` that is not `ok`."""
    if not ok.all():
        where = np.unravel_index(np.argmin(ok), ok.shape)
        raise ValueError(f"{field}: row {where[0]} has {values[where]}. {remedy}")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Point at the user's own line, however deep in the package the doubt arose."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("course_utils."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def listing(names: Collection[Any], most: int = 8) -> str:
    """A few names, for a message."""
    shown = ", ".join(repr(name) for name in list(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def logarithm_hint(proba: Array) -> str:
    """What to add to a complaint about probabilities, if none of them is above 0."""
    logarithms = (proba <= 0).all() and (proba != np.round(proba)).any()
    return " These look like logarithms: if so, give np.exp of them." if logarithms else ""


def row_blocks(n: int, width: int, cells: int) -> list[slice]:
    """The rows of an (n, width) table, in blocks of about this many cells."""
    step = max(1, cells // width)
    return [slice(start, start + step) for start in range(0, max(n, 1), step)]


def one_hot(actions: Array, n_actions: int) -> Array:
    """np.eye(n_actions)[actions], without the n_actions² cells of the identity matrix."""
    proba = np.zeros((len(actions), n_actions))
    proba[np.arange(len(actions)), actions] = 1
    return proba


def z_score(terms: Array) -> float:
    """The mean, in standard errors."""
    return float(terms.mean() * np.sqrt(len(terms)) / (terms.std() or 1))


def as_numbers(values: Any, field: str, finite: bool = True) -> Array:
    """Return `values` as an array of numbers, without copying one that already is."""
    try:
        array = np.atleast_1d(values)
    except ValueError:
        raise ValueError(f"{field}: the rows differ in length. Give them all one shape.") from None
    if array.dtype.kind not in "biuf":
        cells, array = array, np.empty(array.shape)
        for where, cell in np.ndenumerate(cells):
            try:
                array[where] = float(cell)
            except (TypeError, ValueError):
                raise ValueError(
                    f"{field}: row {where[0]} has '{cell}'. Encode it as a number, or drop the row."
                ) from None
    if finite and array.dtype.kind == "f":
        require(np.isfinite(array), array, field, "Give a finite number, or drop the row.")
    return array


def as_contexts(contexts: Any) -> Contexts:
    """Return contexts with one row each. Sparse stays sparse; a flat list is one feature."""
    if not sparse.issparse(contexts):
        array = as_numbers(contexts, "contexts")
        return array[:, None] if array.ndim == 1 else array
    matrix = contexts.tocsr()
    if not np.isfinite(matrix.data).all():
        row = np.searchsorted(matrix.indptr, np.argmin(np.isfinite(matrix.data)), "right") - 1
        raise ValueError(f"contexts: row {row} is not finite. Fill it in, or drop the row.")
    return matrix


def as_features(contexts: Any, n_features: int | None = None) -> Contexts:
    """Return contexts as a float matrix (pictures are flattened) of the expected width."""
    X = as_contexts(contexts)
    X = X.reshape(X.shape[0], np.prod(X.shape[1:])).astype(float, copy=False)
    if n_features is not None and X.shape[1] != n_features:
        raise ValueError(
            f"contexts: got {X.shape[1]} features a row, but the log had {n_features}. "
            f"Give an array of shape (rows, {n_features})."
        )
    return X


def check_number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> None:
    """Require a finite setting between `low` and `high`."""
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if not (is_number and np.isfinite(value) and low <= value <= high):
        raise ValueError(f"{name} is {value!r}. Give a finite number from {low} to {high}.")


def check_count(name: str, value: Any) -> None:
    """Require a setting to be 1, 2, 3, ..."""
    if not (isinstance(value, int | np.integer) and value >= 1):
        raise ValueError(f"{name} is {value!r}. Give a whole number, 1 or more.")


def check_loss_model(loss_model: Any, objective: Any) -> None:
    if loss_model is not None and objective != "dr":
        raise ValueError('loss_model: only objective="dr" uses one. Set that, or leave it out.')


def check_clip(clip: Any) -> None:
    """Require a cap on the weights to be positive, or absent."""
    if clip is not None and (isinstance(clip, str) or not clip > 0):
        raise ValueError(f"clip is {clip!r}. Give a positive cap on the weights, or None.")


def check_choice(name: str, value: Any, *choices: str) -> None:
    """Require a setting to be one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} is {value!r}. Choose {' or '.join(map(repr, choices))}.")
