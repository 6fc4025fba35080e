"""Every explorer, found automatically, at each preset and at both ends of each control.

These call the computation and the plot directly, since a widget's callback would hide an error.
"""

import io
import sys
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.contour import ContourSet
from matplotlib.lines import AxLine
from matplotlib.text import Text
from PIL import Image

from course_utils.explorers._catalogue import all_explorers
from course_utils.plots._live import LiveFigure
from course_utils.plots.style import new_figure, styled

pytestmark = pytest.mark.filterwarnings("error")
EXPLORERS = all_explorers()
every = pytest.mark.parametrize("explorer", EXPLORERS, ids=lambda e: e.name)
every_but_slow_if_it_trains = pytest.mark.parametrize(
    "explorer",
    [pytest.param(e, id=e.name, marks=[pytest.mark.slow] * e.trains) for e in EXPLORERS],
)


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=np.int16)


@cache
def opened(explorer):
    """A figure laid out for the default settings, as a student first meets it, and its picture."""
    live = LiveFigure(explorer.plot, explorer.size)
    return live, live.draw(explorer.data())


def shown_texts(figure):
    hidden = set()  # a tick outside the view has a label, but it is not drawn
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not (axes.axison and axes.get_visible() and axis.get_visible()):
                hidden.update(axis.findobj(Text))
            low, high = sorted(axis.get_view_interval())
            for tick in [*axis.get_major_ticks(), *axis.get_minor_ticks()]:
                if not low <= tick.get_loc() <= high:
                    hidden.update([tick.label1, tick.label2])
    return [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() and t not in hidden]


def draw_and_check(explorer, **settings):
    live, _ = opened(explorer)
    png = live.draw(explorer.data(**settings))
    frame = live.figure.bbox.padded(2)
    with styled():
        for text in shown_texts(live.figure):
            where = f"{text.get_text()!r} at {settings}"
            assert "nan" not in text.get_text().lower().replace(",", " ").split(), where
            assert text.get_fontsize() >= 11, f"too small to read from afar: {where}"
            box = text.get_window_extent()
            inside = frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1)
            assert inside or text.get_clip_on() and text.get_clip_box(), f"cut off: {where}"
    return png


def ends(control):
    values = control.values
    return values if control.kind == "choice" else values[:: len(values) - 1]


def pairs_of_ends(explorer):
    """A few settings, among which each end of each control meets each end of every other."""
    choices = [[(control.name, end) for end in ends(control)] for control in explorer.controls]
    corners = {row: set(combinations(row, min(2, len(row)))) for row in product(*choices)}
    unmet = set().union(*corners.values())
    while unmet:
        row = max(corners, key=lambda row: len(corners[row] & unmet))
        unmet -= corners[row]
        yield dict(row)


def on_screen(artist):
    """The points of a line, a patch or a collection, in pixels."""
    if isinstance(artist, PathCollection):
        return artist.get_offset_transform().transform(np.ma.filled(artist.get_offsets(), np.nan))
    if hasattr(artist, "get_xydata"):
        return artist.get_transform().transform(artist.get_xydata())
    paths = artist.get_paths() if hasattr(artist, "get_paths") else [artist.get_path()]
    points = np.concatenate([np.empty((0, 2)), *(path.vertices for path in paths)])
    return artist.get_transform().transform(points)


def outside(figure):
    """Each artist that has a point beyond the limits of its axes, and words that say where."""
    for panel, axes in enumerate(figure.axes):
        axes.get_xlim()  # settles limits that follow the data
        low, high = axes.bbox.padded(0.5).get_points()
        for artist in [*axes.lines, *axes.collections, *axes.patches]:
            guide = (
                isinstance(artist, AxLine | QuadMesh | ContourSet) or artist.get_gid() == "guide"
            )
            if guide or not (axes.get_visible() and artist.get_visible()):
                continue
            points = on_screen(artist)
            points = points[~np.isnan(points).any(axis=1)]
            beyond = points[((points < low) | (points > high)).any(axis=1)]
            if len(beyond):
                x, y = axes.transData.inverted().transform(beyond[0])
                yield artist, f"panel {panel}: {artist} reaches ({x:.3g}, {y:.3g})"


@every
def test_it_is_declared_in_full(explorer):
    homes = [m for name, m in sys.modules.items() if name.startswith("course_utils.explorers.")]
    assert any(getattr(m, explorer.name, None) is explorer for m in homes), "As code would mislead"
    assert [e.name for e in EXPLORERS].count(explorer.name) == 1
    assert 2 <= len(explorer.presets) <= 3
    assert len(explorer.alt) > 40
    assert len(explorer.controls) <= 8 and explorer.size[1] <= 4, "too tall for 1280 x 720"


@every_but_slow_if_it_trains
def test_each_preset_draws_its_own_picture_and_leaves_no_trace(explorer):
    live, first = opened(explorer)
    pictures = [draw_and_check(explorer, **explorer.settings(name)) for name in explorer.presets]
    assert len(set(pictures)) == len(pictures)

    with styled():
        live.figure.canvas.draw()  # plain Matplotlib, with nothing kept from earlier frames
    in_full = np.asarray(live.figure.canvas.buffer_rgba())[..., :3]
    assert np.abs(pixels(pictures[-1]) - in_full).max() <= 8

    artists = [len(axes.get_children()) for axes in live.figure.axes]
    assert np.abs(pixels(live.draw(explorer.data())) - pixels(first)).max() <= 8
    assert not live._displaced, "every move would lay the figure out again"
    live.draw(explorer.data(list(explorer.presets)[-1]))
    assert [len(axes.get_children()) for axes in live.figure.axes] == artists


@every_but_slow_if_it_trains
def test_both_ends_of_each_control_draw_and_differ(explorer):
    def ends_differ(control, start):
        states = [{**start, control.name: end} for end in ends(control)]
        return len({draw_and_check(explorer, **state) for state in states}) > 1

    # A control may do nothing at the defaults, as a clip does when no weight is large.
    starts = [{}, *(explorer.settings(name) for name in explorer.presets)]
    for control in explorer.controls:
        assert any(ends_differ(control, start) for start in starts), f"{control.name} does nothing"
    if "seed" in explorer.settings():
        next_seed = explorer.settings()["seed"] + 1
        assert draw_and_check(explorer, seed=next_seed) != opened(explorer)[1]


@every_but_slow_if_it_trains
def test_the_data_stays_inside_the_axes(explorer):
    """Mend a failure with limits that follow the data, or by marking a value as off the chart.

    A line or a shading that is meant to run off the edge says so with `gid="guide"`.
    """
    states = [*map(explorer.settings, [None, *explorer.presets]), *pairs_of_ends(explorer)]
    if "seed" in explorer.settings():
        first, count = explorer.settings()["seed"], 2 if explorer.trains else 5
        states = [
            state | {"seed": first + (i + k) % 5}
            for i, state in enumerate(states)
            for k in range(count)
        ]
    faults = {}
    with styled():
        figure = new_figure(explorer.size)
        plot = explorer.plot(figure)
        for state in states:
            plot.update(explorer.data(**state))
            for artist, where in outside(figure):
                faults.setdefault(artist, f"{where} with {state}")
    assert not faults, "\n".join(faults.values())


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes, y: axes.plot([0.2, 0.4, 0.6], [0.5, np.nan, y]),
        lambda axes, y: axes.scatter([0.5], [y]),
        lambda axes, y: axes.bar([0.5], [y], 0.2),
        lambda axes, y: axes.errorbar([0.5], [0.5], y - 0.5),
        lambda axes, y: axes.fill_between([0.2, 0.4], 0.5, y),
        lambda axes, y: axes.axhline(y),
    ],
)
def test_each_kind_of_mark_is_noticed_outside_the_axes(draw):
    for y in (0.9, 1.1):
        axes = new_figure().subplots()
        axes.set(xlim=(0, 1), ylim=(0, 1))
        draw(axes, y)
        assert any(outside(axes.figure)) == (y > 1)
