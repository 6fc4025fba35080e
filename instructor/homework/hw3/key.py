"""Homework 3: the data, the right answers and the likely mistakes."""

from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from course_tools.homework.keys import Key, function_tests, number_test
from course_utils.objectives import Objective

# Two features, three labels and four rows. Only the last row's weight is above a clip of 3.
W = [[0.8, -0.5, 0.2], [0.1, 0.4, -0.9]]
LOG = [
    [[1.0, 0.5], [-1.0, 2.0], [0.5, -1.0], [2.0, 0.0]],
    [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]],
    [-1.0, 0.5, -0.2, -0.7],
    [0.25, 0.1, 0.2, 0.05],
]


def make_key(seed):
    rng = np.random.default_rng(seed)
    text, by_hand = pencil(rng)
    tests = {"q1": by_hand, "q2": log_prob(rng), "q3": chain(rng), "q5": majoriser(rng)}
    return Key(tests | {"q6": batch_gradient(rng), "q7": train(rng)}, text, revision=3)


def pencil(rng):
    s = rng.integers([5, -12, 2], [12, -3, 9]) / 10
    p, z = rng.choice([0.1, 0.2, 0.25]), np.prod(1 + np.exp(s))
    pi = np.exp(s[0] + s[2]) / z
    sums = {
        "This sums over the labels, as if just one could be on.": np.exp(s).sum(),
        "A label that is off counts too.": np.exp(s.sum()),
        "This is log Z.": np.log(z),
    }
    probabilities = {
        "This is not normalised.": np.exp(s[0] + s[2]),
        "This ignores the label that is off.": expit(s[0]) * expit(s[2]),
        "This has all three labels on.": np.exp(s.sum()) / z,
    }
    terms = {
        "This treats the loss as a reward.": pi / p,
        "This leaves out the propensity.": -pi,
        "This ignores the new policy.": -1 / p,
    }
    text = {"scores": ", ".join(map(str, s)), "p": p, "z": f"{z:.4f}"}
    return text | {"probability": f"{pi:.4f}", "term": f"{-pi / p:.4f}"}, [
        number_test("hand_z", z, sums),
        number_test("hand_probability", pi, probabilities),
        number_test("hand_term", -pi / p, terms),
    ]


def by_label(W, X, Y):
    return log_expit((2 * Y - 1) * (X @ W))


def problem(rng, n, d, L):
    """W, X, Y, losses, propensities, with weights from about 0.3 to 3."""
    W, X = rng.integers(-9, 10, (d, L)) / 10, rng.integers(-15, 16, (n, d)) / 10
    Y = 1.0 * rng.integers(0, 2, (n, L))
    p = np.exp(by_label(W, X, Y).sum(axis=1) + rng.uniform(-1.2, 1.2, n)).clip(1e-4, 0.9)
    return [W, X, Y, rng.integers(-100, 50, n) / 100, p.round(4)]


def log_prob(rng):
    many = problem(rng, 2, 2, 100)[:3]
    return function_tests(
        "log_prob",
        lambda *args: by_label(*args).sum(axis=1),
        visible={"four rows": [W, *LOG[:2]], "huge scores": [np.multiply(W, 1000), *LOG[:2]]},
        mistakes={
            "These are probabilities, not their logarithms.": (
                lambda *args: np.exp(by_label(*args).sum(axis=1))
            ),
            "These are the scores: Z(x) is missing.": lambda W, X, Y: (Y * (X @ W)).sum(axis=1),
            "This ignores the labels that are off.": (
                lambda W, X, Y: (Y * by_label(W, X, Y)).sum(axis=1)
            ),
            "This Z sums over the labels, as if just one could be on.": (
                lambda W, X, Y: (Y * (X @ W)).sum(axis=1) - logsumexp(X @ W, axis=1)
            ),
            "This gives each label's part. Combine them.": by_label,
        },
        hidden={
            "Wrong for other shapes.": [problem(rng, 1, 3, 5)[:3], many],
            "Wrong, or not finite, for very large scores.": [[900 * many[0], *many[1:]]],
        },
    )


def chain(rng):
    def listed(scores, c, pairs=lambda Y: Y[:, 1:] * Y[:, :-1], total=logsumexp):
        Y = np.array(list(product([0, 1], repeat=scores.shape[1])))
        return total(scores @ Y.T + c * pairs(Y).sum(axis=1), axis=1)

    def right(scores, c):
        """The definition where that is affordable, and otherwise from the last label backwards."""
        if scores.shape[1] < 10:
            return listed(scores, c)
        rest = np.zeros((len(scores), 2))
        for s in scores.T[::-1]:
            rest = np.logaddexp(rest[:, :1], (s + rest[:, 1])[:, None] + [0, c])
        return rest[:, 0]

    def scores(n, L, scale=0.1):
        return rng.integers(-20, 21, (n, L)) * scale

    few = [[0.5, -1.0, 0.2, 1.5], [0.0, 0.3, -0.7, 0.4]]
    return function_tests(
        "chain_log_z",
        right,
        visible={
            "four labels, with coupling=0": [few, 0.0],
            "four labels, with coupling=1.5": [few, 1.5],
            "scores of about 1,000": [np.multiply(few, 1000), -2.0],
        },
        mistakes={
            "This is Z, not its logarithm.": lambda s, c: np.exp(listed(s, c)),
            "This is the best vector's score, not a sum over all.": partial(listed, total=np.max),
            "This ignores the coupling.": lambda s, c: listed(s, 0),
            "This gives the bonus to neighbours that are both off, too.": partial(
                listed, pairs=lambda Y: Y[:, 1:] == Y[:, :-1]
            ),
            "The first label has no neighbour before it.": partial(
                listed, pairs=lambda Y: Y * np.insert(Y[:, :-1], 0, 1, axis=1)
            ),
            "The last label is not a neighbour of the first.": partial(
                listed, pairs=lambda Y: Y * np.roll(Y, 1, axis=1)
            ),
        },
        hidden={
            "Wrong for other numbers of labels.": [[scores(3, 1), 2.0], [scores(2, 7), -0.8]],
            "Wrong, or not finite, for 100 labels.": [
                [scores(2, 100), 0.7],
                [scores(1, 100, 50), 30.0],
            ],
        },
    )


def coefficients(u0, penalty, ddof=1):
    """Read off the library's majoriser, which is a parabola in the loss of a row of weight 1."""
    n, one = len(u0), np.ones(1)
    u0 = u0.mean() + (u0 - u0.mean()) * np.sqrt((n - 1) / (n - ddof))
    G = Objective(variance_penalty=penalty).majorize(np.zeros(n), u0, np.ones(n))
    below, c, above = (G(0 * one, u * one, one)[0] for u in (-1, 0, 1))
    return np.array([(above - below) / 2, (above + below) / 2 - c, c])


def majoriser(rng):
    def with_c(c):
        return lambda u, k: [*coefficients(u, k)[:2], c(coefficients(u, k), u)]

    u0, right = [-2.0, 0.0, -0.5, 0.25, -1.0], coefficients
    return function_tests(
        "majoriser",
        right,
        visible={"five terms": [u0, 2.0], "five terms, with no penalty": [u0, 0.0]},
        mistakes={
            "The variance divides by n, which is NumPy's default.": partial(right, ddof=0),
            "G also holds the mean of u itself.": lambda u, k: right(u, k) - [1, 0, 0],
            "The penalty is not divided by the root of n.": lambda u, k: right(
                u, k * len(u) ** 0.5
            ),
            "These suit a sum over the rows, not a mean.": lambda u, k: right(u, k) / len(u),
            "a and b are right. c lacks the part in sigma0 / 2.": with_c(
                lambda abc, u: abc[1] * u.mean() ** 2
            ),
            "a and b are right. c lacks the part in m0 squared.": with_c(
                lambda abc, u: abc[2] - abc[1] * u.mean() ** 2
            ),
            "The cross term of the square has the wrong sign.": lambda u, k: right(-u, k),
        },
        hidden={
            "Wrong on longer logs.": [[rng.integers(-300, 50, 30) / 100, 0.5]],
            "Wrong on two rows, or on positive terms.": [
                [[-1.0, rng.integers(1, 9) / 10], 3.0],
                [rng.integers(0, 900, 12) / 100, 8.0],
            ],
        },
    )


def terms(W, X, Y, delta, p, M):
    return delta * np.minimum(M, np.exp(by_label(W, X, Y).sum(axis=1)) / p)


def gradient(W, X, Y, delta, p, a, b, M, normaliser=1, stop=True):
    u = terms(W, X, Y, delta, p, M)
    moves = (u == terms(W, X, Y, delta, p, np.inf)) | (not stop)
    rows = np.einsum(
        "i,id,il->idl", (a * u + 2 * b * u**2) * moves, X, Y - normaliser * expit(X @ W)
    )
    return rows.mean(axis=0)


def batch_gradient(rng):
    def changed(change):
        """The gradient after a change to (propensities, a, b, clip)."""
        return lambda *args: gradient(*args[:4], *change(*args[4:]))

    return function_tests(
        "batch_gradient",
        gradient,
        visible={
            "four rows, with a=1, b=0 and nothing clipped": [W, *LOG, 1.0, 0.0, 100],
            "four rows, with a=1.5 and b=0.4": [W, *LOG, 1.5, 0.4, 100],
            "four rows, with clip=3": [W, *LOG, 1.5, 0.4, 3],
        },
        mistakes={
            "This sums over the rows, instead of averaging.": lambda *args: 4 * gradient(*args),
            "This leaves out the propensities.": changed(lambda p, a, b, M: (1, a, b, M)),
            "This treats Z(x) as if it did not depend on W.": partial(gradient, normaliser=0),
            "The part in b is missing.": changed(lambda p, a, b, M: (p, a, 0, M)),
            "The part in b is half what it should be.": changed(
                lambda p, a, b, M: (p, a, b / 2, M)
            ),
            "This ignores `clip`.": changed(lambda p, a, b, M: (p, a, b, np.inf)),
            "This lets a clipped row pull on W. Does its term change with W?": partial(
                gradient, stop=False
            ),
        },
        hidden={
            "Wrong on other minibatches.": [[*problem(rng, 12, 3, 4), 0.8, 0.3, 1000]],
            "Wrong with a clip.": [
                [*problem(rng, 15, 2, 5), 1.2, 0.7, 1.2345],
                [W, *LOG[:3], [0.001] * 4, 1.0, 0.01, 10_000],  # weights in the hundreds
            ],
            "Wrong on a single row.": [[*problem(rng, 1, 4, 2), -0.5, 2.0, 1000]],
        },
        sparing="log_prob",
    )


def train(rng):
    def right(W, X, Y, delta, p, batches, penalty, M, rate, epochs, renew="epoch", cap=True):
        log = X, Y, delta, p
        for step, rows in enumerate(np.tile(batches, (epochs, 1))):
            batch = [column[rows] for column in log]
            if (
                step == 0
                or renew in ("step", "batch")
                or (renew, step % len(batches)) == ("epoch", 0)
            ):
                u0 = terms(W, *(batch if renew == "batch" else log), M if cap else np.inf)
                a, b, _ = coefficients(u0, penalty)
            W = W - rate * gradient(W, *batch, a, b, M)
        return W

    def case(n, size, *settings):
        return [*problem(rng, n, 3, 3), rng.permutation(n).reshape(-1, size), *settings]

    small = [W, *LOG, [[2, 0], [1, 3]]]
    return function_tests(
        "train",
        right,
        visible={
            "one epoch, with no penalty": [*small, 0.0, 100, 0.1, 1],
            "three epochs, with a penalty and a clip": [*small, 1.0, 3, 0.3, 3],
        },
        mistakes={
            "This climbs the gradient.": lambda *args: right(*args[:8], -args[8], args[9]),
            "This stops after one epoch.": lambda *args: right(*args[:9], 1),
            "The majoriser is never renewed.": partial(right, renew="never"),
            "The majoriser is renewed at every step, each a pass over the whole log.": partial(
                right, renew="step"
            ),
            "The majoriser is made from the minibatch, not from the whole log.": partial(
                right, renew="batch"
            ),
            "The majoriser is made from terms that are not clipped.": partial(right, cap=False),
        },
        hidden={
            "Wrong on other logs.": [case(12, 4, 2.0, 1000, 0.1, 2)],
            "Wrong with a clip, or on minibatches of one row.": [case(8, 1, 0.5, 1.2345, 0.05, 3)],
        },
    )
