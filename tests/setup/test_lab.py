"""`blbf lab` hands out the course without ever overwriting a student's work."""

import os
import shutil

import pytest
from lesson_code import OUTLINE

from course_tools import lab
from course_tools.cli import main


def hand_out(folder):
    return main(["lab", str(folder), "--copy-only"])


def test_a_second_run_keeps_edits_and_restores_what_is_missing(tmp_path, capsys):
    folder = tmp_path / "my cours é"
    assert hand_out(folder) == 0
    names = {path.name for path in folder.iterdir()} - {"course_utils"}
    assert names == {".blbf-copy.json", "course.toml", "docs", "notebooks"}
    (folder / OUTLINE.lessons[0]).write_text("my notes", encoding="utf-8")
    (folder / "docs/data.md").unlink()
    capsys.readouterr()

    assert hand_out(folder) == 0
    assert (folder / OUTLINE.lessons[0]).read_text(encoding="utf-8") == "my notes"
    original = lab.course_folder() / "docs/data.md"
    assert (folder / "docs/data.md").read_bytes() == original.read_bytes()
    assert capsys.readouterr().out.splitlines()[1:] == ["Added docs/data.md"]


def test_a_checkout_and_another_clone_are_left_alone(tmp_path):
    assert lab.copy_course(lab.course_folder()) == []
    assert not (lab.course_folder() / ".blbf-copy.json").exists()
    for name in ".git", "course_tools":
        (tmp_path / name).mkdir()
    assert "python start.py update" in lab.copy_course(tmp_path)[0]
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows may refuse links")
def test_a_copys_links_to_the_code_work_and_a_folder_of_that_name_is_kept(tmp_path):
    (tmp_path / "an old checkout").mkdir()
    (tmp_path / "course_utils").symlink_to(tmp_path / "an old checkout")
    assert hand_out(tmp_path) == 0
    assert "def train_poem" in (tmp_path / "course_utils/learners/poem.py").read_text("utf-8")

    (tmp_path / "mine/course_utils").mkdir(parents=True)
    assert hand_out(tmp_path / "mine") == 0
    assert list((tmp_path / "mine/course_utils").iterdir()) == []


def test_a_file_is_not_a_folder(tmp_path, capsys):
    (tmp_path / "essay.txt").write_text("mine", encoding="utf-8")
    assert hand_out(tmp_path / "essay.txt") == 2
    assert "essay.txt is a file" in capsys.readouterr().err


@pytest.fixture
def toy(tmp_path, monkeypatch):
    course = tmp_path.resolve() / "course"
    (course / "notebooks").mkdir(parents=True)
    shutil.copy(lab.course_folder() / OUTLINE.lessons[0], course / "notebooks/01_a.ipynb")
    (course / "course.toml").write_text('version = 1\ntitle = "A toy"\nlessons.All.01_a = "Why?"')
    monkeypatch.setattr(lab, "course_folder", lambda: course)
    return course


def test_it_opens_the_first_lesson_that_is_listed(toy, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(lab, "launch", lambda folder, name, args: opened.append(folder / name))
    assert main(["lab", str(tmp_path / "copy")]) == 0
    assert [path.name for path in opened if path.is_file()] == ["01_a.ipynb"]


def test_an_unzipped_download_is_told_of_its_old_code(toy, tmp_path):
    (tmp_path / "old/course_tools").mkdir(parents=True)
    assert "Delete start.py" in lab.copy_course(tmp_path / "old")[-1]
    (tmp_path / "old/course_tools").rmdir()
    assert lab.copy_course(tmp_path / "old") == []


def test_the_course_is_not_copied_into_itself(toy):
    with pytest.raises(ValueError, match="inside the course's own files"):
        lab.copy_course(toy / "notebooks/mine")


@pytest.mark.skipif(os.name == "nt", reason="Windows may refuse links")
def test_nor_through_a_link(toy, tmp_path):
    (tmp_path / "notebooks").symlink_to(toy / "notebooks")
    with pytest.raises(ValueError, match="inside the course's own files"):
        lab.copy_course(tmp_path)
