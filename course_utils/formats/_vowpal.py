"""Vowpal Wabbit's one-line format: `action:cost:probability | features`."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import groupby
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction import DictVectorizer

from course_utils._checks import Array, listing, logarithm_hint
from course_utils._names import names_of
from course_utils.formats._named_log import NamedLog, earlier_encoder
from course_utils.formats._options import MAX_ACTIONS, NO_PROPENSITIES, Options

_LABEL = re.compile(r"[^\s:]+:[^\s:]+:[^\s:]+")
_LEADING = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def looks_like_vowpal(lines: list[str]) -> bool:
    return any(re.match(r"\s*(shared\s*\||[^|,;]*\w:\S[^|;]*\||\|\S* )", x) for x in lines)


def parse_features(line: str) -> dict[str, float]:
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
        return self.vectorizer.transform(parse_features(line) for line in lines)

    def is_zero_if_absent(self, feature: str) -> bool:
        return True

    def offered(self, rows: Any, n_actions: int) -> Array | None:
        """`1 3 | wet` offers actions 1 and 3. A line that lists none offers them all."""
        lines = [rows] if isinstance(rows, str) else rows
        flat = isinstance(lines, Collection) and getattr(lines, "ndim", 1) == 1
        if not (flat and all(isinstance(line, str) for line in lines)):
            return None  # contexts that are encoded already
        mask = np.ones((len(lines), n_actions), dtype=bool)
        for row, line in enumerate(lines):
            try:
                event, listed, _ = _parse_label(line, n_actions)
            except ValueError as error:
                raise ValueError(f"row {row}: {error}") from None
            if len(listed) > bool(event):  # a label alone is no list
                mask[row] = np.isin(np.arange(1, n_actions + 1), list(listed))
        return None if mask.all() else mask


def read_vowpal(text: str, options: Options, notes: list[str]) -> NamedLog:
    if any(value for key, value in vars(options).items() if key not in ("n_actions", "like")):
        raise ValueError("Vowpal Wabbit lines have no columns: only n_actions and like apply.")
    earlier = earlier_encoder(options.like, FeatureEncoder)
    fewest = len(names_of(options.like).actions or ())
    n_actions = options.n_actions and max(options.n_actions, fewest)
    lines = text.split("\n")
    _refuse_multi_line(lines)
    events, features, unlabelled, other_costs = [], [], 0, 0
    lists: dict[frozenset[int], int] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            event, listed, costs = _parse_label(line, n_actions or MAX_ACTIONS)
            if event is None:
                unlabelled += 1
                continue
            features.append(parse_features(line))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        events.append(event)
        other_costs += costs
        if len(listed) > 1:
            lists.setdefault(frozenset(listed), number)
    if not events:
        raise ValueError("no line has a label. Write each as `action:cost:probability | features`.")

    actions, losses, propensities = np.array(events).T
    notes = [*notes, "Vowpal Wabbit lines: the cost is the loss, and actions count from 1."]
    if n_actions is None:
        n_actions = max([int(actions.max()), *map(max, lists), fewest])
        notes.append(f"The largest action is {n_actions}; give n_actions if there are more.")
    for listed_actions, number in lists.items():
        if len(listed_actions) < n_actions:
            raise ValueError(
                f"line {number} offers only {len(listed_actions)} of the {n_actions} actions, and "
                "a log cannot hold a set of actions that varies. (A number after the label is "
                "one more action, never an importance weight.) List all of them or none."
            )
    if unlabelled:
        notes.append(f"Lines without a label, skipped: {unlabelled:,}.")
    if other_costs:
        notes.append(f"Costs of actions that were not taken, not used: {other_costs:,}.")
    seen = set().union(*features)
    encoder = earlier or FeatureEncoder(seen)
    if new := sorted(seen.difference(encoder.feature_names)):
        notes.append(f"Features that the earlier log lacks, not used: {listing(new)}.")
    columns = encoder.vectorizer.transform(features), actions.astype(int) - 1, losses, propensities
    return NamedLog(columns, range(1, n_actions + 1), encoder, notes, options.like)


def _parse_label(line: str, largest: int) -> tuple[tuple[int, float, float] | None, set[int], int]:
    """The logged (action, cost, probability), the actions listed, and how many other costs."""
    label, bar, _ = line.partition("|")
    if not bar:
        raise ValueError("there is no '|'. Write `action:cost:probability | features`.")
    if _LABEL.search(label.rpartition("\t")[0]):
        raise ValueError("a tab follows the label, so Vowpal Wabbit discards it. Use a space.")
    words = label.split()
    if words and (not label[-1].isspace() or words[-1].startswith("'")):
        tag = words.pop()
        if _LABEL.fullmatch(tag) and not any(map(_LABEL.fullmatch, words)):
            raise ValueError(
                f"{tag!r} touches the bar, so Vowpal Wabbit takes it for a tag. Add the missing "
                "space before '|'."
            )
    event, listed, other_costs = None, set(), 0
    for word in words:
        name, *numbers = word.split(":")
        if not name.isdecimal() or not 1 <= int(name) <= largest or len(numbers) > 2:
            raise ValueError(
                f"{word!r} is not `action:cost:probability` with an action from 1 to {largest:,}. "
                "A tag must touch the bar; action 0 belongs to the multi-line --cb_adf format, "
                "which is not supported."
            )
        listed.add(int(name))
        other_costs += len(numbers) == 1
        if len(numbers) == 2:
            if event:
                raise ValueError("two labels have a probability. Keep that of the action taken.")
            event = int(name), _number(numbers[0], "cost"), _number(numbers[1], "probability")
            if not 0 < event[2] <= 1:
                hint = logarithm_hint(np.array(event[2:]))
                raise ValueError(f"the probability {numbers[1]} is not in (0, 1].{hint}")
    if other_costs and not event:
        raise ValueError(f"the label has no probability after its cost. {NO_PROPENSITIES}")
    return event, listed, other_costs


def _number(text: str, what: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise ValueError(f"the {what} {text!r} is not a finite number. Write it like 0.25.")


def _refuse_multi_line(lines: Iterable[str]) -> None:
    """In --cb_adf files the label's position is the action, so we would misread every event."""
    sizes, most_labels, shared = [], 0, False
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        if filled:
            labels = [line.partition("|")[0].strip() for line in group]
            shared = shared or "shared" in labels
            if n_labels := sum(":" in label for label in labels):
                sizes.append(len(labels))
                most_labels = max(most_labels, n_labels)
    if shared or (most_labels == 1 and sum(size > 1 for size in sizes) > 1):
        raise ValueError(
            "this is Vowpal Wabbit's multi-line --cb_adf format, which is not supported: its "
            "actions can change between events. If yours do not, write one line an event."
        )
