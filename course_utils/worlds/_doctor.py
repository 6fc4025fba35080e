"""The logger of the clinic and of the plane: a doctor who scores three treatments, and wavers."""

from dataclasses import dataclass

import numpy as np

from course_utils._arrays import softmax
from course_utils._checks import Array, check_choice, check_number

PREFERENCES = ("sensible", "misguided", "uniform")


@dataclass(frozen=True)
class Doctor:
    """π0(y|x) = (1 - 3·floor)·softmax(score(x, y) / temperature) + floor"""

    temperature: float = 0.1
    floor: float = 0.01
    preference: str = "sensible"

    def __post_init__(self) -> None:
        if self.temperature != np.inf:
            check_number("temperature", self.temperature, 0)
        check_number("floor", self.floor, 0, 1 / 3)
        check_choice("preference", self.preference, *PREFERENCES)

    def _waver(self, scores: Array) -> Array:
        if self.preference == "uniform":
            return np.full(scores.shape, 1 / 3)
        if self.temperature == 0:
            favoured = np.eye(3)[scores.argmax(axis=1)]
        else:
            favoured = softmax(scores / self.temperature)
        return (1 - 3 * self.floor) * favoured + self.floor
