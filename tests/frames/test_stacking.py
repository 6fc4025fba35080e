"""On a phone, every stored figure is narrow or stacks, and no mark is lost or cut in two."""

import base64
import io

import nbformat
import numpy as np
import pytest
from lesson_code import NOTEBOOKS
from PIL import Image

from course_utils.plots._stacking import WIDEST
from course_utils.plots.style import still


def pieces_of(stack):
    return [[int(number) for number in part.split()] for part in stack.split(",")]


def assert_readable(png, stack, alt):
    ink = np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("L")) < 200
    if not stack:
        assert ink.shape[1] <= WIDEST, f"Rebuild the notebook that shows this: {alt}"
        return
    (width, height), *pieces = pieces_of(stack)
    assert width < 1.05 * WIDEST, f"Give a single panel the width NARROW: {alt}"
    taken, placed = np.zeros(ink.shape, int), np.zeros((height, width), int)
    for x, y, w, h, left, top in pieces:
        assert min(x, y, left, top) >= 0 and left + w <= width and top + h <= height, alt
        placed[top : top + h, left : left + w] += 1
    for x, y, w, h in {tuple(piece[:4]) for piece in pieces}:
        taken[y : y + h, x : x + w] += 1
    assert placed.max() == 1, alt
    assert (ink & (taken == 0)).sum() < 20, alt  # a legend's star may lose its tip


@pytest.mark.parametrize("path", NOTEBOOKS.values(), ids=lambda path: path.stem)
def test_every_stored_figure(path):
    for cell in nbformat.read(path, as_version=4).cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                about = output.metadata["image/png"]
                assert_readable(output.data["image/png"], about.get("stack"), about["alt"])


@pytest.mark.parametrize("sharey", [False, True])
def test_a_panel_takes_along_the_axis_that_it_shares(sharey):
    @still("Two lines.")
    def two_panels(figure):
        for axes in figure.subplots(1, 2, sharey=sharey):
            axes.plot([0, 1], label="a line")
        figure.suptitle("A title " * 10)
        figure.legend(loc="outside lower center", ncols=2)

    data, metadata = two_panels()._repr_mimebundle_()
    stack = metadata["image/png"]["stack"]
    assert_readable(data["image/png"], stack, "Two lines.")
    tall = [piece for piece in pieces_of(stack)[1:] if piece[3] > 200]
    assert len(tall) == 2 + sharey and tall[-1][5] > tall[0][5] + tall[0][3]
    if sharey:
        (_, y, *_, top), (_, panel_y, *_, panel_top) = tall[1:]
        assert y - top == panel_y - panel_top
