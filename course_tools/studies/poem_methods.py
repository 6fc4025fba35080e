"""The rows of the POEM study. Each maps (log, seed) to a policy: it sees no label."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from course_utils import POEM, BanditLog, ModelTheWorld
from course_utils.estimators import ips, snips
from course_utils.learners import held_out_score, train_poem
from course_utils.learners.hamming import HammingModel
from course_utils.learners.safeguards import OFF

Method = Callable[[BanditLog, int], Any]


def as_published(log: BanditLog, seed: int, penalised: bool = True, **settings: Any) -> POEM:
    """The recipe of Swaminathan and Joachims (2015), with no safeguard of ours.

    Unless it is `penalised`, λ1 is not searched for: it is 0, or the `variance_penalty` given.
    """
    log = log.with_losses((log.losses - log.losses.max()) / (np.ptp(log.losses) or 1))  # [-1, 0]
    order = np.random.default_rng(seed).permutation(len(log))
    validation, train = log[order[: len(log) // 4]], log[order[len(log) // 4 :]]
    # At λ* the logger's own objective reaches 0, the value of avoiding the log altogether.
    logger = ips(train, train.propensities)
    top = -logger.value / logger.std_error if logger.std_error else 0.0
    bare: dict[str, Any] = OFF | {"clip": _published_clip(train)}
    bare["random_state"] = seed
    if settings.get("solver") == "sgd":
        bare |= {"batch_size": max(100, len(train) // 100), "epochs": 10}
        # Adam moves every weight by about the rate, so a score moves by up to the rate times Σ|x|.
        bare["learning_rate"] = 0.4 / abs(train.distinct[0]).sum(axis=1).mean()
    else:
        bare["max_iter"] = 1000
    fixed = settings.pop("variance_penalty", 0.0)
    penalties = top * 10.0 ** np.arange(-6, 1) if penalised else [fixed]
    candidates = (POEM(penalty, 0.0, **bare, **settings).fit(train) for penalty in penalties)
    estimator: Any = snips if settings.get("objective") == "snips" else ips

    def held_out(candidate: POEM) -> float:
        proba = np.exp(candidate.log_prob(validation))
        return estimator(validation, proba).value if proba.any() else 0.0

    return min(candidates, key=held_out)


def _published_clip(log: BanditLog) -> float:
    low, high = np.percentile(log.propensities, [10, 90])
    return max(np.e, high / low)


def _ours(log: BanditLog, seed: int, **settings: Any) -> POEM:
    return POEM(random_state=seed, **settings).fit(log)


def _rescaled_only(log: BanditLog, seed: int) -> POEM:
    shift = {"translation": log.losses.max(), "clip": _published_clip(log)}
    return _ours(log, seed, start="zero", temperature=1, **shift)


def _plain(log: BanditLog, variance_penalty: float) -> Any:
    """The lecture's POEM, with b at the worst possible loss."""
    return train_poem(log, variance_penalty, 1e-4, translation=log.n_labels or 1)


def _ridge(log: BanditLog, alpha: float) -> ModelTheWorld:
    return ModelTheWorld(Ridge(alpha)).fit(log)


def _tuned(log: BanditLog, seed: int, fit: Callable[..., Any], grid: Sequence[float]) -> Any:
    """Choose one setting on a held-out quarter of the log, and then train on all of it."""
    rows, held_out = log.split(0.25, seed)
    return fit(log, min(grid, key=lambda value: held_out_score(held_out, fit(rows, value))))


METHODS: dict[str, Method] = {
    "ips": partial(as_published, penalised=False),
    "poem": as_published,
    "poem_sgd": partial(as_published, solver="sgd"),
    "norm_poem": partial(as_published, objective="snips"),
    "poem_default": _ours,
    "poem_dr": partial(_ours, objective="dr"),
    "model_the_world": lambda log, seed: ModelTheWorld().fit(log),
    "best": lambda log, seed: HammingModel(random_state=seed).fit(log),
    # The ablation: from `poem` to `poem_default`, one change at a time.
    "rescaled": _rescaled_only,
    "centred": partial(_ours, start="zero", temperature=1),
    "from_logger": partial(_ours, temperature=1),
    "no_variance_penalty": partial(_ours, variance_penalty=0),
    "best_without_decoding": lambda log, seed: HammingModel(False, seed).fit(log),
    # Noisy feedback: POEM and the loss model each try four values on the same held-out rows.
    "plain_0": lambda log, seed: _plain(log, 0),
    "plain_10": lambda log, seed: _plain(log, 10),
    "plain_searched": partial(_tuned, fit=_plain, grid=(0, 2, 5, 10)),
    "tuned_model": partial(_tuned, fit=_ridge, grid=(1, 3, 10, 30)),
    "safeguarded_searched": partial(_ours, variance_penalty=[0, 2, 5, 10]),
}

#: What λ1 is worth: each of these methods, and its twin with λ1 = 0.
TWINS = {"poem": "bare_0", "poem_default": "safeguarded_0"}
PENALTIES = 0, 1, 2, 5, 10, 20
for _penalty in PENALTIES:
    METHODS[f"bare_{_penalty}"] = partial(as_published, penalised=False, variance_penalty=_penalty)
    METHODS[f"safeguarded_{_penalty}"] = partial(_ours, variance_penalty=_penalty)
    TWINS |= {f"bare_{_penalty}": "bare_0", f"safeguarded_{_penalty}": "safeguarded_0"}
