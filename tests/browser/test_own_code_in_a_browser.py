"""A student does an exercise in JupyterLab, slips, mends it, and plays with the result."""

import pytest
from lesson_code import exercises, in_course

pytestmark = pytest.mark.slow


def index_of(lab, words):
    sources = [cell["source"] for cell in lab.on_notebook("panel.model.toJSON().cells")]
    return next(i for i, source in enumerate(sources) if words in source)


def rerun(lab, *indexes):
    for index in indexes:
        lab.on_notebook(f"void (panel.content.activeCellIndex = {index})")
        lab.command("notebook:run-cell")


def test_a_students_logger_drives_the_sliders(lab):
    lab.run(in_course("01"))
    exercise, explorer = (
        index_of(lab, "def dice_doctor"),
        index_of(lab, "explore_ips(logger="),
    )
    # JupyterLab draws a cell a moment after it is scrolled to, so wait for its words.
    lab.cell(exercise + 1).get_by_text("not attempted").wait_for()
    solutions = lab.panel(explorer).picture()

    def answer(last_line, verdict):
        stub = exercises("01")["dice_doctor"][0]
        code = stub.replace("return ...  # your code", last_line)
        script = "(a) => jupyterapp.shell.currentWidget.model.cells.get(a[0]).sharedModel"
        lab.page.evaluate(f"{script}.setSource(a[1])", [exercise, code])
        rerun(lab, exercise, exercise + 1, explorer)
        lab.cell(exercise + 1).get_by_text(verdict).wait_for()
        return lab.panel(explorer)

    panel = answer("return is_favourite + floor", "adds up to more than 1")
    lab.cell(explorer).get_by_text("so this cell runs the solution").wait_for()
    assert panel.picture() == solutions

    panel = answer("return np.where(is_favourite, 1 - 2 * floor, floor)", "dice_doctor: right.")
    assert panel.problems() == panel.cut_labels() == []
    assert panel.sliders.count() == 1
    before = panel.picture()
    panel.nudge(panel.slider("exploration floor"))
    assert panel.picture() != before
    panel.root.get_by_role("button", name="As code").click()
    panel.root.get_by_text("explore_ips(logger=dice_doctor, n=5000, floor=0.001").wait_for()
    assert lab.logged() == []


def test_the_play_button_runs_through_a_fit(lab):
    lab.run(in_course("06"))
    panel = lab.panel(index_of(lab, "explore_poem_steps("))
    before = panel.picture()
    panel.root.hover()
    panel.root.get_by_role("button", name="Play or pause").click()
    readout = panel.root.locator(".widget-slider", has_text="training step")
    readout.get_by_text("60", exact=True).wait_for()
    assert panel.picture() != before and panel.problems() == []
