"""Input checks. Each error names the field, the first bad row and the remedy."""

import inspect
import warnings
from collections.abc import Collection
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Contexts: TypeAlias = Any  # a NumPy array or a SciPy sparse matrix, one context a row
_NEUTRAL = (None, 0, np.inf, "auto")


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


def as_contexts(contexts: Any, field: str = "contexts") -> Contexts:
    """Return contexts with one row each. Sparse stays sparse; a flat list is one feature."""
    if not hasattr(contexts, "tocsr"):
        array = as_numbers(contexts, field)
        return array[:, None] if array.ndim == 1 else array
    matrix = contexts.tocsr()
    if not np.isfinite(matrix.data).all():
        row = np.searchsorted(matrix.indptr, np.argmin(np.isfinite(matrix.data)), "right") - 1
        raise ValueError(f"{field}: row {row} is not finite. Fill it in, or drop the row.")
    return matrix


def as_column(values: Any, field: str, n: int, finite: bool = True) -> Array:
    """One float for each of a log's n rows."""
    column = as_numbers(values, field, finite).astype(float)
    check_length(len(column), field, n)
    if column.size != n:
        raise ValueError(f"{field}: shape {column.shape}. Give one number a row, shape ({n},).")
    return column.ravel()


def check_length(length: int, field: str, n: int) -> None:
    if length != n:
        raise ValueError(
            f"{field}: {length} rows, but actions has {n}, so row {min(length, n)} is incomplete. "
            "Give every field the same length."
        )


def check_number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> None:
    """Require a finite setting between `low` and `high`."""
    is_number = isinstance(value, int | float | np.integer | np.floating)
    if not (is_number and np.isfinite(value) and low <= value <= high):
        raise ValueError(f"{name} is {value!r}. Give a finite number from {low} to {high}.")


def check_count(name: str, value: Any) -> None:
    """Require a setting to be 1, 2, 3, ..."""
    if not (isinstance(value, int | np.integer) and value >= 1):
        raise ValueError(f"{name} is {value!r}. Give a whole number, 1 or more.")


def refuse_unused(reason: str, **settings: Any) -> None:
    """Refuse a setting that would have no effect, unless its value asks for none."""
    for name, value in settings.items():
        values = value if isinstance(value, list | tuple | np.ndarray) else [value]
        if not all(isinstance(v, Real | str | None) and v in _NEUTRAL for v in values):
            raise ValueError(f"{name} is {value!r}, which would be ignored: {reason}.")


def check_clip(clip: Any) -> None:
    """Require a cap on the weights to be positive, or absent."""
    if clip is not None and (isinstance(clip, str) or not clip > 0):
        raise ValueError(f"clip is {clip!r}. Give a positive cap on the weights, or None.")


def check_choice(name: str, value: Any, *choices: str) -> None:
    """Require a setting to be one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} is {value!r}. Choose {' or '.join(map(repr, choices))}.")
