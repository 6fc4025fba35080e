"""The quick redraw, and the plain one that takes over if Matplotlib no longer allows it."""

import io
from functools import cache

import numpy as np
import pytest
from matplotlib.artist import Artist
from matplotlib.text import Text
from PIL import Image

from course_utils.plots import _sprites
from course_utils.plots._live import LiveFigure
from course_utils.plots.style import styled


class Lettered:
    def __init__(self, figure):
        self.axes = figure.subplots()
        self.axes.plot([0, 1], label="line")
        self.axes.set(title="title", ylabel="y", xticks=[0, 1], yticks=[0, 1])
        self.axes.text(0.2, 0.5, "note")
        self.axes.text(0.2, 0.2, "boxed", bbox={"color": "white"})
        self.axes.legend(loc="upper right")

    def update(self, change):
        change(self.axes)


def assert_drawn_as_in_full(edit):
    live = LiveFigure(Lettered, (2.5, 2))
    before, after = live.draw(lambda axes: None), live.draw(edit)
    with styled():
        live.figure.canvas.draw()
    in_full = np.asarray(live.figure.canvas.buffer_rgba())[..., :3].astype(int)
    assert after != before
    assert np.abs(np.asarray(Image.open(io.BytesIO(after))) - in_full).max() <= 4


def test_the_quick_redraw_still_works_with_this_matplotlib(monkeypatch):
    """If this fails, explorers are right but slow, and `plots/_sprites.py` needs mending."""
    assert _sprites.works()
    live, lettered = LiveFigure(Lettered, (2.5, 2)), []
    live.draw(lambda axes: None)
    monkeypatch.setattr(Text, "draw", lambda text, renderer: lettered.append(text.get_text()))
    live.draw(lambda axes: axes.lines[0].set_ydata([1, 0]))
    live.draw(lambda axes: axes.set_title("title"))  # as it was
    assert not any(lettered)


@pytest.mark.parametrize("change", ["raises at once", "raises later", "hides edits"])
def test_a_matplotlib_that_breaks_it_gets_a_plain_redraw(monkeypatch, change):
    monkeypatch.setattr(_sprites, "works", cache(_sprites.works.__wrapped__))
    if change == "raises later":
        assert _sprites.works()
    if change == "hides edits":
        monkeypatch.setattr(Artist, "stale", property(lambda _: False, lambda *_: None))
    else:
        monkeypatch.setattr(_sprites, "_place", lambda artist: artist.renamed_since)
    assert_drawn_as_in_full(lambda axes: axes.set_title("other"))


def test_a_fault_in_the_plot_is_not_hidden():
    live = LiveFigure(Lettered, (2.5, 2))
    live.draw(lambda axes: None)
    with pytest.raises(ValueError, match="nonsense"):
        live.draw(lambda axes: axes.set_title(r"$\nonsense$"))


@pytest.mark.parametrize(
    "edit",
    [
        lambda axes: axes.set_ylim(-5, 500),
        lambda axes: axes.set_xticks([0, 1], ["a", "b"]),
        lambda axes: axes.set_xscale("symlog"),
        lambda axes: axes.set_ylabel("other"),
        lambda axes: axes.set_title("other"),
        lambda axes: axes.grid(True),
        lambda axes: axes.tick_params(labelcolor="red"),
        lambda axes: axes.texts[0].set_color("red"),
        lambda axes: axes.texts[0].set_fontsize(20),
        lambda axes: axes.texts[0].set_rotation(30),
        lambda axes: axes.texts[0].set_bbox({"color": "red"}),
        lambda axes: axes.texts[1].get_bbox_patch().set_color("red"),
        lambda axes: axes.texts[0].set_visible(False),
        lambda axes: axes.get_legend().get_texts()[0].set_text("other"),
        lambda axes: axes.legend(["new"], loc="lower left"),
        lambda axes: axes.set_position([0.3, 0.3, 0.5, 0.5]),
    ],
)
def test_kept_lettering_follows_every_edit(edit):
    assert_drawn_as_in_full(edit)


@pytest.mark.parametrize("quick", [True, False])
def test_longer_tick_labels_get_room_and_give_it_back(monkeypatch, quick):
    monkeypatch.setattr(_sprites, "works", lambda: quick)

    class Growing:
        def __init__(self, figure):
            self.axes = figure.subplots()
            self.axes.set(ylabel="loss", xticks=[])

        def update(self, label):
            self.axes.set_yticks([0.5], [label])

    live = LiveFigure(Growing, (2.5, 1))
    first = live.draw("1")
    live.draw("100")
    assert live.figure.axes[0].yaxis.label.get_window_extent().x0 >= 0
    assert live.draw("1") == first
