"""Random changes to a batch of pictures that leave their best action unchanged."""

import torch
from torch import Tensor
from torch.nn import functional as F


def crop_and_flip(pictures: Tensor, shift: int = 2) -> Tensor:
    """Move each picture by up to `shift` pixels each way, and mirror half of them.

    `pictures` is (n, channels, height, width), of any type and on any device. The whole batch
    is done by one look-up, and what moves in from outside is black.
    """
    if pictures.ndim != 4:
        raise ValueError(
            "crop_and_flip needs pictures of shape (n, channels, height, width), "
            f"not {tuple(pictures.shape)}. Reshape the contexts, or leave augment=None."
        )
    n, _, height, width = pictures.shape
    device = pictures.device
    top, left = torch.randint(2 * shift + 1, (2, n, 1), device=device)
    rows = top + torch.arange(height, device=device)
    columns = left + torch.arange(width, device=device)
    columns = torch.where(torch.rand(n, 1, device=device) < 0.5, columns.flip(1), columns)
    padded = F.pad(pictures, [shift] * 4).permute(0, 2, 3, 1)
    each = torch.arange(n, device=device)[:, None, None]
    return padded[each, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2).contiguous()
