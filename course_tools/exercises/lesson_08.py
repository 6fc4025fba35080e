"""The checks of lesson 08's exercises."""

import numpy as np

from ._judges import JUDGES, Array, Function, demand, numbers_from, same_objective


def _fool_snips(name: str, function: Function) -> None:
    for losses in np.array([1, 1, 0, 1, 0.0]), np.array([0.3, 0.9, 0.6, 0.2, 0.8]):
        pi = numbers_from(name, function, (5,), losses.copy())
        tried = f" Tried on the losses {losses.tolist()}."
        demand(pi.any(), "With no weight on any row, SNIPS is 0 / 0." + tried)
        demand(
            (losses[pi > 0] == losses.min()).all(),
            "Any share on a row with a higher loss lifts SNIPS above the least loss." + tried,
        )
        demand(np.count_nonzero(pi) == 1, "SNIPS is fooled, but one row is enough." + tried)


JUDGES["fool_snips"] = _fool_snips


def _value(penalty: Function) -> Function:
    def value(log_prob: Array, losses: Array, p: Array, lambda1: float) -> float:
        rho = np.exp(log_prob) / p
        return np.mean(losses * rho) + penalty(rho, lambda1)

    return value


def _slopes(penalty: Function, divide: bool = True) -> Function:
    def slopes(log_prob: Array, losses: Array, p: Array, lambda1: float) -> Array:
        rho = np.exp(log_prob) / p
        return (losses * rho + lambda1 * penalty(rho, rho.mean() - 1)) / (len(p) if divide else 1)

    return slopes


JUDGES["tethered"] = same_objective(
    _value(lambda rho, k: k * (rho.mean() - 1) ** 2),
    {
        "That charges each weight for not being 1. Charge only their mean.": _value(
            lambda rho, k: k * np.mean((rho - 1) ** 2)
        ),
        "Square the gap, or a missing weight is rewarded.": _value(
            lambda rho, k: k * (rho.mean() - 1)
        ),
        "Multiply the penalty by lambda1.": _value(lambda rho, k: (rho.mean() - 1) ** 2),
    },
    _slopes(lambda rho, gap: 2 * gap * rho),
    {
        "Those are the slopes of IPS alone. Add the penalty's.": _slopes(lambda rho, gap: 0),
        "The square brings down a factor of 2.": _slopes(lambda rho, gap: gap * rho),
        "The slope of ρ with respect to log π is ρ itself, and the penalty's lacks it.": (
            _slopes(lambda rho, gap: 2 * gap)
        ),
        "The mean weight is a mean too, so divide the penalty's slopes by n.": _slopes(
            lambda rho, gap: 2 * gap * rho * len(rho)
        ),
        "Both parts are means, so divide the slopes by n.": _slopes(
            lambda rho, gap: 2 * gap * rho, divide=False
        ),
    },
    more=[3.0],
)
