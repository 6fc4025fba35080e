"""Parquet files and Excel workbooks. Both are compressed, so a small file can be huge inside."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from course_utils.formats._text import MAX_BYTES, TooLarge, limit

MAX_VALUES = 50_000_000  # of Parquet: about as many as the largest text file holds
MAX_WORKBOOK, MAX_CELLS = 100_000_000, 3_000_000  # unpacked bytes, and cells: about a minute's work


def read_parquet(path: Path) -> pd.DataFrame:
    """One file, or a folder of partitions."""
    with _reading("Parquet", "pyarrow"):
        from pyarrow import Table, dataset

        data, batches, size = dataset.dataset(path, partitioning="hive"), [], 0
        files = [part.metadata for part in data.get_fragments()]
        groups = [file.row_group(i) for file in files for i in range(file.num_row_groups)]
        values = sum(g.column(j).num_values for g in groups for j in range(g.num_columns))
        limit(values, MAX_VALUES, "million values")
        for batch in data.to_batches(batch_size=2048, batch_readahead=0, use_threads=False):
            limit(size := size + batch.nbytes, MAX_BYTES, "MB")  # metadata hides repeated text
            batches.append(batch)
        frame = Table.from_batches(batches, data.schema).to_pandas()
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def read_workbook(path: Path, is_log: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The first sheet with a log, as CSV text: a title or an empty row is then as in any CSV."""
    with _reading("an Excel workbook", "openpyxl"):
        from openpyxl import load_workbook

        with ZipFile(path) as archive:
            limit(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK, "MB")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            texts = {sheet.title: text for sheet in book.worksheets if (text := _as_csv(sheet))}
    if not texts:
        raise ValueError("the workbook is empty. Save or export it again.")
    name = max(texts, key=lambda name: is_log(texts[name]))
    return texts[name], [f"Of {len(texts)} sheets, only {name!r} was read."] * (len(texts) > 1)


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # or one stray cell would pad every row out to its own column
    rows, size, what = {}, 0, f"million cells in sheet {sheet.title!r}, up to its farthest one"
    for i, row in enumerate(sheet.values):
        limit(size := size + len(row), MAX_CELLS, what)
        cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        if any(cells):
            rows[i] = cells[: max(j for j, cell in enumerate(cells) if cell) + 1]
    height = max(rows, default=-1) + 1
    limit(height * max(map(len, rows.values()), default=0), MAX_CELLS, what)
    table = pd.DataFrame([dict(enumerate(row)) for row in rows.values()], list(rows)).reindex(range(height))
    return table.to_csv(header=False, index=False, lineterminator="\n")


@contextmanager
def _reading(kind: str, package: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        remedy = f"Run `pip install {package}`, or save it as CSV."
        raise ValueError(f"reading {kind} needs {package}. {remedy}") from None
    except TooLarge:
        raise
    except Exception as error:  # each reader has many errors of its own for a damaged file
        raise ValueError(f"it cannot be read as {kind} ({error}). Save it again.") from None
