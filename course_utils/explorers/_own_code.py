"""Joins the user's functions to an explorer: which sliders they get, and what they are called."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import wraps
from numbers import Real
from typing import Any

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers._own_function import ARGUMENTS, OwnCodeError, OwnFunction, explain
from course_utils.explorers.controls import Control
from course_utils.worlds import World

KINDS = ("world", *ARGUMENTS)

_DOCTOR = {control.name: control for control in controls.logging_policy()}
_OWN_TEMPERATURE = replace(controls.temperature(), name="own_temperature", label="your temperature")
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
        self._given, self._usual = dict(given), {control.name: control for control in usual}
        self._modules = {"__main__", *map(_module, given.values())}
        if (world := self._given.get("world")) is not None:
            if not isinstance(world, World):
                raise ValueError(f"world is a {type(world).__name__}. Give a `World`.")
            self._modules |= {_module(world.expected_losses), _module(world.logger)}
            self._given.setdefault("logger", world.logger)
        rivals = [kind for kind in given if kind not in ("world", "logger")]
        if len(rivals) > 1:
            raise ValueError(f"Give one of {' and '.join(rivals)}: the picture has room for one.")
        self.rival = self.names[rivals[0]] if rivals else ""
        self.caption = ",  ".join(
            f"{kind}: {self.names[kind]}" for kind in ("world", "logger") if kind in given
        )

        gone = _DOCTOR if "logger" in self._given else ()
        self.controls = {name: c for name, c in self._usual.items() if name not in gone}
        self._wires = {kind: self._wire(kind) for kind in self._given if kind != "world"}
        self._functions: dict[object, OwnFunction] = {}

    def bind(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        """`compute` as a function of this explorer's controls alone."""

        @wraps(compute)
        def bound(**settings: Any) -> Any:
            arguments = {name: settings.get(name, c.default) for name, c in self._usual.items()}
            arguments |= {"seed": settings["seed"]} if "seed" in settings else {}
            arguments |= self._given | {k: self._function(k, settings) for k in self._wires}
            try:
                return compute(**arguments)
            except OwnCodeError:
                raise
            except Exception as error:
                raise OwnCodeError(explain(error, self._modules)) from error

        return bound

    def _function(self, kind: str, settings: Mapping[str, Any]) -> OwnFunction:
        """The same object for the same values, so that an explorer may keep what it computed."""
        values = {
            # To a formula, a clip that is off is an infinite one.
            argument: np.inf if settings[name] is None else settings[name]
            for argument, name in self._wires[kind].items()
        }
        function = OwnFunction(kind, self.names.get(kind, "logger"), self._given[kind], values)
        return self._functions.setdefault((kind, *values.values()), function)

    def _wire(self, kind: str) -> dict[str, str]:
        """Argument -> setting, for each argument that is named after a control."""
        offered, wires = self._offered(kind), {}
        for argument, default in _further_arguments(kind, self._given[kind], self.names).items():
            control = offered.get(argument)
            if control is None and default is inspect.Parameter.empty:
                raise ValueError(
                    f"The {kind} needs `{argument}`, which no control supplies. Give it a default "
                    f"value, or one of these names: {', '.join(offered)}."
                )
            if control and (control := _starting_at(control, default)):
                self.controls[control.name], wires[argument] = control, control.name
        return wires

    def _offered(self, kind: str) -> dict[str, Control]:
        offered = {control.name: control for control in _SPARE} | self._usual
        offered = {name: control for name, control in offered.items() if name not in _DOCTOR}
        # A learner's temperature is not the logger's.
        offered |= _DOCTOR if kind == "logger" else {"temperature": _OWN_TEMPERATURE}
        if kind == "deploy":
            offered["floor"] = self._usual["deploy_floor"]
        lambda2 = "capacity_penalty" if "capacity_penalty" in self._usual else "l2_penalty"
        symbols = {"lambda1": "variance_penalty", "λ1": "variance_penalty", "lambda2": lambda2}
        symbols |= {"λ2": lambda2, "T": "temperature", "M": "clip", "b": "translation"}
        return offered | {symbol: offered[name] for symbol, name in symbols.items()}


def _further_arguments(kind: str, thing: Any, names: Mapping[str, str]) -> dict[str, Any]:
    """Name -> default, for what a function takes beyond the arguments of its kind."""
    if inspect.isclass(thing):
        raise ValueError(f"{kind} is a class. Make one first, as in {kind}={thing.__name__}(...).")
    if kind == "learner" and hasattr(thing, "fit"):
        return thing.get_params(deep=False) if hasattr(thing, "get_params") else {}
    function, usual = getattr(thing, "predict_proba", thing), ARGUMENTS[kind]
    wanted = f"Give a function of ({', '.join(usual)})"
    if not callable(function):
        raise ValueError(f"{kind} is a {type(thing).__name__}. {wanted}: its name, with no call.")
    signature = inspect.signature(function)
    try:
        taken = signature.bind_partial(*usual).arguments
    except TypeError:
        raise ValueError(f"`{names.get(kind, kind)}` takes {signature}. {wanted}.") from None
    return {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if name not in taken and parameter.kind is not parameter.VAR_KEYWORD
    }


def _starting_at(control: Control, default: Any) -> Control | None:
    """The control, opened on the function's own default. None for one such as "auto"."""
    if default is inspect.Parameter.empty:
        return control
    if isinstance(default, Real | str | None) and default in control.values:
        return replace(control, default=control.check(default))
    if control.kind != "slider" or not isinstance(default, Real):
        return None
    numbers = sorted([*(value for value in control.values if value is not None), default])
    return controls.slider(
        control.name, control.label, numbers + [None] * (None in control.values), default
    )


def _name(kind: str, thing: Any) -> str:
    """The variable that holds it in the notebook, or else the best name that it has."""
    own = getattr(thing, "__name__", type(thing).__name__ if hasattr(thing, "fit") else "")
    holders = [name for name, value in vars(sys.modules["__main__"]).items() if value is thing]
    names = [own] if own in holders else [*holders, own]
    return next((name for name in names if name.isidentifier() and name[0] != "_"), f"my_{kind}")


def _module(thing: Any) -> str:
    """Where the user wrote it. The course's own lines would not help them."""
    module = str(getattr(thing, "__module__", ""))
    return "__main__" if module.startswith("course_utils") else module
