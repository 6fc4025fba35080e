"""Which frames are drawn: every combination of the controls that matter most."""

from functools import cache
from itertools import product

import pytest

from course_tools.frames.plan import plan
from course_utils.explorers._catalogue import all_explorers
from course_utils.explorers.model_the_bias import explore_erm

LOGGER = {"temperature", "floor", "preference", "n_examples"}
LAMBDAS = {"variance_penalty", "capacity_penalty", "l2_penalty"}


def over(**stops):
    """Every combination."""
    return [dict(zip(stops, values, strict=True)) for values in product(*stops.values())]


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


def test_a_questions_controls_combine_freely_and_nothing_else_moves():
    opening = explore_erm.settings(n=200)
    frames = plan(explore_erm, opening, ["translation", "clip"])
    seen = {name: {frame[name] for frame in frames} for name in opening}
    assert {name for name in seen if len(seen[name]) > 1} == {"translation", "clip", "seed"}
    assert frames[0] == opening and len(frames) == len(over(**seen))
