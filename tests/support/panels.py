"""Reach the widgets inside an explorer's panel."""

from functools import cache
from itertools import product
from unittest.mock import patch

import ipywidgets as widgets
from lesson_code import NOTEBOOKS, ROOT

from course_tools.frames.plan import plan
from course_tools.rebuild import read
from course_tools.site.explorers import explorers_of
from course_tools.slides import BEYOND, DECK
from course_utils.explorers import _panel

DECKS = {"deck": ROOT / DECK, "beyond": ROOT / BEYOND}


def parts(widget):
    return [widget, *(part for child in getattr(widget, "children", ()) for part in parts(child))]


def find(panel, label):
    return next(w for w in parts(panel.widget) if getattr(w, "description", "") == label)


def picture(panel):
    return bytes(next(w for w in parts(panel.widget) if isinstance(w, widgets.Image)).value)


@cache
def panels_of(name):
    """Each explorer of a lesson or a deck, by its cell's source. No picture is drawn."""
    notebook = read(DECKS.get(name) or NOTEBOOKS[name])
    for cell in notebook.cells:
        if name in DECKS and cell.source.startswith("explore_"):  # a deck stores no outputs
            cell.outputs = [{"data": {"text/plain": "<Explorer"}}]
    with (
        patch.object(_panel, "LiveFigure"),
        patch.object(_panel.Panel, "_draw", lambda panel: panel._image.set_trait("value", b"-")),
    ):
        return {cell.source: panel for cell, panel, _ in explorers_of(notebook)}


def panel_of(name, snippet):
    (panel,) = [panel for source, panel in panels_of(name).items() if snippet in source]
    return panel


def on_the_page(name, snippet, presets=(), logs=1, **stops):
    """With no kernel, that cell's explorer has these presets, and every combination of the rest."""
    panel = panel_of(name, snippet)
    frames = plan(panel._explorer, panel.settings, panel._shown)
    for values in product(*stops.values()):
        assert panel.settings | dict(zip(stops, values, strict=True)) in frames, values
    assert all(panel._explorer.settings(preset) in frames for preset in presets)
    assert len({frame.get("seed") for frame in frames}) >= logs
