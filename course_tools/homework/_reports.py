"""What grading tells people: the tables of grades, and a student's feedback."""

from dataclasses import dataclass, field
from typing import Any

from ._bundle import Bundle
from ._marks import Mark
from ._running import Outcome
from ._submissions import Submission
from ._written import Answer

_GRADES_VERSION = 1


@dataclass(frozen=True)
class Report:
    """All that is known about one submission. `answers` and `marks` are keyed by question."""

    submission: Submission
    outcome: Outcome
    answers: dict[str, Answer]
    marks: dict[str, Mark]
    doubts: list[str] = field(default_factory=list)  # of who or which; only the marker is told

    def score(self, question: dict[str, Any]) -> float | None:
        """None for a written answer that awaits its mark. A blank one scores 0."""
        name = question["name"]
        if not question["written"]:
            return float(self.outcome.questions.get(name, {}).get("score", 0))
        row, answer = self.marks.get(name), self.answers.get(name, Answer())
        if row and row.mark is not None:
            return row.mark
        return None if answer.cells or answer.lost else 0.0

    def total(self, questions: list[dict[str, Any]]) -> float:
        return round(sum(self.score(question) or 0.0 for question in questions), 2)

    def is_final(self, questions: list[dict[str, Any]]) -> bool:
        """Whether the total can go into a gradebook with no one looking at it again."""
        waiting = None in map(self.score, questions) or any(map(self.changed, self.answers))
        return bool(self.outcome.questions) and not waiting and not self.doubts

    def changed(self, name: str) -> bool:
        """Whether the mark was given to an earlier version of the answer."""
        row, answer = self.marks.get(name), self.answers.get(name)
        return bool(row and answer and row.mark is not None and row.answer_id != answer.digest)

    @property
    def problems(self) -> list[tuple[str, str]]:
        """Each (status, reason), the gravest first."""
        found = [(self.outcome.status, reason) for reason in self.outcome.reasons]
        for name, verdict in self.outcome.questions.items():
            if verdict["state"] == "not defined":
                found += [("renamed", f"{name}: {hint}") for hint in verdict["hints"]]
        for name, answer in self.answers.items():
            if answer.problem and (name not in self.marks or self.marks[name].mark is None):
                found.append(("doubtful", f"{name}: {answer.problem}"))
        if self.submission.problem and self.outcome.status != "unreadable":
            found.append(("doubtful", self.submission.problem))
        for name in filter(self.changed, self.answers):
            found.append(("changed", f"{name}: The answer has changed since it was marked."))
        return found


def grade_rows(reports: list[Report], bundle: Bundle) -> list[list[object]]:
    questions = bundle.questions()
    code, written = bundle.questions(written=False), bundle.questions(written=True)
    rows: list[list[object]] = [
        ["student", "file", "total", "out_of", "code", "written", "unmarked", "status", "reason"]
        + [*(question["name"] for question in questions), "challenge_risk", "version"]
    ]
    for report in reports:
        scores = [report.score(question) for question in questions]
        problems = [("unsettled", doubt) for doubt in report.doubts] + report.problems
        status = problems[0][0] if problems else "graded"
        rows.append(
            [report.submission.student.name, report.submission.file, report.total(questions)]
            + [bundle.points(), report.total(code), report.total(written), scores.count(None)]
            + [status, " ".join(reason for _, reason in problems)]
            + [*scores, report.outcome.challenge_risk, _GRADES_VERSION]
        )
    return rows


def gradebooks(reports: list[Report], bundle: Bundle) -> dict[str, list[list[object]]]:
    """The final totals, as Canvas's gradebook and Moodle's grading worksheet import them."""
    questions = bundle.questions()
    canvas: list[list[object]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", bundle.identity[0]],
        ["Points Possible", "", "", "", "", bundle.points()],
    ]
    moodle: list[list[object]] = [
        ["Identifier", "Full name", "ID number", "Email address", "Grade", "Last modified (grade)"]
    ]
    for report in filter(lambda report: report.is_final(questions), reports):
        name, ids = report.submission.student.name, report.submission.student.ids
        known, total = [ids.get("sid"), ids.get("email")], report.total(questions)
        participant = f"Participant {ids['moodle']}" if "moodle" in ids else ""
        canvas.append([name, ids.get("canvas"), *known, "", total])
        moodle.append([participant, name, *known, total, ""])
    return {"canvas.csv": canvas, "moodle.csv": moodle}


def feedback(report: Report, bundle: Bundle) -> str:
    questions = bundle.questions()
    waiting = any(report.score(question) is None for question in questions)
    lines = [
        f"{bundle.identity[0]}: feedback for {report.submission.student.name}",
        f"Total{' so far' * waiting}: {report.total(questions):g} of {bundle.points()}",
    ]
    if report.outcome.challenge_risk is not None:
        lines.append(f"True risk of your challenge policy: {report.outcome.challenge_risk:.4f}")
    if report.problems:
        lines += ["", "About your submission:", *(f"  {why}" for _, why in report.problems)]
    for question in questions:
        name, score = question["name"], report.score(question)
        earned = "not marked yet" if score is None else f"{score:g} of {question['points']}"
        lines += ["", f"Question {name[1:]}, {question['title']}: {earned}"]
        lines += [f"  {remark}" for remark in remarks(report, question)]
    return "\n".join(lines) + "\n"


def remarks(report: Report, question: dict[str, Any]) -> list[str]:
    name = question["name"]
    if question["written"]:
        if name in report.marks:
            return report.marks[name].comment.splitlines()
        return ["Not attempted."] if name in report.answers else []
    verdict = report.outcome.questions.get(name)
    if verdict is None:
        return ["Not tested: see what is said about your submission."]
    return ["Not attempted."] if verdict["state"] == "not attempted" else list(verdict["hints"])
