"""Vowpal Wabbit's one-line format: `action:cost:probability | features`."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction import DictVectorizer

from .._checks import Array, listing, logarithm_hint
from ._named_log import MAX_ACTIONS, NamedLog, Options

_LEADING = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORM = "Write `action:cost:probability | features`."


class FeatureEncoder:
    """One column a feature. As in Vowpal Wabbit, a feature never trained on has no effect."""

    ignores_new = True

    def __init__(self, names: Iterable[str]) -> None:
        self.vectorizer = DictVectorizer().fit([dict.fromkeys(names, 1)])
        self.feature_names: list[str] = self.vectorizer.feature_names_

    def union(self, other: Self) -> Self:
        return type(self)(self.feature_names + other.feature_names)

    def transform(self, rows: Any) -> Any:
        lines = [rows] if isinstance(rows, str) else list(rows)
        if not all(isinstance(line, str) and "|" in line for line in lines):
            raise ValueError("new rows for this log must be lines such as '| age:41 smoker'.")
        return self.vectorizer.transform(map(_features, lines))

    def is_zero_if_absent(self, feature: str) -> bool:
        return True

    def offered(self, rows: Any, n_actions: int) -> Array | None:
        """`1 3 | wet` offers actions 1 and 3. A line that lists none offers them all."""
        lines = [rows] if isinstance(rows, str) else rows
        flat = isinstance(lines, Collection) and getattr(lines, "ndim", 1) == 1
        if not (flat and all(isinstance(line, str) for line in lines)):
            return None  # contexts that are encoded already
        mask = np.ones((len(lines), n_actions), dtype=bool)
        for row, event, listed, _ in _parse(lines, n_actions, "row", 0):
            if len(listed) > bool(event):  # a label alone is no list
                mask[row] = np.isin(np.arange(1, n_actions + 1), list(listed))
        return None if mask.all() else mask


def looks_like_vowpal(lines: list[str]) -> bool:
    return any(re.match(r"\s*(shared\s*\||[^|,;]*\w:\S[^|;]*\||\|\S* )", x) for x in lines)


def read_vowpal(text: str, options: Options, notes: list[str]) -> NamedLog:
    if any(x for key, x in vars(options).items() if not re.match("n_actions|like|earlier", key)):
        raise ValueError("Vowpal Wabbit lines have no columns: only n_actions and like apply.")
    # In --cb_adf files the label's position is the action, so we would misread every event.
    blocks = [re.findall(r"(?m)^[^|\n]*", block) for block in re.split(r"\n\s*\n", text.strip())]
    labels = [sum(":" in label for label in block) for block in blocks]
    several = sum(len(block) > 1 and count for block, count in zip(blocks, labels, strict=True))
    if re.search(r"(?m)^ *shared *(\||$)", text) or (max(labels) == 1 and several > 1):
        remedy = "If its actions never change, write one line an event."
        raise ValueError(f"Vowpal Wabbit's multi-line --cb_adf format is not supported. {remedy}")

    count = max(options.n_actions or 0, len(options.earlier_actions))
    lines = list(_parse(text.split("\n"), count if options.n_actions else MAX_ACTIONS, "line", 1))
    if not (labelled := [line for line in lines if line[1]]):
        raise ValueError(f"no line has a label. {_FORM}")
    numbers, events, lists, features = zip(*labelled, strict=True)
    (actions, losses, p, costs), count = np.array(events).T, max(count, *map(max, lists))
    for number, listed in zip(numbers, lists, strict=True):
        if 1 < len(listed) < count:
            raise ValueError(
                f"line {number} offers only {len(listed)} of the {count} actions. List all of them "
                "or none. A number after the label is one more action, never an importance weight."
            )
    notes.append("Vowpal Wabbit lines: the cost is the loss, and actions count from 1.")
    if options.n_actions is None:
        notes.append(f"The largest action is {count}; give n_actions if there are more.")
    if skipped := len(lines) - len(labelled):
        notes.append(f"Lines without a label, skipped: {skipped:,}.")
    if costs.any():
        notes.append(f"Costs of actions that were not taken, not used: {costs.sum():,.0f}.")
    y, names, seen = actions.astype(int) - 1, range(1, count + 1), set().union(*features)
    options.compare(FeatureEncoder, names, y, notes)
    encoder = options.earlier or FeatureEncoder(seen)
    if new := sorted(seen.difference(encoder.feature_names)):
        notes.append(f"Features that the earlier log lacks, not used: {listing(new)}.")
    return NamedLog(names, encoder, notes, encoder.vectorizer.transform(features), y, losses, p)


def _parse(lines: Iterable[str], largest: int, place: str, start: int) -> Iterator[tuple]:
    """Each line's number, its event or None, the actions that it lists, and its features."""
    for number, line in enumerate(lines, start):
        try:
            if line.strip():
                yield number, *_label(line, largest), _features(line)
        except ValueError as error:
            raise ValueError(f"{place} {number}: {error}") from None


def _label(line: str, largest: int) -> tuple[tuple | None, tuple[int, ...]]:
    """The logged action, cost and probability with a count of other costs; the actions listed."""
    label, bar, _ = line.partition("|")
    if not bar:
        raise ValueError(f"there is no '|'. {_FORM}")
    if "\t" in label and re.search(r":\S+:.*\t", label):
        raise ValueError("a tab follows the label, so Vowpal Wabbit discards it. Use a space.")
    words = [word.split(":") for word in label.split()]
    tag = words.pop() if words and (not label[-1].isspace() or words[-1][0][:1] == "'") else []
    events, costs = [word for word in words if len(word) == 3], sum(len(w) == 2 for w in words)
    if len(tag) == 3 and not events:
        raise ValueError("the label touches the bar, which makes it a tag. Add the missing space.")
    for word in words:
        if not word[0].isdecimal() or not 1 <= int(word[0]) <= largest or len(word) > 3:
            raise ValueError(
                f"{':'.join(word)!r} is not a label with an action from 1 to {largest:,}. A tag "
                "must touch the bar, and the multi-line --cb_adf format is not supported."
            )
    if len(events) > 1:
        raise ValueError("two labels have a probability. Keep that of the action taken.")
    if costs and not events:
        raise ValueError(f"the label has no probability, which every estimate needs. {_FORM}")
    listed = tuple({int(word[0]) for word in words})
    if not events:
        return None, listed
    action, cost, text = events[0]
    if not 0 < (p := _number(text, "probability")) <= 1:
        hint = logarithm_hint(np.array([p]))
        raise ValueError(f"the probability {text} must be above 0 and at most 1.{hint}")
    return (int(action), _number(cost, "cost"), p, costs), listed


def _features(line: str) -> dict[str, float]:
    """The features after the first bar. Feature f of namespace s is called `s^f`."""
    features: dict[str, float] = {}
    for part in line.split("|")[1:]:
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
