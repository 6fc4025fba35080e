"""No figure in the course's text is left to go stale, and a changed one is noticed."""

import prose
import pytest
from prose import ROOT, says, table, unheld

TIMINGS = "docs/speed.md"  # no test is timed
PAGES = [path.name[:2] for path in sorted(ROOT.glob("notebooks/[0-9]*.ipynb"))] + ["deck"]
PAGES += [
    path.relative_to(ROOT).as_posix()
    for pattern in (
        "README.md",
        "docs/*.md",
        "instructor/guide.md",
        "notebooks/slides/beyond.ipynb",
    )
    for path in sorted(ROOT.glob(pattern))
]


@pytest.mark.parametrize("page", [page for page in PAGES if page != TIMINGS])
def test_every_figure_is_held(page):
    assert not unheld(page), "hold each with says, table or premise, from tests/support/prose.py"


@pytest.fixture
def page(monkeypatch):
    text = "It errs on 24.4% of 10,000, at b = −0.5.\n\n| Loss | A |\n| - | - |\n| IPS | 0.93 (2) |"
    cells = [text, "Python 3.11 makes `b=0.3` into 0.77."]
    monkeypatch.setattr(prose, "_cells", lambda page: cells)
    monkeypatch.setattr(prose, "_calls", lambda: {"a page": [("says", "errs on {} of")]})
    return "a page"


def test_a_number_must_be_its_value_rounded(page):
    says(page, "errs on {} of {}, at b = {}", 0.2443, 10_000, -0.5)
    table(page, "| Loss |", [[0.928, 2]])
    for words, value in ("errs on {}", 0.245), ("b = {}", 0.5), ("fails on {}", 0.244):
        with pytest.raises(AssertionError):
            says(page, words, value)
    with pytest.raises(AssertionError, match="has 0.93 for 0.94"):
        table(page, "| Loss |", [[0.94, 2]])


def test_a_figure_that_nothing_holds_is_listed(page):
    assert [line.split()[0] for line in unheld(page)] == ["−0.5", "0.93", "0.77"]
