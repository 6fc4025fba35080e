"""The deck at 1280 x 720 with no network: live under `blbf slides`, and exported."""

import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from nbformat import v4, write

from course_tools import rebuild, slides
from course_tools.cli import main
from course_tools.slides.export import _slides_page, split

from .driver import Panel, serve

pytestmark = pytest.mark.slow
DECK = Path(__file__).parents[2] / slides.DECK
SLIDES = split(rebuild.read(DECK))

# Whatever shows under `selector` and leaves the screen, or makes its box scroll.
OVERFLOWING = """(selector) => [...document.querySelectorAll(selector)]
    .filter((part) => part.checkVisibility({ visibilityProperty: true }))
    .filter((part) => !part.closest(".blbf-unseen, mjx-assistive-mml"))
    .filter((part) => {
        const box = part.getBoundingClientRect();
        return box.height && (box.left < 0 || box.top < 0 || box.right > 1280 || box.bottom > 720);
    })
    .map((part) => part.outerHTML.slice(0, 120))"""


def count(slide, kind):
    return sum(cell.metadata.slideshow.slide_type == kind for cell in slide.cells)


def test_the_live_deck_runs_itself_and_a_clicker_steps_through_it(page, tmp_path):
    deck = shutil.copy(DECK, tmp_path)
    on_screen = page.locator(".jp-deck-mod-onscreen")
    counter = page.locator("#blbf-footer span")
    moved = 0
    with serve(tmp_path / "home", "slides", deck) as address:
        page.goto(address)
        assert page.locator("[data-blbf-deck]").get_attribute("data-blbf-deck") == "ready"
        for number, slide in enumerate(SLIDES, start=1):
            assert counter.inner_text() == f"{number} / {len(SLIDES)}"
            on_screen.get_by_role("heading", name=slide.title).wait_for()
            assert on_screen.locator(".cm-editor:visible, mjx-merror").count() == 0
            if any(cell.source.startswith("explore_") for cell in slide.cells):
                panel = Panel(on_screen)
                before = panel.picture()
                panel.move_a_slider()  # it keeps the focus, and must not take the clicker's key
                assert panel.picture() != before
                assert panel.problems() == panel.cut_labels() == []
                assert panel.image.bounding_box()["height"] >= 380
                moved += 1
            hidden = page.locator(".jp-deck-mod-onscreen:not(.jp-deck-mod-visible)")
            assert hidden.count() == count(slide, "fragment"), "an answer shows too early"
            for _ in range(count(slide, "fragment")):
                page.keyboard.press("PageDown")
            assert hidden.count() == 0
            page.wait_for_function(
                "![...document.querySelectorAll('.jp-deck-mod-onscreen .jp-MarkdownOutput')]"
                ".some((text) => text.innerText.includes('$'))"
            )
            assert page.evaluate(OVERFLOWING, ".jp-deck-mod-onscreen *") == [], slide.title
            page.keyboard.press("PageDown")
        assert moved >= 7

        for key in "bbdd.":  # a clicker's blank-screen keys, and JupyterLab's "delete this cell"
            page.keyboard.press(key)
        assert page.locator("#blbf-curtain").is_visible()
        assert page.locator(".jp-Notebook-cell").count() == len(rebuild.read(DECK).cells)
        for key in (".", "Home", "PageDown", "PageUp"):
            page.keyboard.press(key)
        assert counter.inner_text().startswith("1 /")
    assert Path(deck).read_bytes() == DECK.read_bytes()


@pytest.fixture(scope="module")
def small_deck(browser, tmp_path_factory):
    """The address of a live deck with a title and an explorer."""
    folder = tmp_path_factory.mktemp("deck")
    code = "from course_utils.explorers.start_here import explore_averages\nexplore_averages()"
    cells = [v4.new_markdown_cell("# One"), v4.new_code_cell(code)]
    for cell in cells:
        cell.metadata.slideshow = {"slide_type": "slide"}
    write(v4.new_notebook(cells=cells), folder / "own.ipynb")  # names no kernel
    with serve(folder / "home", "slides", folder / "own.ipynb") as address:
        yield address


@pytest.fixture
def on_the_explorer(page, small_deck):
    page.goto(small_deck)
    page.locator("[data-blbf-deck=ready]").wait_for(state="attached")
    page.keyboard.press("PageDown")


def test_the_arrows_go_to_a_slider_after_tab_and_to_the_slides_after_a_drag(page, on_the_explorer):
    panel, counter = Panel(page.locator(".jp-deck-mod-onscreen")), page.locator("#blbf-footer span")
    slider = panel.sliders.first
    page.mouse.click(5, 5)
    tab_to(slider)
    panel.nudge(slider)
    assert counter.inner_text() == "2 / 2"

    with panel.redrawing():
        slider.drag_to(panel.root.locator(".noUi-base"))
    dragged_to = slider.get_attribute("aria-valuenow")
    page.keyboard.press("ArrowLeft")
    assert counter.inner_text() == "1 / 2"
    page.keyboard.press("ArrowRight")
    assert slider.get_attribute("aria-valuenow") == dragged_to


def tab_to(control):
    for _ in range(20):
        control.page.keyboard.press("Tab")
        if control.evaluate("(control) => control === document.activeElement"):
            return
    pytest.fail("Tab does not reach the control")


def test_after_the_kernel_dies_a_reload_resumes_at_the_same_slide(page, on_the_explorer):
    page.evaluate("""() => { jupyterapp.shell.currentWidget.sessionContext.session.kernel
        .requestExecute({ code: "import os; os._exit(1)" }) }""")
    page.get_by_text("The kernel stopped").wait_for()
    page.reload()
    page.locator("[data-blbf-deck=ready]").wait_for(state="attached")
    assert page.locator("#blbf-footer span").inner_text() == "2 / 2"
    panel = Panel(page.locator(".jp-deck-mod-onscreen"))
    before = panel.picture()
    panel.move_a_slider()
    assert panel.picture() != before


def test_an_exported_sum_sign_touches_neither_neighbour(page, tmp_path):
    cell = v4.new_markdown_cell(r"$$\dfrac{1}{n}\sum_{i}\delta_i$$")
    text = _slides_page(split(v4.new_notebook(cells=[cell])))
    (tmp_path / "slides.html").write_text(text, encoding="utf-8")
    page.goto((tmp_path / "slides.html").as_uri())
    page.locator("mjx-container").wait_for()
    parts = page.locator("[data-mml-node=math] > g").all()
    boxes = [part.bounding_box() for part in parts]
    assert len(boxes) == 3
    assert all(b["x"] - a["x"] - a["width"] >= 3 for a, b in pairwise(boxes))


def test_b_blanks_the_exported_deck_until_the_next_key(page, tmp_path):
    menu = '<p class="blbf-frames"><select><option>lecture<option>Bernstein</select></p>'
    cells = [v4.new_markdown_cell(f"# One\n\n{menu}"), v4.new_markdown_cell("# Two")]
    cells[1].metadata.slideshow = {"slide_type": "slide"}
    text = _slides_page(split(v4.new_notebook(cells=cells)))
    (tmp_path / "slides.html").write_text(text, encoding="utf-8")
    page.goto((tmp_path / "slides.html").as_uri())
    curtain = page.locator("#blbf-curtain")
    page.focus("select")
    for blank, back in ("b", "b"), (".", "PageDown"), ("Shift+B", "Shift+B"):
        page.keyboard.press(blank)
        assert curtain.bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 720}
        page.keyboard.press(back)
        assert curtain.is_hidden() and page.inner_text("#blbf-footer span") == "1 / 2"
    assert page.input_value("select") == "lecture"


def test_the_exported_deck_has_working_explorers_and_prints_a_slide_a_page(page, tmp_path, no_data):
    assert main(["slides", str(DECK), "--export", str(tmp_path), "--frames", "few"]) == 0
    page.goto((tmp_path / "slides.html").as_uri())
    current = page.locator(".slide.current")

    def picture():
        return current.locator(".blbf-frames:not(.blbf-loading) img").get_attribute("src")

    for slide in SLIDES:
        assert current.get_by_role("heading").inner_text() == slide.title
        assert "$" not in current.inner_text()
        if any(cell.source.startswith("explore_") for cell in slide.cells):
            # A control keeps the arrow keys, and a clicker's keys get past it.
            control, before = current.locator(":is(input, select):enabled").first, picture()
            at_first = control.evaluate("(c) => c.value === '0' || c.selectedIndex === 0")
            control.press("End" if at_first else "Home")
            assert picture() != before
            assert current.get_by_role("heading").inner_text() == slide.title
        for _ in range(1 + current.locator(".step").count()):
            assert page.evaluate(OVERFLOWING, ".slide.current *") == [], slide.title
            page.keyboard.press("PageDown")
    assert page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") == len(SLIDES)
