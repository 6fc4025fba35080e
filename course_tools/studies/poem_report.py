"""From the POEM study's cells to means over runs, and from those to printed tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

# Expected Hamming loss as published by Swaminathan and Joachims (ICML 2015); the supervised model
# is their CRF. Norm-POEM is from their NIPS 2015 paper, as quoted by later work.
_PUBLISHED = {
    #              Scene  Yeast  TMC    LYRL
    "logger": (1.543, 5.547, 3.445, 1.463),
    "ips": (1.193, 4.635, 2.808, 0.921),
    "poem": (1.168, 4.480, 2.197, 0.918),
    "poem_sgd": (1.143, 4.517, 2.522, 0.996),
    "norm_poem": (1.045, 3.876, 2.072, 0.799),
    "supervised": (0.659, 2.822, 1.189, 0.222),
}
PUBLISHED = {
    dataset: {method: row[i] for method, row in _PUBLISHED.items()}
    for i, dataset in enumerate(["scene", "yeast", "tmc", "reuters"])
}


def summarise(cells: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Map each measure to {method: its mean over the runs}, its standard error, a paired test."""
    frame = pd.DataFrame(cells).sort_values("seed", kind="stable")
    runs = dict(list(frame.groupby("method", sort=False)))

    def each(statistic: Any, column: str) -> dict[str, Any]:
        return {method: _rounded(statistic(rows[column])) for method, rows in runs.items()}

    summary: dict[str, Any] = {}
    for loss in ("expected_loss", "greedy_loss"):
        summary |= {loss: each(np.mean, loss), f"{loss}_se": each(pd.Series.sem, loss)}
    summary |= {column: each(np.mean, column) for column in ("mean_weight", "seconds")}
    if "ips" in runs:
        baseline = runs["ips"]["expected_loss"].to_numpy()
        summary["p_value_against_ips"] = each(lambda x: _p_value(x, baseline), "expected_loss")
    if "label_rates" in frame:
        summary["label_rates"] = {
            method: np.mean(list(rows["label_rates"]), axis=0).round(4).tolist()
            for method, rows in runs.items()
        }
    return summary


def each_run(cells: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each method's greedy losses in the order of the seeds, to compare methods log by log."""
    losses = pd.DataFrame(cells).pivot(index="seed", columns="method", values="greedy_loss")
    return {"greedy_losses": losses.round(4).to_dict("list")}


def changes(cells: Sequence[dict[str, Any]], twins: Mapping[str, str]) -> dict[str, Any]:
    """Each method's expected loss less its twin's on the same log: the mean, and its error."""
    losses = pd.DataFrame(cells).pivot(index="seed", columns="method", values="expected_loss")
    gaps = {method: losses[method] - losses[twin] for method, twin in twins.items()}
    return {
        "change": {method: _rounded(gap.mean()) for method, gap in gaps.items()},
        "change_se": {method: _rounded(gap.sem()) for method, gap in gaps.items()},
    }


def table(summary: dict[str, Any], published: dict[str, float]) -> str:
    """The summary as text, a row a method."""
    columns = {
        "published": (published, ".3f"),
        "expected": (summary["expected_loss"], ".3f"),
        "s.e.": (summary["expected_loss_se"], ".3f"),
        "greedy": (summary["greedy_loss"], ".3f"),
        "mean weight": (summary["mean_weight"], ".2f"),
        "CPU seconds": (summary["seconds"], ".1f"),
        "against λ1 = 0": (summary.get("change", {}), "+.3f"),
        "its s.e.": (summary.get("change_se", {}), ".3f"),
        "p (< ips)": (summary.get("p_value_against_ips", {}), ".4f"),
    }
    methods = list(summary["expected_loss"])
    text = {
        name: ["-" if values.get(m) is None else format(values[m], spec) for m in methods]
        for name, (values, spec) in columns.items()
        if values
    }
    return pd.DataFrame(text, index=methods).to_string()


def _p_value(losses: Any, baseline: Any) -> float:
    """A one-sided paired t-test that `losses` are lower. It needs runs whose differences vary."""
    if np.ptp(losses - baseline) < 1e-12:
        return np.nan
    return float(ttest_rel(losses, baseline, alternative="less").pvalue)


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else float(f"{value:.5g}")
