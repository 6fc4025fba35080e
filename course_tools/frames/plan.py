"""The settings at which an explorer is drawn, for a page that has no kernel.

They are every combination of the page's controls, so no control ever has to move another.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from course_utils.explorers.controls import Control
from course_utils.explorers.shell import Explorer

Settings = dict[str, Any]


def plan(
    explorer: Explorer, opening: Settings, shown: Sequence[str] | None = None, few: bool = False
) -> list[Settings]:
    """The opening settings first. With `few`, one control has one more stop, and that is all."""
    controls = {control.name: control for control in explorer._offered(shown)[0]}
    # A panel's budget, in frames. It is lower if each frame has to train a model.
    if shown is None:
        names, most = [*explorer.frames, *controls], 72 if explorer.trains else 120
    else:
        names, most = list(shown), 20 if explorer.trains else 90
    stops: dict[str, Sequence[Any]] = {}
    for name in filter(controls.__contains__, dict.fromkeys(names)):
        values = _stops(explorer, controls[name], opening[name], alone=len(controls) == 1)
        if few:
            return [opening | {name: value} for value in dict.fromkeys([values[0], values[-1]])]
        if shown or not stops or _count(stops) * len(values) <= most:
            stops[name] = values
    if "seed" in opening:  # what is left of the budget goes to the logs that New log would bring
        logs = min(max(most // _count(stops), 1), 3 if explorer.trains else 6)
        stops = {"seed": range(opening["seed"], opening["seed"] + logs), **stops}
    return [opening | dict(zip(stops, each, strict=True)) for each in product(*stops.values())]


def _count(stops: dict[str, Sequence[Any]]) -> int:
    return prod(map(len, stops.values()))


def _stops(explorer: Explorer, control: Control, opening: Any, alone: bool) -> list[Any]:
    """The opening value first. A control that is alone on its panel can afford more stops."""
    values = control.values
    least = values if control.kind == "choice" else (values[0], values[-1])
    listed = [value for value in explorer.frames.get(control.name, ()) if value in values]
    spread = [*values[:: 1 + len(values) // 8], *least] if alone else []
    wanted = {*(listed or least), *spread}
    return list(dict.fromkeys([opening, *(value for value in values if value in wanted)]))
