"""Between a log and a table with named columns, or Open Bandit Pipeline's dictionary."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._arrays import dense
from .._candidates import Candidates
from .._checks import Array, listing
from .._names import Names
from ..log import NO_RANKINGS, BanditLog, check_log
from . import _feedback
from ._cells import flatten
from ._context import ColumnEncoder
from ._events import Events, suggest_event
from ._named_log import NamedLog, Options, keys, numbered
from ._who_and_when import TIME, rank, read_times, read_units, refuse_groups

_WEIGHTS = (
    r"(^|[._])((sampl(e|ing)|survey|design|row|case|obs|instance|importance|freq(uency)?|[pf])"
    r"_?(weights?|wg?t)|(down_?)?sampl(e|ing)_?(rate|prob(ability)?))$"
)


def from_dataframe(frame: pd.DataFrame, **options: Any) -> NamedLog:
    """Make a log from a table. The options are those of `read_log`."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"got a {type(frame).__name__}. Give a pandas DataFrame, or use read_log.")
    given = Options(**options)
    for j, key in enumerate(keys(frame.index.names)):  # an index may say who or when
        usual = rank(key) is not None or TIME.fullmatch(key)
        roles = "unit", "time", *(("event", "action") if given.said("event") else ())
        if (usual or key in given.names_for(*roles)) and key not in keys(frame.columns):
            frame = frame.assign(**{key: frame.index.get_level_values(j)})
    return table_to_log(frame, given, None, [])


def table_to_log(frame: Any, options: Options, decimal: str | None, notes: list[str]) -> NamedLog:
    earlier, event = options.earlier, options.said("event")
    options.check_kind(ColumnEncoder, bool(event))
    whole = [*keys(options.categorical), *options.earlier_columns("categories")]
    frame, nested = flatten(frame, whole)
    if event is None:
        suggest_event(frame, options)
    if not event and (named := options.names_for("action")) & {*nested} and not named & {*frame}:
        remedy = "Give one action a row, or name its column with `action`."
        raise ValueError(f"the action's cells hold several values. {NO_RANKINGS} {remedy}")
    action = event or options.find(frame, "action")[1]
    kind, outcome = options.find(frame, "loss", "reward")
    share = options.said("propensity")  # an earlier table's shares give way to a column
    if share is None or isinstance(share, str) or options.names_for("propensity") & {*frame}:
        _, share = options.find(frame, "propensity")
    feedback = [key for key in (action, outcome, share) if isinstance(key, str)]
    if len(set(feedback)) < len(feedback):
        raise ValueError(f"the action, the {kind} and the propensity need a column each.")
    _refuse_leaks(options, feedback)
    if frame.empty:
        raise ValueError("there are no rows below the header. Export the log again.")
    features = [*keys(options.context), *keys(options.action_features)]
    features += options.earlier_columns("numbers")
    for key in frame.filter(regex=_WEIGHTS):
        if key not in feedback + features and frame[key].nunique() > 1:
            raise ValueError(
                f"{key!r} says that the rows were sampled unevenly, but a log counts all alike. "
                "Export an even sample, or keep each row with a chance in proportion to its weight "
                "and remove the column. If it is a feature, list it under `context`."
            )

    roles = {"action": action, kind: outcome, "propensity": share}
    codes, context = options.listed(frame, "categorical") or [], options.listed(frame, "context")
    if event:
        frame, y, offers, of_actions = _candidates(frame, roles, nested, decimal, options, notes)
        action, names = roles["action"] or event, list(range(offers.n_actions))
        feedback = [key for key in frame if key in roles.values()]
        # The guards below ask whether two rows took the same thing, wherever it was listed.
        taken = y if offers.labels is None else pd.factorize(offers.labels[offers.starts + y])[0]
    else:
        notes.append(f"Action: {action!r}. Propensity: {share!r}.")
        y, names = _feedback.read_actions(frame[action], options, notes)
        options.compare(names, taken := y, notes)
    cells = frame[share] if share in feedback else _feedback.as_propensities(share, frame[action])
    p = _feedback.read_propensities(cells, decimal, notes)
    losses = _feedback.read_losses(frame[outcome], kind, decimal, notes)
    if options.said(kind) != outcome:
        _feedback.question_outcome(frame, outcome, kind, losses, taken)
    others = frame.drop(columns=feedback)
    no_unit = [key for key in feedback if not (key == event and rank(key) == 0)]
    units, who = read_units(frame, no_unit, features + whole, options.said("unit"), notes)
    if options.said("unit") is None:
        refuse_groups(others, taken, p, units)
    times, when = read_times(others, options, decimal)
    if unused := who[units is not None :]:
        notes.append(f"Other identifiers, which are no features unless listed: {listing(unused)}.")
    notes += [f"Time: {listing(when)}."] * bool(when)
    notes += [f"The cells of {listing(nested)} were spread out into columns."] * bool(nested)

    roles["unit"] = who[0] if who and rank(who[0]) == 0 else options.said("unit")
    roles["time"] = options.said("time") if times is None else when[0]
    if earlier:
        encoder = replace(earlier, decimal=decimal, roles=roles, ignored={})
        notes.append("The features and the actions' numbers are those of the earlier log.")
        if left := set(others).difference(earlier.columns, who, when):
            notes.append(f"Columns not used: {listing(sorted(left))}.")
    else:
        encoder = ColumnEncoder(decimal, roles, nested)
        encoder.fit(others, who + when, codes, context, notes)
    X = encoder.encode(others, nested, notes, later=bool(earlier))
    log = NamedLog(names, encoder, notes, X, y, losses, p, units=units, times=times)
    return log.offering(offers, of_actions) if event else log


def _candidates(
    frame: Any, roles: dict, nested: list[str], decimal: str | None, options: Options, notes: list
) -> tuple[pd.DataFrame, Array, Candidates, ColumnEncoder]:
    """A row for each event, its choice, the candidates and their encoder. It completes `roles`."""
    event, outcome, share = roles.values()  # so far, the event stands in for the action
    events, free = Events(frame, event), [key for key in frame if key not in roles.values()]
    action = events.find(options, "action", free)
    mark = events.find(options, "chosen", [key for key in free if key != action])
    roles |= {"event": event, "action": action, "chosen": mark}
    _refuse_leaks(options, [mark])
    _refuse_leaks(options, [action], "context")
    labels, chosen = events.labels(action), events.choices(mark, action, outcome, share)
    said = [key for key in ("event", "action", "chosen", "propensity") if roles[key]]
    notes.append(" ".join(f"{role.title()}: {roles[role]!r}." for role in said))
    notes.append("What is the same throughout each event is context. What varies is a candidate's.")
    frame, own = events.split(chosen, roles, options, notes)
    if options.said("time") is None and not any(map(TIME.fullmatch, frame)):
        for key in (key for key in own if key in ("date", "timestamp", "datetime", "ts")):
            remedy = f"If it says when each happened, give `time={key!r}`, or else `time=False`."
            raise ValueError(f"{key!r} varies within events. {remedy}")
    if earlier := options.earlier_of_actions:
        encoder = replace(earlier, decimal=decimal, ignored={})
    else:
        encoder = ColumnEncoder(decimal, roles, nested, ignores_new=True)
        codes: list = [*options.listed(events.frame, "categorical"), action]
        encoder.fit(own, [], codes, options.listed(events.frame, "action_features"), notes)
        if action and not encoder.columns:
            notes.append("Only its identifier describes a candidate, so new ones all look alike.")
            encoder.fit(events.frame[[action]], [], codes, [action], notes)
    if not encoder.columns:
        remedy = "Check `event`, and give their identifier as `action`, or list `action_features`."
        raise ValueError(f"no column describes the candidates. {remedy}")
    F = encoder.encode(events.frame, nested, notes, later=bool(earlier))
    offers = numbered(F, events.counts, labels)
    return frame, offers.actions[chosen], offers, encoder


def _refuse_leaks(options: Options, feedback: list, *lists: str) -> None:
    for option in lists or ("context", "action_features"):
        if leaked := [key for key in keys(getattr(options, option)) if key in feedback]:
            remedy = f"Remove it from `{option}`."
            raise ValueError(f"{leaked[0]!r} is not known before acting. {remedy}")


def to_dataframe(log: BanditLog) -> pd.DataFrame:
    """The encoded context, `action` by name, `loss`, `propensity`, any `unit_id`, `timestamp`.

    A log with candidates gets a row for each, and reads back with `event="event_id"`.
    """
    X, offers = _flat_contexts(log), log.candidates
    rows, y = (offers.rows, offers.actions) if offers else (slice(None), log.actions)
    ours = {"action": np.array(log.names.actions)[y] if log.names.actions else y}
    more = {"loss": log.losses, "propensity": log.propensities}
    more |= {k: x for k, x in [("unit_id", log.units), ("timestamp", log.times)] if x is not None}
    ours |= {key: values[rows] for key, values in more.items()}
    if offers:
        blank = np.where(y == log.actions[rows], 1, np.nan)
        ours |= {"event_id": rows, "loss": ours["loss"] * blank}
        ours |= {"propensity": ours["propensity"] * blank}
        ours |= {} if offers.labels is None else {"action": offers.labels}
    frame = _frame(X[rows], log.names, "x", "context_", ours)
    if log.n_action_features:
        own = _frame(offers.pair_features, log.names.of_actions, "f", "action_", [*ours, *frame])
        frame = pd.concat([frame, own], axis=1)
    return frame.assign(**ours)


def _frame(X: Any, names: Any, letter: str, prefix: str, taken: Any) -> pd.DataFrame:
    columns = (names and names.features) or [f"{letter}{j}" for j in range(X.shape[1])]
    if sparse.issparse(X):  # pandas reads the absent entries as NaN
        X = pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X)).fillna(0.0)
    return pd.DataFrame(X).set_axis([prefix * (x in taken) + x for x in columns], axis="columns")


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
    if log.candidates:
        raise ValueError("log: that dictionary cannot say what was on offer. Use to_dataframe.")
    sizes = {"n_rounds": len(log), "n_actions": log.n_actions, "position": None}
    return sizes | {"context": X, "action": y, "reward": 0.0 - log.losses, "pscore": p}


def _flat_contexts(log: BanditLog) -> Any:
    check_log(log)
    if log.n_labels or log.contexts.ndim != 2:
        raise ValueError("log: only single actions and flat contexts can be exported. Use arrays.")
    return log.contexts.copy()
