"""What the docs show keeps working: every Python example on every page runs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from course_utils.estimators import snips
from course_utils.worlds.plane import Plane

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    path.name: re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL)
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
CHECKED_FURTHER = "api.md", "your-own-log.md", "banditnet-study.md"
GARMENTS = np.array(["boots", "coat", "hat"])


def visits(seed, n=1500):
    """The young want a hat and the old a coat. The logger favours boots, more so in Bern."""
    rng = np.random.default_rng(seed)
    age, city = rng.uniform(20, 80, n), rng.choice(["Bern", "Chur"], n)
    proba = softmax(np.outer(0.3 + (city == "Bern"), [1, 0, 0]), axis=1)
    actions = (proba.cumsum(axis=1)[:, :-1] < rng.random((n, 1))).sum(axis=1)
    frame = pd.DataFrame({"age": age, "city": city, "action": GARMENTS[actions]})
    return frame.assign(click=actions == 1 + (age < 50), propensity=proba[np.arange(n), actions])


@pytest.fixture
def run(tmp_path, monkeypatch, no_data):
    """`run(page, **names)` runs a page's examples in an empty folder, and gives their variables."""
    monkeypatch.chdir(tmp_path)

    def run(page, **names):
        exec("\n".join(EXAMPLES[page]), names)
        return names

    return run


@pytest.mark.parametrize("page", [p for p in EXAMPLES if EXAMPLES[p] and p not in CHECKED_FURTHER])
def test_a_pages_examples_run(page, run):
    assert run(page).keys() > {"__builtins__"}


def test_the_packages_examples_beat_the_logger(run):
    names = run("api.md")
    held_out = names["held_out"]
    for learned in ("poem", "policy", "robust"):
        assert snips(held_out, names[learned]).interval[1] < held_out.losses.mean()
    for learned in ("linear", "network"):
        assert Plane().risk(names[learned]) < Plane().risk(Plane().logger) - 0.1
    assert names["world"].risk(names["learned"]) < names["world"].best_risk() + 0.05


@pytest.mark.slow
def test_a_network_of_your_own_is_trained_and_saved(run):
    pytest.importorskip("torch")
    pictures = np.random.default_rng(0).integers(256, size=(40, 3, 8, 8), dtype=np.uint8)
    feedback = {"losses": np.arange(40) % 3 > 0, "propensities": np.full(40, 0.1)}
    names = run("banditnet-study.md", pictures=pictures, actions=np.arange(40) % 10, **feedback)
    assert len(names["net"].search_) == 2 and list(Path("checkpoints").glob("*.pt"))


def test_your_own_log_leads_to_a_verdict_and_to_decisions(run):
    visits(0).to_csv("my_log.csv", index=False)
    visits(1).iloc[:, ::-1].to_csv("february.csv", index=False)
    visits(2).drop(columns="propensity").to_csv("no_propensities.csv", index=False)
    names = run("your-own-log.md", rows=visits(3, 2), mask=[True, True, False])
    assert names["compare_with_logger"](names["february"], names["policy"]).verdict == "better"
    rows = [{"age": 25, "city": "Bern"}, {"age": 75, "city": "Chur"}]
    assert list(names["policy"].decide(rows)) == ["hat", "coat"]
    assert abs(names["estimated"].propensities - visits(2).propensity).mean() < 0.04
