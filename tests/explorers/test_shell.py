"""The shell that all explorers share, driven through its widgets as a browser would."""

import gc
import io
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import ipywidgets as widgets
import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.artist import Artist
from panels import find, parts, picture
from PIL import Image

import course_utils
from course_utils.explorers import _code, controls
from course_utils.explorers._catalogue import all_explorers
from course_utils.explorers._panel import _PLAYING
from course_utils.explorers.shell import Explorer
from course_utils.explorers.stored_runs import explorer_for
from course_utils.plots.style import still


class Bar:
    def __init__(self, figure):
        self.axes = figure.subplots()
        self.axes.set(ylim=(0, 60), xticks=[], yticks=[])
        (self.bar,) = self.axes.bar([0], [0])

    def update(self, height):
        self.bar.set_height(height)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def toy(calls):
    def compute(n, clip, preference, flip, seed):
        calls.append((n, clip, preference, flip, seed))
        if preference == "misguided":
            raise ZeroDivisionError("no <overlap>")
        if preference == "uniform":
            warnings.warn("few rows", stacklevel=1)
        return n + 3 * seed

    return Explorer(
        name="toy",
        compute=compute,
        plot=Bar,
        controls=[
            controls.log_size(10, values=np.array([10, 20, 40])),
            controls.clip(),
            controls.preference(),
            controls.choice("flip", "flip", (False, True)),
        ],
        presets={"Start": {}, "Other": {"n": 30, "clip": 5.0, "flip": True}},
        alt="A bar.",
        size=(1.5, 1),
    )


def message(panel):
    return panel.widget.children[-1].value


def test_a_preset_moves_every_control_and_draws_once(toy, calls):
    panel = toy()
    find(panel, "Other").click()
    assert calls == [(10, None, "sensible", False, 0), (30, 5.0, "sensible", True, 0)]
    assert [find(panel, label).label for label in ("log size n", "weight clip M")] == ["30", "5"]
    assert find(panel, "flip").index == 1


def test_a_slider_keeps_the_seed_and_reset_returns_to_the_call(toy, calls):
    panel = toy(n=20)
    first = picture(panel)
    find(panel, "New log").click()
    find(panel, "log size n").label = "40"
    assert calls[-1] == (40, None, "sensible", False, 1)
    assert picture(panel) != first
    find(panel, "Reset").click()
    assert picture(panel) == first
    assert find(panel, "log size n").label == "20"


def test_the_printed_code_brings_back_the_picture(toy):
    panel = toy("Other", n=np.int64(25))
    find(panel, "As code").click()
    find(panel, "New log").click()
    find(panel, "weight clip M").label = "off"
    assert panel.code == 'toy(n=25, clip=None, preference="sensible", flip=True, seed=1)'
    assert panel.script == panel.code and "seed=1" in panel.widget.children[-3].value
    assert picture(eval(panel.code, {"toy": toy})) == picture(panel)


@pytest.mark.parametrize("explorer", all_explorers(), ids=lambda explorer: explorer.name)
def test_every_explorers_code_carries_its_import(explorer):
    names = {}
    exec(_code.import_line(explorer.name, explorer.compute), names)
    assert names[explorer.name] is explorer


def test_the_code_for_a_run_of_ones_own_needs_nothing_else(tmp_path):
    stored = next(Path(course_utils.__file__).parent.rglob("banditnet-digits.json"))
    panel = explorer_for(shutil.copy(stored, tmp_path / "Jo's run.json"))(error="expected")
    import_line, call = panel.script.splitlines()
    names = {}
    exec(import_line, names)
    assert picture(eval(call, names)) == picture(panel)


def test_the_code_keeps_quotes_and_infinity():
    settings = {"preference": "the doctor's", "clip": float("inf"), "layers": (8, 8)}
    assert eval(_code.call("dict", settings, {})) == settings


def test_two_showings_share_nothing(toy):
    one, other = toy(), toy()
    before = picture(other)
    find(one, "Other").click()
    assert picture(other) == before != picture(one)
    assert other.settings == toy.settings()


@pytest.mark.filterwarnings("always:few rows")
def test_errors_and_warnings_are_shown_and_then_cleared(toy):
    panel = toy()
    menu = find(panel, "logger preference")
    menu.label = "misguided"
    assert "ZeroDivisionError: no &lt;overlap&gt;" in message(panel)
    assert set(panel.widget._dom_classes) == {"blbf-explorer", "blbf-failed"}
    menu.label = "uniform"
    assert "few rows" in message(panel) and "ZeroDivisionError" not in message(panel)
    menu.label = "sensible"
    assert message(panel) == ""
    assert set(panel.widget._dom_classes) == {"blbf-explorer"}
    with pytest.raises(ZeroDivisionError):
        toy(preference="misguided")


def test_it_is_busy_while_it_computes(toy):
    seen, panels = [], []

    def compute(**settings):
        seen.extend("blbf-busy" in panel.widget._dom_classes for panel in panels)
        return 1

    panels.append(replace(toy, compute=compute, trains=True)())
    slider = find(panels[0], "log size n")
    slider.label = "20"
    assert seen == [True]
    assert not slider.continuous_update


def test_it_shows_a_widget_and_a_still_together(toy):
    data, metadata = toy()._repr_mimebundle_()
    assert set(data) == {"application/vnd.jupyter.widget-view+json", "image/png", "text/plain"}
    assert data["text/plain"] == "<Explorer toy: A bar.>"
    assert metadata["image/png"]["alt"] == "A bar."


@pytest.mark.parametrize(
    ("preset", "changes", "complaint"),
    [
        ("other", {}, "no preset 'other'.*Other"),
        (None, {"size": 10}, "no setting 'size'.*'n'"),
        (None, {"n": 41}, "n must be a whole number from 10 to 40"),
        (None, {"n": 15.5}, "whole number"),
        (None, {"n": "20"}, "whole number"),
        (None, {"n": np.array([10, 20])}, "whole number"),
        (None, {"clip": float("nan")}, "clip must be a number from 1.0 to 100.0"),
        (None, {"preference": "wise"}, "one of.*sensible"),
        (None, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_refused_with_the_remedy(toy, preset, changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        toy(preset, **changes)


def test_a_whole_float_is_as_good_as_an_integer(toy):
    assert toy(n=2e1).code == toy(n=20).code


def test_moves_leave_no_widgets_or_artists_behind(toy):
    def alive():
        gc.collect()
        return sum(issubclass(type(o), Artist | widgets.Widget) for o in gc.get_objects())

    slider = find(toy(), "log size n")
    slider.index = 1
    before = alive()
    for move in range(30):
        slider.index = move % 3
    assert alive() <= before


def test_a_still_is_opaque_and_neither_takes_nor_leaves_a_style():
    @still("A line.", size=(2, 1))
    def line(figure, height):
        figure.subplots().plot([0, height])

    plain = line(1)
    with mpl.rc_context({"figure.facecolor": "black", "font.size": 5, "axes.grid": True}):
        assert line(1).png == plain.png
        assert (mpl.rcParams["font.size"], mpl.rcParams["axes.grid"]) == (5, True)
    assert Image.open(io.BytesIO(plain.png)).convert("RGBA").getpixel((0, 0)) == (255,) * 4


def test_an_explorer_does_not_load_pyplot():
    code = (
        "import sys; from course_utils.explorers.start_here import explore_averages as e;"
        "e()._repr_mimebundle_(); print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_only_the_controls_asked_for_are_shown_and_no_button_moves_another(toy):
    panel = toy(controls=["clip", "n"], flip=True)
    labels = [part.description for part in parts(panel.widget) if getattr(part, "description", "")]
    assert labels == ["weight clip M", "log size n", "New log", "Reset", "As code"]
    find(panel, "log size n").index = 2
    assert panel.settings == toy.settings(n=40, flip=True)
    assert panel.code.endswith('controls=["clip", "n"])')
    assert picture(eval(panel.code)) == picture(panel) == picture(toy(n=40, flip=True))


@pytest.mark.parametrize("wrong", [["size"], "n"])
def test_a_control_that_does_not_exist_is_refused_with_those_that_do(toy, wrong):
    with pytest.raises(ValueError, match="a list of names from .'n', 'clip'"):
        toy(controls=wrong)


def test_reset_stops_the_player(toy):
    panel = replace(toy, controls=[replace(toy.controls[0], plays=True), *toy.controls[1:]])()
    (player,) = [part for part in parts(panel.widget) if isinstance(part, widgets.Play)]
    player.set_trait(_PLAYING, True)
    find(panel, "Reset").click()
    assert not getattr(player, _PLAYING)
