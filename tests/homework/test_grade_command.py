"""`blbf homework grade` from end to end, with real processes."""

import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from sandbox import GRADE, needs_sandbox

from course_tools.cli import main

pytestmark = pytest.mark.slow

AUTOMATIC_POINTS = {"hw1": "54", "hw2": "53", "hw3": "60", "hw4": "58", "project": "30"}
ESSAY = r"By symmetry, $\frac{a}{b}$. <script>alert(1)</script>"


def grade(folder, bundle, *options):
    command = [*GRADE, str(folder), "--bundle", str(bundle), "--jobs", "2"]
    assert main([*command, "--timeout", "900", *options]) == 0
    return {
        row["student"]: row
        for row in read(folder.with_name(f"{folder.name}-grades") / "grades.csv")
    }


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def variant(original, path, *changes):
    """Save a copy of a notebook, with each (old, new) replaced in its cells."""
    notebook = json.loads(original.read_bytes())
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].startswith("key")]
    for old, new in changes:
        assert any(old in "".join(cell["source"]) for cell in notebook["cells"])
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"]).replace(old, new)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return notebook


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("homework", AUTOMATIC_POINTS)
def test_solutions_get_every_automatic_point_and_the_handout_none(
    edition, tmp_path, homework, seed
):
    built, folder = edition(seed), tmp_path / "class"
    folder.mkdir()
    shutil.copy(built / "solutions" / homework / f"{homework}.ipynb", folder / "solution.ipynb")
    if seed == 0:
        shutil.copy(built / "handouts" / f"{homework}.zip", folder / "untouched.zip")
    rows = grade(folder, built / "bundles" / f"{homework}.zip")
    solution = rows["solution"]
    assert (solution["status"], solution["code"]) == ("graded", AUTOMATIC_POINTS[homework])
    assert bool(solution["challenge_risk"]) == (homework in ("hw4", "project"))
    if seed == 0:
        assert [rows["untouched"][key] for key in ("status", "total", "unmarked")] == [
            "graded",
            "0",
            "0",
        ]


def test_a_kernel_that_dies_as_it_starts_costs_nothing(edition, tmp_path):
    mark, folder = tmp_path / "died", tmp_path / "class"
    once = f"import os\nif not os.path.exists({str(mark)!r}): os.mkdir({str(mark)!r}); os._exit(1)"
    first = "import numpy as np"
    variant(edition(0) / "solutions/hw1/hw1.ipynb", folder / "a.ipynb", (first, f"{once}\n{first}"))
    row = grade(folder, edition(0) / "bundles/hw1.zip", "--unconfined")["a"]
    assert mark.exists()
    assert (row["status"], row["code"]) == ("graded", AUTOMATIC_POINTS["hw1"])


def test_a_class_in_which_everything_goes_wrong(edition, tmp_path, capsys):
    solution, bundle = edition(0) / "solutions/hw1/hw1.ipynb", edition(0) / "bundles/hw1.zip"
    folder, out, check = tmp_path / "class", tmp_path / "class-grades", 'grader.check("q3")'
    blank = "_Replace this line with your answer._"
    good = folder / "=Zoë Müller.ipynb"
    no_rows = ", minlength=len(doctors)", ""
    variant(solution, good, no_rows, (blank, ESSAY), ("grader.check_all()", "ips = None"))
    variant(solution, folder / "dies.ipynb", (check, "import os; os.abort()"))
    hog = "hoard = []\nwhile True: hoard += [np.ones(5_000_000)] if len(hoard) < 30 else []"
    variant(solution, folder / "hog" / "inner" / "hw1.ipynb", (check, hog))
    changes = [("def switch(", "def my_switch("), ("**Answer to question 5.**", "Mine:")]
    renamed = variant(solution, folder / "renamed.ipynb", *changes)
    for number, cell in enumerate(renamed["cells"]):
        cell["id"] = f"other-{number}"
    renamed["metadata"] = {"kernelspec": {"name": "not-installed"}}
    (folder / "renamed.ipynb").write_text(json.dumps(renamed), encoding="utf-8")
    variant(solution, folder / "typo.ipynb", (check, "1 / 0"))
    shutil.copy(edition(0) / "solutions/hw2/hw2.ipynb", folder / "other homework.ipynb")
    shutil.copy(edition(1) / "solutions/hw1/hw1.ipynb", folder / "last term.ipynb")
    (folder / "essay.pdf").write_bytes(b"%PDF-1.7\n\xff\xfe")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}

    rows = grade(folder, bundle, "--memory", "1000")
    assert {name: (row["status"], row["code"]) for name, row in rows.items()} == {
        "'=Zoë Müller": ("graded", "50.5"),  # rebinding `ips` after its check costs nothing
        "dies": ("crashed", "54"),
        "hog": ("memory", "54"),
        "renamed": ("renamed", "45"),
        "typo": ("errors", "54"),  # q3 is tested at the end instead
        "other homework": ("wrong homework", "0"),
        "last term": ("wrong homework", "0"),
        "essay": ("unreadable", "0"),
    }
    assert "`switch` is not defined" in rows["renamed"]["reason"]
    assert "ZeroDivisionError" in rows["typo"]["reason"]
    assert "(os.abort()) ended Python" in rows["dies"]["reason"]
    assert "Fatal Python error" in (out / "crashes/dies.txt").read_text(encoding="utf-8")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    assert "5/5" in capsys.readouterr().err

    feedback = (out / "feedback" / "=Zoë Müller.txt").read_text(encoding="utf-8")
    assert "one log: 5.5 of 9\n  Wrong when a doctor wrote no rows" in feedback
    with zipfile.ZipFile(bundle) as archive:
        tests = [archive.read(name).decode() for name in archive.namelist() if "tests/q" in name]
    said = "".join(path.read_text(encoding="utf-8") for path in out.glob("feedback/*"))
    assert not [
        line for line in "".join(tests).splitlines() if len(line) > 15 and line.strip() in said
    ]
    page = (out / "written.html").read_text(encoding="utf-8")
    assert page.count("By symmetry") == 3 and r"\(\frac{a}{b}\)" in page
    assert "Mine:" in page
    assert "<script>alert" not in page and "<h3>Rubric</h3>" in page

    # Marks are merged, and survive a regrade in which the student has rewritten an answer.
    (folder / "dies.ipynb").unlink()
    marks = read(out / "marks.csv")
    assert (marks[0]["question"], marks[0]["file"]) == ("q4", "'=Zoë Müller.ipynb")
    marks[0] |= {"mark": "12.5", "comment": "Good, but see (c)."}
    with (out / "marks.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([marks[0], *(row.values() for row in marks)])
    row = grade(folder, bundle, "--memory", "1000")["'=Zoë Müller"]
    assert (row["total"], row["unmarked"], row["status"]) == ("63", "2", "graded")
    assert "Running" not in capsys.readouterr().err
    assert "Good, but see (c)." in (out / "feedback/=Zoë Müller.txt").read_text(encoding="utf-8")
    variant(solution, good, (blank, "On second thoughts, no."))
    row = grade(folder, bundle, "--memory", "1000")["'=Zoë Müller"]
    assert (row["total"], row["status"]) == ("66.5", "changed")
    assert "changed since they were marked: 1" in capsys.readouterr().out

    other = ["homework", "grade", str(folder), "--bundle", str(bundle.with_stem("hw2"))]
    assert main(other) == 2
    assert "holds the grades of another homework" in capsys.readouterr().err


@pytest.fixture
def endless(monkeypatch):
    """A line that loops. However busy the machine, the time runs out only while it does."""
    from course_tools.homework import _process

    loopers, now = set(), [0]

    def monotonic():
        for worker in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if Path(worker.cwd(), "looping").exists():
                    loopers.add(worker)
                    now[0] += 1000
        return now[0]

    monkeypatch.setattr(_process, "time", type("Clock", (), {"monotonic": monotonic}))
    yield "while True: open('looping', 'w').close()"
    assert loopers and not psutil.wait_procs(loopers, timeout=60)[1]


def test_an_endless_loop_costs_only_its_own_question(edition, tmp_path, endless):
    inside = "    shares = np.bincount", f"    {endless}\n    shares = np.bincount"
    outside = "def switch(", f"{endless}\ndef switch("
    solution = edition(0) / "solutions/hw1/hw1.ipynb"
    variant(solution, tmp_path / "class/a.ipynb", inside, outside)
    row = grade(tmp_path / "class", edition(0) / "bundles/hw1.zip")["a"]
    assert (row["status"], row["code"], row["q3"]) == ("timeout", "45", "0")
    assert "The check of q3 was stopped at the time limit of 900 s" in row["reason"]


@needs_sandbox
def test_on_gradescope_scores_wait_for_publishing_and_no_test_is_quoted(edition, tmp_path, endless):
    from course_tools.homework import _gradescope

    source = shutil.copytree(edition(0) / "bundles/hw1", tmp_path / "autograder/source")
    assert "_gradescope import main" in (source / "run_autograder").read_text(encoding="utf-8")
    (tmp_path / "autograder/results").mkdir()
    variant(
        edition(0) / "solutions/hw1/hw1.ipynb",
        tmp_path / "autograder/submission/my work/hw1.ipynb",
        ("    rare = ratios", f"    {endless}\n    rare = ratios"),
        ("grader.check_all()", f"open({str(source / 'tests/q2.json')!r})"),
        (", minlength=len(doctors)", ""),
        ("_Replace this line with your answer._", "![](scan.jpg)"),
    )
    _gradescope.main(tmp_path / "autograder")
    tests = json.loads((tmp_path / "autograder/results/results.json").read_bytes())["tests"]
    scored, early = ([test for test in tests if ("score" in test) == kind] for kind in (1, 0))
    assert [test["score"] for test in scored] == [8, 8, 5.5, 10, 0, 10]
    assert {test["visibility"] for test in scored} == {"after_published"}
    assert {test["visibility"] for test in early} == {"visible"}
    assert "scan.jpg" in early[0]["output"] and "endless loop" in early[0]["output"]
    assert "raised PermissionError" in early[0]["output"]
    assert early[3]["status"] == "passed" and "wrote no rows" not in json.dumps(early)
    assert scored[2]["output"] == "Wrong when a doctor wrote no rows."
    assert not [word for word in ("expect_", "cases", "args") if word in json.dumps(tests)]


def test_a_students_own_computer_costs_nothing_and_changes_nothing(edition, tmp_path):
    """As on Windows: with no sandbox, and in a console that knows only cp1252."""
    ran = tmp_path / "ran"
    (tmp_path / "trace.py").write_text(f"open({str(ran)!r}, 'w')", encoding="utf-8")
    stray = f"""trace = {str(tmp_path / "trace.py")!r}
from google.colab import drive
drive.mount("/content/drive")
import os, subprocess, sys
os.chdir("/Users/zoë/δ")
os.chdir("..")
%matplotlib inline
%pip --version
!{{sys.executable}} {{trace}}
subprocess.run([sys.executable, trace])
os.system(f"{{sys.executable}} {{trace}}")
import pip; import runpy
if "pip" in dir(): runpy.run_path(trace)
print("δ\u200f"); input()
import numpy as np"""
    variant(
        edition(0) / "solutions/hw4/hw4.ipynb",
        tmp_path / "class/Łucja.ipynb",
        ("import numpy as np", stray),
        ('"challenge_log.csv"', r'r"C:\Users\zoe\hw4\challenge_log.csv"'),
        ('"anonymous"', '"<b>Owl</b>"'),
        ("    value = losses @ rho / rho.sum()", "    value = 0"),  # mended further down
        ("grader.check_all()", "snips = lambda losses, rho: snips_of_batches([(losses, rho)])"),
    )
    command = ["grade", tmp_path / "class", "--bundle", edition(0) / "bundles/hw4.zip"]
    command.append("--unconfined")
    subprocess.run(
        [sys.executable, "-m", "course_tools", "homework", *command, "--timeout", "900"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"},
        check=True,
    )
    [row] = read(tmp_path / "class-grades/grades.csv")
    assert (row["student"], row["status"], row["code"]) == ("Łucja", "errors", "58")
    assert not ran.exists()
    board = (tmp_path / "class-grades/leaderboard.html").read_text(encoding="utf-8")
    assert board.index("best possible") < board.index("&lt;b&gt;Owl") < board.index("the logger")
    assert "Łucja" not in board


def test_the_bundle_is_found_by_the_edition_in_the_notebooks(edition, tmp_path, monkeypatch):
    from course_tools.homework import _grade
    from course_tools.homework._exports import read_students

    monkeypatch.setattr(_grade, "BUILDS", tmp_path)
    students = read_students(edition(1) / "handouts/hw3/hw3.ipynb")
    shutil.copytree(edition(0) / "bundles", tmp_path / "seed-0/bundles")
    with pytest.raises(ValueError, match="run `blbf homework build` with the --seed"):
        _grade._find_bundle(students)
    shutil.copytree(edition(1) / "bundles", tmp_path / "seed-1/bundles")
    assert _grade._find_bundle(students).path == (tmp_path / "seed-1/bundles/hw3.zip").resolve()


def test_bad_arguments_get_a_plain_message(edition, tmp_path, capsys):
    bundle, handout = edition(0) / "bundles/hw1.zip", edition(0) / "handouts/hw1.zip"
    folder = tmp_path / "class"
    folder.mkdir()
    shutil.copy(handout, folder)
    for arguments, message in [
        (["grade", tmp_path / "nowhere"], "does not exist"),
        (["grade", tmp_path / "class/hw1.zip", "--roster", handout], "must be a CSV file"),
        (["grade", folder, "--out", folder / "grades"], "among the submissions"),
        (["grade", folder, "--bundle", handout], "not a grading bundle"),
        (["grade", folder, "--bundle", bundle.with_stem("hw2")], "It is hw1"),
        (["build", "--check", "--seed", "3"], "Drop --seed"),
    ]:
        assert main(["homework", *map(str, arguments)]) == 2
        assert message in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "hw1.zip"]
