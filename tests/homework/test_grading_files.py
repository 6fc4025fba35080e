"""Reading written answers and marks."""

import csv
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

from course_tools.cli import main
from course_tools.homework import _paths
from course_tools.homework._bundle import MANIFEST, Bundle, zipped
from course_tools.homework._marks import Mark, read_marks, write_marks
from course_tools.homework._tables import Person, read_roster, write_table
from course_tools.homework._written import (
    PLACEHOLDER,
    heading,
    stray_text,
    text_digest,
    written_answers,
)

ASKED, BLANK = "### Question 1: Why? (10 points, written)", f"{heading('q1')}\n\n{PLACEHOLDER}"
HANDOUT = {"ask": ASKED, "answer-q1": BLANK, "next": "## Part B"}
INDEX = {
    "questions": [{"name": "q1", "points": 10, "written": True}],
    "cells": {name: text_digest(text) for name, text in HANDOUT.items()},
}
BUNDLE = Bundle(Path(), INDEX, "", {})
HEADER = "question,file,out_of,mark,comment,answer_id,version\n"


def notebook(*cells, **more):
    """A cell is its text, or its (id, text)."""
    cells = [("", cell) if isinstance(cell, str) else cell for cell in cells]
    return {"cells": [{"cell_type": "markdown", "id": a, "source": b, **more} for a, b in cells]}


def answer(*cells, **more):
    return written_answers(notebook(*cells, **more), INDEX)["q1"]


@pytest.mark.parametrize(
    "cells, expected",
    [
        ([("answer-q1", f"{heading('q1')}\n\n{PLACEHOLDER}"), ("next", "## Part B")], []),
        ([("answer-q1", "No heading."), ("mine", "More."), ("next", "")], ["No heading.", "More."]),
        ([("a", f"{heading('q1')} New ids."), ("b", "## Part B"), ("c", "Later")], ["New ids."]),
        ([("answer-q1", f"{heading('q1')}\n{PLACEHOLDER}"), ("mine", "Below.")], ["Below."]),
        ([("a", "## answer to question 1: Retyped.")], ["Retyped."]),
        ([ASKED, "Above the cell.", BLANK, "## Part B"], ["Above the cell."]),
        ([ASKED, f"{heading('q1')} (a)", BLANK, f"{heading('q1')} (c)"], ["(a)", "(c)"]),
        ([ASKED, f"{heading('q1')} (a)", BLANK, "(c)", "## Part B", "No"], ["(a)", "(c)"]),
        ([ASKED, "Mine: no heading, and a new id."], ["Mine: no heading, and a new id."]),
        ([("ask", f"{ASKED} Typed in."), BLANK], [f"{ASKED} Typed in."]),
        ([ASKED, "## Part B", f"{heading('q1')} Moved.", "More."], ["Moved.", "More."]),
        (
            [ASKED, BLANK, "## Part (a)", "One.", "## Part b", "Two."],
            ["## Part (a)", "One.", "## Part b", "Two."],
        ),
        ([ASKED, BLANK, "### Question 1: part c", "Yes."], ["### Question 1: part c", "Yes."]),
        (["Name: Zoë", ASKED, BLANK], []),
    ],
)
def test_a_written_answer_is_found_however_its_cells_were_changed(cells, expected):
    found = answer(*cells)
    assert ([cell["source"] for cell in found.cells], found.lost) == (expected, False)


def test_a_lost_answer_is_not_taken_for_a_blank_one_or_for_another():
    assert answer(("a", heading("q10") + " Text")).lost


def test_a_blank_answer_waits_for_a_person_when_there_is_text_elsewhere():
    cells = ASKED, BLANK, "## Part B", "In the wrong place."
    assert answer(*cells).lost and "text under 'Part B'" in answer(*cells).problem
    [(_, cell)] = stray_text(notebook(*cells), INDEX)
    assert cell["source"] == "In the wrong place."


@pytest.mark.parametrize(
    "text, missing",
    [
        ("![](scan.jpg)", "scan.jpg"),
        ('![mine](<C:\\Users\\zoe\\my scan.jpg> "Page 1")', "my scan.jpg"),
        ('<img width=400 src="photos/a%20b.png">', "a b.png"),
        ("![](attachment:gone.png)", "gone.png"),
        ("See [my proof](proof.pdf).", "proof.pdf"),
        ("![](attachment:pasted.png)", None),
        ("![](data:image/png;base64,AAAA)", None),
    ],
)
def test_a_picture_that_is_not_in_the_notebook_is_flagged(text, missing):
    found = answer(("answer-q1", text), attachments={"pasted.png": {"image/png": "AAAA"}})
    assert found.cells and (
        f"points to {missing}," in found.problem if missing else not found.problem
    )


@pytest.mark.parametrize(
    "text",
    [
        'Student,ID,Section,hw1 (7)\n    Points Possible,,,100.00\n"Müller, Zoë",17,A,\n',
        "LastName,FirstName,ID,Section\n    Points Possible,,,\nMüller,Zoë,17,A\n",
    ],
)
def test_a_roster_is_read_from_canvass_gradebook(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text, encoding="utf-8-sig")
    assert read_roster(tmp_path / "roster.csv") == [Person("canvas", "17", "Müller, Zoë")]
    (tmp_path / "roster.csv").write_text("Name,Email\nZoë,z", encoding="utf-8")
    with pytest.raises(ValueError, match="with the columns student, id"):
        read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "'t Hart", "Zoë, A", 'a "b"', " =a"])
def test_names_and_comments_stay_text_and_come_back_unchanged(tmp_path, name):
    marks = [Mark("q1", name, 10, 7.5, name, "v1", "k1")]
    marks[0].history = f"0012{marks[0].seal}"
    write_marks(tmp_path, marks)
    assert read_marks(tmp_path, BUNDLE) == marks
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not list(csv.reader(file))[1][1].lstrip().startswith(tuple("=+-@"))


def test_a_table_tells_excel_that_it_is_utf8(tmp_path):
    write_table(tmp_path / "a.csv", [["Zoë", 7.0, None]])
    assert (tmp_path / "a.csv").read_bytes() == "\ufeffZoë,7,\r\n".encode()


def test_marks_saved_by_a_european_excel_are_read(tmp_path):
    text = HEADER.replace(",", ";") + "q1;Zoë.ipynb;10;7,5;Très bien, merci;v1;1\r\n;;;;;;\r\n"
    (tmp_path / "marks.csv").write_bytes(text.encode("cp1252"))
    expected = [Mark("q1", "Zoë.ipynb", 10, 7.5, "Très bien, merci", "v1", history=ANY)]
    assert read_marks(tmp_path, BUNDLE) == expected


def test_marks_are_read_whatever_the_case_and_spacing(tmp_path):
    text = HEADER.strip().title().replace(",", ", ") + ",\n  \nq1, a.ipynb, 10, 7, Good, v1, 1,\n"
    (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
    assert read_marks(tmp_path, BUNDLE) == [Mark("q1", "a.ipynb", 10, 7, "Good", "v1", history=ANY)]


@pytest.mark.parametrize(
    "text, message",
    [
        (HEADER + "q1,a,10,11,,v,1", "row 2: the mark is '11'. Give a number from 0 to 10"),
        (HEADER + "q1,a,10,good,,v,1", "the mark is 'good'"),
        (HEADER + "q1,a,10,nan,,v,1", "the mark is 'nan'"),
        (HEADER + "q2,a,10,1,,v,1", "not one of q1"),
        (HEADER + "q1,a,10,1,Good, but short,v,1", "too many fields"),
        (HEADER + 'q1,a,10,1,"Good,v,1\nq1,b,10,2,,v,1', "row 2 runs into the rows below"),
        (HEADER + "q1,a,10,1,,v,3", "newer version"),
        (HEADER.strip() + ",notes\nq1,a,10,1,,v,1,Mine", "Keep its column 'notes' elsewhere"),
    ],
)
def test_a_slip_in_the_marks_is_named(tmp_path, text, message):
    (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_marks(tmp_path, BUNDLE)


def test_a_newer_bundle_is_refused(tmp_path):
    (tmp_path / "hw1.zip").write_bytes(zipped({MANIFEST: b'{"version": 3}'}))
    with pytest.raises(ValueError, match="newer version"):
        Bundle.read(tmp_path / "hw1.zip")


def test_building_without_a_checkout_says_that_it_needs_one(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_paths, "CHECKOUT", tmp_path)
    assert main(["homework", "build"]) == 2
    assert "needs a checkout" in capsys.readouterr().err


def test_a_students_checks_need_no_extra():
    """This runs in the plain test command, too, which installs none."""
    code = """import sys; sys.modules.update(dict.fromkeys(["otter", "py_landlock", "pyseccomp"]))
import json
from course_tools.homework.checks import Grader
grader = Grader("hw4", json.load(open("tests/index.json"))["edition"])
snips = lambda losses, rho: (0, 0)
grader.check("q2")"""
    folder = _paths.PUBLISHED / "hw4"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    assert "q2: not right yet." in said and "Tried on" in said
