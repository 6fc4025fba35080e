"""How to cut a wide figure into pieces and stack them, so that a phone can show it legibly."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox

WIDEST = 768  # pixels of a figure: on a phone 375 wide, its 12-point lettering is 10 pixels high
_NARROWEST, _MARGIN = 600, 8
Row = list[Bbox]


def stacking(figure: Figure) -> str:
    """For a figure that has been drawn: the stack's "WIDTH HEIGHT", and then for each piece
    ",LEFT TOP WIDTH HEIGHT NEW_LEFT NEW_TOP". A figure that is narrow already gives ""."""
    if figure.bbox.width <= WIDEST:
        return ""
    parts: list[Figure | SubFigure] = [*figure.subfigs] or [figure]
    panels = [list(_panels(part.axes)) for part in parts]
    width = max(_NARROWEST, *(_width(row) for rows in panels for row in rows))
    pieces, top = [], 0.0

    def place(rows: list[Row], level: bool = False) -> None:
        nonlocal top
        for row in rows:
            left, ceiling = _MARGIN + (width - _width(row)) // 2, max(box.y1 for box in row)
            for box in row:
                drop = _MARGIN + ceiling - box.y1 if level else 0
                pieces.append([box.x0, figure.bbox.height - box.y1, *box.size, left, top + drop])
                left += box.width
            top += max(box.height for box in row) + 2 * _MARGIN * level

    for part, rows in zip(parts, panels, strict=True):
        place(_wrap([word for title in part.texts for word in _words(title)], width))
        place(rows, level=True)  # a repeated axis must stay level with its panel
        place(_wrap([key for legend in part.legends for key in _keys(legend)], width))
    size = [width + 2 * _MARGIN, top + _MARGIN]
    return ",".join(" ".join(f"{x:.0f}" for x in numbers) for numbers in [size, *pieces])


def _panels(every: list[Axes]) -> Iterator[Row]:
    """As many columns of panels to a row as fit. A row repeats the y axis that it shares."""
    columns: dict[int, list[Axes]] = {}
    for axes in every:
        spec = axes.get_subplotspec()  # a colour bar has none, and stays with the last panel
        columns.setdefault(spec.colspan.start if spec else max(columns), []).append(axes)
    row: Row = []
    for column in columns.values():
        box = _whole(Bbox.union([box for axes in column if (box := axes.get_tightbbox())]), 2)
        if row and _width(longer := [*row[:-1], Bbox.union([row[-1], box])]) <= WIDEST:
            row = longer
            continue
        shared = row and column[0].get_shared_y_axes().joined(column[0], every[0])
        if row:
            yield row
        axis = every[0].yaxis.get_tightbbox() if shared else None
        row = [_whole(axis, 1), box] if axis else [box]
    yield row


def _words(title: Text) -> Row:
    box, text, font = title.get_window_extent(), title.get_text(), title.get_fontproperties()
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    starts = [Text(text=text[:end], fontproperties=font, figure=title.figure) for end in ends]
    edges = [box.x0 - 4, *(round(box.x0 + each.get_window_extent().width + 4) for each in starts)]
    return [_whole(Bbox([[a, box.y0 - 3], [b, box.y1 + 3]])) for a, b in pairwise(edges)]


def _keys(legend: Legend) -> Iterator[Bbox]:
    for label in filter(Text.get_visible, legend.get_texts()):
        box, em = label.get_window_extent(), legend.prop.get_size() * label.figure.dpi / 72
        left = box.x0 - (legend.handlelength + legend.handletextpad + 0.4) * em
        bottom = round(box.y0 + box.height / 2 - 0.65 * em)
        yield _whole(Bbox([[left, bottom], [box.x1 + 0.4 * em, bottom + round(1.3 * em)]]))


def _wrap(boxes: Row, width: float) -> list[Row]:
    rows: list[Row] = []
    for box in boxes:
        if not rows or _width([*rows[-1], box]) > width:
            rows.append([])
        rows[-1].append(box)
    return rows


def _whole(box: Bbox, pad: int = 0) -> Bbox:
    """Out to whole pixels, and `pad` more for the soft edges of letters."""
    return Bbox([(np.floor(box.min) - pad).clip(0), np.ceil(box.max) + pad])


def _width(row: Row) -> float:
    return sum(box.width for box in row)
