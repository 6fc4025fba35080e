"""The settings at which an explorer is drawn, for a page that has no kernel."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from course_utils.explorers.shell import Explorer

Settings = dict[str, Any]
LOGS = 3


def plan(explorer: Explorer, opening: Settings, few: bool = False) -> list[Settings]:
    """The opening settings first. With `few`: only the presets, one more log and one move."""
    key, *others = explorer.frames or [{}]
    presets = [explorer.settings(name) for name in explorer.presets]
    moves = [opening | {name: value} for name, value in _moves(explorer)]
    if few:
        move = next((each for each in moves if each != opening), opening)
        frames = [*_grid(opening, {"logs": 2}), *presets, move]
    else:
        frames = [each for s in (opening, *presets) for each in _grid(s, {"logs": LOGS})] + moves
        if not explorer._own_names:
            for grid in [{"logs": LOGS, **key}, *others]:
                frames += _grid(explorer.settings(), grid)
    checked = (explorer.settings(**frame) for frame in frames)
    return list({tuple(frame.items()): frame for frame in checked}.values())


def _moves(explorer: Explorer) -> Iterator[tuple[str, Any]]:
    """Each control's stops, to be tried from the opening picture with the others left alone."""
    own = bool(explorer._own_names)
    grids = explorer.frames if own else explorer.frames[:1]
    for control in explorer.controls:
        stops = [value for grid in grids for value in grid.get(control.name, ())]
        if not stops and (own or not explorer.frames):
            stops = list(control.values[:: 1 + len(control.values) // 7])
        yield from ((control.name, value) for value in stops if value in control.values)


def _grid(start: Settings, grid: Mapping[str, Any]) -> list[Settings]:
    """Every combination. "logs" is a number of seeds, as New log would bring them."""
    choices: dict[str, Sequence[Any]] = {name: grid[name] for name in grid if name != "logs"}
    if "seed" in start:
        choices = {"seed": range(start["seed"], start["seed"] + grid.get("logs", 1))} | choices
    return [start | dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
