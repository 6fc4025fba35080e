"""A student uploads a file, puts its name in lesson 10's cell, and runs that cell alone."""

import numpy as np
import pandas as pd
import pytest
from lesson_code import in_course

pytestmark = pytest.mark.slow


def spreadsheet(lift):
    """Three offers at random, as a spreadsheet saves them. A voucher lifts clicks by the young."""
    rng = np.random.default_rng(0)
    age, offer = rng.integers(18, 80, 4000), rng.choice(["gift", "none", "voucher"], 4000)
    clicked = rng.random(4000) < 0.15 + lift * ((age < 45) & (offer == "voucher"))
    columns = {"Age": age, "Action": offer, "Click": 1 * clicked, "Propensity": 0.33}
    return pd.DataFrame(columns).to_csv(index=False, sep=";", decimal=",").encode("utf-8-sig")


@pytest.mark.parametrize(("lift", "verdict"), [(0.3, "better"), (0, "this log cannot tell")])
def test_an_uploaded_file_gets_a_verdict_and_only_a_better_policy_decides(lab, lift, verdict):
    name = f"offers {lift}.csv"
    lab.open(in_course("10"))
    lab.command("filebrowser:go-to-path", path="notebooks")
    with lab.page.expect_file_chooser() as chooser:
        lab.page.get_by_title("Upload Files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": spreadsheet(lift)})
    lab.page.locator(".jp-CSVViewer").wait_for()  # JupyterLab opens what was uploaded
    lab.command("application:close")
    lab.page.wait_for_function("jupyterapp.shell.currentWidget?.sessionContext")

    cells = lab.on_notebook("panel.model.toJSON().cells")
    (index,) = [i for i, cell in enumerate(cells) if cell["source"].startswith('FILE = ""')]
    lab.cell(index).locator(".cm-line").first.click()
    for key in ("Home", *["ArrowRight"] * len('FILE = "')):
        lab.page.keyboard.press(key)
    lab.page.keyboard.insert_text(name)
    lab.command("notebook:run-cell")

    outputs = [output for i, output in lab.outputs() if i == index]
    assert {output["output_type"] for output in outputs} == {"stream"}
    printed = "".join(output["text"] for output in outputs if output["name"] == "stdout")
    assert "4,000" in printed and f"verdict: {verdict}\n" in printed
    chosen = set(printed.partition("for the first rows:")[2].split())
    assert chosen <= {"gift", "none", "voucher"}
    assert "voucher" in chosen if lift else not chosen
