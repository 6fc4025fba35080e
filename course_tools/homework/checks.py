"""The `grader` of a handout: it runs the visible tests, and gives a plain verdict."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from ._asking import ask
from ._judging import Verdict, judge
from ._paths import check_version
from ._test_files import load_tests
from ._written import TOP, parse_notebook, stray_text, written_answers

__all__ = ["Grader"]

_INDEX_VERSION = 2


class Grader:
    """Checks the notebook that makes it against the `tests` folder beside that notebook."""

    _instead: ClassVar[Callable[[str], None] | None] = None  # what `check` does during grading

    def __init__(self, homework: str, edition: str) -> None:
        self._grading = Grader._instead is not None
        self._env = sys._getframe(1).f_globals
        self._folder = Path.cwd()
        self._index = {} if self._grading else _read_index(self._folder, homework, edition)

    def check(self, question: str) -> None:
        """Run the visible tests of one question."""
        if Grader._instead:
            Grader._instead(question)
        else:
            print(_sentence(question, self._run(question)))

    def ready(self, *questions: str) -> bool:
        """Whether an experiment that uses these answers can run. Grading skips the experiments."""
        if self._grading:
            return False
        waiting = [name for name in questions if self._run(name)["state"] != "passed"]
        if waiting:
            verb = "passes" if len(waiting) == 1 else "pass"
            print(f"This experiment uses your code. Run it again once {', '.join(waiting)} {verb}.")
        return not waiting

    def check_all(self) -> None:
        """Report on every question. Written answers are read from the notebook as last saved."""
        if self._grading:
            return
        saved = self._saved_notebook()
        answers = written_answers(saved, self._index) if saved else {}
        for question in self._index["questions"]:
            name = question["name"]
            if not question["written"]:
                print(_sentence(name, self._run(name)))
            elif name not in answers:
                print(f"{name}: written; the saved notebook was not found, so look for yourself.")
            elif answers[name].problem:
                print(f"{name}: mend this before you hand in. {answers[name].problem}")
            elif answers[name].cells:
                print(f"{name}: written; a person will mark it.")
            else:
                print(f"{name}: not attempted (or not saved yet).")
        for place, cell in stray_text(saved, self._index) if saved else []:
            if place != TOP:
                start = " ".join(cell["source"].split())[:40]
                print(f"Your text under {place} ({start!r}) is not part of any written answer.")

    def _run(self, question: str) -> Verdict:
        points = {q["name"]: q["points"] for q in self._index["questions"] if not q["written"]}
        if question not in points:
            raise ValueError(f"There is no check named {question!r}. Use a name such as 'q1'.")
        paths = self._folder.glob(f"tests/{question}.*")
        files = {f"tests/{path.name}": path.read_bytes() for path in paths}
        tests = load_tests(files, question, self._index["version"])
        return judge(tests, [ask(test.inputs, self._env) for test in tests], points[question])[0]

    def _saved_notebook(self) -> dict[str, Any] | None:
        session = self._folder / Path(os.environ.get("JPY_SESSION_NAME", "")).name
        paths = [session] if session.is_file() else list(self._folder.glob("*.ipynb"))
        try:
            return parse_notebook(paths[0].read_bytes()) if len(paths) == 1 else None
        except OSError:
            return None


def _read_index(folder: Path, homework: str, edition: str) -> dict[str, Any]:
    path = folder / "tests" / "index.json"
    if not path.is_file():
        raise FileNotFoundError(
            "The `tests` folder of the handout is not beside this notebook. Move the notebook "
            f"back into the {homework} folder (unzip all of it), and restart the kernel."
        )
    index = json.loads(path.read_bytes())
    check_version(index, _INDEX_VERSION, "This handout")
    if (index["homework"], index["edition"]) != (homework, edition):
        raise ValueError(
            f"This notebook is {homework}, edition {edition}, but the `tests` folder beside it is "
            f"for {index['homework']}, edition {index['edition']}. Use the folder it came with, "
            "or copy your answers into the notebook that came with this folder."
        )
    return dict(index)


def _sentence(question: str, verdict: Verdict) -> str:
    if verdict["state"] == "passed":
        return f"{question}: passes the visible checks."
    if verdict["state"] == "not attempted":
        return f"{question}: not attempted. {verdict['hints'][0]}"
    return "\n  - ".join([f"{question}: not right yet.", *verdict["hints"]])
