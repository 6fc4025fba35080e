"""How a gradient becomes a step."""

from typing import Any

import torch
from torch import Tensor, nn

LEARNING_RATES = {"muon": 0.02, "sgd": 0.1}


class _Muon(torch.optim.Optimizer):
    """Momentum whose step has every singular value near 1 (Jordan and others, 2024).

    Rare directions then learn as fast as common ones, which matters when there is time for
    only a few epochs. PyTorch's own Muon takes no convolutions.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for w in group["params"]:
                if w.grad is not None:
                    velocity = self.state[w].setdefault("velocity", torch.zeros_like(w))
                    velocity.mul_(0.9).add_(w.grad)
                    direction = w.grad.add(velocity, alpha=0.9).flatten(1)
                    w.sub_(_orthogonalize(direction).reshape(w.shape), alpha=group["lr"])


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Push the singular values towards 1 by Newton-Schulz iteration, far cheaper than an SVD."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def make_optimizers(network: nn.Module, solver: str) -> list[torch.optim.Optimizer]:
    """The optimisers that between them move every parameter. Each group has a `pace`: its
    share of the learning rate."""
    parameters = [w for w in network.parameters() if w.requires_grad]
    if solver == "sgd":
        return [torch.optim.SGD([{"params": parameters, "pace": 1}], momentum=0.9, nesterov=True)]
    # Muon suits hidden layers only; Adam moves the last layer, the biases and the gains.
    matrices = [w for w in parameters if w.ndim > 1]
    hidden, last = matrices[:-1], matrices[-1:]
    # The last layer's pace shrinks with its inputs, so that the scores move alike in any network.
    groups = [{"params": [w], "pace": min(0.5, 32 / w[0].numel())} for w in last]
    groups.append({"params": [w for w in parameters if w.ndim <= 1], "pace": 0.5})
    return [_Muon([{"params": hidden, "pace": 1}], {}), torch.optim.Adam(groups)]


@torch.no_grad()
def descend(
    network: nn.Module, optimizers: list[torch.optim.Optimizer], l2_penalty: float, rate: float
) -> None:
    """Add the gradient of λ2‖w‖², which spares biases and gains, and take one step."""
    for w in network.parameters():
        if w.grad is not None and w.ndim > 1:
            w.grad.add_(w, alpha=2 * l2_penalty)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = rate * group["pace"]
        optimizer.step()
