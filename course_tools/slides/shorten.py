"""Cut a deck down for a shorter class. A slide tagged `needs-60-min` is left out below 60."""

import re

from nbformat import NotebookNode

from course_tools.slides.export import split

_TAG = re.compile(r"needs-(\d+)-min")


def shortened(deck: NotebookNode, minutes: int) -> NotebookNode:
    """The deck without the slides that need a longer class, or their notes. Set-up cells stay."""
    short = _for_class_of(deck, minutes)
    if (length := _length(short)) > minutes:
        raise ValueError(
            f"This deck takes {length:g} minutes with all that --minutes {minutes} leaves out. Ask "
            f"for more, or tag more slides' first cells, as in needs-{minutes + 1}-min."
        )
    return short


def _for_class_of(deck: NotebookNode, minutes: int) -> NotebookNode:
    cells, shown = [], True
    for cell in deck.cells:
        kind = cell.metadata.get("slideshow", {}).get("slide_type")
        if kind in ("slide", "subslide"):
            needs = _TAG.findall(" ".join(cell.metadata.get("tags", [])))
            shown = all(int(need) <= minutes for need in needs)
        if shown or kind == "skip":
            cells.append(cell)
    return NotebookNode(deck | {"cells": cells})


def _length(deck: NotebookNode) -> float:
    return sum(slide.minutes for slide in split(deck))
