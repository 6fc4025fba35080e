"""Run one submission under limits of time and memory, which Otter itself does not have.

This contains accidents. It is no sandbox: the code runs as the user who grades it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from ._bundle import Bundle
from ._paths import CHECKOUT
from .expect import _NOTES

_TRIES = 6


@dataclass(frozen=True)
class Limits:
    seconds: int  # of each statement or check
    megabytes: int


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
    questions = [question["name"] for question in bundle.questions(written=False)]
    job = {"code": code, "questions": questions, "skip": skip, "grader": os.getpid()}
    for _ in range(_TRIES):
        broken, notes, output = _run_once(job, bundle, limits, stop)
        _keep_the_best(outcome, notes)
        if "done" in notes[-1] or stop.is_set():
            break
        step = [note["step"] for note in notes if "step" in note][-1]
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
    errors = [note["error"] for note in notes if "error" in note]
    outcome.reasons += errors[:3] + [f"{len(errors) - 3} more raised errors."] * (len(errors) > 3)
    outcome.status = outcome.status or ("errors" if errors else "graded")
    return outcome


_REASONS = {
    "timeout": "was stopped at the time limit of {0.seconds} s: an endless loop?",
    "memory": "was stopped at the memory limit of {0.megabytes} MB.",
    "": "ended Python: a crash, or a machine out of memory.",
}


def _keep_the_best(outcome: Outcome, notes: list[dict[str, Any]]) -> None:
    """A question may be tested more than once, and its best verdict counts."""
    risk = None
    for note in notes:
        risk = None if "step" in note else note.get("challenge_risk", risk)
        if name := note.pop("question", None):
            old = outcome.questions.get(name)
            if not old or old["state"] == "not defined" or note["score"] > old["score"]:
                outcome.questions[name] = note
            if risk is not None and note["score"] == outcome.questions[name]["score"]:
                outcome.challenge_risk = risk


def _run_once(
    job: dict[str, Any], bundle: Bundle, limits: Limits, stop: threading.Event
) -> tuple[str, list[dict[str, Any]], str]:
    """The limit that was broken, the worker's notes, and the end of what it said as it died."""
    with tempfile.TemporaryDirectory(prefix="blbf-", ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary).resolve()
        home, notes, output = scratch / "files", scratch / "notes.jsonl", scratch / "output.txt"
        with zipfile.ZipFile(bundle.path) as archive:
            wanted = [name for name in archive.namelist() if name.startswith(("tests/", "files/"))]
            archive.extractall(scratch, wanted)
        shutil.copytree(scratch / "tests", home / "tests")
        (home / "job.json").write_text(json.dumps(job), encoding="utf-8")
        notes.write_text('{"step": "Starting the grader"}\n', encoding="utf-8")
        environment = {
            **os.environ,
            **dict.fromkeys(["IPYTHONDIR", "TMPDIR", "TEMP"], str(scratch)),
            **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
            "PYTHONPATH": os.pathsep.join([str(CHECKOUT), os.environ.get("PYTHONPATH", "")]),
            "MPLBACKEND": "Agg",
            _NOTES: str(notes),
        }
        command = [sys.executable, "-Xutf8", "-Xfaulthandler", "-m", f"{__package__}._worker"]
        with output.open("wb") as errors:
            quiet: dict[str, Any] = dict.fromkeys(["stdin", "stdout"], subprocess.DEVNULL)
            worker = psutil.Popen(command, cwd=home, env=environment, stderr=errors, **quiet)
            broken = _supervise(worker, notes, limits, stop)
        lines = notes.read_bytes().split(b"\n")[:-1]  # the last may be cut short
        said = output.read_bytes()[-10_000:].decode(errors="replace")
        return broken, list(map(json.loads, lines)), f"{said}Exit status: {worker.returncode}"


def _supervise(worker: psutil.Popen, notes: Path, limits: Limits, stop: threading.Event) -> str:
    """Wait for the worker, and name the limit that it broke. No process of it is left running."""
    family, progress, deadline = {worker}, -1, 0.0
    try:
        while worker.poll() is None and not stop.wait(0.1):
            memory = 0
            with suppress(psutil.Error):
                family.update(children := worker.children(recursive=True))
                memory = sum(process.memory_info().rss for process in [worker, *children])
            if memory > limits.megabytes * 1e6:
                return "memory"
            if progress != (progress := notes.stat().st_size):  # a new step has begun
                deadline = time.monotonic() + limits.seconds
            if time.monotonic() > deadline:
                return "timeout"
        return ""
    finally:
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        worker.wait()
