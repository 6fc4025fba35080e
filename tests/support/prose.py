"""Holds the measured claims in the course's text to the values that the tests measure.

    says("05", "CRM averages {} and ERM {}", crm.mean(), erm.mean())
    table("docs/poem-study.md", "| Greedy loss |", rows)

A page is a lesson's number, a further notebook's name, "deck", or a path in the repository.
Quote only the few words around a measured number. A setting or a citation needs no test.
"""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
from lesson_code import DROPPED, NOTEBOOKS

ROOT = Path(__file__).parents[2]
NUMBER = r"(?:(?<![\w.)])[-−])?\d+(?:(?:,|\{,\})\d{3})*(?:\.\d+)?(?:\\?%)?"


def says(page, words, *values, within=0.0):
    """The page has these words, with a number at each {} that its value rounds to.

    `within` allows more, for "about" and for a figure that training moves between processors.
    """
    found = re.findall(_pattern(words), _text(page))
    assert found, f"{page} does not say: {words}"
    for numbers in found:
        _compare(page, words, [numbers] if isinstance(numbers, str) else numbers, values, within)


def table(page, header, rows, within=0.0):
    """The table that starts with `header` holds these values, in all but its first column."""
    lines = _table(_source(page), header).splitlines()[2:]
    assert len(lines) == len(rows), f"{page}: the table {header} has {len(lines)} rows"
    for line, values in zip(lines, rows, strict=True):
        numbers = re.findall(NUMBER, line.split("|", 2)[2])
        if numbers or np.size(values):  # a row may be left for the student to fill in
            _compare(page, line, numbers, np.ravel(values), within)


def _compare(page, words, numbers, values, within):
    assert len(numbers) == len(values) > 0, f"{page}: {len(values)} values for: {words}"
    for number, value in zip(numbers, values, strict=True):
        assert _rounds_to(value, number, within), f"{page} has {number} for {value:.6g} in: {words}"


def _rounds_to(value, number, within=0.0):
    decimals = len(re.sub(r"\D", "", number.partition(".")[2])) + 2 * number.endswith("%")
    # A little over half a unit, so that a value on the boundary may be written either way.
    return abs(value - _value(number)) <= 0.55 * 10.0**-decimals + within


def _value(number):
    digits = re.sub(r"[^\d.-]", "", number.replace("−", "-"))
    return float(digits) / (100 if number.endswith("%") else 1)


def _pattern(words):
    return f"({NUMBER})".join(map(re.escape, " ".join(words.split()).split("{}")))


def _table(text, header):
    found = re.search(rf"^{re.escape(header)}.*(?:\n\|.*)+", text, re.MULTILINE)
    assert found, f"no table starts with {header}"
    return found[0]


def _source(page):
    return "\n\n".join(_cells(page))


def _text(page):
    return " ".join(_source(page).split())


@cache
def _cells(page):
    """The text of each Markdown cell, or of the whole file."""
    if page in NOTEBOOKS or page in DROPPED:
        path = NOTEBOOKS[page]
    else:
        path = ROOT / ("notebooks/slides/lecture.ipynb" if page == "deck" else page)
    if path.suffix != ".ipynb":
        return [path.read_text(encoding="utf-8")]
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
