"""The autograder that a bundle runs on Gradescope: the same grading, in Gradescope's format."""

import json
import threading
from pathlib import Path
from typing import Any

from ._bundle import MANIFEST, Bundle, zipped
from ._exports import Student, files_in
from ._process import Limits
from ._reports import Report, remarks
from ._running import run_submission, why_not_ready
from ._submissions import choose
from ._written import written_answers


def main(root: Path = Path("/autograder")) -> None:
    root.chmod(0o700)  # the answers and the results are for this account alone
    source = root / "source"  # the bundle, unzipped among the installers that set it up
    paths = [source / MANIFEST, *source.glob("tests/*.*"), *source.glob("files/*.*")]
    files = {path.relative_to(source).as_posix(): path.read_bytes() for path in paths}
    (root / "bundle.zip").write_bytes(zipped(files))
    bundle = Bundle.read(root / "bundle.zip")
    submission = choose(Student("", files=files_in(root / "submission")), bundle)
    if refusal := submission.refusal(bundle):
        report = Report(submission, refusal, {}, {})
    else:
        outcome = run_submission(submission.code, bundle, _limits(bundle), threading.Event())
        answers = written_answers(submission.notebook, bundle.manifest)
        report = Report(submission, outcome, answers, {})
        print(outcome.traceback)  # only the staff see this

    # A single test that is "hidden" would keep the total from the student for good.
    tests = [_unscored("Your submission", [reason for _, reason in report.problems])]
    for question in bundle.questions(written=False):
        title = f"Question {question['name'][1:]}, {question['title']}"
        verdict = report.outcome.questions.get(question["name"], {"visible": ["Not tested."]})
        scored = {
            "name": title,
            "score": report.score(question),
            "max_score": question["points"],
            "output": "\n".join(remarks(report, question)),
            "visibility": "after_published",
        }
        tests += [_unscored(f"{title}: visible checks", verdict["visible"]), scored]
    (root / "results" / "results.json").write_text(json.dumps({"tests": tests}), encoding="utf-8")


def _limits(bundle: Bundle) -> Limits:
    """The container guards the machine. Either kind of confinement keeps the answers away."""
    for confinement in "sandbox", "account":
        limits = Limits(seconds=120, megabytes=2000, confinement=confinement)
        if not (reason := why_not_ready(bundle, limits)):
            return limits
    raise OSError(f"The notebook cannot be kept away from the answers. {reason}")


def _unscored(name: str, problems: list[str]) -> dict[str, Any]:
    status, output = "failed" if problems else "passed", "\n".join(problems) or "Nothing to mend."
    return {"name": name, "status": status, "output": output, "visibility": "visible"}
