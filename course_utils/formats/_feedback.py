"""From a table's columns to the actions, the losses and the propensities."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Array, check_number, listing, logarithm_hint
from ..log import NO_DOSES
from ._cells import distinct, loosely, parse_numbers, refuse, tidy
from ._named_log import MAX_ACTIONS, Options

_ENOUGH = 10  # so many repeats show that a value is no accident
_AMOUNT = re.compile(r"\W?\d*[.,]\d+(e-?\d+)? ?[^\d\s]{0,3}")  # 2.75, $2.75 and 2,75 mg
_BOUGHT = "^(purchased?|bought|converted|conversion|clicked|success|accepted|outcome)$"
_YES_NO = {"yes": 1.0, "y": 1.0, "no": 0.0, "n": 0.0}
_LATE = (
    "is not a finite number. Removing such rows would bias the result, since an action can change "
    "how soon its outcome is known. Correct it, and write 0 if nothing happened. If outcomes are "
    "still to come, keep only the days that are old enough for all of theirs to be known."
)


def read_actions(column: pd.Series, options: Options, notes: list[str]) -> tuple[Array, list[Any]]:
    """Each row's action as a number from 0, and the user's name for each number."""
    (codes, cells), earlier = distinct(column), options.earlier_actions
    refuse(column, pd.Index(cells).isin([""])[codes], "is no action. Fill it in or remove the row.")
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
    refuse(column, actions < 0, f"is not among {listing(names)}. List it in `action_names`.")
    return actions, names


def _names_seen(column: pd.Series, codes: Array, cells: list[str], earlier: Sequence) -> list[Any]:
    amounts = sum(bool(_AMOUNT.fullmatch(cell)) for cell in cells)
    if len(cells) > MAX_ACTIONS or amounts > max(2 * _ENOUGH, len(column) / _ENOUGH):
        raise ValueError(
            f"the action {column.name!r} looks continuous, with {len(cells):,} values. {NO_DOSES} "
            "Group them into bands, with each band's probability as its propensity, or give "
            "`action_names`."
        )
    if all(re.fullmatch("0|-?[1-9][0-9]*", cell) for cell in cells):
        numbers = sorted(map(int, cells))
        # Actions 0, 1, 3 keep their numbers, and 2 was never logged; 0, 50, 100 are names.
        counted = numbers[0] == 0 and numbers[-1] < 2 * len(numbers) and not earlier
        return list(range(numbers[-1] + 1)) if counted else numbers
    if set(cells) <= {"True", "False"}:  # as text, "False" would count as true
        return sorted(cell == "True" for cell in cells)
    spellings, known = {loosely(tidy(name)): name for name in earlier}, set(map(tidy, earlier))
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        usual = spellings.setdefault(loosely(cells[code]), cells[code])
        if usual != cells[code] and cells[code] not in known:
            problem = f"may be {usual!r} misspelt. Correct it, or list both in `action_names`."
            refuse(column, codes == code, problem)
    return sorted(cells)


def as_propensities(shares: Any, actions: pd.Series) -> pd.Series:
    """A column of propensities, from one number or from a number for each action's name."""
    codes, cells = distinct(actions)
    shares = shares if isinstance(shares, Mapping) else dict.fromkeys(cells, shares)
    for share in shares.values():
        check_number("`propensity`", share, 0, 1)
    named = {tidy(name).removesuffix(".0"): share for name, share in shares.items()}
    p = np.array([named.get(cell, np.nan) for cell in cells])[codes]
    refuse(actions, np.isnan(p), f"has no share in `propensity`, which names {listing(shares)}.")
    return pd.Series(p, actions.index, name="propensity")


def read_propensities(column: pd.Series, decimal: str | None, notes: list[str]) -> Array:
    p, _ = parse_numbers(column, decimal, notes)
    problem = "is not above 0 and at most 1. Write a probability as 0.25 or as 25%."
    refuse(column, ~((p > 0) & (p <= 1)), problem + logarithm_hint(p))
    return p


def read_losses(column: pd.Series, kind: str, decimal: str | None, notes: list[str]) -> Array:
    cells = [] if pd.api.types.is_numeric_dtype(column) else column.unique()
    if words := {c: _YES_NO[word] for c in cells if (word := tidy(c).lower()) in _YES_NO}:
        notes.append(f"In {column.name!r}, yes was read as 1 and no as 0.")
        column = column.astype(object).map(lambda cell: words.get(cell, cell))
    values, _ = parse_numbers(column, decimal, notes)
    refuse(column, ~np.isfinite(values), _LATE)
    reward = f"a reward, so it was negated: loss = -{column.name}"
    notes.append(f"{column.name!r} is {'the loss: lower is better' if kind == 'loss' else reward}.")
    return values if kind == "loss" else 0.0 - values  # unlike -values, this leaves no -0.0


def question_outcome(frame: Any, key: str, kind: str, losses: Array, actions: Array) -> None:
    """Refuse an outcome that may only be an offer's price."""
    each = pd.Series(losses).groupby(actions).agg(["min", "max", "size"])
    repeats = (each["size"] - 1).groupby(each["min"]).sum()
    fixed = each["min"].equals(each["max"]) and repeats.sum() - repeats.max() >= _ENOUGH
    rivals = list(frame.filter(regex=_BOUGHT)) if key == "cost" else []
    if fixed or rivals:
        cause = f"the action alone fixes {key!r}" if fixed else f"{key!r} is beside {rivals[0]!r}"
        raise ValueError(
            f"{cause}, so it may be a price and not the outcome. Name the "
            f"outcome with `reward` or `loss`. If this is it, give `{kind}={key!r}`."
        )
