"""A figure that is built and laid out once, and then redrawn quickly."""

import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from course_utils.plots import _sprites
from course_utils.plots.style import new_figure, styled


class Plot(Protocol):
    """Artists in a figure that can be moved to show new data."""

    def update(self, data: Any, /) -> None: ...


class LiveFigure:
    """Turns one set of data after another into PNGs."""

    def __init__(self, plot: Callable[[Figure], Plot], size: tuple[float, float]) -> None:
        with styled():
            self.figure = new_figure(size)
            self._canvas = FigureCanvasAgg(self.figure)
            self._plot = plot(self.figure)
        self._painter: _sprites.Painter | None = _sprites.Painter()
        self._engine = self.figure.get_layout_engine()
        self._laid_out = False
        self._displaced: dict[Axes, Bbox] = {}

    def draw(self, data: Any) -> bytes:
        """Show `data`, and return the picture as a PNG."""
        png = io.BytesIO()
        # The quickest settings that still compress: level 0 gives 18 times the size.
        self.paint(data).save(png, "png", compress_level=1, compress_type=zlib.Z_RLE)
        return png.getvalue()

    def paint(self, data: Any) -> Image.Image:
        """Show `data`, and return the picture."""
        with styled():
            while self._displaced:
                axes, usual = self._displaced.popitem()
                axes.set_position(usual)
                axes.set_in_layout(True)
            self._plot.update(data)
            if not self._laid_out:  # not each time: it is slow, and makes the axes jump about
                self._lay_out()
                if self._render():  # one pass may not be enough, as beside a square panel
                    self._lay_out()
            if self._render():
                # Longer tick labels than at first: make room, for this picture only.
                placed = [axes for axes in self.figure.axes if axes.get_in_layout()]
                self._displaced = {axes: axes.get_position(original=True) for axes in placed}
                self._lay_out()
                self._render()
            return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _lay_out(self) -> None:
        if self._engine is not None:
            self._engine.execute(self.figure)
        self.figure.set_layout_engine("none")
        self._laid_out = True

    def _render(self) -> bool:
        """Draw quickly if this Matplotlib allows it. Return whether any lettering is cut off."""
        with suppress(Exception):  # a fault in the plot itself comes up again below
            if self._painter and _sprites.works():
                return self._painter.paint(self._canvas)
        cut_off = _render_plainly(self._canvas)
        self._painter = None
        return cut_off


def _render_plainly(canvas: FigureCanvasAgg) -> bool:
    """Draw everything afresh, and return whether an axis's lettering ran over the edge."""
    canvas.draw()
    shown = [axes for axes in canvas.figure.axes if axes.get_visible() and axes.axison]
    boxes = [axis.get_tightbbox() for axes in shown for axis in (axes.xaxis, axes.yaxis)]
    corners = [corner for box in boxes if box is not None for corner in box.get_points()]
    return not all(canvas.figure.bbox.contains(*corner) for corner in corners)
