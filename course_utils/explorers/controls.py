"""What a student can vary. The makers here give each setting one name and label in all lessons."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any, Literal


@dataclass(frozen=True)
class Control:
    """One setting: the argument's `name`, the `label` on screen and the `values` on offer."""

    name: str
    label: str
    values: tuple[Any, ...]
    default: Any
    kind: Literal["slider", "choice"]
    plays: bool = False  # whether a play button runs through the values

    def __post_init__(self) -> None:
        self.check(self.default)

    def check(self, value: Any) -> Any:
        """Return a value that is on offer or, for a slider, between two that are; refuse others."""
        value = _plain(value)
        if isinstance(value, Real | str | tuple | None) and value in self.values:
            return self.values[self.values.index(value)]  # 1e3 becomes 1000
        numbers = [each for each in self.values if isinstance(each, int | float)]
        if self.kind == "choice" or not numbers:
            raise ValueError(f"{self.name} must be one of {list(self.values)}, not {value!r}.")
        whole = all(isinstance(number, int) for number in numbers)
        low, high = min(numbers), max(numbers)
        if not (isinstance(value, int | float) and low <= value <= high) or (whole and value % 1):
            raise ValueError(
                f"{self.name} must be a {'whole ' * whole}number from {low} to {high}, "
                f"not {value!r}."
            )
        return int(value) if whole else float(value)

    def stops(self, wanted: Iterable[Any]) -> tuple[Any, ...]:
        """The values on offer, with any other numbers that are `wanted` put in their places."""
        if not (extra := set(wanted) - set(self.values)):
            return self.values
        return tuple(sorted({*self.values, *extra}, key=lambda v: inf if v is None else v))

    def opened_on(self, value: Any) -> "Control | None":
        """This control with another default. None if it cannot hold the value, such as "auto"."""
        if isinstance(value, Real | str | None) and value in self.values:
            return replace(self, default=self.check(value))
        if self.kind == "slider" and isinstance(value, Real):
            return slider(self.name, self.label, self.stops([value]), value)
        return None


def slider(name: str, label: str, values: Iterable[Any], default: Any) -> Control:
    """A slider that stops at each of `values`, in rising order. It shows `None` as "off"."""
    return Control(name, label, tuple(map(_plain, values)), _plain(default), "slider")


def choice(name: str, label: str, values: Iterable[Any], default: Any = None) -> Control:
    """A menu. The first entry is the default unless another is given."""
    values = tuple(map(_plain, values))
    return Control(name, label, values, values[0] if default is None else default, "choice")


def text(value: Any) -> str:
    """A value as a control shows it."""
    if value is None or value == inf:
        return "off"
    if isinstance(value, float):
        return f"{value:,g}".replace("e-0", "e-")
    return f"{value:,}" if isinstance(value, int) else str(value)


def _plain(value: Any) -> Any:
    """Turn NumPy's 0.30000000000000004 into Python's 0.3, which is fit to print as code."""
    value = value.item() if getattr(value, "shape", None) == () else value
    return float(f"{value:.12g}") if isinstance(value, float) else value


_Numbers = Iterable[float]
_TEMPERATURES = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0)
_FLOORS = (0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_SIZES = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)
_CLIPS = (1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 30.0, 50.0, 100.0, None)
_PENALTIES = (0.0, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 20.0)
_L2_PENALTIES = (0.0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
_TRANSLATIONS = (-1.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0)


def temperature(default: float = 0.1, values: _Numbers = _TEMPERATURES) -> Control:
    """The logger's softmax temperature T: the higher, the more it explores."""
    return slider("temperature", "logger temperature T", values, default)


def floor() -> Control:
    """The least probability that the logger gives any action. At 0, overlap can fail."""
    return slider("floor", "exploration floor", _FLOORS, 0.01)


def preference() -> Control:
    """Which actions the logger favours."""
    return choice("preference", "logger preference", ("sensible", "misguided", "uniform"))


def logging_policy() -> tuple[Control, Control, Control]:
    """The three ways to vary the logging policy, each at its usual default."""
    return temperature(), floor(), preference()


def log_size(default: int = 1000, values: Iterable[int] = _SIZES) -> Control:
    """The number of logged rows, passed as `n`."""
    return slider("n", "log size n", values, default)


def clip(default: float | None = None, values: Iterable[float | None] = _CLIPS) -> Control:
    """The cap M on importance weights. `None` leaves them as they are."""
    return slider("clip", "weight clip M", values, default)


def translation(default: float = 1.0, values: _Numbers = _TRANSLATIONS) -> Control:
    """b, taken off every loss."""
    return slider("translation", "translation b", values, default)


def variance_penalty(default: float = 1.0, values: _Numbers = _PENALTIES) -> Control:
    """λ1, the price of one standard error."""
    return slider("variance_penalty", "variance penalty λ1", values, default)


def capacity_penalty(default: float = 0.0, values: _Numbers = _PENALTIES) -> Control:
    """λ2 for a finite class, the price of its capacity."""
    return slider("capacity_penalty", "capacity penalty λ2", values, default)


def l2_penalty(default: float = 1e-4, values: _Numbers = _L2_PENALTIES) -> Control:
    """λ2 for a policy with parameters w, the price of ‖w‖²."""
    return slider("l2_penalty", "L2 penalty λ2", values, default)
