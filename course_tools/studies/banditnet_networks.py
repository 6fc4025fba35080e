"""Trains the networks of the object-recognition study, and keeps each one's answers when done.

The answers are filed under the settings, the data and the code. Unlike a checkpoint's name, that
does not depend on rounding, so a copy of the folder lets another computer go on with the study.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

from course_tools.studies.sweep import code_digest
from course_utils._files import replacing

VERSION = 1
Answers = dict[str, Any]
Progress = Callable[[str, float], object]  # told what is training, and the share of the study done


class Networks:
    """Trains `count` networks in turn. `study` is all that decides their training data."""

    def __init__(self, study: Any, count: int, folder: Path | None, progress: Progress) -> None:
        self._study = joblib.hash([VERSION, code_digest(), study])
        self._count, self._folder, self._progress, self._done = count, folder, progress, 0
        self.cpu_seconds: Counter[str] = Counter()

    def train(
        self, name: str, learner: Any, data: tuple[Any, ...], ask: Callable[[Any], Answers]
    ) -> Answers:
        """`ask(learner.fit(*data))`, or what that gave before."""
        settings = learner.get_params() | {"device": None, "augment": bool(learner.augment)}
        key = joblib.hash([self._study, name, sorted(settings.items())])
        path = self._folder and self._folder / f"{key}.npz"
        answers = _load(path) if path else None
        if answers is None:
            learner.checkpoint_dir = self._folder
            learner.progress = lambda done: self._progress(name, (self._done + done) / self._count)
            answers = ask(learner.fit(*data)) | {"cpu_seconds": learner.cpu_seconds_}
            if path:
                with replacing(path) as file:
                    np.savez(file, format_version=VERSION, **answers)
        self._done += 1
        self._progress(name, self._done / self._count)
        self.cpu_seconds[name] += answers["cpu_seconds"]
        return answers


def _load(path: Path) -> Answers | None:
    try:
        with np.load(path) as file:
            return {name: file[name][()] for name in file}
    except (OSError, ValueError, EOFError, BadZipFile):  # absent or damaged: train it again
        return None
