"""The clinic of lessons 01 to 05: a world small enough to draw, whose risks are known.

The context is a patient's severity x, uniform on [0, 1]. The actions are rest (0), a drug (1) and
surgery (2). The loss is 1 if the patient does not recover and 0 otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from numbers import Integral
from types import MethodType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_utils._arrays import logistic
from course_utils._checks import Array
from course_utils.log import BanditLog
from course_utils.worlds._doctor import Doctor
from course_utils.worlds.world import World

ACTIONS = ("rest", "drug", "surgery")

_CUTS = np.arange(1, 20) / 20  # the 19 inner points of a 21-point grid on [0, 1]


class _AnyDoctor:
    """The truth does not depend on the doctor, so `Clinic.risk(π)` means `Clinic().risk(π)`."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, clinic: Any, kind: type) -> Callable[..., Any]:
        return MethodType(self._method, kind() if clinic is None else clinic)


@dataclass(frozen=True)
class Clinic(Doctor, World):
    """The patients, and the doctor π0 who treats them and keeps the log.

    π0(y|x) = (1 - 3·floor)·softmax(score(x, y) / temperature) + floor

    temperature: how much the doctor wavers. At 0, the highest score always wins.
    floor: the least probability of any action, from 0 to 1/3.
    preference: "sensible" treats the severe harder, "misguided" reads the severity scale
        backwards, and "uniform" ignores the patient, as a randomised trial does.
    """

    def logger(self, contexts: ArrayLike) -> NDArray[np.float64]:
        """π0(y|x): one row a patient, one column an action."""
        x = _severity(contexts)
        if self.preference == "misguided":
            x = 1 - x
        return self._waver(np.column_stack([0 * x, x - 0.5, 2 * x - 1.35]))

    @staticmethod
    def expected_losses(contexts: ArrayLike) -> NDArray[np.float64]:
        """P(δ = 1 | x, y): one row a patient, one column an action."""
        x = _severity(contexts)
        rest = 0.05 + 0.90 * logistic(12 * (x - 0.45))
        drug = 0.30 + 0.60 * logistic(20 * (x - 0.75))
        surgery = 0.50 + 0.05 * x
        return np.column_stack([rest, drug, surgery])

    risk = _AnyDoctor(World.risk)
    best_risk = _AnyDoctor(World.best_risk)
    potential_losses = _AnyDoctor(World.potential_losses)

    @_AnyDoctor
    def risks(self, policies: "ThresholdPolicies") -> NDArray[np.float64]:
        """The true risk of every rule in a class."""
        return policies.risks(self)

    def _draw(self, n: int, random_state: int) -> tuple[Array, Array]:
        """Five numbers a patient, so that a longer log begins with the shorter one."""
        if not isinstance(random_state, Integral) or random_state < 0:
            raise ValueError(f"random_state is {random_state!r}: use a whole number, 0 or more.")
        draws = np.random.default_rng(random_state).random((n, 5))
        return draws[:, :1].copy(), draws[:, 1:]

    def _population(self) -> Array:
        return (np.arange(10_000)[:, None] + 0.5) / 10_000  # midpoints, for integrating over x


@dataclass(frozen=True, init=False)
class ThresholdRule:
    """A deterministic policy that changes treatment as severity passes each threshold.

    ThresholdRule(["rest", "surgery"], [0.5]) is rest below 0.5, and surgery from there up.
    """

    treatments: tuple[str, ...]
    thresholds: tuple[float, ...]

    def __init__(self, treatments: Sequence[str], thresholds: Sequence[float] = ()) -> None:
        if not set(treatments) <= set(ACTIONS):
            raise ValueError(f"treatments is {treatments!r}: use a list of names from {ACTIONS}.")
        if len(thresholds) != len(treatments) - 1:
            raise ValueError(
                f"thresholds has {len(thresholds)} entries for {len(treatments)} treatments: "
                "give one threshold between each treatment and the next."
            )
        if not (np.diff([0, *thresholds, 1]) >= 0).all():
            raise ValueError(f"thresholds is {thresholds}: use rising values from 0 to 1.")
        object.__setattr__(self, "treatments", tuple(treatments))
        object.__setattr__(self, "thresholds", tuple(map(float, thresholds)))

    def predict(self, contexts: ArrayLike) -> NDArray[np.int_]:
        """The action for each patient."""
        actions = np.array([ACTIONS.index(name) for name in self.treatments])
        return actions[np.searchsorted(self.thresholds, _severity(contexts), side="right")]

    def predict_proba(self, contexts: ArrayLike) -> NDArray[np.float64]:
        """π(y|x): 1 for the rule's action and 0 for the others."""
        return np.eye(3).take(self.predict(contexts), axis=0)

    def __str__(self) -> str:
        *first, last = self.treatments
        if not first:
            return f"always {last}"
        steps = [f"{name} to {cut:.2f}" for name, cut in zip(first, self.thresholds, strict=True)]
        return f"{', '.join(steps)}, then {last}"


class ThresholdPolicies:
    """The class H of all rules with thresholds at multiples of 0.05 that use no action twice.

    Allowing 0, 1 or 2 thresholds gives nested classes of 3, 117 and 1,143 rules, simplest first.
    `policies[i]` is a ThresholdRule. `sizes[i]` is the size of the smallest class that holds it.
    `table[i, j]` is its action in the j-th of the 20 bands of severity between thresholds.
    """

    def __init__(self, max_thresholds: int = 2) -> None:
        if max_thresholds not in (0, 1, 2):
            raise ValueError(f"max_thresholds is {max_thresholds!r}: use 0, 1 or 2.")
        self.max_thresholds = max_thresholds
        self._rules: list[ThresholdRule] = []
        sizes: list[int] = []
        for k in range(max_thresholds + 1):
            new = [
                ThresholdRule(treatments, cuts)
                for treatments in permutations(ACTIONS, k + 1)
                for cuts in combinations(_CUTS, k)
            ]
            self._rules += new
            sizes += [len(self._rules)] * len(new)
        self.sizes = np.array(sizes)
        centres = (np.arange(20) + 0.5) / 20
        self.table = np.array([rule.predict(centres) for rule in self._rules], dtype=np.int8)
        self.sizes.flags.writeable = self.table.flags.writeable = False
        self._picks = np.eye(3)[self.table].reshape(len(self), 60)  # 1 at each (band, action)

    def actions(self, contexts: ArrayLike) -> NDArray[np.int8]:
        """What every rule does for every patient, with shape (|H|, n)."""
        return self.table.take(_bands(contexts), axis=1)

    def risks(self, world: World) -> NDArray[np.float64]:
        """Every rule's true risk, in any world of one severity and three treatments."""
        by_band = losses_by_band(world)
        return by_band[np.arange(20), self.table].sum(axis=1) / len(world._population())

    def matched_sums(self, log: BanditLog, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each rule, the sum of `values` (n, k) over the rows where it takes the logged action.

        This equals `(self.actions(log.contexts) == log.actions) @ values`. It is far quicker,
        because rows of the same band and action can be added up first.
        """
        if log.n_actions > 3:
            raise ValueError(f"log has {log.n_actions} actions: these rules know only {ACTIONS}.")
        cells = 3 * _bands(log.contexts) + log.actions
        return self._picks @ np.column_stack([np.bincount(cells, v, 60) for v in values.T])

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, index: int) -> ThresholdRule:
        return self._rules[index]

    def __deepcopy__(self, memo: object) -> "ThresholdPolicies":
        return self  # it never changes, so scikit-learn's clone need not copy every rule

    def __repr__(self) -> str:
        return f"ThresholdPolicies(max_thresholds={self.max_thresholds})"


def losses_by_band(world: World) -> Array:
    """(20, 3): each treatment's expected losses, added up over each band's patients."""
    X = world._population()
    return np.transpose([np.bincount(_bands(X), losses, 20) for losses in world._truth(X).T])


def _bands(contexts: ArrayLike) -> NDArray[np.intp]:
    """Each patient's band of severity, from 0 to 19."""
    return np.searchsorted(_CUTS, _severity(contexts), side="right")


def _severity(contexts: ArrayLike) -> NDArray[np.float64]:
    """Severities as a flat array, from one number, a flat array or a single column."""
    x = np.asarray(contexts, dtype=float)
    if x.shape[1:] not in ((), (1,)):
        raise ValueError(f"contexts has shape {x.shape}: give one severity a patient.")
    x = x.ravel()
    outside = np.flatnonzero(~((x >= 0) & (x <= 1)))
    if len(outside):
        row = outside[0]
        raise ValueError(f"contexts is {x[row]} in row {row}: use a severity from 0 to 1.")
    return x
