"""An explorer with no kernel, opened from a file, at a laptop's width and at a phone's."""

from dataclasses import replace

import pytest

from course_tools.frames.draw import draw
from course_tools.frames.page import ASSETS, explorer_html
from course_tools.frames.plan import plan
from course_utils.explorers.training import explore_poem_steps

pytestmark = pytest.mark.slow
GRIDS = [{"variance_penalty": (0, 2), "step": (1, 4, 60)}, {"preference": ("uniform",)}]
EXPLORER = replace(explore_poem_steps, frames=GRIDS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A page whose pictures are named after their settings."""
    folder = tmp_path_factory.mktemp("frames")
    frames = draw(EXPLORER, plan(EXPLORER, EXPLORER.settings()))
    names = {frame.webp: name(**frame.settings) for frame in frames}
    for webp, file in names.items():
        (folder / file).write_bytes(webp)
    style, script = (path.read_text(encoding="utf-8") for path in ASSETS)
    body = explorer_html(EXPLORER, frames, names.get, "Run it.")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    page = f"{head}<style>{style}</style><script>{script}</script>{body}"
    (folder / "page.html").write_text(page, encoding="utf-8")
    return folder


def name(step, variance_penalty=0, preference="sensible", seed=26, **_):
    return f"{step}-{variance_penalty:g}-{preference}-{seed}.webp"


def shows(page, file):
    page.locator(f".blbf-frames:not(.blbf-loading) img[src$='{file}']").wait_for()


def test_keys_menus_presets_and_new_log_each_bring_their_own_frame(page, folder):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((folder / "page.html").as_uri())
    shows(page, name(1))
    assert len(asked) <= 2, "frames are loaded when they are needed"
    step, status = page.get_by_label("training step"), page.get_by_role("status")
    step.press("ArrowRight")
    page.get_by_label("variance penalty").press("ArrowRight")
    page.get_by_role("button", name="New log").click()
    shows(page, name(4, 2, seed=27))
    assert step.get_attribute("aria-valuetext") == "4" and "Log 2 of the 3" in status.inner_text()
    assert "Step 4" in (alt := page.locator("img").get_attribute("alt")) and "λ1 = 2" in alt

    page.get_by_label("logger preference").select_option("uniform")
    shows(page, name(1, preference="uniform"))
    assert "training step went to 1" in status.inner_text() and step.input_value() == "0"
    page.get_by_role("button", name="New log").click()
    assert "Only one log" in status.inner_text()

    page.get_by_role("button", name="λ1 = 2, at the end").click()
    shows(page, name(60, 2))
    page.get_by_role("button", name="Reset").click()
    shows(page, name(1))
    assert page.locator("img").get_attribute("alt") == EXPLORER.alt
    assert page.get_by_label("log size").is_disabled() and "300" in page.inner_text(".blbf-inputs")
    assert "greyed control is fixed here. Run it." in page.inner_text(".blbf-note")
    page.get_by_role("button", name="Play").click()
    shows(page, name(60))


def test_a_picture_that_cannot_be_loaded_puts_the_controls_back(page, folder):
    page.route(f"**/{name(1, 2)}", lambda route: route.abort())
    page.goto((folder / "page.html").as_uri())
    page.get_by_label("variance penalty").press("ArrowRight")
    page.get_by_text("could not be loaded").wait_for()
    shows(page, name(1))
    assert page.get_by_label("variance penalty").input_value() == "0"


def test_a_finger_moves_a_slider_on_a_phone(browser, folder):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        page.goto((folder / "page.html").as_uri())
        box = page.get_by_label("training step").bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] - 3, box["y"] + box["height"] / 2)
        shows(page, name(60))
        assert box["height"] >= 30 and page.evaluate("document.documentElement.scrollWidth") <= 360
