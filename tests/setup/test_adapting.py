"""A lecturer adapts the course by editing course.toml, as the guide says."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from lesson_code import whole_course
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_tools.cli import main
from course_tools.outline import read_outline

ROOT = Path(__file__).parents[2]
TOY = 'version = 1\ntitle = "A toy"\n[lessons.All]\n01_a = "A?"\n02_b = "B?"\n03_c = "C?"\n'


def write_lesson(path, text, *code):
    cells = [new_markdown_cell(text), *map(new_code_cell, code)]
    nbformat.write(new_notebook(cells=cells), path)


def opening(path):
    return nbformat.read(path, as_version=4).cells[0].source


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notebooks").mkdir()
    for name in "01_a", "02_b", "03_c":
        write_lesson(f"notebooks/{name}.ipynb", f"# {name[-1]}\nSee [b](02_b.ipynb#top).")
    Path("README.md").write_text("# Old\n<!-- From course.toml -->\n<!-- End -->\n")
    Path("course.toml").write_text(TOY)
    return Path("course.toml")


def test_links_follow_the_outline_and_come_back_with_a_lesson(toy, capsys):
    assert main(["relink"]) == 0
    whole = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "Previous: [a](01_a.ipynb) · Next: [c](03_c.ipynb)" in opening("notebooks/02_b.ipynb")

    toy.write_text(TOY.replace('02_b = "B?"\n', "").replace("C?", "C | <D>?"))
    assert main(["relink"]) == 0
    assert "01_a.ipynb still speaks of a notebook that is not listed" in capsys.readouterr().out
    assert re.findall(r"\]\((.*?)\)", opening("notebooks/01_a.ipynb")) == ["03_c.ipynb"]
    assert "| [c](notebooks/03_c.ipynb) | C \\| \\<D>? |" in Path("README.md").read_text()
    assert "02_b" not in Path("README.md").read_text()

    toy.write_text(TOY)
    assert main(["relink"]) == 0
    assert {path: path.read_bytes() for path in whole} == whole


def test_an_outline_saved_on_windows_is_the_same(toy):
    clean = read_outline(Path())
    toy.write_bytes(TOY.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_outline(Path()) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"B?"', "B?", "line 5"),
        ("version = 1", "version = 2", "reads `version = 1`"),
        ('title = "A toy"', "", "the title is missing"),
        ("[lessons.All]", "[lesson.All]", "'lesson' is unknown"),
        ("[lessons.All]", "[lessons]", "put each notebook under"),
        ("[lessons.All]", "[further]", "no lesson is listed"),
        ("02_b", "02_d", "there is no notebooks/02_d.ipynb"),
        ("02_b", "02_b.ipynb", 'without ".ipynb"'),
        ("02_b", '"../02_b"', "only letters"),
        ('"C?"', '"C?"\n[lessons.More]\n01_a = "Again?"', "01 is listed twice"),
        ("A toy", "Caf\xe9", "not in UTF-8"),
    ],
)
def test_a_bad_outline_gets_one_message_and_changes_nothing(toy, capsys, old, new, message):
    toy.write_bytes(TOY.replace(old, new).encode("latin-1"))
    before = Path("README.md").read_bytes()
    assert main(["relink"]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert "course.toml" in said and message in said
    assert Path("README.md").read_bytes() == before


def test_a_lesson_needs_a_title(toy, capsys):
    write_lesson("notebooks/02_b.ipynb", "No heading")
    assert main(["relink"]) == 2
    assert "02_b.ipynb has no title" in capsys.readouterr().err


@pytest.mark.slow
@whole_course
def test_the_guides_steps_rename_the_course_drop_a_lesson_and_add_one(tmp_path):
    pytest.importorskip("myst_nb", reason="the site extra is not installed")
    fork, copy, title = tmp_path / "fork", tmp_path / "copy", "Bandits <b>& *logs*: CS 101"
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "blbf-course")
    shutil.copytree(ROOT, fork, ignore=litter)

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(fork), "BLBF_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-m", *map(str, words)]
        done = subprocess.run(command, cwd=fork, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode(errors="replace")

    def edit_outline(pattern, new):
        text = (fork / "course.toml").read_text(encoding="utf-8")
        (fork / "course.toml").write_text(re.sub(pattern, new, text, flags=re.M), encoding="utf-8")

    python("course_tools", "lab", copy, "--copy-only")
    edit_outline("^title = .*", f'title = "{title}"')
    edit_outline("^07_.*\n", "")
    edit_outline(
        r"^\[further\]", '[lessons."Week 9: ours"]\n99_ranks = "And a ranking?"\n[further]'
    )
    write_lesson(fork / "notebooks/99_ranks.ipynb", "# 99. Ranks", "%precision 2\nprint(6 * 7)")
    (fork / "notebooks/07_poem_text_classification.ipynb").unlink()
    python("course_tools", "rebuild", "99")
    python("course_tools", "relink")

    python("course_tools", "lab", copy, "--copy-only")
    assert not list(copy.glob("notebooks/07_*")) and not list(copy.rglob("*-new*"))
    assert "Next: [8. BanditNet]" in opening(copy / "notebooks/06_poem.ipynb")
    assert "Previous: [" in opening(copy / "notebooks/99_ranks.ipynb")
    for path in [*fork.glob("*.md"), *copy.glob("docs/*.md"), *copy.glob("notebooks/**/*.ipynb")]:
        assert not re.search(r"\]\([^)]*07_poem", path.read_text(encoding="utf-8")), path

    collected = python("pytest", "--collect-only", "-q")
    assert "99_ranks" in collected and "07_poem" not in collected
    python("pytest", "tests/notebooks/test_committed.py", "-k", "link or outline or 99")

    # The site needs no `relink`. All but two lessons are dropped here, to keep it quick.
    edit_outline(r"^(?!00_|99_|title|version)\w+ = .*\n", "")
    python("course_tools", "site", tmp_path / "site", "--strict", "--frames", "few")
    front = BeautifulSoup((tmp_path / "site/index.html").read_bytes(), "html.parser")
    assert front.article.h1.text.rstrip("#") == front.select_one(".logo__title").text == title
    assert front.title.text.endswith(title) and not front.select("h1 b")
    assert "Week 9: ours" in [caption.text for caption in front.select("nav .caption-text")]
    pages = sorted(path.stem for path in tmp_path.glob("site/notebooks/*.html"))
    assert pages == ["00_start_here", "99_ranks"]
    assert "42" in (tmp_path / "site/notebooks/99_ranks.html").read_text(encoding="utf-8")
