"""The quick redraw, and the only code that leans on Matplotlib's private parts.

Most of Matplotlib's time goes on lettering: ticks, labels, titles and legends. They seldom change
when a slider moves, so each is kept as a transparent picture and pasted in until it does. That
takes swapping each artist's `draw`, resetting `stale` and reading private attributes, which a newer
Matplotlib need not allow. `works` finds out. If it does not, explorers fall back to a slower, plain
redraw, and `tests/explorers/test_redraw.py` fails.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from PIL import Image


class Painter:
    """Draws one figure again and again."""

    def __init__(self) -> None:
        self._sprites: dict[Artist, _Sprite] = {}
        self._scratch: RendererAgg | None = None

    def paint(self, canvas: FigureCanvasAgg) -> bool:
        """Draw the canvas, and return whether an axis's lettering ran over its edge."""
        figure = canvas.figure
        self._scratch = self._scratch or RendererAgg(*canvas.get_width_height(), figure.dpi)
        self._sprites = {a: self._sprites.get(a) or _Sprite(a) for a in _lettering(figure)}
        try:
            for artist, sprite in self._sprites.items():
                vars(artist)["draw"] = partial(sprite.draw, self._scratch)
            canvas.draw()
        finally:
            for artist in self._sprites:
                vars(artist).pop("draw", None)
        return any(sprite.cut_off for sprite in self._sprites.values())


@cache
def works() -> bool:
    """Whether, with this Matplotlib, a small edited figure comes out as a plain redraw has it."""
    canvas, painter = FigureCanvasAgg(Figure(figsize=(2, 1.5))), Painter()
    axes = canvas.figure.subplots()
    axes.set(title="before", xticks=[], yticks=[0.5])
    (label,) = axes.legend(axes.plot([0, 1]), ["before"], loc="upper left").get_texts()
    painter.paint(canvas)
    axes.set(title="after", ylim=(0, 2))
    label.set_text("after")
    painter.paint(canvas)
    quick = np.asarray(canvas.buffer_rgba()).astype(int)
    canvas.draw()
    return bool(np.abs(quick - np.asarray(canvas.buffer_rgba())).max() <= 8)  # blending rounds


def _lettering(figure: Figure) -> Iterator[Artist]:
    for parent in [figure, *(axes for axes in figure.axes if axes.name == "rectilinear")]:
        for artist in parent.get_children():
            if isinstance(artist, Legend):
                if getattr(artist, "_loc", 0) != 0:  # 0 is "best", which dodges the moving data
                    yield artist
            elif isinstance(artist, Axis) or (type(artist) is Text and artist.get_text()):
                yield artist


class _Sprite:
    """One artist's pixels, good until it is edited or its surroundings move it."""

    def __init__(self, artist: Artist) -> None:
        self._artist = artist
        self._parts: list[Artist] = []
        self._place: list[Any] | None = None
        self._patch: tuple[int, int, np.ndarray] | None = None
        self.cut_off = False

    def draw(self, scratch: RendererAgg, renderer: RendererAgg) -> None:
        place = _place(self._artist)
        if place != self._place or any(part.stale for part in self._parts):
            scratch.clear()
            type(self._artist).draw(self._artist, scratch)
            self._place, self._patch = place, _crop(np.asarray(scratch.buffer_rgba()))
            self.cut_off = isinstance(self._artist, Axis) and _cut_off(self._artist, scratch)
            # An axis or a text goes stale even when given what it had; `_place` knows better.
            self._parts = self._artist.findobj(include_self=isinstance(self._artist, Legend))
            if isinstance(self._artist, Text) and (box := self._artist.get_bbox_patch()):
                self._parts.append(box)
            for part in self._parts:
                part.stale = False
        if self._patch is not None:
            renderer.draw_image(renderer.new_gc(), *self._patch)


def _place(artist: Any) -> list[Any]:
    """What decides an artist's look, apart from edits to its parts."""
    place = [artist.get_visible(), artist.axes and artist.axes.bbox.bounds]
    if isinstance(artist, Legend):
        return [*place, artist.get_bbox_to_anchor().bounds]
    if isinstance(artist, Text):
        plain = {k: v for k, v in vars(artist).items() if isinstance(v, str | int | float | list)}
        place += [plain | {"_stale": False}, hash(artist.get_fontproperties())]
        place += [to_rgba(artist.get_color()), artist.get_bbox_patch()]
        return [*place, *artist.get_transform().transform(artist.get_unitless_position())]
    major, minor = artist.get_majorticklocs(), artist.get_minorticklocs()
    to_screen = getattr(artist.axes, f"get_{artist.axis_name}axis_transform")("tick1")
    return [
        *place,
        [artist.get_scale(), *artist.get_view_interval(), *to_screen.transform((1, 1))],
        [*major, *artist.get_major_formatter().format_ticks(major)],
        [*minor, *artist.get_minor_formatter().format_ticks(minor)],
    ]


def _cut_off(axis: Axis, drawn: RendererAgg) -> bool:
    """Whether an axis's lettering runs over the picture's edge, or its label lies beyond it."""
    ink = np.asarray(drawn.buffer_rgba())[..., 3]
    beyond = axis.get_label_text() and min(axis.label.get_window_extent(drawn).min) < 0
    return bool(ink[:, [0, -1]].any() or ink[[0, -1]].any() or (beyond and ink.any()))


def _crop(pixels: np.ndarray) -> tuple[int, int, np.ndarray] | None:
    """The inked part of a transparent picture: its left, its bottom and its rows, bottom up."""
    box = Image.fromarray(pixels).getbbox()
    if box is None:
        return None
    left, top, right, bottom = box
    return left, len(pixels) - bottom, pixels[top:bottom, left:right][::-1].copy()
