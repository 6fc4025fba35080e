"""How much the object-recognition study logs and trains, for each dataset and budget."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Budget:
    """Everything that decides a run, apart from the data and the seed."""

    logger_examples: int  # the labelled pictures that the logger learns from
    logger_epochs: float
    logger_error: float  # the expected error that its temperature is set to give
    epochs: float
    passes: float
    smaller_passes: tuple[float, ...]  # the other points of the curve against log size
    network: str = "small"
    augment: bool = False
    translations: tuple[float, ...] = (0.0, 0.4, 0.7, 0.9, 1.1)
    variance_penalty: float = 0.0
    l2_penalty: float = 1e-4
    solver: str = "muon"
    start: str = "zero"
    from_scratch: tuple[float, ...] = ()  # also trained with no warm-up, if `start` is one
    standardize_scores: bool = True
    rivals: bool = True  # train untranslated IPS and the loss model
    variants: bool = False  # train BanditNet with each part of its recipe changed


_LAPTOP = {
    "digits": Budget(60, 30, 0.49, epochs=20, passes=5, smaller_passes=(0.2, 0.5, 1, 2)),
    "fashion-mnist": Budget(500, 20, 0.42, epochs=10, passes=5, smaller_passes=(0.2, 1)),
    "cifar10": Budget(8000, 8, 0.49, epochs=10, passes=5, smaller_passes=(0.2, 1, 2), augment=True),
}
_FULL: dict[str, Any] = {"translations": (0.0, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1), "variants": True}
_RESNET: dict[str, Any] = _FULL | {"network": "resnet20", "epochs": 30, "augment": True}

BUDGETS = {
    "laptop": _LAPTOP,
    "full": {
        "digits": replace(_LAPTOP["digits"], epochs=100, **_FULL),
        "fashion-mnist": replace(_LAPTOP["fashion-mnist"], **_RESNET),
        "cifar10": replace(_LAPTOP["cifar10"], **_RESNET),
    },
}
