"""One cell of the POEM study: a dataset, a logger, a log, one method, and its test scores."""

import time
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from course_tools.studies.poem_methods import METHODS
from course_utils import BanditLog
from course_utils.datasets import expected_loss, greedy_loss, load_dataset, make_log, train_logger
from course_utils.estimators import importance_weights
from course_utils.learners import quietly

#: The paper's logging: four passes of a logger that saw 5% of the labels.
USUAL = {"passes": 4, "logger_share": 0.05, "temperature": 1.0}


def run_cell(dataset: str, seed: int, method: str, **logging: float) -> dict[str, Any]:
    """Train one method and score it on the test set. `logging` adds to or changes `USUAL`."""
    X, y, X_test, y_test = _arrays(dataset)
    log, logger = logged(dataset, seed, **logging)
    started = time.process_time()
    if method == "logger":
        policy = logger
    elif method == "supervised":
        policy = _supervised(X, y, seed)
    else:
        with quietly():  # the test set will judge it
            policy = METHODS[method](log, seed)
    seconds = time.process_time() - started
    scores: dict[str, Any] = {
        "expected_loss": expected_loss(policy, X_test, y_test),
        "greedy_loss": greedy_loss(policy, X_test, y_test),
        "mean_weight": float(importance_weights(log, policy).mean()),
        "seconds": seconds,
    }
    if log.n_labels:
        scores["label_rates"] = policy.predict(X_test).mean(axis=0).tolist()
    return scores


def logged(dataset: str, seed: int, **logging: float) -> tuple[BanditLog, Any]:
    """One run's log and its logger."""
    X, y, _, _ = _arrays(dataset)
    logging = USUAL | logging
    logger = train_logger(
        X,
        y,
        round(logging["logger_share"] * len(y)),
        temperature=logging["temperature"],
        classifier=_logistic(0.1) if y.ndim == 2 else None,
        random_state=seed,
    )
    return make_log(X, y, logger, logging["passes"], seed, logging.get("noise", 0.0)), logger


@lru_cache(maxsize=1)
def _arrays(dataset: str) -> tuple[Any, Any, Any, Any]:
    data = load_dataset(dataset)
    store = sparse.csr_array if dataset in ("tmc", "reuters") else np.asarray  # text is mostly 0
    X, X_test = (store(X).astype(float) for X in (data.X_train, data.X_test))
    return X, data.y_train, X_test, data.y_test


def _logistic(C: float) -> LogisticRegression:
    return LogisticRegression(solver="liblinear", C=C, random_state=0)


def _supervised(X: Any, y: Any, seed: int) -> Any:
    """One logistic regression a label on all training labels, with C chosen on a quarter."""
    held, kept = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])

    def fit(C: float, rows: Any) -> Any:
        return train_logger(X[rows], y[rows], len(rows), classifier=_logistic(C))

    C = min((0.1, 0.3, 1, 3, 10), key=lambda C: greedy_loss(fit(C, kept), X[held], y[held]))
    return fit(C, np.arange(len(y)))
