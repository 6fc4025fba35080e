"""What training minimises: each criterion maps the scores of some log rows to one term a row."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .._arrays import row_blocks
from ..log import BanditLog
from ..objectives import majorizer


class Criterion(nn.Module):
    """Holds one value a log row in each of its columns, on the same device as the network."""

    def __init__(self, **columns: np.ndarray) -> None:
        super().__init__()
        for name, values in columns.items():
            dtype = torch.int64 if name == "actions" else torch.float32
            self.register_buffer(name, torch.tensor(values, dtype=dtype), persistent=False)

    actions: Tensor

    def begin_epoch(self, all_scores: Callable[..., Tensor]) -> None:
        """A chance to look at the scores of any slice of the log's rows."""

    def log_prob(self, scores: Tensor, rows: Tensor | slice) -> Tensor:
        """log π(y|x) of the logged actions: a softmax, or one sigmoid a label."""
        actions = self.actions[rows]
        if actions.ndim == 2:
            return F.logsigmoid(scores * (2 * actions - 1)).sum(1)
        return -F.cross_entropy(scores, actions, reduction="none")


class TranslatedIPS(Criterion):
    """mean(u) + λ1·√(Var(u) / n), where u = (δ - b)·min(M, ρ) and the log holds δ - b.

    The square root does not split into minibatches, so once an epoch it is replaced by a
    quadratic in u that touches it at the current policy and lies above it elsewhere.
    """

    losses: Tensor
    log_propensities: Tensor
    anchor: Tensor

    def __init__(self, log: BanditLog, variance_penalty: float, clip: float | None) -> None:
        log_p = np.log(log.propensities)
        super().__init__(actions=log.actions, losses=log.losses, log_propensities=log_p)
        self.variance_penalty = variance_penalty if len(log) > 1 else 0.0
        self.blocks = row_blocks(len(log), log.n_labels or log.n_actions, cells=2**24)
        self.log_clip = math.inf if clip is None else math.log(clip)
        self.register_buffer("anchor", torch.tensor([0.0, 1.0]))  # mean and deviation of u

    def extra_repr(self) -> str:
        return f"variance_penalty={self.variance_penalty}, log_clip={self.log_clip}"

    def terms(self, scores: Tensor, rows: Tensor | slice) -> Tensor:
        log_weights = self.log_prob(scores, rows) - self.log_propensities[rows]
        return self.losses[rows] * log_weights.clamp(max=self.log_clip).exp()

    def begin_epoch(self, all_scores: Callable[..., Tensor]) -> None:
        if self.variance_penalty:
            # The scores of every row and action may not fit in memory at once.
            u = torch.cat([self.terms(all_scores(rows), rows) for rows in self.blocks])
            self.anchor = torch.stack([u.mean(), u.std().clamp(min=1e-6)])

    def forward(self, scores: Tensor, rows: Tensor) -> Tensor:
        u = self.terms(scores, rows)
        if not self.variance_penalty:
            return u
        m0, s0 = self.anchor
        return majorizer(u, self.variance_penalty, m0, s0, len(self.losses))[0]


class WeightedLikelihood(Criterion):
    """-weight·log π(y|x). With true labels and equal weights, this is supervised learning."""

    weights: Tensor

    def __init__(self, actions: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(actions=actions, weights=weights)

    def forward(self, scores: Tensor, rows: Tensor) -> Tensor:
        return -self.weights[rows] * self.log_prob(scores, rows)


class LossRegression(Criterion):
    """Logistic regression of a loss in [0, 1]: σ(-score) predicts the loss of each action."""

    losses: Tensor

    def __init__(self, actions: np.ndarray, losses: np.ndarray) -> None:
        super().__init__(actions=actions, losses=losses)

    def forward(self, scores: Tensor, rows: Tensor) -> Tensor:
        logged = scores.gather(1, self.actions[rows, None])[:, 0]
        return F.binary_cross_entropy_with_logits(-logged, self.losses[rows], reduction="none")
