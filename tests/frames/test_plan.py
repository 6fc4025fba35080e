"""Which frames are drawn: every combination of a page's controls, with what its text asks for."""

from dataclasses import replace
from math import prod

import pytest
from lesson_code import NOTEBOOKS, whole_course
from panels import DECKS, on_the_page, panels_of

from course_tools.frames.plan import plan
from course_utils.explorers._catalogue import all_explorers
from course_utils.explorers.model_the_bias import explore_erm

LOGGER = {"temperature", "floor", "preference", "n_examples"}
LAMBDAS = {"variance_penalty", "capacity_penalty", "l2_penalty"}
DOCTORS = ["sensible", "misguided", "uniform"]


def varied(frames):
    """The settings that change, once it is clear that they do so in every combination."""
    counts = {name: len({frame[name] for frame in frames}) for name in frames[0]}
    assert len({tuple(frame.items()) for frame in frames}) == len(frames) == prod(counts.values())
    return {name for name, count in counts.items() if count > 1} - {"seed"}


@pytest.mark.parametrize("explorer", all_explorers(), ids=lambda explorer: explorer.name)
def test_a_full_panel_has_a_control_of_the_loggers_and_a_lambda(explorer):
    opening = explorer.settings()
    frames = plan(explorer, opening)
    assert frames[0] == opening and len(frames) <= 120
    for kind in LOGGER, LAMBDAS:
        assert bool(kind & varied(frames)) == bool(kind & opening.keys())
    offered = {control.name: control.values for control in explorer.controls}
    assert all(set(stops) <= set(offered[name]) for name, stops in explorer.frames.items())
    assert len(plan(explorer, opening, few=True)) == 2


@pytest.mark.parametrize("name", [*NOTEBOOKS, *DECKS])
def test_a_question_keeps_all_its_controls_and_nothing_else_moves(name):
    for panel in panels_of(name).values():
        frames = plan(panel._explorer, panel.settings, panel._shown)
        assert frames[0] == panel.settings and varied(frames)
        assert panel._shown is None or varied(frames) == set(panel._shown)


def test_an_explorer_that_lists_no_stops_gets_its_first_controls():
    frames = plan(replace(explore_erm, frames={}), explore_erm.settings())
    assert varied(frames) == {"temperature", "floor", "preference", "n"}


def test_a_list_of_grids_is_refused():
    with pytest.raises(ValueError, match="one dict of stops"):
        replace(explore_erm, frames=[{"n": (200, 1000)}])


@pytest.mark.parametrize(
    ("name", "snippet", "asked"),
    [
        ("00", "explore_averages()", dict(n=[25, 100], logs=3)),
        ("01", "(temperature=0.3)", dict(temperature=[0, 1], presets=["No overlap"])),
        ("02", "(degree=3)", dict(temperature=[0], floor=[0])),
        ("03", "Huge log", dict(translation=[0, 1])),
        ("04", "Huge log", dict(clip=[1, 2, 3, 5, 10], bound=["lecture", "logarithmic"])),
        ("05", "Timid", dict(variance_penalty=[0, 2, 5], preference=DOCTORS)),
        ("06", '"misguided"', dict(preference=DOCTORS, n=[100, 10_000])),
        ("07", "Weak logger", dict(presets=["Good logger, short log"])),
        ("08", "(n_examples=20)", dict(temperature=[1, 5])),
        ("09", "explore_digits()", dict(n=[100, 300, 1000, 3000])),
        ("10", "Restrained", dict(presets=["No penalty", "More rows, bolder"], logs=3)),
        ("11", "Too much cure", dict(clip=[2, 20], smoothing=[0.3, 0.01], degree=[0, 3])),
        ("deck", "explore_ips", dict(n=[50_000])),
        ("deck", "explore_model", dict(preference=DOCTORS, degree=[1, 3])),
        ("deck", "translation=0", dict(translation=[0, 1])),
        ("deck", 'erm(controls=["n"', dict(n=[1000, 50_000], clip=[2, 10], logs=4)),
        ("deck", "explore_bound", dict(n=[50_000], clip=[10], logs=4)),
        ("deck", "explore_crm", dict(variance_penalty=[0, 5, 50], preference=DOCTORS, logs=6)),
        ("deck", "explore_poem", dict(variance_penalty=[2, 20], l2_penalty=[1e-5, 1])),
        ("deck", "explore_labels", dict(noise=[0, 0.25], variance_penalty=[2, 10])),
        ("deck", "explore_translation", dict(translation=[0, 2])),
        ("deck", "explore_digits", dict(temperature=[0.1], n=[3000, 10_000])),
        ("beyond", "deployment", dict(presets=["Restrained", "More rows, bolder"], logs=3)),
        ("beyond", "explore_errors", dict(n=[500, 5000], clip=[2, 20])),
        ("beyond", "explore_bound", dict(bound=["lecture", "logarithmic"], n=[1000, 5000])),
        ("beyond", "explore_loop", dict(deploy_floor=[0, 0.33], preference=DOCTORS[:2])),
    ],
)
def test_a_page_can_do_what_a_full_panels_text_or_a_slides_notes_ask(name, snippet, asked):
    on_the_page(name, snippet, **asked)


@whole_course
def test_the_frames_fit_the_site_and_the_deck():
    def count(names):
        panels = [panel for name in names for panel in panels_of(name).values()]
        return sum(len(plan(each._explorer, each.settings, each._shown)) for each in panels)

    # A frame takes about 25 kB, and a third more inside the deck's file.
    assert count(NOTEBOOKS) * 0.025 < 55 and count(["deck"]) * 0.034 < 25
