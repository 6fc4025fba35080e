"""Between a table with named columns and a log."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from course_utils._checks import listing
from course_utils._names import column_key
from course_utils.formats import _feedback, _times, _units
from course_utils.formats._columns import flatten
from course_utils.formats._context import choose_context
from course_utils.formats._encoder import ColumnEncoder
from course_utils.formats._named_log import NamedLog, earlier_encoder, require_single_actions
from course_utils.formats._options import Options, keys
from course_utils.log import BanditLog


def from_dataframe(frame: pd.DataFrame, **options: Any) -> NamedLog:
    """Make a log from a table with one row an event. Columns with usual names need no option.

    Args:
        action, loss, reward: their columns. Give a loss or a reward, which is negated.
        propensity: its column, or one number, or a dictionary with each action's share.
        unit, time: the columns that say whom a row belongs to and when it happened, or False.
        context: the columns that a policy may see (default: the others).
        categorical: the columns whose numbers are really codes.
        action_names, n_actions: every action, or how many, if some were never logged.
        like: an earlier log, or a policy learned from one, whose roles, features and action
            numbers this table gets. The notes say what became of anything new.
    """
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"got a {type(frame).__name__}. Give a pandas DataFrame, or use read_log.")
    given = Options(**options)
    for name in frame.index.names:  # an index may say who or when
        key = column_key(name)
        usual = _units.rank(key) is not None or _times.NAMES.fullmatch(key)
        if (usual or key in given.names_for("unit", "time")) and key not in keys(frame.columns):
            frame = frame.assign(**{key: frame.index.get_level_values(name)})
    return table_to_log(frame, given)


def to_dataframe(log: BanditLog) -> pd.DataFrame:
    """The encoded context, `action` by name, `loss`, `propensity`, any `unit_id`, `timestamp`."""
    require_single_actions(log, "a table")
    names = list(log.names.features or (f"x{j}" for j in range(log.n_features)))
    actions = np.array(log.names.actions)[log.actions] if log.names.actions else log.actions
    if sparse.issparse(X := log.contexts):  # pandas reads the absent entries as NaN
        frame = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X), columns=names).fillna(0.0)
    else:
        frame = pd.DataFrame(X, columns=names, copy=True)
    ours = {"action": actions, "loss": log.losses, "propensity": log.propensities}
    ours |= {k: x for k, x in [("unit_id", log.units), ("timestamp", log.times)] if x is not None}
    return frame.rename(columns={name: f"context_{name}" for name in ours}).assign(**ours)


def table_to_log(
    frame: pd.DataFrame, options: Options, decimal: str | None = None, notes: Sequence[str] = ()
) -> NamedLog:
    earlier = earlier_encoder(options.like, ColumnEncoder)
    frame, nested = flatten(frame, {*keys(options.categorical), *options.earlier("categories")})
    _, action = options.find(frame, "action")
    kind, outcome = options.find(frame, "loss", "reward")
    propensity = options.said("propensity")  # an earlier table's shares give way to a column
    if not isinstance(propensity, Real | Mapping) or options.names_for("propensity") & {*frame}:
        _, propensity = options.find(frame, "propensity")
    feedback = [key for key in (action, outcome, propensity) if isinstance(key, str)]
    if len(set(feedback)) < len(feedback):
        raise ValueError(f"the action, the {kind} and the propensity need a column each.")
    if leaked := [key for key in keys(options.context) if key in feedback]:
        raise ValueError(f"{leaked[0]!r} is not known before acting. Remove it from `context`.")
    if frame.empty:
        raise ValueError("there are no rows below the header. Export the log again.")

    said = [*notes, f"Action: {action!r}. Propensity: {propensity!r}."]
    actions, names = _feedback.read_actions(frame[action], options, said)
    if isinstance(propensity, str):
        p = _feedback.read_propensities(frame[propensity], decimal, said)
    else:
        p = _feedback.fixed_shares(propensity, frame[action])
    losses = _feedback.read_losses(frame[outcome], kind, decimal, said)
    if options.said(kind) != outcome:
        _feedback.question_outcome(outcome, kind, losses, actions)

    others = frame.drop(columns=feedback)
    _units.refuse_weights(others, options)
    units, who = _units.read_units(frame, feedback, options, said)
    if options.said("unit") is None:
        _units.refuse_groups(others, actions, p, units)
    times, when = _times.read_times(others, options, decimal)
    said += [f"Time: {listing(when)}."] * bool(when)
    if nested:
        said.append(f"The cells of {listing(nested)} were spread out, a column for each part.")

    roles = {"action": action, kind: outcome, "propensity": propensity}
    roles["unit"] = options.said("unit") if units is None else who[0]
    roles["time"] = options.said("time") if times is None else when[0]
    if earlier:
        encoder = replace(earlier, decimal=decimal, roles=roles, ignored={})
        said.append("The features and the actions' numbers are those of the earlier log.")
        used = {*earlier.numbers, *earlier.categories, *who, *when}
        if unused := [key for key in others if key not in used]:
            said.append(f"Columns not used: {listing(unused)}.")
    else:
        encoder = ColumnEncoder(decimal, roles, nested)
        choose_context(others, who + when, options, encoder, said)
    columns = encoder.encode(others, nested, said, later=bool(earlier)), actions, losses, p
    return NamedLog(columns, names, encoder, said, options.like, units=units, times=times)
