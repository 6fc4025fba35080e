"""Calls one function of the user's, checks what it returns, and says plainly what went wrong."""

import copy
import inspect
import linecache
import traceback
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from course_utils._checks import Array, as_numbers
from course_utils.log import BanditLog
from course_utils.worlds.world import _probabilities

#: The arguments that each kind of function is given.
ARGUMENTS = {
    "logger": ("contexts",),
    "estimator": ("log", "pi"),
    "learner": ("log",),
    "objective": ("log_prob", "losses", "propensities"),
    "feature_map": ("X", "y"),
    "deploy": ("proba", "t"),
}


class OwnCodeError(RuntimeError):
    """A fault in the user's code, in words that need no traceback."""


class NotWrittenError(OwnCodeError):
    """The function returns nothing, as an exercise does until it is attempted."""

    def __init__(self, kind: str, name: str) -> None:
        super().__init__(f"`{name}` returns nothing yet")
        self.kind = kind


@dataclass(frozen=True, eq=False)
class OwnFunction:
    """`function`, with the values of the sliders that it asked for."""

    kind: str
    name: str
    function: Any
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, *arguments: Any) -> Any:
        mine = copy.deepcopy(arguments)  # logs are shared between pictures
        if self.kind == "learner" and hasattr(self.function, "fit"):
            result = clone(self.function, safe=False)
            (result.set_params(**self.settings) if self.settings else result).fit(*mine)
        else:
            result = getattr(self.function, "predict_proba", self.function)(*mine, **self.settings)
        if result is None or result is ...:
            raise NotWrittenError(self.kind, self.name)
        try:
            return getattr(self, f"_check_{self.kind}")(result, *arguments)
        except ValueError as error:
            raise OwnCodeError("\n".join([str(error), *_return_lines(self.function)])) from None

    def _check_logger(self, result: Any, contexts: Array, *_: Any) -> Array:
        proba = _probabilities(f"`{self.name}`", lambda _: result, contexts, (len(contexts), 3))
        return proba / proba.sum(axis=1, keepdims=True)  # or rounding could make a propensity > 1

    _check_policy = _check_deploy = _check_logger

    def _check_estimator(self, result: Any, log: BanditLog, pi: Array) -> Array:
        """The estimate, and the two ends of its interval if it has one."""
        value = self._numbers(getattr(result, "value", result), (), "one number, or an Estimate")
        return np.array([value, *getattr(result, "interval", (np.nan, np.nan))])

    def _check_learner(self, result: Any, log: BanditLog) -> "OwnFunction":
        if not callable(getattr(result, "predict_proba", result)):
            raise ValueError(
                f"`{self.name}` returned a {type(result).__name__}. Return a policy, or a function "
                "from contexts to probabilities."
            )
        return OwnFunction("policy", f"{self.name}(log)", result)

    def _check_objective(self, result: Any, log_prob: Array, *_: Array) -> tuple[float, Array]:
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise ValueError(f"`{self.name}` should return two things: a value and its gradient.")
        value = self._numbers(result[0], (), "one number first")
        return float(value), self._numbers(result[1], log_prob.shape, "a slope for each row second")

    def _check_feature_map(self, result: Any, X: Array, y: int) -> Array:
        width = np.shape(result)[1:2] or (1,)
        return self._numbers(result, (len(X), *width), "a row of features for each context")

    def _numbers(self, result: Any, shape: tuple[int, ...], wanted: str) -> Array:
        numbers = as_numbers(result, f"`{self.name}`", finite=False).astype(float)
        if np.shape(result) != shape:
            raise ValueError(f"`{self.name}` returned shape {np.shape(result)}. Return {wanted}.")
        if not np.isfinite(numbers).all():
            raise ValueError(
                f"`{self.name}` returned NaN or infinity. Look for an overflow or a division by 0."
            )
        return numbers.reshape(shape)


def explain(error: Exception, modules: Collection[str]) -> str:
    """The error, and the last line that ran in one of the user's `modules`."""
    text = f"{type(error).__name__}: {error}"
    for frame, number in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") in modules:
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            return f"`{frame.f_code.co_name}` raised {text}\n  line {number}: {line}"
    return text


def _return_lines(function: Any) -> list[str]:
    try:
        lines, first = inspect.getsourcelines(function)
    except (OSError, TypeError):  # not a plain function, or its source is gone
        return []
    numbered = [(number, line.strip()) for number, line in enumerate(lines, first)]
    returns = [pair for pair in numbered if pair[1].startswith("return")] or numbered[:1]
    return [f"  line {number}: {line}" for number, line in returns]
