import re
from pathlib import Path

from course_utils.estimators import snips
from course_utils.worlds.plane import Plane


def test_the_examples_run_and_beat_the_logger():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    held_out = names["held_out"]
    for learned in ("poem", "policy", "robust"):
        assert snips(held_out, names[learned]).interval[1] < held_out.losses.mean()
    for learned in ("linear", "network"):
        assert Plane().risk(names[learned]) < Plane().risk(Plane().logger) - 0.1
    assert names["world"].risk(names["learned"]) < names["world"].best_risk() + 0.05
