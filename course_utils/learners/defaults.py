"""The learners to use on a real log: the lecture's, with safeguards and with a search."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from ..edge.features import FeatureMap
from ..log import BanditLog
from ..objectives import ObjectiveFunction
from ..policies import FeatureMapPolicy, LinearPolicy, NetworkPolicy, Policy
from .safeguarded import Safeguarded
from .safeguards import refit_logger
from .selection import Settings
from .settings import ROWS_TO_SEARCH, Setting, translation_grid


@dataclass(eq=False, repr=False, kw_only=True)
class POEM(Safeguarded):
    """`train_poem` with safeguards, and with its settings chosen on held-out rows of the log.

    λ1, λ2, b and the temperature each take a number, a list to choose from, or "auto".
    `POEM(λ1, λ2, **safeguards.OFF)` is the slide's objective alone. A setting that the others
    would leave with no effect is refused.

    Args:
        variance_penalty, l2_penalty: λ1 and λ2.
        objective: "ips", "snips", "dr" (doubly robust), or a function as in `objectives.py`,
            which is given the losses shifted and rescaled, or as logged with
            `translation=0, standardize=False`.
        loss_model: for "dr", a scikit-learn regressor, as in `ModelTheWorld`. It is cross-fitted.
        solver: "lbfgs" on the whole log, or "sgd" on minibatches of a majorised objective.
        feature_map: Φ, as in `FeatureMapPolicy`. The default is x ⊗ y, with a constant feature;
            if actions have features, those take the place of y.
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
        epochs, batch_size, learning_rate: for "sgd", as in `train_minibatch`. A large log gets
            larger minibatches and shorter trials, unless you set them.
        random_state: seeds the held-out split and the minibatches.
        callback: called with (step, objective) during training.

    After `fit`: `policy_`; the settings used, `variance_penalty_`, `l2_penalty_`,
    `translation_` and `temperature_`; their rivals' scores, `search_`; the objective at each
    step, `history_`; and `mean_weight_` on the log. If the held-out rows do not favour the
    chosen settings over the logger, `fit` gives a `FitWarning`.
    """

    feature_map: FeatureMap | None = None
    temperature: Setting = "auto"
    learning_rate: float = 0.2

    def _start(self, log: BanditLog, options: Settings) -> Policy:
        Phi, scale = self.feature_map, self.standardize
        policy = LinearPolicy(log, scale) if Phi is None else FeatureMapPolicy(log, Phi, scale)
        if self.start == "logger":
            refit_logger(policy, log)
        options["anchor"] = policy.w  # λ2 shrinks w towards the start
        return policy

    def _auto(self, log: BanditLog) -> dict[str, list[float]]:
        # A λ2 that we choose may well blur the policy.
        may_blur = isinstance(self.l2_penalty, str) and len(log) >= ROWS_TO_SEARCH
        return {
            "l2_penalty": [c / len(log) for c in (100, 30, 10, 2, 0.3)],
            "temperature": [1.0, 0.25, 0.1] if may_blur else [1.0],
            "translation": [float(log.losses.mean())],
        }

    def _scoring(self, held_out: BanditLog) -> Settings:
        # Among thirty candidates, many of them sharp, one is bound to be lucky: be sceptical.
        return {"caution": 2.0, "clip": max(10, len(held_out) ** (1 / 3))}


@dataclass(eq=False, repr=False)
class IPSLearner(POEM):
    """Model the bias: minimise the IPS estimate alone. This is `POEM` with λ1 = 0."""

    variance_penalty: Setting = field(default=0.0, init=False)
    objective: str = field(default="ips", init=False)
    loss_model: None = field(default=None, init=False)
    solver: str = field(default="lbfgs", init=False)
    epochs: None = field(default=None, init=False)
    batch_size: None = field(default=None, init=False)
    learning_rate: float = field(default=0.2, init=False)


@dataclass(eq=False, repr=False)
class BanditNet(Safeguarded):
    """`train_banditnet` with safeguards. It judges b, and λ1 and λ2 with it, by `held_out_score`.

    `solver="sgd"` is the paper's way. It trains on translated IPS and judges by SNIPS, so there
    the objectives "snips" and "ips" are one and the same. `solver="lbfgs"` minimises the objective
    itself on the whole log: `BanditNet(λ1, λ2, solver="lbfgs", **safeguards.OFF)` is the slide's.
    With either solver, `objective="dr"` minimises the doubly robust estimate, which needs no b.

    `hidden_layers` lists the layers' widths, and `learning_rate` defaults to 0.04 / √features.
    The other settings and the fitted attributes are `POEM`'s, except that λ2 always shrinks
    towards 0, and `start="zero"` is a random network whose last layer is 0.
    """

    variance_penalty: Setting = 0.0
    _: KW_ONLY
    hidden_layers: Sequence[int] = (64,)
    objective: str | ObjectiveFunction = "snips"
    solver: str = "sgd"

    _snips_solvers = ("lbfgs",)

    def _start(self, log: BanditLog, options: Settings) -> Policy:
        policy = NetworkPolicy(log, self.hidden_layers, self.standardize, self.random_state)
        refit: Settings = {}
        if self.solver == "sgd":
            if self.learning_rate is None:
                # Adam moves every weight by about the same step, and a unit adds up all of its
                # inputs' moves: a rate that suits two features swamps a network that sees pictures.
                inputs = policy.n_features + policy.n_action_features
                options["learning_rate"] = 0.04 / max(2, inputs) ** 0.5
            epochs = max(
                2, 100 // -(-len(log) // options["batch_size"])
            )  # about 100 steps at least
            refit = options | {"epochs": epochs}
        if self.start == "logger":
            refit_logger(policy, log, **refit)
        return policy

    def _auto(self, log: BanditLog) -> dict[str, list[float]]:
        translations = translation_grid(log)
        b_matters = self.solver == "sgd" and self.objective != "dr"
        return {
            "l2_penalty": [c / len(log) for c in (10, 1, 0.1)],
            "translation": translations if b_matters else translations[1:2],
        }
