"""The process that runs one notebook, a statement at a time, and puts the tests' inputs to it.

`_running.py` starts it in a folder that holds `job.json` and the handout's data. Its standard
output carries notes to the grader, a line of JSON each.
"""

import ast
import builtins
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ._asking import ask, printable
from ._confinement import confine
from .checks import Grader


class _Shell(InteractiveShell):
    """IPython, in which `!command`, `%pip` and `%conda` do nothing."""

    def system(self, cmd: str) -> None: ...
    def getoutput(self, *args: Any, **options: Any) -> Any: ...
    def enable_gui(self, gui: Any = None) -> None: ...
    def showtraceback(self, *args: Any, **options: Any) -> None: ...


def work(job: dict[str, Any], note: Callable[..., None]) -> None:
    """Each step is announced first, so that one which never ends can be put in "skip"."""
    home, config = Path.cwd(), Config({"HistoryManager": {"enabled": False}})
    shell = _Shell.instance(config=config, ast_node_interactivity="none")
    asked: Counter[str] = Counter()

    def check(question: str, kept_back: int = 1) -> None:
        step = f"The check of {question}"
        attempts_left = job["attempts"] - asked[question] - kept_back
        if question in job["inputs"] and step not in job["skip"] and attempts_left > 0:
            asked[question] += 1
            os.chdir(home)
            note(step=step)
            replies = [ask(inputs, shell.user_ns) for inputs in job["inputs"][question]]
            note(question=question, replies=replies)

    Grader._instead = check
    _spare_accidents(home)
    for step, statement in _statements(shell, job["code"]):
        if step not in job["skip"]:
            os.chdir(home)
            note(step=step)
            result = shell.run_cell(statement)
            if error := result.error_before_exec or result.error_in_exec:
                message = str(error).strip()[:150].rstrip(".")
                note(error=f"{step} raised {type(error).__name__}: {message}.")
    for question in job["inputs"]:  # its check may be deleted, or its answer mended further down
        check(question, kept_back=0)
    note(done=True)


def _statements(shell: InteractiveShell, code: list[str]) -> Iterator[tuple[str, str]]:
    """(description, source) pairs. Run apart, a line that fails spares the rest of its cell."""
    for number, cell in enumerate(code, 1):
        try:
            nodes = ast.parse(shell.transform_cell(cell)).body
            found = [(node.lineno, ast.unparse(node)) for node in nodes]
        except (SyntaxError, ValueError, RecursionError):
            found = [(1, cell)]  # running it will name the error
        for line, text in found:
            start = printable(text.strip().splitlines()[0][:40])
            yield f"Cell {number}, line {line} ({start})", text


def _spare_accidents(home: Path) -> None:
    """The data is found under any path; and even with no sandbox, nothing gets installed."""

    def refuse(event: str, _: object) -> None:
        if event in ("subprocess.Popen", "os.system"):
            raise PermissionError("grading starts no other program")

    def open_here(file: Any, *args: Any, **options: Any) -> Any:
        if isinstance(file, str | Path) and (os.path.isabs(file) or not os.path.exists(file)):
            file = data.get(str(file).replace("\\", "/").rpartition("/")[2], file)
        return real_open(file, *args, **options)

    data, real_open = {path.name: path for path in home.glob("*.csv")}, open
    builtins.open = open_here
    sys.modules["pip"] = None  # type: ignore[assignment]
    sys.addaudithook(refuse)


def _follow(grader: int) -> None:
    """If the command itself is killed, nobody is left to enforce the limits: end with it."""
    os.read(grader, 1)  # a pipe to which nothing is written, and which closes when it ends
    os._exit(1)


def main() -> None:
    job = json.loads(Path("job.json").read_bytes())
    grader, notes = os.dup(0), os.dup(1)
    for stream in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    confine(job["confinement"], Path.cwd())
    threading.Thread(target=_follow, args=[grader], daemon=True).start()

    def note(**record: Any) -> None:
        """Tell the grader at once, so that what was earned survives a later hang or crash."""
        os.write(notes, json.dumps(record).encode() + b"\n")

    sys.stderr = sys.stdout  # an endless loop may print; only a crash is worth keeping
    try:
        work(job, note)
    finally:
        sys.stderr = sys.__stderr__
    os._exit(0)  # a thread that the notebook left running would keep Python waiting


if __name__ == "__main__":
    main()
