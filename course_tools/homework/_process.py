"""Start the worker in a folder and an environment of its own, and hold it to the limits."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from ._paths import CHECKOUT

_MAX_NOTES = 30_000_000  # bytes
_STEPS_IN_ALL = 10  # a whole run may take as long as this many steps


@dataclass(frozen=True)
class Limits:
    seconds: int  # of each statement or check
    megabytes: int
    confinement: str = "sandbox"  # see `_confinement.confine`


def run_worker(
    job: dict[str, Any], data: Mapping[str, bytes], limits: Limits, stop: threading.Event
) -> tuple[str, list[Any], str]:
    """The limit that was broken, the worker's notes, and the end of what it said as it died."""
    home = Path(tempfile.mkdtemp(prefix="blbf-")).resolve()
    command = [sys.executable, "-Xutf8", "-Xfaulthandler", "-m", f"{__package__}._worker"]
    job = job | {"confinement": limits.confinement}
    try:
        for name, content in {**data, "job.json": json.dumps(job).encode()}.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        # These two have no name in its folder, so it cannot put another file in their place.
        with tempfile.TemporaryFile() as notes, tempfile.TemporaryFile() as errors:
            streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": notes, "stderr": errors}
            with psutil.Popen(command, cwd=home, env=_environment(home), **streams) as worker:
                broken = _supervise(worker, notes, limits, stop)
            notes.seek(0)
            errors.seek(max(0, os.fstat(errors.fileno()).st_size - 10_000))
            said = f"{errors.read().decode(errors='replace')}Exit status: {worker.returncode}"
            return broken, _parse(notes.read(_MAX_NOTES)), said
    finally:
        with suppress(RecursionError):
            shutil.rmtree(home, ignore_errors=True)


def _environment(home: Path) -> dict[str, str]:
    """Of the marker's variables, only those without which Python may not start."""
    return {
        **{name: os.environ[name] for name in {"SYSTEMROOT", "LD_LIBRARY_PATH"} & {*os.environ}},
        **dict.fromkeys(["HOME", "USERPROFILE", "IPYTHONDIR", "TMPDIR", "TEMP"], str(home)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "USERNAME": "student",
        "PYTHONPATH": str(CHECKOUT),
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "Agg",
    }


def _parse(notes: bytes) -> list[Any]:
    found = []
    for line in notes.splitlines():
        with suppress(ValueError, RecursionError):  # cut short, or the notebook's own scribble
            found.append(json.loads(line))
    return found


def _supervise(
    worker: psutil.Popen, notes: IO[bytes], limits: Limits, stop: threading.Event
) -> str:
    """Wait for the worker, and name the limit that it broke. No process of it is left running."""
    family, progress, deadline = {worker}, -1, 0.0
    end = time.monotonic() + _STEPS_IN_ALL * limits.seconds
    try:
        while worker.poll() is None and not stop.wait(0.1):
            memory = 0
            with suppress(psutil.Error):
                family.update(children := worker.children(recursive=True))
                memory = sum(process.memory_info().rss for process in [worker, *children])
            if memory > limits.megabytes * 1e6:
                return "memory"
            if progress != (progress := os.fstat(notes.fileno()).st_size):  # a new step has begun
                deadline = min(time.monotonic() + limits.seconds, end)
            if time.monotonic() > deadline:
                return "timeout"
        return ""
    finally:
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        worker.wait()
