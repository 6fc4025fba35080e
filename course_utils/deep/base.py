"""What BanditNet and its baselines share, so that they can be given exactly the same budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from .._checks import check_choice, check_count, check_number
from ..learners.base import HoldsPolicy
from ..log import BanditLog
from .criteria import Criterion
from .devices import choose_device, to_device
from .networks import StandardScores, make_network
from .optimizers import LEARNING_RATES
from .policy import TorchPolicy
from .recipe import Recipe
from .training import train


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkLearner(HoldsPolicy):
    """A network and a budget for training it. `BanditNet` explains the settings."""

    network: nn.Module | str = "small"
    augment: Callable[[Tensor], Tensor] | None = None
    solver: str = "muon"
    standardize: bool = True
    standardize_scores: bool = False
    epochs: float | None = None
    batch_size: int = 128
    learning_rate: float | None = None
    device: str = "auto"
    checkpoint_dir: str | Path | None = None
    random_state: int | None = 0
    progress: Callable[[float], object] | None = None

    def _new_policy(self, log: BanditLog, *other_solvers: str) -> TorchPolicy:
        """Check the settings, and make the untrained policy."""
        check_choice("solver", self.solver, *LEARNING_RATES, *other_solvers)
        check_count("batch_size", self.batch_size)
        for name in "epochs", "learning_rate":
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 1e-9)
        if self.augment is not None and not callable(self.augment):
            raise ValueError(f"augment is {self.augment!r}. Give crop_and_flip, or None.")
        seed = np.random.randint(2**31) if self.random_state is None else self.random_state  # noqa: NPY002
        check_number("random_state", seed, 0, 2**32)
        self._seed, self.cpu_seconds_ = int(seed), 0.0
        network = self.network
        if not isinstance(network, nn.Module):
            shape, n_scores = log.distinct[0].shape[1:], log.n_labels or log.n_actions
            network = make_network(network, shape, n_scores, self._seed)
        policy = TorchPolicy(log, network, choose_device(self.device), self.standardize)
        if self.standardize_scores:
            policy.module.append(StandardScores(policy.n_scores).to(policy.device).eval())
        return policy

    def _descend(
        self,
        policy: TorchPolicy,
        criterion: Criterion,
        log: BanditLog,
        l2_penalty: float,
        span: tuple[float, float] = (0.0, 1.0),
        share: tuple[float, float] = (0.0, 1.0),
        on_epoch: Callable[[int, float], object] | None = None,
    ) -> None:
        """Train for `span` of the epochs, which moves the fit's progress across `share`."""
        table, ids = log.distinct
        solver = self.solver.removesuffix("+lbfgs")
        epochs = self.epochs or max(5, 300 // math.ceil(len(table) / self.batch_size))
        rate = self.learning_rate or LEARNING_RATES[solver]
        recipe = Recipe(
            float(epochs), self.batch_size, solver, rate, l2_penalty, self._seed, self.augment
        )

        def report(done: float) -> None:
            if self.progress is not None:
                self.progress(share[0] + done * (share[1] - share[0]))

        self.cpu_seconds_ += train(
            policy.module,
            criterion,
            to_device(table, policy.device),
            ids,
            recipe,
            span=span,
            checkpoint_dir=None if self.checkpoint_dir is None else Path(self.checkpoint_dir),
            on_step=report,
            on_epoch=on_epoch,
        )
        report(1.0)
        policy.seen += (log.fingerprints,)
