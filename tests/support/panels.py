"""Reach the widgets inside an explorer's panel."""

import ipywidgets as widgets


def parts(widget):
    return [widget, *(part for child in getattr(widget, "children", ()) for part in parts(child))]


def find(panel, label):
    return next(w for w in parts(panel.widget) if getattr(w, "description", "") == label)


def picture(panel):
    return bytes(next(w for w in parts(panel.widget) if isinstance(w, widgets.Image)).value)
