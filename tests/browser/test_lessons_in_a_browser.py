"""Every lesson and every explorer, run in JupyterLab as a student would run them."""

import pytest
from lesson_code import FOLDER, NOTEBOOKS, OUTLINE

pytestmark = pytest.mark.slow


def test_the_command_opens_the_first_lesson(lab):
    assert lab.landed_on == OUTLINE.lessons[0]


@pytest.mark.parametrize("lesson", NOTEBOOKS.values(), ids=lambda path: path.stem)
def test_a_lesson_runs_and_each_explorer_answers_the_keyboard(lab, lesson):
    lab.run(lesson.relative_to(FOLDER.parent).as_posix())
    outputs = lab.outputs()
    assert not [o for _, o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]

    room = lab.page.locator(".jp-Notebook").bounding_box()["height"]
    moved = 0
    for panel in lab.explorers():
        assert panel.cut_labels() == []
        assert panel.root.bounding_box()["height"] <= room, "picture and controls do not fit"
        before = panel.picture()
        panel.move_a_slider()
        assert panel.picture() != before
        assert panel.problems() == []
        panel.press("Reset")
        assert panel.picture() == before
        moved += 1

    assert moved == lesson.read_text(encoding="utf-8").count('"<Explorer ')
    assert len(lab.outputs()) == len(outputs)
    assert lab.logged() == []
    assert lab.broken_formulas() == []
