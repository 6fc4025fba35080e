"""Homework 2: the data, the right answers and the likely mistakes."""

from functools import partial

import numpy as np

from course_tools.homework.keys import Key, function_tests, number_test, random_log
from course_utils.bounds import bernstein_bound, generalization_bound


def make_key(seed):
    rng = np.random.default_rng(seed)
    (bound_text, bound_tests), (duel_text, duel_tests) = bound_by_hand(rng), duel(rng)
    tests = {"q1": moments(rng), "q2": bound_tests, "q4": best_bound(rng), "q6": duel_tests}
    tests |= {"q7": turning_points(rng), "q8": choose_penalty(rng)}
    return Key(tests, bound_text | duel_text, revision=3)


def bound_by_hand(rng):
    n, M, variance = 100 * rng.integers(4, 10), 5 * rng.integers(3, 9), rng.integers(12, 40) / 10
    size, eta = rng.choice([117, 1143]), rng.choice([0.01, 0.05, 0.1])
    bound = generalization_bound(0, variance, n, clip=M, n_policies=size, eta=eta)
    spread, capacity = bound.variance_term, bound.capacity_term
    rows = int(np.ceil(capacity * (n - 1) / 0.05)) + 1
    base_ten, to_ten = "This uses the logarithm to base 10, not the natural one.", 1 / np.log(10)
    tests = [
        number_test(
            "hand_variance_term",
            spread,
            {
                base_ten: spread * np.sqrt(to_ten),
                "The square root is missing.": spread**2,
                "This divides by n twice.": spread / np.sqrt(n),
            },
        ),
        number_test(
            "hand_capacity_term",
            capacity,
            {base_ten: capacity * to_ten, "This has n for n - 1.": capacity * (n - 1) / n},
        ),
        number_test("hand_rows_needed", rows, {base_ten: (rows - 1) * to_ten + 1}, decimals=0),
    ]
    text = {"n": n, "clip": M, "size": f"{size:,}", "eta": eta, "variance": variance}
    text |= {"variance_term": f"{spread:.4f}", "capacity_term": f"{capacity:.4f}"}
    return text | {"rows_needed": rows}, tests


def duel(rng):
    n, bold, plain = rng.choice([400, 900, 1600]), -rng.integers(78, 90), -rng.integers(58, 70)
    wide, narrow, gap = rng.integers(5, 9), rng.integers(1, 3), (plain - bold) / 100
    first = gap * np.sqrt(n) / (wide - narrow)
    second = gap * np.sqrt(n) / (np.sqrt(np.log(1143)) - np.sqrt(np.log(117)))
    no_n = "This leaves out n."
    first_mistakes = {
        "This penalises the variance, not the standard error.": gap * n / (wide**2 - narrow**2),
        no_n: first / np.sqrt(n),
        "This leaves Plain unpenalised.": gap * np.sqrt(n) / wide,
    }
    second_mistakes = {
        "The square root is missing.": gap * n / np.log(1143 / 117),
        "This uses the logarithm to base 10, not the natural one.": second * np.sqrt(np.log(10)),
        no_n: second / np.sqrt(n),
    }
    text = {"duel_n": f"{n:,}", "lambda_1": f"{first:.3f}", "lambda_2": f"{second:.3f}"}
    text |= {"bold_mean": f"{bold / 100:.2f}", "plain_mean": f"{plain / 100:.2f}"}
    return text | {"bold_variance": wide**2, "plain_variance": narrow**2}, [
        number_test("hand_lambda_1", first, first_mistakes, decimals=2),
        number_test("hand_lambda_2", second, second_mistakes, decimals=2),
    ]


def moments(rng):
    def terms(table, y, delta, p, M):
        return delta * np.minimum(M, (table == y) / p)

    def pair(u, ddof=1, divisor=1):
        return np.nanmean(u, axis=1), np.nanvar(u, axis=1, ddof=ddof) / divisor

    def case(n_policies, n, M):
        return [rng.integers(0, 3, (n_policies, n)), *random_log(rng, n, 3), M]

    table = [[0, 0, 0, 0, 0], [0, 1, 1, 2, 2], [1, 1, 1, 1, 1]]
    log = [table, [0, 1, 1, 2, 0], [-1.0, -0.75, 0.0, -1.0, -0.3], [0.8, 0.125, 0.5, 0.4, 0.1]]
    return function_tests(
        "moments",
        lambda *log: pair(terms(*log)),
        parts=["the means", "the variances"],
        visible={"three policies, with clip=4": [*log, 4], "three policies, clip=100": [*log, 100]},
        mistakes={
            "This ignores `clip`.": lambda *log: pair(terms(*log[:4], np.inf)),
            "This leaves out the propensities.": lambda t, y, d, p, M: pair((t == y) * d),
            "This clips the terms, not the weights.": (
                lambda *log: pair(terms(*log[:4], np.inf).clip(-log[4]))
            ),
            "The variance divides by n, which is NumPy's default, and is biased.": (
                lambda *log: pair(terms(*log), ddof=0)
            ),
            "This is the variance of the mean. Return that of the terms.": (
                lambda *log: pair(terms(*log), divisor=len(log[1]))
            ),
            "This returns standard deviations, not variances.": (
                lambda *log: (pair(terms(*log))[0], np.sqrt(pair(terms(*log))[1]))
            ),
            "This uses the matching rows only. The other rows' terms count too.": (
                lambda *log: pair(np.where(log[0] == log[1], terms(*log), np.nan))
            ),
        },
        hidden={
            "Wrong on larger logs, where nothing is clipped.": [case(10, 40, 100)],
            "Wrong on larger logs, where some weights are clipped.": [case(8, 40, 2.5)],
        },
    )


def best_bound(rng):
    def each(table, y, delta, p, clips, eta, count=lambda H, K: H * K, formula=bernstein_bound):
        """One row of bounds for each clip. `count` is the number of statements that share η."""
        bounds, share = [], eta / count(len(table), len(clips))
        for M in clips:
            u = delta * np.minimum(M, (table == y) / p)
            moments = u.mean(axis=1), u.var(axis=1, ddof=1), len(y)
            bounds.append(formula(*moments, clip=M, n_policies=1, eta=share).value)
        return np.array(bounds)

    def right(*args, **options):
        return each(*args, **options).min(axis=0)

    def case(rng, n, clips, eta):
        """Policies that agree with the log more and less often, so that their best clips differ."""
        y, delta, p = random_log(rng, n, 3)
        table = np.where(rng.random((4, n)) < [[0], [0.4], [0.9], [1]], y, (y + 1) % 3)
        return [table, y, delta, p.clip(0.2, 0.5), clips, eta]

    fixed = np.random.default_rng(0)  # so that every edition's visible cases reveal every mistake
    return function_tests(
        "best_bound",
        right,
        visible={
            "four policies and one clip": case(fixed, 16, [3.0], 0.05),
            "four policies and three clips": case(fixed, 150, [1.0, 2.0, 4.0], 0.1),
        },
        mistakes={
            "This holds for one policy, not for all at once.": partial(right, count=lambda H, K: K),
            "This does not pay for choosing the clip.": partial(right, count=lambda H, K: H),
            "A factor is missing inside the logarithm.": partial(
                right, count=lambda H, K: H * K / 2
            ),
            "This is the lecture's bound from question 2, not the one that you derived.": partial(
                right, formula=generalization_bound
            ),
            "This takes the highest bound. All of them hold.": lambda *log: each(*log).max(axis=0),
            "This gives all the policies one clip. Each may have its own.": (
                lambda *log: each(*log)[each(*log).min(axis=1).argmin()]
            ),
        },
        hidden={
            "Wrong on a short log.": [case(rng, 20, [5.0, 1.5], rng.integers(1, 20) / 100)],
            "Wrong on a long log with many clips.": [
                case(rng, 200, [0.5, 1.0, 2.0, 3.0, 9.0], 0.2)
            ],
        },
    )


def turning_points(rng):
    def ties(means, errors):
        i, j = np.nonzero((means[:, None] < means) & (errors[:, None] > errors))
        return (means[j] - means[i]) / (errors[i] - errors[j]), i

    def right(means, errors):
        """Of all the ties, those for first place."""
        at, i = ties(means, errors)
        scores = means + at[:, None] * errors
        return np.sort(at[scores[np.arange(len(at)), i] < scores.min(axis=1) + 1e-11])

    def case(n):
        errors = rng.uniform(0.01, 0.4, n)
        return [rng.random(n) / 10 - 2 * np.sqrt(errors), errors]

    means, errors = [-0.6, -1.0, -0.7, -0.85, -0.2, -0.9], [0.1, 0.5, 0.27, 0.2, 0.02, 0.6]
    return function_tests(
        "turning_points",
        right,
        visible={"six policies": [means, errors], "two policies": [[-0.9, -0.5], [0.3, 0.1]]},
        mistakes={
            "This lists every tie, not only those for first place.": (
                lambda m, e: np.sort(ties(m, e)[0])
            ),
            "This stops at the first turning point.": lambda m, e: right(m, e)[:1],
            "The points are in falling order.": lambda m, e: right(m, e)[::-1],
            "0 is not a turning point.": lambda m, e: [0, *right(m, e)],
            "This penalises the variance, not the standard error.": lambda m, e: right(m, e**2),
        },
        hidden={
            "Wrong on larger classes.": [case(30), case(60)],
            "Wrong when one policy always wins, or two have one standard error.": [
                [[-0.5, -0.9, -0.7], [0.3, 0.1, 0.2]],
                [[-0.9, -0.4, -rng.integers(50, 80) / 100], [0.5, 0.25, 0.25]],
            ],
        },
    )


def choose_penalty(rng):
    def choose(grid, means, errors, verdicts, pick=np.argmin):
        nominees = np.argmin(means + grid[:, None] * errors, axis=1)
        return grid[pick(verdicts[nominees])]

    def right(grid, means, errors, held_means, held_errors):
        return choose(grid, means, errors, held_means + held_errors)

    def case(grid):
        errors = np.sort(rng.choice(np.arange(10, 300), 25, replace=False)) / 1000
        means = -np.sqrt(errors) * 2 + rng.random(25) / 50
        return [grid, means, errors, -rng.random(25) / 5, rng.random(25) / 5]

    # Each value of this grid nominates another policy.
    grid, errors = [0.0, 0.5, 1.5, 2.5, 6.0], [0.5, 0.3, 0.2, 0.1, 0.05]
    train = [grid, [-1.0, -0.95, -0.85, -0.65, -0.45], errors]
    held = [[-0.55, -0.8, -0.68, -0.3, -0.1], [0.4, 0.35, 0.1, 0.1, 0.02]]
    tied = [[-0.1, -0.2, -0.3, -0.75, -0.75], [0.25] * 5]
    return function_tests(
        "choose_penalty",
        right,
        visible={
            "five policies": [*train, *held],
            "five policies, two of which tie": [*train, *tied],
        },
        mistakes={
            "This seems to judge the nominees on the training rows.": (
                lambda g, m, e, hm, he: choose(g, m, e, m)
            ),
            "This seems to leave the held-out standard error out of the verdict.": (
                lambda g, m, e, hm, he: choose(g, m, e, hm)
            ),
            "This seems to treat the loss as a reward.": (
                lambda g, m, e, hm, he: choose(g, m, e, hm + he, np.argmax)
            ),
            "This returns a position in the grid, not a value.": (
                lambda g, *rest: list(g).index(right(g, *rest))
            ),
        },
        hidden={
            "Wrong on other classes.": [case([0.0, 1.0, 2.5, 3.5, 5.0, 12.0]) for _ in range(8)],
            "Wrong on a grid in another order, where values may tie.": [
                case([40.0, 3.0, 50.0, 0.25, 6.0, 0.0]) for _ in range(8)
            ],
        },
    )
