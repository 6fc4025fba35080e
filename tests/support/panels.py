"""Reach the widgets inside an explorer's panel."""

from itertools import product

import ipywidgets as widgets
from lesson_code import NOTEBOOKS, code_cell

from course_tools.frames.plan import plan
from course_tools.rebuild import read
from course_tools.site.explorers import explorers_of


def parts(widget):
    return [widget, *(part for child in getattr(widget, "children", ()) for part in parts(child))]


def find(panel, label):
    return next(w for w in parts(panel.widget) if getattr(w, "description", "") == label)


def picture(panel):
    return bytes(next(w for w in parts(panel.widget) if isinstance(w, widgets.Image)).value)


def on_the_page(lesson, snippet, **stops):
    """The site draws that cell's explorer at every combination of these values."""
    source = code_cell(lesson, snippet)
    panel = next(p for cell, p, _ in explorers_of(read(NOTEBOOKS[lesson])) if cell.source == source)
    frames = plan(panel._explorer, panel.settings, panel._shown)
    for values in product(*stops.values()):
        assert panel.settings | dict(zip(stops, values, strict=True)) in frames, values
