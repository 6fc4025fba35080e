"""The examples in docs/your-own-log.md run, and do what the page says."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from prose import says
from scipy.special import softmax

from course_utils.formats._kinds import _MAX_CODES

GARMENTS = np.array(["boots", "coat", "hat"])


def visits(seed, n=1500):
    """The young want a hat and the old a coat. The logger favours boots, more so in Bern."""
    rng = np.random.default_rng(seed)
    age, city = rng.uniform(20, 80, n), rng.choice(["Bern", "Chur"], n)
    proba = softmax(np.outer(0.3 + (city == "Bern"), [1, 0, 0]), axis=1)
    actions = (proba.cumsum(axis=1)[:, :-1] < rng.random((n, 1))).sum(axis=1)
    frame = pd.DataFrame({"age": age, "city": city, "action": GARMENTS[actions]})
    return frame.assign(click=actions == 1 + (age < 50), propensity=proba[np.arange(n), actions])


def test_the_examples(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/your-own-log.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    visits(0).to_csv("my_log.csv", index=False)
    visits(1).iloc[:, ::-1].to_csv("february.csv", index=False)
    visits(2).drop(columns="propensity").to_csv("no_propensities.csv", index=False)
    names = {"rows": visits(3, 2), "mask": [True, True, False]}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["compare_with_logger"](names["february"], names["policy"]).verdict == "better"
    rows = [{"age": 25, "city": "Bern"}, {"age": 75, "city": "Chur"}]
    assert list(names["policy"].decide(rows)) == ["hat", "coat"]
    assert abs(names["estimated"].propensities - visits(2).propensity).mean() < 0.04
    says("docs/your-own-log.md", "with up to {} values", _MAX_CODES)
