"""Trains the networks of the object-recognition study, and keeps each one's answers when done.

An hour's training must outlast an update of the course, or a move to another computer. So answers
are filed under the data and the study's own settings. The code counts only if it has been edited.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

import course_utils
from course_utils._files import replacing

VERSION = 1
UNEDITED = "cfcf79fc145b009b162c758819e0ced0"  # the `training_code()` that comes with the course
Answers = dict[str, Any]
Progress = Callable[[str, float], object]  # told what is training, and the share of the study done

# What the study sets on a learner. Name a new setting here only for runs that change it.
_SETTINGS = {"network", "epochs", "solver", "start", "standardize_scores", "random_state"}
_SETTINGS |= {"translation", "variance_penalty", "l2_penalty"}


class Networks:
    """Trains `count` networks in turn. `study` is all that decides their training data."""

    def __init__(self, study: list, count: int, folder: Path | None, progress: Progress) -> None:
        if (code := training_code()) != UNEDITED:
            study = [*study, code]
        self._study = _digest(study)
        self._study_in_0_1 = joblib.hash([1, "6e3311ebeb1e4a93", study])  # that release's code
        self._count, self._folder, self._progress, self._done = count, folder, progress, 0
        self.cpu_seconds: Counter[str] = Counter()

    def train(
        self, name: str, learner: Any, data: tuple[Any, ...], ask: Callable[[Any], Answers]
    ) -> Answers:
        """`ask(learner.fit(*data))`, or what that gave before."""
        settings = {key: value for key, value in learner.get_params().items() if key in _SETTINGS}
        settings["augment"] = bool(learner.augment)
        keys = _digest([self._study, name, settings]), self._key_in_0_1(name, settings)
        paths = [self._folder / f"{key}.npz" for key in keys if self._folder]
        if not (answers := _load(paths)):
            learner.checkpoint_dir = self._folder
            learner.progress = lambda done: self._progress(name, (self._done + done) / self._count)
            answers = ask(learner.fit(*data)) | {"cpu_seconds": learner.cpu_seconds_}
            if paths:
                with replacing(paths[0]) as file:
                    np.savez(file, format_version=VERSION, **answers)
        self._done += 1
        self._progress(name, self._done / self._count)
        self.cpu_seconds[name] += answers["cpu_seconds"]
        return answers

    def _key_in_0_1(self, name: str, settings: dict[str, Any]) -> str:
        """Where release 0.1 filed them: under every parameter that its learners had."""
        rest: dict[str, Any] = {"batch_size": 128, "standardize": True}
        rest |= dict.fromkeys(["checkpoint_dir", "device", "learning_rate", "progress"])
        if "translation" in settings:  # BanditNet
            rest |= {"callback": None, "clip": "auto", "held_out": 0.1, "max_iter": 100}
        return joblib.hash([self._study_in_0_1, name, sorted((settings | rest).items())])


def training_code() -> str:
    """A digest of the files that someone who tries a change to BanditNet would edit."""
    package = Path(course_utils.__file__).parent
    paths = [
        *package.glob("deep/*.py"),
        package / "objectives.py",
        package / "learners/safeguards.py",
    ]
    return _digest(sorted(path.read_text(encoding="utf-8") for path in paths))


def _digest(values: list) -> str:
    def plain(array: np.ndarray) -> list:
        return [array.shape, hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()]

    text = json.dumps(values, sort_keys=True, default=plain)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _load(paths: list[Path]) -> Answers:
    for path in paths:
        # One that is absent or damaged is trained again.
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as file:
            return {name: file[name][()] for name in file}
    return {}
