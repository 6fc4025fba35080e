"""When each row of a table happened."""

import re
from typing import Any

import pandas as pd

from course_utils._checks import listing
from course_utils.formats._cells import parse_numbers, readings, refuse, tidy
from course_utils.formats._options import Options, column

NAMES = re.compile(  # but not birth_date, signup_date or response_time
    r"((context|event|log|logged|created|sent|send|shown|visit|impression|request|decision|action"
    r"|exposure|assignment|assigned|treatment|admission|order|server|unix)[._]?)?"
    r"(date|time_?stamp|date_?time|ts|time|day|(?<=[dtn])_?at)(_?(utc|ms))?|created|dt"
)
DATE = re.compile(
    r"""([^\W\d]+\.?,?[ ])?                                     # Friday,
    ( \d{4}[-/.]\d\d?[-/.]\d                                    # 2024-03-01
    | \d\d?[-/]\d\d?[-/]\d\d | \d\d?\.[ ]?\d\d?\.[ ]?\d{4}      # 3/1/24 and 1.3.2024
    | [0-3]\d\.[01]\d\.\d\d\b                                   # 01.03.24, but not version 1.10.12
    | \d\d?(\.?[ ]|[-/.])[^\W\d]{3,9}\.?,?[-/. ]\d\d            # 1 Mar 2024
    | [^\W\d]{3,9}\.?[ ]\d\d?(st|nd|rd|th)?,?[ ]([\d:]+[ ])?\d{4}  # Mar 01, 2024
    )""",
    re.VERBOSE,
)
_CLOCK = r"(?i)(\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?\d*))?)"
_ORDERS = "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"
_FORMS = *_ORDERS, *(form.lower() for form in _ORDERS), "%y-%m-%d"
_REMEDY = "Write dates as 2024-03-01, name another column with `time`, or give `time=False`."


def read_times(frame: pd.DataFrame, options: Options, decimal: str | None) -> tuple[Any, list[str]]:
    """Each row's time or None, and the columns of times, of which the finest is first."""
    if (named := options.said("time")) is False:
        return None, []
    usual = [key for key in frame if NAMES.fullmatch(key) and frame[key].notna().any()]
    first = {key: tidy(frame[key].iloc[frame[key].notna().argmax()]) for key in usual}
    clocks = [key for key in usual if re.fullmatch(_CLOCK, first[key])]
    # `time` and `day` may hold a duration, an hour or a weekday, unless they run with the rows.
    vague = [k for k in usual if k.endswith(("time", "day")) and not DATE.match(first[k])]
    found = [key for key in usual if key not in vague + clocks]
    if options.time is not None or named in frame:
        found = [column(frame, named, "time")]
    elif not found and (found := [k for k in usual if k in clocks or readings(first[k])]):
        values = pd.Series(parse_numbers(frame[found[0]], decimal)[0])
        if not (values.is_monotonic_increasing and values.nunique() > 1):
            raise ValueError(
                f"{found[0]!r} may say when each row happened, or hold something like a duration "
                f"or a time of day. Give `time={found[0]!r}` if it orders the rows, and otherwise "
                "`time=False`."
            )
    if not found:
        return None, []
    times = pd.DataFrame({key: _parse(frame[key], decimal) for key in found})
    times = times[times.nunique().sort_values(ascending=False).index] if found[1:] else times
    best, *others = times
    if others and not all(times.sort_values([best, k])[k].is_monotonic_increasing for k in others):
        raise ValueError(f"{listing(found)} put the rows in different orders. Choose with `time`.")
    when, clocks = times[best], [key for key in clocks if key != best]
    if clocks and when.dtype.kind == "M" and when.equals(when.dt.normalize()):
        when = when + _time_of_day(frame[clocks[0]].astype("string"))
    return when.to_numpy(), [*times, *clocks]


def _parse(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers as they are, and dates in universal time."""
    refuse(cells, cells.isna().to_numpy(), f"is no time. Fill it in. {_REMEDY}")
    if readings(first := tidy(cells.iloc[0])):
        times = pd.Series(parse_numbers(cells, decimal)[0])
    elif re.match(r"\d{4}-\d\d", first) and not re.search("(?i)[ap]m|utc|gmt", first):
        times = _dates(cells if cells.dtype.kind == "M" else cells.astype("string"), "ISO8601")
    else:
        text = cells.astype("string")
        codes, days = pd.factorize(text.str.replace(_CLOCK, "", regex=True).str.strip(" ,T"))
        days = pd.Series(days.where(days != "", "1970-01-01")).replace(
            r"\. (?=\d)", ".", regex=True
        )
        forms = _FORMS if re.match(r"\d\d?[-/.] ?\d", first) else ["mixed"]
        ways = sorted((_dates(days, form) for form in forms), key=_strangeness)
        for other in (way for way in ways[1:] if way.notna().all()):
            if not other.rank().equals(ways[0].rank()):
                problem = f"may have the day or the month first, which changes the order. {_REMEDY}"
                refuse(cells, (other != ways[0]).to_numpy()[codes], problem)
        times = pd.Series(ways[0].to_numpy()[codes]) + _time_of_day(text)
    refuse(cells, times.isna().to_numpy(), f"is no time like the others. {_REMEDY}")
    return times


def _dates(cells: Any, form: str) -> pd.Series:
    dates = pd.to_datetime(pd.Series(cells), format=form, errors="coerce", utc=True, cache=False)
    return dates.dt.tz_localize(None).reset_index(drop=True)


def _strangeness(dates: pd.Series) -> tuple[int, Any]:
    """Prefer the reading that fits the most cells, and then the one that spans the least time."""
    return dates.isna().sum(), dates.max() - dates.min()


def _time_of_day(text: pd.Series) -> Any:
    codes, clocks = pd.factorize(text.str.extract(_CLOCK)[0].fillna("00:00"))
    since = _dates("1970-01-01 " + clocks, "mixed") - pd.Timestamp("1970-01-01")
    refuse(text, since.isna().to_numpy()[codes], f"has no valid time of day. {_REMEDY}")
    return since.to_numpy()[codes]
