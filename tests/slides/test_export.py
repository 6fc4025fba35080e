"""The deck's outline, and `blbf slides --export` on a small deck."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_tools import _maths, rebuild, slides
from course_tools.cli import main
from course_tools.slides import export

DECK = rebuild.read(Path(__file__).parents[2] / slides.DECK)
SLIDES = export.split(DECK)


def test_the_deck_fills_75_minutes_and_every_slide_has_notes():
    assert sum(slide.minutes for slide in SLIDES) == 75
    assert all(slide.minutes and slide.notes.strip() for slide in SLIDES)


def test_the_deck_only_calls_the_lessons_code_and_stores_no_output():
    shown = [cell for slide in SLIDES for cell in slide.cells if cell.cell_type == "code"]
    assert all(re.fullmatch(r"(explore|plot)_\w+\(.*\)", cell.source) for cell in shown)
    assert not any(cell.get("outputs") for cell in DECK.cells)
    # The usual "-" for a cell that continues a slide would hide it.
    assert "-" not in {cell.metadata.slideshow.slide_type for cell in DECK.cells}


def write_deck(path, *cells):
    for cell, kind in cells:
        cell.metadata.slideshow = {"slide_type": kind}
    nbformat.write(new_notebook(cells=[cell for cell, _ in cells]), path)
    return str(path)


def test_export_writes_self_contained_slides_and_timed_notes(tmp_path, no_data):
    code = "from course_utils.explorers.start_here import explore_averages\nexplore_averages()"
    deck = write_deck(
        tmp_path / "deck.ipynb",
        (new_markdown_cell("# First\n\n$a_1 | b_2$ costs `$5` or `$6`"), "slide"),
        (new_markdown_cell("**1.5 min.** A secret."), "notes"),
        (new_code_cell("print('back' + 'stage')"), "skip"),
        (new_markdown_cell("## Second"), "slide"),
        (new_code_cell(code), ""),
        (new_markdown_cell("**2 min.** More."), "notes"),
    )
    assert main(["slides", deck, "--export", str(tmp_path / "out"), "--frames", "few"]) == 0
    page, notes = (
        (tmp_path / "out" / name).read_text(encoding="utf-8").replace(_maths.script(), "")
        for name in ("slides.html", "notes.html")
    )
    assert page.count("<section") == 2
    assert re.findall('class="blbf-preset" disabled>(.*?)<', page) == ["Small log"]
    assert page.count("data:image/webp") == 2 and 'type="range"' in page
    assert r"\(a_1 | b_2\)" in page and "<code>$5</code>" in page
    assert not re.search(r'secret|backstage|import |(src|href)="(?!data:)', page)
    assert "2 slides, 3.5 minutes" in notes and "<td>1:30</td>" in notes and "A secret." in notes


@pytest.mark.parametrize(
    ("source", "complaint"),
    [(None, "no notebook at"), ("", "has no slides")],
)
def test_a_bad_deck_is_refused_before_it_is_run(tmp_path, capsys, monkeypatch, source, complaint):
    monkeypatch.delattr(rebuild, "execute")
    if source is not None:
        write_deck(tmp_path / "deck.ipynb", *[(new_markdown_cell(source), "slide")] * bool(source))
    assert main(["slides", str(tmp_path / "deck.ipynb"), "--export", str(tmp_path / "out")]) == 2
    assert complaint in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_an_explorer_that_fails_at_one_of_its_stops_is_named(tmp_path, capsys):
    code = (
        "from course_utils.explorers.logged_bandit_feedback import explore_outcomes\n"
        "explore_outcomes(logger=lambda X, floor=0.1: X * [0, 0, 0] + floor / (3 * floor))"
    )
    deck = write_deck(tmp_path / "deck.ipynb", (new_code_cell(code), "slide"))
    assert main(["slides", deck, "--export", str(tmp_path / "out")]) == 2
    assert "explore_outcomes fails at" in capsys.readouterr().err
