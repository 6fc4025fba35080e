"""POEM (Swaminathan and Joachims, 2015): counterfactual risk minimisation for linear scores."""

import copy
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import Any, Self

from ..estimators import importance_weights
from ..log import BanditLog
from ..objectives import DoublyRobust, Objective, ObjectiveFunction
from ..policies import FeatureMapPolicy, LinearPolicy, Policy
from ..policies.feature_map import FeatureMap
from . import cautions, safeguards
from .base import PolicyLearner, Setting, Trainer
from .doubly_robust import table_for
from .optimizers import Callback, History, train_batch
from .selection import ROWS_TO_SEARCH, Choice, Search, Settings, with_settings


def train_poem(
    log: BanditLog,
    variance_penalty: float,  # λ1
    l2_penalty: float,  # λ2
    translation: float = 0.0,  # b
    clip: float | None = None,  # M
    *,
    start: Policy | None = None,
    objective: ObjectiveFunction | None = None,
    optimizer: Trainer = train_batch,
    **options: Any,
) -> Policy:
    """The lecture's POEM: minimise b + mean(u) + λ1·√(Var(u) / n) + λ2·‖w‖²."""
    # π_w(y|x) = exp(w·Φ(x, y)) / Z(x), from w = 0
    policy = copy.copy(start or LinearPolicy(log))
    b = translation
    # b + mean(u) + λ1·√(Var(u) / n), where u = (δ - b)·min(M, π_w(y|x) / p)
    risk = Objective(variance_penalty=variance_penalty, clip=clip, translation=b)
    # Add λ2·‖w‖², and follow the gradient down.
    optimizer(policy, objective or risk, log, l2_penalty, **options)
    return policy


@dataclass(eq=False, repr=False)
class POEM(PolicyLearner):
    """`train_poem` with safeguards, and with its settings chosen on held-out rows of the log.

    λ1, λ2, b and the temperature each take a number, a list to choose from, or "auto".
    `POEM(λ1, λ2, **safeguards.OFF)` is the slide's objective alone.

    Args:
        variance_penalty, l2_penalty: λ1 and λ2.
        objective: "ips", "snips", "dr" (doubly robust), or a function as in `objectives.py`,
            which is given the losses shifted and rescaled, or as logged with
            `translation=0, standardize=False`.
        loss_model: for "dr", a scikit-learn regressor, as in `ModelTheWorld`. It is cross-fitted.
        solver: "lbfgs" on the whole log, or "sgd" on minibatches of a majorised objective.
        feature_map: Φ, as in `FeatureMapPolicy`. The default is x ⊗ y, with a constant feature.
        translation: b, taken off every loss. "auto" is the mean loss.
        clip: M, the cap on the weights, or None. "auto" is 100, or √n if that is more.
        start: "logger" starts at a refit of the logger, and λ2 shrinks w towards that;
            "zero" starts at, and shrinks towards, the uniform policy. From the logger, SNIPS is
            approached through translated IPS and then kept from abandoning the log.
        temperature: divides the trained scores. Below 1 it restores the confidence that λ2 took, at
            the price of exploration. "auto" is 1 if you set λ2, and is otherwise chosen with it.
        standardize: rescale the features and losses, so that their units do not matter, and
            compress a feature that has a wild cell or a very long tail.
        max_iter: the most iterations of "lbfgs".
        epochs, batch_size, learning_rate: for "sgd", as in `train_minibatch`.
        random_state: seeds the held-out split and the minibatches.
        callback: called with (step, objective) during training.

    After `fit`: `policy_`; the settings used, `variance_penalty_`, `l2_penalty_`,
    `translation_` and `temperature_`; their rivals' scores, `search_`; the objective at each
    step, `history_`; and `mean_weight_` on the log. If the held-out rows do not favour the
    chosen settings over the logger, `fit` gives a `FitWarning`.
    """

    variance_penalty: Setting = "auto"
    l2_penalty: Setting = "auto"
    _: KW_ONLY
    objective: str | ObjectiveFunction = "ips"
    loss_model: Any = None
    solver: str = "lbfgs"
    feature_map: FeatureMap | None = None
    translation: Setting = "auto"
    clip: float | str | None = "auto"
    start: str = "logger"
    temperature: Setting = "auto"
    standardize: bool = True
    max_iter: int = 100
    epochs: int | None = None
    batch_size: int = 128
    learning_rate: float = 0.2
    random_state: int | None = 0
    callback: Callback | None = None

    def fit(self, log: BanditLog, initial: Policy | None = None, table: Any = None) -> Self:
        """Train on the whole log. A search passes in `initial` and `table`, to make them once."""
        self._check(log)
        settings, self.search_ = self._choose_settings(log)
        lambda1, lambda2 = settings["variance_penalty"], settings["l2_penalty"]
        b, temperature = settings["translation"], settings["temperature"]

        start = copy.copy(initial or self._initial_policy(log))
        options = self._optimizer(self.learning_rate, anchor=start.w)  # λ2 shrinks w to the start
        scaled, unit = safeguards.rescale(log, b, self.standardize)
        M = safeguards.choose_clip(self.clip, log)
        objective: Any = self.objective if callable(self.objective) else None
        if self.objective == "snips":
            objective = snips = Objective(self_normalized=True, variance_penalty=lambda1, clip=M)
            if self.start == "logger":
                objective = safeguards.approach_snips(start, snips, scaled, lambda2, **options)
        if self.objective == "dr":
            table = table_for(self, log) if table is None else table
            objective, options["table"] = DoublyRobust(lambda1), (table - b) / unit
        options["callback"] = history = History(self.callback, unit, b)
        policy = train_poem(
            scaled, lambda1, lambda2, clip=M, start=start, objective=objective, **options
        )
        self.policy_ = safeguards.cool(policy, temperature)
        cautions.warn_if_flat(self.objective, scaled, start, self.policy_)

        self.variance_penalty_, self.l2_penalty_ = lambda1, lambda2
        self.translation_, self.temperature_, self.history_ = b, temperature, history.values
        if initial is None:  # a search takes its candidates' mean weights on held-out rows
            self.mean_weight_ = float(importance_weights(log, self.policy_).mean())
        return self

    def _initial_policy(self, log: BanditLog) -> Policy:
        Phi, scale = self.feature_map, self.standardize
        policy = LinearPolicy(log, scale) if Phi is None else FeatureMapPolicy(log, Phi, scale)
        if self.start == "logger":
            safeguards.refit_logger(policy, log)
        return policy

    def _choose_settings(self, log: BanditLog) -> Choice:
        """Fit every candidate on three quarters of the log, and judge it on the rest."""
        auto = {
            "variance_penalty": [0.0] if callable(self.objective) else [0.0, 1.0],
            "l2_penalty": [c / len(log) for c in (100, 30, 10, 2, 0.3)],
            "temperature": [1.0],
            "translation": [float(log.losses.mean())],
        }
        if isinstance(self.l2_penalty, str) and len(log) >= ROWS_TO_SEARCH:
            auto["temperature"] = [1.0, 0.25, 0.1]  # a λ2 that we choose may well blur the policy
        search = Search(self, auto, log)
        initial = self._initial_policy(search.train) if search.size > 1 else None
        table = table_for(self, search.train) if search.size > 1 else None

        @cache  # one fit serves every temperature
        def train(**settings: float) -> Policy:
            return POEM.fit(with_settings(self, settings), search.train, initial, table).policy_

        def candidate(settings: Settings) -> Policy:
            return safeguards.cool(train(**settings | {"temperature": 1}), settings["temperature"])

        # Among thirty candidates, many of them sharp, one is bound to be lucky: be sceptical.
        return search.choose(candidate, caution=2.0, clip=max(10, len(search.held_out) ** (1 / 3)))


@dataclass(eq=False, repr=False)
class IPSLearner(POEM):
    """Model the bias: minimise the IPS estimate alone. This is `POEM` with λ1 = 0."""

    variance_penalty: Setting = field(default=0.0, init=False)
    objective: str = field(default="ips", init=False)
    loss_model: None = field(default=None, init=False)
    solver: str = field(default="lbfgs", init=False)
    epochs: None = field(default=None, init=False)
    batch_size: int = field(default=128, init=False)
    learning_rate: float = field(default=0.2, init=False)
