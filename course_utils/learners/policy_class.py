"""The forms that a finite class of policies may take, and how each is asked for its actions."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._arrays import row_blocks
from .._checks import Array, Contexts
from ..log import BanditLog


class NestedClasses(Protocol):
    """A finite class of policies, which may be a chain of nested classes."""

    @property
    def sizes(self) -> Array:
        """For each policy, the size of the smallest nested class that holds it."""

    def actions(self, contexts: Contexts) -> Array:
        """The (policies, rows) action of each policy on each context."""


PolicyClass: TypeAlias = NestedClasses | Sequence[Callable[[Contexts], Any]]


def actions_of(H: Any, X: Contexts) -> Array:
    """The (policies, rows) action of each policy on each context."""
    if hasattr(H, "actions"):
        return H.actions(X)
    if len(H) == 0:
        raise ValueError("policy_class: it is empty. Give at least one policy.")
    return np.array([np.broadcast_to(np.ravel(policy(X)), X.shape[0]) for policy in H])


def matched_sums(H: Any, log: BanditLog, values: Array) -> Array:
    """For each policy, the sum of `values` over the rows where it takes the logged action."""
    if hasattr(H, "matched_sums"):  # a class may know a quicker way
        return H.matched_sums(log, values)
    X, blocks = log.contexts, row_blocks(len(log), 1, 1000)  # policies by rows may not fit
    return np.sum([(actions_of(H, X[s]) == log.actions[s]) @ values[s] for s in blocks], axis=0)


def unit_errors(H: Any, log: BanditLog, u: Array, means: Array) -> Array:
    """For each policy, the standard error of the sum of its terms u, where rows come in units."""
    order, sizes = np.argsort(log.groups), np.bincount(log.groups)
    ends, squares = sizes.cumsum(), np.zeros(len(means))
    for units in row_blocks(len(sizes), sizes.max(), 1000):
        starts = ends[units] - sizes[units]
        part = log[rows := order[starts[0] : ends[units][-1]]]
        terms = (actions_of(H, part.contexts) == part.actions) * u[rows] - means[:, None]
        squares += (np.add.reduceat(terms, starts - starts[0], axis=1) ** 2).sum(axis=1)
    return np.sqrt(squares * len(sizes) / max(len(sizes) - 1, 1))
