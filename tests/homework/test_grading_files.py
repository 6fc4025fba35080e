"""Reading submissions, written answers and marks. None of this needs Otter."""

import csv
import json
import unicodedata
import zipfile
from pathlib import Path

import pytest

from course_tools.cli import main
from course_tools.homework import _paths
from course_tools.homework._bundle import MANIFEST, Bundle, zipped
from course_tools.homework._submissions import read_submissions
from course_tools.homework._tables import Mark, read_marks, update_marks, write_marks, write_table
from course_tools.homework._written import (
    PLACEHOLDER,
    Answer,
    heading,
    text_digest,
    written_answers,
)

INDEX = {
    "questions": [{"name": "q1", "points": 10, "written": True}],
    "cells": {"answer-q1": "", "next": text_digest("## Part B")},
}
BUNDLE = Bundle(Path(), INDEX, "")
HEADER = "question,file,out_of,mark,comment,answer_id,version\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ['Grader("hw1", edition="ab")']}]})


def answer(*cells):
    cells = [{"cell_type": "markdown", "id": name, "source": text} for name, text in cells]
    return written_answers({"cells": cells}, INDEX)["q1"]


@pytest.mark.parametrize(
    "cells, expected",
    [
        ([("answer-q1", f"{heading('q1')}\n\n{PLACEHOLDER}"), ("next", "## Part B")], []),
        ([("answer-q1", "No heading."), ("mine", "More."), ("next", "")], ["No heading.", "More."]),
        ([("a", f"{heading('q1')} New ids."), ("b", "## Part B"), ("c", "Later")], ["New ids."]),
        ([("answer-q1", f"{heading('q1')}\n{PLACEHOLDER}"), ("mine", "Below.")], ["Below."]),
        ([("a", "## answer to question 1: Retyped.")], ["Retyped."]),
    ],
)
def test_a_written_answer_is_found_however_its_cells_were_changed(cells, expected):
    found = answer(*cells)
    assert ([cell["source"] for cell in found.cells], found.lost) == (expected, False)


def test_a_lost_answer_is_not_taken_for_a_blank_one_or_for_another():
    assert answer(("a", heading("q10") + " Text")).lost


def test_each_kind_of_submission_is_read_or_given_a_reason(tmp_path):
    files = {
        "ann.ipynb": NOTEBOOK,
        "ann.pdf": "%PDF",
        "bo/deep/hw1.ipynb": NOTEBOOK,
        "bo/.ipynb_checkpoints/hw1-checkpoint.ipynb": NOTEBOOK,
        "cut.ipynb": NOTEBOOK[:30],
        "list.ipynb": '{"cells": [1]}',
        "two/a.ipynb": NOTEBOOK,
        "two/b.ipynb": NOTEBOOK,
        "broken.zip": "PK",
        ".DS_Store": "",
        unicodedata.normalize("NFD", "Zoë.ipynb"): "\ufeff" + NOTEBOOK,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    with zipfile.ZipFile(tmp_path / "mac.zip", "w") as archive:
        archive.writestr("hw1/hw1.ipynb", NOTEBOOK)
        archive.writestr("__MACOSX/hw1/._hw1.ipynb", "")
    found = {s.student: s for s in read_submissions(tmp_path)}
    readable = {name for name, s in found.items() if s.identity == ("hw1", "ab")}
    assert readable == {"ann.ipynb", "bo", "mac", "Zoë"}
    reasons = {"two": "2 notebooks", "broken": "damaged"}
    reasons |= dict.fromkeys(["ann.pdf", "cut", "list"], "not a Jupyter notebook")
    assert set(found) == readable | set(reasons)
    for name, reason in reasons.items():
        assert reason in found[name].problem


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "'t Hart", "Zoë, A", 'a "b"', " =a"])
def test_names_and_comments_stay_text_and_come_back_unchanged(tmp_path, name):
    marks = {("q1", name): Mark(10, 7.5, name, "v1")}
    write_marks(tmp_path / "marks.csv", marks)
    assert read_marks(tmp_path / "marks.csv", BUNDLE) == marks
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not list(csv.reader(file))[1][1].lstrip().startswith(tuple("=+-@"))


def test_a_table_tells_excel_that_it_is_utf8(tmp_path):
    write_table(tmp_path / "a.csv", [["Zoë", 7.0, None]])
    assert (tmp_path / "a.csv").read_bytes() == "\ufeffZoë,7,\r\n".encode()


def test_marks_saved_by_a_european_excel_are_read(tmp_path):
    text = HEADER.replace(",", ";") + "q1;Zoë.ipynb;10;7,5;Très bien, merci;v1;1\r\n;;;;;;\r\n"
    (tmp_path / "marks.csv").write_bytes(text.encode("cp1252"))
    expected = {("q1", "Zoë.ipynb"): Mark(10, 7.5, "Très bien, merci", "v1")}
    assert read_marks(tmp_path / "marks.csv", BUNDLE) == expected


def test_marks_are_read_whatever_the_case_and_spacing(tmp_path):
    text = HEADER.strip().title().replace(",", ", ") + ",\n  \nq1, a.ipynb, 10, 7, Good, v1, 1,\n"
    (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
    assert read_marks(tmp_path / "marks.csv", BUNDLE) == {
        ("q1", "a.ipynb"): Mark(10, 7, "Good", "v1")
    }


@pytest.mark.parametrize(
    "text, message",
    [
        (HEADER + "q1,a,10,11,,v,1", "row 2: the mark is '11'. Give a number from 0 to 10"),
        (HEADER + "q1,a,10,good,,v,1", "the mark is 'good'"),
        (HEADER + "q1,a,10,nan,,v,1", "the mark is 'nan'"),
        (HEADER + "q1,a,10,1,,v,1\nq1,a,10,2,,v,1", "row 3 is a second row"),
        (HEADER + "q2,a,10,1,,v,1", "not one of q1"),
        (HEADER + "q1,a,10,1,Good, but short,v,1", "too many fields"),
        (HEADER + "q1,a,10,1,,v,2", "newer version"),
        (HEADER.replace("comment", "comment,my notes"), "just these columns"),
    ],
)
def test_a_slip_in_the_marks_is_named(tmp_path, text, message):
    (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_marks(tmp_path / "marks.csv", BUNDLE)


def test_no_mark_is_dropped_when_a_student_leaves_or_rewrites():
    new = Answer([{"source": "Rewritten."}])
    marks = {("q1", file): Mark(10, 5.0, "", "old") for file in ("left", "rewrote")}
    marks["q1", "checked"] = Mark(10, 5.0, "", "")
    answers = {"rewrote": new, "checked": new, "late": new, "blank": Answer()}
    update_marks(marks, {file: {"q1": found} for file, found in answers.items()}, BUNDLE)
    assert {file: (row.mark, row.answer_id) for (_, file), row in marks.items()} == {
        "left": (5, "old"),
        "rewrote": (5, "old"),
        "checked": (5, new.digest),
        "late": (None, new.digest),
    }


def test_a_newer_bundle_is_refused(tmp_path):
    (tmp_path / "hw1.zip").write_bytes(zipped({MANIFEST: b'{"version": 2}'}))
    with pytest.raises(ValueError, match="newer version"):
        Bundle.read(tmp_path / "hw1.zip")


def test_building_without_a_checkout_says_that_it_needs_one(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(_paths, "CHECKOUT", tmp_path)
    assert main(["homework", "build"]) == 2
    assert "needs a checkout" in capsys.readouterr().err
