"""The parts of a Vowpal Wabbit line: a label, a tag, a bar, and features."""

import math
import re
from array import array
from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import logarithm_hint
from ..log import NO_DOSES, NO_RANKINGS

FORM = "Write `action:cost:probability | features`."
NO_WEIGHTS = "A number after the label is one more action, never an importance weight."
_LEADING = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_OTHER_LABELS = {"ca": NO_DOSES, "ccb": NO_RANKINGS, "slates": NO_RANKINGS}
_REMEMBERED = 200_000  # lines, so that a file in which none repeats is not kept twice


class Rows:
    """The features of many lines, gathered straight into arrays. A repeat is parsed only once."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = defaultdict(count().__next__)
        self.values, self.indices, self.ends = array("d"), array("i"), array("i", [0])
        self.known: dict[str, int] = {}

    def add(self, line: str) -> int:
        """The number of the row that holds this line's features."""
        if (row := self.known.get(text := line.partition("|")[2])) is None:
            row, features = len(self.ends) - 1, _features(text)
            self.indices.extend(map(self.columns.__getitem__, features))
            self.values.extend(features.values())
            self.ends.append(len(self.values))
            if row < _REMEMBERED:
                self.known[text] = row
        return row

    def matrix(self, rows: Any) -> tuple[Any, list[str]]:
        """These rows, and the names of the columns."""
        cells = tuple(map(np.asarray, (self.values, self.indices, self.ends)))
        X = sparse.csr_matrix(cells, (len(self.ends) - 1, len(self.columns)))
        return X[np.asarray(rows, dtype=int)], list(self.columns)


def label(line: str, largest: int | None) -> tuple[tuple | None, list[int], str]:
    """The logged action, cost and probability with a count of other costs; the actions listed;
    the tag. In a block there is no `largest` action, and the action's number means nothing."""
    head, bar, _ = line.partition("|")
    if not bar:
        raise ValueError(f"there is no '|'. {FORM}")
    if not (words := [word.split(":") for word in head.split()]):
        return None, [], ""
    if len(words) > 1 and (kind := words[0][0]) in _OTHER_LABELS:
        raise ValueError(f"this is a {kind!r} label. {_OTHER_LABELS[kind]} {FORM}")
    if "\t" in head and re.search(r":\S+:.*\t", head):
        raise ValueError("a tab follows the label, so Vowpal Wabbit discards it. Use a space.")
    tag = words.pop() if not head[-1].isspace() or words[-1][0][:1] == "'" else []
    events, costs = [word for word in words if len(word) == 3], sum(len(w) == 2 for w in words)
    if len(tag) == 3 and not events:
        raise ValueError("the label touches the bar, which makes it a tag. Add the missing space.")
    for word in words:
        if largest:
            sound = word[0].isdecimal() and 1 <= int(word[0]) <= largest
        else:  # a bare word may be `shared` misspelt
            sound = word is words[0] and (len(word) > 1 or word[0].isdecimal())
        if len(word) > 3 or not sound:
            kind = f"a label with an action from 1 to {largest:,}" if largest else "its one label"
            hint = NO_WEIGHTS if largest and len(word) == 1 and _LEADING.match(word[0]) else FORM
            raise ValueError(f"{':'.join(word)!r} is not {kind}. A tag must touch the bar. {hint}")
    if len(events) > 1:
        raise ValueError("two labels have a probability. Keep that of the action taken.")
    if costs and not events:
        raise ValueError(f"the label has no probability, which every estimate needs. {FORM}")
    listed, name = [int(word[0]) for word in words if largest], ":".join(tag).removeprefix("'")
    if not events:
        return None, listed, name
    action, cost, text = events[0]
    if not 0 < (p := _number(text, "probability")) <= 1:
        hint = logarithm_hint(np.array([p]))
        raise ValueError(f"the probability {text} must be above 0 and at most 1.{hint}")
    return (int(action) if largest else 0, _number(cost, "cost"), p, costs), listed, name


def _features(bars: str) -> dict[str, float]:
    """The features after the first bar. Feature f of namespace s is called `s^f`."""
    features: dict[str, float] = {}
    for part in bars.split("|"):
        words, prefix, scale, nameless = part.split(), "", 1.0, 0
        if words and not part[0].isspace():  # a word touching the bar names a namespace
            space, _, factor = words.pop(0).partition(":")
            prefix, scale = space and f"{space}^", _number(factor or "1", "namespace's scale")
        for word in words:
            name, _, text = word.partition(":")
            if not name:
                name, nameless = f"#{nameless}", nameless + 1
            try:
                value = scale * float(text or 1)
            except ValueError:  # 5kg is 5 and 12:30 is 12, but colour:red indicates the pair
                if re.fullmatch(r"[-+\N{MINUS SIGN}]?[\d.,]+", text):
                    raise ValueError(f"{word!r} is not a plain number, like -1.5.") from None
                start = _LEADING.match(text)
                name, value = (name, scale * float(start[0])) if start else (f"{name}={text}", 1.0)
            if not math.isfinite(value):
                raise ValueError(f"feature {word!r} is not finite. Correct it or leave it out.")
            features[prefix + name] = features.get(prefix + name, 0.0) + value
    return features


def _number(text: str, what: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError(f"the {what} {text!r} is not a finite number. Write it like 0.25.")
