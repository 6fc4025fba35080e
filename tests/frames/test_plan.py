"""Which frames are drawn: enough to answer every question that a lesson asks of an explorer."""

import re
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from course_tools.frames.plan import plan
from course_tools.rebuild import read
from course_tools.site.explorers import explorers_of
from course_utils.explorers._catalogue import all_explorers

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("[0-9][0-9]_*.ipynb"))
LOGGER = {"temperature", "floor", "preference", "n_examples"}
LAMBDAS = {"variance_penalty", "capacity_penalty", "l2_penalty"}
HUGE, MISGUIDED, UNIFORM = {"n": 50_000}, {"preference": "misguided"}, {"preference": "uniform"}


def over(**stops):
    """Changes to the opening settings: every combination. `log` counts presses of New log."""
    return [dict(zip(stops, values, strict=True)) for values in product(*stops.values())]


# For each explorer's cell, and each question above it: what its folded answer has the reader try.
NEEDS = {
    "explore_averages()": [over(n=[25, 100, 400, 6400])],
    "explore_outcomes()": [[UNIFORM, MISGUIDED, {"temperature": 0, "floor": 0}]],
    "explore_ips()": [[HUGE], [UNIFORM], [{"temperature": 0, "floor": 0} | HUGE]],
    "explore_ips(estimator=by_recoveries)": [[{"temperature": 0, "floor": 0} | HUGE]],
    "explore_ips(logger=dice_doctor)": [over(floor=[0, 0.01, 0.1])],
    "explore_model()": [
        [HUGE],
        [{"temperature": 0.3}, MISGUIDED],
        over(degree=[3, 7], n=[200, 50_000]),
    ],
    "explore_model(learner=reweighted, n=50_000)": [[MISGUIDED, {"n": 200}]],
    "explore_erm()": [
        over(translation=[0, 1], n=[200, 1000]),
        over(log=range(11)),
        over(translation=[0, 1], n=[50_000]),
    ],
    "explore_erm(estimator=drop_heavy)": [over(clip=[2, 5])],
    "explore_bound()": [
        over(log=range(11)),
        [{"n_policies": 3}, {"eta": 0.5}, {"clip": 10}],
        over(n=[50_000], clip=[100, 20, 10, 5, 2, 1]),
        [{"bound": "logarithmic"}],
    ],
    'explore_bound("Huge log, clipped", bound="Bernstein", estimator=hoeffding)': [[{}]],
    "explore_crm()": [
        over(variance_penalty=[0, 2, 50], n=[200, 500, 1000]),
        over(capacity_penalty=[1, 10]),
        over(preference=["uniform"], variance_penalty=[2, 20, 50]),
    ],
    "explore_crm(learner=shortlist if ready(steadiest) else None)": [over(variance_penalty=[1, 5])],
    "explore_crm(logger=careful_doctor)": [[{}]],
    "explore_poem()": [
        over(variance_penalty=[0, 2], log=range(10)),
        over(variance_penalty=[20], n=[50, 100, 300]),
        over(l2_penalty=[0.1, 1]),
        [c | k for c in (MISGUIDED, {"temperature": 0.5}) for k in over(variance_penalty=[0, 2])],
    ],
    "explore_poem_steps()": [over(step=[0, 1, 10, 60], variance_penalty=[0, 2])],
    "explore_poem(objective=copy_recoveries)": [[{"n": 10_000}]],
    "explore_features()": [over(features=["radius²", "degree 6"], n=[200, 1000])],
    "explore_features(feature_map=bump_features)": [[{"shape": "wedges"}]],
    "explore_labels()": [
        [{"n_examples": 5, "n": 20_000}],
        [{"n_examples": 300, "n": 300}],
        over(temperature=[0.1, 0.5, 1, 5]),
        over(l2_penalty=[0, 1e-5, 0.1]) + over(variance_penalty=[0, 5, 50]),
    ],
    "explore_banditnet_steps()": [over(step=[0, 1, 4, 15, 60], translation=[0, 0.6, 2])],
    "explore_banditnet()": [
        over(translation=[0, 0.6, 1, 2]),
        over(estimator=["SNIPS"], translation=[0, 2], variance_penalty=[0, 5]),
        over(translation=[0], l2_penalty=[0.01, 0.1]),
        over(translation=[0], temperature=[0.5], log=range(3))
        + over(translation=[0], preference=["uniform"], n=[100, 1000]),
    ],
    'explore_banditnet("Dodge the log", objective=tethered)': [over(variance_penalty=[0, 5])],
    "explore_stored_runs()": [
        over(translation=[0, 0.7, 0.9, 1.1]),
        over(translation=[0, 1.1], dataset=["CIFAR-10", "digits"]),
        [{}],
    ],
    "explore_digits()": [
        over(translation=[0, 0.3, 0.5, 1.2, 1.5, 2]),
        [{"n_examples": 10}],
        over(n=[100, 300, 10_000]),
        over(variance_penalty=[2, 50]) + over(l2_penalty=[0.1]),
    ],
    "explore_deployment()": [
        [{}],
        over(clip=[10], variance_penalty=[1], l2_penalty=[1e-3], log=range(5)),
        [{"l2_penalty": 1}],
    ],
    "explore_errors()": [[{}], [{"n": 5000}], [UNIFORM]],
    "explore_errors(estimator=padded)": [over(smoothing=[0.003, 0.01, 0.3])],
    "explore_loop()": [
        over(deploy_floor=[0, 0.05]),
        [{"deploy_floor": 0.33}],
        over(deploy_floor=[0], variance_penalty=[0, 2]),
        over(deploy_floor=[0, 0.05], preference=["sensible"]),
    ],
    "explore_loop(deploy=fading)": [[{}, {"rounds": 16}]],
}


@pytest.mark.slow
@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_every_question_can_be_answered_on_the_page(path):
    lesson = read(path)
    for cell, panel, _ in explorers_of(lesson):
        call, opening = cell.source.splitlines()[-1], panel.settings
        asked = re.findall(
            r"^\d\. ", lesson.cells[lesson.cells.index(cell) - 1].source, re.MULTILINE
        )
        assert len(NEEDS[call]) == max(1, len(asked)), f"say what each question needs: {call}"
        assert bool(panel._explorer._own_names) == bool(re.search(r"\w=[a-z]", call))
        frames = plan(panel._explorer, opening)
        for changes in sum(NEEDS[call], []):
            wanted = opening | changes
            if "log" in wanted:
                wanted["seed"] += wanted.pop("log")
            assert wanted in frames, (call, changes)


@cache
def frames_of(explorer):
    return plan(explorer, explorer.settings())


@pytest.mark.parametrize("explorer", all_explorers(), ids=lambda explorer: explorer.name)
def test_the_key_controls_combine_freely_on_three_logs(explorer):
    key, opening, frames = explorer.frames[0], explorer.settings(), frames_of(explorer)
    for kind in LOGGER, LAMBDAS:
        assert bool(kind & key.keys()) == bool(kind & opening.keys())
    assert all(opening[name] in stops and len(stops) > 1 for name, stops in key.items())
    seeds = over(seed=range(opening["seed"], opening["seed"] + 3)) if "seed" in opening else [{}]
    for changes, seed in product(over(**key), seeds):
        assert opening | changes | seed in frames
    assert frames[0] == opening and all(
        explorer.settings(name) in frames for name in explorer.presets
    )
    assert len(plan(explorer, opening, few=True)) <= 6
