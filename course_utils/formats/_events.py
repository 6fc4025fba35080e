"""A table with one row a candidate: its events, their choices, and what each column describes."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Array, listing
from ..log import NO_RANKINGS
from ._cells import MISSING, distinct, refuse
from ._named_log import CANDIDATE_NAMES, Options, column
from ._who_and_when import TIME, rank

_BLANK = "|".join(map(re.escape, MISSING))
_NO = rf"{_BLANK}|false|f|no|n|\W*0[.,0]*\W*"
_ON_OFFER = re.compile("(is_)?(allowed|available|eligible|offered|in_stock)")
_MARK = "If a column marks the chosen row, name it with `chosen`."


class Events:
    """The table with each event's rows together. Events and rows keep the file's order."""

    def __init__(self, frame: pd.DataFrame, key: str) -> None:
        if frame.empty:
            raise ValueError("there are no rows. Give one for each candidate.")
        codes = _codes(frame[column(frame, key, "event")], blank="")
        refuse(frame[key], codes < 0, "is no event. Fill it in on every candidate's row.")
        order = np.argsort(codes, kind="stable")
        self.frame = frame.iloc[order] if (np.diff(codes) < 0).any() else frame
        self.key, self.rows, self.counts = key, codes[order], np.bincount(codes)
        self.starts = self.counts.cumsum() - self.counts

    def varies(self, key: str) -> bool:
        codes = _codes(self.frame[key])
        return bool((codes != codes[self.starts][self.rows]).any())

    def is_context(self, key: str) -> bool:
        """Whether it differs between events and, but for a few slips, not within them."""
        codes = _codes(self.frame[key])
        steady = np.bincount(self.rows, codes != codes[self.starts][self.rows]) == 0
        return steady.all() or (steady.mean() >= 0.95 and np.ptp(codes[self.starts][steady]) > 0)

    def refuse_absent(self, features: list[str]) -> None:
        for key in self.frame:
            if (
                _ON_OFFER.fullmatch(key)
                and key not in features
                and _is_flag(cells := self.frame[key])
            ):
                problem = "says that this candidate was not on offer. Remove the rows of all such."
                refuse(cells, ~_is_set(cells) & self.varies(key), problem)

    def shared(self, keys: list[str]) -> pd.DataFrame:
        """Each event's value of these columns, which need be filled in on only one of its rows."""
        values = {}
        for key in keys:
            codes = _codes(cells := self.frame[key])
            first = np.lexsort((codes < 0, self.rows))[self.starts]
            problem = "differs from another row of its event. Correct it or, if the column"
            remedy = "describes the candidates, list it under `action_features`."
            refuse(cells, (codes >= 0) & (codes != codes[first][self.rows]), f"{problem} {remedy}")
            values[key] = cells.array[first]
        return pd.DataFrame(values, self.frame.index[self.starts])

    def labels(self, key: str | None) -> Array | None:
        """Each candidate's identifier: a whole number, if they all are."""
        if key is None:
            return None
        codes, names = distinct(cells := self.frame[key])
        refuse(cells, pd.Index(names).isin([""])[codes], "is no candidate. Fill it in.")
        problem = f"is listed twice for one {self.key!r}. Remove the copy, or check that `event` "
        twice = pd.Index(self.rows * len(names) + codes).duplicated()
        refuse(cells, twice, problem + "names the events, and `action` the candidates.")
        whole = pd.Index(names).str.fullmatch(r"(?:0|-?[1-9][0-9]{0,17})").all()
        return np.array(names, dtype=int if whole else object)[codes]

    def find(self, options: Options, role: str, among: list[str]) -> str | None:
        """The column that names the candidates ("action"), or marks the choice ("chosen")."""
        if (said := options.said(role)) and (said in self.frame or getattr(options, role)):
            return column(self.frame, said, role)
        found = [key for key in among if key in CANDIDATE_NAMES[role]]
        found = [key for key in found if role == "chosen" or self.varies(key)]
        if role == "chosen" and "action" in among and not self.varies("action"):
            found = found or ["action"]  # the same throughout an event, so it names the choice
        if len(found) > 1:
            raise ValueError(f"{listing(found)} could each be `{role}`. Choose one, with `{role}`.")
        return found[0] if found else None

    def choices(self, mark: Any, action: Any, outcome: str, share: Any) -> Array:
        """Each event's chosen row: the marked one, or the one with an outcome or a propensity."""
        frame, event = self.frame, self.frame[self.key]
        if mark is None:
            signs = [_codes(frame[outcome]) >= 0]
            signs += [_is_set(frame[share])] if isinstance(share, str) else []
            chosen = max(signs, key=lambda sign: np.sum(np.bincount(self.rows, sign) == 1))
            how = f"Only the chosen row should have an outcome or a propensity. {_MARK}"
        else:
            chosen, how = _is_set(frame[mark]), f"Write 1 under {mark!r} on one row of each event."
            by_name = action and _is_flag(frame[action]) and not self.varies(mark)  # 0 and 1
            if by_name or not _is_flag(frame[mark]):
                chosen = _texts(frame[mark]) == (_texts(frame[action]) if action else None)
                absent = (np.bincount(self.rows, chosen) == 0)[self.rows]
                problem = "was not on offer in its event. Give a candidate's `action`, or 1 and 0."
                refuse(frame[mark], absent & (_codes(frame[mark]) >= 0), problem)
        so_far = chosen.cumsum() - (chosen.cumsum() - chosen)[self.starts][self.rows]
        refuse(event, chosen & (so_far > 1), f"has a second choice here. {how} {NO_RANKINGS}")
        none = np.bincount(self.rows, chosen) == 0
        refuse(event.iloc[self.starts], none, f"has no chosen row. {how}")
        odd = _is_set(frame[outcome]) & ~chosen & self.varies(outcome)  # it may be on every row
        problem = "is an outcome of a candidate that was not chosen. Leave it blank, or correct it."
        refuse(frame[outcome], odd, f"{problem} {NO_RANKINGS}")
        return chosen

    def split(self, chosen: Array, roles: dict, options: Options, notes: list) -> tuple[Any, Any]:
        """A table with a row for each event, and one with the candidates' own columns."""
        frame, action, first = self.frame, roles["action"], np.zeros(len(chosen), dtype=bool)
        first[self.starts] = True
        context, own = options.listed(frame, "context"), options.listed(frame, "action_features")
        if options.earlier:
            context, own = options.earlier.columns, options.earlier_of_actions.columns
        fixed = [*(context or ()), options.said("unit")]
        fixed += [key for key in frame if rank(key) == 0 and options.said("unit") is None]
        of_choice = [key for key in frame if key in (*roles.values(), options.said("time"))]
        self.refuse_absent([*(own or ()), *fixed, *of_choice])
        shared, varying, telling = [], [], list[str]()
        for key in (key for key in frame if key not in of_choice):
            codes = _codes(frame[key])
            if key in (own or ()):
                varying.append(key)
            elif key in fixed:
                shared.append(key)
            elif self.is_context(key):
                names_it = action and np.equal(*(_texts(frame[k][chosen]) for k in (key, action)))
                (telling if np.all(names_it) else shared).append(key)
            elif _tells(codes[chosen], codes[~chosen]):
                (of_choice if rank(key) or TIME.fullmatch(key) else telling).append(key)
            else:
                (varying if (codes[~first] >= 0).any() else shared).append(key)
        if telling:
            notes.append(
                f"Left out, since they give the choice away: {listing(telling)}. If one was known "
                "before acting, list it under `context` or `action_features`."
            )
        events = frame.loc[chosen, of_choice]
        events = pd.concat([events, self.shared(shared).set_axis(events.index)], axis=1)
        return events, frame[varying + [action] * (action in (own or ()))]


def suggest_event(frame: pd.DataFrame, options: Options) -> None:
    """Refuse a table in which some column's groups each have one row that looks chosen."""
    feedback = options.names_for("loss", "reward", "propensity")
    signs = [_is_set(frame[key]) for key in frame if key in CANDIDATE_NAMES["chosen"] - feedback]
    signs += [_is_set(frame[key]) for key in frame if key in options.names_for("propensity")]
    signs += [_codes(frame[k]) >= 0 for k in frame if k in options.names_for("loss", "reward")]
    others = [key for key in frame if key not in feedback | options.names_for("action")]
    for sign in (sign for sign in signs if 2 < sign.sum() <= 0.75 * len(sign)):
        for key in sorted(others, key=lambda key: -(rank(key) or 0)):
            each = np.bincount(pd.factorize(frame[key], use_na_sentinel=False)[0], sign)
            if np.sum(each == 1) > 0.9 * max(len(each), sign.sum()):
                raise ValueError(
                    f"each {key!r} has several rows, of which one looks chosen. If each row is a "
                    f"candidate, give `event={key!r}`. If each is an event, give `event=False`."
                )


def _tells(chosen: Array, others: Array) -> bool:
    """Whether the others are all alike, as with time spent, or the chosen are, as with a rank."""
    return not np.ptp(others) or not (np.ptp(chosen) or chosen[0] in others)


def _codes(cells: pd.Series, blank: str = _BLANK) -> Array:
    """A number for each distinct cell, in order of appearance, and -1 for a blank."""
    if cells.dtype.kind in "biufM" and blank in ("", _BLANK):
        return pd.factorize(cells)[0]
    codes, texts = distinct(cells)
    return np.where(pd.Index(texts).str.fullmatch(f"(?:{blank})", case=False)[codes], -1, codes)


def _texts(cells: pd.Series) -> Array:
    codes, texts = distinct(cells)
    return np.array(texts, dtype=object)[codes]


def _is_set(cells: pd.Series) -> Array:
    """Where a cell is neither blank, nor 0, nor a no."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=float, na_value=0) != 0
    return _codes(cells, _NO) >= 0


def _is_flag(cells: pd.Series) -> bool:
    return bool((_codes(cells, f"{_NO}|1|true|t|yes|y|x") < 0).all())
