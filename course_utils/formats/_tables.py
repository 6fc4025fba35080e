"""Between a table with named columns and a log."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course_utils._checks import listing, logarithm_hint
from course_utils.formats._actions import number_actions
from course_utils.formats._cells import distinct, parse_numbers, refuse, unit_notes
from course_utils.formats._columns import flatten
from course_utils.formats._encoder import ColumnEncoder
from course_utils.formats._kinds import kind_of
from course_utils.formats._named_log import (
    NamedLog,
    earlier_names,
    later_action_notes,
    require_single_actions,
)
from course_utils.formats._options import USUAL_NAMES, TableOptions, columns
from course_utils.log import BanditLog

_YES_NO = {"yes": 1.0, "y": 1.0, "no": 0.0, "n": 0.0}
_SLOTS = ("position", "slot")
_BOOKKEEPING = ("id", "index", "row", "timestamp", "date")


def from_dataframe(
    frame: pd.DataFrame,
    *,
    action: str | None = None,
    loss: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    context: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    action_names: Sequence[Any] | None = None,
    n_actions: int | None = None,
    like: Any = None,
) -> NamedLog:
    """Make a log from a table with one row an event.

    `action`, `propensity` and one of `loss` and `reward` name their columns, where the usual
    names do not apply. A reward is negated. `context` lists the columns a policy may see
    (default: the others), and `categorical` those whose numbers are really codes. If some
    action was never logged, list them all in `action_names`, or give `n_actions` for 0, 1, ...

    `like` is an earlier log, or a policy learned from one. This table then gets the same
    features and action numbers, and the notes say what became of anything new.
    """
    named = {"action": action, "loss": loss, "reward": reward, "propensity": propensity}
    return table_to_log(
        frame, TableOptions(named, context, categorical, action_names, n_actions, like)
    )


def to_dataframe(log: BanditLog) -> pd.DataFrame:
    """The log as a table: the encoded context, then `action` (by name), `loss`, `propensity`."""
    require_single_actions(log, "a table")
    table, ids = log.distinct
    names = list(log.names.features or (f"x{j}" for j in range(table.shape[1])))
    actions = np.array(log.names.actions)[log.actions] if log.names.actions else log.actions
    if sparse.issparse(table):
        frame = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(table[ids]), columns=names)
        frame = frame.fillna(0.0)  # pandas reads the absent entries as NaN
    else:
        frame = pd.DataFrame(table[ids], columns=names)
    taken = {"action", "loss", "propensity"}
    frame = frame.rename(columns=lambda name: f"context_{name}" if name in taken else name)
    return frame.assign(action=actions, loss=log.losses, propensity=log.propensities)


def table_to_log(
    frame: pd.DataFrame,
    options: TableOptions,
    decimal: str | None = None,
    notes: Sequence[str] = (),
) -> NamedLog:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"got a {type(frame).__name__}. Give a pandas DataFrame, or use read_log.")
    earlier: Any = None if options.like is None else earlier_names(options.like, ColumnEncoder)
    frame, nested = flatten(frame, keep=options.code_columns())
    _, action = options.find(frame, "action")
    kind, outcome = options.find(frame, "loss", "reward")
    _, propensity = options.find(frame, "propensity")
    roles = {"action": action, kind: outcome, "propensity": propensity}
    if len({action, outcome, propensity}) < 3:
        raise ValueError(f"the action, the {kind} and the propensity need a column each.")
    if frame.empty:
        raise ValueError("there are no rows below the header. Export the log again.")

    said = [*notes, f"Action: {action!r}. Propensity: {propensity!r}."]
    propensities = _numbers(frame[propensity], decimal, said)
    if (bad := (propensities <= 0) | (propensities > 1)).any():
        problem = "is not above 0 and at most 1. Write a probability as 0.25 or as 25%."
        refuse(frame[propensity], bad, problem + logarithm_hint(propensities))
    losses = _numbers(_yes_no(frame[outcome], said), decimal, said)
    if kind == "reward":
        losses = 0.0 - losses  # unlike -losses, this leaves no -0.0
        said.append(f"{outcome!r} is a reward, so it was negated: loss = -{outcome}.")
    else:
        said.append(f"{outcome!r} is the loss: lower is better.")
    actions, names = number_actions(frame[action], options, earlier and earlier.actions)
    if len(frame[action].unique()) > np.count_nonzero(np.bincount(actions)):
        said.append("Action names that differ only by stray spaces or in form were merged.")

    others = [key for key in frame if key not in roles.values()]
    if nested:
        said.append(f"The cells of {listing(nested)} were spread out, a column for each part.")
    if earlier:
        said += later_action_notes(earlier.actions, names, actions)
        encoder = _same_context(earlier.encoder, frame[others], nested, options, decimal, said)
    else:
        context = _choose_context(frame, others, options, decimal, said)
        encoder = ColumnEncoder(decimal, roles, nested, *context)
    contexts = encoder.encode(frame, nested, said)
    return NamedLog((contexts, actions, losses, propensities), names, encoder, said)


def _yes_no(column: pd.Series, notes: list[str]) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, cells = distinct(column)
    if _YES_NO.keys().isdisjoint(map(str.lower, cells)):
        return column
    notes.append(f"In {column.name!r}, yes was read as 1 and no as 0.")
    values = np.array([_YES_NO.get(cell.lower(), cell) for cell in cells], dtype=object)
    return pd.Series(values[codes], column.index, name=column.name)


def _numbers(column: pd.Series, decimal: str | None, notes: list[str]) -> np.ndarray:
    values, _ = parse_numbers(column, decimal)
    if (bad := ~np.isfinite(values)).any():
        refuse(column, bad, "is not a finite number. Correct it or remove the row.")
    notes += unit_notes(column)
    return values


def _same_context(
    earlier: ColumnEncoder,
    frame: pd.DataFrame,
    nested: list[str],
    options: TableOptions,
    decimal: str | None,
    notes: list[str],
) -> ColumnEncoder:
    if options.context is not None or options.categorical:
        raise ValueError("`like` settles the context. Leave out `context` and `categorical`.")
    notes.append("The features and the actions' numbers are those of the earlier log.")
    if unused := [key for key in frame if key not in {*earlier.numbers, *earlier.categories}]:
        notes.append(f"Columns not used: {listing(unused)}.")
    return earlier.for_later(frame, decimal, nested, notes)


def _choose_context(
    frame: pd.DataFrame,
    others: list[str],
    options: TableOptions,
    decimal: str | None,
    notes: list[str],
) -> tuple[list[str], dict[str, list[str]], set[str]]:
    """The columns of numbers, those of categories with their values, and those with gaps."""
    context, codes = options.context, columns(frame, options.categorical)
    if context is None:
        # A second outcome would tell the policy the future; a row number tells it nothing.
        reserved = {*_BOOKKEEPING, *USUAL_NAMES["loss"], *USUAL_NAMES["reward"]}
        reserved |= set(USUAL_NAMES["propensity"])
        keys = [k for k in others if k in codes or not (k in reserved or k.startswith("unnamed"))]
    else:
        keys = columns(frame, context)
    if leaked := [key for key in keys if key not in others]:
        raise ValueError(f"{leaked[0]!r} is not known before acting. Remove it from `context`.")

    numbers, categories = [], {}
    for key in keys:
        is_code = key in codes or key in _SLOTS or isinstance(frame[key].dtype, pd.CategoricalDtype)
        kind = kind_of(frame[key], is_code, context is not None or key in codes, decimal)
        if kind == "number":
            numbers.append(key)
        elif kind == "category":
            categories[key] = cells = sorted(distinct(frame[key])[1])
            if len({cell.casefold() for cell in cells}) < len(cells):
                alike = "categories that differ only in letter case"
                notes.append(f"{key!r} has {alike}; they stay apart.")
        else:
            notes.append(f"{key!r} was left out: {kind}.")
    if numbers:
        notes.append(f"Context, as numbers: {listing(numbers, 5)}.")
    if categories:
        notes.append(f"Context, as categories: {listing(categories, 5)}.")
    if not (numbers or categories):
        notes.append("There is no context, so a policy must treat every row alike.")
    if unused := [key for key in others if key not in keys and frame[key].notna().any()]:
        notes.append(f"Columns not used: {listing(unused)}.")
    for slot in (key for key in others if key in _SLOTS):
        fate = "kept as context" if slot in keys else "left out, so all slots are pooled"
        notes.append(f"{slot!r} was {fate}: each row is one item in one slot.")
    return numbers, categories, {key for key in [*numbers, *categories] if frame[key].hasnans}
