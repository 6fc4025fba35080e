"""Marks follow the student, and a grade that is in doubt stays out of the gradebooks."""

import csv
import io
import json
import os
import tracemalloc
import zipfile

import pytest

from course_tools.homework import _grade, _unpacking
from course_tools.homework._bundle import zipped
from course_tools.homework._process import Limits
from course_tools.homework._written import Answer, text_digest, written_answers

from .test_exports import OLD_HEADER, export, grade, notebook, read, save  # noqa: F401

pytestmark = pytest.mark.slow

ESSAY = "Bo's. " * 40
CLASS = {"ann_1_9001_hw1.ipynb": notebook("Ann's."), "bo_2_9002_hw1.ipynb": notebook(ESSAY)}


@pytest.fixture
def run(grade, tmp_path):  # noqa: F811
    """`run("in", files)` grades that folder with no --out, and gives its folder of grades."""

    def graded(name, files=None, out=None, roster=None, **options):
        path = save(tmp_path / name, files or {})
        if roster:
            roster = save(tmp_path, {"roster.csv": roster.encode()}) / "roster.csv"
        _grade.grade(path, out, tmp_path / "hw1.zip", Limits(1, 1), 1, False, roster, **options)
        return out or path.with_name(f"{path.stem}-grades")

    return graded


def edit(folder, only="", encoding="utf-8", **values):
    rows = [row | values if only in row["file"] else row for row in read(folder / "marks.csv")]
    with (folder / "marks.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def final(folder):
    canvas = {row["Student"]: row["hw1"] for row in read(folder / "canvas.csv")[1:]}
    assert canvas == {row["Full name"]: row["Grade"] for row in read(folder / "moodle.csv")}
    return canvas


def column(folder, name="status"):
    return {row["student"]: row[name] for row in read(folder / "grades.csv")}


@pytest.mark.parametrize("first", ["all/submissions.zip", "far/away/submissions.zip"])
@pytest.mark.parametrize("names", [list(CLASS), ["ann.ipynb", "bo.ipynb"]])
def test_marks_follow_into_a_folder_of_all_the_downloads(run, tmp_path, capsys, first, names):
    download = zipped(dict(zip(names, CLASS.values(), strict=True)))
    save(tmp_path, {first: download})
    edit(run(first), mark="5")
    edit(run("late", {"cy_LATE_3_9500_hw1.ipynb": notebook("Cy's.")}), mark="2")
    out = run("all", {"submissions.zip": download, "cy_LATE_3_9500_hw1.ipynb": notebook("Cy's.")})
    assert final(out) == {"ann": "14", "bo": "14", "cy": "11"} == column(out, "total")
    assert f"{os.path.join('submissions-grades', 'marks.csv')}: 2" in capsys.readouterr().out


def test_a_correction_wins_wherever_it_is_made(run, capsys):
    edit(first := run("a", CLASS), mark="5")
    edit(second := run("b", CLASS), "ann", mark="6")
    edit(first, "bo", mark="5")
    assert final(run("a")) == final(run("b")) == {"ann": "15", "bo": "14"}
    assert "ann, q2: a later mark replaces 5." in capsys.readouterr().out
    edit(first, "ann", mark="7")
    edit(second, "bo", mark="")
    assert final(run("b")) == final(run("a")) == {"ann": "16"}


def test_two_marks_for_one_answer_are_not_chosen_between(run):
    first, second = run("a", CLASS), run("b", CLASS)
    edit(first, mark="5")
    edit(second, mark="5")
    edit(second, "ann", mark="6")
    for name in "a", "b", "c", "c":
        out = run(name, CLASS)
        assert final(out) == {"bo": "14"} and "--out" in column(out, "reason")["ann"]
    assert final(run("c", out=second))["ann"] == "15"


def test_a_rewritten_answer_takes_its_mark_along_and_waits(run):
    edit(run("a", CLASS), mark="5")
    out = run("b", CLASS | {"ann_LATE_1_9700_hw1.ipynb": notebook("No.")})
    assert final(out) == {"bo": "14"} and "has changed" in column(out, "reason")["ann"]
    edit(out, "ann", answer_id="")
    assert final(run("b")) == final(run("a", accept=["ann"])) == {"ann": "14", "bo": "14"}


def test_another_class_and_a_named_folder_get_no_marks(run, tmp_path, capsys):
    edit(run("spring", CLASS), mark="5")
    autumn = run("autumn", dict.fromkeys(CLASS, notebook("Another's.")))
    for out in autumn, run("spring", out=tmp_path / "mine"):
        assert {row["mark"] for row in read(out / "marks.csv")} == {""}
    assert capsys.readouterr().out.count(f"No mark is taken from {tmp_path / 'spring-grades'}") == 2


def test_the_marks_of_a_student_who_is_absent_are_kept(run, tmp_path, capsys):
    edit(run("in", CLASS), mark="5")
    (tmp_path / "in/bo_2_9002_hw1.ipynb").unlink()
    assert final(run("in")) == {"ann": "14"} and "unused: bo_2" in capsys.readouterr().out
    assert final(run("in", CLASS)) == {"ann": "14", "bo": "14"}


OTHER_EDITION = notebook("Ann's.").replace(b'\\"ab\\"', b'\\"cd\\"')


@pytest.mark.parametrize(
    "later",
    [
        {"ann_1_9003_hw1-1.ipynb": OTHER_EDITION},
        {"ann_1_9500_hw1.pdf": b"%PDF"},
        {"ann_LATE_1_9003_hw1.pdf": b"%PDF"},
        {"ann_1_9500_hw1-1.ipynb": notebook()[:40]},
        {"ann_1_9500_hw1-1.ipynb": notebook("")},
        {"ann_1_9500_hw1.zip": b"PK"},
        {"ann_1_text.html": b"<p>See my email."},
        {"second.zip": zipped({"ann_1_9002_hw1.pdf": b"%PDF"})},
    ],
)
def test_a_later_submission_that_cannot_be_graded_is_flagged(run, later):
    edit(run("in", CLASS), mark="5")
    out = run("in", later)
    assert final(out) == {"bo": "14"} and column(out)["ann"] == "unsettled"
    assert '--accept "ann"' in column(out, "reason")["ann"]
    assert "--accept" not in (out / "feedback/ann.txt").read_text(encoding="utf-8")
    assert final(run("in", accept=["ann"])) == {"ann": "14", "bo": "14"}
    with pytest.raises(ValueError, match="nobody is called 'anne'"):
        run("in", accept=["anne"])


def test_a_document_that_came_before_or_with_the_notebook_is_no_doubt(run, tmp_path):
    files = CLASS | {"ann_1_8000_hw1.pdf": b"", "bo_2_9003_hw1.pdf": b""}
    files |= {"cy.ipynb": notebook(), "cy.pdf": b"", "di.ipynb": notebook(), "di.pdf": b""}
    os.utime(save(tmp_path / "in", files) / "di.ipynb", (1e9, 1e9))
    assert column(run("in")) == dict.fromkeys(["ann", "bo", "cy"], "graded") | {"di": "unsettled"}


@pytest.mark.parametrize("pattern", ["hw1_2026_{1}_{0}", "{0}_2026_{1}_hw1", "{0}_2026_0{1}_hw1"])
def test_a_plain_folder_is_not_taken_for_canvas(run, pattern):
    names = [pattern.format("smith", 1001), pattern.format("jones", 1002)]
    edit(run("in", {f"{name}.ipynb": notebook() for name in names}), mark="5")
    assert final(out := run("in")) == dict.fromkeys(names, "14")
    assert {row["ID"] for row in read(out / "canvas.csv")} == {""}


def test_names_that_may_be_canvass_are_settled_by_an_option(run):
    names = "cs7_2026_1001_smith", "cs7_2026_1002_jones"
    edit(run("in", {f"{name}.ipynb": notebook(name) for name in names}), mark="5")
    assert not final(out := run("in")) and "--plain" in column(out, "reason")["cs7"]
    assert final(run("in", roster="Student,ID\nSeven,2026")) == {"Seven": "14"}
    assert final(run("in", plain=True)) == {names[1]: "14"}
    assert column(out, "unmarked") == {names[0]: "1", names[1]: "0"}


def test_a_zip_file_of_several_people_is_not_one_students(run):
    files = {"monday.zip": zipped({"a.ipynb": notebook(), "b.ipynb": notebook("No.")})}
    edit(run("in", files | {"cy.ipynb": notebook()}), mark="5")
    assert final(run("in")) == {"cy": "14"}


@pytest.mark.parametrize("name", ["İbrahim".lower(), "शर्माप्रिया", "สมศักดิ์", "செல்வி", "a\u200cb"])
def test_a_canvas_name_in_any_script_is_one_student(run, name):
    edit(run("in", {f"{name}_17_9001_hw1.ipynb": notebook(score=1)}), mark="5")
    out = run("in", {f"{name}_LATE_17_9500_hw1-1.ipynb": notebook()})
    assert [(row["ID"], row["hw1"]) for row in read(out / "canvas.csv")[1:]] == [("17", "14")]


def test_marks_follow_a_change_of_name_on_canvas(run):
    edit(run("in", CLASS), mark="5")
    assert final(run("in", {"annlee_1_9500_hw1.ipynb": notebook("Ann's.")})) == {"bo": "14"}
    assert final(run("in", roster="Student,ID\nAnn Lee,1")) == {"Ann Lee": "14", "bo": "14"}


def test_a_moodle_groups_grade_goes_to_its_members_or_to_nobody(run):
    edit(run("in", {"The Bandits_7_assignsubmission_file/hw1.ipynb": notebook()}), mark="5")
    assert not final(out := run("in")) and "--roster" in column(out, "reason")["The Bandits"]
    roster = "Identifier,Full name,Group\nParticipant 7,Someone Else,Team B\n"
    assert not final(run("in", roster=roster))
    run("in", roster=roster + "Participant 8,Ann,The Bandits\nParticipant 9,Bo,The Bandits")
    grades = {row["Identifier"]: row["Grade"] for row in read(out / "moodle.csv")}
    assert grades == {"Participant 8": "14", "Participant 9": "14"}


def test_an_anonymous_moodle_submission_needs_no_worksheet(run):
    edit(run("in", {"Participant_7_assignsubmission_file/hw1.ipynb": notebook()}), mark="5")
    assert [row["Identifier"] for row in read(run("in") / "moodle.csv")] == ["Participant 7"]


@pytest.mark.parametrize("version", [1, 2])
def test_marks_survive_excel(run, version):
    mangled = {"00123456": "123456", "123456789012": "1.23457E+11", "Łukasz": "?ukasz"}
    mangled |= {"李明": "??", "王芳": "??"}
    out = run("in", {f"{name}/hw1.ipynb": notebook(name) for name in mangled})
    for number, (name, saved) in enumerate(mangled.items()):
        edit(out, name, mark=number, file=saved)
    if version == 1:
        rows = [",".join(list(row.values())[:6]) + ",1\n" for row in read(out / "marks.csv")]
        (out / "marks.csv").write_text(OLD_HEADER + "".join(rows), encoding="cp1252")
    assert final(run("in")) == {name: str(9 + number) for number, name in enumerate(mangled)}
    assert sorted(row["file"] for row in read(out / "marks.csv")) == sorted(mangled)


def squeezed(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


BOMBS = {
    "one file": lambda: squeezed({"a.ipynb": bytes(5_000_000)}),
    "many files": lambda: squeezed({f"{k}.txt": bytes(90_000) for k in range(60)}),
    "nested": lambda: squeezed({f"{k}.zip": squeezed({"a.txt": bytes(90_000)}) for k in range(60)}),
    "nested, large": lambda: squeezed({"a.zip": squeezed({"a.txt": bytes(5_000_000)}, 0)}),
    "empty files": lambda: squeezed({"a.zip": squeezed({f"{k}.x": b"" for k in range(200)})}),
    "bzip2": lambda: squeezed({"a.ipynb": notebook()}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_zip_file_that_unpacks_to_too_much_is_refused_alone(grade, export, monkeypatch, bomb):  # noqa: F811
    for name, limit in ("FILE", 100_000), ("SUBMISSION", 200_000), ("ENTRIES", 100):
        monkeypatch.setattr(_unpacking, f"_MAX_{name}", limit)
    path = export({"ann.ipynb": notebook(), "bo.zip": BOMBS[bomb](), "cy.ipynb": notebook()})
    tracemalloc.start()
    _grade.read_students(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rows = grade(path)
    assert [row["status"] for row in rows.values()] == ["graded", "unreadable", "graded"]
    assert peak < 2_000_000 and "not a Jupyter" not in rows["bo"]["reason"]


@pytest.mark.parametrize("prefix", ["ann_1_900{}_", "Ann_1_assignsubmission_file_"])
def test_pictures_beside_the_notebook_are_shown(run, prefix):
    files = {"hw1.ipynb": notebook("![](my%20scan.jpg)"), "my scan-1.jpg": b"one", "b.png": b"two"}
    out = run("in", {prefix.format(k) + name: files[name] for k, name in enumerate(files)})
    answers, elsewhere = (out / "written.html").read_text("utf-8").split('id="elsewhere"')
    assert "image/jpeg;base64,b25l" in answers and "points to" not in answers
    assert "image/png;base64,dHdv" in elsewhere and "base64,b25l" not in elsewhere


def test_numbered_pictures_are_told_apart(run):
    files = {"ann_1_9001_hw1.ipynb": notebook("![](p-1.png) ![](p-2.png)")}
    out = run("in", files | {"ann_1_9002_p-1.png": b"one", "ann_1_9003_p-2.png": b"two"})
    answers = (out / "written.html").read_text("utf-8").split("<aside>")[0]
    assert answers.index("base64,b25l") < answers.index("base64,dHdv")


EXPERIMENT = 'if grader.ready("q1"):\n    display(table.round(3))'
GIVEN = {"a": "### Question 2: Why?", "b": "def f(): ...", "c": EXPERIMENT}


def answer(*code, homework="hw1"):
    cells = [{"id": "a", "cell_type": "markdown", "source": GIVEN["a"]}]
    cells += [{"id": name, "cell_type": "code", "source": text} for name, text in code]
    cells += [{"id": "answer-q2", "cell_type": "markdown", "source": ""}]
    index = {"homework": homework, "questions": [{"name": "q2", "written": True}]}
    index["cells"] = {name: text_digest(text) for name, text in GIVEN.items()}
    return written_answers({"cells": cells}, index)["q2"]


def test_an_edited_experiment_is_no_written_answer():
    edited = EXPERIMENT.replace("3", "4")
    for cells in [("c", edited)], [("new id", edited)], [("b", "def f(n): ..."), ("c", edited)]:
        found = answer(*cells)
        assert (found.digest, len(found.experiment)) == (Answer().digest, len(cells))
    assert len(answer(("c", edited), ("mine", "print(1)")).cells) == 1
    assert answer(("c", edited), homework="project").cells
    assert answer(("c", "if grader.ready():\n    study()")).cells


def test_an_old_mark_for_an_answer_with_an_edited_experiment_stands(run):
    edited = json.loads(notebook())
    edited["cells"][3]["source"] = EXPERIMENT
    out = run("in", {"ann.ipynb": json.dumps(edited).encode()})
    old = Answer([{"source": EXPERIMENT}, {"source": "Because."}]).digest
    (out / "marks.csv").write_text(f"{OLD_HEADER}q2,ann.ipynb,10,5,,{old},1", encoding="utf-8")
    assert final(run("in")) == {"ann": "14"}
    assert "Edited experiment" in (out / "written.html").read_text(encoding="utf-8")


def saved_at(folder, files, **hours):
    """Save the files, with each download's times that many hours into a day."""
    for name in files:
        os.utime(
            save(folder, {name: files[name]}) / name, (0, 1e9 + 3600 * hours[name.split("/")[0]])
        )


@pytest.mark.parametrize(
    "second, hour, total",
    [("late", -0.1, "8"), ("late", 9, "8"), ("late", -9, None)]
    + [("submissions2", 9, "8"), ("submissions2", -9, "3"), ("submissions2", 0.1, None)],
)
def test_the_times_of_copying_do_not_choose_a_notebook(run, tmp_path, second, hour, total):
    files = {"submissions/bo.ipynb": notebook("No.")}
    files |= {
        "submissions/ann.ipynb": notebook("Old.", 3),
        f"{second}/ann.ipynb": notebook("New.", 8),
    }
    saved_at(tmp_path / "all", files, submissions=0, **{second: hour})
    edit(run("all"), mark="0")
    assert final(out := run("all")).get("ann") == total
    assert "/ann.ipynb" in column(out, "reason")["ann"]


@pytest.mark.parametrize("later", ["late/ann.7z", "late/ann.txt", "late/ann.jpg", "late/ann/a.rar"])
def test_a_later_submission_of_any_kind_holds_the_grade_back(run, later):
    files = {"submissions/ann.ipynb": notebook(), "submissions/bo.ipynb": notebook(), later: b"?"}
    edit(run("all", files), mark="1")
    assert final(run("all")) == {"bo": "10"}


@pytest.mark.parametrize("twin", ["late/Cy.ipynb", "cy (1).ipynb", "by mail/cy.ipynb"])
def test_one_person_does_not_get_two_final_grades(run, twin):
    files = {"bo.ipynb": notebook(), "cy.ipynb": notebook("Old."), twin: notebook("New.")}
    edit(run("all", files), mark="1")
    assert final(out := run("all")) == {"bo": "10"} and twin in column(out, "reason")["cy"]
    assert final(run("all", accept=["cy"])) == {"bo": "10", "cy": "10"}


def test_an_emailed_notebook_is_matched_with_the_name_in_the_roster(run):
    files, roster = CLASS | {"Ann Lee.ipynb": notebook("New.")}, 'Student,ID\n"Lee, Ann",1\nBo,2\n'
    edit(run("all", files, roster=roster), mark="1")
    assert final(run("all", roster=roster)) == {"Bo": "10"}


def test_many_old_edits_do_not_outrank_one_new_one(run):
    edit(first := run("a", CLASS), mark="5")
    second = run("b", CLASS)
    for values in {"mark": "6"}, {"comment": "Better."}:
        edit(first, "ann", **values)
        run("a")
    edit(second, "ann", mark="9", comment="Appeal upheld.")
    assert final(run("b")) == {"bo": "14"}
    assert b",9,Appeal upheld.," in (second / "marks.csv").read_bytes()


def test_a_stock_answer_does_not_join_two_classes(run):
    def section(essay):
        return {"alex.ipynb": notebook("I ran out of time."), "sam.ipynb": notebook(essay * 40)}

    edit(run("a", section("One. ")), mark="5")
    assert final(run("b", section("Two. "))) == {}


def test_the_older_download_does_not_export_what_was_superseded(run):
    edit(run("a", CLASS), mark="5")
    better = CLASS | {"ann_LATE_1_9700_hw1.ipynb": notebook("Ann's.", 4)}
    assert final(run("b", better)) == {"ann": "9", "bo": "14"}
    assert final(out := run("a")) == {"bo": "14"} and "b-grades" in column(out, "reason")["ann"]


def test_marks_that_cannot_be_used_are_named_and_stop_nobody(run, capsys):
    edit(first := run("a", CLASS), mark="5")
    (first / "runs.json").unlink()
    assert final(second := run("b", CLASS)) == {"ann": "14", "bo": "14"}
    edit(first, mark="tbd")
    second.rename(second.with_name("moved"))
    assert final(run("c", CLASS)) == {}
    said = capsys.readouterr().out
    assert "the mark is 'tbd'" in said and f"The marks that were in {second} are gone" in said


def test_moodles_groups_of_like_names_and_its_anonymous_marks(run):
    head = "Identifier,Full name,Group\n"
    roster = head + "Participant 1,Al,Group 1.1\nParticipant 2,Bo,Group 11\n"
    edit(
        run("a", {"Group 1.1_7_assignsubmission_file/a.ipynb": notebook()}, roster=roster), mark="1"
    )
    assert final(run("a", roster=roster)) == {"Al": "10"}
    edit(run("b", {"Participant_9_assignsubmission_file/a.ipynb": notebook(ESSAY)}), mark="2")
    named = {"Cy_9_assignsubmission_file/a.ipynb": notebook(ESSAY)}
    assert final(run("c", named, roster=head + "Participant 9,Cy,\n")) == {"Cy": "11"}


def test_a_later_gradescope_export_decides(run):
    def exported(folder, number, score, people, history=""):
        names = "".join(f"  - :name: {name}\n    :email: {name}@example.edu\n" for name in people)
        about = f"submission_{number}:\n  :submitters:\n{names}{history}".encode()
        work = {f"{folder}/submission_{number}/hw1.ipynb": notebook(f"For {score}.", score)}
        return work | {f"{folder}/submission_metadata.yml": about}

    again = exported("two", 100, 8, ["al"], "  :history:\n  - :id: 105\n")
    files = exported("one", 105, 3, ["al"]) | again
    files |= exported("three", 101, 5, ["bo", "cy"]) | exported("four", 101, 5, ["cy"])
    edit(run("all", files), mark="0")
    assert final(run("all")) == {"al": "8", "cy": "5"}


def test_a_very_long_name_gets_its_feedback(run, tmp_path):
    save(tmp_path, {"a.zip": zipped({"ก" * 90 + ".ipynb": notebook(), "b.ipynb": notebook()})})
    assert len(list(run("a.zip").glob("feedback/*.txt"))) == 2
