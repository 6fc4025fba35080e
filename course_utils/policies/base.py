"""From scores to probabilities, and from a gradient on log-probabilities back to the scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._allowed import allowed_mask, decide
from .._checks import Array, Contexts, as_features, listing, row_blocks
from .._names import Names
from .._targets import joint_from_marginals
from ..log import BanditLog, action_numbers, all_label_vectors, check_log
from ._blocks import BLOCK, WHOLE, forward_by_blocks

PullBack: TypeAlias = Callable[[Array], Array]  # the chain rule: output gradient -> gradient on w


class Batch:
    """Logged rows, ready to score: row i took `actions[i]` on `inputs[ids[i]]`."""

    def __init__(self, inputs: Contexts, ids: Array, actions: Array, n_scores: int) -> None:
        self.inputs, self.ids, self.actions, self.n_scores = inputs, ids, actions, n_scores
        rows, columns = np.nonzero(actions) if actions.ndim == 2 else (np.arange(len(ids)), actions)
        # chosen @ scores.ravel() is each row's score(x, y): one entry, or a sum over its labels.
        starts = np.searchsorted(rows, np.arange(len(ids) + 1))
        self.chosen = sparse.csr_array(
            (np.ones(len(rows)), ids[rows] * n_scores + columns, starts),
            shape=(len(ids), inputs.shape[0] * n_scores),
        )

    @cached_property
    def chosen_transposed(self) -> Any:
        return self.chosen.T

    def __getitem__(self, rows: Array) -> "Batch":
        inputs = self.inputs[self.ids[rows]]
        return Batch(inputs, np.arange(len(rows)), self.actions[rows], self.n_scores)


class Policy(ABC):
    """A policy for the contexts and actions of `log`. Subclasses supply `w` and `scores`.

    There is one score an action or, if the policy is factorised, one a label.
    """

    w: Array
    names = Names()  # the log's, so that other logs and DataFrames are matched by name

    def __init__(self, log: BanditLog, factorized: bool = True) -> None:
        check_log(log)
        self.n_features = as_features(log.distinct[0][:1]).shape[1]
        self.n_labels, self.names = log.n_labels, log.names
        self.factorized = factorized and log.n_labels is not None
        self.n_scores = log.actions.shape[1] if self.factorized else log.n_actions

    @abstractmethod
    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        """The (contexts, n_scores) scores, and the function that pulls their gradient back to w."""

    def forward(self, w: Array, batch: Batch) -> tuple[Array, PullBack]:
        """log π_w(y|x) for each logged row, and the function that pulls its gradient back to w."""
        spans = self._blocks(batch.inputs.shape[0])
        if len(spans) > 1 and not self.factorized:  # too many scores to hold at once
            return forward_by_blocks(partial(self.scores, w), batch, spans)
        scores, pull_back_scores = self.scores(w, batch.inputs)
        proba, log_Z = self._normalize(scores)

        def pull_back(gradient: Array) -> Array:
            # d log π / d scores = (what was chosen) - (what the policy expects to choose)
            chosen = (batch.chosen_transposed @ gradient).reshape(scores.shape)
            total = np.bincount(batch.ids, gradient, minlength=len(scores))
            return pull_back_scores(chosen - total[:, None] * proba)

        return batch.chosen @ scores.ravel() - log_Z[batch.ids], pull_back

    def batch(self, log: BanditLog) -> Batch:
        """Do once the work on a log that does not depend on w."""
        actions = self._own_actions(log)
        if (actions < 0).any():
            new = listing(
                [(log.names.actions or ())[y] for y in np.unique(log.actions[actions < 0])]
            )
            raise ValueError(f"actions: this policy has no score for {new}. Start a new policy.")
        return self._batch(log, actions)

    def log_prob(self, log: BanditLog) -> Array:
        """log π(y|x) of the logged actions, shape (n,)."""
        actions = self._own_actions(log)
        log_prob = self.forward(self.w, self._batch(log, np.maximum(actions, 0)))[0]
        return log_prob if self.factorized else np.where(actions < 0, -np.inf, log_prob)

    def predict_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals.

        `allowed` is True for each action that may be taken, or label that may be switched on,
        with that shape or with one row for all. The allowed actions share the probability.
        """
        proba = np.concatenate([*self._proba(contexts, allowed)])
        if self.n_labels and not self.factorized:
            return proba @ all_label_vectors(self.n_labels)
        return proba

    def predict_joint_proba(self, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities, with a column for each of `all_label_vectors`."""
        proba = np.concatenate([*self._proba(contexts, allowed)])
        return joint_from_marginals(proba) if self.factorized else proba

    def predict(self, contexts: Any, allowed: Any = None) -> Array:
        """The most probable of the allowed actions for each context, as its number."""
        if self.factorized:
            return (self.predict_proba(contexts, allowed) > 0.5).astype(int)
        best = np.concatenate([proba.argmax(axis=1) for proba in self._proba(contexts, allowed)])
        return all_label_vectors(self.n_labels)[best] if self.n_labels else best

    def decide(self, rows: Any, allowed: Any = None) -> Array:
        """As `predict`, but actions go by the log's names for them, in `allowed` too."""
        return decide(self, self.names, rows, self.names.contexts(rows), allowed)

    def _own_actions(self, log: BanditLog) -> Array:
        """The logged actions in this policy's numbering: -1 for one that it does not have."""
        check_log(log)
        named = self.names.actions and log.names.actions
        if log.n_labels != self.n_labels or not (
            self.n_labels or named or log.n_actions <= self.n_scores
        ):
            raise ValueError(
                f"actions: {log} has other actions than the policy's training log. "
                "Give both logs the same n_actions, or the same number of labels."
            )
        if self.n_labels:
            self.names.check_labels(log.names)
            return log.actions if self.factorized else action_numbers(log.actions)
        places = self.names.action_places(log.names)
        return log.actions if places is None else places[log.actions]

    def _batch(self, log: BanditLog, actions: Array) -> Batch:
        table, ids = log.distinct
        inputs = self._inputs(self.names.columns(table, log.names))
        return Batch(inputs, ids, actions, self.n_scores)

    def _inputs(self, contexts: Any) -> Contexts:
        return as_features(contexts, self.n_features)

    def _blocks(self, n: int) -> list[slice]:
        """n contexts, in blocks. Each costs a pass over w, so a large model gets larger ones."""
        if n * self.n_scores <= WHOLE:
            return [slice(0, n)]
        return row_blocks(n, self.n_scores, max(BLOCK, 4 * self.w.size))

    def _proba(self, contexts: Any, allowed: Any) -> Iterator[Array]:
        """The probabilities, a block of rows at a time."""
        inputs, w = self._inputs(self.names.contexts(contexts)), self.w
        shape = inputs.shape[0], self.n_labels or self.n_scores
        mask = allowed_mask(self.names, contexts, allowed, shape, labels=bool(self.n_labels))
        if mask is not None and self.n_labels and not self.factorized:
            mask = ~mask @ all_label_vectors(self.n_labels).T == 0  # no forbidden label is on
        for rows in self._blocks(shape[0]):
            scores = self.scores(w, inputs[rows])[0]
            yield self._normalize(
                scores if mask is None else np.where(mask[rows], scores, -np.inf)
            )[0]

    def _normalize(self, scores: Array) -> tuple[Array, Array]:
        """Probabilities and log Z. The top score is taken out first, so exp cannot overflow."""
        if self.factorized:  # Z = Π (1 + exp(score)): each label is on or off by itself
            top = np.maximum(scores, 0)
            Z = 1 + np.exp(-np.abs(scores))
            on = 0.5 + np.copysign(1 / Z - 0.5, scores)  # the logistic function of the score
            return on, np.einsum("ij->i", top + np.log(Z))
        top = scores.max(axis=1, keepdims=True)  # Z = Σ exp(score)
        on = np.exp(scores - top)
        Z = on.sum(axis=1, keepdims=True)
        return on / Z, (top + np.log(Z)).ravel()
