"""Copies of the notebooks that run in Colab as they are, and the links to Colab and Binder.

Colab opens a notebook only from GitHub, so `.github/push-colab.sh` puts the copies on a branch.
"""

import os
import posixpath
import re
import shutil
import subprocess
from pathlib import Path

import nbformat

from course_tools.lab import course_folder
from course_tools.updates.folder import write

_COLAB = "https://colab.research.google.com/github/{}/blob/blbf-colab/{}"
_BINDER = "https://mybinder.org/v2/gh/{}/HEAD?urlpath=lab/tree/{}"
# Colab has all that the notebooks import, and its kernel dies if pip replaces some of that.
# The test for Colab keeps a downloaded copy harmless at home and in grading.
_INSTALL = """# Run this cell first. In Colab, it installs the course.
import sys

if "google.colab" in sys.modules:
    %pip install -q --no-deps "blbf-course @ git+https://github.com/{}@{}\""""
_ENTER = """
    from course_tools.site.colab import enter_handout

    enter_handout("{}")"""
_LINK = re.compile(r"(!?)(\[[^\[\]]*\])\(([\w./-]+\.[a-z]\w*)(#[^)\s]*)?\)")
_FETCH = re.compile(r"`python start\.py (data \w+)`( in a terminal)?")


def run_links(repository: str, name: str) -> str:
    """HTML that opens the notebook `name`, a path in the course, on Binder or Colab."""
    binder, colab = _BINDER.format(repository, name), _COLAB.format(repository, name)
    return f'<a href="{binder}">Run it on Binder</a> · <a href="{colab}">Run it on Colab</a>'


def write_copies(course: Path, folder: Path, repository: str) -> None:
    """Fill `folder` with the lessons, side paths and handouts of `course`, ready for Colab."""
    paths = [*course.glob("notebooks/*.ipynb"), *course.glob("notebooks/further/*.ipynb")]
    handouts = [tests.parent for tests in course.glob("notebooks/homework/*/tests")]
    paths += [handout / f"{handout.name}.ipynb" for handout in handouts]
    copies = {path.relative_to(course).as_posix(): path for path in paths}
    version = _version(course_folder())
    commit = version.removesuffix("-dirty")

    def absolute(link: re.Match[str]) -> str:
        picture, words, path, anchor = link.groups("")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        if target in copies:
            return f"{words}({_COLAB.format(repository, target)})"
        view = "raw" if picture else "blob"
        return f"{picture}{words}(https://github.com/{repository}/{view}/{commit}/{target}{anchor})"

    for name, path in copies.items():
        notebook, setup = nbformat.read(path, as_version=4), _INSTALL.format(repository, commit)
        if path.parent in handouts:  # grading takes any changed cell for the student's own
            setup += _ENTER.format(path.stem)
        else:
            for cell in notebook.cells:
                cell.source = _FETCH.sub(r"`!blbf \1` in a cell", cell.source)
                if cell.cell_type == "markdown":
                    cell.source = _LINK.sub(absolute, cell.source)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(setup, id="colab-setup"))
        write(folder / name, nbformat.writes(nbformat.v4.upgrade(notebook)).encode())
    write(folder / "built-from.txt", f"{version}\n".encode())


def _version(course: Path) -> str:
    """The commit, with "-dirty" if files differ from it. Outside a clone, the newest: "HEAD"."""
    if not ((course / ".git").exists() and shutil.which("git")):
        return "HEAD"
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*"]
    done = subprocess.run(describe, cwd=course, capture_output=True, text=True)
    return done.stdout.strip() or "HEAD"


def enter_handout(name: str) -> None:
    """In Colab: work in a folder with the handout's checks and data. No file is replaced."""
    source = course_folder() / "notebooks/homework" / name
    folder = Path.cwd() if Path.cwd().name == name else Path.cwd() / name
    # The blank notebook stays behind, or `check_all` would report on its written answers.
    for path in source.rglob("*.*"):
        if path.suffix != ".ipynb" and not (copy := folder / path.relative_to(source)).exists():
            write(copy, path.read_bytes())
    os.chdir(folder)
    print(
        "The checks and the data are ready. To keep your work, choose File > Save a copy in Drive."
        "\nTo hand it in, choose File > Download > Download .ipynb."
    )
