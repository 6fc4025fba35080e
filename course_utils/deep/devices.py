"""Where a network runs, and the settings that are fastest there."""

import numpy as np
import torch
from torch import Tensor, nn


def choose_device(name: str = "auto") -> torch.device:
    """CUDA if there is any, then Apple's MPS, then the CPU; or the device that is named."""
    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    present.append("cpu")
    if name == "auto":
        return torch.device(present[0])
    if name not in present + [f"cuda:{i}" for i in range(torch.cuda.device_count())]:
        raise ValueError(f"device {name!r} is not here. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware does bfloat16 itself. Where it is only emulated, it is slower."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # An older PyTorch cannot tell, and trains in float32.
    capabilities: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    return device.type == "cpu" and capabilities.get("avx512_bf16", False)


def mixed_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """bfloat16 where it pays. It has float32's range, so needs no loss scaling."""
    pays = wanted and has_bfloat16(device)
    return torch.autocast(device.type if pays else "cpu", dtype=torch.bfloat16, enabled=pays)


def to_device(contexts: np.ndarray, device: torch.device) -> Tensor:
    """Bytes stay bytes, a quarter of the memory, until a batch is needed."""
    dtype = np.uint8 if contexts.dtype == np.uint8 else np.float32
    return torch.from_numpy(np.require(contexts, dtype, ["C", "W"])).to(device)


def batch_scores(network: nn.Module, batch: Tensor) -> Tensor:
    """bfloat16 speeds up training on pictures, but is too coarse for a policy's probabilities."""
    with mixed_precision(batch.device, wanted=network.training and batch.ndim == 4):
        return network(batch).float()


@torch.no_grad()
def all_scores(network: nn.Module, contexts: Tensor) -> Tensor:
    """The scores of every context, a batch at a time and with no augmentation."""
    was_training = network.training
    network.eval()
    size = 128 if contexts.device.type == "cpu" else 2048
    scores = torch.cat([batch_scores(network, batch) for batch in contexts.split(size)])
    network.train(was_training)
    return scores


def describe(device: torch.device) -> str:
    """What a result should say that it ran on."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple MPS" if device.type == "mps" else f"CPU, {torch.get_num_threads()} thread(s)"
