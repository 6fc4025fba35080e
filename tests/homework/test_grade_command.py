"""`blbf homework grade` from end to end, with Otter and real kernels."""

import csv
import json
import shutil
import zipfile

import psutil
import pytest

from course_tools.cli import main

pytestmark = pytest.mark.slow

AUTOMATIC_POINTS = {"hw1": "54", "hw2": "53", "hw3": "60", "hw4": "58"}
ESSAY = r"By symmetry, $\frac{a}{b}$. <script>alert(1)</script>"


def grade(folder, bundle, *options):
    command = ["homework", "grade", str(folder), "--bundle", str(bundle), "--jobs", "2"]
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


@pytest.mark.parametrize("seed", [0, 1, 2])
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
    assert bool(solution["challenge_risk"]) == (homework == "hw4")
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
    row = grade(folder, edition(0) / "bundles/hw1.zip")["a"]
    assert mark.exists()
    assert (row["status"], row["code"]) == ("graded", AUTOMATIC_POINTS["hw1"])


def test_a_class_in_which_everything_goes_wrong(edition, tmp_path, capsys):
    solution, bundle = edition(0) / "solutions/hw1/hw1.ipynb", edition(0) / "bundles/hw1.zip"
    folder, out, check = tmp_path / "class", tmp_path / "class-grades", 'grader.check("q3")'
    blank = "_Replace this line with your answer._"
    good = folder / "=Zoë Müller.ipynb"
    tie = "estimates.argmin()", "np.flatnonzero(estimates == estimates.min())[-1]"
    variant(solution, good, tie, (blank, ESSAY), ("grader.check_all()", "ips = None"))
    variant(solution, folder / "dies.ipynb", (check, "import os; os._exit(1)"))
    hog = "hoard = []\nwhile len(hoard) < 30: hoard.append(np.ones(5_000_000))\nwhile True: pass"
    variant(solution, folder / "hog" / "inner" / "hw1.ipynb", (check, hog))
    changes = [("def erm(", "def my_erm("), ("**Answer to question 5.**", "Mine:")]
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
        "'=Zoë Müller": ("graded", "50"),  # rebinding `ips` after its check costs nothing
        "dies": ("crashed", "17"),
        "hog": ("memory", "17"),
        "renamed": ("renamed", "44"),
        "typo": ("errors", "54"),  # q3 is tested at the end instead
        "other homework": ("wrong homework", "0"),
        "last term": ("wrong homework", "0"),
        "essay": ("unreadable", "0"),
    }
    assert "`erm` is not defined" in rows["renamed"]["reason"]
    assert "'Answer to question 5' was renamed or deleted" in rows["renamed"]["reason"]
    assert "ZeroDivisionError" in rows["typo"]["reason"]
    assert "got past q2" in rows["dies"]["reason"]
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    assert "5/5" in capsys.readouterr().err

    feedback = (out / "feedback" / "=Zoë Müller.txt").read_text(encoding="utf-8")
    assert "Question 8, Model the bias: 6 of 10\n  Wrong when policies tie" in feedback
    with zipfile.ZipFile(bundle) as archive:
        tests = [archive.read(name).decode() for name in archive.namelist() if "tests/q" in name]
    said = "".join(path.read_text(encoding="utf-8") for path in out.glob("feedback/*"))
    assert not [
        line for line in "".join(tests).splitlines() if len(line) > 15 and line.strip() in said
    ]
    page = (out / "written.html").read_text(encoding="utf-8")
    assert page.count("By symmetry") == 3 and r"\(\frac{a}{b}\)" in page
    assert "<script>alert" not in page and "<h3>Rubric</h3>" in page

    # Marks are merged, and survive a regrade in which the student has rewritten an answer.
    (folder / "dies.ipynb").unlink()
    marks = read(out / "marks.csv")
    assert (marks[0]["question"], marks[0]["file"]) == ("q4", "'=Zoë Müller.ipynb")
    marks[0] |= {"mark": "12.5", "comment": "Good, but see (c)."}
    with (out / "marks.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([marks[0], *(row.values() for row in marks)])
    row = grade(folder, bundle, "--memory", "1000")["'=Zoë Müller"]
    assert (row["total"], row["unmarked"], row["status"]) == ("62.5", "2", "graded")
    assert "Running" not in capsys.readouterr().err
    assert "Good, but see (c)." in (out / "feedback/=Zoë Müller.txt").read_text(encoding="utf-8")
    variant(solution, good, (blank, "On second thoughts, no."))
    row = grade(folder, bundle, "--memory", "1000")["'=Zoë Müller"]
    assert (row["total"], row["status"]) == ("66.5", "changed")

    other = ["homework", "grade", str(folder), "--bundle", str(bundle.with_stem("hw2"))]
    assert main(other) == 2
    assert "holds the grades of another homework" in capsys.readouterr().err


def test_an_endless_loop_is_stopped_and_leaves_no_process(edition, tmp_path, monkeypatch):
    from course_tools.homework import _running

    # However busy the machine, the time runs out just after the loop begins.
    pid_file = tmp_path / "pid"
    clock = _running.time.monotonic
    late = type("Clock", (), {"monotonic": lambda: clock() + 1000 * pid_file.exists()})
    monkeypatch.setattr(_running, "time", late)
    loop = (
        f"import os, pathlib; draft = pathlib.Path({str(tmp_path / 'draft')!r})\n"
        "draft.write_text(str(os.getpid())); draft.rename(draft.with_name('pid'))\n"
        "while True: pass"
    )
    folder = tmp_path / "class"
    variant(
        edition(0) / "solutions/hw1/hw1.ipynb", folder / "a.ipynb", ('grader.check("q6")', loop)
    )
    row = grade(folder, edition(0) / "bundles/hw1.zip")["a"]
    assert (row["status"], row["code"]) == ("timeout", "27")
    assert "time limit of 900 s" in row["reason"]
    kernels = [p for p in psutil.process_iter() if p.pid == int(pid_file.read_text())]
    _, alive = psutil.wait_procs(kernels, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_the_bundle_is_found_by_the_edition_in_the_notebooks(edition, tmp_path, monkeypatch):
    from course_tools.homework import _grade
    from course_tools.homework._submissions import read_submissions

    monkeypatch.setattr(_grade, "BUILDS", tmp_path)
    submissions = read_submissions(edition(1) / "handouts/hw3/hw3.ipynb")
    shutil.copytree(edition(0) / "bundles", tmp_path / "seed-0/bundles")
    with pytest.raises(ValueError, match="run `blbf homework build` with the --seed"):
        _grade._find_bundle(submissions)
    shutil.copytree(edition(1) / "bundles", tmp_path / "seed-1/bundles")
    assert _grade._find_bundle(submissions).path == (tmp_path / "seed-1/bundles/hw3.zip").resolve()


def test_bad_arguments_get_a_plain_message(edition, tmp_path, capsys):
    bundle, handout = edition(0) / "bundles/hw1.zip", edition(0) / "handouts/hw1.zip"
    folder = tmp_path / "class"
    folder.mkdir()
    shutil.copy(handout, folder)
    for arguments, message in [
        (["grade", tmp_path / "nowhere"], "does not exist"),
        (["grade", handout], "unpack it"),
        (["grade", folder, "--out", folder / "grades"], "among the submissions"),
        (["grade", folder, "--bundle", handout], "not a grading bundle"),
        (["grade", folder, "--bundle", bundle.with_stem("hw2")], "It is hw1"),
        (["build", "--check", "--seed", "3"], "Drop --seed"),
    ]:
        assert main(["homework", *map(str, arguments)]) == 2
        assert message in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "hw1.zip"]
