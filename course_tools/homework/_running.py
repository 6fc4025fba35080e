"""Run one submission under limits of time and memory, which Otter itself does not have.

This contains accidents. It is no sandbox: the code runs as the user who grades it.
"""

import json
import multiprocessing
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from ._bundle import Bundle


@dataclass(frozen=True)
class Limits:
    seconds: int
    megabytes: int


@dataclass(frozen=True)
class Outcome:
    """A status, the reasons for it, and a verdict for each question that was reached."""

    status: str
    reasons: list[str] = field(default_factory=list)
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    challenge_risk: float | None = None


def run_submission(
    code: list[str], bundle: Bundle, limits: Limits, stop: threading.Event
) -> Outcome:
    # A kernel can die as it starts, say because another program took the port that was chosen for
    # it. That is no fault of the student's, so a crash before the first question gets more tries.
    for _ in range(3):
        outcome = _run_once(code, bundle, limits, stop)
        if outcome.status != "crashed" or outcome.questions or stop.is_set():
            break
    return outcome


def _run_once(code: list[str], bundle: Bundle, limits: Limits, stop: threading.Event) -> Outcome:
    context: Any = multiprocessing.get_context("spawn")
    if "forkserver" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([f"{__package__}._worker"])  # import Otter only once
    with tempfile.TemporaryDirectory(prefix="blbf-", ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary).resolve()
        worker = context.Process(
            target=_work, args=(code, bundle.identity[0], bundle.path, scratch)
        )
        worker.start()
        return _outcome(scratch, _supervise(worker, limits, stop), limits)


def _work(*args: Any) -> None:
    from ._worker import work  # slow, and not needed when every result is already known

    threading.Thread(target=_follow_the_grader, daemon=True).start()
    work(*args)


def _follow_the_grader() -> None:
    """If the command itself is killed, nobody is left to enforce the limits: end with it."""
    if grader := multiprocessing.parent_process():
        grader.join()
        for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
            with suppress(psutil.Error):
                process.kill()


def _supervise(worker: Any, limits: Limits, stop: threading.Event) -> str:
    """Wait for the worker, and name the limit that it broke. No process of it is left running."""
    deadline, next_census = time.monotonic() + limits.seconds, 0.0
    family: set[psutil.Process] = set()

    def census() -> None:  # the kernel has a process group of its own, so follow parentage
        with suppress(psutil.Error):
            root = psutil.Process(worker.pid)
            family.update([root, *root.children(recursive=True)])

    try:
        while worker.is_alive() and not stop.is_set():
            if time.monotonic() > next_census:
                census()
                next_census = time.monotonic() + 0.5
            if sum(map(_memory, family)) > limits.megabytes * 1e6:
                return "memory"
            if time.monotonic() > deadline:
                return "timeout"
            worker.join(0.1)
        return ""
    finally:
        if worker.is_alive():
            census()
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        worker.join()


def _memory(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _outcome(scratch: Path, broken_limit: str, limits: Limits) -> Outcome:
    questions, risk = {}, None
    with suppress(OSError, ValueError):  # the last line may be cut short
        for line in (scratch / "notes.jsonl").read_bytes().splitlines():
            note = json.loads(line)
            risk = note.get("challenge_risk", risk)
            if "question" in note:
                questions[note.pop("question")] = note
    with suppress(OSError, ValueError):
        result = json.loads((scratch / "result.json").read_bytes())
        errors = result["errors"]
        if len(errors) > 3:
            errors = [*errors[:3], f"{len(errors) - 3} more cells raised errors."]
        return Outcome("errors" if errors else "graded", errors, result["questions"], risk)

    reason = {
        "timeout": f"It was stopped at the time limit of {limits.seconds} s: an endless loop?",
        "memory": f"It was stopped at the memory limit of {limits.megabytes} MB.",
        "": "Python died while it ran: a call of exit(), a crash, or a machine out of memory.",
    }[broken_limit]
    if questions:
        reason += f" It had got past {list(questions)[-1]}, and keeps its points up to there."
    return Outcome(broken_limit or "crashed", [reason], questions, risk)
