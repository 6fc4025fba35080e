"""How a table's rows came about: whom they belong to, when they happened, how they were drawn."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import odds_of_repeats
from .._checks import Array, listing
from ._cells import MISSING, parse_numbers, readings, refuse, tidy
from ._named_log import Options, column

_PERSON = "user|cust(omer)?|client|patient|visitor|member|subscriber|participant|person"
_OWNER = "account|student|learner|player|employee|driver|recipient|household"
_ID = "[._]?(id|uu?id|guid|key|(id_?)?hash|pseudo_?id)"
_RANKS = (  # a person has sessions, and a session has events
    rf"({_PERSON}|subject|unit)(_?(no|number|id))?|user_?name|mrn|email_hash|(.*\.)?uid"
    rf"|.*({_PERSON}|{_OWNER}){_ID}",
    rf"session|.*(session|visit|cookie|anonymous|device|distinct){_ID}",
    rf"id|uuid|.*(event|impression|request|decision|order|transaction){_ID}",
)
MAX_CODES = 50  # a column such as store_id with more values holds identifiers, and no categories
_KINDS = 3  # a column `user` with so few values holds kinds of user, such as new and returning
_FEWEST = 20  # fewer groups than this may as well be categories
_SAMPLE, _ODDS = 50_000, 1e6  # rows that test a column's groups, and odds against a false alarm
_PURE = 0.1  # within a group assigned as one, actions differ under a tenth as often as between

TIME = re.compile(  # but not birth_date, signup_date or response_time
    r"((context|event|log|logged|created|sent|send|shown|visit|impression|request|decision|action"
    r"|exposure|assignment|assigned|treatment|admission|order|server|unix)[._]?)?"
    r"(date|time_?stamp|date_?time|ts|time|day|(?<=\w)at)(_?(utc|ms))?|created|dt"
)
_VAGUE = re.compile("((?<!date)(?<!date_)time|day|^dt)$")  # perhaps a duration or a weekday
_PERIOD = re.compile("^(week|month|quarter|year|period|round)$|^epoch|^unix")
_PERSONAL = re.compile(
    "birth|born|dob|sign|join|regist|first|last|since|expir|due"
)  # not the row's
DATE = re.compile(
    r"([^\W\d]+\.?,? )?(\d{4}[-/.]\d\d?[-/.]\d"  # Friday, 2024-03-01
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d?\. ?\d\d?\. ?\d{4}"  # 3/1/24 and 1.3.2024
    r"|[0-3]\d\.[01]\d\.\d\d\b"  # 01.03.24, but not version 1.10.12
    r"|\d\d?(\.? |[-/.])[^\W\d]{3,9}\.?,?[-/. ]\d\d"  # 1 Mar 2024
    r"|[^\W\d]{3,9}\.? \d\d?(st|nd|rd|th)?,? ([\d:]+ )?\d{4})"  # Mar 01, 2024
)
_CLOCK = r"(?i)T?(\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d*))?)"
_ORDERS = "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"
_FORMS = *_ORDERS, *(form.lower() for form in _ORDERS), "%y-%m-%d", "%Y%m%d", "%d%m%Y", "%m%d%Y"
_REMEDY = "Write dates as 2024-03-01, name another column with `time`, or give `time=False`."


def rank(key: str) -> int | None:
    """0 if this is a usual name for a person's identifier, 1 for a session's, 2 for an event's."""
    return next((i for i, names in enumerate(_RANKS) if re.fullmatch(names, key)), None)


def read_units(
    frame: Any, taken: list[str], listed: list[str], named: Any, notes: list[str]
) -> tuple[Any, list[str]]:
    """Each row's unit or None, and the columns of identifiers, of which the unit's is first."""
    usual = [k for k in frame if rank(k) is not None and k not in taken and named is not False]
    if named is None and not any(rank(key) == 0 for key in usual):
        # Whatever another identifier stands for, it is safest to count its rows as one.
        others = [
            k for k in frame.filter(regex="[._]id$|^e_?mail$") if k not in taken + listed + usual
        ]
        usual += [key for key in others if MAX_CODES < frame[key].nunique() < frame[key].count()]
    ids = frame[list({*usual, column(frame, named, "unit")}) if named else usual].astype("string")
    for key in ids:
        cells = ids[key].str.strip().str.removesuffix(".0")
        ids[key] = cells.mask(cells.str.lower().isin([*MISSING, "anonymous", "guest", "unknown"]))
    counts, filled = ids.nunique(), ids.count()
    found = [key for key in usual if counts[key] > (0 if re.search(f"{_ID}$", key) else _KINDS)]
    ranks = {key: 1 if rank(key) is None else rank(key) for key in usual}
    # A person comes first even if nobody repeats, since people may return in another file.
    found.sort(key=lambda k: (counts[k] == filled[k] and ranks[k] != 0, ranks[k], counts[k]))
    repeated = [key for key in found if counts[key] < filled[key]]
    rivals = [key for key in repeated if ranks[key] == ranks[found[0]]]
    few = [key for key in found if counts[key] < min(_FEWEST, filled[key] / _FEWEST)]
    if named:
        found = [named, *(key for key in found if key != named)]
    elif not found:
        return None, found
    elif len({pd.factorize(ids[key])[0].tobytes() for key in rivals}) > 1:
        raise ValueError(f"{listing(rivals)} could each be the unit. Choose one, with `unit`.")
    elif (key := found[0]) in few:
        raise ValueError(
            f"{key!r} has only {counts[key]} value(s). If it says whom a row belongs to, give "
            f"`unit={key!r}`. If not, name another column with `unit`, or give `unit=False`."
        )
    found[1:] = [key for key in found[1:] if key not in few]  # those are categories
    units = ids[found[0]].array
    for key in found[1:]:  # an anonymous visitor is known by the session, or else is new
        units = units.fillna((f"{key} " + ids[key]).array)
    if len(blank := np.flatnonzero(units.isna())):  # they must differ from another file's too
        table = pd.util.hash_pandas_object(frame).sum()
        units[blank] = [f"row {i} of {table:x}" for i in blank]
    notes.append(f"Unit: {found[0]!r}. The rows belong to {len(units.unique()):,} units.")
    if (key := found[-1]) in repeated:
        rows = frame.filter(regex="^(?!unnamed)")[ids[key].notna().to_numpy()]
        sizes = pd.util.hash_pandas_object(rows, index=False).value_counts()
        # A user's rows can be equal by chance, but hardly all of them, and hardly all in pairs.
        no_chance = rank(key) == 2 or len(sizes) == counts[key] or not (sizes % 2).any()
        if (copies := len(rows) - len(sizes)) and no_chance:
            cause = "If they were exported twice, remove them; each shares its original's unit."
            notes.append(f"{copies:,} row(s) repeat another, {key!r} and all. {cause}")
    return units.to_numpy(dtype=str), found


def refuse_groups(frame: pd.DataFrame, actions: Array, p: Array, units: Array | None) -> None:
    """Refuse a table in which some column's groups, such as clinics, each got one action.

    A unit then repeats the action of its group's last unit more often than the propensities allow.
    """
    rows = np.random.default_rng(0).permutation(len(frame))[:_SAMPLE]  # a file may be sorted
    rows = rows if units is None else rows[~pd.Series(units[rows]).duplicated()]
    y, p, suspects = pd.Series(actions[rows]), p[rows], []
    fewest = 2 * y.nunique() + 1  # a value or two for each action makes no groups
    for key in frame:
        codes, cells = pd.factorize(frame[key].iloc[rows])
        if len(cells) >= fewest and not (cells.dtype.kind == "f" and np.any(cells % 1)):
            # Blanks and the commonest value may only mean "not treated", as a dose of 0 does.
            kept = (codes >= 0) & (codes != np.bincount(codes[codes >= 0]).argmax())
            last = y[kept].groupby(codes[kept]).shift().dropna()
            same, between = y[last.index] == last, y[kept].diff().dropna().ne(0).mean()
            evidence = odds_of_repeats(same.to_numpy(), p[last.index])
            if evidence > np.log(_ODDS) and 1 - same.mean() < _PURE * between:
                suspects.append(key)
    if suspects:
        raise ValueError(
            f"rows with the same {listing(suspects)} share their action more than the propensities "
            f"allow. If each group was assigned as one, give `unit={suspects[0]!r}`. If not, give "
            "`unit=False`, and check the propensities and that the column was known before acting."
        )


def read_times(frame: pd.DataFrame, options: Options, decimal: str | None) -> tuple[Any, list[str]]:
    """Each row's time or None, and the columns of times, of which the finest is first."""
    named = options.said("time")
    usual = frame[[key for key in frame if TIME.fullmatch(key) and named is not False]]
    first = {k: tidy(x.iloc[x.notna().argmax()]) for k, x in usual.items() if x.notna().any()}
    clocks = [key for key in first if re.fullmatch(_CLOCK, first[key])]
    vague = [key for key in first if _VAGUE.search(key) and not DATE.match(first[key])]
    found = [key for key in first if key not in vague + clocks]
    found = [key for key in found if not frame[key].hasnans] or found  # not an order's own date
    if options.time or named in frame:
        found = [column(frame, named, "time")]
    elif not found and (found := [key for key in first if key in clocks or readings(first[key])]):
        values = pd.Series(parse_numbers(frame[key := found[0]], decimal, [])[0])
        if not (values.is_monotonic_increasing and values.nunique() > 1):
            raise ValueError(
                f"{key!r} may say when each row happened, or hold a duration or a time of day. "
                f"Give `time={key!r}` if it orders the rows, and otherwise `time=False`."
            )
    elif not found and named is None:
        found = _unusual_time(frame, decimal)
    if not found:
        return None, []
    times = pd.DataFrame({key: _parse_times(frame[key], decimal) for key in found})
    best, *others = found = sorted(found, key=lambda key: len(found) > 1 and -times[key].nunique())
    if not all(times.sort_values([best, key])[key].is_monotonic_increasing for key in others):
        raise ValueError(f"{listing(found)} put the rows in different orders. Choose with `time`.")
    when, clocks = times[best], [key for key in clocks if key != best]
    if clocks and when.dtype.kind == "M" and when.equals(when.dt.normalize()):
        when = when + _time_of_day(frame[clocks[0]].astype("string"))
    return when.to_numpy(), found + clocks


def _unusual_time(frame: pd.DataFrame, decimal: str | None) -> list[str]:
    """A column of dates or periods that is in order, as a log's times are, whatever its name."""
    unordered = []
    for key in frame.columns[frame.notna().all() & (len(frame) >= _FEWEST)]:
        is_date = DATE.match(tidy(frame[key].iloc[0]))
        if (is_date or _PERIOD.search(key)) and not _PERSONAL.search(key):
            with suppress(ValueError):
                steps = _parse_times(frame[key], decimal).rank().diff()
                if (steps > 0).any() != (steps < 0).any():
                    return [key]
                unordered += [key] * bool(is_date and (steps > 0).any())
    if unordered:
        raise ValueError(
            f"{listing(unordered)} may say when each row happened. If so, give "
            f"`time={unordered[0]!r}`, and otherwise `time=False`."
        )
    return []


def _parse_times(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers as they are, and dates in universal time."""
    refuse(cells, cells.isna(), f"is no time. {_REMEDY}")
    packed = re.fullmatch(r"\d{7,8}", first := tidy(cells.iloc[0])) and "date" in str(cells.name)
    if readings(first) and not packed:
        times = pd.Series(parse_numbers(cells, decimal, [])[0])
    elif re.fullmatch(r"\d{4}-\d\d[-+\d:. TZ]*", first):
        times = _dates(cells if cells.dtype.kind == "M" else cells.astype("string"), "ISO8601")
    else:
        text = cells.astype("string").str.replace(r"(\d\.) (\d)", r"\1\2", regex=True)
        codes, days = pd.factorize(text.str.replace(_CLOCK, "", regex=True).str.strip(" ,"))
        days = days if any(days) else pd.Index(["1970-01-01"])  # times of day alone
        forms = _FORMS if packed or re.match(r"\d\d?[-/.]\d", days[0]) else ["mixed"]
        ways = [_dates(days.str.zfill(8) if packed else days, form) for form in forms]
        ways.sort(key=lambda way: (way.isna().sum(), way.max() - way.min()))  # fit, then span
        for way in (w for w in ways if w.notna().all() and not w.rank().equals(ways[0].rank())):
            problem = f"may have the day or the month first, which changes the order. {_REMEDY}"
            refuse(cells, (way != ways[0])[codes], problem)
        times = pd.Series(ways[0].to_numpy()[codes] + _time_of_day(text))
    refuse(cells, times.isna(), f"is no time, or is not written like the others. {_REMEDY}")
    return times


def _dates(cells: Any, form: str) -> pd.Series:
    dates = pd.to_datetime(cells.array, format=form, errors="coerce", utc=True, cache=False)
    return pd.Series(dates.tz_localize(None)).mask(dates.year == 1)  # as when no year is given


def _time_of_day(text: pd.Series) -> Array:
    codes, clocks = pd.factorize(text.str.extract(_CLOCK)[0].fillna("00:00"))
    since = (_dates("1970-01-01 " + clocks, "mixed") - pd.Timestamp(0, unit="s")).to_numpy()[codes]
    refuse(text, np.isnat(since), f"has no valid time of day. {_REMEDY}")
    return since
