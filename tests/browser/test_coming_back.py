"""The course's JupyterLab extension: explorers that outlive their kernel, and Shift+Enter."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from lesson_code import OUTLINE, in_course
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .driver import Lab, new_page, serve

pytestmark = pytest.mark.slow
SAVED_BY_THE_FIRST_RELEASE = Path(__file__).with_name("saved_by_0.1.0.ipynb")
EXPLORE = "from course_utils.explorers.start_here import explore_averages\nexplore_averages()"
PROSE = "A paragraph.\n\n" * 12


def write(path, *cells):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(new_notebook(cells=list(cells), metadata=kernel), path)
    return path.name


def assert_still(lab, index):
    """The cell shows one picture, advice, and neither an error nor a control."""
    cell = lab.cell(index)
    cell.get_by_text("To get the controls, choose Run → Run All Cells").wait_for()
    picture = cell.locator("img:visible")
    assert picture.evaluate("(image) => image.decode().then(() => image.width)") > 500
    assert picture.get_attribute("alt").startswith("The average losses")
    assert "widget" not in cell.inner_text()
    assert cell.locator(".noUi-handle:visible").count() == 0


def assert_live(lab, index):
    lab.panel(index).move_a_slider()
    assert lab.cell(index).locator("img:visible").count() == 1
    assert "To get the controls" not in lab.cell(index).inner_text()


def test_a_saved_explorer_reopens_as_its_picture_under_a_new_server(browser, tmp_path):
    folder, home = tmp_path / "course", tmp_path / "home"
    folder.mkdir()
    name = write(folder / "mine.ipynb", new_markdown_cell("My notes."), new_code_cell(EXPLORE))
    with serve(home, "lab", folder) as address, new_page(browser) as page:
        lab = Lab(page, address)
        lab.run(name)
        assert_live(lab, 1)
        lab.on_notebook("panel.context.save()")
    saved = (folder / name).read_bytes()

    old = Path(shutil.copy(SAVED_BY_THE_FIRST_RELEASE, folder))
    with NotebookNotary(data_dir=str(home / "data")) as notary:
        notary.sign(nbformat.read(old, 4))  # only a trusted notebook's widgets are tried
    with serve(home, "lab", folder) as address, new_page(browser) as page:
        lab = Lab(page, address)
        first = Path(OUTLINE.lessons[0]).stem
        # JupyterLab brings back the open notebook by itself, and then opens the first lesson.
        page.locator(".lm-TabBar-tab.jp-mod-current", has_text=first).wait_for()
        for path in (old, folder / name):
            lab.command("docmanager:open", path=path.name)
            page.locator(".lm-TabBar-tab.jp-mod-current", has_text=path.name).wait_for()
            lab.on_notebook("panel.revealed")
            lab.cell(1).get_by_text("model not found").wait_for(state="attached")  # and hidden
            assert_still(lab, 1)
        assert (folder / name).read_bytes() == saved
        lab.on_notebook("panel.context.save()")
        assert json.loads((folder / name).read_bytes())["cells"] == json.loads(saved)["cells"]
        lab.command("notebook:run-all-cells")
        assert_live(lab, 1)


def test_a_lesson_that_was_never_run_says_how_to_get_the_controls(lab):
    lab.open(in_course("00"))
    assert_still(lab, next(i for i, output in lab.outputs() if "<Explorer " in str(output)))


@pytest.mark.parametrize(
    "ending",
    [
        "panel.sessionContext.restartKernel()",
        "panel.sessionContext.shutdown()",
        "void panel.sessionContext.session.kernel.requestExecute({code: 'import os; os._exit(1)'})",
    ],
    ids=["restart", "shut down", "crash"],
)
def test_no_slider_outlives_its_kernel(lab, course, ending):
    lab.run(write(course / "ending.ipynb", new_code_cell(EXPLORE)))
    assert_live(lab, 0)
    lab.on_notebook(ending)
    if "_exit" in ending:
        lab.page.locator(".jp-Dialog .jp-mod-accept").click()  # "Kernel Restarting"
    assert_still(lab, 0)


def test_without_the_extension_a_restart_still_hides_the_controls(lab, course):
    lab.run(write(course / "restart.ipynb", new_code_cell(EXPLORE)))
    panel = lab.panel(0)
    style = lab.page.add_style_tag(content=".jp-OutputArea-output { display: block !important }")
    lab.on_notebook("panel.sessionContext.restartKernel()")
    panel.sliders.wait_for(state="hidden")
    words = panel.root.evaluate("(root) => getComputedStyle(root, '::before').content")
    assert panel.image.is_visible() and "Run All Cells" in words
    style.evaluate("(style) => style.remove()")


@pytest.mark.parametrize("kind", ["explorer", "figure"])
def test_shift_enter_shows_a_new_picture_and_run_all_does_not_go_back_to_it(lab, course, kind):
    code = EXPLORE if kind == "explorer" else EXPLORE.replace("()", ".still()")
    prose = [new_markdown_cell(PROSE) for _ in range(3)]
    name = write(course / f"{kind}.ipynb", prose[0], new_code_cell(code), *prose[1:])
    in_view = """(explorer) => {
        const box = explorer.getBoundingClientRect();
        const frame = explorer.closest(".jp-Notebook").getBoundingClientRect();
        return box.height > 300 && box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1;
    }"""
    explorer = lab.page.locator(".blbf-explorer" if kind == "explorer" else ".jp-RenderedImage")
    lab.open(name)
    lab.cell(0).click()
    for _ in range(2):
        lab.page.keyboard.press("Shift+Enter")
    lab.page.wait_for_function(in_view, arg=explorer.element_handle())
    assert lab.on_notebook("panel.content.activeCellIndex") == 2

    lab.command("notebook:run-all-cells")
    explorer.locator("img").wait_for(state="attached")
    lab.page.wait_for_timeout(1000)  # long enough for a wrong scroll
    assert not explorer.evaluate(in_view)


def test_a_folded_answer_has_a_box(lab):
    lab.open(in_course("00"))
    answer = lab.page.locator(".jp-RenderedMarkdown details").first
    assert answer.evaluate("(answer) => getComputedStyle(answer).borderBottomStyle") == "solid"
