"""Networks that turn a batch of pictures into one score an action."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _convolve(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    # No bias: the batch normalisation that follows would cancel it.
    return nn.Conv2d(inputs, outputs, kernel_size=3, stride=stride, padding=1, bias=False)


class _ResidualBlock(nn.Module):
    """Two convolutions that learn a correction to their input."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.new_channels = outputs - inputs
        self.correction = nn.Sequential(
            _convolve(inputs, outputs, stride=2 if self.new_channels else 1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            _convolve(outputs, outputs),
            nn.BatchNorm2d(outputs),
        )

    def forward(self, x: Tensor) -> Tensor:
        shortcut = x
        if self.new_channels:  # halve the picture and add empty channels: no parameters
            shortcut = F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 0, self.new_channels))
        return F.relu(self.correction(x) + shortcut, inplace=True)


class ResNet20(nn.Sequential):
    """The 20-layer residual network of He, Zhang, Ren and Sun (2016).

    It has 269,722 parameters for colour pictures and ten actions.
    """

    def __init__(self, n_actions: int = 10, channels: int = 3) -> None:
        widths = [16, 16, 16, 16, 32, 32, 32, 64, 64, 64]
        super().__init__(
            _convolve(channels, 16),
            nn.BatchNorm2d(16),
            nn.ReLU(inplace=True),
            *map(_ResidualBlock, widths, widths[1:]),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(64, n_actions),
        )


class SmallConvNet(nn.Sequential):
    """Three convolutions and a linear layer, for square pictures `size` pixels wide."""

    def __init__(self, n_actions: int = 10, channels: int = 3, size: int = 32) -> None:
        if size < 8:
            raise ValueError(
                f"size is {size}, but three halvings need pictures of 8 pixels or more."
            )
        layers: list[nn.Module] = []
        for inputs, outputs in (channels, 16), (16, 32), (32, 64):
            # Pooling first leaves a quarter as much to normalise.
            layers += [_convolve(inputs, outputs), nn.MaxPool2d(2, ceil_mode=True)]
            layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            size = (size + 1) // 2
        super().__init__(*layers, nn.Flatten(), nn.Linear(64 * size * size, n_actions))


def make_network(name: str, shape: tuple[int, ...], n_actions: int, seed: int) -> nn.Module:
    """A newly initialised "resnet20" or "small" network, for pictures of this shape."""
    if name not in ("resnet20", "small"):
        raise ValueError(f"network is {name!r}. Pass 'resnet20', 'small' or a torch.nn.Module.")
    if len(shape) != 3 or (name == "small" and shape[1] != shape[2]):
        raise ValueError(
            f"The {name} network needs square pictures of shape (channels, height, width), but "
            f"each context has shape {shape}. Reshape them, or pass a torch.nn.Module of your own."
        )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        if name == "resnet20":
            return ResNet20(n_actions, shape[0])
        return SmallConvNet(n_actions, shape[0], shape[1])


class _Input(nn.Module):
    """Turns a batch of bytes into numbers with mean 0 and deviation 1 in each channel."""

    mean: Tensor
    scale: Tensor

    def __init__(self, contexts: Tensor, standardize: bool) -> None:
        super().__init__()
        sample = contexts[:: max(1, len(contexts) // 5000)].float()
        others = [axis for axis in range(sample.ndim) if axis != 1]
        scale, mean = torch.std_mean(sample, others, correction=0, keepdim=True)
        self.register_buffer("mean", mean * standardize)
        self.register_buffer("scale", torch.where((scale > 0) & standardize, scale, 1))

    def forward(self, batch: Tensor) -> Tensor:
        # An augmentation may leave the batch in any layout, and a network expects the usual one.
        batch = batch.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
        return (batch - self.mean) / self.scale


class StandardScores(nn.BatchNorm1d):
    """Gives each action's score a mean of 0 and a deviation of `SPREAD` over the batch.

    IPS has almost no slope where π is near 0, so a young network may drop an action for good.
    Standardised, every action is the favourite for some pictures. That suits balanced classes.
    """

    SPREAD = 2.0

    def __init__(self, n_actions: int) -> None:
        super().__init__(n_actions, affine=False)

    def forward(self, scores: Tensor) -> Tensor:
        if self.training and len(scores) < 2:
            raise ValueError(
                "standardize_scores needs two contexts a batch. Raise batch_size, or log more."
            )
        return self.SPREAD * super().forward(scores.float())


def prepare(network: nn.Module, contexts: Tensor, standardize: bool = True) -> nn.Sequential:
    """A copy of the network, on the contexts' device, that takes contexts as they are stored."""
    copied = nn.Sequential(_Input(contexts, standardize), copy.deepcopy(network))
    # Channels-last convolutions are faster, but break a network that calls .view on a picture.
    if isinstance(network, ResNet20 | SmallConvNet) and contexts.device.type != "mps":
        for w in copied.parameters():
            if w.ndim == 4:
                w.data = torch.empty_like(w, memory_format=torch.channels_last).copy_(w.data)
    return copied.to(contexts.device)
