"""The process that runs one notebook, a statement at a time, and has Otter test its answers.

`_running.py` starts it in a folder that holds `job.json` and the bundle's files.
"""

import ast
import builtins
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from . import _otter
from .checks import Grader
from .expect import _note


class _Shell(InteractiveShell):
    """IPython, in which `!command`, `%pip` and `%conda` do nothing."""

    def system(self, cmd: str) -> None: ...
    def getoutput(self, *args: Any, **options: Any) -> Any: ...
    def enable_gui(self, gui: Any = None) -> None: ...
    def showtraceback(self, *args: Any, **options: Any) -> None: ...


def work(code: list[str], questions: list[str], skip: list[str]) -> None:
    """Each step is announced first, so that one which never ends can be put in `skip`."""
    home, config = Path.cwd(), Config({"HistoryManager": {"enabled": False}})
    shell = _Shell.instance(config=config, ast_node_interactivity="none")
    passed = set()

    def check(question: str) -> None:
        if question in questions and (step := f"The check of {question}") not in skip:
            os.chdir(home)
            _note({"step": step})
            verdict = _otter.check(home / "tests" / f"{question}.py", shell.user_ns)
            _note({"question": question, **verdict})
            if verdict["state"] == "passed":
                passed.add(question)

    Grader._instead = check
    _keep_to_this_folder(home)
    for step, statement in _statements(shell, code):
        if step not in skip:
            os.chdir(home)
            _note({"step": step})
            result = shell.run_cell(statement)
            if error := result.error_before_exec or result.error_in_exec:
                message = " ".join(str(error).split())[:150].rstrip(".")
                _note({"error": f"{step} raised {type(error).__name__}: {message}."})
    for question in questions:  # its check may be deleted, or its answer mended further down
        if question not in passed:
            check(question)
    _note({"done": True})


def _statements(shell: InteractiveShell, code: list[str]) -> Iterator[tuple[str, str]]:
    """(description, source) pairs. Run apart, a line that fails spares the rest of its cell."""
    for number, cell in enumerate(code, 1):
        try:
            nodes = ast.parse(shell.transform_cell(cell)).body
            found = [(node.lineno, ast.unparse(node)) for node in nodes]
        except (SyntaxError, ValueError, RecursionError):
            found = [(1, cell)]  # running it will name the error
        for line, text in found:
            yield f"Cell {number}, line {line} ({text.strip().splitlines()[0][:40]})", text


def _keep_to_this_folder(home: Path) -> None:
    """No other program starts, so nothing is installed; and the data is found under any path."""

    def refuse(event: str, _: object) -> None:
        if event in ("subprocess.Popen", "os.system"):
            raise PermissionError("grading starts no other program")

    def open_here(file: Any, *args: Any, **options: Any) -> Any:
        if isinstance(file, str | Path) and not os.path.exists(file):
            file = data.get(str(file).replace("\\", "/").rpartition("/")[2], file)
        return real_open(file, *args, **options)

    data, real_open = {path.name: path for path in home.glob("*.csv")}, open
    builtins.open = open_here
    sys.modules["pip"] = None  # type: ignore[assignment]
    sys.addaudithook(refuse)


def _follow(grader: int) -> None:
    """If the command itself is killed, nobody is left to enforce the limits: end with it."""
    with suppress(psutil.Error):
        psutil.Process(grader).wait()
    for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    job = json.loads(Path("job.json").read_bytes())
    threading.Thread(target=_follow, args=[job.pop("grader")], daemon=True).start()
    # Otter imports jsonschema, which spends seconds on a grammar that notebooks do not use.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    import otter  # noqa: F401 (here, so that a broken installation is not taken for a student's error)

    with open(os.devnull, "w", encoding="utf-8", errors="replace") as sys.stdout:
        sys.stderr = sys.stdout  # an endless loop may print; only a crash is worth keeping
        try:
            work(**job)
        finally:
            sys.stderr = sys.__stderr__
    os._exit(0)  # a thread that the notebook left running would keep Python waiting
