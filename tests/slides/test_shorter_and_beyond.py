"""`blbf slides --minutes`, and the deck for lessons 10 to 12."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_tools import rebuild, slides
from course_tools.cli import main
from course_tools.slides import export, present
from course_tools.slides.shorten import shortened
from course_utils.explorers._catalogue import all_explorers

ROOT = Path(__file__).parents[2]
LECTURE, BEYOND = (rebuild.read(ROOT / path) for path in (slides.DECK, slides.BEYOND))
CLASSES = [(shortened(LECTURE, minutes), minutes) for minutes in (50, 60, 75)] + [(BEYOND, 50)]


def text(slide):
    return "\n".join(cell.source for cell in slide.cells)


@pytest.mark.parametrize(("deck", "minutes"), CLASSES, ids=["50", "60", "75", "beyond"])
def test_a_class_is_whole_and_fills_its_time(deck, minutes):
    outline = export.split(deck)
    assert minutes - 2 <= sum(slide.minutes for slide in outline) <= minutes
    assert all(slide.notes.strip() for slide in outline)
    asked = {i: re.findall(r"\*\*([A-D])\*\*", s.notes) for i, s in enumerate(outline)}
    answered = {i - 1: re.findall(r"> \*\*([A-D])\.\*\*", text(s)) for i, s in enumerate(outline)}
    votes = {i: letters for i, letters in asked.items() if letters}
    assert len(votes) >= 3 and votes == {i: letters for i, letters in answered.items() if letters}

    explorers = {explorer.name: explorer for explorer in all_explorers()}
    buttons = []
    for slide in outline:
        for name, arguments in re.findall(r"^(explore_\w+)\((.*)", text(slide), re.MULTILINE):
            presets = () if "controls=" in arguments else explorers[name].presets
            named = re.findall(r"\*([A-Z][^*.]*)\*", slide.notes.replace("**", ""))
            assert set(named) <= {*presets, "New log", "Reset"}, slide.title
            buttons += named
    assert buttons


def test_the_shortest_class_keeps_every_method_and_the_last_slide():
    whole, short = export.split(LECTURE), export.split(shortened(LECTURE, 50))
    methods = [
        slide for slide in whole if re.search(r"\\arg\\min|\\leq|DeepNet|POEM:", text(slide))
    ]
    assert len(methods) >= 6 and all(slide in short for slide in methods)
    assert short[-1] == whole[-1]


@pytest.fixture
def deck(tmp_path):
    cells = [
        (new_markdown_cell("# Kept"), "slide"),
        (new_markdown_cell("**2 min.** One."), "notes"),
        (new_markdown_cell("## Extra", metadata={"tags": ["needs-10-min"]}), "slide"),
        (new_code_cell("from helper import WORD"), "skip"),
        (new_markdown_cell("**5 min.** Two."), "notes"),
        (new_markdown_cell("## Last"), "slide"),
        (new_code_cell("print(WORD)"), ""),
        (new_markdown_cell("**1 min.** Three."), "notes"),
    ]
    for cell, kind in cells:
        cell.metadata.slideshow = {"slide_type": kind}
    (tmp_path / "helper.py").write_text("WORD = 'near' + 'by'")
    nbformat.write(new_notebook(cells=[cell for cell, _ in cells]), tmp_path / "deck.ipynb")
    return tmp_path / "deck.ipynb"


@pytest.mark.slow
def test_a_shorter_export_is_timed_afresh_and_leaves_the_deck_alone(deck, tmp_path):
    before = deck.read_bytes()
    assert main(["slides", str(deck), "--minutes", "5", "--export", str(tmp_path / "out")]) == 0
    page, notes = ((tmp_path / "out" / f"{n}.html").read_text("utf-8") for n in ("slides", "notes"))
    assert "nearby" in page and "Extra</h2>" not in page
    assert "2 slides, 3 minutes" in notes and "<td>2:00</td>" in notes
    assert list(tmp_path.glob("*.ipynb")) == [deck] and deck.read_bytes() == before


def test_the_shorter_deck_is_the_one_presented(deck, monkeypatch):
    shown = []
    monkeypatch.setattr(present, "serve", lambda root, path, _: shown.append(rebuild.read(path)))
    for minutes in "5", "10":
        assert main(["slides", str(deck), "--minutes", minutes]) == 0
    assert main(["slides", "beyond"]) == 0
    assert [len(export.split(each)) for each in shown] == [2, 3, len(export.split(BEYOND))]


def test_too_short_a_class_is_refused_with_the_remedy(deck, capsys):
    assert main(["slides", str(deck), "--minutes", "2"]) == 2
    assert "takes 3 minutes" in (said := capsys.readouterr().err) and "needs-3-min" in said


@pytest.mark.slow
def test_the_second_deck_runs(tmp_path, no_data):
    assert main(["slides", "beyond", "--export", str(tmp_path), "--frames", "few"]) == 0
    assert (tmp_path / "slides.html").read_text("utf-8").count('<div class="blbf-frames"') == 4
