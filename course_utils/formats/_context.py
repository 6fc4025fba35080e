"""Which columns of a table are numbers, which are categories, and which are best left out."""

import re

import numpy as np
import pandas as pd

from course_utils._checks import listing
from course_utils.formats._cells import distinct, loosely, parse_numbers, tidy
from course_utils.formats._encoder import ColumnEncoder
from course_utils.formats._options import USUAL_NAMES, Options, column, keys
from course_utils.formats._times import DATE
from course_utils.formats._units import rank

_SAMPLE = 1000  # so many cells tell a column's kind
_MAX_CATEGORIES = 1000  # a text column with more is taken for an identifier
_MAX_CODES = 50  # and so is a column with more, if it is called one: store_id
_FEW = 20  # so few values or rows never mark a column as useless
_ID = re.compile(r".+[_.]id|id_.+")
_SLOTS = ("position", "slot")
# A second outcome would tell the policy the future, and a row number tells it nothing.
_RESERVED = {"id", "index", "row", "timestamp", "date"}.union(
    *(USUAL_NAMES[role] for role in ("loss", "reward", "propensity"))
)


def choose_context(
    frame: pd.DataFrame, origin: list[str], options: Options, into: ColumnEncoder, notes: list[str]
) -> None:
    """Give the encoder its columns. `frame` lacks the feedback; `origin` says who and when."""
    codes, chosen = _columns(frame, options, "categorical"), _columns(frame, options, "context")
    if options.context is None:
        unfit = {*_RESERVED, *origin, *(key for key in frame if key.startswith("unnamed"))}
        chosen = [key for key in frame if key in codes or key not in unfit]
    for key in chosen:
        is_code = key in codes or key in _SLOTS or isinstance(frame[key].dtype, pd.CategoricalDtype)
        sample = frame[key].dropna()
        sample = sample.iloc[:: len(sample) // _SAMPLE + 1]
        values, is_text = parse_numbers(sample[: 0 if is_code else None], into.decimal)
        is_number = len(values := values[np.isfinite(values)]) >= max(1, is_text.sum())
        if options.context is None and key not in codes:
            is_id = rank(key) is not None or (is_number and bool(_ID.fullmatch(key)))
            if is_id and re.search("id$|^id", key) and not (values % 1).any():
                is_number = False
            if not is_number and (flaw := _flaw(frame[key], sample, is_id, is_code)):
                notes.append(f"{key!r} was left out: {flaw}.")
                continue
        if is_number:
            into.numbers[key] = np.nan
            continue
        into.categories[key] = cells = sorted(distinct(frame[key])[1])
        if alike := pd.Series(cells)[pd.Series(map(loosely, cells)).duplicated(False)].tolist():
            notes.append(
                f"{key!r} has categories that differ only in letter case, width or a full stop: "
                f"{listing(alike)}. They stay apart."
            )
    used = [*into.numbers, *into.categories]
    into.gaps = {key for key in used if frame[key].hasnans}
    for kind, names in ("numbers", into.numbers), ("categories", into.categories):
        notes += [f"Context, as {kind}: {listing(names, 5)}."] * bool(names)
    if not used:
        notes.append("There is no context, so a policy must treat every row alike.")
    if unused := [k for k in frame if k not in chosen + origin and frame[k].notna().any()]:
        notes.append(f"Columns not used: {listing(unused)}.")
    for slot in (key for key in frame if key in _SLOTS):
        fate = "kept as context" if slot in chosen else "left out, so all slots are pooled"
        notes.append(f"{slot!r} was {fate}: each row is one item in one slot.")


def _flaw(cells: pd.Series, sample: pd.Series, is_id: bool, is_code: bool) -> str | None:
    """Why a column makes poor categories, if it does."""
    if sample.empty:
        return "it is empty"
    if all(DATE.match(tidy(cell)) for cell in sample):
        return "it holds dates. If they say when each row happened, name it with `time`"
    most = _MAX_CODES if is_id else _MAX_CATEGORIES
    if (count := cells.nunique()) > min(most, max(_FEW, 0.9 * len(cells))):
        return f"its {count:,} values look like identifiers. List it under `context` to keep it"
    if len(cells) > _FEW and cells.count() == 1:
        return "it is filled in on one row only"
    return "it never changes" if count == 1 and not (is_code or cells.hasnans) else None


def _columns(frame: pd.DataFrame, options: Options, option: str) -> list[str]:
    """The columns that this option lists. `user` stands for `user.age` and `user.city`."""
    found = []
    for key in keys(getattr(options, option)):
        parts = [name for name in frame if key not in frame and name.startswith(f"{key}.")]
        found += parts or [column(frame, key, option)]
    return list(dict.fromkeys(found))
