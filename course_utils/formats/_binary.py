"""Parquet files and Excel workbooks, through pandas and its optional readers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


def read_parquet(path: Path) -> pd.DataFrame:
    with _reading("Parquet", "pyarrow"):
        frame = pd.read_parquet(path)
    return frame.reset_index(drop=not any(frame.index.names))  # a named index is a column


def read_workbook(path: Path) -> tuple[str, list[str]]:
    """The first sheet as CSV text, so that a title or an empty row is treated as in any CSV."""
    with _reading("an Excel workbook", "openpyxl"), pd.ExcelFile(path, engine="openpyxl") as book:
        cells = book.parse(header=None, dtype=object, keep_default_na=False)
        first, *others = book.sheet_names
    if cells.empty:
        raise ValueError(
            f"the first sheet, {first!r}, is empty. Move the log's sheet to the front."
        )
    text = cells.replace(r"\s", " ", regex=True).to_csv(
        header=False, index=False, lineterminator="\n"
    )
    return text, [f"Only the first sheet, {first!r}, was read."] if others else []


@contextmanager
def _reading(kind: str, package: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ValueError(
            f"reading {kind} needs {package}. Run `pip install {package}`, or save it as CSV."
        ) from None
    except Exception as error:  # each reader has many errors of its own for a damaged file
        raise ValueError(f"it cannot be read as {kind} ({error}). Save it again.") from None
