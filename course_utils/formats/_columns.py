"""Give each column one plain name, and each cell one value."""

import ast
import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from course_utils._names import column_key
from course_utils.formats._cells import refuse

_MAX_PARTS = 5000  # of one column, since each part takes memory on every row


def flatten(frame: pd.DataFrame, keep: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The table with tidy names, and the names of the columns that held dictionaries or lists.

    Those are spread out, unless in `keep`: `user` becomes `user.age` and `user.city`.
    """
    keys = [column_key(name) or f"unnamed_{j + 1}" for j, name in enumerate(frame.columns)]
    frame, nested = frame.set_axis(keys, axis="columns"), []
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"two columns are called {twice!r}. Rename one.")
    columns = []
    for key in keys:
        parts = None if key in keep else _spread(frame[key])
        if parts is None and pd.api.types.infer_dtype(frame[key]).startswith("mixed"):
            frame[key] = frame[key].map(lambda cell: str(cell) if _is_nested(cell) else cell)
        columns.append(frame[key] if parts is None else parts)
        nested += [key] * (parts is not None)
    if not nested:
        return frame, []
    frame, deeper = flatten(pd.concat(columns, axis="columns"), keep)
    return frame, nested + deeper


def _spread(column: pd.Series) -> pd.DataFrame | None:
    if pd.api.types.is_numeric_dtype(column) or not (known := column.notna().to_numpy()).any():
        return None
    if not _is_nested(_parse(column.iloc[known.argmax()])):
        return None
    cells: list[Any] = [_parse(cell) if ok else {} for cell, ok in zip(column, known, strict=True)]
    problem = "is no dictionary or list, unlike the first. Correct it, or list the column under"
    refuse(column, ~np.array([*map(_is_nested, cells)]), f"{problem} `categorical`.")
    rows = [cell if isinstance(cell, dict) else _from_list(cell) for cell in cells]
    if len(names := {name for row in rows for name in row}) > _MAX_PARTS:
        raise ValueError(f"{column.name!r} has {len(names):,} parts. Keep {_MAX_PARTS:,} at most.")
    return pd.DataFrame(rows, index=column.index).add_prefix(f"{column.name}.")


def _from_list(cell: Any) -> dict[Any, Any]:
    """Words are tags, present or not. Anything else is known by its place."""
    tags = all(isinstance(each, str) for each in cell)
    return dict.fromkeys(sorted(cell), 1) if tags else dict(enumerate(cell))


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, dict | list | tuple | set | np.ndarray)


def _parse(cell: Any) -> Any:
    """A dictionary or a list as JSON, Python or NumPy prints it. Other cells stay as they are."""
    if isinstance(cell, str) and (text := cell.strip())[:1] + text[-1:] in ("{}", "[]"):
        for read in json.loads, ast.literal_eval, lambda t: [*map(float, t[1:-1].split())]:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return read(text)
    return cell
