"""What reading any dataset gives, and how a reader reports a bad file."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Dataset(NamedTuple):
    """Fully labelled data, split for training and testing.

    `X_*` are contexts: a dense table, a CSR matrix, or `uint8` pictures of shape
    (n, channels, height, width). `y_*` are classes from 0, or (n, labels) arrays of 0 and 1.
    `labels` names the classes or the columns. `source` says which copy of the data was read,
    since scores on different copies are not quite comparable.
    """

    X_train: Any
    y_train: np.ndarray
    X_test: Any
    y_test: np.ndarray
    labels: tuple[str, ...]
    source: str


# Decompressors and parsers each have their own way of saying "this is not what it should be".
_BAD_CONTENT = (ValueError, LookupError, TypeError, EOFError, OSError)
_BAD_ARCHIVE = (zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


@contextmanager
def reading(path: Path, dataset: str) -> Iterator[None]:
    """Turn any failure to make sense of `path` into one message that names it and the remedy."""
    try:
        yield
    except PermissionError:
        raise  # the file may be sound, and the system's message names it
    except _BAD_CONTENT + _BAD_ARCHIVE as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise ValueError(
            f"{path} is truncated, damaged or not the {dataset} data ({reason}). "
            f"Move it away, then get a fresh copy with `blbf data {dataset}`."
        ) from error


def require_shape(what: str, found: tuple[int, ...], expected: tuple[int, ...]) -> None:
    """Catch a file that parses, but was cut between two rows or belongs to another dataset."""
    if found != expected:
        raise ValueError(f"its {what} have shape {found}, not {expected}")


def shuffled(n: int) -> np.ndarray:
    """A fixed order, so that the first rows are a fair sample even if a copy is sorted by class."""
    return np.random.RandomState(0).permutation(n)  # this generator's stream never changes


def open_npz(path: Path, names: str) -> list[np.ndarray]:
    """The arrays with these space-separated names in a `.npz` file."""
    if not zipfile.is_zipfile(path):  # NumPy would suggest unpickling it
        raise ValueError("it is not a complete .npz archive")
    with np.load(path, allow_pickle=False) as arrays:
        for name in names.split():
            if name not in arrays:
                raise ValueError(f"it has no array called {name!r}")
        return [arrays[name] for name in names.split()]
