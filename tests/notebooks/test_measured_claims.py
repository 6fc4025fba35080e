"""A measured claim that no longer matches its measurement is noticed."""

import prose
import pytest
from prose import says, table


@pytest.fixture
def page(monkeypatch):
    text = "It errs on 24.4% of 10,000, at b = −0.5.\n\n| Loss | A |\n| - | - |\n| IPS | 0.93 (2) |"
    monkeypatch.setattr(prose, "_cells", lambda page: [text])
    return "a page"


def test_a_number_must_be_its_value_rounded(page):
    says(page, "errs on {} of {}, at b = {}", 0.2443, 10_000, -0.5)
    table(page, "| Loss |", [[0.928, 2]])
    for words, value in ("errs on {}", 0.245), ("b = {}", 0.5), ("fails on {}", 0.244):
        with pytest.raises(AssertionError):
            says(page, words, value)
    with pytest.raises(AssertionError, match="has 0.93 for 0.94"):
        table(page, "| Loss |", [[0.94, 2]])
