"""An explorer is a pure function from settings to data, a plot of that data, and some controls.

`explore(n=200)` shows one in a notebook. `explore.data(n=200)` and `explore.still(n=200)` give
its numbers and its picture without any widget. `start_here.py` is the smallest example.
`explore(logger=my_logger)` puts the user's own function in the course's place.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from matplotlib.figure import Figure

from course_utils.explorers._own_code import KINDS, OwnCode
from course_utils.explorers._own_function import NotWrittenError, OwnCodeError
from course_utils.explorers._panel import Panel
from course_utils.explorers.controls import Control
from course_utils.plots._live import LiveFigure, Plot
from course_utils.plots.style import SIZE, Still

__all__ = ["Explorer", "OwnCodeError"]

_Data = TypeVar("_Data")
_SEED = Control("seed", "seed", (0, 2**32 - 1), 0, "slider")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explorer(Generic[_Data]):
    """An interactive figure. Call it, with a preset's name or any settings, to show it.

    Attributes:
        name: The variable that holds this explorer, used when it prints its settings as code.
        compute: Takes one keyword a control and returns the data. If it takes `seed` too, the
            explorer gets a "New log" button, and opens on that argument's default, or on 0.
            If it takes `logger`, `world`, `estimator`, `learner`, `objective`, `feature_map` or
            `deploy`, with a default of None, so does the explorer.
        plot: A class that builds its axes in `__init__(figure)` and moves their artists in
            `update(data)`. The picture must depend on the latest data alone.
        controls: What the student can vary.
        presets: Named settings, one for each point worth making; the rest take their defaults.
        alt: What the picture shows, for a reader who cannot see it.
        trains: Whether `compute` fits a model. If so, a dragged slider draws when it is let go.
        size: The figure's width and height in inches.
        rival_plot: The plot for a method of the user's beside the course's. It is made with the
            figure and that method's name.
        frames: What is drawn for the site and the exported deck: grids, each a control's name ->
            its stops. The first has the controls that matter most, and is drawn on three logs. Each
            of the others answers a question, on one log unless it gives a number of "logs".
    """

    name: str
    compute: Callable[..., _Data]
    plot: Callable[[Figure], Plot[_Data]]
    controls: Sequence[Control]
    presets: Mapping[str, Mapping[str, Any]]
    alt: str
    trains: bool = False
    size: tuple[float, float] = SIZE
    rival_plot: Callable[[Figure, str], Plot[Any]] | None = None
    frames: Sequence[Mapping[str, Any]] = ()
    _own_names: Mapping[str, str] | None = None  # once the user's code is in: what it is called
    _stand_in: Callable[[], Still] | None = None  # and the picture to show if that code fails

    def __post_init__(self) -> None:
        for preset in self.presets:
            self.settings(preset)

    def __repr__(self) -> str:
        return f"<Explorer: call {self.name}() to show it>"

    def __call__(self, preset: str | None = None, /, **changes: Any) -> Panel:
        """Show the explorer: live where a kernel runs, and as a still picture elsewhere."""
        explorer, settings = self._prepare(preset, changes)
        presets = {name: explorer.settings(name) for name in explorer.presets}
        try:
            return Panel(explorer, LiveFigure(explorer.plot, explorer.size), settings, presets)
        except NotWrittenError as error:
            if changes.pop(error.kind, None) is None:
                raise
            print(f"{error}, so this is the course's own version.")
            known = [*KINDS, *self._prepare(None, _own_part(self, changes))[1]]
            return self(preset, **{name: changes[name] for name in changes if name in known})

    def settings(self, preset: str | None = None, /, **changes: Any) -> dict[str, Any]:
        """Every setting's value: the defaults, overridden by the preset and then by `changes`."""
        return self._prepare(preset, changes)[1]

    def data(self, preset: str | None = None, /, **changes: Any) -> _Data:
        """The numbers behind the picture."""
        explorer, settings = self._prepare(preset, changes)
        return explorer.compute(**settings)

    def still(self, preset: str | None = None, /, **changes: Any) -> Still:
        """The picture alone, with no controls."""
        explorer, settings = self._prepare(preset, changes)
        figure = LiveFigure(explorer.plot, explorer.size)
        figure.draw(explorer.compute(**settings))
        return figure.still(explorer.alt)

    def _prepare(
        self, preset: str | None, changes: Mapping[str, Any]
    ) -> tuple["Explorer[Any]", dict[str, Any]]:
        """This explorer with any code of the user's put in, and its settings."""
        own = _own_part(self, changes)
        given = {kind: thing for kind, thing in own.items() if thing is not None}
        explorer = self._with(OwnCode(given, self.controls)) if given else self
        return explorer, explorer._settings(
            preset, {k: changes[k] for k in changes if k not in own}
        )

    def _with(self, own: OwnCode) -> "Explorer[Any]":
        def plot(figure: Figure) -> Plot[Any]:
            if own.caption:
                figure.suptitle(own.caption, size=13, weight="bold")
            if own.rival and self.rival_plot:
                return self.rival_plot(figure, own.rival)
            return self.plot(figure)

        explorer = replace(
            self,
            compute=own.bind(self.compute),
            plot=plot,
            controls=list(own.controls.values()),
            presets={},
            alt=f"The explorer's picture for your own {' and '.join(own.names.values())}.",
            size=(self.size[0], self.size[1] + 0.3 * bool(own.caption)),
            _own_names=own.names,
            _stand_in=self.still,
        )
        presets: dict[str, Mapping[str, Any]] = {}
        for name, preset in self.presets.items():
            with suppress(ValueError):  # it sets a control that has gone
                explorer.settings(**preset)
                presets |= {name: preset} if preset else {}
        return replace(explorer, presets=presets)

    def _settings(self, preset: str | None, changes: Mapping[str, Any]) -> dict[str, Any]:
        if preset is not None and preset not in self.presets:
            raise ValueError(f"{self.name} has no preset {preset!r}; try {list(self.presets)}.")
        settings = {control.name: control.default for control in self.controls}
        if seed := inspect.signature(self.compute).parameters.get("seed"):
            settings["seed"] = seed.default if isinstance(seed.default, int) else 0
        for name, value in {**(self.presets[preset] if preset else {}), **changes}.items():
            if name not in settings:
                known = [*settings, *_own_part(self, dict.fromkeys(KINDS))]
                raise ValueError(f"{self.name} has no setting {name!r}; try {known}.")
            settings[name] = value
        for control in self.controls:
            settings[control.name] = control.check(settings[control.name])
        if "seed" in settings:
            settings["seed"] = _SEED.check(settings["seed"])
        return settings


def _own_part(explorer: Explorer[Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that are code, and not the values of controls."""
    takes = inspect.signature(explorer.compute).parameters.keys() & set(KINDS)
    takes -= {control.name for control in explorer.controls}
    return {name: value for name, value in changes.items() if name in takes}
