"""Saving a training run so that it survives being killed."""

import pickle
import time
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from torch import Tensor, nn

from .._files import replacing
from .criteria import Criterion
from .recipe import Recipe

VERSION = 1


class Run:
    """How far training has come. `parts` are the network and all else with a `state_dict`."""

    def __init__(self, parts: list[Any], step: int, values: Tensor) -> None:
        self.parts, self.step, self.values = parts, step, values  # a value of the loss a step
        self.path: Path | None = None
        self.seconds, self._began, self.saved_at = 0.0, time.process_time(), time.monotonic()

    def record(self, loss: Tensor) -> None:
        self.values[self.step] = loss.detach()
        self.step, self.seconds = self.step + 1, time.process_time() - self._began

    def resume(self, path: Path | None) -> None:
        """Go on from this file if it exists, and save there from now on."""
        self.path, device = path, self.values.device
        if path is not None and path.exists():
            saved = load_checkpoint(path)
            for part, state in zip(self.parts, saved["parts"], strict=True):
                part.load_state_dict(state)
            self.step, self.seconds = saved["step"], saved["seconds"]
            self.values = saved["values"].to(device)
            torch.set_rng_state(saved["random_state"])
            if (dice := saved.get(f"{device.type}_random_state")) is not None:
                torch.get_device_module(device).set_rng_state(dice, device)
        self._began = time.process_time() - self.seconds

    def save(self) -> None:
        self.saved_at, device = time.monotonic(), self.values.device
        if self.path is None:
            return
        state = {"step": self.step, "seconds": self.seconds, "values": self.values}
        state["parts"] = [part.state_dict() for part in self.parts]
        state["random_state"] = torch.get_rng_state()
        if device.type != "cpu":  # a GPU crops and drops out by dice of its own
            dice = torch.get_device_module(device).get_rng_state(device)
            state[f"{device.type}_random_state"] = dice
        save_checkpoint(self.path, state)


def fingerprint(
    network: nn.Module,
    criterion: Criterion,
    contexts: Tensor,
    context_ids: np.ndarray,
    recipe: Recipe,
    span: tuple[float, float],
) -> str:
    """A name made from all that decides the result, so that no run resumes a different one."""
    tensors = [contexts, *network.state_dict().values(), *criterion.buffers()]
    if recipe.augment is not None:  # a function is known by what it does
        torch.manual_seed(0)
        tensors.append(recipe.augment(contexts[:64].clone()))
    arrays = [np.ascontiguousarray(tensor.cpu().numpy()) for tensor in tensors]
    trainable = [w.requires_grad for w in network.parameters()]
    return joblib.hash([repr((network, criterion, recipe, span, trainable)), context_ids, arrays])


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with replacing(path) as file:
        torch.save({"version": VERSION, **state}, file)


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Read tensors and plain values only: a file that asks to run code is refused."""
    damaged = f"{path} is damaged or is not a checkpoint. Delete it to train that network afresh."
    with path.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
            raise ValueError(damaged) from error
    if not isinstance(state, dict) or not isinstance(state.get("version"), int):
        raise ValueError(damaged)
    if state["version"] > VERSION:
        raise ValueError(
            f"{path} is a version {state['version']} checkpoint, and this course reads version "
            f"{VERSION}. Update the course, or keep its checkpoints in another folder."
        )
    return state
