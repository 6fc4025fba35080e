"""The plane of lessons 06 and 08: two context features, so that a policy can be drawn as a map.

The context is a patient's two test results (x1, x2), uniform on the square [-1, 1]². The actions
are treatments A (0), B (1) and C (2). The loss is 1 if the patient does not recover. Each
treatment has a home region where it fails 10% of the time; far outside, it fails 80% of the time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_utils._arrays import softmax
from course_utils._checks import Array, as_numbers, check_choice, check_count
from course_utils.worlds._doctor import Doctor
from course_utils.worlds.world import World

ACTIONS = ("A", "B", "C")
SHAPES = ("wedges", "rings")


@dataclass(frozen=True)
class Plane(Doctor, World):
    """The patients, and the doctor π0 who treats them and keeps the log.

    π0(y|x) = (1 - 3·floor)·softmax(score(x, y) / temperature) + floor

    temperature: how much the doctor wavers. At 0, the highest score always wins.
    floor: the least probability of any action, from 0 to 1/3.
    preference: "sensible" has the right kind of map, but askew; "misguided" also mixes the
        treatments up; "uniform" ignores the patient, as a randomised trial does.
    shape: the home regions. Three "wedges" have straight borders, which a linear policy can draw.
        Three concentric "rings" need curved ones.
    """

    shape: str = "wedges"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("shape", self.shape, *SHAPES)

    def logger(self, contexts: ArrayLike) -> Array:
        """π0(y|x): one row a patient, one column an action."""
        X = _points(contexts)
        scores = 0.5 * _wedges(X, turn=40) if self.shape == "wedges" else _rings(X - (0.25, 0.15))
        if self.preference == "misguided":
            scores = np.roll(scores, -1, axis=1)
        return self._waver(scores)

    def expected_losses(self, contexts: ArrayLike) -> Array:
        """P(δ = 1 | x, y): one row a patient, one column an action."""
        X = _points(contexts)
        suitability = _wedges(X) if self.shape == "wedges" else 3 * _rings(X)
        return 0.8 - 0.7 * softmax(suitability / 0.1)

    @staticmethod
    def grid(side: int = 100) -> Array:
        """The centres of side x side cells, as (side², 2), x1 running fastest.

        To draw values on it: `imshow(values.reshape(side, side), origin="lower")`.
        """
        check_count("side", side)
        ticks = (2 * np.arange(side) + 1) / side - 1
        return np.column_stack([np.tile(ticks, side), np.repeat(ticks, side)])

    def _draw(self, n: int, random_state: int) -> tuple[Array, Array]:
        """Six numbers a patient, so that a longer log begins with the shorter one."""
        draws = np.random.default_rng(random_state).random((n, 6))
        return 2 * draws[:, :2] - 1, draws[:, 2:]

    def _population(self) -> Array:
        return self.grid()


def _wedges(X: Array, turn: float = 0) -> Array:
    """How far each point lies towards the top (A), the lower left (B) and the lower right (C)."""
    angles = np.radians(np.array([90, 210, 330]) + turn)
    return X @ np.array([np.cos(angles), np.sin(angles)])


def _rings(X: Array) -> Array:
    """Scores that are highest for A within radius 0.55, for B out to 0.9, and for C beyond."""
    radius = np.hypot(*X.T)
    return np.column_stack([0.55 - radius, 0 * radius, radius - 0.9])


def _points(contexts: ArrayLike) -> Array:
    X = np.atleast_2d(as_numbers(contexts, "contexts"))
    if X.shape[1:] != (2,):
        raise ValueError(f"contexts has shape {X.shape}: give two test results a patient.")
    return X
