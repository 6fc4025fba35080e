"""The marking page shows the whole of an experiment's table on a laptop."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from course_tools.homework import _page

from .driver import new_page

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", [1024, 1280, 1440])
def test_the_widest_table_of_the_homework_is_not_cut_off(browser, width):
    measures = ["bias", "standard deviation", "root mean squared error", "coverage"]
    columns = pd.MultiIndex.from_product([["Loss δ", "Loss δ - 1"], measures])
    rows = pd.Index([1.0, 50.0], name="clip M (inf: no clipping)")
    saved = pd.DataFrame([[-0.311, 0.021, 0.312, 0.818] * 2] * 2, rows, columns).to_html()
    table = _page._folded("Results", _page._table(BeautifulSoup(saved, "html.parser")), "open")
    with new_page(browser) as page:
        page.set_viewport_size({"width": width, "height": 800})
        columns = f"<div><article>{table}</article></div><aside>{table}</aside>"
        page.set_content(f"{_page._HEAD}<section>{columns}</section>")
        hidden = "all => all.map(box => box.scrollWidth - box.clientWidth)"
        assert page.locator("details").evaluate_all(hidden) == [0, 0]
