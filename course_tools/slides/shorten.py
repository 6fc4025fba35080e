"""Cut a deck down for a shorter class. A slide tagged `needs-60-min` is left out below 60."""

import re

from nbformat import NotebookNode

from course_tools.slides.export import slide_type, split

_TAG = re.compile(r"needs-(\d+)-min")


def shortened(deck: NotebookNode, minutes: int) -> NotebookNode:
    """The deck without the slides that need a longer class, or their notes. Set-up cells stay."""
    cells, shown = [], True
    for cell in deck.cells:
        if slide_type(cell) in ("slide", "subslide"):
            needs = _TAG.findall(" ".join(cell.metadata.get("tags", [])))
            shown = all(int(need) <= minutes for need in needs)
        if shown or slide_type(cell) == "skip":
            cells.append(cell)
    short = NotebookNode(deck | {"cells": cells})
    if (length := sum(slide.minutes for slide in split(short))) > minutes:
        raise ValueError(
            f"This deck takes {length:g} minutes with all that --minutes {minutes} leaves out. Ask "
            f"for more, or tag more slides' first cells, as in needs-{minutes + 1}-min."
        )
    return short
