"""A frame is the explorer's own picture, and is drawn again only when its code changes."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from course_tools.frames import draw as drawing
from course_tools.frames.draw import draw
from course_tools.frames.plan import plan
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.explorers.logged_bandit_feedback import explore_outcomes
from course_utils.explorers.start_here import explore_averages
from course_utils.plots._live import LiveFigure

SETTINGS = [explore_averages.settings(), explore_averages.settings(n=400)]


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), dtype=float)


def test_a_frame_is_the_explorers_picture(no_data):
    frames = draw(explore_averages, SETTINGS)
    stills = [pixels(explore_averages.still(**settings).png) for settings in SETTINGS]
    gaps = [[np.abs(pixels(frame.webp) - still).mean() for still in stills] for frame in frames]
    assert np.diag(gaps).max() < 2 < min(gaps[0][1], gaps[1][0])
    assert frames[1].titles.startswith("100 logs of 400 rows")


def test_frames_are_kept_until_their_own_code_changes(no_data, tmp_path, monkeypatch):
    package = shutil.copytree(drawing._PACKAGE, tmp_path / "course_utils")
    monkeypatch.setattr(drawing, "_PACKAGE", package)
    painted, really = [], LiveFigure.paint
    monkeypatch.setattr(LiveFigure, "paint", lambda *job: painted.append(job) or really(*job))

    def drawn_after_editing(name=None, settings=SETTINGS[:1]):
        if name:
            with (package / name).open("a", encoding="utf-8") as file:
                file.write("# edited\n")
        drawing._other_code.cache_clear()
        painted.clear()
        draw(explore_averages, settings)
        return len(painted[1:])  # the first only lays the figure out

    assert [drawn_after_editing(), drawn_after_editing(settings=SETTINGS)] == [1, 1]
    assert drawn_after_editing("plots/poem.py") == drawn_after_editing("explorers/poem.py") == 0
    for name in "plots/start_here.py", "plots/style.py", "estimators.py":
        assert drawn_after_editing(name) == 1
    drawing._other_code.cache_clear()


def test_the_cache_does_not_grow_without_end(no_data, monkeypatch):
    def kept():
        return [path.stat().st_size for path in no_data.rglob("*.pkl")]

    draw(explore_averages, SETTINGS[:1])
    monkeypatch.setattr(drawing, "_MOST_KEPT", 3 * sum(kept()))
    draw(explore_averages, [explore_averages.settings(seed=seed) for seed in range(6)])
    assert 1 <= len(kept()) <= 3


def test_frames_of_a_lessons_own_code_are_kept_under_its_text(no_data):
    def frame(floor, text):
        panel = explore_outcomes(logger=lambda X: 0 * X + [1 - 2 * floor, floor, floor])
        return draw(panel._explorer, [panel.settings], text)[0].webp

    first = frame(0.1, "one text")
    assert frame(0.3, "one text") == first != frame(0.3, "another text")


@pytest.mark.slow
def test_other_processes_draw_a_long_plan_in_order_and_keep_it(no_data, monkeypatch):
    panel = explore_outcomes(logger=lambda X: 0 * X + [0.5, 0.3, 0.2])
    settings = [{"seed": seed} for seed in range(drawing._BATCH + 2)]
    frames = draw(panel._explorer, settings, "its text")
    assert [frame.settings for frame in frames] == settings
    monkeypatch.setattr(drawing, "LiveFigure", None)
    assert draw(panel._explorer, settings, "its text") == frames


def test_a_users_explorer_is_never_given_the_courses_frames(no_data):
    (ours,) = draw(explore_averages, SETTINGS[:1])
    theirs = replace(explore_averages, compute=lambda n, seed: explore_averages.compute(6400, seed))
    assert draw(theirs, SETTINGS[:1])[0].webp != ours.webp


def test_a_users_logger_gets_frames_for_its_slider_and_a_fault_is_named(no_data):
    def doctor(contexts, temperature=0.2):
        return np.full((len(contexts), 3), 1 / 3 if temperature < 0.25 else 1)

    panel = explore_crm(logger=doctor)
    frames = plan(panel._explorer, panel.settings)
    warm = next(frame for frame in frames if frame["temperature"] == 0.5)
    with pytest.raises(ValueError, match="explore_crm fails at .*'temperature': 0.5.*adding up"):
        draw(panel._explorer, [panel.settings, warm])
