"""The one minibatch loop that trains every network, whatever it minimises."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .checkpoints import Run, fingerprint
from .criteria import Criterion
from .devices import all_scores, batch_scores
from .optimizers import descend, make_optimizers
from .recipe import Recipe, batches

SECONDS_BETWEEN_CHECKPOINTS = 30.0


def train(
    network: nn.Module,
    criterion: Criterion,
    contexts: Tensor,
    context_ids: np.ndarray,
    recipe: Recipe,
    *,
    span: tuple[float, float] = (0.0, 1.0),
    checkpoint_dir: Path | None = None,
    on_step: Callable[[float], object] | None = None,
    on_epoch: Callable[[int, float], object] | None = None,
) -> float:
    """Minimise mean(criterion) + λ2‖w‖² in place, and return the CPU seconds that it took.

    Row i of the criterion has the context contexts[context_ids[i]]. `span` is the part of the
    recipe to carry out. `on_step` is told the share of that part which is done, and `on_epoch`
    an epoch's number and its mean of the criterion. A resumed run counts its earlier time.
    """
    device = contexts.device
    criterion.to(device)
    optimizers = make_optimizers(network, recipe.solver)
    steps_an_epoch = math.ceil(len(contexts) / recipe.batch_size)
    steps = math.ceil(recipe.epochs * steps_an_epoch)
    first, last = (round(share * steps) for share in span)
    run = Run([network, criterion, *optimizers], first, torch.zeros(steps, device=device))

    def scores_of(rows: slice) -> Tensor:
        used, places = np.unique(context_ids[rows], return_inverse=True)
        needed = contexts if len(used) == len(contexts) else contexts[used]
        return all_scores(network, needed)[places]

    def end_epoch(step: int) -> None:
        if on_epoch is not None and (step % steps_an_epoch == 0 or step == last):
            before = (step - 1) // steps_an_epoch  # the epochs before this one
            mean = run.values[max(first, before * steps_an_epoch) : step].mean().item()
            on_epoch(before - first // steps_an_epoch + 1, mean)

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        deciders = network, criterion, contexts, context_ids, recipe, span
        path = checkpoint_dir and checkpoint_dir / f"{fingerprint(*deciders)}.pt"
        torch.manual_seed(recipe.seed + first)
        run.resume(path)
        for step in range(first, run.step):
            end_epoch(step + 1)

        network.train()
        for ids, rows, places in batches(context_ids, contexts, recipe, run.step, last):
            if run.step == first or run.step % steps_an_epoch == 0:
                criterion.begin_epoch(scores_of)
            batch = contexts[ids] if recipe.augment is None else recipe.augment(contexts[ids])
            terms = criterion(batch_scores(network, batch)[places], rows)
            # Batches hold unequal numbers of rows: dividing by the average keeps rows equal.
            loss = terms.sum() * (steps_an_epoch / len(context_ids))
            network.zero_grad()
            loss.backward()
            descend(network, optimizers, recipe.l2_penalty, recipe.rate((run.step + 0.5) / steps))

            run.record(loss)
            if run.step == last or time.monotonic() - run.saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                _check_finite(network)
                run.save()
            end_epoch(run.step)
            if on_step is not None:
                on_step((run.step - first) / (last - first))
    network.eval()
    return run.seconds


def _check_finite(network: nn.Module) -> None:
    if not all(w.isfinite().all() for w in network.parameters()):
        raise ValueError(
            "Training diverged: the network's parameters are no longer finite. "
            "Lower learning_rate, or set clip if some propensities are tiny."
        )
