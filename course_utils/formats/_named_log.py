"""A log that remembers the user's own names for things."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from course_utils._checks import Array, Contexts, listing
from course_utils._names import Encoder, Names, names_of
from course_utils.edge.wrapper import decide
from course_utils.log import BanditLog, check_log


class NamedLog(BanditLog):
    """What the readers return: a `BanditLog` that can translate to and from the user's terms.

    Attributes:
        action_names: the user's name for each action number.
        feature_names: the name of each column of `contexts`.
        notes: what was decided, converted or skipped in reading, in plain words.
    """

    def __init__(
        self,
        columns: Sequence[Any],
        actions: Iterable[Any],
        encoder: Encoder,
        notes: Sequence[str],
        like: Any = None,
        **origin: Any,
    ) -> None:
        self.action_names, self.feature_names = tuple(actions), encoder.feature_names
        contexts, numbers, losses, p = columns
        super().__init__(contexts, numbers, losses, p, len(self.action_names), **origin)
        self.names = Names(tuple(self.feature_names), self.action_names, encoder)
        self._encoder, self.notes = encoder, (*notes, *self._changes(names_of(like).actions or ()))

    def _changes(self, earlier: Sequence[Any]) -> Iterator[str]:
        """What to say of a later log's actions, whose names begin with the earlier log's."""
        counts = np.bincount(self.actions, minlength=self.n_actions)
        if earlier and (new := self.action_names[len(earlier) :]):
            yield (
                f"New action(s) {listing(new)}, in {counts[len(earlier) :].sum():,} row(s), were "
                "numbered last. A policy learned from the earlier log never takes them."
            )
        if gone := [name for name, count in zip(earlier, counts, strict=False) if not count]:
            yield f"The earlier log's action(s) {listing(gone)} never occur in this one."

    def encode(self, rows: Any) -> Contexts:
        """Contexts for new rows: a DataFrame or dictionaries, or Vowpal Wabbit lines."""
        return self._encoder.transform(rows)

    def decide(self, policy: Any, rows: Any, allowed: Any = None) -> Array:
        """A policy's most probable action on each new row, by name.

        `allowed` lists the names of the actions on offer, or has such a list a row, or is a mask
        in the order of `action_names`.
        """
        theirs = names_of(policy)
        if theirs.encoder is None or theirs.features == self.names.features:
            X = theirs.columns(self.encode(rows), self.names)
        else:  # it was learned from another file, and reads rows as that was read
            X = theirs.encoder.transform(rows)
        return decide(policy, self.names, rows, X, allowed)


def earlier_encoder(like: Any, kind: type) -> Any:
    """The encoder of the log, or the policy, that `like` points to, if there is one."""
    if (encoder := names_of(like).encoder) and not isinstance(encoder, kind):
        raise ValueError("of this log and `like`, one is a table and one is Vowpal Wabbit lines.")
    return encoder


def require_single_actions(log: BanditLog, what: str) -> None:
    check_log(log)
    if log.n_labels or log.distinct[0].ndim != 2:
        raise ValueError(f"log: {what} holds single actions and flat contexts. Use its arrays.")
