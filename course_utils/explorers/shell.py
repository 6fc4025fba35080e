"""An explorer is a pure function from settings to data, a plot of that data, and some controls.

`explore(n=200)` shows one in a notebook. `explore.data(n=200)` and `explore.still(n=200)` give
its numbers and its picture without any widget. `start_here.py` is the smallest example.
`explore(controls=["n"])` shows that slider alone.
`explore(logger=my_logger)` puts the user's own function in the course's place.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from matplotlib.figure import Figure

from course_utils.explorers._own_code import OwnCode
from course_utils.explorers._own_function import KINDS
from course_utils.explorers._own_function import OwnCodeError as OwnCodeError
from course_utils.explorers._panel import Panel
from course_utils.explorers.controls import Control
from course_utils.plots._live import LiveFigure, Plot
from course_utils.plots.style import SIZE, Still


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explorer:
    """An interactive figure. Call it, with a preset's name or any settings, to show it.

    Attributes:
        name: The variable that holds this explorer, used when it prints its settings as code.
        compute: Takes one keyword a control and returns the data. If it takes `seed` too, the
            explorer gets a "New log" button, and opens on that argument's default, or on 0.
            If it takes `logger`, `world`, `estimator`, `learner`, `objective`, `feature_map` or
            `deploy`, with a default of None, so does the explorer.
        make_world: Takes the settings that describe a world, and `compute` then gets that world
            first, in their place. It may take `logger` and `world` as `compute` may.
        plot: A class that builds its axes in `__init__(figure)` and moves their artists in
            `update(data)`. The picture must depend on the latest data alone.
        controls: What the student can vary.
        presets: Named settings, one for each point worth making; the rest take their defaults.
        alt: What the picture shows, for a reader who cannot see it.
        trains: Whether `compute` fits a model. If so, a dragged slider draws when it is let go.
        size: The figure's width and height in inches.
        rival_plot: The plot for a method of the user's beside the course's. It is made with the
            figure and that method's name.
        frames: A control's name -> its stops on the site and in the exported deck, where every
            combination is drawn. A full panel there takes the controls in this order, as they fit.
    """

    name: str
    compute: Callable[..., Any]
    make_world: Callable[..., Any] | None = None
    plot: Callable[[Figure], Plot]
    controls: Sequence[Control]
    presets: Mapping[str, Mapping[str, Any]]
    alt: str
    trains: bool = False
    size: tuple[float, float] = SIZE
    rival_plot: Callable[[Figure, str], Plot] | None = None
    frames: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    _own: OwnCode | None = None  # once the user's code has been put in

    def __post_init__(self) -> None:
        for preset in self.presets:
            self.settings(preset)
        if not isinstance(self.frames, Mapping):
            raise ValueError('frames must be one dict of stops, such as {"n": (200, 1000)}.')

    def __repr__(self) -> str:
        return f"<Explorer: call {self.name}() to show it>"

    def __call__(
        self, preset: str | None = None, /, controls: Sequence[str] | None = None, **changes: Any
    ) -> Panel:
        """Show the explorer: live where a kernel runs, and as a still picture elsewhere.

        `controls` names the only controls to show. The presets then go, since they move others.
        """
        explorer, settings = self._prepare(preset, changes)
        names = [control.name for control in explorer.controls]
        if controls is not None and (isinstance(controls, str) or set(controls) - set(names)):
            raise ValueError(f"controls must be a list of names from {names}, not {controls!r}.")
        shown = None if controls is None else list(dict.fromkeys(controls))
        return Panel(explorer, settings, shown, stand_in=self.still)

    def settings(self, preset: str | None = None, /, **changes: Any) -> dict[str, Any]:
        """Every setting's value: the defaults, overridden by the preset and then by `changes`."""
        return self._prepare(preset, changes)[1]

    def data(self, preset: str | None = None, /, **changes: Any) -> Any:
        """The numbers behind the picture."""
        explorer, settings = self._prepare(preset, changes)
        return explorer._data(settings)

    def still(self, preset: str | None = None, /, **changes: Any) -> Still:
        """The picture alone, with no controls."""
        explorer, settings = self._prepare(preset, changes)
        live = LiveFigure(explorer.plot, explorer.size)
        live.paint(explorer._data(settings))
        return Still(live.figure, explorer.alt)

    @property
    def _own_names(self) -> Mapping[str, str]:
        """Kind -> name, for any code of the user's that is in."""
        return self._own.names if self._own else {}

    def _offered(self, shown: Sequence[str] | None) -> tuple[list[Control], list[str]]:
        """The controls and the presets on a panel. If `shown` is None, that is all of them."""
        if shown is None:
            return list(self.controls), list(self.presets)
        return [c for name in shown for c in self.controls if c.name == name], []

    def _data(self, settings: Mapping[str, Any]) -> Any:
        return self._own.run(self._compute, settings) if self._own else self._compute(**settings)

    def _compute(self, **arguments: Any) -> Any:
        if self.make_world is None:
            return self.compute(**arguments)
        names = inspect.signature(self.make_world).parameters
        described = {name: arguments.pop(name) for name in names if name in arguments}
        return self.compute(self.make_world(**described), **arguments)

    def _kinds(self) -> list[str]:
        """The arguments that take code, and not the value of a control."""
        functions = filter(None, [self.make_world, self.compute])
        taken = {name for function in functions for name in inspect.signature(function).parameters}
        taken -= {control.name for control in self.controls}
        return [kind for kind in ("world", *KINDS) if kind in taken]

    def _prepare(
        self, preset: str | None, changes: Mapping[str, Any]
    ) -> tuple["Explorer", dict[str, Any]]:
        """This explorer with any code of the user's put in, and its settings."""
        kinds = self._kinds()
        given = {k: thing for k, thing in changes.items() if k in kinds and thing is not None}
        explorer = self._with(OwnCode(given, self.controls)) if given else self
        values = {name: value for name, value in changes.items() if name not in kinds}
        return explorer, explorer._settings(preset, values)

    def _with(self, own: OwnCode) -> "Explorer":
        def plot(figure: Figure) -> Plot:
            if own.caption:
                figure.suptitle(own.caption, size=13, weight="bold")
            if own.rival and self.rival_plot:
                return self.rival_plot(figure, own.rival)
            return self.plot(figure)

        explorer = replace(
            self,
            plot=plot,
            controls=list(own.controls.values()),
            presets={},
            alt=f"The picture for {' and '.join(own.names.values())}, which the text describes.",
            size=(self.size[0], self.size[1] + 0.3 * bool(own.caption)),
            _own=own,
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
        known = {control.name: control for control in self.controls}
        if seed := inspect.signature(self.compute).parameters.get("seed"):
            first = seed.default if isinstance(seed.default, int) else 0
            known["seed"] = Control("seed", "seed", (0, 2**32 - 1), first, "slider")
        chosen = {**(self.presets[preset] if preset else {}), **changes}
        if unknown := [name for name in chosen if name not in known]:
            names = [*known, *self._kinds()]
            raise ValueError(f"{self.name} has no setting {unknown[0]!r}; try {names}.")
        return {name: each.check(chosen.get(name, each.default)) for name, each in known.items()}
