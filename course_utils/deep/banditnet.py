"""BanditNet (Joachims, Swaminathan and de Rijke, 2018) for any PyTorch network."""

import copy
import math
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.model_selection import ParameterGrid

from .._checks import Array, check_choice, check_clip
from ..estimators import importance_weights
from ..learners import cautions, safeguards
from ..learners.optimizers import Callback, train_batch
from ..learners.selection import Settings, cautious_search
from ..learners.settings import Setting, refuse_for_solver, translation_grid, values_to_try
from ..log import BanditLog, check_log
from ..objectives import Objective
from .base import NetworkLearner
from .criteria import TranslatedIPS, WeightedLikelihood
from .policy import TorchPolicy

_FOR_MINIBATCHES = "epochs batch_size learning_rate augment standardize_scores checkpoint_dir"
WARM_UP = 0.75  # the share of the epochs that `start` takes


@dataclass(eq=False, repr=False)
class BanditNet(NetworkLearner):
    """Train a network on translated IPS + λ1·standard error + λ2·‖w‖², once for each translation
    b, and keep the one with the best SNIPS on held-out rows.

    It is used as `course_utils.BanditNet` is. A network is too dear to train twice, so the winner
    is kept as it is, not refitted on the whole log.

    Args:
        variance_penalty, l2_penalty, translation: λ1, λ2 and b. Each is a value, values to try
            or "auto". Minibatch training leaves biases and gains out of ‖w‖².
        network: "small", "resnet20" or a `torch.nn.Module` with one output an action (or label).
            A module is copied, and training starts from its present weights.
        augment: a random change to a batch of stored contexts, such as `crop_and_flip`.
        solver: "muon", which gets furthest in few epochs; "sgd", the paper's momentum; "lbfgs",
            which minimises the slide's exact SNIPS objective on the whole log, by way of
            translated IPS; or "muon+lbfgs", which does that after Muon, and suits a deep network.
        start: what the first three quarters of the epochs do, once for all candidates.
            "successes" imitates the logged actions of low loss, "logger" imitates them all,
            and "zero" skips this, so that every epoch is translated IPS, as in the paper.
        clip: M. "auto" is the larger of 100 and √n.
        standardize: give each channel or feature, and the losses, a standard deviation of 1.
        standardize_scores: add a last layer that standardises each action's score over the batch,
            so that no action dies young. It favours using the actions evenly.
        epochs: how often each distinct context is seen. The default is 5, or 300 steps if more.
        held_out: the share of the log that chooses among the candidates.
        device: "auto" takes CUDA or MPS when there is one.
        checkpoint_dir: a folder in which training is saved, and from which it resumes.
        callback: is told (epoch, objective). progress: is told the share of the fit that is done.

    Attributes:
        policy_: the winner; `policy_.module` is its trained network.
        variance_penalty_, l2_penalty_, translation_: its settings.
        mean_weight_: its mean weight on the training rows (of at most 5,000 contexts).
        history_: its objective, epoch by epoch, after the warm-up.
        search_, candidates_: each candidate's settings and held-out score; and its policy.
        cpu_seconds_: the CPU time of all minibatch training, before any resumption too.
    """

    variance_penalty: Setting = 0.0
    l2_penalty: Setting = 1e-4
    _: KW_ONLY
    translation: Setting = "auto"
    clip: float | str | None = "auto"
    start: str = "successes"
    held_out: float = 0.1
    max_iter: int = 100
    callback: Callback | None = None

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Train every candidate, and choose among them on held-out rows."""
        check_log(log, y)
        check_choice("start", self.start, "successes", "logger", "zero")
        check_clip(None if self.clip == "auto" else self.clip)
        if self.solver != "muon+lbfgs":
            unused = _FOR_MINIBATCHES.split() if self.solver == "lbfgs" else ["max_iter"]
            refuse_for_solver(self, *unused)
        translations = list(dict.fromkeys(translation_grid(log)))
        auto = {"variance_penalty": [0.0, 1.0], "l2_penalty": [1e-3, 1e-4]}
        grid = values_to_try(self, auto | {"translation": translations}, log)
        count = len(ParameterGrid(grid))
        rows, held_out = log.split(self.held_out, self.random_state) if count > 1 else (log, log)

        warm = 0.0 if self.start == "zero" else WARM_UP
        work = np.array([0, warm] + [1 - warm] * count).cumsum()
        shares = pairwise(work / work[-1])  # each stage's part of the progress bar
        start, l2_penalties = self._new_policy(rows, "lbfgs", "muon+lbfgs"), grid["l2_penalty"]
        self._warm_up(start, rows, l2_penalties[len(l2_penalties) // 2], (0.0, warm), next(shares))

        trained = []

        def train(**settings: float) -> TorchPolicy:
            policy = copy.deepcopy(start)
            history = self._train(policy, rows, (warm, 1.0), next(shares), **settings)
            trained.append((settings, policy, history))
            return policy

        settings: Settings = ParameterGrid(grid)[0]
        self.search_: list[Settings] = []
        if count == 1:
            train(**settings)
        else:
            settings, rho, self.search_ = cautious_search(train, grid, held_out)
            cautions.warn_unless_better(held_out, rho)
        _, self.policy_, self.history_ = next(each for each in trained if each[0] == settings)
        self.candidates_ = [policy for _, policy, _ in trained]
        self.policy_.seen += (held_out.fingerprints,)
        for name, value in settings.items():
            setattr(self, f"{name}_", value)
        self.mean_weight_ = mean_weight(rows, self.policy_)
        return self

    def _warm_up(self, policy: TorchPolicy, log: BanditLog, l2_penalty: float, *stage: Any) -> None:
        weights = self._imitation_weights(log)
        if self.solver != "lbfgs":
            self._descend(policy, WeightedLikelihood(log.actions, weights), log, l2_penalty, *stage)
        elif self.start != "zero":
            slopes = -weights / len(log)
            train_batch(policy, lambda lp, *_: (slopes @ lp, slopes), log, l2_penalty, max_iter=50)

    def _imitation_weights(self, log: BanditLog) -> Array:
        """How much each logged action is worth copying.

        IPS has almost no slope where π is near 0, so a young network that drops an action may
        never take it up again. -Σ (worst loss - δ) / p · log π has no such plateau, and by
        Jensen's inequality it bounds IPS translated by the worst loss.
        """
        if self.start == "logger" or np.ptp(log.losses) == 0:
            return np.ones(len(log))
        p = np.maximum(log.propensities, np.quantile(log.propensities, 0.1))
        weights = (log.losses.max() - log.losses) / p
        return weights / weights.mean()

    def _train(
        self,
        policy: TorchPolicy,
        log: BanditLog,
        span: tuple[float, float],
        share: tuple[float, float],
        variance_penalty: float,
        l2_penalty: float,
        translation: float,
    ) -> list[float]:
        """Minibatches on translated IPS, or L-BFGS on SNIPS itself, or one after the other."""
        log, unit = safeguards.rescale(log, translation, self.standardize)
        M = safeguards.choose_clip(self.clip, log)
        history = safeguards.History(self.callback, unit, translation)
        if self.solver != "lbfgs":
            criterion = TranslatedIPS(log, variance_penalty, M)
            self._descend(policy, criterion, log, l2_penalty, span, share, history)
        if not self.solver.endswith("lbfgs"):
            return history.values
        snips: Any = Objective(self_normalized=True, variance_penalty=variance_penalty, clip=M)
        options: Settings = {"max_iter": self.max_iter}
        if self.solver == "lbfgs":
            snips = safeguards.approach_snips(
                policy, snips, log, l2_penalty, train_batch, **options
            )
        train_batch(policy, snips, log, l2_penalty, callback=history, **options)
        if self.progress is not None:
            self.progress(share[1])
        return history.values


def mean_weight(log: BanditLog, policy: TorchPolicy) -> float:
    """The mean of ρ. The rows of 5,000 contexts are enough, at a fraction of an epoch's cost."""
    table, ids = log.distinct
    sample = log[ids % math.ceil(len(table) / 5000) == 0]
    return float(importance_weights(sample, policy).mean())
