"""Grade a folder: run each notebook once, merge in the instructor's marks, write the reports."""

import json
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ._bundle import Bundle
from ._exports import Student, read_students
from ._folders import other_folders, remember
from ._marks import Marks, read_marks, write_marks
from ._page import leaderboard, written_page
from ._paths import BUILDS, check_version, write
from ._process import Limits
from ._reports import Report, feedback, grade_rows, gradebooks
from ._running import Outcome, check_ready, run_submission
from ._submissions import Submission, choose, identities
from ._tables import read_roster, write_table
from ._unpacking import holds_grades
from ._written import written_answers

_RUNS_VERSION = 2


def grade(
    folder: Path,
    out: Path | None,
    bundle_path: Path | None,
    limits: Limits,
    jobs: int,
    rerun: bool,
    roster: Path | None = None,
    plain: bool = False,
    accept: Sequence[str] = (),
) -> None:
    folder, named = folder.expanduser().resolve(), out is not None
    people = read_roster(roster.expanduser()) if roster else []
    students = read_students(folder, people, plain)
    if unknown := set(accept) - {student.name for student in students}:
        raise ValueError(f"--accept: nobody is called {min(unknown)!r}. Copy it from grades.csv.")
    listed = {person.id for person in people}
    if unnamed := sum(s.ids["canvas"] not in listed for s in students if "canvas" in s.ids):
        print(
            f"For the full names of {unnamed} from Canvas, give its gradebook with --roster. "
            "If these files are not from Canvas, give --plain."
        )
    name = folder.stem if folder.is_file() else folder.name
    out = (out or folder.parent / f"{name}-grades").expanduser().resolve()
    if out.is_relative_to(folder) and not holds_grades(out):
        raise ValueError(f"{out} is among the submissions, which stay untouched. Change --out.")
    bundle = Bundle.read(bundle_path.expanduser()) if bundle_path else _find_bundle(students)
    submissions = [choose(student, bundle) for student in students]
    submissions.sort(key=lambda s: (s.file, s.student.row_key))
    refused = {s.file: why for s in submissions if (why := s.refusal(bundle))}
    accepted = [s for s in submissions if s.file not in refused]
    if not accepted:
        file, outcome = next(iter(refused.items()))
        raise ValueError(f"Nothing in {folder} can be graded. {file}: {outcome.reasons[0]}")
    runs = _Runs(out / "runs.json", bundle, limits)
    read_marks(out, bundle)  # report a slip now, not after the notebooks have run

    outcomes = refused | _run_all(accepted, runs, jobs, rerun)
    answers = {s.file: written_answers(s.notebook, bundle.manifest) for s in accepted}
    marks = Marks(out, bundle, submissions, answers)
    others = {path: old for path, old in other_folders(folder, bundle).items() if path != out}
    _borrow(marks, others, allowed=not named)
    reports = []
    for s in submissions:
        rows, doubts = marks.of(s)
        if s.student.name not in accept:
            doubts.append(s.doubt)
            doubts += [
                f"A later notebook of hers was graded in {path}. Export from there, or give "
                f'--accept "{s.student.name}".'
                for path, superseded in others.items()
                if s.versions and s.versions[0] in superseded
            ]
        doubts = [doubt for doubt in [s.student.doubt, *doubts] if doubt and s.file not in refused]
        reports.append(Report(s, outcomes[s.file], answers.get(s.file, {}), rows, doubts))
    for other, count in (+marks.taken).items():
        print(f"Marks taken from {other / 'marks.csv'}: {count}")
    write_marks(out, [*(row for r in reports for row in r.marks.values()), *marks.unused])
    runs.save(superseded=[version for s in accepted for version in s.versions[1:]])
    remember(out, bundle)
    _write_reports(reports, bundle, out)
    _summarise(reports, bundle, out, sorted({row.file for row in marks.unused}))


def _borrow(marks: Marks, folders: Iterable[Path], allowed: bool) -> None:
    """Take this class's marks from other folders. A new folder is told of any that are left."""
    is_new = not (marks.out / "marks.csv").exists()
    for folder in folders:
        try:
            if not (allowed and marks.borrow(folder)) and is_new:
                if (folder / "marks.csv").exists():
                    print(
                        f"No mark is taken from {folder}. If it is this class's, give it as --out."
                    )
                else:
                    print(f"The marks that were in {folder} are gone. If they moved, give --out.")
        except (ValueError, OSError) as error:  # another class's slip must not stop this one
            print(f"No mark is taken from {folder} until this is mended. {error}")


def _write_reports(reports: list[Report], bundle: Bundle, out: Path) -> None:
    write_table(out / "grades.csv", grade_rows(reports, bundle))
    for name, rows in gradebooks(reports, bundle).items():
        write_table(out / name, rows, bom=False)
    texts = {out / "written.html": written_page(reports, bundle)}
    if any(report.outcome.challenge_risk is not None for report in reports):
        texts[out / "leaderboard.html"] = leaderboard(reports, bundle)
    names = [re.sub(r'[\\/:*?"<>|]', "_", r.submission.student.name[:50]) for r in reports]
    repeats = Counter(name.casefold() for name in names)
    for number, (name, report) in enumerate(zip(names, reports, strict=True), 2):
        name += f" (row {number})" * (repeats[name.casefold()] > 1)  # of grades.csv
        texts[out / "feedback" / f"{name}.txt"] = feedback(report, bundle)
        if report.outcome.traceback:
            texts[out / "crashes" / f"{name}.txt"] = report.outcome.traceback
    for path in out.glob("feedback/*.txt"):  # or a resubmission would leave its old feedback
        if path.read_bytes().startswith(f"{bundle.identity[0]}: feedback for".encode()):
            path.unlink()
    for path, text in texts.items():
        write(path, text.encode(errors="replace"))


class _Runs:
    """The outcomes so far, so that merging marks or carrying on after Ctrl+C reruns nothing."""

    def __init__(self, path: Path, bundle: Bundle, limits: Limits) -> None:
        self.path, self.bundle, self.limits = path, bundle, limits
        homework = list(bundle.identity)
        self.record: dict[str, Any] = {"version": _RUNS_VERSION, "homework": homework, "runs": {}}
        try:
            self.record |= json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError, TypeError):
            return  # everything in it can be made again
        check_version(self.record, _RUNS_VERSION, path)
        if self.record["homework"] != homework:
            raise ValueError(f"{path.parent} holds the grades of another homework. Change --out.")
        if self.record["version"] == 1:  # an error or a loop then cost more than its own line
            runs = self.record["runs"].items()
            clean = {file: run for file, run in runs if run["outcome"]["status"] == "graded"}
            self.record |= {"version": _RUNS_VERSION, "runs": clean}

    def _inputs(self, submission: Submission, status: str) -> list[object]:
        limit = {"timeout": self.limits.seconds, "memory": self.limits.megabytes}.get(status)
        return [submission.digest, self.bundle.digest, limit]

    def get(self, submission: Submission) -> Outcome | None:
        run = self.record["runs"].get(submission.file)
        if run and run["inputs"] == self._inputs(submission, run["outcome"]["status"]):
            # A crash may be the machine's fault, so it is never taken as settled.
            return None if run["outcome"]["status"] == "crashed" else Outcome(**run["outcome"])
        return None

    def put(self, submission: Submission, outcome: Outcome) -> None:
        inputs = self._inputs(submission, outcome.status)
        self.record["runs"][submission.file] = {"inputs": inputs, "outcome": asdict(outcome)}
        self.save()

    def save(self, **more: Any) -> None:
        self.record |= more
        write(self.path, json.dumps(self.record).encode())


def _run_all(
    submissions: list[Submission], runs: _Runs, jobs: int, rerun: bool
) -> dict[str, Outcome]:
    outcomes = {s.file: known for s in submissions if not rerun and (known := runs.get(s))}
    pending = [s for s in submissions if s.file not in outcomes]
    if outcomes:
        print(f"Unchanged, so not run again: {len(outcomes)}", file=sys.stderr)
    if not pending:
        return outcomes
    check_ready(runs.bundle, runs.limits)
    runs.path.parent.mkdir(parents=True, exist_ok=True)
    stop, pool = threading.Event(), ThreadPoolExecutor(jobs)
    try:
        futures = {
            pool.submit(run_submission, s.code, runs.bundle, runs.limits, stop): s for s in pending
        }
        label = f"Running {runs.bundle.identity[0]}"
        for future in tqdm(as_completed(futures), label, len(futures), unit="notebook"):
            outcomes[futures[future].file] = future.result()
            runs.put(futures[future], future.result())
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    return outcomes


def _find_bundle(students: list[Student]) -> Bundle:
    """The built bundle for the homework and edition that most of the students' notebooks name."""
    named = Counter(found for student in students for found in sorted(identities(student)))
    if not named:
        raise ValueError("None of the submissions is a notebook of this course's homework.")
    homework, edition = named.most_common(1)[0][0]
    for path in sorted(BUILDS.glob(f"*/bundles/{homework}*.zip")):
        if (bundle := Bundle.read(path)).identity == (homework, edition):
            return bundle
    raise ValueError(
        f"No grading bundle has been built for {homework}, edition {edition}. In a checkout of the "
        "course, run `blbf homework build` with the --seed of the handout (none, for the "
        "published one). If that lists another edition, the handout is from another version of "
        "the course: build in a checkout of that version (09f138e, for hw1 to hw4 with no 'r' in "
        "the edition), by `python start.py homework build`, and name its bundle with --bundle."
    )


def _summarise(reports: list[Report], bundle: Bundle, out: Path, strays: list[str]) -> None:
    written = bundle.questions(written=True)
    unmarked = sum(report.score(question) is None for report in reports for question in written)
    changed = sum(report.changed(name) for report in reports for name in report.answers)
    print(f"Graded {bundle.identity[0]} into {out / 'grades.csv'} (students: {len(reports)})")
    for report in reports:
        for status, reason in dict(reversed(report.problems)).items():  # the first of each kind
            print(f"  {report.submission.student.name} [{status}] {reason}")
    for doubt in dict.fromkeys(doubt for report in reports for doubt in report.doubts):
        names = [report.submission.student.name for report in reports if doubt in report.doubts]
        more = f" and {len(names) - 3} more" * (len(names) > 3)
        print(f"  {'; '.join(names[:3])}{more} [unsettled] {doubt}")
    if strays:
        print(f"marks.csv has marks that fit no answer here, kept unused: {', '.join(strays)}")
    if left_out := sum(not report.is_final(written) for report in reports):
        print(f"Totals that are not final, and so not in canvas.csv or moodle.csv: {left_out}")
    if changed:
        print(
            f"Answers changed since they were marked: {changed}. Check each mark in written.html, "
            "empty its answer_id in marks.csv, and run this again."
        )
    if unmarked:
        print(
            f"Written answers to mark: {unmarked}. Read written.html, fill in marks.csv, and run "
            "this again."
        )
    elif not changed and not any(report.doubts for report in reports):
        print("Every written answer is marked. Hand back the files in feedback/.")
