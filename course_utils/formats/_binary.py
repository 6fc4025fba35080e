"""Parquet files and Excel workbooks, through pandas and its optional readers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


def read_parquet(path: Path) -> pd.DataFrame:
    with _reading("Parquet", "pyarrow"):
        frame = pd.read_parquet(path)
    return frame.reset_index(drop=not any(frame.index.names))  # a named index is a column


def read_workbook(path: Path, is_log: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The first sheet with a log, as CSV text: a title or an empty row is then as in any CSV."""
    with _reading("an Excel workbook", "openpyxl"):
        sheets = pd.read_excel(
            path, None, engine="openpyxl", header=None, dtype=object, keep_default_na=False
        )
    texts = {
        name: cells.replace(r"\s", " ", regex=True).to_csv(
            header=False, index=False, lineterminator="\n"
        )
        for name, cells in sheets.items()
        if not cells.empty
    }
    if not texts:
        raise ValueError("the workbook is empty. Save or export it again.")
    name = max(texts, key=lambda name: is_log(texts[name]))
    return texts[name], [f"Of {len(texts)} sheets, only {name!r} was read."] * (len(texts) > 1)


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
