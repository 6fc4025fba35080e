"""Joins the user's code to an explorer: what it is called, and which sliders it gets."""

import inspect
import linecache
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import inf
from typing import Any

from course_utils.explorers import controls
from course_utils.explorers._own_function import KINDS, OwnCodeError, OwnFunction, OwnLogger
from course_utils.explorers.controls import Control
from course_utils.worlds import World

_SPARE = (  # for an explorer that lacks a slider which the function asks for
    controls.variance_penalty(),
    controls.capacity_penalty(),
    controls.l2_penalty(),
    controls.clip(),
    controls.translation(),
)


class OwnCode:
    """What the user gave one explorer, by kind, and the controls that it then has."""

    def __init__(self, given: Mapping[str, Any], usual: Iterable[Control]) -> None:
        self.names = {kind: _name(kind, thing) for kind, thing in given.items()}
        scene = [kind for kind in ("world", "logger") if kind in given]
        rivals = [kind for kind in given if kind not in scene]
        if len(rivals) > 1:
            raise ValueError(f"Give one of {' and '.join(rivals)}: the picture has room for one.")
        self.rival = self.names[rivals[0]] if rivals else ""
        self.caption = ",  ".join(f"{kind}: {self.names[kind]}" for kind in scene)

        self._given, written = dict(given), list(given.values())
        if (world := given.get("world")) is not None:
            if not isinstance(world, World):
                raise ValueError(f"world is a {type(world).__name__}. Give a `World`.")
            written += [world.expected_losses, world.logger]
            self._given.setdefault("logger", world.logger)
        self._modules = {"__main__", *(getattr(thing, "__module__", "") for thing in written)}

        self._usual = {control.name: control for control in usual}
        gone = OwnLogger.sliders if scene else ()
        self.controls = {name: c for name, c in self._usual.items() if name not in gone}
        self._functions = {
            kind: KINDS[kind](self.names.get(kind, kind), thing)
            for kind, thing in self._given.items()
            if kind in KINDS
        }
        self._wires = {function: self._wire(function) for function in self._functions.values()}
        self._made: dict[object, OwnFunction] = {}

    def run(self, compute: Callable[..., Any], settings: Mapping[str, Any]) -> Any:
        """Call `compute` with its usual settings, and with the user's code at these ones."""
        arguments = {name: settings.get(name, c.default) for name, c in self._usual.items()}
        if "seed" in settings:
            arguments["seed"] = settings["seed"]
        functions = {kind: self._at(each, settings) for kind, each in self._functions.items()}
        try:
            return compute(**arguments, **self._given | functions)
        except OwnCodeError:
            raise
        except Exception as error:
            raise OwnCodeError(self._explain(error)) from error

    def _at(self, function: OwnFunction, settings: Mapping[str, Any]) -> OwnFunction:
        """The same object for the same values, so that an explorer may keep what it computed."""
        values = {
            # To a formula, a clip that is off is an infinite one.
            argument: inf if settings[name] is None else settings[name]
            for argument, name in self._wires[function].items()
        }
        key = function, *values.values()
        return self._made.setdefault(key, replace(function, settings=values))

    def _wire(self, function: OwnFunction) -> dict[str, str]:
        """Argument -> setting, for each argument that is named after a control."""
        offered, wires = self._offered(function), {}
        for argument, default in function.further_arguments().items():
            control = offered.get(argument)
            if default is not inspect.Parameter.empty:
                control = control and control.opened_on(default)
            elif control is None:
                raise ValueError(
                    f"`{function.name}` needs `{argument}`, which no control supplies. Give it a "
                    f"default value, or one of these names: {', '.join(offered)}."
                )
            if control:
                self.controls[control.name], wires[argument] = control, control.name
        return wires

    def _offered(self, function: OwnFunction) -> dict[str, Control]:
        """The controls that a function may ask for, under each name that they go by."""
        usual = {name: c for name, c in self._usual.items() if name not in OwnLogger.sliders}
        offered = {control.name: control for control in _SPARE} | usual | dict(function.sliders)
        lambda2 = "capacity_penalty" if "capacity_penalty" in usual else "l2_penalty"
        synonyms = {"lambda1": "variance_penalty", "λ1": "variance_penalty"}
        synonyms |= {"lambda2": lambda2, "λ2": lambda2, "floor": "deploy_floor"}
        synonyms |= {"T": "temperature", "M": "clip", "b": "translation"}
        return {word: offered[name] for word, name in synonyms.items() if name in offered} | offered

    def _explain(self, error: Exception) -> str:
        """The error, and the user's last line that ran. The course's lines would not help them."""
        text = f"{type(error).__name__}: {error}"
        for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
            module = frame.f_globals.get("__name__")
            if module in self._modules and not str(module).startswith("course_utils"):
                line = linecache.getline(frame.f_code.co_filename, number).strip()
                return f"`{frame.f_code.co_name}` raised {text}\n  line {number}: {line}"
        return text


def _name(kind: str, thing: Any) -> str:
    """A function's name or a learner's class. A world or a lambda has to be given one."""
    if inspect.isclass(thing):
        raise ValueError(f"{kind} is a class. Make one first, as in {kind}={thing.__name__}(...).")
    name = type(thing).__name__ if hasattr(thing, "fit") else getattr(thing, "__name__", "")
    # A legend would leave out a name that starts with "_".
    return name if name.isidentifier() and not name.startswith("_") else f"my_{kind}"
