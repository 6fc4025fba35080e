"""A PyTorch network as a policy, usable wherever the NumPy ones are."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from .._checks import Array, Contexts, as_contexts
from ..log import BanditLog, check_fixed_actions
from ..policies import Policy, PullBack
from .devices import all_scores, batch_scores, to_device
from .networks import prepare


class TorchPolicy(Policy):
    """`module` is a copy of the network behind a layer that standardises the contexts."""

    def __init__(
        self, log: BanditLog, network: nn.Module, device: torch.device, standardize: bool = True
    ) -> None:
        super().__init__(log)
        check_fixed_actions(log, "a PyTorch network")
        self.device, self.shape = device, log.distinct[0].shape[1:]
        contexts = self.features(log.distinct[0])
        self.module = prepare(network, contexts, standardize).eval()
        self._check_network(contexts[:2])

    @property
    def w(self) -> Array:
        """The trainable parameters as one vector."""
        return _flatten(self._parameters())

    @w.setter
    def w(self, w: Array) -> None:
        parameters = self._parameters()
        pieces = torch.tensor(w).split([p.numel() for p in parameters])
        for parameter, piece in zip(parameters, pieces, strict=True):
            parameter.data.copy_(piece.reshape(parameter.shape))

    def scores(self, w: Array, inputs: Contexts) -> tuple[Array, PullBack]:
        self.w = w

        def pull_back(gradient: Array) -> Array:
            # Score each batch again: remembering every layer of the whole log would fill memory.
            self.module.zero_grad()
            pieces = to_device(gradient, self.device).split(256)
            for batch, piece in zip(inputs.split(256), pieces, strict=True):
                batch_scores(self.module, batch).backward(piece)
            return _flatten([0 * p if p.grad is None else p.grad for p in self._parameters()])

        return all_scores(self.module, inputs).cpu().numpy().astype(float), pull_back

    def _plain(self, contexts: Any) -> Contexts:
        """Its shape is checked by `features`."""
        contexts = contexts.cpu() if isinstance(contexts, Tensor) else contexts
        return as_contexts(self.names.contexts(contexts))

    def features(self, contexts: Contexts) -> Tensor:
        if sparse.issparse(contexts):
            raise ValueError(
                "contexts: a PyTorch network takes dense contexts. Use contexts.toarray(), "
                "or course_utils.BanditNet, which keeps them sparse."
            )
        if contexts.shape[1:] != self.shape:
            raise ValueError(
                f"contexts: each has shape {contexts.shape[1:]}, but the log's had {self.shape}. "
                f"Give an array of shape {('rows', *self.shape)}."
            )
        return to_device(contexts, self.device)

    def _parameters(self) -> list[Tensor]:
        return [p for p in self.module.parameters() if p.requires_grad]

    def _check_network(self, contexts: Tensor) -> None:
        try:
            shape = tuple(all_scores(self.module, contexts).shape)
        except RuntimeError as error:
            raise ValueError(
                f"network: it cannot take contexts of shape {self.shape} ({error}). "
                "Pictures go in as (n, channels, height, width)."
            ) from error
        if shape != (len(contexts), self.n_scores):
            raise ValueError(
                f"network: it gives scores of shape {shape[1:]} a context, and the log needs "
                f"({self.n_scores},). Change its last layer, or the log's n_actions."
            )
        if not self._parameters():
            raise ValueError("network: it has no trainable parameters. Unfreeze at least a layer.")


def _flatten(tensors: list[Tensor]) -> Array:
    return np.concatenate([t.detach().cpu().numpy() for t in tensors], axis=None, dtype=float)
