"""Draws an explorer's frames on every core, and keeps them until the code behind them changes."""

import inspect
import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from math import ceil
from pathlib import Path

import joblib
from tqdm import tqdm

import course_utils
from course_tools.frames.plan import Settings
from course_utils.datasets._catalogue import cache_folder
from course_utils.explorers.shell import Explorer
from course_utils.plots._live import LiveFigure
from course_utils.plots._stacking import stacking
from course_utils.plots.style import styled

_PACKAGE = Path(course_utils.__file__).parent
_DRAWING = re.compile(r"^from course_utils\.(explorers|plots)(?:\.| import )(\w+)", re.MULTILINE)
_BATCH = 16  # the most frames for one figure, which is as slow to build as several are to draw
_MOST_KEPT = "200M"  # the site needs about 50 MB; the frames that were used longest ago go first


@dataclass(frozen=True)
class Frame:
    settings: Settings
    webp: bytes
    titles: str  # what the picture says in words
    stack: str = ""  # how a phone rearranges its panels


def draw(explorer: Explorer, plan: Sequence[Settings], own_code: str = "") -> list[Frame]:
    """Frames of code that is not the course's are kept only if `own_code` is its whole text."""
    code = _code_behind(explorer, own_code)
    memory = joblib.Memory(cache_folder() / "frames" if code else None, verbose=0)
    frame = memory.cache(_frame, ignore=["make"])
    missing = sum(not frame.check_call_in_cache(code, settings, None) for settings in plan)
    cores = joblib.cpu_count() if missing > _BATCH / 2 else 1
    size = ceil(len(plan) / cores / ceil(len(plan) / cores / _BATCH))  # an equal share for each
    batches = [plan[start : start + size] for start in range(0, len(plan), size)]
    pool = joblib.Parallel(cores, return_as="generator")
    jobs = (joblib.delayed(_draw)(partial(frame, code), explorer, plan[0], b) for b in batches)
    drawn = (each for batch in pool(jobs) for each in batch)
    frames = list(tqdm(drawn, explorer.name, len(plan), unit="frame", disable=not missing or None))
    if missing:
        memory.reduce_size(_MOST_KEPT)
    return frames


def _draw(
    frame: Callable[..., Frame], explorer: Explorer, opening: Settings, batch: Sequence[Settings]
) -> list[Frame]:
    """A batch's frames, on one figure that is built only if one of them is not in the cache."""

    @cache
    def figure() -> LiveFigure:
        live = LiveFigure(explorer.plot, explorer.size)
        live.paint(explorer.data(**opening))  # this fixes the layout, as it does in a notebook
        return live

    def make(settings: Settings) -> Frame:
        live, webp = figure(), io.BytesIO()
        try:
            picture = live.paint(explorer.data(**settings))
        except Exception as error:
            raise ValueError(f"{explorer.name} fails at {settings}: {error}") from error
        picture.save(webp, "webp", quality=45, method=3)
        titles = [live.figure.get_suptitle(), *(axes.get_title() for axes in live.figure.axes)]
        words = " ".join(". ".join(filter(None, titles)).split())
        with styled():
            return Frame(settings, webp.getvalue(), words, stacking(live.figure))

    with warnings.catch_warnings(action="ignore"):
        return [frame(settings, make) for settings in batch]


def _frame(code: str, settings: Settings, make: Callable[[Settings], Frame]) -> Frame:
    """What joblib keeps, under the key of `code` and `settings`."""
    return make(settings)


def _code_behind(explorer: Explorer, own_code: str) -> str:
    """A digest of all the code that draws an explorer, or "" if some of it is unknown."""
    package, _, module = getattr(explorer.compute, "__module__", "").rpartition(".")
    original = getattr(inspect.getmodule(explorer.compute), explorer.name, None)
    if package != "course_utils.explorers" or not (original is explorer or own_code):
        return ""
    sources = _drawing_code(_PACKAGE / "explorers" / f"{module}.py", {})
    return joblib.hash([explorer.name, sources, _other_code(), original is explorer or own_code])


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
    return joblib.hash([libraries, *(p.read_bytes() for p in paths if p.parent not in spared)])
