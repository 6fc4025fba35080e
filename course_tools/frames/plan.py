"""The settings at which an explorer is drawn, for a page that has no kernel."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from course_utils.explorers.controls import Control
from course_utils.explorers.shell import Explorer

Settings = dict[str, Any]
LOGS = 3
_MOST_LOGS = 10


def plan(
    explorer: Explorer, opening: Settings, shown: Sequence[str] | None = None, few: bool = False
) -> list[Settings]:
    """The opening settings first. With `few`: only the presets, one more log and one move."""
    controls, names = explorer._offered(shown)
    presets = [explorer.settings(name) for name in names]
    if shown is None and explorer.frames and not explorer._own_names:  # the others stay fixed
        controls = [c for c in controls if any(c.name in grid for grid in explorer.frames)]
    stops = {c.name: _stops(explorer, c, opening[c.name]) for c in controls}
    moves = [opening | {name: value} for name in stops for value in stops[name][1:]]
    if few:
        frames = [*_grid(opening, {}, 2), *presets, *moves[:1]]
    elif shown is not None:  # a question's controls combine freely, on as many logs as are quick
        logs = (20 if explorer.trains else 60) // prod(map(len, stops.values()))
        frames = _grid(opening, stops, min(max(logs, 1), _MOST_LOGS))
    else:
        frames = [each for start in (opening, *presets) for each in _grid(start, {}, LOGS)] + moves
        if explorer.frames and not explorer._own_names:
            frames += _grid(opening, explorer.frames[0], LOGS)
    checked = (explorer.settings(**frame) for frame in frames)
    return list({tuple(frame.items()): frame for frame in checked}.values())


def _stops(explorer: Explorer, control: Control, opening: Any) -> list[Any]:
    """The opening value, and then those that `frames` lists, or else a spread of the slider's."""
    listed = [value for grid in explorer.frames for value in grid.get(control.name, ())]
    spread = control.values[:: 1 + len(control.values) // 7]
    offered = [value for value in listed if value in control.values] or spread
    return list(dict.fromkeys([opening, *offered]))


def _grid(start: Settings, stops: Mapping[str, Sequence[Any]], logs: int) -> list[Settings]:
    """Every combination, on this many seeds, as New log would bring them."""
    seeds = {"seed": range(start["seed"], start["seed"] + logs)} if "seed" in start else {}
    choices = {**seeds, **stops}
    return [start | dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
