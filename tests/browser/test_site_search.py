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
