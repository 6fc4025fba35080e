"""A figure that is built and laid out once, and then redrawn quickly."""

import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from course_utils.plots import _sprites
from course_utils.plots.style import Still, new_figure, styled

_Data = TypeVar("_Data", contravariant=True)


class Plot(Protocol[_Data]):
    """Artists in a figure that can be moved to show new data."""

    def update(self, data: _Data, /) -> None: ...


class LiveFigure(Generic[_Data]):
    """Turns one set of data after another into PNGs."""

    def __init__(self, plot: Callable[[Figure], Plot[_Data]], size: tuple[float, float]) -> None:
        with styled():
            self.figure = new_figure(size)
            self._canvas = FigureCanvasAgg(self.figure)
            self._plot = plot(self.figure)
        self._painter: _sprites.Painter | None = _sprites.Painter()
        self._engine = self.figure.get_layout_engine()
        self._laid_out = False
        self._displaced: dict[Axes, Bbox] = {}

    def draw(self, data: _Data) -> bytes:
        """Show `data`, and return the picture as a PNG."""
        with styled():
            while self._displaced:
                axes, usual = self._displaced.popitem()
                axes.set_position(usual)
                axes.set_in_layout(True)
            self._plot.update(data)
            if not self._laid_out:  # not each time: it is slow, and makes the axes jump about
                self._lay_out()
            cut_off = self._paint()
            if cut_off:
                # Longer tick labels than at first: make room, for this picture only.
                placed = [axes for axes in self.figure.axes if axes.get_in_layout()]
                self._displaced = {axes: axes.get_position(original=True) for axes in placed}
                self._lay_out()
                self._paint()
            return _quick_png(np.asarray(self._canvas.buffer_rgba()))

    def _lay_out(self) -> None:
        if self._engine is not None:
            self._engine.execute(self.figure)
        self.figure.set_layout_engine("none")
        self._laid_out = True

    def _paint(self) -> bool:
        """Draw quickly if this Matplotlib allows it. Return whether any lettering is cut off."""
        with suppress(Exception):  # a fault in the plot itself comes up again below
            if self._painter and _sprites.works():
                return self._painter.paint(self._canvas)
        cut_off = _paint_plainly(self._canvas)
        self._painter = None
        return cut_off

    def still(self, alt: str) -> Still:
        """The latest picture, drawn in full and encoded to be kept."""
        return Still(self.figure, alt)


def _paint_plainly(canvas: FigureCanvasAgg) -> bool:
    """Draw everything afresh, and return whether an axis's lettering ran over the edge."""
    canvas.draw()
    shown = [axes for axes in canvas.figure.axes if axes.get_visible() and axes.axison]
    boxes = [axis.get_tightbbox() for axes in shown for axis in (axes.xaxis, axes.yaxis)]
    corners = [corner for box in boxes if box is not None for corner in box.get_points()]
    return not all(canvas.figure.bbox.contains(*corner) for corner in corners)


def _quick_png(pixels: np.ndarray) -> bytes:
    """Encode without row filters. Pillow tries each filter on each row, at over twice the cost."""
    height, width, _ = pixels.shape
    rgb = np.frombuffer(Image.fromarray(pixels).tobytes("raw", "RGB"), np.uint8)
    rows = np.pad(rgb.reshape(height, -1), [(0, 0), (1, 0)])  # a leading 0 says "no filter"
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8 bits a channel, RGB
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.data, 1), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
