"""Model the world with the right model: the loss is known to count wrong labels."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from .._checks import Array, Contexts, require
from ..log import BanditLog, check_log
from ..policies import LinearPolicy
from .base import Learner
from .optimizers import train_batch
from .safeguards import refit_logger
from .settings import ROWS_TO_SEARCH

_Misfit = Callable[[Array], tuple[float, Array]]  # scores -> (value, gradient on the scores)


class HammingModel(Learner):
    """Learn q(x), the chance of each label, from Hamming losses; choose the labels with q > ½.

    1. Least squares on E[δ] = Σ |y_l - q_l(x)|, shrunk towards a refit of the logger.
    2. If `decode`: each record is a clue, as in Mastermind. List the likeliest label vectors that
       fit all of a context's clues, and fit logistic regression to their weighted mean.

    Each step chooses its shrinkage by how well it predicts the losses of held-out log rows.
    """

    def __init__(self, decode: bool = True, random_state: int | None = 0) -> None:
        self.decode, self.random_state = decode, random_state

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Fit the label probabilities, which `policy_` then holds."""
        check_log(log, y)
        if not log.n_labels:
            raise ValueError("actions: HammingModel needs label vectors. Use ModelTheWorld.")
        counts = np.isin(log.losses, np.arange(log.n_labels + 1))
        require(counts, log.losses, "losses", "Give the number of wrong labels, or use POEM.")
        policy = LinearPolicy(log, standardize=True)
        refit_logger(policy, log)
        anchor = policy.w

        def descend(misfit: _Misfit, part: BanditLog, shrinkage: float, w: Array) -> Array:
            scorer: Any = _Scorer(policy, w)
            options: Any = {"anchor": anchor, "max_iter": 60, "tol": 1e-4}
            train_batch(scorer, lambda scores, *_: misfit(scores), part, shrinkage, **options)
            return scorer.w

        def fit_step(make_misfit: Callable[[BanditLog], _Misfit]) -> Array:
            w, best = anchor, (np.inf, 0.3, anchor)
            if len(log) >= ROWS_TO_SEARCH:
                train, validation = log.split(0.25, self.random_state)
                misfit, held_out_error = make_misfit(train), _squared_error(validation)
                inputs = policy.features(validation.distinct[0])
                for shrinkage in (10, 3, 1, 0.3, 0.1, 0.03, 0.01):
                    w = descend(misfit, train, shrinkage, w)
                    error = held_out_error(policy.scores(w, inputs)[0])[0]
                    if error > best[0]:
                        break
                    best = error, shrinkage, w
            return descend(make_misfit(log), log, best[1], best[2])

        def decoded(part: BanditLog) -> _Misfit:
            prior = policy.scores(policy.w, policy.features(part.distinct[0]))[0]
            return _cross_entropy(_decode(part, prior))

        policy.w = fit_step(_squared_error)
        if self.decode:
            # Decoding treats labels as independent, which can mislead; the mean hedges that.
            policy.w = (policy.w + fit_step(decoded)) / 2
        self.policy_ = policy
        self._remember(log)
        return self

    def _predict(self, X: Contexts, allowed: Array | None) -> Array:
        """The label vector with the least expected Hamming loss."""
        return self.policy_._predict(X, allowed)


class _Scorer:
    """Stands in for a policy in `train_batch`, so that the objective is given the raw scores."""

    def __init__(self, policy: LinearPolicy, w: Array) -> None:
        self.policy, self.w, self.seen = policy, w, ()

    def prepare(self, log: BanditLog) -> tuple[Callable[..., Any], Contexts]:
        return self.policy.scores, self.policy.features(log.distinct[0])


def _squared_error(log: BanditLog) -> _Misfit:
    # Σ |y - q| = Σ y + Σ (1 - 2y)·q is linear in q, so one sparse matrix predicts every loss.
    (table, ids), (n, n_labels) = log.distinct, log.actions.shape
    columns = (ids[:, None] * n_labels + np.arange(n_labels)).ravel()
    A = sparse.csr_array(
        ((1.0 - 2 * log.actions).ravel(), columns, np.arange(n + 1) * n_labels),
        shape=(n, table.shape[0] * n_labels),
    )
    target, per_context = log.losses - log.actions.sum(axis=1), table.shape[0] / n

    def misfit(scores: Array) -> tuple[float, Array]:
        q = expit(scores)
        residual = A @ q.ravel() - target
        gradient = 2 * (A.T @ residual).reshape(q.shape) * q * (1 - q)
        return per_context * (residual @ residual), per_context * gradient

    return misfit


def _cross_entropy(labels: Array) -> _Misfit:
    return lambda s: (np.sum(np.logaddexp(0, s) - labels * s), expit(s) - labels)


def _decode(log: BanditLog, prior: Array, beam: int = 64, n_clues: int = 8) -> Array:
    """Each context's posterior label probabilities, given prior log-odds and up to `n_clues` rows.

    A beam search sets one label at a time. With up to log2(beam) labels it lists every vector.
    """
    ids, (m, n_labels) = log.distinct[1], prior.shape
    counts = np.bincount(ids)
    turn = np.arange(min(n_clues, int(counts.max())))[:, None] % counts  # repeat a clue to fill up
    clues = np.argsort(ids, kind="stable")[counts.cumsum() - counts + turn]  # (clues, contexts)
    parts = np.array_split(np.arange(m), -(-m // 500))
    posterior = np.empty((m, n_labels))
    for part in parts:
        guesses, each = log.actions[clues[:, part]], np.arange(len(part))[:, None]
        owed = log.losses[clues[:, part], None].astype(np.int16)  # wrong labels yet to be found
        vectors, weight = np.zeros((len(part), 1, n_labels), bool), np.zeros((len(part), 1))
        for label in range(n_labels):
            guess = guesses[:, :, label, None]
            vectors = np.concatenate([vectors, vectors | (np.arange(n_labels) == label)], axis=1)
            owed = np.concatenate([owed - guess, owed - (1 - guess)], axis=2)
            weight = np.hstack([weight, weight + prior[part, label, None]])
            # A vector that cannot fit a clue is charged, not dropped, so noisy losses do no harm.
            impossible = np.abs(owed - np.clip(owed, 0, n_labels - 1 - label)).sum(axis=0)
            score = weight - 20 * impossible
            keep = np.argsort(-score, axis=1)[:, :beam]
            vectors, weight, owed = vectors[each, keep], weight[each, keep], owed[:, each, keep]
        posterior[part] = np.einsum("cb,cbl->cl", softmax(score[each, keep], axis=1), vectors)
    return posterior
