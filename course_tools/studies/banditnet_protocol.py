"""The object-recognition study: make a log from labelled pictures, and compare the learners.

Test labels are used for the reported errors alone. Every choice is made on held-out log rows.
"""

import platform
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from course_tools.studies.banditnet_budgets import Budget
from course_tools.studies.banditnet_networks import Answers, Networks, Progress
from course_utils import BanditLog
from course_utils.datasets import Dataset
from course_utils.datasets.conversion import expected_loss, greedy_loss, make_log
from course_utils.deep import BanditNet, crop_and_flip
from course_utils.deep.baselines import LossModel, Supervised
from course_utils.deep.devices import choose_device, describe
from course_utils.learners.selection import held_out_score, search
from course_utils.plots.logged_pictures import as_pictures, signatures

EXPLORATION = 0.05  # the share of the logger's actions that are uniformly random
HELD_OUT = 0.05
EXAMPLES = 16  # pictures of each kind that are named for the lesson

#: Changes to BanditNet's recipe, which tell what each departure from the paper is worth.
VARIANTS: dict[str, dict[str, Any]] = {
    "paper": {"solver": "sgd", "standardize_scores": False, "start": "zero"},
    "sgd": {"solver": "sgd"},
    "plain_scores": {"standardize_scores": False},
    "warm_up": {"start": "successes"},
}


def run_study(
    data: Dataset,
    budget: Budget,
    seed: int = 0,
    device: str = "auto",
    checkpoint_dir: Path | None = None,
    progress: Progress = lambda name, done: None,
) -> dict[str, Any]:
    """Train every network, and return the errors and curves as plain values."""
    X, X_test = as_pictures(data.X_train), as_pictures(data.X_test)
    y, y_test, n_classes = data.y_train, data.y_test, len(data.labels)
    if budget.passes * len(y) < 40:
        raise ValueError(f"{budget.passes:g} passes log under 40 rows. Raise --passes.")
    searching, cold = len(budget.translations) > 1, _from_scratch(budget)
    variants = VARIANTS if budget.variants else {}
    banditnets = [*budget.translations, *cold, *budget.smaller_passes, *variants]
    count = 2 + budget.rivals + len(banditnets)
    logging = budget.logger_examples, budget.logger_epochs, budget.logger_error, budget.passes
    networks = Networks([X, y, X_test, logging, searching], count, checkpoint_dir, progress)

    common: dict[str, Any] = {"device": device, "random_state": seed}
    common["augment"] = crop_and_flip if budget.augment else None
    shared = "network", "epochs", "solver", "l2_penalty", "standardize_scores"
    same: dict[str, Any] = common | {name: getattr(budget, name) for name in shared}

    def on_test(learner: Any) -> Answers:
        return {"proba": learner.predict_proba(X_test)}

    seen = budget.logger_examples
    teacher = networks.train(
        "logger",
        Supervised(network="small", epochs=budget.logger_epochs, **common),
        (X[:seen], y[:seen], n_classes),
        lambda learner: on_test(learner) | {"training_proba": learner.predict_proba(X)},
    )
    temperature = _temperature(teacher["training_proba"][seen:], y[seen:], budget.logger_error)
    logging_proba = _soften(teacher["training_proba"], temperature)
    # The same log twice: with the pictures as its contexts, and with their numbers.
    log, numbered = (make_log(c, y, logging_proba, budget.passes, seed) for c in (X, range(len(y))))
    # Every network, the supervised one too, does without the pictures that choose b.
    share = max(HELD_OUT, min(0.25, 300 / len(log)))  # a small log needs a larger share
    train, held_out = log.split(share, seed) if searching else (log, None)
    hidden = numbered.split(share, seed)[1].contexts if searching else []
    shown = np.setdiff1d(range(len(y)), hidden)

    def banditnet(name: str, b: float, rows: BanditLog = train, **changes: Any) -> Answers:
        def ask(net: BanditNet) -> Answers:
            # The mean weight is taken on training rows, where overfitting the propensities shows.
            score = held_out_score(held_out, net) if held_out else np.inf
            return on_test(net) | {"mean_weight": net.mean_weight_, "score": score}

        learner = BanditNet(budget.variance_penalty, translation=b, start=budget.start, **same)
        learner.set_params(**changes)
        return networks.train(name, learner, (rows,), ask) | {"translation": b}

    def errors(proba: np.ndarray) -> dict[str, Any]:
        return {
            "test_error": greedy_loss(proba, X_test, y_test),
            "expected_test_error": expected_loss(proba, X_test, y_test),
            "actions_used": len(set(proba.argmax(axis=1))),
        }

    def row(net: Answers) -> dict[str, Any]:
        score = float(net["score"]) if np.isfinite(net["score"]) else None
        weight = float(net["mean_weight"])
        figures = {"translation": net["translation"], "mean_weight": weight}
        return figures | errors(net["proba"]) | {"held_out_score": score}

    grid = {"b": budget.translations}
    winner, trials = search(lambda b: banditnet("banditnet", b), grid, lambda net: net["score"])
    best, by_translation = winner.policy, [trial.policy for trial in trials]
    b = best["translation"]
    proba = {"logger": _soften(teacher["proba"], temperature), "banditnet": best["proba"]}
    labelled = X[shown], y[shown], n_classes
    supervised = networks.train("supervised", Supervised(**same), labelled, on_test)
    proba["supervised"] = supervised["proba"]

    from_scratch = [banditnet(f"b = {each:g} from scratch", each, start="zero") for each in cold]
    if budget.rivals:
        # A warm-up is itself a kind of translation, so untranslated IPS must go without it.
        nets = from_scratch + by_translation
        proba["ips"] = next(net["proba"] for net in nets if net["translation"] == 0)
        # Its scores must have the level of the losses, so they cannot be standardised.
        rival = LossModel(**same).set_params(standardize_scores=False)
        model = networks.train("model_the_world", rival, (train,), on_test)
        # A loss model is not a distribution over actions: its policy is the greedy one.
        proba["model_the_world"] = np.eye(n_classes)[model["proba"].argmax(axis=1)]

    by_log_size = []
    for passes in (*budget.smaller_passes, budget.passes):
        rows, net = train[: max(1, round(len(train) * passes / budget.passes))], best
        if passes < budget.passes:  # fewer pictures get more epochs, for as many steps
            epochs = budget.epochs * min(1, budget.passes) / min(1, passes)
            net = banditnet(f"passes = {passes:g}", b, rows, epochs=epochs)
        by_log_size.append({"passes": passes, "rows": len(rows)} | errors(net["proba"]))

    by_variant = {name: row(banditnet(name, b, **changes)) for name, changes in variants.items()}
    scores = {name: errors(each) for name, each in proba.items()}
    return {
        "budget": asdict(budget),
        "hardware": f"{describe(choose_device(device))}, {platform.system()}",
        "cpu_seconds": {name: round(float(s), 1) for name, s in networks.cpu_seconds.items()},
        "labels": list(data.labels),
        "test_size": len(y_test),
        "logger_temperature": temperature,
        "translation": b,
        **{kind: {name: scores[name][kind] for name in scores} for kind in scores["logger"]},
        "by_translation": [row(net) for net in by_translation],
        "from_scratch": [row(net) for net in from_scratch],
        "by_log_size": by_log_size,
        "by_variant": by_variant,
        "pictures": _pictures(numbered, data, proba),
    }


def _from_scratch(budget: Budget) -> list[float]:
    """The translations to train with no warm-up, apart from any that the grid already has."""
    wanted = dict.fromkeys([0.0] * budget.rivals + list(budget.from_scratch))
    return [b for b in wanted if budget.start != "zero" or b not in budget.translations]


def _soften(proba: np.ndarray, temperature: float) -> np.ndarray:
    softened = softmax(np.log(np.maximum(proba, 1e-300)) / temperature, axis=1)
    return (1 - EXPLORATION) * softened + EXPLORATION / proba.shape[1]


def _temperature(proba: np.ndarray, y: np.ndarray, error: float) -> float:
    """The temperature at which the logger has this expected error, or comes nearest to it."""

    def excess(temperature: float) -> float:
        return expected_loss(_soften(proba, temperature), proba, y) - error

    low, high = 0.25, 100.0
    if excess(low) >= 0 or excess(high) <= 0:
        return min(low, high, key=lambda temperature: abs(excess(temperature)))
    return round(brentq(excess, low, high), 2)


def _pictures(numbered: BanditLog, data: Dataset, on_test: dict[str, np.ndarray]) -> dict[str, Any]:
    """The first few log rows, and the first few test pictures on which the answer changed."""

    def identify(X: np.ndarray, y: np.ndarray, index: np.ndarray) -> dict[str, Any]:
        rounded = signatures(as_pictures(X)[index]).round().astype(np.uint8)
        return {"label": y[index].tolist(), "signature": [row.tobytes().hex() for row in rounded]}

    first = numbered[:EXAMPLES]
    pictures = {"logged": identify(data.X_train, data.y_train, first.contexts[:, 0])}
    pictures["logged"] |= {
        "action": first.actions.tolist(),
        "loss": first.losses.tolist(),
        "propensity": first.propensities.round(4).tolist(),
    }
    logger, net = on_test["logger"].argmax(axis=1), on_test["banditnet"].argmax(axis=1)
    for name, right, wrong in ("fixed", net, logger), ("broken", logger, net):
        found = np.flatnonzero((right == data.y_test) & (wrong != data.y_test))
        index = found[:EXAMPLES]
        pictures[name] = identify(data.X_test, data.y_test, index) | {
            "count": len(found),
            "logger": logger[index].tolist(),
            "banditnet": net[index].tolist(),
        }
    return pictures
