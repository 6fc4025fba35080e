"""The look that all figures share, and `still`, which turns a drawing function into a picture.

Figures are made without pyplot and styled only while they are drawn, so a student's own plots
are untouched. They keep a white ground, which reads the same in light and dark themes.
"""

import base64
import functools
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageChops

from course_utils.plots._stacking import stacking

# Okabe and Ito's colour-blind-safe palette, with Paul Tol's wine and indigo.
_BLUE, _ORANGE, _GREEN, _VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
_SKY, _PINK, _WINE, _INDIGO = "#56B4E9", "#CC79A7", "#882255", "#332288"

#: One colour a method. An estimator shares its colour with the learner that minimises it.
COLOURS = {
    "truth": "#000000",
    "supervised": "#000000",
    "logger": "#777777",
    "muted": "#C4C4C4",
    "average": _PINK,
    "model": _ORANGE,
    "ips": _VERMILION,
    "erm": _VERMILION,
    "clipped": _SKY,
    "crm": _BLUE,
    "poem": _BLUE,
    "snips": _GREEN,
    "banditnet": _GREEN,
    "doubly_robust": _WINE,
    "bound": _INDIGO,
    "own": "#AA4499",  # the user's own method
}

#: One colour an action (Paul Tol's muted scheme). The first three differ in lightness too.
ACTION_COLOURS = ("#44AA99", "#DDB844", "#332288", "#CC6677", "#88CCEE", "#117733", "#AA4499")

#: Width and height in inches: with its controls, an explorer this size fits a 1280 x 720 screen.
SIZE = (9.6, 3.7)
#: The width for a single panel, which a phone cannot cut up and stack.
NARROW = 6.4

_SCREEN_DPI = 96
_STYLE: dict[Any, Any] = {
    "figure.dpi": 120,
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titley": 1.0,  # searching for a clear height costs as much as drawing the axis
    "axes.labelsize": 13,
    "figure.titlesize": 14,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
    "legend.fontsize": 12,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "legend.handlelength": 1.4,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 2.4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "axes.prop_cycle": cycler(color=[_BLUE, _VERMILION, _GREEN, _ORANGE, _PINK, _SKY, _WINE]),
}
_DEFAULTS: dict[Any, Any] = {
    key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")
}
_LOCK = threading.RLock()  # JupyterLab may run a slider's callback while a cell is drawing


@contextmanager
def styled() -> Iterator[None]:
    """Apply the course's style inside a `with` block, whatever style the student has set."""
    with _LOCK, mpl.rc_context():
        dict.update(mpl.rcParams, _DEFAULTS)  # valid already, and checking them again is slow
        mpl.rcParams.update(_STYLE)
        yield


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """Make an empty figure that pyplot does not know of. Call this inside `styled()`."""
    figure = Figure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


class Still:
    """A finished figure with its description. A notebook shows it as one compact PNG."""

    def __init__(self, figure: Figure, alt: str) -> None:
        self.figure, self.alt = figure, alt
        with styled():
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            self._stack = stacking(figure)
        self.png = _compact_png(np.asarray(canvas.buffer_rgba()))

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        data = {"image/png": base64.b64encode(self.png).decode(), "text/plain": repr(self)}
        width = round(self.figure.get_figwidth() * _SCREEN_DPI)
        return data, {"image/png": {"alt": self.alt, "width": width, "stack": self._stack}}


def _compact_png(pixels: np.ndarray) -> bytes:
    """Encode with 256 colours, which is a third of the size, unless that would show."""
    image = Image.fromarray(pixels).convert("RGB")
    if image.getcolors(maxcolors=8000) is not None:  # more means a photograph
        reduced = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        error = np.asarray(ImageChops.difference(image, reduced.convert("RGB")))
        if (error > 3).mean() < 0.02:  # more means bands in a smooth map, or a tinted fill
            image = reduced
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return buffer.getvalue()


_P = ParamSpec("_P")


def still(
    alt: str, size: tuple[float, float] = SIZE
) -> Callable[[Callable[Concatenate[Figure, _P], None]], Callable[_P, Still]]:
    """Turn `draw(figure, ...)` into a function of the other arguments that returns a `Still`.

    `alt` says in a sentence or two what the picture shows, for a reader who cannot see it.
    """

    def decorate(draw: Callable[Concatenate[Figure, _P], None]) -> Callable[_P, Still]:
        @functools.wraps(draw)
        def picture(*args: _P.args, **kwargs: _P.kwargs) -> Still:
            with styled():
                figure = new_figure(size)
                draw(figure, *args, **kwargs)
                return Still(figure, alt)

        return picture

    return decorate
