"""Exports as Gradescope, Canvas and Moodle lay them out, graded with a stand-in for the running."""

import csv
import json
import os
import shutil
import unicodedata

import pytest

from course_tools.homework import _exports, _grade
from course_tools.homework._bundle import MANIFEST, zipped
from course_tools.homework._process import Limits
from course_tools.homework._running import Outcome
from course_tools.homework._written import PLACEHOLDER, heading, text_digest

GIVEN = {
    "start": ("code", 'Grader("hw1", edition="ab")'),
    "ask": ("markdown", "### Question 2: Why? (10 points, written)"),
    "experiment": ("code", "display(table)"),
    "answer-q2": ("markdown", f"{heading('q2')}\n\n{PLACEHOLDER}"),
}
PROSE = {"text": "Why?", "solution": "Because.", "rubric": "[2] The student's table."}
QUESTIONS = [
    {"name": "q1", "title": "Code", "points": 9, "written": False},
    {"name": "q2", "title": "Why?", "points": 10, "written": True, **PROSE},
]
OLD_HEADER = "question,file,out_of,mark,comment,answer_id,version\n"
METADATA = """---
submission_{id}:
  :submitters:
  - :name: Zoë Müller
    :sid: 0071
    :email: Zoe@example.edu
  - :name: "O'Neil, Bo"
    :sid:
    :email: bo@example.edu
  :created_at: 2026-02-01 10:00:00.000000000 Z
  :history:
  - :id: 100
submission_7:
  :submitters:
  - :name: No
    :email: no@example.edu
"""


def notebook(answer="Because.", score=9, table=None):
    cells = [{"id": a, "cell_type": kind, "source": text} for a, (kind, text) in GIVEN.items()]
    if table:
        html = f'<script>alert(1)</script><table><tr><td colspan="2" onclick="x">{table}</table>'
        cells[2]["outputs"] = [{"data": {"text/html": html}}]
    if answer:
        cells[3]["source"] = f"{heading('q2')} {answer}"
        cells.insert(1, {"cell_type": "code", "source": str(score)})
    return json.dumps({"cells": cells}).encode()


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """`grade(path)` gives the rows by student. A notebook scores the number in its second cell."""

    def run(code, *_):
        verdict = {"state": "passed", "score": int(code[1] or 0), "hints": []}
        return Outcome("graded", [], {"q1": verdict})

    def graded(path, roster=None, namesakes=False):
        _grade.grade(path, tmp_path / "out", tmp_path / "hw1.zip", Limits(1, 1), 1, False, roster)
        rows = read(tmp_path / "out/grades.csv")
        assert len({row["student"] for row in rows}) == len(rows) or namesakes
        return {row["student"]: row for row in rows}

    cells = {name: text_digest(text) for name, (_, text) in GIVEN.items()}
    manifest = {"version": 1, "homework": "hw1", "edition": "ab", "questions": QUESTIONS}
    save(
        tmp_path, {"hw1.zip": zipped({MANIFEST: json.dumps(manifest | {"cells": cells}).encode()})}
    )
    monkeypatch.setattr(_grade, "run_submission", run)
    monkeypatch.setattr(_grade, "check_ready", lambda bundle, limits: None)
    return graded


@pytest.fixture
def mark(tmp_path):
    def give_everyone_five():
        path = tmp_path / "out/marks.csv"
        path.write_bytes(path.read_bytes().replace(b",10,,", b",10,5,"))

    return give_everyone_five


@pytest.fixture(params=["zip", "unzipped", "zip in a folder", "unzipped in a folder"])
def export(request, tmp_path):
    def made(files):
        shutil.rmtree(folder := tmp_path / "in", ignore_errors=True)
        if request.param.startswith("zip"):
            path = save(folder, {"export.zip": zipped(files)}) / "export.zip"
        else:
            path = save(folder / "export", files)
        return folder if "folder" in request.param else path

    return made


def totals(rows):
    return {name: row["total"] for name, row in rows.items()}


def test_gradescope(grade, export, mark, tmp_path):
    def files(number, score):
        inside = {"submission_metadata.yml": METADATA.format(id=number).encode()}
        inside[f"submission_{number}/hw1.ipynb"] = notebook(score=score)
        return {f"assignment_55_export/{name}": content for name, content in inside.items()}

    assert totals(grade(export(files(100, 3)))) == {"Zoë Müller": "3", "O'Neil, Bo": "3", "No": "0"}
    mark()
    answer = read(marks := tmp_path / "out/marks.csv")[0]["answer_id"]
    # The first release kept marks under the folder's name.
    marks.write_text(f"{OLD_HEADER}q2,submission_100,10,5,,{answer},1", encoding="utf-8")
    assert totals(grade(export(files(205, 9)))) == {
        "Zoë Müller": "14",
        "O'Neil, Bo": "14",
        "No": "0",
    }
    zoe = read(tmp_path / "out/canvas.csv")[-1]
    assert list(zoe.values()) == ["Zoë Müller", "", "0071", "Zoe@example.edu", "", "14"]


def test_canvas(grade, export, mark, tmp_path):
    roster = (
        save(tmp_path, {"roster.csv": 'Student,ID\n"Müller, Zoë",17\n'.encode()}) / "roster.csv"
    )
    others = {"leebo_5_9000_my_hw_1.zip": zipped({"a.ipynb": notebook()})}
    rows = grade(export({"müllerzoë_17_9001_hw1.ipynb": notebook(score=3)} | others))
    assert totals(rows) == {"müllerzoë": "3", "leebo": "9"}
    assert len(read(tmp_path / "out/canvas.csv")) == 1  # nothing is marked, so nothing is final
    mark()
    rows = grade(export({"müllerzoë_LATE_17_10002_hw1-1.ipynb": notebook()} | others), roster)
    assert totals(rows) == {"Müller, Zoë": "14", "leebo": "14"}
    assert {path.stem for path in tmp_path.glob("out/feedback/*")} == set(rows)
    assert (tmp_path / "out/canvas.csv").read_bytes().decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,hw1",
        "Points Possible,,,,,19",
        "leebo,5,,,,14",
        '"Müller, Zoë",17,,,,14',
    ]


def test_moodle(grade, export, mark, tmp_path):
    handed_in = {"hw1/hw1.ipynb": notebook(), "Untitled.ipynb": b'{"cells": []}'}
    files = {
        "Zoë Müller_301_assignsubmission_file/work.zip": zipped(handed_in),
        "Zoë Müller_301_assignsubmission_onlinetext/onlinetext.html": b"<p>Here it is",
        "Bo Lee_302_assignsubmission_file_hw1.ipynb": notebook(score=4),  # not in folders
    }
    listed = "Identifier,Full name\nParticipant 301,Zoë Müller\nParticipant 302,Bo Lee"
    roster = save(tmp_path, {"roster.csv": listed.encode()}) / "roster.csv"
    rows = grade(export(files), roster)
    assert totals(rows) == {"Zoë Müller": "9", "Bo Lee": "4"}
    assert {row["status"] for row in rows.values()} == {"graded"}
    assert "onlinetext.html" in (tmp_path / "out/written.html").read_text(encoding="utf-8")
    mark()
    grade(export(files), roster)
    assert (tmp_path / "out/moodle.csv").read_bytes().decode().splitlines() == [
        "Identifier,Full name,ID number,Email address,Grade,Last modified (grade)",
        "Participant 302,Bo Lee,,,9,",
        "Participant 301,Zoë Müller,,,14,",
    ]


def test_of_several_exports_the_latest_submission_counts(grade, tmp_path):
    files = {
        "b.zip": zipped({"ann_1_999_hw1.ipynb": notebook(score=1)}),
        "a.zip": zipped(
            {"ann_1_1000_z.ipynb": notebook(score=2), "ann_1_1001_a.ipynb": notebook("")}
        ),
        "bo/old.ipynb": notebook(score=3),
        "bo/new.ipynb": notebook(score=4),
    }
    os.utime(save(tmp_path / "in", files) / "bo/old.ipynb", (1e9, 1e9))
    rows = grade(tmp_path / "in")
    assert totals(rows) == {"ann": "2", "bo": "4"}
    assert "Of 2 notebooks, this one was graded: bo/new.ipynb." in rows["bo"]["reason"]


def test_two_students_of_one_name_each_get_their_own(grade, tmp_path):
    files = {f"Bo Lee_{k}_assignsubmission_file/hw1.ipynb": notebook(score=k) for k in (1, 2)}
    grade(save(tmp_path / "in", files), namesakes=True)
    assert [row["total"] for row in read(tmp_path / "out/grades.csv")] == ["1", "2"]
    assert len(list(tmp_path.glob("out/feedback/Bo Lee*"))) == 2


def test_each_kind_of_submission_is_read_or_given_a_reason(grade, export):
    good = notebook()
    rows = grade(
        export(
            {
                "ann.ipynb": good,
                "ann.pdf": b"%PDF",
                "bo/deep/hw1.ipynb": good,
                "bo/deep/hw2.ipynb": good.replace(b"hw1", b"hw2"),
                "bo/.ipynb_checkpoints/hw1-checkpoint.ipynb": notebook(score=1),
                "mac.zip": zipped({"hw1/hw1.ipynb": good, "__MACOSX/hw1/._hw1.ipynb": b""}),
                "j.doe.ipynb.txt": good,
                unicodedata.normalize("NFD", "Zoë.ipynb"): b"\xef\xbb\xbf" + good,
                ".DS_Store": b"",
                "essay.pdf": b"%PDF",
                "cut.ipynb": good[:30],
                "list.ipynb": b'{"cells": [1]}',
                "broken.zip": b"PK",
                "leebo_5_text.html": b"<p>Sorry",
            }
        )
    )
    readable = {name for name, row in rows.items() if row["status"] == "graded"}
    assert readable == {"ann", "bo", "mac", "j.doe", "Zoë"}
    reasons = dict.fromkeys(["essay", "cut", "list", "leebo"], "not a Jupyter") | {
        "broken": "damaged"
    }
    assert set(rows) == readable | set(reasons)
    assert all(reason in rows[name]["reason"] for name, reason in reasons.items())


def test_damaged_metadata_is_named(grade, tmp_path):
    with pytest.raises(ValueError, match="not as Gradescope writes it"):
        grade(save(tmp_path / "in", {"submission_metadata.yml": b"a: [", "b.ipynb": notebook()}))


def test_a_changed_answer_is_not_called_marked(grade, mark, tmp_path, capsys):
    grade(save(tmp_path / "in", {"ann.ipynb": notebook()}))
    mark()
    (tmp_path / "in/ann.ipynb").unlink()
    row = grade(save(tmp_path / "in", {"ann.zip": zipped({"a.ipynb": notebook("No.")})}))["ann"]
    assert (row["total"], row["status"]) == ("14", "changed")
    said = capsys.readouterr().out
    assert "Check each mark" in said and "Hand back" not in said
    assert not read(tmp_path / "out/moodle.csv")


def test_the_page_has_the_tables_and_the_pictures(grade, tmp_path):
    files = {f"{name}.ipynb": notebook(table="0.125") for name in ("ann", "bo")}
    files |= {"cy.ipynb": notebook(table="0.999"), "di.ipynb": notebook("![](scan.jpg)")}
    files |= {"ed/hw1.ipynb": notebook("![](scan.jpg)"), "ed/scan.jpg": b"picture"}
    rows = grade(save(tmp_path / "in", files))
    assert (rows["di"]["status"], rows["ed"]["status"]) == ("doubtful", "graded")
    answers, rubric = (tmp_path / "out/written.html").read_text(encoding="utf-8").split("<aside>")
    assert "<td colspan=2>0.125" in rubric and "0.125" not in answers and "0.999" in answers
    assert "alert(1)" not in answers and "onclick" not in answers
    assert "points to scan.jpg" in answers and "data:image/jpeg;base64,cGljdHVyZQ==" in answers
    assert "points to scan.jpg" in (tmp_path / "out/feedback/di.txt").read_text(encoding="utf-8")


def test_finding_the_bundle_parses_no_notebook_twice(grade, tmp_path, monkeypatch):
    parsed, parse = [], _exports.parse_notebook
    monkeypatch.setattr(_exports, "parse_notebook", lambda text: parsed.append(text) or parse(text))
    monkeypatch.setattr(_grade, "BUILDS", tmp_path / "build")
    save(tmp_path, {"build/seed-0/bundles/hw1.zip": (tmp_path / "hw1.zip").read_bytes()})
    folder = save(tmp_path / "in", {"a.ipynb": notebook(), "b.ipynb": notebook(score=4)})
    _grade.grade(folder, tmp_path / "out", None, Limits(1, 1), 1, False)
    assert [row["q1"] for row in read(tmp_path / "out/grades.csv")] == ["9", "4"]
    assert len(parsed) == 2
