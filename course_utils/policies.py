"""Stochastic policies π_w(y|x) = exp(score(x, y)) / Z(x), with gradients.

Each also has `predict`, `predict_proba`, `log_prob` and `decide`, from `PolicyWrapper`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ._arrays import as_features, row_max
from ._checks import Array, Contexts, check_count
from .edge.features import FeatureMap, JointFeatures, Standardized, with_constant
from .edge.pairs import Mapped, Products, SideBySide
from .edge.wrapper import PolicyWrapper
from .log import BanditLog, action_numbers, check_log

PullBack: TypeAlias = Callable[[Array], Array]  # the chain rule: output gradient -> gradient on w


class Batch:
    """Logged rows, ready to score: row i took `actions[i]` on the features `inputs[ids[i]]`."""

    def __init__(
        self, inputs: Contexts, ids: Array, actions: Array, n_scores: int, allowed: Array | None
    ) -> None:
        self.inputs, self.ids, self.actions, self.n_scores = inputs, ids, actions, n_scores
        self.allowed = allowed  # for each of the inputs; None allows every action
        rows, columns = np.nonzero(actions) if actions.ndim == 2 else (np.arange(len(ids)), actions)
        # chosen @ scores.ravel() is each row's score(x, y): one entry, or a sum over its labels.
        starts = np.searchsorted(rows, np.arange(len(ids) + 1))
        self.chosen = sparse.csr_array(
            (np.ones(len(rows)), ids[rows] * n_scores + columns, starts),
            shape=(len(ids), inputs.shape[0] * n_scores),
        )
        self.chosen_transposed = self.chosen.T

    def __getitem__(self, rows: Array) -> "Batch":
        ids, actions = self.ids[rows], self.actions[rows]
        allowed = None if self.allowed is None else self.allowed[ids]
        return Batch(self.inputs[ids], np.arange(len(rows)), actions, self.n_scores, allowed)


class Policy(PolicyWrapper, ABC):
    """A policy for the contexts and actions of `log`. Subclasses supply `w` and `scores`.

    There is one score an action or, if the policy is factorised, one a label. If actions have
    features, `features` makes a row for each pair (x, y), and that row has one score.
    """

    w: Array
    features: Callable[..., Contexts] = staticmethod(as_features)  # contexts -> what `scores` takes

    def __init__(self, log: BanditLog, factorized: bool = True) -> None:
        check_log(log)
        self.names = log.names
        self._describe(log)
        self.factorized = factorized and log.n_labels is not None
        self.n_scores = log.actions.shape[1] if self.factorized else log.n_actions
        self.n_scores = 1 if self.n_action_features else self.n_scores

    @abstractmethod
    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        """The (contexts, n_scores) scores, and the function that pulls their gradient back to w."""

    def batch(self, log: BanditLog) -> Batch:
        """Do once the work on a log that does not depend on w. For pairs, call `prepare`."""
        (table, ids), actions = log.distinct, log.actions
        if log.n_labels and not self.factorized:  # each label vector has a score of its own
            actions = action_numbers(actions)
        if log.candidates:  # equal contexts may have been offered different actions
            table, ids = table[ids], np.arange(len(log))
        return Batch(self.features(table), ids, actions, self.n_scores, log.allowed)

    def forward(self, w: Array, batch: Batch) -> tuple[Array, PullBack]:
        """log π_w(y|x) for each logged row, and the function that pulls its gradient back to w."""
        scores, pull_back_scores = self.scores(w, batch.inputs)
        proba, log_Z = self._normalize(scores, batch.allowed)

        def pull_back(gradient: Array) -> Array:
            # d log π / d scores = (what was chosen) - (what the policy expects to choose)
            chosen = (batch.chosen_transposed @ gradient).reshape(scores.shape)
            total = np.bincount(batch.ids, gradient, minlength=len(scores))
            return pull_back_scores(chosen - total[:, None] * proba)

        return batch.chosen @ scores.ravel() - log_Z[batch.ids], pull_back

    def _predict_proba(self, X: Contexts, allowed: Array | None) -> Array:
        """A probability for each score."""
        return self._normalize(self.scores(self.w, self.features(X))[0], allowed)[0]

    def _normalize(self, scores: Array, allowed: Array | None) -> tuple[Array, Array]:
        """Probabilities and log Z. The top score is taken out first, so exp cannot overflow."""
        if allowed is not None:  # Z sums over the allowed actions only
            scores = np.where(allowed, scores, -np.inf)
        if self.factorized:  # Z = Π (1 + exp(score)): each label is on or off by itself
            top = np.maximum(scores, 0)
            Z = 1 + np.exp(-np.abs(scores))
            on = 0.5 + np.copysign(1 / Z - 0.5, scores)  # the logistic function of the score
            return on, np.einsum("ij->i", top + np.log(Z))
        top = row_max(scores)  # Z = Σ exp(score)
        on = np.exp(scores - top)
        Z = on.sum(axis=1, keepdims=True)
        return on / Z, (top + np.log(Z)).ravel()


class LinearPolicy(Policy):
    """Φ(x, y) = x ⊗ y: a softmax over actions or, for label vectors, one logistic model a label.

    `w.reshape(d + 1, -1)` has a column for each action or label; its last row weighs a constant
    feature. It starts at 0, the uniform policy. With `standardize`, w acts on rescaled features.
    If actions have features f, then Φ(x, y) = x ⊗ f, and there is a column for each of those.
    """

    def __init__(self, log: BanditLog, standardize: bool = False) -> None:
        super().__init__(log)
        if self.n_action_features:
            self.features = Phi = Products(log, standardize)
            self.w = np.zeros(Phi.width)
        else:
            self.features = Standardized(log.distinct[0], 1) if standardize else with_constant
            self.w = np.zeros((self.n_features + 1) * self.n_scores)

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        return inputs @ w.reshape(-1, self.n_scores), lambda G: (inputs.T @ G).ravel()


class FeatureMapPolicy(Policy):
    """`feature_map(X, y)` gives Φ(x, y) for one action y and every row x of X, as (rows, features).

    y is an action's number or a label vector. Z sums over them all, so Φ may couple labels.
    If actions have features, y is a matrix of those, with a row beside each row of X.
    """

    def __init__(self, log: BanditLog, feature_map: FeatureMap, standardize: bool = False) -> None:
        super().__init__(log, factorized=False)
        kind = Mapped if self.n_action_features else JointFeatures
        self.features = Phi = kind(log, feature_map, standardize)
        self.w = np.zeros(Phi.width)

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        Phi = inputs.reshape(-1, len(w))  # a row for each pair (x, y)
        return (Phi @ w).reshape(-1, self.n_scores), lambda G: Phi.T @ G.ravel()


class NetworkPolicy(Policy):
    """Fully connected layers with ReLU between them, and one output score an action (or label).

    w holds each layer's (inputs + 1, outputs) matrix in turn; a matrix's last row is the bias.
    If actions have features, they go in beside x, and the one output is DeepNet(x, y | w).
    """

    def __init__(
        self,
        log: BanditLog,
        hidden_layers: Sequence[int] = (64,),
        standardize: bool = False,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(log)
        if np.ndim(hidden_layers) != 1:
            raise ValueError(f"hidden_layers is {hidden_layers!r}. List the widths, as in (64,).")
        for width in hidden_layers:
            check_count("a width in hidden_layers", width)
        d = self.n_features + self.n_action_features
        if self.n_action_features:
            self.features = SideBySide(log, standardize)
        else:  # a length of √d gives each feature a variance of about 1
            self.features = Standardized(log.distinct[0], d**0.5) if standardize else with_constant
        rng = np.random.default_rng(random_state)
        layers = [
            rng.normal(0, np.sqrt(2 / (n_in + 1)), (n_in + 1, n_out))  # He et al.'s scale
            for n_in, n_out in pairwise([d, *hidden_layers, self.n_scores])
        ]
        layers[-1][:] = 0  # start as the uniform policy
        self._shapes = [W.shape for W in layers]
        self._ends = np.cumsum([W.size for W in layers])[:-1]
        self.w = np.concatenate(layers, axis=None)

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        parts = np.split(w, self._ends)
        first, *rest = (v.reshape(shape) for v, shape in zip(parts, self._shapes, strict=True))
        z, hidden = inputs @ first, []
        for W in rest:
            hidden.append(np.maximum(z, 0))
            z = hidden[-1] @ W[:-1] + W[-1]

        def pull_back(G: Array) -> Array:  # backpropagation
            gradients: list[Array] = []
            for W, h in zip(rest[::-1], hidden[::-1], strict=True):
                gradients = [h.T @ G, G.sum(axis=0), *gradients]
                G = (G @ W[:-1].T) * (h > 0)
            return np.concatenate([inputs.T @ G, *gradients], axis=None)

        return z, pull_back
