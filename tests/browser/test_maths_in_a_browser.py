"""The exported deck and the marking page draw their formulas from the file alone."""

import json
import shutil
from pathlib import Path

import pytest
from sandbox import GRADE

from course_tools import rebuild, slides
from course_tools.cli import main
from course_tools.slides import export

from .driver import new_page

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
BROKEN = "[data-mjx-error], mjx-container [fill=red]"


def opened(page, path):
    page.goto(path.as_uri())
    page.evaluate("async () => { await MathJax.startup.promise }")
    assert page.locator(".math > mjx-container").count() == page.locator(".math").count() > 5
    return page


def test_every_formula_of_the_deck_is_drawn(browser, tmp_path):
    deck = [s for d in (slides.DECK, slides.BEYOND) for s in export.split(rebuild.read(ROOT / d))]
    for draw in export._slides_page, export._notes_page:
        (tmp_path / "page.html").write_text(draw(deck), encoding="utf-8")
        with new_page(browser) as page:
            assert opened(page, tmp_path / "page.html").locator(BROKEN).count() == 0


def test_a_students_tex_is_drawn_and_stays_in_its_place(browser, tmp_path):
    if not (release := ROOT / "tests/released/09f138e.zip").exists():
        pytest.skip("a copy for students has no solutions to mark")
    shutil.unpack_archive(release, tmp_path)
    notebook = tmp_path / "class/zoe.ipynb"
    answer = r"$\href{page.html}{x}$ $\def\frac{}$ $\frac{a}{b} < \sum_i x_i$ costs 5"
    text = notebook.read_text(encoding="utf-8").replace("By symmetry.", json.dumps(answer)[1:-1])
    notebook.write_text(text, encoding="utf-8")
    bundle = str(tmp_path / "bundle.zip")
    assert main([*GRADE, str(notebook.parent), "--bundle", bundle]) == 0
    with new_page(browser) as page:
        opened(page, tmp_path / "class-grades/written.html")
        assert page.locator("p", has_text="costs 5").locator("[data-mml-node=mfrac]").count() == 3
        assert (
            page.locator("article a").count() == page.locator("aside").locator(BROKEN).count() == 0
        )
