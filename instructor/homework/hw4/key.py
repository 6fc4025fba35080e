"""Homework 4: the data, the right answers, the likely mistakes, and the challenge's truth."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from course_tools.homework.keys import challenge, function_tests, number_test, random_log
from course_utils import BanditLog, estimators

LOG_ROWS, TRUTH_ROWS = 8000, 5000
TIERS = {0.1: 6, 0.25: 6, 0.55: 3, 0.7: 3, 0.85: 3, 0.94: 3}  # share of the gap: points

IN_BATCHES = """
import numpy as np

def prepare(losses, rho, cuts):
    return [zip(np.split(losses, cuts), np.split(rho, cuts))]
"""


def make_key(seed):
    rng = np.random.default_rng(seed)
    text, by_hand = pencil(rng)
    tests = {"q1": by_hand, "q2": snips(rng), "q3": batches(rng), "q5": score_gradient(rng)}
    last = challenge("q7", *help_desk(rng), TIERS)
    return replace(last, tests=tests | last.tests, text=text | last.text, revision=3)


def pencil(rng):
    delta, shift = rng.permutation([0, 1, 1, 0]), rng.integers(2, 10)
    while True:
        pi, p = rng.integers(1, 10, 4) / 10, rng.choice([0.1, 0.2, 0.25, 0.4, 0.5], 4)
        rho = pi / p
        value = delta @ rho / rho.sum()
        if abs(rho.mean() - 1) > 0.2 and abs(value - 0.5) > 0.05:
            break
    table = ["| Loss $\\delta$ | $\\pi(y \\mid x)$ | Propensity $p$ |", "| --- | --- | --- |"]
    table += [f"| {delta[i]} | {pi[i]} | {p[i]} |" for i in range(4)]
    mistakes = {
        "This divides by n, as IPS does.": np.mean(delta * rho),
        "This divides by n as well as by the weights.": value / 4,
        "This treats the loss as a reward.": 1 - value,
        "This leaves out the propensities.": delta @ pi / pi.sum(),
    }
    new, rise = "This is the new estimate, not its rise.", shift * rho.mean()
    ips_mistakes = {"That is the rise in the true risk.": shift, new: np.mean(delta * rho) + rise}
    snips_mistakes = {"The estimate does move. Work it out.": 0, new: value + shift}
    text = {"log": "\n".join(table), "shift": shift, "snips": f"{value:.4f}"}
    return text | {"ips_rise": f"{rise:.4f}"}, [
        number_test("hand_snips", value, mistakes),
        number_test("hand_ips_rise", rise, ips_mistakes),
        number_test("hand_snips_rise", shift, snips_mistakes),
    ]


def library_snips(delta, rho):
    log = BanditLog(None, np.zeros(len(rho)), delta, np.full(len(rho), 1e-3))
    estimate = estimators.snips(log, rho * 1e-3)
    return np.array([estimate.value, estimate.std_error])


def weighted(rng, n, shift=1):
    _, delta, p = random_log(rng, n, 2)
    return [delta + shift, 0.4 / p]


def snips(rng):
    def spread(d, rho, centre):
        return np.linalg.norm((d - centre) * rho) / rho.sum()

    right = library_snips
    return function_tests(
        "snips",
        right,
        parts=["the estimate", "the standard error"],
        visible={
            "five rows": [[1.0, 0.0, 1.0, 1.0, 0.0], [2.0, 0.5, 0.0, 1.5, 4.0]],
            "three equal losses": [[2.0, 2.0, 2.0], [0.25, 1.0, 3.0]],
        },
        mistakes={
            "The standard error divides by n once too often.": (
                lambda d, rho: right(d, rho) / [1, np.sqrt(len(d))]
            ),
            "The standard error is still squared.": lambda d, rho: right(d, rho) ** [1, 2],
            "The standard error does not centre the losses.": (
                lambda d, rho: (right(d, rho)[0], spread(d, rho, 0))
            ),
            "The standard error centres the losses on their plain mean.": (
                lambda d, rho: (right(d, rho)[0], spread(d, rho, d.mean()))
            ),
            "This is the standard error of IPS.": (
                lambda d, rho: (right(d, rho)[0], np.std(d * rho, ddof=1) / np.sqrt(len(d)))
            ),
            "The estimate divides by n, as IPS does.": (
                lambda d, rho: (np.mean(d * rho), spread(d, rho, np.mean(d * rho)))
            ),
        },
        hidden={
            "Wrong on longer logs.": [weighted(rng, 30), weighted(rng, 9)],
            "Wrong on losses outside [0, 1].": [weighted(rng, 20, 10), weighted(rng, 20, -3)],
        },
    )


def batches(rng):
    def per_batch(d, rho, cuts):
        return [library_snips(d[rows], rho[rows]) for rows in np.split(np.arange(len(d)), cuts)]

    def own_centres(d, rho, cuts):
        totals = [part.sum() for part in np.split(rho, cuts)]
        spread = np.linalg.norm(np.transpose(per_batch(d, rho, cuts))[1] * totals)
        return library_snips(d, rho)[0], spread / rho.sum()

    delta, rho = weighted(rng, 12)
    rho[3:6] = 0
    log = [[1.0, 0.0, 1.0, 1.0, 0.0, 0.5], [2.0, 0.5, 0.25, 1.5, 4.0, 1.0]]
    return function_tests(
        "snips_of_batches",
        lambda d, rho, cuts: library_snips(d, rho),
        parts=["the estimate", "the standard error"],
        visible={"two batches": [*log, [2]], "three batches": [log[0][::-1], log[1], [2, 4]]},
        mistakes={
            "This averages a per-batch SNIPS, which is not the SNIPS of the whole log.": (
                lambda *args: np.mean(per_batch(*args), axis=0)
            ),
            "The standard error centres each batch on its own SNIPS, not the log's.": own_centres,
            "This uses only the last batch.": lambda *args: per_batch(*args)[-1],
            "This uses only the first batch.": lambda *args: per_batch(*args)[0],
            "The standard error is 0. Did you loop over the batches twice?": (
                lambda d, rho, cuts: library_snips(d, rho) * [1, 0]
            ),
        },
        hidden={
            "Wrong on batches of unequal sizes.": [
                [*weighted(rng, 30), [1, 4, 20]],
                [log[0], np.divide(log[1], 100), [1]],  # SNIPS ignores the scale of the weights
            ],
            "Wrong when the weights of one batch are all 0.": [[delta, rho, [3, 6]]],
        },
        setup=IN_BATCHES,
    )


def score_gradient(rng):
    def right(scores, y, delta, p, f, model=1, subtract=1, normaliser=1):
        proba, rows = softmax(scores, axis=1), np.arange(len(y))
        u = (delta - subtract * f[rows, y]) * proba[rows, y] / p
        correction = u[:, None] * (np.eye(f.shape[1])[y] - normaliser * proba)
        direct = proba * (f - normaliser * (proba * f).sum(axis=1)[:, None])
        return (correction + model * direct) / len(y)

    def case(n, n_actions):
        y, delta, p = random_log(rng, n, n_actions)
        scores, f = rng.integers(-20, 21, (2, n, n_actions)) / 10
        return [scores, y, delta + 1, p, f]

    scores, f = [[1.0, 0.0, -1.0], [0.5, 2.0, 0.0]], [[0.3, 0.9, 0.5], [0.1, 0.4, 0.8]]
    log = [scores, [0, 2], [1.0, 0.25], [0.5, 0.2]]
    return function_tests(
        "score_gradient",
        right,
        visible={
            "two rows, with a baseline of 0.8 throughout": [*log, np.full((2, 3), 0.8)],
            "two rows, with a baseline that varies": [*log, f],
        },
        mistakes={
            "This is the gradient of a sum over the rows, not of their mean.": (
                lambda *args: right(*args) * len(args[1])
            ),
            "This leaves out the propensities.": lambda s, y, d, p, f: right(s, y, d, 1, f),
            "This treats the softmax's denominator as a constant.": partial(right, normaliser=0),
            "This does not take the baseline off the logged loss.": partial(right, subtract=0),
            "The baseline is added to the logged loss.": partial(right, subtract=-1),
            "The sum over all the actions depends on the scores too.": partial(right, model=0),
        },
        hidden={
            "Wrong on larger batches.": [case(12, 5), case(4, 4)],
            "Wrong on one row, or on very large scores.": [
                case(1, 3),
                [np.add(scores, 1000), *log[1:], f],
            ],
        },
    )


def help_desk(rng):
    """The challenge's log and truth. Each part of this world rewards one idea of the course."""
    # A seed only renames and shifts things, so each edition is as hard as the last.
    columns, signs = rng.permutation(4), rng.choice([-1, 1], 4)
    order, catalogue, busiest = rng.permutation(8), rng.permutation(12), rng.integers(24)

    def requests(n):
        text, hour, kind = rng.normal(size=(n, 4)).round(2), *rng.integers(0, [[24], [12]], (2, n))
        (a, b, c, d), angle = text.T, 2 * np.pi * (hour - busiest) / 24
        twist, daily = 1.5 * np.tanh(b * c), 1.2 * np.cos(angle)
        # Features: the hour is a circle, and the catalogue's order means nothing.
        merit = np.column_stack([a, -a, twist, daily, -twist, -daily])
        merit += np.cos(2 * np.pi * (kind[:, None] / 12 + np.array([0, 2, 4, 1, 3, 5]) / 6))
        # The translation: requests differ far more than actions do.
        usual = 55 + 10 * np.sin(2 * d) + 7 * (np.tanh(b) + np.sin(angle) + np.cos(2.4 * kind))
        # Caution: two actions are poor, noisy and seldom tried, so they look good by luck.
        losses = usual[:, None] - 3 * np.column_stack([merit, np.full((n, 2), -1)])
        habit = softmax(0.8 * np.column_stack([a, d, c, np.full(n, 0.6), -c, -a]), axis=1)
        logger = np.column_stack([0.864 * habit + 0.02, np.full((n, 2), 0.008)])
        X = np.column_stack([(text * signs)[:, columns], hour, catalogue[kind]])
        return X, logger[:, order], losses[:, order]

    (X, logger, losses), rows = requests(LOG_ROWS), np.arange(LOG_ROWS)
    y = (rng.random((LOG_ROWS, 1)) > logger.cumsum(axis=1)[:, :-1]).sum(axis=1)
    minutes = rng.normal(losses[rows, y], np.where(order[y] < 6, 4, 5.5)).clip(1).round(1)
    log = dict(zip(["x1", "x2", "x3", "x4", "hour", "product"], X.T, strict=True))
    return log | {"action": y, "loss": minutes, "propensity": logger[rows, y]}, requests(TRUTH_ROWS)
