"""Whom each row of a table belongs to, and whether rows were drawn one by one."""

import re
from typing import Any

import numpy as np
import pandas as pd

from course_utils._checks import Array, listing
from course_utils.formats._cells import MISSING
from course_utils.formats._options import Options, column, keys

_PERSON = "user|customer|client|patient|visitor|member|subscriber|subject|participant|person|unit"
_ID = "[._]?(id|uu?id|guid|key|hash|pseudo_?id)"
_RANKS = (  # a person has sessions, and a session has events
    re.compile(rf"{_PERSON}|(.*\.)?uid|.*({_PERSON}|account|student|player|distinct){_ID}"
               r"|(user|customer|patient)_?(name|no|number)"),
    re.compile(rf"session|.*(session|visit|cookie|anonymous|device){_ID}"),
    re.compile(rf"id|uuid|.*(event|impression|request|decision|order|transaction){_ID}"),
)  # fmt: skip
_WEIGHTS = re.compile(
    r"(.*[._])?(sampl(e|ing)|survey|design|row|case|obs|instance|importance|freq(uency)?|[pf])"
    r"_?(weights?|wg?t)|(down_?)?sampl(e|ing)_?(rate|prob(ability)?)"
)
_NOBODY = [*MISSING, "anonymous", "guest", "unknown"]
_KINDS = 3  # a column `user` with so few values holds kinds of user, such as new and returning
_FEWEST = 20  # fewer groups than this may as well be categories
_SAMPLE = 50_000  # so many rows show whether groups were assigned together
_ODDS = 1e6  # against a false alarm on a column


def rank(key: str) -> int | None:
    """0 if this is a usual name for a person's identifier, 1 for a session's, 2 for an event's."""
    return next((i for i, names in enumerate(_RANKS) if names.fullmatch(key)), None)


def read_units(
    frame: pd.DataFrame, feedback: list[str], options: Options, notes: list[str]
) -> tuple[Any, list[str]]:
    """Each row's unit or None, and the columns of identifiers, of which the unit's is first."""
    if (named := options.said("unit")) is False:
        return None, []
    ids = {k: _identifiers(frame[k]) for k in frame if k not in feedback and rank(k) is not None}
    counts = {key: cells.nunique() for key, cells in ids.items()}
    kinds = {key: _KINDS if not re.search(f"{_ID}$", key) else 0 for key in ids}
    found = sorted((k for k in ids if counts[k] > kinds[k]), key=lambda k: (rank(k), counts[k]))
    repeated = [key for key in found if counts[key] < ids[key].count()]
    if named is not None:
        ids[named] = _identifiers(frame[column(frame, named, "unit")])
        found = [named, *(key for key in found if key != named and counts[key] >= _FEWEST)]
    elif not found or (rank(found[0]) and not repeated):  # a person may return in another file
        return None, found
    else:
        best = [key for key in repeated if rank(key) == rank(found[0])]
        if len({pd.factorize(ids[key])[0].tobytes() for key in best}) > 1:
            raise ValueError(f"{listing(best)} could each be the unit. Choose with `unit`.")
        if (count := counts[found[0]]) < min(_FEWEST, ids[found[0]].count() / _FEWEST):
            raise ValueError(
                f"{found[0]!r} has only {count} value(s). If it says whom a row belongs to, give "
                f"`unit={found[0]!r}`. If not, name another `unit`, or give `unit=False`."
            )
    units = ids[found[0]]
    for key in found[1:]:  # an anonymous visitor is known by the session, or else is new
        units = units.fillna(f"{key} " + ids[key])
    units = units.fillna("row " + pd.Series(np.flatnonzero(units.isna()), dtype="string"))
    notes.append(f"Unit: {found[0]!r}. The rows belong to {units.nunique():,} units.")
    if found[-1] in repeated:
        again = (ids[found[-1]].duplicated() & ids[found[-1]].notna()).to_numpy()
        copies = frame.filter(regex="^(?!unnamed|index$|row$)").duplicated()[again]
        if copies.all() or (copies.any() and rank(found[-1]) == 2):
            notes.append(
                f"{copies.sum():,} row(s) repeat an earlier one, {found[-1]!r} and all. If they "
                "were exported twice, remove them. Each shares a unit with its original."
            )
    return units.to_numpy(dtype=str), found


def _identifiers(cells: pd.Series) -> pd.Series:
    text = cells.reset_index(drop=True).astype("string").str.strip().str.removesuffix(".0")
    return text.mask(text.str.lower().isin(_NOBODY))


def refuse_groups(frame: pd.DataFrame, actions: Array, p: Array, units: Array | None) -> None:
    """Refuse a table in which some column's groups, such as clinics, each got one action.

    If units draw their actions separately, then [same action as the group's last unit] / p
    averages at most 1, however much the logger relies on that column. A gambler who stakes half
    their money on it each time multiplies that money by m with a chance of at most 1 / m.
    """
    rows = np.random.default_rng(0).permutation(len(frame))[:_SAMPLE]  # a file may be sorted
    rows = rows if units is None else rows[~pd.Series(units[rows]).duplicated()]
    actions, p, suspects = actions[rows], p[rows], []
    unlike = np.mean(actions != np.roll(actions, 1))  # between any two rows
    fewest = max(_FEWEST, 2 * len(set(actions)))  # a value for each action makes no groups
    for key in frame:
        codes, cells = pd.factorize(frame[key].iloc[rows])
        if len(cells) >= fewest and not (cells.dtype.kind == "f" and (cells % 1).any()):
            last = pd.Series(actions).groupby(codes).shift().to_numpy()
            paired = (codes >= 0) & ~np.isnan(last)
            same = (actions == last)[paired]
            won = np.log(0.5 + 0.5 * same / p[paired]).sum()
            suspects += [key] * bool(won > np.log(_ODDS) and np.mean(~same) < unlike / 10)
    if suspects:
        raise ValueError(
            f"rows with the same {listing(suspects)} have the same action far more often than the "
            f"propensities allow. If each group was assigned as one, give `unit={suspects[0]!r}`. "
            "If not, the propensities are wrong or the column was filled in after the action: "
            "give `unit=False`, or name the true `unit`, and read the health report."
        )


def refuse_weights(frame: pd.DataFrame, options: Options) -> None:
    for key in frame:
        if (
            _WEIGHTS.fullmatch(key)
            and key not in keys(options.context)
            and frame[key].nunique() > 1
        ):
            raise ValueError(
                f"{key!r} says that the rows were sampled unevenly, and a log counts all rows "
                "alike. Export an even sample, or keep each row with a chance in proportion to its "
                "weight and remove the column. If it is a feature, list it under `context`."
            )
