"""The built site: every link leads somewhere, and the pages read well on a phone, offline."""

import json
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from lesson_code import NOTEBOOKS

ROOT = Path(__file__).parents[2]
LESSONS = list(NOTEBOOKS.values())
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pages(built):
    return {
        path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for path in built.rglob("*.html")
        if "_static" not in path.parts
    }


def test_no_link_is_broken(pages):
    anchors = {path: {tag["id"] for tag in page.select("[id]")} for path, page in pages.items()}
    broken = []
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.scheme:
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            if not target.is_file() or (link.fragment and link.fragment not in anchors[target]):
                broken.append(f"{path.name}: {link.geturl()}")
    assert broken == []


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_each_lesson_keeps_its_pictures_and_folded_answers(built, pages, lesson):
    cells = nbformat.read(lesson, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    alts = [
        out.metadata["image/png"]["alt"] for out in outputs if "image/png" in out.get("data", {})
    ]
    page = built / lesson.relative_to(ROOT).with_suffix(".html")
    article = pages[page].article
    shown = [image["alt"] for image in article.select(".blbf-picture img")]
    assert shown == alts
    explorers = lesson.read_text(encoding="utf-8").count('"<Explorer ')
    assert len(article.select(".blbf-frames .blbf-note a")) == explorers
    for table in article.select(".blbf-frames script"):
        files = json.loads(table.string)["files"][1:]
        assert files and all((page.parent / file).is_file() for file in files)
    download, binder, colab = (link["href"] for link in article.select(".take-away a"))
    assert (page.parent / download).read_bytes() == lesson.read_bytes()
    assert binder.startswith("https://mybinder.org/v2/gh/owner/course/")
    assert binder.endswith(f"lab/tree/{lesson.relative_to(ROOT).as_posix()}")
    assert colab.endswith(f"/owner/course/blob/blbf-colab/{lesson.relative_to(ROOT).as_posix()}")
    assert (built / "colab" / lesson.relative_to(ROOT)).is_file()
    assert "until yours is right" not in article.text
    folded = sum(cell.source.count("<details") for cell in cells)
    assert len(article.select("details > summary")) == folded
    assert not [
        text for text in article.strings if "$" in text and not text.find_parent(["pre", "script"])
    ]


def test_the_reference_and_the_handouts_are_there_and_the_solutions_are_not(built, pages):
    learners = pages[built / "reference/learners.html"]
    assert learners.find(id="course_utils.learners.POEM.fit")
    for name in "hw1", "hw2", "hw3", "hw4", "project":
        page = built / f"notebooks/homework/{name}/{name}.html"
        download, binder, colab = (link["href"] for link in pages[page].select(".take-away a"))
        assert (ROOT / binder.partition("lab/tree/")[2]).is_file()
        assert (built / "colab" / colab.partition("/blbf-colab/")[2]).is_file()
        with zipfile.ZipFile(page.parent / download) as handout:
            assert {f"{name}/{name}.ipynb", f"{name}/tests/index.json"} <= set(handout.namelist())
        assert "Rubric" not in [h.text.rstrip("#") for h in pages[page].select("h3, h4")]
    assert not [path for path in built.rglob("*") if path.name in ("key.py", "source.md")]


def test_on_a_phone_panels_stack_and_follow_their_slider(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{address}/notebooks/{LESSONS[1].stem}.html")
    explorer = page.locator(".blbf-frames:has(input)").first
    canvas = explorer.locator("canvas")
    canvas.scroll_into_view_if_needed()
    inked = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(x => x)"
    page.wait_for_function(inked, arg=canvas.element_handle())
    box, before = canvas.bounding_box(), canvas.evaluate("c => c.toDataURL()")
    assert box["height"] > box["width"] > 350
    explorer.locator("input").press("Home")
    if explorer.locator("input").evaluate("input => input.value == input.defaultValue"):
        explorer.locator("input").press("End")
    page.wait_for_function(
        "([c, before]) => c.toDataURL() != before", arg=[canvas.element_handle(), before]
    )
    page.set_viewport_size({"width": 1280, "height": 700})
    assert not canvas.is_visible() and explorer.locator("img").bounding_box()["width"] > 600


def test_at_phone_width(page, address):
    page.set_viewport_size({"width": 375, "height": 700})

    names = ["index", "docs/notation", "docs/banditnet-study", "reference/learners"]
    names += ["notebooks/homework/hw3/hw3"]
    for name in names + [path.relative_to(ROOT).with_suffix("").as_posix() for path in LESSONS]:
        page.goto(f"{address}/{name}.html")
        page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
        formulas = page.locator("article .math").count()
        assert page.locator("article .math > mjx-container").count() == formulas, name
        assert page.locator("mjx-merror, mjx-container [style*=red]").count() == 0, name
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name

    page.locator(".primary-toggle:visible").click()
    page.locator("nav a[href$='reading.html']:visible").click()
    page.wait_for_url("**/docs/reading.html")
