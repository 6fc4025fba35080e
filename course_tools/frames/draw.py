"""Draws an explorer's frames on every core, and keeps them until the code behind them changes."""

import hashlib
import io
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
from PIL import Image
from tqdm import tqdm

import course_utils
from course_tools.frames.plan import Settings
from course_utils._files import replacing
from course_utils.datasets._catalogue import cache_folder
from course_utils.explorers.shell import Explorer
from course_utils.plots._live import LiveFigure

_PACKAGE = Path(course_utils.__file__).parent
_DRAWING = re.compile(r"^from course_utils\.(explorers|plots)(?:\.| import )(\w+)", re.MULTILINE)
_BATCH = 16  # frames for one figure, which takes as long to build as several take to draw


@dataclass(frozen=True)
class Frame:
    settings: Settings
    webp: bytes
    titles: str  # what the picture says in words


def draw(explorer: Explorer[Any], plan: Sequence[Settings], own_code: str = "") -> list[Frame]:
    """Frames of code that is not the course's are kept only if `own_code` is its whole text."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = _folder(explorer, own_code) or Path(scratch)
        paths = [folder / _digest(sorted(settings.items())) for settings in plan]
        jobs = [job for job in zip(plan, paths, strict=True) if not job[1].exists()]
        batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
        pool = joblib.Parallel(-1 if len(batches) > 1 else 1, return_as="generator_unordered")
        done = pool(joblib.delayed(_draw)(explorer, plan[0], batch) for batch in batches)
        with tqdm(
            desc=explorer.name, total=len(jobs), unit="frame", disable=not jobs or None
        ) as bar:
            for count in done:
                bar.update(count)
        parts = [path.read_bytes().partition(b"\n") for path in paths]
    return [Frame(s, webp, text.decode()) for s, (text, _, webp) in zip(plan, parts, strict=True)]


def _draw(explorer: Explorer[Any], opening: Settings, jobs: list[tuple[Settings, Path]]) -> int:
    live = LiveFigure(explorer.plot, explorer.size)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        live.draw(explorer.data(**opening))  # this fixes the layout, as it does in a notebook
        for settings, path in jobs:
            try:
                picture = Image.open(io.BytesIO(live.draw(explorer.data(**settings))))
            except Exception as error:
                raise ValueError(f"{explorer.name} fails at {settings}: {error}") from error
            titles = [live.figure.get_suptitle(), *(axes.get_title() for axes in live.figure.axes)]
            with replacing(path) as file:  # a line of text, and then the picture
                file.write(" ".join(". ".join(filter(None, titles)).split()).encode() + b"\n")
                file.write(webp(picture))
    return len(jobs)


def webp(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.convert("RGB").save(buffer, "webp", quality=45, method=3)
    return buffer.getvalue()


def _folder(explorer: Explorer[Any], own_code: str) -> Path | None:
    """Where this version of one of the course's explorers keeps its frames."""
    module = getattr(explorer.compute, "__module__", "")
    original = getattr(sys.modules.get(module), explorer.name, None)
    if not module.startswith("course_utils.explorers.") or not (original is explorer or own_code):
        return None
    sources = _drawing_code(_PACKAGE / "explorers" / f"{module.rpartition('.')[2]}.py", {})
    folder = cache_folder() / "frames" / explorer.name / _digest([_other_code(), sources])
    for stale in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder if original is explorer else folder / _digest(own_code)


def _drawing_code(path: Path, found: dict[str, str]) -> dict[str, str]:
    """The text of this file, and of each explorer or plot that it imports."""
    if (name := f"{path.parent.name}/{path.name}") not in found:
        found[name] = path.read_text(encoding="utf-8")
        for package, module in _DRAWING.findall(found[name]):
            _drawing_code(_PACKAGE / package / f"{module}.py", found)
    return found


@cache
def _other_code() -> str:
    """All else that may change a picture: the methods, the stored results and the libraries."""
    spared = {_PACKAGE / name for name in ("explorers", "plots", "formats", "deep")}
    paths = sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.json"), Path(__file__)])
    libraries = [version(name) for name in ("matplotlib", "numpy", "scikit-learn", "scipy")]
    return _digest([libraries, *(path.read_bytes() for path in paths if path.parent not in spared)])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
