"""`train_banditnet` for one b, in single precision and in few enough calls to follow a slider."""

import numpy as np

from course_utils._checks import Array
from course_utils.log import BanditLog
from course_utils.policies import NetworkPolicy

_WIDTH, _ROWS = 64, 128  # hidden units, and rows in a minibatch


def train_quickly(
    log: BanditLog,
    lambda1: float,
    lambda2: float,
    b: float,
    epochs: int,
    learning_rate: float = 0.01,
    by_context: bool = False,
) -> NetworkPolicy:
    """`by_context` puts a context's rows in one minibatch, where it is scored only once."""
    network, n = NetworkPolicy(log, (_WIDTH,)), len(log)
    table, ids = log.distinct if by_context else (log.contexts, np.arange(n))
    X = np.column_stack([table, np.ones(len(table))]).astype(np.float32)
    # A row's term is u = c·π(y|x). These add up c and c² for each action and context.
    c, cells = (log.losses - b) / log.propensities, log.actions * len(X) + ids
    sums = np.array([np.bincount(cells, v, log.n_actions * len(X)) for v in (c, c**2)])
    sums = sums.reshape(2, -1, len(X)).astype(np.float32)
    w = network.w.astype(np.float32)
    gradient, mean, square = np.zeros_like(w), np.zeros_like(w), np.full_like(w, 1e-20)
    (W1, W2), (G1, G2) = (  # each layer's part of w and of the gradient
        (first.reshape(X.shape[1], -1), second.reshape(-1, log.n_actions))
        for first, second in (np.split(v, [X.shape[1] * _WIDTH]) for v in (w, gradient))
    )

    def forward(x: Array) -> tuple[Array, Array]:
        """The hidden units and π, with a column for each context."""
        hidden = np.maximum(W1.T @ x.T, 0)
        scores = W2[:-1].T @ hidden + W2[-1:].T
        exp = np.exp(scores - scores.max(axis=0))
        return hidden, exp / exp.sum(axis=0)

    rng, n_batches, t = np.random.default_rng(0), -(-n // _ROWS), 0
    for _ in range(epochs):
        bend = centre = 0.0  # the majoriser's slope on u is 1 + bend·(u - centre)
        if lambda1:
            u = c * forward(X)[1][log.actions, ids]
            bend, centre = lambda1 * n**0.5 / (n - 1) / max(u.std(ddof=1), 1e-12), u.mean()
        slopes = (sums * np.reshape([1 - bend * centre, bend], (2, 1, 1)) * len(X) / n).astype("f")
        for some in np.array_split(rng.permutation(len(X)), n_batches):
            x, (linear, quadratic) = X.take(some, axis=0), slopes.take(some, axis=2)
            hidden, pi = forward(x)
            G = pi * (linear + quadratic * pi) / len(some)  # the gradient on log π
            G -= pi * G.sum(axis=0)  # and on the scores
            G2[:-1], G2[-1] = hidden @ G.T, G.sum(axis=1)
            np.matmul(x.T, (W2[:-1] @ G * (hidden > 0)).T, out=G1)
            gradient += 2 * lambda2 * w
            rate = learning_rate * (1 - t / (epochs * n_batches))
            t += 1
            mean += 0.1 * (gradient - mean)  # Adam, as in `train_minibatch`
            square += 0.001 * (gradient**2 - square)
            w -= rate * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t) * mean / np.sqrt(square)
    network.w = w.astype(float)
    return network
