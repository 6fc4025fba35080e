"""The check of the exercise on a penalty for the mean weight."""

import numpy as np

from ._judges import Array, Function, exercise, same_objective


def tethered(
    log_prob: Array, losses: Array, propensities: Array, lambda1: float = 5
) -> tuple[float, Array]:
    rho = np.exp(log_prob) / propensities
    gap = rho.mean() - 1
    return np.mean(losses * rho) + lambda1 * gap**2, (losses + 2 * lambda1 * gap) * rho / len(rho)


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


exercise(
    tethered,
    same_objective(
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
    ),
)
