"""From a table's columns to the actions, the losses and the propensities."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from course_utils._checks import Array, listing, logarithm_hint
from course_utils._names import names_of
from course_utils.formats._cells import distinct, loosely, parse_numbers, refuse, sign_notes, tidy
from course_utils.formats._options import MAX_ACTIONS, Options

_ENOUGH = 10  # so many repeats show that a value is no accident
_AMOUNT = re.compile(r"\W?\d*[.,]\d+(e-?\d+)? ?[^\d\s]{0,3}")  # 2.75, $2.75 and 2,75 mg
_YES_NO = {"yes": 1.0, "y": 1.0, "no": 0.0, "n": 0.0}
_LATE = (
    "is no outcome. Removing just these rows would bias the result, since an action can change "
    "how soon its outcome is known. If blank means that nothing happened, write 0. If outcomes "
    "are still to come, keep only the days that are old enough for all of theirs to be known."
)


def read_actions(column: pd.Series, options: Options, notes: list[str]) -> tuple[Array, list[Any]]:
    """Each row's action as a number from 0, and the user's name for each number."""
    (codes, cells), earlier = distinct(column), names_of(options.like).actions or ()
    if "" in cells:
        refuse(column, codes == cells.index(""), "is no action. Fill it in or remove the row.")
    if column.nunique() > len(cells):
        notes.append("Action names that differ only by stray spaces or in form were merged.")
    names, n_actions = options.action_names, options.n_actions
    if names is None:
        names = range(n_actions) if n_actions else _names_seen(column, codes, cells, earlier)
    known = set(distinct(pd.Series(earlier))[1])  # they keep their numbers
    names = [*earlier, *(name for name in names if tidy(name) not in known)]
    if n_actions not in (None, len(names)) or len(set(map(tidy, names))) < len(names):
        raise ValueError("action_names must list each action once, n_actions of them in all.")
    actions = pd.Index(distinct(pd.Series(names))[1]).get_indexer(cells)[codes]
    problem = f"is not one of the actions {listing(names)}. List them all in `action_names`."
    refuse(column, actions < 0, problem)
    return actions, names


def _names_seen(column: pd.Series, codes: Array, cells: list[str], earlier: Sequence) -> list[Any]:
    amounts = sum(bool(_AMOUNT.fullmatch(cell)) for cell in cells)
    if amounts > max(2 * _ENOUGH, len(column) / _ENOUGH):
        raise ValueError(
            f"the action {column.name!r} looks continuous, with {len(cells):,} values. Group them "
            "into a few bands, and give the logger's probability of each row's band as its "
            "propensity. If they are separate actions, list them in `action_names`."
        )
    if len(cells) > MAX_ACTIONS:
        raise ValueError(f"{column.name!r} has over {MAX_ACTIONS:,} values. Is it the action?")
    if all(cell.removeprefix("-").isdecimal() and str(int(cell)) == cell for cell in cells):
        numbers = sorted(map(int, cells))
        # Actions 0, 1, 3 keep their numbers, and 2 was never logged; 0, 50, 100 are names.
        counted = numbers[0] == 0 and numbers[-1] < 2 * len(numbers) and not earlier
        return list(range(numbers[-1] + 1)) if counted else numbers
    spellings, known = {loosely(tidy(name)): name for name in earlier}, set(map(tidy, earlier))
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        usual = spellings.setdefault(loosely(cells[code]), cells[code])
        if usual != cells[code] and cells[code] not in known:
            problem = f"may be {usual!r} misspelt. Correct it, or list both in `action_names`."
            refuse(column, codes == code, problem)
    return sorted(cells)


def read_propensities(column: pd.Series, decimal: str | None, notes: list[str]) -> Array:
    p, _ = parse_numbers(column, decimal)
    problem = "is not above 0 and at most 1. Write a probability as 0.25 or as 25%."
    refuse(column, ~((p > 0) & (p <= 1)), problem + logarithm_hint(p))
    notes += sign_notes(column)
    return p


def fixed_shares(shares: Any, actions: pd.Series) -> Array:
    """Each row's propensity, from one number or from a number for each action's name."""
    codes, cells = distinct(actions)
    by_name = dict(shares) if isinstance(shares, Mapping) else dict.fromkeys(cells, shares)
    if not all(isinstance(share, Real) and 0 < share <= 1 for share in by_name.values()):
        raise ValueError(f"`propensity` is {shares}. Give probabilities above 0 and at most 1.")
    named, names = distinct(pd.Series(list(by_name), dtype=object))
    p = pd.Series(list(by_name.values()), np.array(names)[named]).reindex(cells).to_numpy()[codes]
    refuse(actions, np.isnan(p), f"has no share in `propensity`, which names {listing(names)}.")
    return p


def read_losses(column: pd.Series, kind: str, decimal: str | None, notes: list[str]) -> Array:
    if not pd.api.types.is_numeric_dtype(column):
        codes, cells = distinct(column)
        if not _YES_NO.keys().isdisjoint(map(str.lower, cells)):
            notes.append(f"In {column.name!r}, yes was read as 1 and no as 0.")
            words = np.array([_YES_NO.get(cell.lower(), cell) for cell in cells], dtype=object)
            column = pd.Series(words[codes], column.index, name=column.name)
    values, is_text = parse_numbers(column, decimal)
    refuse(column, is_text, f"is not a finite number. Correct it. If it means unknown, it {_LATE}")
    refuse(column, np.isnan(values), _LATE)
    notes += sign_notes(column)
    if kind == "loss":
        notes.append(f"{column.name!r} is the loss: lower is better.")
        return values
    notes.append(f"{column.name!r} is a reward, so it was negated: loss = -{column.name}.")
    return 0.0 - values  # unlike -values, this leaves no -0.0


def question_outcome(key: str, kind: str, losses: Array, actions: Array) -> None:
    """Refuse an outcome that the action alone fixes, as it fixes an offer's price."""
    some = np.zeros(actions.max() + 1)
    some[actions] = losses
    if (some[actions] == losses).all():
        repeats = pd.Series(losses)[pd.Series(actions).duplicated()].value_counts()
        if repeats.iloc[1:].sum() >= _ENOUGH:  # apart from the commonest value
            raise ValueError(
                f"the action alone fixes {key!r}, so it may be a price and not the outcome. Name "
                f"the outcome with `reward` or `loss`. If this is it, give `{kind}={key!r}`."
            )
