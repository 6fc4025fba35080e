"""What a training run does at each step: its learning rate, and its minibatch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Recipe:
    """The settings of a run. An epoch shows each distinct context once, with all its log rows."""

    epochs: float
    batch_size: int
    solver: str
    learning_rate: float
    l2_penalty: float
    seed: int
    augment: Callable[[Tensor], Tensor] | None = field(default=None, repr=False)

    def rate(self, progress: float) -> float:
        """Rise for a twentieth of the run, hold, and fall to zero over the last 60%."""
        return self.learning_rate * min(progress / 0.05, 1, (1 - progress) / 0.6)


def batches(
    context_ids: np.ndarray, contexts: Tensor, recipe: Recipe, start: int, stop: int
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For each step: some contexts, all their log rows, and each row's place among them.

    So a picture that was logged five times goes through the network once. An epoch's order
    depends on the seed alone, and goes to the device in one piece.
    """
    n = len(contexts)
    steps_an_epoch = math.ceil(n / recipe.batch_size)
    edges = np.arange(steps_an_epoch + 1) * n // steps_an_epoch  # no tiny last batch
    for step in range(start, stop):
        epoch, i = divmod(step, steps_an_epoch)
        if i == 0 or step == start:
            order = np.random.default_rng([recipe.seed, epoch]).permutation(n)
            turn = np.argsort(order)[context_ids]  # when each row's context comes up
            by_turn = np.argsort(turn, kind="stable")
            row_edges = np.searchsorted(turn[by_turn], edges)
            ids, rows, turns = (
                torch.as_tensor(a, device=contexts.device) for a in (order, by_turn, turn[by_turn])
            )
        these = slice(row_edges[i], row_edges[i + 1])
        yield ids[edges[i] : edges[i + 1]], rows[these], turns[these] - int(edges[i])
