"""An explorer is a pure function from settings to data, a plot of that data, and some controls.

`explore(n=200)` shows one in a notebook. `explore.data(n=200)` and `explore.still(n=200)` give
its numbers and its picture without any widget. `start_here.py` is the smallest example.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from matplotlib.figure import Figure

from course_utils.explorers._panel import Panel
from course_utils.explorers.controls import Control
from course_utils.plots._live import LiveFigure, Plot
from course_utils.plots.style import SIZE, Still

__all__ = ["Explorer"]

_Data = TypeVar("_Data")
_SEED = Control("seed", "seed", (0, 2**32 - 1), 0, "slider")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explorer(Generic[_Data]):
    """An interactive figure. Call it, with a preset's name or any settings, to show it.

    Attributes:
        name: The variable that holds this explorer, used when it prints its settings as code.
        compute: Takes one keyword a control and returns the data. If it takes `seed` too, the
            explorer gets a "New log" button, and opens on that argument's default, or on 0.
        plot: A class that builds its axes in `__init__(figure)` and moves their artists in
            `update(data)`. The picture must depend on the latest data alone.
        controls: What the student can vary.
        presets: Named settings, one for each point worth making; the rest take their defaults.
        alt: What the picture shows, for a reader who cannot see it.
        trains: Whether `compute` fits a model. If so, a dragged slider draws when it is let go.
        size: The figure's width and height in inches.
    """

    name: str
    compute: Callable[..., _Data]
    plot: Callable[[Figure], Plot[_Data]]
    controls: Sequence[Control]
    presets: Mapping[str, Mapping[str, Any]]
    alt: str
    trains: bool = False
    size: tuple[float, float] = SIZE

    def __post_init__(self) -> None:
        for preset in self.presets:
            self.settings(preset)

    def __repr__(self) -> str:
        return f"<Explorer: call {self.name}() to show it>"

    def __call__(self, preset: str | None = None, /, **changes: Any) -> Panel:
        """Show the explorer: live where a kernel runs, and as a still picture elsewhere."""
        presets = {name: self.settings(name) for name in self.presets}
        figure = LiveFigure(self.plot, self.size)
        return Panel(self, figure, self.settings(preset, **changes), presets)

    def settings(self, preset: str | None = None, /, **changes: Any) -> dict[str, Any]:
        """Every setting's value: the defaults, overridden by the preset and then by `changes`."""
        if preset is not None and preset not in self.presets:
            raise ValueError(f"{self.name} has no preset {preset!r}; try {list(self.presets)}.")
        settings = {control.name: control.default for control in self.controls}
        if seed := inspect.signature(self.compute).parameters.get("seed"):
            settings["seed"] = seed.default if isinstance(seed.default, int) else 0
        for name, value in {**(self.presets[preset] if preset else {}), **changes}.items():
            if name not in settings:
                raise ValueError(f"{self.name} has no setting {name!r}; try {list(settings)}.")
            settings[name] = value
        for control in self.controls:
            settings[control.name] = control.check(settings[control.name])
        if "seed" in settings:
            settings["seed"] = _SEED.check(settings["seed"])
        return settings

    def data(self, preset: str | None = None, /, **changes: Any) -> _Data:
        """The numbers behind the picture."""
        return self.compute(**self.settings(preset, **changes))

    def still(self, preset: str | None = None, /, **changes: Any) -> Still:
        """The picture alone, with no controls."""
        figure = LiveFigure(self.plot, self.size)
        figure.draw(self.data(preset, **changes))
        return figure.still(self.alt)
