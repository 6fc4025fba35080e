"""The final project: the leaderboard's log, and its hidden truth."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from course_tools.homework.keys import challenge

LOG_ROWS, TRIAL_ROWS, TRUTH_ROWS, OFFERS = 10_000, 1000, 4000, 30
TIERS = {0.1: 6, 0.3: 6, 0.5: 6, 0.68: 6, 0.82: 6}  # share of the gap: points


def make_key(seed):
    offers, log, truth = shop(np.random.default_rng(seed))
    key = challenge("q1", log, truth, TIERS)
    table = "".join(f"{y},{','.join(map(str, row))}\n" for y, row in enumerate(offers))
    files = key.files | {"offers.csv": f"action,price,style,novelty\n{table}"}
    return replace(key, files=files, revision=2)


def shop(rng):
    """Too many actions for a model each: what is learned of one must carry over to its like."""
    steps = np.linspace(-1, 1, OFFERS).round(2)
    offers = np.column_stack([rng.permutation(steps) for _ in range(3)])
    price, style, novelty = offers.T
    rotation = np.eye(6)  # so that each edition has other answers, and is as hard as the last
    for v in rng.normal(size=(6, 6)):
        rotation -= np.outer(rotation @ v, 2 * v / (v @ v))

    def visitors(n):
        X = rng.normal(size=(n, 6)).round(2)
        a, b, c, d, e, _ = (X @ rotation).T[:, :, None]
        suits = -1.2 * (price - np.tanh(a)) ** 2 + 0.7 * style * b + novelty * np.tanh(c * d)
        losses = expit(0.3 + 0.7 * e - suits)
        habit = softmax(2 * price * a + 2.5 * style, axis=1)
        return X, 0.94 * habit + 0.06 / OFFERS, losses

    (X, logger, losses), rows = visitors(LOG_ROWS), np.arange(LOG_ROWS)
    logger[:TRIAL_ROWS] = 1 / OFFERS
    y = (rng.random((LOG_ROWS, 1)) > logger.cumsum(axis=1)[:, :-1]).sum(axis=1)
    log = {f"x{j + 1}": column for j, column in enumerate(X.T)} | {"action": y}
    log |= {"loss": rng.random(LOG_ROWS) < losses[rows, y], "propensity": logger[rows, y]}
    return offers, log | {"trial": rows < TRIAL_ROWS}, visitors(TRUTH_ROWS)
