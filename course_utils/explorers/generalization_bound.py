"""Lesson 04's explorer: a limit that holds for one rule, and a bound that holds for all."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtri

from course_utils.bounds import Bound, bernstein_bound, generalization_bound, logarithmic_bound
from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, OPENING_SEED, RULES, Ward, own_estimates
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import ERM
from course_utils.log import BanditLog
from course_utils.plots.generalization_bound import LimitsPlot
from course_utils.worlds.clinic import ThresholdPolicies

_BOUNDS = {"lecture": generalization_bound, "Bernstein": bernstein_bound}
_CLASSES = {len(rules): rules for rules in (ThresholdPolicies(0), ThresholdPolicies(1), RULES)}


def _logarithmic(
    log: BanditLog, clip: float, n_policies: int, eta: float, winner: int, sizes: list[int]
) -> tuple[np.ndarray, list[Bound]]:
    """Every rule's bound, and the winner's at other sizes of log if its terms stayed alike."""
    u, L = (log.losses - 1) * np.minimum(clip, 1 / log.propensities), np.log(n_policies / eta)
    gamma = np.sqrt(L / len(log))
    # A term of 0 stays 0 when it is smoothed, so the sums over matching rows serve every rule.
    sums = RULES.matched_sums(log, -np.log1p(-gamma * u)[:, None] / gamma)[:n_policies, 0]
    terms, bounds = u * (RULES[winner].predict(log.contexts) == log.actions), []
    for smoothing in np.sqrt(L / np.array(sizes)):  # with this γ, L / (n·γ) is γ itself
        bound = logarithmic_bound(terms, n_policies=n_policies, eta=eta, smoothing=smoothing)
        bounds.append(replace(bound, capacity_term=smoothing))
    return sums / len(log) + gamma + 1, bounds


def _limits(
    ward: Ward,
    n: int,
    eta: float,
    n_policies: int,
    clip: float,
    bound: str,
    seed: int = OPENING_SEED,
    estimator: OwnFunction | None = None,
) -> SimpleNamespace:
    """Two upper limits on every rule's risk, and how the bound's terms would shrink with n."""
    log = ward.sample(n, seed)
    erm = ERM(_CLASSES[n_policies], clip=clip, translation=1).fit(log)
    winner, sizes = erm.best_index_, sorted({50, n, 1_000_000})
    if bound == "logarithmic":
        uniform, at_sizes = _logarithmic(log, clip, n_policies, eta, winner, sizes)
    else:
        formula = partial(_BOUNDS[bound], clip=clip, n_policies=n_policies, eta=eta)
        # The bounds are stated for δ - 1, so take 1 off the estimates and add it back afterwards.
        uniform = formula(erm.estimates_ - 1, erm.variances_, n).value + 1
        at_sizes = [formula(0, erm.variances_[winner], size) for size in sizes]
    return SimpleNamespace(
        n=n,
        risks=ward.risks[:n_policies],
        one_rule=erm.estimates_ + ndtri(1 - eta) * erm.std_errors_,
        uniform=uniform,
        winner=winner,
        sizes=sizes,  # for the two terms, which keep the winner's Var(u) as it is
        variance_terms=np.array([each.variance_term for each in at_sizes]),
        capacity_terms=np.array([each.capacity_term for each in at_sizes]),
        own=own_estimates(estimator, log, n_policies)[:, 0] if estimator else None,
    )


explore_bound = Explorer(
    name="explore_bound",
    compute=_limits,
    make_world=Ward,
    plot=LimitsPlot,
    rival_plot=LimitsPlot,
    controls=[
        *DOCTOR,
        controls.log_size(),
        controls.slider("eta", "failure chance η", (0.001, 0.01, 0.05, 0.1, 0.2, 0.5), 0.05),
        controls.choice("n_policies", "class size |H|", _CLASSES, len(RULES)),
        controls.clip(100.0, values=(1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0)),
        controls.choice("bound", "bound", [*_BOUNDS, "logarithmic"]),
    ],
    presets={
        "True but useless": {},
        "Huge log, clipped": {"n": 50_000, "clip": 10.0},
        "A tight case": {"n": 50_000, "clip": 3.0, "preference": "uniform", "bound": "Bernstein"},
    },
    frames={
        "preference": ("sensible", "uniform"),
        "clip": (1, 2, 3, 5, 10, 100),
        "bound": (*_BOUNDS, "logarithmic"),
        "n": (1000, 5000, 50_000),
    },
    alt="Left: upper limits for every rule against its true risk. One-rule limits lie close to "
    "the truth, and some may fall below it; the bound lies above it. Right: the bound's variance "
    "and capacity terms fall with n along straight lines, the capacity term twice as steeply.",
)
