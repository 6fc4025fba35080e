"""From a column of actions, as the user names them, to numbers from 0."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from course_utils._checks import listing
from course_utils.formats._cells import distinct, refuse, tidy
from course_utils.formats._named_log import MAX_ACTIONS
from course_utils.formats._options import TableOptions


def number_actions(
    column: pd.Series, options: TableOptions, earlier: Sequence[Any] | None
) -> tuple[np.ndarray, list[Any]]:
    """Each row's action as a number from 0, and the user's name for each number."""
    codes, cells = distinct(column)
    if "" in cells:
        refuse(column, codes == cells.index(""), "is no action. Fill it in or remove the row.")
    names, n_actions = options.action_names, options.n_actions
    if names is None and n_actions is not None:
        names = range(n_actions)
    if names is None:
        names = _names_seen(column, codes, cells, earlier or ())
    if earlier:  # they keep their numbers
        known = set(distinct(pd.Series(earlier))[1])
        names = [*earlier, *(name for name in names if tidy(name) not in known)]
    if n_actions not in (None, len(names)) or len(set(map(tidy, names))) < len(names):
        raise ValueError("action_names must list each action once, n_actions of them in all.")
    actions = pd.Index(distinct(pd.Series(names))[1]).get_indexer(cells)[codes]
    if (actions < 0).any():
        problem = f"is not one of the actions {listing(names)}. List them all in `action_names`."
        refuse(column, actions < 0, problem)
    return actions, list(names)


def _names_seen(
    column: pd.Series, codes: np.ndarray, cells: list[str], earlier: Sequence[Any]
) -> list[Any]:
    if len(cells) > MAX_ACTIONS:
        raise ValueError(f"{column.name!r} has over {MAX_ACTIONS:,} values. Is it the action?")
    if all(cell.removeprefix("-").isdecimal() and str(int(cell)) == cell for cell in cells):
        numbers = sorted(map(int, cells))
        # Actions 0, 1, 3 keep their numbers, and 2 was never logged; 0, 50, 100 are names.
        counted = numbers[0] == 0 and numbers[-1] < 2 * len(numbers) and not earlier
        return list(range(numbers[-1] + 1)) if counted else numbers
    spellings, known = {_loosely(tidy(name)): name for name in earlier}, set(map(tidy, earlier))
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        usual = spellings.setdefault(_loosely(cells[code]), cells[code])
        if usual != cells[code] and cells[code] not in known:
            problem = f"may be {usual!r} misspelt. Correct it, or list both in `action_names`."
            refuse(column, codes == code, problem)
    return sorted(cells)


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
