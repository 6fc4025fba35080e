"""Between a log and a table with named columns, or Open Bandit Pipeline's dictionary."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import dense
from .._checks import listing
from .._names import Names
from ..log import BanditLog, check_log
from . import _feedback
from ._cells import flatten
from ._context import ColumnEncoder
from ._named_log import NamedLog, Options, keys
from ._who_and_when import TIME, rank, read_times, read_units, refuse_groups

_WEIGHTS = (
    r"(^|[._])((sampl(e|ing)|survey|design|row|case|obs|instance|importance|freq(uency)?|[pf])"
    r"_?(weights?|wg?t)|(down_?)?sampl(e|ing)_?(rate|prob(ability)?))$"
)


def from_dataframe(frame: pd.DataFrame, **options: Any) -> NamedLog:
    """Make a log from a table with one row an event. The options are those of `read_log`."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"got a {type(frame).__name__}. Give a pandas DataFrame, or use read_log.")
    given = Options(**options)
    for j, key in enumerate(keys(frame.index.names)):  # an index may say who or when
        usual = rank(key) is not None or TIME.fullmatch(key)
        if (usual or key in given.names_for("unit", "time")) and key not in keys(frame.columns):
            frame = frame.assign(**{key: frame.index.get_level_values(j)})
    return table_to_log(frame, given, None, [])


def table_to_log(frame: Any, options: Options, decimal: str | None, notes: list[str]) -> NamedLog:
    earlier = options.earlier
    frame, nested = flatten(
        frame, [*keys(options.categorical), *getattr(earlier, "categories", ())]
    )
    _, action = options.find(frame, "action")
    kind, outcome = options.find(frame, "loss", "reward")
    share = options.said("propensity")  # an earlier table's shares give way to a column
    if share is None or isinstance(share, str) or options.names_for("propensity") & {*frame}:
        _, share = options.find(frame, "propensity")
    feedback = [key for key in (action, outcome, share) if isinstance(key, str)]
    if len(set(feedback)) < len(feedback):
        raise ValueError(f"the action, the {kind} and the propensity need a column each.")
    if leaked := [key for key in keys(options.context) if key in feedback]:
        raise ValueError(f"{leaked[0]!r} is not known before acting. Remove it from `context`.")
    if frame.empty:
        raise ValueError("there are no rows below the header. Export the log again.")
    features = [*keys(options.context), *getattr(earlier, "numbers", ())]
    for key in frame.filter(regex=_WEIGHTS):
        if key not in feedback + features and frame[key].nunique() > 1:
            raise ValueError(
                f"{key!r} says that the rows were sampled unevenly, but a log counts all alike. "
                "Export an even sample, or keep each row with a chance in proportion to its weight "
                "and remove the column. If it is a feature, list it under `context`."
            )

    notes.append(f"Action: {action!r}. Propensity: {share!r}.")
    y, names = _feedback.read_actions(frame[action], options, notes)
    options.compare(ColumnEncoder, names, y, notes)
    cells = frame[share] if share in feedback else _feedback.as_propensities(share, frame[action])
    p = _feedback.read_propensities(cells, decimal, notes)
    losses = _feedback.read_losses(frame[outcome], kind, decimal, notes)
    if options.said(kind) != outcome:
        _feedback.question_outcome(frame, outcome, kind, losses, y)
    others = frame.drop(columns=feedback)
    listed = [*features, *keys(options.categorical), *getattr(earlier, "categories", ())]
    units, who = read_units(frame, feedback, listed, options.said("unit"), notes)
    if options.said("unit") is None:
        refuse_groups(others, y, p, units)
    times, when = read_times(others, options, decimal)
    if unused := who[units is not None :]:
        notes.append(f"Other identifiers, which are no features unless listed: {listing(unused)}.")
    notes += [f"Time: {listing(when)}."] * bool(when)
    notes += [f"The cells of {listing(nested)} were spread out into columns."] * bool(nested)

    roles = {"action": action, kind: outcome, "propensity": share}
    roles["unit"] = who[0] if who and rank(who[0]) == 0 else options.said("unit")
    roles["time"] = options.said("time") if times is None else when[0]
    if earlier:
        encoder = replace(earlier, decimal=decimal, roles=roles, ignored={})
        notes.append("The features and the actions' numbers are those of the earlier log.")
        if left := set(others).difference(earlier.numbers, earlier.categories, who, when):
            notes.append(f"Columns not used: {listing(sorted(left))}.")
    else:
        encoder = ColumnEncoder(decimal, roles, nested)
        encoder.fit(others, who + when, options, notes)
    X = encoder.encode(others, nested, notes, later=bool(earlier))
    return NamedLog(names, encoder, notes, X, y, losses, p, units=units, times=times)


def to_dataframe(log: BanditLog) -> pd.DataFrame:
    """The encoded context, `action` by name, `loss`, `propensity`, any `unit_id`, `timestamp`."""
    X, names = _flat_contexts(log), log.names.features or [f"x{j}" for j in range(log.n_features)]
    if sparse.issparse(X):  # pandas reads the absent entries as NaN
        X = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X)).fillna(0.0)
    actions = np.array(log.names.actions)[log.actions] if log.names.actions else log.actions
    ours = {"action": actions, "loss": log.losses, "propensity": log.propensities}
    ours |= {k: x for k, x in [("unit_id", log.units), ("timestamp", log.times)] if x is not None}
    names = [f"context_{name}" if name in ours else name for name in names]
    return pd.DataFrame(X).set_axis(names, axis="columns").assign(**ours)


def from_obp(feedback: Mapping[str, Any]) -> NamedLog:
    """Make a log from the dictionary. Context columns are called x0, x1, ... and `position`."""
    needed = ("context", "action", "reward", "pscore")
    if missing := [key for key in needed if feedback.get(key) is None]:
        raise ValueError(f"the feedback has no {missing[0]!r}. It needs {', '.join(needed)}.")
    frame = pd.DataFrame(np.asarray(feedback["context"])).add_prefix("x")
    for key in (key for key in ("position", *needed[1:]) if feedback.get(key) is not None):
        if np.shape(feedback[key]) != (len(frame),):
            raise ValueError(f"{key!r} needs one value for each of {len(frame)} contexts.")
        frame[key] = np.asarray(feedback[key])
    n_actions = feedback.get("n_actions") or int(np.max(feedback["action"], initial=0)) + 1
    log = from_dataframe(frame, reward="reward", unit=False, n_actions=n_actions)
    # Those names are ours, so a policy with names of its own goes by position. Slots are real.
    log.names = replace(log.names, actions=None) if "position" in frame else Names()
    return log


def to_obp(log: BanditLog) -> dict[str, Any]:
    """The log as that dictionary: reward = -loss, and any slot stays inside the context."""
    X, y, p = dense(_flat_contexts(log)), log.actions.copy(), log.propensities.copy()
    sizes = {"n_rounds": len(log), "n_actions": log.n_actions, "position": None}
    return sizes | {"context": X, "action": y, "reward": 0.0 - log.losses, "pscore": p}


def _flat_contexts(log: BanditLog) -> Any:
    check_log(log)
    if log.n_labels or log.contexts.ndim != 2:
        raise ValueError("log: only single actions and flat contexts can be exported. Use arrays.")
    return log.contexts.copy()
