"""The front page's figures, by mouse, touch and keyboard, with the package's own numbers."""

import json
import re
from itertools import product

import numpy as np
import pytest

from course_tools.site.front import HER, figure_data
from course_utils import CRM, ERM, BanditLog
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

pytestmark = pytest.mark.slow
RULES, OTHERS = ThresholdPolicies(), figure_data()["others"]
RISKS = Clinic().risks(RULES)
PHONE = {"width": 375, "height": 667}


@pytest.fixture
def front(page, built):
    """The page, opened from a file. An error in a script is a fault."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((built / "index.html").as_uri())
    yield page
    assert errors == []


def fit(her, penalty):
    x, *rest = (np.array([row[key] for row in [*OTHERS, her]]) for key in HER)
    learner = CRM(RULES, penalty, translation=1) if penalty else ERM(RULES, translation=1)
    return learner.fit(BanditLog(x[:, None], *rest, 3))


def show(page, index):
    figure = page.locator("figure.front").nth(index)
    figure.evaluate("(figure) => figure.scrollIntoView({ block: 'end', behavior: 'instant' })")
    return figure


def point(element, x=0.5, y=0.5):
    box = element.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def assert_shows(figure, name, penalty=0, **changes):
    """The line, the table and the screen reader's text are those of the package's rule."""
    learner = fit(HER | changes, penalty)
    best = learner.best_index_
    heights = re.findall(r"V([\d.]+)", figure.locator(f".front-rule.{name}").get_attribute("d"))
    assert [2.5 - float(height) for height in heights] == RULES.table[best].tolist()
    cells = figure.locator(f"tr.{name} td").all_inner_texts()
    wanted = learner.estimates_[best], learner.std_errors_[best], RISKS[best]
    shown = [int(cell.strip("%").replace("−", "-")) / 100 for cell in cells]
    assert shown == pytest.approx(wanted, abs=0.0051)
    steps = zip(RULES[best].treatments, [0, *RULES[best].thresholds], strict=True)
    words = ", ".join(f"{treatment} from {start:g}" for treatment, start in steps)
    assert (
        f"{name} rule: {words}. True risk {cells[2]}" in figure.get_by_role("status").inner_text()
    )


def test_the_numbers_are_those_of_erm_and_crm(front):
    script = """([her, penalties]) => {
        const { rules, others } = JSON.parse(document.getElementById("front-data").textContent);
        const judged = judgeRules(rules, [...others, her]);
        return JSON.stringify([judged.map((each) => [each.estimate, each.stdError]),
            penalties.map((penalty) => chooseRule(judged, penalty).index)]);
    }"""
    penalties = [0, 0.5, 1, 1.2, 2, 5, 7.5, 10]
    severities = [0.02, 0.15, 0.349, 0.35, 0.55, 0.6, 0.7, 0.87, 0.95, 0.98]  # some on thresholds
    for row in product(severities, range(3), range(2), [0.01, 0.02, 1 / 7, 0.5]):
        her = dict(zip(HER, row, strict=True))
        judged, chosen = json.loads(front.evaluate(script, [her, penalties]))
        fits = [fit(her, penalty) for penalty in penalties]
        assert np.allclose(np.transpose(judged), [fits[0].estimates_, fits[0].std_errors_]), her
        assert chosen == [each.best_index_ for each in fits], her


def test_she_follows_the_mouse_and_the_rule_follows_her(front):
    figure = show(front, 1)
    plot, dot = figure.locator(".front-plot"), figure.locator(".front-her")
    front.mouse.move(*point(dot))
    front.mouse.down()
    for x, y, action in (0.62, 0.1, 2), (0.33, 0.25, 2), (0.12, 0.6, 1):
        front.mouse.move(*point(plot, x, y), steps=4)
        assert point(dot) == pytest.approx(point(plot, x, y), abs=1.5)
        assert_shows(figure, "IPS", severity=x, action=action)
    front.mouse.move(*point(plot, 1.1, 1.1))  # she stays in the picture
    front.mouse.up()
    front.mouse.move(*point(plot))
    assert_shows(figure, "IPS", severity=0.98)
    assert_shows(show(front, 2), "IPS")  # no figure moves another


def test_the_keyboard_does_everything(front):
    figure = show(front, 1)
    figure.get_by_role("slider", name="The yellow patient").focus()
    for key in ["ArrowLeft"] * 10 + ["ArrowUp"] * 3:
        front.keyboard.press(key)
    her = {"severity": 0.37, "action": 2}
    assert front.locator(":focus").get_attribute("aria-valuetext") == "severity 0.37, surgery"
    assert_shows(figure, "IPS", **her)
    for keys, change in (["Tab", "End"], {"propensity": 0.5}), (["Home"], {"propensity": 0.01}):
        for key in keys:
            front.keyboard.press(key)
        assert_shows(figure, "IPS", **her, **change)
    front.keyboard.press("Tab")
    front.keyboard.press("Space")
    assert_shows(figure, "IPS", **her, loss=1)

    figure = show(front, 2)
    for key, penalty in ("PageUp", 1), ("PageUp", 2), ("End", 10):
        figure.get_by_role("slider", name="Penalty").press(key)
        assert_shows(figure, "CRM", penalty)
        assert_shows(figure, "IPS")


def test_on_a_phone_a_finger_drags_her_and_elsewhere_scrolls(front):
    front.set_viewport_size(PHONE)
    device = front.context.new_cdp_session(front)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def swipe(start, end):
        for i, (x, y) in enumerate(np.linspace(start, end, 8)):
            touch = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            device.send("Input.dispatchTouchEvent", touch)
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    for figure in front.locator("figure.front").all():  # each fits, with its controls and caption
        assert figure.bounding_box()["height"] < PHONE["height"] - 50  # the site's header
    figure = show(front, 2)
    plot, top = figure.locator(".front-plot"), front.evaluate("scrollY")
    slider = figure.get_by_role("slider", name="Penalty")
    swipe(point(figure.locator(".front-her")), point(plot, 0.22, 0.2))
    swipe(point(slider, 0.04), point(slider, 0.3))
    assert front.evaluate("scrollY") == top and float(slider.input_value()) > 2
    assert_shows(figure, "IPS", severity=0.22, action=2)
    assert_shows(figure, "CRM", float(slider.input_value()), severity=0.22, action=2)
    swipe(point(plot, 0.6, 0.9), point(plot, 0.6, 0.1))
    front.wait_for_function(f"scrollY > {top}")
    assert_shows(figure, "IPS", severity=0.22, action=2)


def test_it_is_short_and_leads_to_the_readme(front):
    assert front.locator("h1 ~ :visible").first.get_attribute("class") == "front"
    assert front.locator("figcaption").first.inner_text().endswith("?")
    front.evaluate(
        "document.querySelectorAll('.front > :not(figcaption)').forEach(e => e.remove())"
    )
    assert len(front.locator("article.bd-article").inner_text().split()) < 700
    assert "lucky" in front.locator("meta[property='og:description']").get_attribute("content")
    front.locator("article").get_by_role("link", name="About the course").click()
    assert "python start.py" in front.locator("article pre").first.inner_text()


def test_without_scripts_it_shows_the_recording(browser, built):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((built / "index.html").as_uri())
        assert page.locator("article img").bounding_box()["height"] > 200
