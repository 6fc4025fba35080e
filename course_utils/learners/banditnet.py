"""BanditNet (Joachims, Swaminathan and de Rijke, 2018), with a network written in NumPy."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from .._checks import as_features, check_count
from ..estimators import importance_weights, snips
from ..log import BanditLog
from ..objectives import DoublyRobust, Objective, ObjectiveFunction
from ..policies import NetworkPolicy, Policy
from . import cautions, safeguards
from .base import PolicyLearner, Setting, Trainer
from .doubly_robust import table_for
from .optimizers import Callback, History, train_minibatch
from .selection import Choice, Search, with_settings


def train_banditnet(
    log: BanditLog,
    variance_penalty: float,  # λ1
    l2_penalty: float,  # λ2
    translations: Sequence[float],  # the values of b to try
    clip: float | None = None,  # M
    *,
    start: Policy | None = None,
    objective: ObjectiveFunction | None = None,
    optimizer: Trainer = train_minibatch,
    **options: Any,
) -> Policy:
    """The paper's BanditNet: train on IPS once for each b, and judge by SNIPS."""
    start = start or NetworkPolicy(log)  # π_w(y|x) = exp(DeepNet(x, y | w)) / Z(x)
    if np.ndim(translations) != 1 or len(translations) == 0:
        raise ValueError("translations must list values of b, as in [0.7, 0.9].")
    train, held_out = log.split() if len(translations) > 1 else (log, None)
    networks = [copy.copy(start) for _ in translations]
    for network, b in zip(networks, translations, strict=True):
        # SNIPS does not split into minibatches, but b + mean((δ - b)·ρ) does.
        risk = Objective(variance_penalty=variance_penalty, clip=clip, translation=b)
        optimizer(network, objective or risk, train, l2_penalty, **options)
    if held_out is None:
        return networks[0]
    # SNIPS is the same whatever b is, so it can judge between them.
    return min(networks, key=lambda pi: snips(held_out, pi).value)


@dataclass(eq=False, repr=False)
class BanditNet(PolicyLearner):
    """`train_banditnet` with safeguards. It judges b, and λ1 and λ2 with it, by `held_out_score`.

    `solver="sgd"` is the paper's way. It trains on translated IPS and judges by SNIPS, so there
    the objectives "snips" and "ips" are one and the same. `solver="lbfgs"` minimises the objective
    itself on the whole log: `BanditNet(λ1, λ2, solver="lbfgs", **safeguards.OFF)` is the slide's.
    With either solver, `objective="dr"` minimises the doubly robust estimate, and b does nothing.

    `hidden_layers` lists the layers' widths, and `learning_rate` defaults to 0.04 / √features.
    The other settings and the fitted attributes are `POEM`'s, except that λ2 always shrinks
    towards 0, and `start="zero"` is a random network whose last layer is 0.
    """

    variance_penalty: Setting = 0.0
    l2_penalty: Setting = "auto"
    _: KW_ONLY
    hidden_layers: Sequence[int] = (64,)
    objective: str | ObjectiveFunction = "snips"
    loss_model: Any = None
    solver: str = "sgd"
    translation: Setting = "auto"
    clip: float | str | None = "auto"
    start: str = "logger"
    standardize: bool = True
    max_iter: int = 100
    epochs: int | None = None
    batch_size: int = 128
    learning_rate: float | None = None
    random_state: int | None = 0
    callback: Callback | None = None

    def fit(self, log: BanditLog, initial: Policy | None = None, table: Any = None) -> Self:
        """Train on the whole log. A search passes in `initial` and `table`, to make them once."""
        self._check(log)
        settings, self.search_ = self._choose_settings(log)
        lambda1, lambda2 = settings["variance_penalty"], settings["l2_penalty"]
        b = settings["translation"]

        start = copy.copy(initial or self._initial_policy(log))
        options = self._optimizer(self._learning_rate(log))
        scaled, unit = safeguards.rescale(log, b, self.standardize)  # b is now 0
        M = safeguards.choose_clip(self.clip, log)
        objective: Any = self.objective if callable(self.objective) else None
        if self.objective == "snips" and self.solver == "lbfgs":
            objective = exact = Objective(self_normalized=True, variance_penalty=lambda1, clip=M)
            if self.start == "logger":
                objective = safeguards.approach_snips(start, exact, scaled, lambda2, **options)
        if self.objective == "dr":
            table = table_for(self, log) if table is None else table
            objective, options["table"] = DoublyRobust(lambda1), (table - b) / unit
        options["callback"] = history = History(self.callback, unit, b)
        self.policy_ = train_banditnet(
            scaled, lambda1, lambda2, [0.0], M, start=start, objective=objective, **options
        )
        cautions.warn_if_flat(self.objective, scaled, start, self.policy_)

        self.variance_penalty_, self.l2_penalty_ = lambda1, lambda2
        self.translation_, self.history_ = b, history.values
        self.mean_weight_ = float(importance_weights(log, self.policy_).mean())
        return self

    def _initial_policy(self, log: BanditLog) -> Policy:
        policy = NetworkPolicy(log, self.hidden_layers, self.standardize, self.random_state)
        if self.start == "logger" and self.solver == "lbfgs":
            safeguards.refit_logger(policy, log)
        elif self.start == "logger":
            check_count("batch_size", self.batch_size)
            epochs = max(2, 100 // -(-len(log) // self.batch_size))  # about 100 steps at least
            options = self._optimizer(self._learning_rate(log), epochs=epochs)
            safeguards.refit_logger(policy, log, **options)
        return policy

    def _choose_settings(self, log: BanditLog) -> Choice:
        """Fit every candidate on three quarters of the log, and judge it on the rest."""
        translations = translation_grid(log)
        b_matters = self.solver == "sgd" and self.objective != "dr"
        auto = {
            "variance_penalty": [0.0] if callable(self.objective) else [0.0, 1.0],
            "l2_penalty": [c / len(log) for c in (10, 1, 0.1)],
            "translation": translations if b_matters else translations[1:2],
        }
        search = Search(self, auto, log)
        initial = self._initial_policy(search.train) if search.size > 1 else None
        table = table_for(self, search.train) if search.size > 1 else None
        return search.choose(
            lambda s: BanditNet.fit(with_settings(self, s), search.train, initial, table)
        )

    def _learning_rate(self, log: BanditLog) -> float:
        # Adam moves every weight by about the same step, and a unit adds up all of its inputs'
        # moves: a rate that suits two features swamps a network that looks at a picture.
        d = max(2, as_features(log.distinct[0][:1]).shape[1])
        return 0.04 / d**0.5 if self.learning_rate is None else self.learning_rate


def translation_grid(log: BanditLog) -> list[float]:
    """From the mean loss most of the way up to a bad one: about 0.5, 0.75, 0.95 for 0/1 losses."""
    mean = log.losses.mean()
    reach = min(log.losses.max() - mean, log.losses.std())
    return [float(mean + t * reach) for t in (0, 0.5, 0.9)]
