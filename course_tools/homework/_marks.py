"""The marker's marks.csv, and whose each of its rows is, in this folder of grades or another."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from ._bundle import Bundle
from ._exports import identify
from ._paths import check_version
from ._submissions import Submission
from ._tables import read_table, write_table
from ._written import Answer, text_digest

_VERSION = 2
_COLUMNS = ["question", "file", "out_of", "mark", "comment", "answer_id", "version"]
_ESSAY = 200  # letters
_ADDED = ["key", "history"]  # in version 2

Answers = dict[str, dict[str, Answer]]  # by file, then by question


@dataclass
class Mark:
    """One row of marks.csv."""

    question: str
    file: str  # for the marker's eyes: a spreadsheet may change it
    out_of: int
    mark: float | None = None
    comment: str = ""
    answer_id: str = ""  # the digest of the answer that the mark is for
    key: str = ""  # the student's
    history: str = ""  # the `seal` of each edit. A correction's begins with that of its old copies.
    folder: Path = field(default=Path(), compare=False)

    @property
    def seal(self) -> str:
        """Changes with the mark or the comment."""
        return text_digest(f"{self.mark} {self.comment}")[:4]


def read_marks(folder: Path, bundle: Bundle) -> list[Mark]:
    """The rows that the marker has touched."""
    points = {question["name"]: question["points"] for question in bundle.questions(written=True)}
    path, marks = folder / "marks.csv", []
    for where, row in read_table(path, _COLUMNS) if path.exists() else []:
        if row["version"].isdecimal():
            check_version({"version": int(row["version"])}, _VERSION, path)
        if extra := sorted(set(row) - {*_COLUMNS, *_ADDED}):
            raise ValueError(f"Grading rewrites {path}. Keep its column {extra[0]!r} elsewhere.")
        question, file, key = row["question"], row["file"], row.get("key", "")
        if question not in points:
            raise ValueError(f"{where}: {question!r} is not one of {', '.join(points)}.")
        number = _number(row["mark"], points[question], where)
        mark = Mark(question, file, points[question], number, row["comment"], row["answer_id"], key)
        mark.folder, mark.history = folder, row.get("history", "").removeprefix("h")
        if mark.history or number is not None or mark.comment:
            mark.history = mark.history.removesuffix(mark.seal) + mark.seal
            marks.append(mark)
    return marks


def write_marks(folder: Path, marks: list[Mark]) -> None:
    rows = [
        [m.question, m.file, m.out_of, m.mark, m.comment, m.answer_id, _VERSION]
        + [m.key, f"h{m.history}"]  # the letter keeps it text
        for m in sorted(marks, key=lambda m: (int(m.question[1:]), m.file, m.key))
    ]
    write_table(folder / "marks.csv", [_COLUMNS + _ADDED, *rows])


class Marks:
    """The marks in `out`, and those that the same class was given elsewhere. None is dropped."""

    def __init__(
        self, out: Path, bundle: Bundle, everyone: list[Submission], answers: Answers
    ) -> None:
        self.out, self.bundle, self.everyone, self.answers = out, bundle, everyone, answers
        self.unused = read_marks(out, bundle)
        self.claims = [(s, row) for row in self.unused for s in self._owners(row)]
        self.taken = Counter[Path]()

    def borrow(self, folder: Path) -> bool:
        """Names recur in another class, and so do stock answers. A name with an essay does not."""
        claims = [(s, row) for row in read_marks(folder, self.bundle) for s in self._owners(row)]
        same = [self.answers[s.file][row.question] for s, row in claims if self._is_for(row, s)]
        letters = sum(len(cell["source"]) for answer in same for cell in answer.cells)
        if letters < _ESSAY and not (letters and len(same) == len(claims)):
            return False
        for s, row in claims:  # an emptied answer_id accepts the answer there, not the one here
            self.claims.append((s, replace(row, answer_id=row.answer_id or "unknown")))
        return True

    def of(self, s: Submission) -> tuple[dict[str, Mark], list[str]]:
        """A row for each answer that needs a person, and any marks that contradict each other."""
        rows, doubts = {}, []
        mine = [row for owner, row in self.claims if owner is s]
        for question in self.bundle.questions(written=True):
            name = question["name"]
            answer = self.answers.get(s.file, {}).get(name)
            if rivals := [row for row in mine if row.question == name]:
                row, doubt = self._latest(rivals, s)
                doubts.append(doubt)
            elif answer and (answer.cells or answer.lost):
                row = Mark(name, s.file, question["points"])
            else:
                continue
            rows[name] = replace(row, file=s.file, key=s.student.row_key)
            if answer and (row.mark is None or not row.answer_id or self._is_for(row, s)):
                rows[name].answer_id = answer.digest
        return rows, doubts

    def _latest(self, rows: list[Mark], s: Submission) -> tuple[Mark, str]:
        current = [row for row in rows if self._is_for(row, s) or not row.answer_id] or rows
        # The rows that no other corrects, with this folder's first.
        heads = [a for a in current if not any(_corrects(b, a) for b in current)]
        best, doubt = heads[0], ""
        for other in heads:
            if other.mark != best.mark:
                doubt = (
                    f"The mark for {best.question} differs in {best.folder} and in {other.folder}. "
                    "Make the rows of marks.csv agree, or name the folder that is right with --out."
                )
        if best.folder == self.out:
            self.unused = [row for row in self.unused if row is not best]
            return best, doubt
        for old in rows:
            if old.folder == self.out and old.mark is not None and old.mark != best.mark:
                print(f"{s.student.name}, {old.question}: a later mark replaces {old.mark:g}.")
        self.unused = [row for row in self.unused if row not in rows]
        self.taken[best.folder] += not doubt
        return best, doubt

    def _owners(self, row: Mark) -> list[Submission]:
        """Several, if it was a group's. A row of version 1 has only its file's name to go by."""
        if owners := [s for s in self.everyone if s.student.row_key == row.key]:
            return owners
        names = {row.file, identify(row.file).key}
        named = [s for s in self.everyone if names & {s.file, s.student.key, *s.student.aliases}]
        if row.key:  # --plain and --roster can give a file another student
            number = identify(row.file).ids  # which stays when Moodle reveals who is who
            named += [s for s in self.everyone if number and s.student.ids == number]
            return [s for s in self.everyone if s in named and self._is_for(row, s)]
        alike = [s for s in self.everyone if _as_excel_saves(s.file) == _as_excel_saves(row.file)]
        alike = [s for s in alike if self._is_for(row, s)]
        return alike if len(alike) == 1 else named

    def _is_for(self, row: Mark, s: Submission) -> bool:
        answer = self.answers.get(s.file, {}).get(row.question)
        return answer is not None and row.answer_id in (answer.digest, answer.former_digest)


def _corrects(new: Mark, old: Mark) -> bool:
    return new.history != old.history and new.history.startswith(old.history)


@cache
def _as_excel_saves(name: str) -> str:
    """It drops a number's leading zeros or last digits, and may put ? for a letter."""
    with suppress(ValueError):
        return f"{float(name):.2e}"
    return name.encode("ascii", errors="replace").decode()


def _number(text: str, out_of: int, where: str) -> float | None:
    if not text.strip():
        return None
    with suppress(ValueError):
        if 0 <= (mark := float(text.replace(",", "."))) <= out_of:
            return mark
    raise ValueError(f"{where}: the mark is {text!r}. Give a number from 0 to {out_of}, or none.")
