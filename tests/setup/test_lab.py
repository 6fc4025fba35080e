"""`blbf lab` hands out the course without ever overwriting a student's work."""

import os

import pytest

from course_tools import lab
from course_tools.cli import main


def hand_out(folder):
    return main(["lab", str(folder), "--copy-only"])


def test_a_second_run_keeps_edits_and_restores_what_is_missing(tmp_path, capsys):
    folder = tmp_path / "my cours é"
    assert hand_out(folder) == 0
    assert {path.name for path in folder.iterdir()} - {"course_utils"} == {"docs", "notebooks"}
    (folder / lab.FIRST_LESSON).write_text("my notes", encoding="utf-8")
    (folder / "docs/data.md").unlink()
    capsys.readouterr()

    assert hand_out(folder) == 0
    assert (folder / lab.FIRST_LESSON).read_text(encoding="utf-8") == "my notes"
    original = lab.course_folder() / "docs/data.md"
    assert (folder / "docs/data.md").read_bytes() == original.read_bytes()
    out = capsys.readouterr().out
    assert "files added: 1" in out and "00_start_here.ipynb" in out


def test_an_interrupted_copy_is_not_mistaken_for_an_edit(tmp_path, monkeypatch):
    def interrupted(descriptor):
        os.truncate(descriptor, 4)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", interrupted)
        assert hand_out(tmp_path) == 130
    assert lab.copy_course(tmp_path)[1] == []
    assert list(tmp_path.rglob("*.part")) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows may refuse links")
def test_a_copys_links_to_the_code_work_and_a_folder_of_that_name_is_kept(tmp_path):
    (tmp_path / "course_utils").symlink_to(tmp_path / "an environment that has gone")
    assert hand_out(tmp_path) == 0
    assert "def train_poem" in (tmp_path / "course_utils/learners/poem.py").read_text("utf-8")

    (tmp_path / "mine/course_utils").mkdir(parents=True)
    assert hand_out(tmp_path / "mine") == 0
    assert list((tmp_path / "mine/course_utils").iterdir()) == []


def test_a_file_is_not_a_folder(tmp_path, capsys):
    (tmp_path / "essay.txt").write_text("mine", encoding="utf-8")
    assert hand_out(tmp_path / "essay.txt") == 2
    assert "essay.txt is a file" in capsys.readouterr().err


def test_the_course_is_not_copied_into_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(lab, "course_folder", tmp_path.resolve)
    with pytest.raises(ValueError, match="inside the course's own files"):
        lab.copy_course(tmp_path / "notebooks/mine")
