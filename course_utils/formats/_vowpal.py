"""Vowpal Wabbit's text: one line an event (--cb), or a block of lines an event (--cb_adf)."""

import re
from array import array
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._candidates import Candidates
from .._checks import Array, listing, warn
from .._names import places
from ..log import NO_RANKINGS
from ._delimited import each_line
from ._named_log import MAX_ACTIONS, NamedLog, Options, check_width, numbered
from ._vowpal_lines import FORM, NO_WEIGHTS, Rows, label

_SHARED = re.compile(r"^[ \t]*shared(?![^\s|:])", re.MULTILINE | re.IGNORECASE)
_BLANK = "If a new event starts here, put a blank line before it."


class FeatureEncoder:
    """One column a feature. As in Vowpal Wabbit, a feature never trained on has no effect."""

    ignores_new = True

    def __init__(self, names: Iterable[str]) -> None:
        self.feature_names = sorted(set(names))

    def union(self, other: Self) -> Self:
        return type(self)(self.feature_names + other.feature_names)

    def transform(self, rows: Any) -> Any:
        lines, features = [rows] if isinstance(rows, str) else list(rows), Rows()
        if not all(isinstance(line, str) and "|" in line for line in lines):
            raise ValueError("new rows for this log must be lines such as '| age:41 smoker'.")
        return self.encode(*features.matrix([*map(features.add, lines)]))

    def events(self, rows: Any, of_actions: Any) -> tuple[Any, Candidates]:
        """From text, from its lines, or from a text for each block."""
        texts = [rows] if isinstance(rows, str) else list(rows)
        if not all(isinstance(x, str) for x in texts) or not any("|" in x for x in texts):
            raise ValueError("new rows for this log must be blocks of lines, as in its file.")
        lines = [text.strip("\r\n") for text in texts]
        text = ("\n\n" if any("\n" in line for line in lines) else "\n").join(lines)
        X, F, *offers = _blocks(text, labelled=False)[:4]
        for ours, (_, given), part in (self, X, "shared"), (of_actions, F, "candidates'"):
            if ours.feature_names and set(given).isdisjoint(ours.feature_names):
                problem = (
                    f"the {part} lines have none of the log's {listing(ours.feature_names, 3)}."
                )
                if ours is of_actions:
                    raise ValueError(f"{problem} Write features and namespaces as the log does.")
                warn(f"In these blocks, {problem} So every event is treated alike.")
        return self.encode(*X), numbered(of_actions.encode(*F), *offers)

    def encode(self, X: Any, names: list[str]) -> Any:
        """A matrix whose columns have these names, with our columns instead."""
        columns = places(names, self.feature_names).astype(np.int32)[X.indices]
        cells = np.where(columns < 0, 0, X.data), np.maximum(columns, 0), X.indptr
        X = sparse.csr_matrix(cells, (X.shape[0], len(self.feature_names)))
        X.eliminate_zeros()
        X.sort_indices()
        return X

    def is_zero_if_absent(self, feature: str) -> bool:
        return True

    def offered(self, rows: Any, n_actions: int) -> Array | None:
        """`1 3 | wet` offers actions 1 and 3. A line that lists none offers them all."""
        lines = [rows] if isinstance(rows, str) else rows
        flat = isinstance(lines, Collection) and getattr(lines, "ndim", 1) == 1
        if not (flat and all(isinstance(line, str) for line in lines)):
            return None  # contexts that are encoded already
        mask = np.ones((len(lines), n_actions), dtype=bool)
        for row, event, listed, _ in _lines(lines, Rows(), n_actions, "row", 0):
            if len(listed) > bool(event):  # a label alone is no list
                mask[row] = np.isin(np.arange(1, n_actions + 1), listed)
        return None if mask.all() else mask


def looks_like_vowpal(lines: list[str]) -> bool:
    form = r"\s*(((ccb|slates) )?shared\b[^|,;]*\||[^|,;]*\w:\S[^|;]*\||\|\S* )"
    return any(re.match(form, line) for line in lines)


def read_vowpal(text: str, options: Options, notes: list[str]) -> NamedLog:
    if any(x for key, x in vars(options).items() if not re.match("n_actions|like|earlier", key)):
        raise ValueError("Vowpal Wabbit lines have no columns: only n_actions and like apply.")
    options.check_kind(FeatureEncoder, blocks := _has_blocks(text, options))
    if not blocks:
        return _read_lines(text, options, notes)
    X, F, counts, tags, events, skipped = _blocks(text, labelled=True)
    notes.append("Vowpal Wabbit's --cb_adf blocks: the cost is the loss.")
    notes.append("A shared line is the context, and the labelled line is the candidate chosen.")
    notes += [f"Blocks without a label, skipped: {skipped:,}."] * bool(skipped)
    encoder, X = _encoded(X, options.earlier, notes)
    of_actions, F = _encoded(F, options.earlier_of_actions, notes)
    if not F.shape[1]:
        raise ValueError("no candidate has a feature. Describe each after its bar, as in `| hat`.")
    offers = numbered(F, counts, tags)
    log = NamedLog(range(offers.n_actions), encoder, notes, X, *np.reshape(events, (-1, 3)).T)
    return log.offering(offers, of_actions)


def _has_blocks(text: str, options: Options) -> bool:
    """In blocks the label's position is the action, so reading them as lines misreads them all."""
    start = text[:2_000_000].strip()
    blocks = [re.findall(r"(?m)^[^|\n]*", block) for block in re.split(r"\n\s*\n", start)]
    labels = [sum(":" in head for head in block) for block in blocks if len(block) > 1]
    unlabelled = sum(len(block) for block in blocks if len(block) > 1) - sum(labels)
    from_0 = unlabelled and re.search(r"(?m)^\s*0:", start)  # one-line actions count from 1
    several = len(labels) > 1 or options.earlier_of_actions  # one block could as well be lines
    apart = several and 2 * labels.count(1) >= np.count_nonzero(labels) > 0
    return bool(from_0 or apart or _SHARED.search(text))


def _blocks(text: str, labelled: bool) -> tuple:
    """Of every block, or of the `labelled`: the shared features, the candidates' features, their
    counts, their tags or None, each position, cost and probability, and how many were skipped."""
    shared, own, events, counts, skipped = Rows(), Rows(), array("d"), [], 0
    contexts, candidates, tags = array("i"), array("i"), []
    rows: list[int] = []
    context, event, names, named = None, None, list[str](), True
    for number, line in enumerate(chain(each_line(text), [""]), start=1):
        try:
            if not line.strip():
                if context is not None and not rows:
                    number -= 1
                    raise ValueError("no candidate follows this shared line. Add a line for each.")
                if rows and (event or not labelled):
                    contexts.append(shared.add("") if context is None else context)
                    candidates.extend(rows)
                    counts.append(len(rows))
                    events.extend(event or ())
                    named = named and len({*names, ""}) > len(rows)  # each has a tag of its own
                    tags += names * named
                skipped += bool(rows and not event)
                context, event, rows, names = None, None, [], []
            elif _SHARED.match(line):
                if rows or context is not None:
                    raise ValueError(f"a shared line must be the first of its block. {_BLANK}")
                if ":" in line.partition("|")[0]:
                    raise ValueError("a shared line has no label. Move it to the chosen candidate.")
                context = shared.add(line)
            else:
                found, _, tag = label(line, None)
                if found and event:
                    raise ValueError(f"this is the block's second label. {_BLANK} {NO_RANKINGS}")
                event = (len(rows), *found[1:3]) if found else event
                rows.append(own.add(line))
                names.append(tag)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    if not counts:
        raise ValueError(f"no line has a label. {FORM}")
    labels = np.array(tags, dtype=object) if named else None
    return shared.matrix(contexts), own.matrix(candidates), counts, labels, events, skipped


def _read_lines(text: str, options: Options, notes: list[str]) -> NamedLog:
    count, features = max(options.n_actions or 0, len(options.earlier_actions)), Rows()
    largest, events, lists, skipped = count if options.n_actions else MAX_ACTIONS, array("d"), {}, 0
    for number, event, listed, row in _lines(each_line(text), features, largest, "line", 1):
        if event and len(listed) > 1:
            lists[len(events) // 6] = listed
        events.extend((number, row, *event) if event else ())
        skipped += not event
    if not events:
        raise ValueError(f"no line has a label. {FORM}")
    numbers, rows, actions, losses, p, costs = np.reshape(events, (-1, 6)).T
    count, mask = max(count, int(actions.max()), *map(max, lists.values())), None
    y, names = actions.astype(int) - 1, range(1, count + 1)
    notes.append("Vowpal Wabbit lines: the cost is the loss, and actions count from 1.")
    if short := [i for i, listed in lists.items() if 1 < len(set(listed)) < count]:
        if all(listed[:-1] == [actions[i]] for i, listed in lists.items()) and not costs.any():
            raise ValueError(
                f"line {numbers[short[0]]:.0f} offers only 2 of the {count} actions. {NO_WEIGHTS} "
                "Remove weights. If these are the actions on offer, list them in rising order."
            )
        check_width(len(y), count, f"the largest action is {count:,}")
        mask = (p < 1)[:, None] | (y[:, None] == np.arange(count))  # certain, so a list of one
        for i, listed in lists.items():
            mask[i] = np.bincount(listed, minlength=count + 1)[1:]
        notes.append(f"Lines that offer only the actions that they list: {len(short):,}.")
    if options.n_actions is None:
        notes.append(f"The largest action is {count}; give n_actions if there are more.")
    notes += [f"Lines without a label, skipped: {skipped:,}."] * bool(skipped)
    if costs.any():
        notes.append(f"Costs of actions that were not taken, not used: {costs.sum():,.0f}.")
    options.compare(names, y, notes)
    encoder, X = _encoded(features.matrix(rows), options.earlier, notes)
    return NamedLog(names, encoder, notes, X, y, losses, p, allowed=mask)


def _lines(lines: Iterable[str], features: Rows, largest: int, place: str, start: int) -> Iterator:
    """Each line's number, its event or None, the actions that it lists, and its row of features."""
    for number, line in enumerate(lines, start):
        try:
            if line.strip():
                yield number, *label(line, largest)[:2], features.add(line)
        except ValueError as error:
            raise ValueError(f"{place} {number}: {error}") from None


def _encoded(found: tuple, earlier: Any, notes: list[str]) -> tuple[Any, Any]:
    """The encoder of the features that occur, or else the earlier one, and its matrix."""
    X, names = found
    seen = {names[j] for j in np.flatnonzero(np.bincount(X.indices))}
    encoder = earlier or FeatureEncoder(seen)
    if new := sorted(seen.difference(encoder.feature_names)):
        notes.append(f"Features that the earlier log lacks, not used: {listing(new)}.")
    return encoder, encoder.encode(X, names)
