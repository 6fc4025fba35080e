"""Explorers with no kernel, under a mouse on a laptop and under a finger on a phone."""

import io
import json
import re
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote, unquote

import pytest
from bs4 import BeautifulSoup
from lesson_code import NOTEBOOKS, ROOT
from panels import DECKS, panel_of, panels_of
from PIL import Image

from course_tools.frames.draw import Frame, draw
from course_tools.frames.page import ASSETS, explorer_html
from course_tools.frames.plan import plan
from course_tools.rebuild import read
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.controls import text
from course_utils.explorers.training import explore_poem_steps

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
# What the controls say, what the picture is named, and how far the page has scrolled.
STATE = """async (root) => {
    while (root.matches(".blbf-loading")) await new Promise((resolve) => setTimeout(resolve));
    const controls = [...root.querySelectorAll("label")].map(({ children: [name, input, text] }) =>
        [name.textContent, input.type === "range" ? text.textContent : input.value]);
    return [Object.fromEntries(controls), root.querySelector("img").src.split("#")[1], scrollY];
}"""


def named(explorer, settings):
    """The settings as the controls would show them."""
    values = {control.label: text(settings[control.name]) for control in explorer.controls}
    return values | {"seed": settings.get("seed")}


def stubbed(explorer, opening, shown=None):
    """The explorer with its real plan, and a blank picture whose address gives its settings."""
    Image.new("RGB", (96, 40)).save(blank := io.BytesIO(), "png")
    frames = [
        Frame(each, blank.getvalue() + b"#" + json.dumps(named(explorer, each)).encode(), "")
        for each in plan(explorer, opening, shown)
    ]

    def address(content):
        return "blank.png#" + quote(content.rpartition(b"#")[2])

    return explorer_html(explorer, frames, address, "Run it.", shown)


def stubbed_panel(panel):
    return stubbed(panel._explorer, panel.settings, panel._shown)


def visit(page, folder, *explorers):
    """Open a page of these explorers, with room to scroll, and give each one's element."""
    Image.new("RGB", (96, 40)).save(folder / "blank.png")
    style, script = (path.read_text(encoding="utf-8") for path in ASSETS)
    head = (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    )
    body = f'<body style="margin: 100vh 1em">{"".join(explorers)}'
    (folder / "page.html").write_text(
        f"{head}<style>{style}</style><script>{script}</script>{body}", encoding="utf-8"
    )
    page.goto((folder / "page.html").as_uri())
    return page.query_selector_all(".blbf-frames")


class Mouse:
    def __init__(self, page):
        self.page, self.move = page, page.mouse.move

    @contextmanager
    def down(self, x, y):
        self.move(x, y)
        self.page.mouse.down()
        yield
        self.page.mouse.up()


class Finger:
    """It slips downwards as it lands, which is also how a scroll starts."""

    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def send(self, kind, *points):
        points = [{"x": x, "y": y} for x, y in points]
        self.session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def move(self, x, y):
        self.send("touchMove", (x, y + 20))

    @contextmanager
    def down(self, x, y):
        self.send("touchStart", (x, y))
        self.move(x + 2, y)
        yield
        self.send("touchEnd")


@pytest.fixture(params=["mouse", "finger"])
def hand(request, browser, page):
    if request.param == "mouse":
        yield Mouse(page)
    else:
        with browser.new_context(**PHONE) as context:
            yield Finger(context.new_page())


def showing(root):
    """The picture's settings, once it is clear that they are those of the controls."""
    controls, name, scrolled = root.evaluate(STATE)
    picture = json.loads(unquote(name))
    assert controls.items() <= picture.items()
    return picture | {"scrolled": scrolled}


def drag(hand, root, label, *values):
    """Take the thumb through these values, or through all. Nothing else may change on the way."""
    box, place, stops = root.evaluate(
        """(root, label) => {
            const { labels, stops } = JSON.parse(root.querySelector("script").textContent);
            const i = labels.indexOf(label), input = root.querySelectorAll("input, select")[i];
            input.scrollIntoView({ block: "center" });
            return [input.getBoundingClientRect(), Number(input.value), stops[i]];
        }""",
        label,
    )
    xs = [box["x"] + 8 + (box["width"] - 16) * i / (len(stops) - 1) for i in range(len(stops))]
    before, y = showing(root), box["y"] + box["height"] / 2
    with hand.down(xs[place], y):
        for value in values or [*stops[:place], *stops[place + 1 :]]:
            hand.move(xs[stops.index(value)], y)
            assert showing(root) == before | {label: value}


def test_every_slider_brings_its_frames_and_moves_nothing_else(hand, tmp_path):
    panels = [panel for name in [*NOTEBOOKS, *DECKS] for panel in panels_of(name).values()]
    pages = {stubbed_panel(panel): panel for panel in panels}  # a slide may repeat a lesson's
    for root, panel in zip(visit(hand.page, tmp_path, *pages), pages.values(), strict=True):
        assert named(panel._explorer, panel.settings).items() <= showing(root).items()
        if log := root.query_selector("[data-log]"):  # no slider may go back to the first log
            log.evaluate("(button) => button.click()")
        for menu in root.query_selector_all("select"):  # or to a menu's first choice
            menu.select_option(index=menu.evaluate("(m) => (m.selectedIndex + 1) % m.length"))
        sliders = "label:has(input) > :first-child"
        for label in root.eval_on_selector_all(sliders, "(all) => all.map((e) => e.textContent)"):
            drag(hand, root, label)
    assert hand.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_snips_stays_chosen_while_b_is_dragged(hand, tmp_path):
    (root,) = visit(hand.page, tmp_path, stubbed(explore_banditnet, explore_banditnet.settings()))
    hand.page.get_by_label("train on").select_option("SNIPS")
    drag(hand, root, "translation b", "2")
    hand.page.get_by_role("button", name="Reset").click()
    hand.page.get_by_role("button", name="Self-normalise").click()
    drag(hand, root, "translation b", "0.6", "0")
    assert showing(root)["train on"] == "SNIPS"


def test_the_log_stays_short_while_lambda_is_dragged_to_50(hand, tmp_path):
    panels = [panel_of("05", snippet) for snippet in ('"variance_penalty", "n"', "Timid")]
    for root in visit(hand.page, tmp_path, *map(stubbed_panel, panels)):
        drag(hand, root, "log size n", "200")
        drag(hand, root, "variance penalty λ1", "5", "50")
        assert showing(root)["log size n"] == "200"


def test_only_new_log_and_reset_change_the_log(page, tmp_path):
    (root,) = visit(page, tmp_path, stubbed_panel(panel_of("10", "Restrained")))
    first, seen = showing(root)["seed"], []
    for name in "New log", "No penalty", "New log", "New log", "New log", "Reset":
        page.get_by_role("button", name=name).click()
        seen.append(showing(root)["seed"] - first + 1)
        assert page.get_by_role("status").inner_text() == f"Log {seen[-1]} of 3"
        assert showing(root)["weight clip M"] == ("off" if 1 < len(seen) < 6 else "10")
    assert seen == [2, 2, 3, 1, 2, 1]


def test_a_control_that_is_left_out_is_named_and_no_preset_sets_it(page, tmp_path):
    visit(page, tmp_path, stubbed_panel(panel_of("06", '"misguided"')))
    assert page.locator(".blbf-preset").all_inner_texts() == ["No caution", "Timid"]
    assert page.locator(":disabled").count() == page.get_by_label("L2 penalty").count() == 0
    assert page.inner_text(".blbf-note").strip() == (
        "The notebook has more controls. Here, exploration floor = 0.01, L2 penalty λ2 = 1e-5. "
        "Run it."
    )


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A folder of real pictures, which are named after their settings, and their explorer."""
    folder, shown = tmp_path_factory.mktemp("frames"), ["step", "variance_penalty"]
    explorer = replace(explore_poem_steps, frames={"variance_penalty": (2,), "step": (4, 60)})
    frames = draw(explorer, plan(explorer, explorer.settings(), shown)[:6])  # the first log
    addresses = {}
    for frame in frames:
        file = "{step}-{variance_penalty:g}.webp".format(**frame.settings)
        (folder / file).write_bytes(frame.webp)
        addresses[frame.webp] = f"{file}#{quote(json.dumps(named(explorer, frame.settings)))}"
    return folder, explorer_html(explorer, frames, addresses.get, "Run it.", shown)


def test_keys_and_play_bring_real_pictures_with_their_own_words(page, real):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    (root,) = visit(page, *real)
    assert len(asked) <= 2, "frames are loaded when they are needed"
    step, image = page.get_by_label("training step"), page.locator("img")
    step.press("ArrowRight")
    page.get_by_label("variance penalty").press("ArrowRight")
    assert showing(root)["training step"] == step.get_attribute("aria-valuetext") == "4"
    assert "Step 4" in (alt := image.get_attribute("alt")) and "λ1 = 2" in alt
    page.get_by_role("button", name="Play").click()
    page.locator("img[src*='/60-2.webp']").wait_for()
    page.get_by_role("button", name="Reset").click()
    assert showing(root)["training step"] == "1"
    assert image.get_attribute("alt") == explore_poem_steps.alt


def test_a_picture_that_cannot_be_loaded_is_owned_up_to_and_tried_again(page, real):
    page.route("**/1-2.webp*", lambda route: route.abort())
    (root,) = visit(page, *real)
    slider = page.get_by_label("variance penalty")
    slider.press("ArrowRight")
    page.locator(".blbf-loading").get_by_text("could not be loaded").wait_for()
    assert slider.get_attribute("aria-valuetext") == "2"
    page.unroute_all()
    for key in "ArrowLeft", "ArrowRight":
        slider.press(key)
    assert showing(root)["variance penalty λ1"] == "2" and page.inner_text("[role=alert]") == ""


@pytest.mark.parametrize("path", NOTEBOOKS.values(), ids=lambda path: path.stem)
def test_a_page_shows_all_that_its_lesson_prints_and_waits_for_no_answer(built, path):
    html = (built / path.relative_to(ROOT).with_suffix(".html")).read_text(encoding="utf-8")
    shown = " ".join(BeautifulSoup(html, "html.parser").article.text.split())
    cells = [cell for cell in read(path).cells if not re.search(r"(?m)^check\(", cell.source)]
    for output in [output for cell in cells for output in cell.get("outputs", [])]:
        assert " ".join(output.get("text", "").split()) in shown
    assert "Run it again once" not in shown  # as `ready` says, in place of a table
