"""The copies for Colab, and their branch. `try_colab.py` runs them with Colab's packages."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager
from lesson_code import OUTLINE, ROOT
from packaging.requirements import Requirement

from course_tools.homework._written import parse_notebook, stray_text
from course_tools.relink import course_files
from course_tools.site import colab
from course_tools.updates.folder import write

IN_COLAB = "https://colab.research.google.com/github/owner/course/blob/blbf-colab/"
HANDOUTS = sorted(path.parent.name for path in ROOT.glob("notebooks/homework/*/tests"))
needs_bash = pytest.mark.skipif(os.name == "nt", reason="`bash` may be WSL's there")


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    course, folder = tmp_path_factory.mktemp("course"), tmp_path_factory.mktemp("colab")
    for name, content in course_files(OUTLINE).items():
        write(course / name, content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(colab, "_version", lambda _: "abc123-dirty")
        colab.write_copies(course, folder, "owner/course")
    return folder


def test_our_floors_admit_colabs_versions():
    lines = Path(__file__).with_name("colab_versions.txt").read_text("utf-8").splitlines()
    versions = dict(line.split("==") for line in lines if "==" in line)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = {need.name: need.specifier for need in map(Requirement, project["dependencies"])}
    assert [n for n in needs.keys() & versions if versions[n] not in needs[n]] == []
    # The copies install with --no-deps, so no notebook may need these.
    lacking = {"jupyterlab", "jupyterlab-slideshow", "sphinx-mathjax-offline"}
    assert needs.keys() - versions.keys() == lacking


def test_a_copy_installs_its_own_commit_and_links_to_what_exists(copies):
    for name in OUTLINE.notebooks:
        notebook = nbformat.read(copies / name, as_version=4)
        nbformat.validate(notebook)
        setup, *cells = notebook.cells
        assert (
            '--no-deps "blbf-course @ git+https://github.com/owner/course@abc123"' in setup.source
        )
        original = nbformat.read(ROOT / name, as_version=4).cells
        assert [cell.get("outputs") for cell in cells] == [cell.get("outputs") for cell in original]
        assert not [cell for cell in cells if "start.py data" in cell.source], name
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        for link in re.findall(r"\]\(([^)#\s]+)", text):
            path = link.removeprefix("https://github.com/owner/course/blob/abc123/")
            if link.startswith(IN_COLAB):
                assert (copies / link.removeprefix(IN_COLAB)).is_file(), link
            elif not path.startswith("http"):
                assert path != link and (ROOT / path).is_file(), link
        assert f'"{IN_COLAB}{name}"' in colab.run_links("owner/course", name)


@pytest.mark.parametrize("name", HANDOUTS)
def test_a_handout_gets_its_folder_and_a_second_run_changes_nothing(
    copies, name, tmp_path, monkeypatch
):
    source = ROOT / "notebooks/homework" / name
    copy = copies / "notebooks/homework" / name / f"{name}.ipynb"
    setup, *cells = nbformat.read(copy, as_version=4).cells
    assert cells == nbformat.read(source / copy.name, as_version=4).cells
    index = json.loads((source / "tests/index.json").read_bytes())
    assert stray_text(parse_notebook(copy.read_bytes()), index) == []

    monkeypatch.chdir(tmp_path)
    exec(TransformerManager().transform_cell(setup.source), {})  # at home, or in grading
    assert list(tmp_path.iterdir()) == []

    monkeypatch.setitem(sys.modules, "google.colab", object())
    code, folder = setup.source.replace("%pip", "# %pip"), tmp_path.resolve() / name
    exec(code, {})
    wanted = {path.name for path in source.glob("[!._]*")} - {copy.name}
    assert {path.name for path in folder.iterdir()} == wanted
    (folder / "tests/q1.json").write_text("mine", "utf-8")
    for start in folder, tmp_path:  # in the same kernel, and after a restart
        os.chdir(start)
        exec(code, {})
        assert Path.cwd() == folder
    assert (folder / "tests/q1.json").read_text("utf-8") == "mine"


def git(*words):
    done = subprocess.run(["git", *words], check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout.strip()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The current folder: a course of one lesson, pushed to its origin."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    (tmp_path / "config").write_text("[user]\nname = A\nemail = a@example.org\n", "utf-8")
    git("init", "-q", "--bare", tmp_path / "origin")
    git("clone", "-q", tmp_path / "origin", tmp_path / "my course")
    monkeypatch.chdir(tmp_path / "my course")
    monkeypatch.setattr(colab, "course_folder", Path.cwd)
    write(Path(".gitignore"), b"/site/\n")
    edit("![A map](map.png)")
    commit()
    git("push", "-q", "origin", "HEAD")


def edit(text):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    write(Path("notebooks/01.ipynb"), nbformat.writes(notebook).encode())


def commit():
    git("add", "-A")
    git("commit", "-qm", "Edit")


def publish():
    colab.write_copies(Path.cwd(), Path("site/colab"), "owner/course")
    script = ROOT / ".github/push-colab.sh"
    return subprocess.run(["bash", script], capture_output=True, text=True)


@needs_bash
def test_each_push_adds_a_commit_whose_copies_origin_can_install(clone):
    assert publish().returncode == 0
    first, copy = git("rev-parse", "origin/blbf-colab"), "origin/blbf-colab:notebooks/01.ipynb"
    assert f"/raw/{git('rev-parse', 'HEAD')}/notebooks/map.png)" in git("show", copy)

    edit("Corrected")
    assert "Commit, push and build again" in publish().stderr
    commit()
    assert "Run git push first" in publish().stderr
    git("push", "-q", "origin", "HEAD")
    assert publish().returncode == 0
    assert git("rev-parse", "origin/blbf-colab^") == first
    assert "Corrected" in git("show", copy) and git("rev-parse", "HEAD") in git("show", copy)
    assert git("status", "--porcelain") == ""


@needs_bash
def test_someone_elses_branch_is_left_alone(clone):
    git("push", "-q", "origin", "HEAD:refs/heads/blbf-colab")
    assert "holds something else" in publish().stderr
    assert git("ls-remote", "origin", "blbf-colab").startswith(git("rev-parse", "HEAD"))
