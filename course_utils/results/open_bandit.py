"""What "A real log" finds in the Open Bandit sample, stored for computers that lack the sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course_utils.comparison import Comparison
from course_utils.estimators import Estimate
from course_utils.health import Health
from course_utils.log import BanditLog
from course_utils.results import load_result

__all__ = ["Findings", "load_findings", "propensity_histogram"]


@dataclass(frozen=True, eq=False)
class Findings:
    """Summaries only: no row of the dataset is among them."""

    health: Health  # of the Thompson sampling log
    histogram: tuple[np.ndarray, np.ndarray]  # of its propensities
    measured: Estimate  # the random policy's risk, from its own log
    by_ips: Estimate  # the same, from the Thompson sampling log
    by_snips: Estimate
    decision: Comparison  # POEM with safeguards: trained on the first half, judged on the second


def propensity_histogram(log: BanditLog) -> tuple[np.ndarray, np.ndarray]:
    """The counts and the edges of 30 bins that are equally wide on a log scale."""
    p = log.propensities
    return np.histogram(p, np.geomspace(min(p.min() / 1.2, 0.01), 1, 31))


def load_findings(name: str = "open_bandit_sample") -> Findings:
    """Read what `blbf reproduce obd` saved: the course's copy, or a .json file of your own."""
    result = load_result(name)
    health, decision = _tuples(result["health"]), _tuples(result["decision"])
    for field in ("mean_weights", "mean_weight_intervals"):
        health[field] = np.array(health[field])
    for field in ("ips", "snips", "doubly_robust"):
        decision[field] = Estimate(**_tuples(decision[field]))
    counts, edges = map(np.array, result["histogram"])
    measured, by_ips, by_snips = (
        Estimate(**_tuples(result[field])) for field in ("measured", "by_ips", "by_snips")
    )
    return Findings(
        Health(**health), (counts, edges), measured, by_ips, by_snips, Comparison(**decision)
    )


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has only lists."""
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
