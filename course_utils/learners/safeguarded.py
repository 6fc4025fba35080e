"""The one `fit` of `POEM` and `BanditNet`: search for the settings, then train with safeguards."""

import copy
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

from .._checks import Array, check_choice, check_clip, refuse_unused
from ..edge.forward import for_many_fits, is_large
from ..estimators import importance_weights
from ..log import BanditLog, check_log
from ..objectives import DoublyRobust, Objective, ObjectiveFunction
from ..policies import Policy
from . import cautions, doubly_robust, safeguards
from .base import HoldsPolicy
from .optimizers import Callback
from .poem import OWN_OBJECTIVE
from .selection import Grid, Settings, cautious_search
from .settings import Setting, refuse_for_solver, solver_options, values_to_try


@dataclass(eq=False, repr=False)
class Safeguarded(HoldsPolicy, ABC):
    """`POEM` explains the settings. A subclass says where to start, and what to try."""

    variance_penalty: Setting = "auto"
    l2_penalty: Setting = "auto"
    _: KW_ONLY
    objective: str | ObjectiveFunction = "ips"
    loss_model: Any = None
    solver: str = "lbfgs"
    translation: Setting = "auto"
    clip: float | str | None = "auto"
    start: str = "logger"
    standardize: bool = True
    max_iter: int = 100
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    random_state: int | None = 0
    callback: Callback | None = None

    _snips_solvers: ClassVar[tuple[str, ...]] = "lbfgs", "sgd"  # those that minimise SNIPS itself

    def fit(self, log: BanditLog, y: Any = None) -> Self:
        """Judge the candidate settings on a quarter of the log, and use the best on all of it."""
        check_log(log, y)
        self._check_settings()
        penalties = [0.0] if callable(self.objective) else [0.0, 1.0]
        grid = values_to_try(self, {"variance_penalty": penalties, **self._auto(log)}, log)
        settings = {name: values[0] for name, values in grid.items()}
        table: list[Settings] = []
        head_start: Any = 0.0
        if max(map(len, grid.values())) > 1:
            rows, held_out = log.split(0.25, self.random_state)
            trial = _Trainer(self, rows, trial=(large := is_large(log)))
            held_out, scoring = for_many_fits(held_out, large), self._scoring(held_out)
            search = _search_while_gaining if large else cautious_search
            settings, rho, table = search(trial, grid, held_out, **scoring)
            cautions.warn_unless_better(held_out, rho)
            head_start = trial.progress(**settings)

        train = _Trainer(self, log, head_start=head_start)
        self.policy_ = train(**settings)
        if callable(self.objective):
            cautions.warn_if_flat(self.objective, train.scaled, train.start, self.policy_)
        for name, value in settings.items():
            setattr(self, f"{name}_", value)
        self.search_, self.history_ = table, train.history.values
        self.mean_weight_ = float(importance_weights(log, self.policy_).mean())
        return self

    @abstractmethod
    def _auto(self, log: BanditLog) -> dict[str, list[float]]:
        """The values that "auto" stands for."""

    @abstractmethod
    def _start(self, log: BanditLog, options: Settings) -> Policy:
        """The policy that training starts from. It may add to the optimiser's `options`."""

    def _scoring(self, held_out: BanditLog) -> Settings:
        """The options of `held_out_score`."""
        return {}

    def _check_settings(self) -> None:
        check_choice("solver", self.solver, "lbfgs", "sgd")
        check_choice("start", self.start, "logger", "zero")
        check_clip(None if self.clip == "auto" else self.clip)
        if callable(self.objective):
            refuse_unused(OWN_OBJECTIVE, variance_penalty=self.variance_penalty, clip=self.clip)
        else:
            check_choice("objective", self.objective, "ips", "snips", "dr")
        doubly_robust.check_settings(self)
        unused = ["max_iter"] if self.solver == "sgd" else ["epochs", "batch_size", "learning_rate"]
        refuse_for_solver(self, *unused)


def _search_while_gaining(
    train: "_Trainer", grid: Grid, held_out: BanditLog, **scoring: Any
) -> tuple[Settings, Array, list[Settings]]:
    """`cautious_search` from the largest λ2 down, until two in a row bring no gain.

    The smaller ones are the slowest to train, and the likeliest to win by luck.
    """
    found, scores = [], []
    for lambda2 in sorted(grid["l2_penalty"], reverse=True):
        found.append(cautious_search(train, {**grid, "l2_penalty": [lambda2]}, held_out, **scoring))
        scores.append(min(row["score"] for row in found[-1][2]))
        if (best := scores.index(min(scores))) < len(scores) - 2:
            break
    return *found[best][:2], [row for _, _, table in found for row in table]


class _Trainer:
    """Trains on one log with any settings. What all the settings share is worked out once.

    On a large log, the search's fits are short trials. With L-BFGS, each λ1 goes on from where
    the last one stopped, and the final fit has the winner's `head_start`.
    """

    def __init__(
        self, learner: Safeguarded, log: BanditLog, trial: bool = False, head_start: Any = 0.0
    ) -> None:
        self.log = log = for_many_fits(log, trial or is_large(log))
        self.learner, self.trained, self.head_start = learner, dict[Any, Policy](), head_start
        self.goes_on = trial and learner.solver == "lbfgs"
        self.options = solver_options(learner, log, trial)
        self.start = learner._start(log, self.options)
        if learner.objective == "dr":
            self.log = log = log.packed()
            self.predicted = doubly_robust.predictions(
                log, learner.loss_model, learner.random_state
            )

    def __call__(
        self, variance_penalty: float, l2_penalty: float, translation: float, temperature: float = 1
    ) -> Policy:
        key = variance_penalty, l2_penalty, translation
        if key not in self.trained:  # one fit serves every temperature
            # Not from another λ2: an action that a large one has switched off would stay off.
            alike = [self.progress(*other) for other in self.trained if other[1:] == key[1:]]
            self.trained[key] = self._train(*key, [self.head_start, *alike][-1])
        return safeguards.cool(self.trained[key], temperature)

    def progress(
        self, variance_penalty: float, l2_penalty: float, translation: float, temperature: float = 1
    ) -> Any:
        """How far these settings took w from the start, if another fit is to go on from there."""
        policy = self.trained[variance_penalty, l2_penalty, translation]
        return policy.w - self.start.w if self.goes_on else 0.0

    def _train(self, lambda1: float, lambda2: float, b: float, head_start: Any) -> Policy:
        learner, policy, options = self.learner, copy.copy(self.start), dict(self.options)
        policy.w = policy.w + head_start
        log, unit = safeguards.rescale(self.log, b, learner.standardize)  # b is now 0
        self.scaled, self.history = log, safeguards.History(learner.callback, unit, b)
        M = safeguards.choose_clip(learner.clip, log)
        objective: Any = learner.objective
        if objective == "dr":
            objective = DoublyRobust(lambda1, M)
            log = doubly_robust.with_predictions(log, (self.predicted - b) / unit)
        elif not callable(objective):
            snips = objective == "snips" and learner.solver in learner._snips_solvers
            objective = Objective(snips, lambda1, M)
            if snips and learner.start == "logger":
                objective = safeguards.approach_snips(policy, objective, log, lambda2, **options)
        options.pop("optimizer")(policy, objective, log, lambda2, callback=self.history, **options)
        return policy
