"""The wrapper around every policy and learner: the user's own terms in, plain arrays inside.

A method writes `_predict` or `_predict_proba`, for an array of contexts and at most one boolean
array. The wrapper matches names, reads masks, and hands over a large input a block at a time.
Where actions have features, a method writes `_pair_scores` instead: higher is better.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._arrays import row_blocks
from .._candidates import Candidates
from .._checks import Array, Contexts, as_contexts, listing
from .._names import Names, names_of, places
from ..log import BanditLog, all_label_vectors, check_log
from . import features, forward
from .masks import allowed_mask, mask_for
from .targets import joint_from_marginals


class Wrapper:
    """The answers of a deterministic policy. The attributes are those of its training log."""

    names: Names
    n_features: int
    n_actions: int
    n_labels: int | None
    n_action_features = 0
    catalogue: Contexts = None  # the actions' features, if all rows shared them
    seen: tuple[Array, ...] = ()  # the fingerprints of each log that it has learned from
    row_size = 1  # how many numbers `_predict` holds for each context

    def predict(self, contexts: Any, allowed: Any = None, action_features: Any = None) -> Array:
        """The most probable of the allowed actions for each context, as its number.

        `allowed` is True for each action that may be taken, or label that may be switched on,
        with a row for each context or with one row for all. `action_features` are as in
        `BanditLog`, and may describe new actions. A log in place of `contexts` brings both.
        """
        if scored := self._on_pairs(contexts, allowed, action_features):
            return scored[0].actions[scored[0].best(scored[1])]
        actions = self._in_blocks(self._predict, contexts, allowed)
        if (actions < 0).any():
            raise ValueError(
                f"allowed: on row {actions.argmin()}, no policy of the class takes an allowed "
                "action. Allow more actions, or add a policy that takes one of them."
            )
        return actions

    def predict_proba(
        self, contexts: Any, allowed: Any = None, action_features: Any = None
    ) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals."""
        if scored := self._on_pairs(contexts, allowed, action_features):
            return scored[0].table(scored[0].greedy(scored[1]))
        actions = self.predict(contexts, allowed)
        if self.n_labels:
            return actions.astype(float)
        proba = np.zeros((len(actions), max(self.n_actions, actions.max(initial=0) + 1)))
        proba[np.arange(len(actions)), actions] = 1
        return proba

    def decide(self, rows: Any, allowed: Any = None, action_features: Any = None) -> Array:
        """As `predict`, but actions go by the log's names for them, in `allowed` too."""
        if scored := self._on_pairs(rows, allowed, action_features):
            offers, scores = scored
            return (offers.actions if offers.labels is None else offers.labels)[offers.best(scores)]
        return decide(self, self.names, rows, self.names.contexts(rows), allowed)

    def _describe(self, log: BanditLog) -> None:
        self.n_features, self.n_action_features = log.n_features, log.n_action_features
        self.n_actions, self.n_labels = log.n_actions, log.n_labels
        self.catalogue = log.action_features if log.same_actions else None

    def _predict(self, X: Contexts, allowed: Array | None) -> Array:
        raise NotImplementedError

    def _pair_scores(self, X: Contexts, offers: Candidates) -> Array:
        raise NotImplementedError

    def _on_pairs(self, rows: Any, allowed: Any, features: Any) -> tuple[Candidates, Array] | None:
        """The candidates and their scores, or None if this policy's actions have no features."""
        if not self.n_action_features and features is None:
            return None
        X, offers = self._offers(rows, allowed, features)
        scores = [self._pair_scores(X[s], offers[s]) for s in offers.blocks(forward.PAIRS)]
        return offers, np.concatenate(scores, axis=None)

    def _offers(self, rows: Any, allowed: Any, features: Any) -> tuple[Contexts, Candidates]:
        """The contexts and the candidates of a log, of a reader's rows, or of arrays."""
        names, k = self.names, self.n_action_features
        of_actions = names.of_actions or Names()
        if not k:
            raise ValueError("action_features: this policy's log had none. Leave them out.")
        if isinstance(rows, BanditLog) and rows.n_action_features and features is None:
            try:
                F = of_actions.columns(rows.candidates.features, rows.names.of_actions or Names())
            except ValueError as error:
                raise ValueError(str(error).replace("contexts:", "action_features:")) from None
            X, offers = self._plain(rows), replace(rows.candidates, features=F)
        elif features is None and (events := names.events(rows)):
            X, offers = events
        elif features is None and self.catalogue is None:
            raise ValueError(
                "action_features: this policy scores each row's own candidates. Give it their "
                "features, with shape (rows, candidates, k), or a log that has them."
            )
        else:
            X, F = self._plain(rows), self.catalogue
            F = F if features is None else of_actions.contexts(features)
            offered = rows.allowed if isinstance(rows, BanditLog) else None
            first, allowed = (allowed, None) if offered is None else (offered, allowed)
            offers = Candidates.of(first, F, X.shape[0])
        if (width := offers.features.shape[1]) != k:
            raise ValueError(f"action_features: got {width} an action. Give the log's {k}.")
        return X, offers if allowed is None else offers.only(allowed)

    def _plain(self, contexts: Any) -> Contexts:
        """Contexts in any form, as an array with the training log's features."""
        X = as_contexts(self.names.contexts(contexts))
        if (width := np.prod(X.shape[1:])) != self.n_features:
            raise ValueError(
                f"contexts: got {width} features a row, but the log had {self.n_features}. "
                f"Give an array of shape (rows, {self.n_features})."
            )
        return X

    def _in_blocks(self, method: Callable[..., Array], contexts: Any, allowed: Any) -> Array:
        X = self._plain(contexts)
        shape = X.shape[0], self.n_labels or self.n_actions
        mask = allowed_mask(self.names, contexts, allowed, shape)
        if mask is not None and not self.n_labels and not (some := mask.any(axis=1)).all():
            raise ValueError(f"allowed: row {some.argmin()} allows no action. Allow at least one.")
        if len(spans := self._blocks(shape[0])) == 1:
            return method(X, mask)
        return np.concatenate([method(X[s], None if mask is None else mask[s]) for s in spans])

    def _blocks(self, n: int) -> list[slice]:
        return row_blocks(n, self.row_size, forward.WHOLE)


class PolicyWrapper(Wrapper):
    """The answers of a stochastic `Policy`. The allowed actions share the probability."""

    def predict_proba(
        self: Any, contexts: Any, allowed: Any = None, action_features: Any = None
    ) -> Array:
        """(n, n_actions) probabilities or, for label vectors, (n, labels) marginals."""
        if scored := self._on_pairs(contexts, allowed, action_features):
            return scored[0].table(scored[0].softmax(scored[1])[0])
        proba = self._in_blocks(self._proba, contexts, allowed)
        return proba @ all_label_vectors(self.n_labels) if self._lists_vectors else proba

    def predict_joint_proba(self: Any, contexts: Any, allowed: Any = None) -> Array:
        """(n, n_actions) probabilities, with a column for each of `all_label_vectors`."""
        if not self.n_labels:
            return self.predict_proba(contexts, allowed)
        proba = self._in_blocks(self._proba, contexts, allowed)
        return joint_from_marginals(proba) if self.factorized else proba

    def log_prob(self: Any, log: BanditLog) -> Array:
        """log π(y|x) of the logged actions, shape (n,)."""
        forward, batch = self.prepare(log)
        return forward(self.w, batch)[0]

    def prepare(self: Any, log: BanditLog) -> tuple[Callable[..., forward.Forward], Any]:
        """`self.forward` and `self.batch(log)`, or whatever must stand in for them on this log."""
        check_log(log)
        if log.batches is None:
            return self._prepare(log, float)
        if (key := (self.features, log.losses.ndim)) not in log.batches:
            log.batches[key] = self._prepare(log, log.batches.dtype)
        return log.batches[key]

    def _prepare(self: Any, log: BanditLog, dtype: Any) -> tuple[Callable[..., Any], Any]:
        every_action = log.losses.ndim == 2  # a loss for each, for doubly robust training
        if self.n_action_features:
            X, offers = self._offers(log, None, None)
            batch = forward.PairBatch(self, X, offers, log.actions, dtype)
            return partial(forward.forward_pairs, self, every_action=every_action), batch
        # A part of the training log needs no matching.
        batch = self.batch(log if log.names is self.names else self._matched(log))
        if every_action:
            return partial(forward.forward_every_action, self), batch
        afresh = isinstance(batch.inputs, features.Afresh)
        large = batch.inputs.shape[0] * self.n_scores > forward.WHOLE or dtype is np.float32
        if afresh or (large and not self.factorized):
            cut = forward.Blocks(self, batch, float if afresh else dtype)
            return partial(forward.forward_by_blocks, self), cut
        return self.forward, batch

    @property
    def _lists_vectors(self: Any) -> bool:
        """Whether each label vector has a score of its own, as if it were a single action."""
        return bool(self.n_labels) and not self.factorized

    def _proba(self: Any, X: Contexts, allowed: Array | None) -> Array:
        if allowed is not None and self._lists_vectors:
            allowed = ~allowed @ all_label_vectors(self.n_labels).T == 0  # no forbidden label is on
        return self._predict_proba(X, allowed)

    def _predict(self: Any, X: Contexts, allowed: Array | None) -> Array:
        proba = self._proba(X, allowed)
        if self.factorized:
            return (proba > 0.5).astype(int)
        best = proba.argmax(axis=1)
        return all_label_vectors(self.n_labels)[best] if self.n_labels else best

    def _pair_scores(self: Any, X: Contexts, offers: Candidates) -> Array:
        return self.scores(self.w, self.features(X, offers))[0]

    def _blocks(self, n: int) -> list[slice]:
        return forward.blocks(self, n)

    def _matched(self, log: BanditLog) -> BanditLog:
        """Another log, with its features and its actions in this policy's order."""
        named = self.names.actions and log.names.actions
        if log.n_labels != self.n_labels or not (named or log.n_actions <= self.n_actions):
            raise ValueError(
                f"actions: {log} has other actions than the policy's training log. "
                "Give both logs the same n_actions, or the same number of labels."
            )
        matched, (table, ids) = copy.copy(log), log.distinct
        if self.n_labels:
            self.names.check_labels(log.names)
        elif (numbers := self.names.action_places(log.names)) is not None:
            matched.actions = numbers[log.actions]
            if len(unknown := np.unique(log.actions[matched.actions < 0])):
                new = listing([(log.names.actions or ())[y] for y in unknown])
                raise ValueError(f"actions: this policy has no score for {new}. Start a new one.")
        if log.candidates:
            mask = mask_for(self.names, self.n_actions, log)
            matched.candidates = Candidates.of(mask, None, len(log))
        matched.distinct = self._plain(self.names.columns(table, log.names)), ids
        return matched


def decide(policy: Any, names: Names, rows: Any, X: Any, allowed: Any) -> Array:
    """The policy's action on each of `rows`, whose contexts are X. `allowed` goes by `names`."""
    if names.actions is None or names.encoder is None:  # the answer is a number or a label vector
        X = rows if isinstance(rows, BanditLog) and rows.candidates else X
        return policy.predict(X) if allowed is None else policy.predict(X, allowed=allowed)
    shape = as_contexts(X).shape[0], len(names.actions)
    mask = allowed_mask(names, rows, allowed, shape, numbers_are_names=True)
    own = names_of(policy).actions or names.actions  # it may have been learned from another log
    if mask is None:
        return np.array(own)[policy.predict(X)]
    mask = np.pad(mask, [(0, 0), (0, 1)])[:, places(own, names.actions)]  # -1 picks the False
    return np.array(own)[policy.predict(X, allowed=mask)]
