"""The ways in which notebook widgets usually go wrong, each tried on a real explorer."""

import hashlib
import io

import nbformat
import pytest
from PIL import Image

from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.plots._live import LiveFigure

pytestmark = pytest.mark.slow
CELLS = [
    """
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.worlds.clinic import Clinic
log = Clinic().sample(10, 0)
explore_crm(n=200)
""",
    "explore_crm(n=200)",
    "log = Clinic = None",
    """
import dataclasses, pathlib, time

def held(seed, **settings):  # waits while a file exists, as if it were training
    while pathlib.Path("hold").exists():
        time.sleep(0.02)
    with open("sizes", "a") as sizes:
        print(settings["n"], file=sizes)
    if seed == 1:
        raise RuntimeError("an unlucky log")
    return explore_crm.data(seed=seed, **settings)

dataclasses.replace(explore_crm, compute=held, make_world=None)(n=50)
""",
    "explore_crm(n=1000)",
]


@pytest.fixture(scope="module")
def notebook(lab, course):
    cells = [nbformat.v4.new_code_cell(source.strip()) for source in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), course / "trial.ipynb")


@pytest.fixture
def panel(lab, notebook):
    """`panel(i)` is the explorer in cell i of the notebook above."""
    if lab.on_notebook("panel.context.path") != "trial.ipynb":
        lab.run("trial.ipynb")
    return lab.panel


def digest(png):
    return list(hashlib.sha1(Image.open(io.BytesIO(png)).convert("RGBA").tobytes()).digest())


def test_a_move_changes_one_picture_in_place_and_no_other_explorer(lab, panel):
    alone = LiveFigure(explore_crm.plot, explore_crm.size)  # as if no other cell had been run
    at_200, at_1000 = (digest(alone.draw(explore_crm.data(n=n))) for n in (200, 1000))
    first = panel(0)
    image = first.image.element_handle()
    for _ in ("500", "1,000"):
        first.nudge(first.slider("log size n"))

    # `log` has been rebound since this explorer was made; it must not have noticed.
    assert first.picture() == at_1000 != at_200
    assert image.evaluate("(image) => image.isConnected")
    assert lab.cell(0).locator("img").count() == 1
    assert panel(1).picture() == at_200
    assert lab.logged() == []


def test_the_whole_label_is_visible_in_wide_and_narrow_windows(lab, panel):
    for width in (800, 1280):
        lab.page.set_viewport_size({"width": width, "height": 720})
        explorer = panel(1)
        assert explorer.root.get_by_text("variance penalty λ1", exact=True).is_visible()
        assert explorer.cut_labels() == []
        assert explorer.root.locator(".noUi-base").first.bounding_box()["width"] >= 100


def test_tab_reaches_every_control_and_the_code_is_copied_by_keyboard(lab, panel):
    explorer = panel(4)
    parts = explorer.root.locator(".noUi-handle, select, button").all()
    parts[0].focus()
    for part in parts[1:]:
        lab.page.keyboard.press("Tab")
        assert part.evaluate("(part) => part === document.activeElement")
    lab.page.keyboard.press("Enter")
    code = explorer.root.locator(".blbf-code").inner_text()
    assert code.startswith("from course_utils.") and "\nexplore_crm(temperature=" in code

    lab.page.context.grant_permissions(["clipboard-read"])
    lab.page.keyboard.press("Tab")
    lab.page.keyboard.press("ControlOrMeta+c")
    assert lab.page.evaluate("navigator.clipboard.readText()").splitlines() == code.splitlines()


def test_a_menus_arrow_shows_in_the_dark_theme(lab, panel):
    menu = panel(1).root.locator("select")
    lab.theme("JupyterLab Dark")
    try:
        shot = Image.open(io.BytesIO(menu.screenshot())).convert("L")
    finally:
        lab.theme("JupyterLab Light")
    darkest, lightest = shot.crop(
        (shot.width - 20, 4, shot.width - 3, shot.height - 4)
    ).getextrema()
    assert darkest < 60 and lightest > 150


def test_a_menu_keeps_its_keys_from_the_notebook(lab, panel):
    explorer = panel(4)
    menu = explorer.root.locator("select")
    for key, chosen in [("u", "uniform"), ("ArrowUp", "misguided")]:
        with explorer.redrawing():
            menu.press(key)
        assert menu.input_value() == chosen


def test_a_fast_drag_ends_on_its_last_value_with_no_backlog_or_flicker(lab, panel, course):
    explorer, mouse = panel(3), lab.page.mouse
    explorer.image.evaluate("""(image) => {
        window.heights = new Set();
        new ResizeObserver(() => heights.add(image.isConnected && image.height)).observe(image);
    }""")
    explorer.slider("log size n").hover()
    handle = explorer.slider("log size n").bounding_box()
    x, y = handle["x"], handle["y"] + handle["height"] / 2
    (course / "sizes").write_text("")
    (course / "hold").touch()
    try:
        mouse.down()
        for end in (x + 300, x, x + 300):  # across all ten stops, three times
            mouse.move(end, y, steps=15)
        mouse.up()
        explorer.wait(
            "getComputedStyle(image.closest('.blbf-explorer'), '::after').visibility === 'visible'"
        )
    finally:
        (course / "hold").unlink()

    explorer.root.get_by_role("button", name="As code").click()
    explorer.root.get_by_text("n=50000").wait_for()
    sizes = (course / "sizes").read_text().split()
    assert sizes[-1] == "50000" and len(sizes) <= 3
    assert len(lab.page.evaluate("[...heights]")) == 1


def test_an_error_appears_under_the_picture_and_reset_clears_it(lab, panel):
    explorer = panel(3)
    explorer.root.get_by_role("button", name="New log").click()
    explorer.root.get_by_text("RuntimeError: an unlucky log").wait_for()
    explorer.root.get_by_role("button", name="Reset").click()
    explorer.root.get_by_text("RuntimeError").wait_for(state="detached")
    assert lab.logged() == []
