"""Homework 1: the data, the right answers and the likely mistakes."""

from functools import partial

import numpy as np

from course_tools.homework.keys import Key, function_tests, number_test, random_log

ACTIONS = ("rest", "drug", "surgery")


def make_key(seed):
    rng = np.random.default_rng(seed)
    text, by_hand = pencil(rng)
    tests = {"q1": by_hand, "q2": weights(rng) + ips(rng), "q3": pooled_weights(rng)}
    tests |= {"q6": loss_model(rng), "q7": switch(rng), "q8": least_estimate(rng)}
    return Key(tests, text, revision=2)


def pencil(rng):
    severe = np.array([0, 0, 0, 1, 1, 1])
    while True:  # until the log is plausible, clipping matters, and every mistake shows
        logger = np.array([rng.permutation([0.1, 0.4, 0.5]), rng.permutation([0.2, 0.3, 0.5])])
        mild, grave = rng.integers(6, 10, 2)
        policy = np.array([[mild, 10 - mild, 0], [0, 10 - grave, grave]]) / 10
        y, delta = rng.integers(0, 3, 6), rng.integers(0, 2, 6)
        p, pi = logger[severe, y], policy[severe, y]
        rho = pi / p
        if (rho == 0).sum() != 1 or (p < 0.25).sum() > 2 or (p == 0.1).sum() > 1:
            continue
        u, capped = delta * rho, delta * np.minimum(2, rho)
        rows = "This divides by the number of rows with a weight above 0. Every row counts."
        answers = {
            "mean_weight": (rho.mean(), {
                "This is a sum, not a mean.": rho.sum(),
                "This ignores the new policy.": np.mean(1 / p),
                "This leaves out the propensities.": pi.mean(),
                rows: rho.sum() / 5,
            }),
            "ips": (u.mean(), {
                "This is the logger's average loss, with no weights.": delta.mean(),
                "This divides by the sum of the weights.": u.sum() / rho.sum(),
                "This treats the loss as a reward.": np.mean((1 - delta) * rho),
                "This divides by n twice.": u.mean() / 6,
                rows: u.sum() / 5,
            }),
            "clipped": (capped.mean(), {
                "This is not clipped.": u.mean(),
                "This clips the propensity, not the weight.": np.mean(delta * pi / p.clip(0.5)),
                "This drops the rows with large weights, instead of capping them.": np.mean(
                    u * (rho <= 2)
                ),
            }),
        }  # fmt: skip
        values = [np.sort([right, *wrong.values()]) for right, wrong in answers.values()]
        if all(np.diff(sorted_values).min() > 0.01 for sorted_values in values):
            break

    kinds = ["mild", "severe"]
    log = [
        "| Patient | Context $x$ | Action $y$ | Loss $\\delta$ | Propensity $p$ |",
        "| --- " * 5 + "|",
    ]
    log += [
        f"| {i + 1} | {kinds[severe[i]]} | {ACTIONS[y[i]]} | {delta[i]} | {p[i]} |"
        for i in range(6)
    ]
    table = ["| Context | rest | drug | surgery |", "| --- " * 4 + "|"]
    table += [f"| {kinds[k]} | {' | '.join(map(str, policy[k]))} |" for k in (0, 1)]
    text = {name: f"{right:.4f}" for name, (right, _) in answers.items()}
    tests = [number_test(f"hand_{name}", *answer) for name, answer in answers.items()]
    return text | {"log": "\n".join(log), "policy": "\n".join(table)}, tests


def random_policy(rng, n, n_actions):
    counts = rng.integers(1, 10, (n, n_actions)) ** 2
    return counts / counts.sum(axis=1, keepdims=True)


def weights(rng):
    def logged(proba, y):
        return np.take_along_axis(proba, y[:, None], axis=1)[:, 0]

    def right(proba, y, p, M=np.inf):
        return (logged(proba, y) / p).clip(max=M)

    def case(n, n_actions, *clip):
        y, _, p = random_log(rng, n, n_actions)
        return [random_policy(rng, n, n_actions), y, p, *clip]

    proba = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]]
    log = [proba, [0, 2, 2, 1], [0.5, 0.25, 0.1, 0.05]]
    return function_tests(
        "weights",
        right,
        visible={"four rows, with no clip": log, "four rows, with clip=3": [*log, 3]},
        mistakes={
            "This leaves out the propensity.": lambda proba, y, p, M=0: logged(proba, y),
            "This ignores the new policy.": lambda proba, y, p, M=0: 1 / p,
            "The ratio is upside down.": lambda proba, y, p, M=0: p / logged(proba, y),
            "This uses the probability of the policy's favourite action, not of the logged one.": (
                lambda proba, y, p, M=0: proba.max(axis=1) / p
            ),
            "This ignores `clip`.": lambda proba, y, p, M=0: right(proba, y, p),
            "This clips the propensity, not the weight.": (
                lambda proba, y, p, M=np.inf: logged(proba, y) / p.clip(1 / M)
            ),
            "This treats the clip as a floor. It is a ceiling.": (
                lambda proba, y, p, M=0: right(proba, y, p).clip(M)
            ),
            "This drops the large weights, instead of capping them.": (
                lambda proba, y, p, M=np.inf: right(proba, y, p) * (right(proba, y, p) <= M)
            ),
        },
        hidden={
            "Wrong without a clip, on logs of other sizes.": [case(30, 5), case(7, 2)],
            "Wrong with a clip, on other logs.": [case(30, 4, 1.5), case(20, 3, 2)],
        },
    )


def ips(rng):
    def pair(u, ddof=1, power=0.5):
        return np.mean(u), np.std(u, ddof=ddof) / len(u) ** power

    def case(n, shift):
        _, delta, p = random_log(rng, n, 2)
        return [delta + shift, rng.integers(0, 2, n) * 0.5 / p if n > 2 else 1 / p]

    return function_tests(
        "ips",
        lambda d, rho: pair(d * rho),
        parts=["the estimate", "the standard error"],
        visible={
            "five rows": [[1.0, 0.0, 1.0, 1.0, 0.0], [2.0, 0.5, 0.0, 1.5, 4.0]],
            "three rows with negative losses": [[-1.0, -0.5, 0.0], [0.5, 3.0, 1.0]],
        },
        mistakes={
            "This ignores the weights.": lambda d, rho: pair(d),
            "This treats the loss as a reward.": lambda d, rho: pair(-d * rho),
            "This turns the loss into a reward.": lambda d, rho: pair((1 - d) * rho),
            "This divides by n twice.": lambda d, rho: pair(d * rho / len(d)),
            "The estimate divides by n twice.": (
                lambda d, rho: (np.mean(d * rho) / len(d), pair(d * rho)[1])
            ),
            "The estimate divides by the sum of the weights.": (
                lambda d, rho: (d @ rho / rho.sum(), pair(d * rho)[1])
            ),
            "This leaves out the rows with weight 0. They count too.": (
                lambda d, rho: pair((d * rho)[rho > 0])
            ),
            "The variance divides by n, which is NumPy's default, and is biased.": (
                lambda d, rho: pair(d * rho, ddof=0)
            ),
            "This is the spread of one term, not of their mean.": (
                lambda d, rho: pair(d * rho, power=0)
            ),
            "The standard error shrinks too fast with n.": lambda d, rho: pair(d * rho, power=1),
            "This returns a variance where a standard error is wanted.": (
                lambda d, rho: (np.mean(d * rho), pair(d * rho)[1] ** 2)
            ),
            "This uses the spread of the losses, not of the terms.": (
                lambda d, rho: (np.mean(d * rho), pair(d)[1])
            ),
        },
        hidden={
            "Wrong on longer logs.": [case(40, 1), case(25, 0)],
            "Wrong on two rows, or on losses outside [0, 1].": [case(2, 1), case(30, 10)],
        },
    )


def pooled_weights(rng):
    def against(pool):
        def function(proba, y, doctors, authors):
            return (proba / pool(doctors, authors))[np.arange(len(y)), y]

        return function

    def case(n, n_actions, n_doctors, authors):
        doctors = [random_policy(rng, n, n_actions) for _ in range(n_doctors)]
        y = random_log(rng, n, n_actions)[0]
        return [random_policy(rng, n, n_actions), y, doctors, rng.choice(authors, n)]

    right = against(lambda doctors, authors: doctors[authors].mean(axis=0))
    proba = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]]
    doctors = [[[0.8, 0.18, 0.02]] * 2 + [[0.5, 0.4, 0.1]] * 2, [[0.2, 0.3, 0.5]] * 4]
    return function_tests(
        "pooled_weights",
        right,
        visible={
            "two doctors, who wrote three rows and one": [
                proba,
                [0, 2, 2, 1],
                doctors,
                [0, 0, 1, 0],
            ],
            "two doctors, who wrote two rows each": [proba, [1, 2, 2, 0], doctors, [1, 0, 0, 1]],
        },
        mistakes={
            "This divides each row by its own doctor's propensity.": against(
                lambda doctors, authors: doctors[authors, np.arange(len(authors))]
            ),
            "This counts the doctors equally, however many rows they wrote.": against(
                lambda doctors, authors: doctors.mean(axis=0)
            ),
            "The doctors' shares do not add up to 1.": against(
                lambda doctors, authors: doctors[authors].sum(axis=0)
            ),
            "This averages the weights. It is the propensities that mix.": against(
                lambda doctors, authors: 1 / (1 / doctors[authors]).mean(axis=0)
            ),
        },
        hidden={
            "Wrong with more doctors or actions.": [case(12, 4, 3, [0, 1, 1, 2])],
            "Wrong when a doctor wrote no rows.": [case(9, 3, 4, [0, 2, 2])],
        },
    )


def loss_model(rng):
    def fit(x, delta, x_new, degree, spent=None, noise=0):
        """A curve and its standard error. `spent` is what s² takes from the number of rows."""
        coefficients, inverse = np.polyfit(x, delta, degree, cov="unscaled")
        squares = np.sum((delta - np.polyval(coefficients, x)) ** 2)
        variance = squares / (len(x) - (degree + 1 if spent is None else spent))
        v = x_new[:, None] ** np.arange(degree, -1, -1)
        return np.polyval(coefficients, x_new), np.sqrt(
            variance * (noise + np.diag(v @ inverse @ v.T))
        )

    def right(x, y, delta, x_new, degree, **options):
        fits = [fit(x[y == a], delta[y == a], x_new, degree, **options) for a in range(3)]
        return np.stack(fits, axis=2)

    def case(n, degree):
        y, delta, _ = random_log(rng, n, 3)
        return [rng.permutation(n) / n, y, delta + 1, rng.integers(0, 101, 7) / 100, degree]

    x, y = np.arange(1, 16) / 16, np.arange(15) % 3
    delta = [0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0]
    log = [x, y, delta, [0.0, 0.3, 0.6, 1.0]]
    return function_tests(
        "predict_losses",
        right,
        parts=["the predictions", "the standard errors"],
        visible={"15 rows, with degree=1": [*log, 1], "15 rows, with degree=2": [*log, 2]},
        mistakes={
            "This fits one curve to all rows, whatever their action.": (
                lambda x, y, d, new, k: np.stack([fit(x, d, new, k)] * 3, axis=2)
            ),
            "This counts an action that was not taken as a loss of 0. Its loss is unknown.": (
                lambda x, y, d, new, k: np.stack(
                    [fit(x, d * (y == a), new, k) for a in range(3)], axis=2
                )
            ),
            "Rows and columns are swapped.": lambda *args: right(*args).transpose(0, 2, 1),
            "This ignores `degree`.": lambda x, y, d, new, k: right(x, y, d, new, 1),
            "The residuals' variance divides by the number of rows.": partial(right, spent=0),
            "The residuals' variance allows for one coefficient only.": partial(right, spent=1),
            "This is the spread of a new patient's loss, not of the curve.": partial(
                right, noise=1
            ),
            "These are variances, not standard errors.": (
                lambda *args: [right(*args)[0], right(*args)[1] ** 2]
            ),
        },
        hidden={
            f"Wrong for degree {degree}, on another log.": [case(45, degree)] for degree in (1, 3)
        },
    )


def switch(rng):
    def estimate(proba, logger, y, delta, f, tau, model=lambda rare, seen: rare, cap=0):
        rho, seen = proba / logger, np.eye(proba.shape[1])[y]
        by_log = seen * delta[:, None] * np.where(rho > tau, min(tau, 1e9) * cap, rho)
        return (by_log + proba * f * model(rho > tau, seen)).sum() / len(y)

    def case(n, n_actions, tau):
        y, delta, _ = random_log(rng, n, n_actions)
        policies = [random_policy(rng, n, n_actions) for _ in range(2)]
        return [*policies, y, delta + 1, rng.integers(0, 100, (n, n_actions)) / 100, tau]

    proba = [[0.7, 0.2, 0.1], [0.0, 0.4, 0.6], [0.1, 0.8, 0.1]]
    logger = [[0.2, 0.5, 0.3], [0.5, 0.4, 0.1], [0.6, 0.1, 0.3]]
    f = [[0.1, 0.3, 0.5], [0.9, 0.4, 0.55], [0.2, 0.7, 0.35]]
    log = [proba, logger, [0, 1, 2], [1.0, 0.5, 0.8], f]
    return function_tests(
        "switch",
        estimate,
        visible={f"three patients, with threshold={tau}": [*log, tau] for tau in (2, 0, 100)},
        mistakes={
            "The rare pairs' part is missing.": partial(estimate, model=lambda rare, seen: 0),
            "The model should stand in for the rare pairs only.": partial(
                estimate, model=lambda rare, seen: 1
            ),
            "The model stands in for every rare action, logged or not.": partial(
                estimate, model=lambda rare, seen: rare * seen
            ),
            "This switches a whole patient to the model. Switch each action by itself.": partial(
                estimate, model=lambda rare, seen: (rare * seen).sum(axis=1, keepdims=True)
            ),
            "This clips a rare row's weight, so that pair is counted twice.": partial(
                estimate, cap=1
            ),
            "This sums over the patients.": lambda *args: estimate(*args) * len(args[2]),
        },
        hidden={
            "Wrong on other logs.": [case(20, 3, 1.2345), case(9, 5, 2.3456)],
            "Wrong for a threshold of 0, or a huge one.": [case(8, 4, 0), case(8, 4, 1e6)],
        },
    )


def least_estimate(rng):
    def right(x, y, delta, p, k):
        """By running sums, which is not the way that the hint suggests."""
        terms = ((y[:, None] == np.arange(3)) * (delta / p)[:, None])[np.argsort(x)]
        sums = np.vstack([np.zeros(3), terms.cumsum(axis=0)])
        best = sums.min(axis=1)  # of a rule for the first i patients
        for _ in range(k):
            best = (sums + np.minimum.accumulate(best[:, None] - sums)).min(axis=1)
        return best[-1] / len(x)

    def case(n, shift, k):
        y, delta, p = random_log(rng, n, 3)
        return [rng.permutation(n) / n, y, delta + shift, p, k]

    x, y = [0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8], [2, 0, 1, 1, 0, 0, 2]
    log = [x, y, [-1.0, -0.5, -0.9, -0.3, -1.0, -0.8, 0.4], [0.4, 0.8, 0.25, 0.5, 0.2, 0.5, 0.1]]
    return function_tests(
        "least_estimate",
        right,
        visible={f"seven patients, with max_thresholds={k}": [*log, k] for k in (2, 0, 1, 10)},
        mistakes={
            "This does not sort the patients by severity.": (
                lambda x, *rest: right(np.arange(len(x)), *rest)
            ),
            "This allows one threshold too few.": (
                lambda x, y, d, p, k: right(x, y, d, p, max(k - 1, 0))
            ),
            "This allows one threshold too many.": lambda x, y, d, p, k: right(x, y, d, p, k + 1),
            "This leaves out the propensities.": lambda x, y, d, p, k: right(x, y, d, 1, k),
            "The estimate is a sum, not a mean.": lambda *log: right(*log) * len(log[0]),
            "This treats the loss as a reward.": lambda x, y, d, p, k: -right(x, y, -d, p, k),
        },
        hidden={
            "Wrong on longer logs.": [case(20, 0, 1), case(20, 0.5, 2)],
            "Wrong with many thresholds.": [case(25, 0, 4), case(12, 0.3, 6)],
        },
    )
