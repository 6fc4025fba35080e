"""A change to the course reaches a student's copy or clone, and no edit is ever lost."""

import itertools
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from course_tools.updates.clone import update_clone
from course_tools.updates.copy import RECORD, update_copy
from course_tools.updates.record import built_as

ROOT = Path(__file__).parents[2]
A, B, PAGE = "notebooks/01_a.ipynb", "notebooks/02_b.ipynb", "docs/page.md"
HW = "notebooks/homework/hw1"
HANDOUT = f"{HW}/hw1.ipynb"
RELOAD = "If a lesson is open in JupyterLab, choose File > Reload Notebook from Disk."


def notebook(text, **metadata):
    cell = new_code_cell(text, id="cell", metadata=metadata)
    built = {"blbf": {"as_built": text}} if text.startswith(HANDOUT) else {}
    return nbformat.writes(new_notebook(cells=[cell], metadata=built)).encode()


def course(n):
    """The nth version, in which every file has changed."""
    files = {name: notebook(f"{name} {n}") for name in (A, B, HANDOUT)}
    tests = {f"{HW}/tests/{name}": f"{n}".encode() for name in ("index.json", f"q{n}.py")}
    return {**files, **tests, PAGE: f"Page\n{n}\n".encode()}


def beside(files, home=HW, place=f"{HW}-new"):
    return {n.replace(home, place): files[n] for n in files if n.startswith(home)}


def held(folder):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in names if not name.startswith(".")}


def run_and_save(path):
    saved = nbformat.read(path, as_version=4)
    for number, cell in enumerate(saved.cells):
        cell.id, cell.metadata.trusted = f"other-{number}", True
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = 9, [new_output("stream", text="ran")]
    saved.cells.append(new_code_cell(""))
    saved.metadata.language_info = {"name": "python", "version": "3.13"}
    path.write_bytes(nbformat.writes(saved).encode())
    return path.read_bytes()


def edit(path):
    saved = nbformat.read(path, as_version=4)
    saved.cells[-1].source += "\nmy answer"
    path.write_bytes(nbformat.writes(saved).encode())
    return path.read_bytes()


def update(folder, files, release="0.2.0"):
    """What is said. A second run must change nothing, and only repeat what was kept."""
    said, after = update_copy(files, folder, release), held(folder)
    again = [line for line in said if "The current version is" in line]
    assert update_copy(files, folder, release) == again and held(folder) == after
    return "\n".join(said)


@pytest.fixture
def copy(tmp_path):
    update(tmp_path / "copy", course(1))
    return tmp_path / "copy"


def test_what_was_only_run_or_saved_is_replaced_and_her_own_files_stay(copy):
    run_and_save(copy / A), run_and_save(copy / HANDOUT)
    (copy / PAGE).write_bytes(b"Page\r\n1\r\n")
    own = {"notebooks/mine.ipynb": notebook("mine"), f"{HW}/proof.jpg": b"a photograph"}
    for name, content in own.items():
        (copy / name).write_bytes(content)
    said = update(copy, course(2))
    assert held(copy) == course(2) | own
    assert f"Updated {A}" in said and "Reload Notebook from Disk" in said and "Kept" not in said


def test_new_pictures_arrive_unless_she_has_run_the_lesson(copy, tmp_path):
    ran = run_and_save(copy / A)
    redrawn = course(1) | {name: notebook(f"{name} 1", scrolled=True) for name in (A, B)}
    update(copy, redrawn)
    assert held(copy) == redrawn | {A: ran}


@pytest.mark.parametrize(
    "mine",
    [
        notebook("my answer"),
        notebook(f"{A} 1", slideshow={"slide_type": "skip"}),
        notebook(f"{A} 1").replace(b'"outputs"', b'"attachments": {"a.png": {}}, "outputs"'),
        notebook(f"{A} 1")[:50],
    ],
    ids=["source", "slide type", "attachment", "damaged"],
)
def test_an_edit_is_kept_and_the_new_version_comes_beside_it(copy, mine):
    (copy / A).write_bytes(mine)
    assert update(copy, course(1)) == ""
    said = update(copy, course(2))
    assert f"Kept {A}, which you edited. The current version is notebooks/01_a-new.ipynb" in said
    assert held(copy) == course(2) | {A: mine, "notebooks/01_a-new.ipynb": course(2)[A]}


def test_later_updates_replace_the_version_beside_until_she_edits_that_too(copy):
    new, newer = "notebooks/01_a-new.ipynb", "notebooks/01_a-new2.ipynb"
    mine = edit(copy / A)
    update(copy, course(2)), update(copy, course(3))
    assert held(copy) == course(3) | {A: mine, new: course(3)[A]}
    mine_too = edit(copy / new)
    assert newer not in update(copy, course(3))
    assert newer in update(copy, course(4))
    assert held(copy) == course(4) | {A: mine, new: mine_too, newer: course(4)[A]}

    (copy / A).unlink()  # she starts afresh, and the spare version goes
    assert f"Removed {newer}" in update(copy, course(4))
    assert held(copy) == course(4) | {new: mine_too}


def test_a_version_that_she_threw_away_or_moved_does_not_come_back(copy):
    edit(copy / A)
    update(copy, course(2))
    (copy / "notebooks/01_a-new.ipynb").replace(copy / A)
    mine = edit(copy / A)
    assert update(copy, course(2)) == "" and held(copy) == course(2) | {A: mine}
    assert "01_a-new.ipynb" in update(copy, course(3))


def test_a_lesson_that_jupyter_saves_over_the_update_is_updated_again(copy):
    still_open = run_and_save(copy / A)
    update(copy, course(2))
    (copy / A).write_bytes(still_open)
    update(copy, course(2))
    assert held(copy) == course(2)


@pytest.mark.parametrize("work", ["hw1.ipynb", "saved as.ipynb", "tests/index.json"])
def test_a_handout_with_work_in_it_keeps_its_tests_and_the_new_one_comes_whole(copy, work):
    (copy / HW / work).write_bytes(notebook("my answer"))
    before = beside(held(copy), place=HW)
    assert f"The current version is {HW}-new" in update(copy, course(2))
    assert beside(held(copy), f"{HW}/", f"{HW}/") == before
    assert beside(held(copy), f"{HW}-new", HW) == beside(course(2), place=HW)


def test_corrected_tests_reach_the_notebook_that_they_are_for_and_no_other(copy):
    mine = edit(copy / HANDOUT)
    update(copy, course(2) | {HANDOUT: course(1)[HANDOUT]})
    assert held(copy) == (kept := course(2) | {HANDOUT: mine})

    update(copy, course(3))
    mine_too = edit(copy / f"{HW}-new/hw1.ipynb")
    update(copy, course(4) | {HANDOUT: course(3)[HANDOUT]})
    expected = beside(kept, place=HW) | beside(course(4) | {HANDOUT: mine_too})
    assert beside(held(copy), place=HW) == expected


def test_the_real_handouts_say_which_version_they_are():
    builds = [built_as(path.read_bytes()) for path in ROOT.glob("notebooks/homework/*/*.ipynb")]
    assert builds and None not in builds


@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_a_renamed_handout_gets_its_own_corrections_and_no_others(copy, keeps_metadata):
    edit(copy / HANDOUT)
    update(copy, course(2))
    shutil.rmtree(copy / HW)
    (copy / f"{HW}-new").rename(copy / HW)
    mine = edit(copy / HANDOUT) if keeps_metadata else notebook("my answer")
    (copy / HANDOUT).write_bytes(mine)
    update(copy, corrected := course(2) | {f"{HW}/tests/q2.py": b"corrected"})
    assert held(copy) == corrected | {HANDOUT: mine}
    update(copy, course(1))
    assert beside(held(copy), place=HW) == beside(corrected | {HANDOUT: mine}, place=HW) | beside(
        course(1)
    )


def test_a_notebook_copied_from_the_other_version_changes_nothing(copy):
    edit(copy / HANDOUT)
    update(copy, course(2))
    shutil.copy(copy / HANDOUT, copy / f"{HW}-new/other.ipynb")
    shutil.copy(copy / f"{HW}-new/hw1.ipynb", copy / HW / "other.ipynb")
    before = held(copy)
    update(copy, course(2))
    assert held(copy) == before


def test_a_handout_whose_notebook_is_away_keeps_its_tests(copy):
    (copy / HANDOUT).unlink()
    assert update(copy, course(1)) == f"Updated {HW}\n{RELOAD}" and held(copy) == course(1)
    (copy / HANDOUT).unlink()
    for _ in range(2):  # and the current handout is put back
        update(copy, course(2))
        assert held(copy / HW / "tests") == beside(course(1), f"{HW}/tests/", "")
        assert held(copy / f"{HW}-new") == beside(course(2), f"{HW}/", "")
        shutil.rmtree(copy / f"{HW}-new")


def test_a_correction_that_is_taken_back_is_announced(copy):
    edit(copy / A), edit(copy / HANDOUT)
    update(copy, course(2))
    edit(copy / "notebooks/01_a-new.ipynb"), edit(copy / f"{HW}-new/hw1.ipynb")
    said = update(copy, course(1)).splitlines()
    assert f"Kept {HW}-new, which you edited. The current version is {HW}" in said
    assert "Added notebooks/01_a-new2.ipynb" in said


def test_what_a_killed_run_left_is_cleared(copy):
    (copy / "docs/.page.md.part").write_bytes(b"Half of a much longer page")
    update(copy, course(2))
    assert held(copy) == course(2)


def test_what_is_dropped_goes_unless_it_was_edited(copy):
    mine = edit(copy / A)
    run_and_save(copy / B)
    update(copy, course(2))
    said = update(copy, {PAGE: b"All that is left"})
    assert held(copy) == {PAGE: b"All that is left", A: mine} and not (copy / HW).exists()
    assert f"Removed {B}" in said and f"Kept {A}, which you edited. It has left" in said


def test_a_file_of_her_own_is_not_lost_to_a_new_lesson_of_that_name(copy):
    (copy / "notebooks/03_c.ipynb").write_bytes(b"mine")
    update(copy, course(1) | {"notebooks/03_c.ipynb": notebook("c")})
    assert (copy / "notebooks/03_c.ipynb").read_bytes() == b"mine"
    assert (copy / "notebooks/03_c-new.ipynb").read_bytes() == notebook("c")


@pytest.mark.skipif(os.name == "nt", reason="Windows may refuse links")
def test_a_link_is_neither_replaced_nor_written_through(copy, tmp_path):
    (copy / A).replace(tmp_path / "synced.ipynb")
    (copy / A).symlink_to(tmp_path / "synced.ipynb")
    update(copy, course(2))
    assert (copy / A).is_symlink() and (copy / A).read_bytes() == course(1)[A]
    assert (copy / "notebooks/01_a-new.ipynb").read_bytes() == course(2)[A]


def interrupt_at(patch, step):
    """Stop just before the nth replacement or removal of a file."""
    steps = itertools.count()

    def stopping(real):
        def method(path, *more, **options):
            is_tidying = not more and path.suffix == ".part"
            if not is_tidying and next(steps) == step:
                raise KeyboardInterrupt
            return real(path, *more, **options)

        return method

    patch.setattr(Path, "replace", stopping(Path.replace))
    patch.setattr(Path, "unlink", stopping(Path.unlink))


@pytest.mark.slow
@pytest.mark.parametrize("edited", [A, HANDOUT])
@pytest.mark.parametrize("then", [2, 3], ids=["the same version", "a later one"])
def test_an_interruption_at_any_write_loses_nothing(copy, tmp_path, monkeypatch, edited, then):
    def version(n):
        return {name: content for name, content in course(n).items() if name != B}

    mine = edit(copy / edited)
    update(shutil.copytree(copy, tmp_path / "whole"), version(then))
    for step in itertools.count():
        folder = shutil.copytree(copy, tmp_path / f"{step}")
        with monkeypatch.context() as patch:
            interrupt_at(patch, step)
            try:
                update_copy(version(2), folder, "0.2.0")
                break
            except KeyboardInterrupt:
                pass
        assert (folder / edited).read_bytes() == mine
        for path in folder.glob("notebooks/homework/*/hw1.ipynb"):
            if not (path.parent / "tests/index.json").exists():
                continue  # no check runs
            n = 2 if path.read_bytes() == course(2)[HANDOUT] else 1
            assert held(path.parent / "tests") == beside(course(n), f"{HW}/tests/", "")
        assert "which you edited" in update(folder, version(then))
        assert held(folder) == held(tmp_path / "whole") and not list(folder.rglob("*.part"))
    assert step >= 9


def test_an_older_installation_leaves_a_newer_copy_alone(copy):
    update(copy, course(2), release="0.10.0")
    assert "newer release" in update_copy(course(1), copy, "0.9.1")[0]
    (copy / RECORD).write_text(json.dumps({"version": 2}))
    assert "newer release" in update_copy(course(1), copy, "9.0.0")[0]
    assert held(copy) == course(2)


@pytest.mark.parametrize("content", ["", "[]", '{"version": 1}'])
def test_a_damaged_record_has_a_remedy_that_loses_nothing(copy, content):
    mine = edit(copy / A)
    (copy / RECORD).write_text(content)
    with pytest.raises(ValueError, match="is damaged. Delete it"):
        update(copy, course(1))
    (copy / RECORD).unlink()
    update(copy, course(1))
    assert held(copy) == course(1) | {A: mine, "notebooks/01_a-new.ipynb": course(1)[A]}


@pytest.fixture(params=["09f138e", "cdd41a0"])
def released(request, tmp_path):
    """A lesson, a page and a handout, from a copy that the release's own `blbf lab` made."""
    shutil.unpack_archive(Path(__file__).with_name("released_copies.zip"), tmp_path)
    return tmp_path / request.param


def test_a_copy_from_before_the_record_is_updated(released):
    run_and_save(released / "notebooks/00_start_here.ipynb")
    update(released, files := course(1) | {"docs/install.md": b"new"})
    assert held(released) == files


def test_an_edit_in_such_a_copy_is_kept_and_only_a_real_change_comes_beside_it(released):
    home, files = "notebooks/homework/hw2", held(released)
    work = {name: edit(released / name) for name in files if name.endswith(".ipynb")}
    changed = files | {f"{home}/hw2.ipynb": notebook("new"), f"{home}/tests/index.json": b"new"}
    update(released, changed)
    assert held(released) == files | work | beside(changed, home, f"{home}-new")


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """`publish(files)` commits them as the lecturer's course. The first call makes the clone."""
    if not shutil.which("git"):
        pytest.skip("Git is not installed")
    (tmp_path / "config").write_text("[user]\nname = Test\nemail = test@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    origin, clone = tmp_path / "origin", tmp_path / "a clone"
    git(tmp_path, "init", "-q", "origin")

    def publish(files, *options):
        git(origin, "rm", "-rq", "--ignore-unmatch", ".")
        for name, content in files.items():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            (origin / name).write_bytes(content)
        git(origin, "add", ".")
        git(origin, "commit", "-qm", "A change", *options)
        if not clone.exists():
            git(tmp_path, "clone", "-q", origin, clone)
        return clone

    return publish


@pytest.mark.slow
@pytest.mark.parametrize("commits", [False, True], ids=["saved", "committed"])
def test_a_clone_gets_every_correction_and_keeps_every_edit(publish, commits):
    clone = publish(course(1))
    run_and_save(clone / B)
    mine = {name: edit(clone / name) for name in (A, HANDOUT)}
    if commits:
        git(clone, "commit", "-qam", "My work")
    old_handout = beside(held(clone), place=HW)
    corrected = course(3) | {f"{HW}/tests/q3.py": b"corrected"}
    for files in course(2), course(3), corrected:
        publish(files)
        update_clone(clone)
        new = {"notebooks/01_a-new.ipynb": files[A], B: files[B], PAGE: files[PAGE]}
        assert held(clone) == old_handout | mine | new | beside(files)
        assert git(clone, "diff", "--cached") == git(clone, "log", "..@{u}") == ""
        for name in mine:  # what a push would hand in
            assert ("my answer" in git(clone, "show", f"HEAD:{name}")) == commits
    assert ("My work" in git(clone, "log")) == commits
    head = git(clone, "rev-parse", "HEAD")
    assert update_clone(clone)[-1] == "The course is up to date."
    assert git(clone, "rev-parse", "HEAD") == head


def test_a_clone_is_repaired_when_the_course_has_not_changed(publish):
    clone = publish(course(1))
    edit(clone / HANDOUT)
    publish(course(2))
    update_clone(clone)
    git(clone, "restore", HANDOUT)
    (clone / B).unlink()
    update_clone(clone)
    assert held(clone) == course(2)


@pytest.mark.slow
@pytest.mark.parametrize("commits", [False, True], ids=["saved", "committed"])
def test_a_clone_follows_a_rewritten_history(publish, tmp_path, monkeypatch, commits):
    clone = publish(course(1))
    mine = {"notes.txt": b"mine"}
    (clone / "notes.txt").write_bytes(b"mine")
    if commits:
        git(clone, "add", "."), git(clone, "commit", "-qm", "My work")
    (tmp_path / "anonymous").write_text("[user]\nuseConfigOnly = true\n")

    def check(files):
        with monkeypatch.context() as patch:
            patch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "anonymous"))
            git(clone, "fetch", "-q")  # as an editor does by itself
            assert "Kept" not in "".join(update_clone(clone))
        assert held(clone) == files | mine and git(clone, "diff", "HEAD") == ""
        assert bool(git(clone, "log", "@{u}..")) == commits

    for n in 2, 3:  # each is a history with nothing in common with the last
        publish(course(n), "--amend")
        check(course(n))
    publish(course(4))
    check(course(4))
    git(tmp_path / "origin", "reset", "-q", "--hard", "HEAD~")
    check(course(3))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no executable bit")
def test_a_new_script_can_be_run(publish, tmp_path):
    clone = publish(course(1))
    publish(course(1) | {"run": b"#!/bin/sh\n"})
    (tmp_path / "origin/run").chmod(0o755)
    git(tmp_path / "origin", "commit", "-qam", "Make it executable")
    update_clone(clone)
    assert os.access(clone / "run", os.X_OK) and git(clone, "status", "--short") == ""


def test_ctrl_c_ends_an_update_with_no_traceback(monkeypatch):
    def interrupted(root):
        raise KeyboardInterrupt

    monkeypatch.setattr("course_tools.updates.clone.update_clone", interrupted)
    with pytest.raises(SystemExit, match="130"):
        runpy.run_module("course_tools.updates")


def test_an_interrupted_update_of_a_clone_carries_on(publish, monkeypatch):
    clone = publish(course(1))
    mine = edit(clone / A)
    publish(course(2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(patch, 4)
        update_clone(clone)
    publish(course(3))
    update_clone(clone)
    assert held(clone) == course(3) | {A: mine, "notebooks/01_a-new.ipynb": course(3)[A]}


@pytest.mark.slow
def test_a_clone_from_before_the_command_follows_the_docs_with_nothing_installed(publish):
    clone = publish(course(1))
    run_and_save(clone / A)
    paths = [
        ROOT / "start.py",
        ROOT / "course_tools/__init__.py",
        *ROOT.glob("course_tools/updates/*.*"),
    ]
    tools = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in paths}
    publish(course(2) | tools)

    def python(*words):
        environment = {**os.environ, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run([sys.executable, "-S", *words], cwd=clone, env=environment, check=True)

    steps = 'git fetch\ngit restore --source="@{u}" course_tools/updates\n'
    page = (ROOT / "docs/install.md").read_text(encoding="utf-8")
    assert f"{steps}python -m course_tools.updates\n" in page
    for line in steps.replace('"', "").splitlines():
        git(clone, *line.split()[1:])
    python("-m", "course_tools.updates")
    assert held(clone) == course(2) | tools and git(clone, "status", "--short") == ""
    publish(course(3) | tools)
    python("start.py", "update")
    assert held(clone) == course(3) | tools


def test_a_clone_that_cannot_be_updated_is_told_why(publish, tmp_path):
    with pytest.raises(ValueError, match="not a Git clone"):
        update_clone(tmp_path)
    clone = publish(course(1))
    for elsewhere in "--create=mine", "--detach":
        git(clone, "switch", "-q", elsewhere)
        with pytest.raises(ValueError, match="not on the course's branch"):
            update_clone(clone)

    (clone / PAGE).write_text("stashed")
    git(clone, "stash", "-q")
    (clone / PAGE).write_text("committed")
    git(clone, "commit", "-qam", "Mine")
    subprocess.run(["git", "stash", "pop"], cwd=clone, capture_output=True)
    with pytest.raises(ValueError, match="conflict unfinished"):
        update_clone(clone)
    git(clone, "reset", "-q", "--hard", "HEAD~")

    (tmp_path / "origin").rename(tmp_path / "gone")
    with pytest.raises(ValueError, match="`git fetch --quiet` failed"):
        update_clone(clone)
    assert held(clone) == course(1)
