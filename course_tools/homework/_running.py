"""Grade one notebook's code: a confined worker runs it, and this process judges what comes back."""

import threading
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from ._asking import printable
from ._bundle import Bundle
from ._judging import judge
from ._process import Limits, run_worker

_TRIES = 6
_ATTEMPTS = 4  # at a question, in one run. With more, a notebook could search on the hidden truth.

_REASONS = {
    "timeout": "was stopped at the time limit of {0.seconds} s: an endless loop?",
    "memory": "was stopped at the memory limit of {0.megabytes} MB.",
    "": "ended Python: a crash, or a machine out of memory.",
}


@dataclass
class Outcome:
    """A status, the reasons for it, and a verdict for each question that was reached."""

    status: str
    reasons: list[str] = field(default_factory=list)
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    challenge_risk: float | None = None
    traceback: str = ""


def run_submission(
    code: list[str], bundle: Bundle, limits: Limits, stop: threading.Event
) -> Outcome:
    """A step that breaks a limit or kills Python is left out, and the notebook is run again."""
    outcome, skip, crashes = Outcome(""), list[str](), set()
    inputs = {name: [test.inputs for test in tests] for name, tests in bundle.tests.items()}
    job = {"code": code, "inputs": inputs, "attempts": _ATTEMPTS, "skip": skip}
    for _ in range(_TRIES):
        broken, notes, output = run_worker(job, bundle.data, limits, stop)
        _keep_the_best(outcome, notes, bundle)
        if {"done": True} in notes or stop.is_set():
            break
        step = ["Starting the grader", *_texts(notes, "step")][-1]
        if not broken and step not in crashes:
            crashes.add(step)  # it may be the machine's fault, so it gets another try
        elif step not in skip:
            skip.append(step)
            outcome.status = outcome.status or broken or "crashed"
            outcome.reasons.append(f"{step} {_REASONS[broken].format(limits)}")
            outcome.traceback += "" if broken else f"{step}\n{output}\n"
    else:
        outcome.status = outcome.status or "crashed"
        outcome.reasons.append(f"The notebook did not reach its end in {_TRIES} tries.")
    errors = _texts(notes, "error")
    outcome.reasons += errors[:3] + [f"{len(errors) - 3} more raised errors."] * (len(errors) > 3)
    outcome.status = outcome.status or ("errors" if errors else "graded")
    return outcome


def check_ready(bundle: Bundle, limits: Limits) -> None:
    """Stop before any student's code runs, if it could not run or would not be confined."""
    if not (reason := why_not_ready(bundle, limits)):
        return
    if broken := why_not_ready(bundle, replace(limits, confinement="none")):
        raise OSError(f"No notebook can run. {broken} Check --memory, and run `blbf doctor`.")
    raise OSError(
        f"The students' code cannot be confined here, so none was run. {reason}\nConfinement needs "
        "macOS, or Linux 6.2 or later and `python start.py install homework`. To run the code with "
        "all your own rights, best in a throwaway virtual machine, add --unconfined."
    )


def why_not_ready(bundle: Bundle, limits: Limits) -> str:
    """Try a notebook that needs the libraries, and looks for the bundle. "" if all is well."""
    code = ["import pandas, scipy.special", f"open({str(bundle.path)!r})"]
    job = {"code": code, "inputs": {}, "skip": []}
    broken, notes, output = run_worker(job, {}, limits, threading.Event())
    errors = _texts(notes, "error")
    if broken:
        return f"Starting Python broke the {broken} limit."
    if {"done": True} not in notes:
        return output.splitlines()[-2:][0].rstrip(".") + "."
    if errors and errors[0].startswith("Cell 1"):
        return errors[0]
    return "" if errors or limits.confinement == "none" else f"A notebook can read {bundle.path}."


def _texts(notes: list[Any], key: str) -> list[str]:
    return [printable(str(note[key])) for note in notes if isinstance(note, dict) and key in note]


def _keep_the_best(outcome: Outcome, notes: list[Any], bundle: Bundle) -> None:
    """A question may be tested more than once, and its best verdict counts."""
    points = {question["name"]: question["points"] for question in bundle.questions()}
    attempts: Counter[str] = Counter()
    for note in notes:
        match note:
            case {"question": str(name), "replies": list(replies)} if name in bundle.tests:
                attempts[name] += 1
                if attempts[name] > _ATTEMPTS or len(replies) != len(bundle.tests[name]):
                    continue
                verdict, risk = judge(bundle.tests[name], replies, points[name])
                old = outcome.questions.get(name)
                if not old or old["state"] == "not defined" or verdict["score"] > old["score"]:
                    outcome.questions[name] = verdict
                if risk is not None and verdict["score"] == outcome.questions[name]["score"]:
                    outcome.challenge_risk = risk
