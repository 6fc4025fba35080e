"""Each kind of function that a user may give: what it is called with, and what it must return."""

import copy
import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from course_utils._checks import Array, as_numbers
from course_utils.explorers import controls
from course_utils.log import BanditLog
from course_utils.worlds.world import _probabilities


class OwnCodeError(RuntimeError):
    """A fault in the user's code, in words that need no traceback."""


@dataclass(frozen=True, eq=False)
class OwnFunction:
    """`function`, with the values of the sliders that it asked for. A subclass is one kind."""

    name: str
    function: Any
    settings: Mapping[str, Any] = field(default_factory=dict)

    arguments: ClassVar[tuple[str, ...]]
    # Sliders that this kind alone may ask for. A learner's temperature is not the logger's.
    sliders: ClassVar[Mapping[str, controls.Control]] = {
        "temperature": replace(
            controls.temperature(), name="own_temperature", label="your temperature"
        )
    }

    def __call__(self, *arguments: Any) -> Any:
        result = self._run(*copy.deepcopy(arguments))  # logs are shared between pictures
        if result is None or result is ...:
            raise OwnCodeError(f"`{self.name}` returns nothing. End it with a `return`.")
        try:
            return self._checked(result, arguments[0])
        except ValueError as error:
            raise OwnCodeError("\n".join([str(error), *_return_lines(self.function)])) from None

    def further_arguments(self) -> dict[str, Any]:
        """Name -> default, for what the function takes beyond the arguments of its kind."""
        function = getattr(self.function, "predict_proba", self.function)
        wanted = f"Give a function of ({', '.join(self.arguments)})"
        if not callable(function):
            kind = type(function).__name__
            raise ValueError(f"`{self.name}` is a {kind}. {wanted}: its name, with no call.")
        signature = inspect.signature(function)
        try:
            taken = signature.bind_partial(*self.arguments).arguments
        except TypeError:
            raise ValueError(f"`{self.name}` takes {signature}. {wanted}.") from None
        return {
            name: parameter.default
            for name, parameter in signature.parameters.items()
            if name not in taken and parameter.kind is not parameter.VAR_KEYWORD
        }

    def _run(self, *arguments: Any) -> Any:
        return getattr(self.function, "predict_proba", self.function)(*arguments, **self.settings)

    def _checked(self, result: Any, first_argument: Any, /) -> Any:
        """The result in the form that explorers use, or a ValueError that names the remedy."""
        raise NotImplementedError

    def _numbers(self, result: Any, shape: tuple[int, ...], wanted: str) -> Array:
        numbers = as_numbers(result, f"`{self.name}`", finite=False).astype(float)
        if np.shape(result) != shape:
            raise ValueError(f"`{self.name}` returned shape {np.shape(result)}. Return {wanted}.")
        if not np.isfinite(numbers).all():
            raise ValueError(
                f"`{self.name}` returned NaN or infinity. Look for an overflow or a division by 0."
            )
        return numbers.reshape(shape)


class OwnPolicy(OwnFunction):
    def _checked(self, result: Any, contexts: Array) -> Array:
        proba = _probabilities(f"`{self.name}`", lambda _: result, contexts, (len(contexts), 3))
        return proba / proba.sum(axis=1, keepdims=True)  # or rounding could make a propensity > 1


class OwnLogger(OwnPolicy):
    arguments = ("contexts",)
    sliders = {control.name: control for control in controls.logging_policy()}


class OwnDeploy(OwnPolicy):
    arguments = ("proba", "t")


class OwnEstimator(OwnFunction):
    arguments = ("log", "pi")

    def _checked(self, result: Any, log: BanditLog) -> Array:
        """The estimate, and the two ends of its interval if it has one."""
        value = self._numbers(getattr(result, "value", result), (), "one number, or an Estimate")
        return np.array([value, *getattr(result, "interval", (np.nan, np.nan))])


class OwnLearner(OwnFunction):
    """A function, or an object with `fit`, whose parameters then count as its arguments."""

    arguments = ("log",)

    def further_arguments(self) -> dict[str, Any]:
        if hasattr(self.function, "get_params"):
            return self.function.get_params(deep=False)
        return {} if hasattr(self.function, "fit") else super().further_arguments()

    def _run(self, *arguments: Any) -> Any:
        if not hasattr(self.function, "fit"):
            return super()._run(*arguments)
        learner = clone(self.function, safe=False)
        (learner.set_params(**self.settings) if self.settings else learner).fit(*arguments)
        return learner

    def _checked(self, result: Any, log: BanditLog) -> OwnPolicy:
        if not callable(getattr(result, "predict_proba", result)):
            raise ValueError(
                f"`{self.name}` returned a {type(result).__name__}. Return a policy, or a function "
                "from contexts to probabilities."
            )
        return OwnPolicy(f"{self.name}(log)", result)


class OwnObjective(OwnFunction):
    arguments = ("log_prob", "losses", "propensities")

    def warn_of_wrong_gradient(self, log: BanditLog) -> None:
        """With a wrong gradient the optimiser stops early, and says nothing."""
        noise, direction = np.random.default_rng(0).random((2, len(log)))
        log_prob = np.log(log.propensities) - noise  # somewhere near the logger
        (below, _), (_, gradient), (above, _) = (
            self(log_prob + nudge * direction, log.losses, log.propensities)
            for nudge in (-1e-6, 0, 1e-6)
        )
        slope, claimed = (above - below) / 2e-6, gradient @ direction
        if not np.isclose(slope, claimed, rtol=0.02, atol=1e-6):
            warnings.warn(
                f"The gradient of `{self.name}` does not fit its value: one nudge to log_prob "
                f"gives a slope of {slope:.3g}, where the gradient says {claimed:.3g}.",
                stacklevel=1,
            )

    def _checked(self, result: Any, log_prob: Array) -> tuple[float, Array]:
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise ValueError(f"`{self.name}` should return two things: a value and its gradient.")
        value = self._numbers(result[0], (), "one number first")
        return float(value), self._numbers(result[1], log_prob.shape, "a slope for each row second")


class OwnFeatureMap(OwnFunction):
    arguments = ("X", "y")

    def _checked(self, result: Any, X: Array) -> Array:
        width = np.shape(result)[1:2] or (1,)
        return self._numbers(result, (len(X), *width), "a row of features for each context")


#: The explorer's argument that takes each kind.
KINDS: dict[str, type[OwnFunction]] = {
    "logger": OwnLogger,
    "estimator": OwnEstimator,
    "learner": OwnLearner,
    "objective": OwnObjective,
    "feature_map": OwnFeatureMap,
    "deploy": OwnDeploy,
}


def _return_lines(function: Any) -> list[str]:
    try:
        lines, first = inspect.getsourcelines(function)
    except (OSError, TypeError):  # not a plain function, or its source is gone
        return []
    numbered = [(number, line.strip()) for number, line in enumerate(lines, first)]
    returns = [pair for pair in numbered if pair[1].startswith("return")] or numbered[:1]
    return [f"  line {number}: {line}" for number, line in returns]
