"""The site's search leads to the lesson that teaches a word, and quotes prose."""

import pytest
from lesson_code import NOTEBOOKS

pytestmark = pytest.mark.slow


def test_a_term_leads_to_its_lesson(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    for word, lesson in ("unconfoundedness", "01"), ("SNIPS", "08"), ("winner's curse", "03"):
        if lesson not in NOTEBOOKS:
            continue
        page.goto(f"{address}/search.html?q={word}", wait_until="networkidle")
        first = page.locator("ul.search li:has(.context)").first
        assert first.locator("a").get_attribute("href").startswith(f"notebooks/{lesson}_")
        excerpts = " ".join(page.locator("ul.search .context").all_inner_texts())
        assert word.lower()[:6] in first.locator(".context").inner_text().lower()
        assert "\\" not in excerpts and '"state"' not in excerpts
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize(
    ("word", "notebook", "quoted"),
    [
        ("majorizer", "poem_at_scale", "majoris"),
        ("generalisation bound", "04", "generalization bound"),
        ("self-normalized", "08", "self-normalised"),
    ],
)
def test_either_spelling_finds_a_word(page, address, word, notebook, quoted):
    wanted = f"{NOTEBOOKS[notebook].stem}.html"
    page.goto(f"{address}/search.html?q={word}", wait_until="networkidle")
    first = page.locator("ul.search li:has(.context)").first
    assert wanted in first.locator("a").get_attribute("href")
    assert quoted in first.locator(".context").inner_text().lower()


def test_an_excerpt_keeps_the_meaning_of_a_formula(page, address):
    page.goto(f"{address}/search.html")
    for tex, text in {
        r"\bar\rho = \frac1n \sum_i \rho_i": "ρ\u0304 = (1/n) Σi ρi",
        r"s = \log\frac{q}{1 - q}": "s = log(q/(1 - q))",
        r"\sqrt{\widehat{\mathrm{Var}}(u)/n}": "√(V\u0302ar(u)/n)",
        r"\gamma = 1/\sqrt n": "γ = 1/√n",
        r"\hat R + \|w\|^2 + \lvert H \rvert^{k-1}": "R\u0302 + ‖w‖^2 + | H |^(k-1)",
    }.items():
        html = f'<article class="bd-article"><span class="math">\\({tex}\\)</span></article>'
        assert page.evaluate("(html) => Search.htmlToText(html)", html) == text
