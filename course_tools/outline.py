"""`course.toml`: the course's title, and its notebooks in their groups."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

_VERSION = 1
Listing = dict[str, str]  # a notebook's path in the course -> one line about it


@dataclass(frozen=True)
class Outline:
    folder: Path
    title: str
    groups: dict[str, Listing]
    further: Listing

    @property
    def lessons(self) -> list[str]:
        return [name for group in self.groups.values() for name in group]

    @property
    def notebooks(self) -> list[str]:
        return [*self.lessons, *self.further]

    def leaves_out(self, name: str) -> bool:
        """Whether `name` lies where the lessons do, and is not listed."""
        is_lesson = re.fullmatch(r"notebooks/(further/)?[^/]+\.ipynb", name)
        return bool(is_lesson) and name not in self.notebooks


def read_outline(folder: Path) -> Outline:
    """The outline of the course in `folder`. Every notebook that it lists is there."""
    path = folder / "course.toml"
    if not path.is_file():
        raise ValueError(f"There is no course.toml in {folder.resolve()}. Use the course folder.")
    try:
        return _outline(folder, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not in UTF-8. Save it with that encoding.") from error
    except tomllib.TOMLDecodeError as error:
        example = '06_poem = "How do we train a policy?"'
        raise ValueError(f"{path}: {error}. List each notebook once, as in: {example}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _outline(folder: Path, table: dict) -> Outline:
    if table.get("version") != _VERSION:
        raise ValueError(f"this release reads `version = {_VERSION}`. Write that, or update.")
    if unknown := table.keys() - {"version", "title", "lessons", "further"}:
        raise ValueError(f"{min(unknown)!r} is unknown. Use title, lessons and further.")
    title, lessons = table.get("title"), table.get("lessons")
    if not isinstance(title, str) or not title.strip():
        raise ValueError('the title is missing. Near the top, write title = "Your title".')
    if not isinstance(lessons, dict) or not any(lessons.values()):
        raise ValueError('no lesson is listed. List them under a line such as [lessons."Week 1"].')

    groups = {name: _listing(folder, "notebooks", group) for name, group in lessons.items()}
    further = _listing(folder, "notebooks/further", table.get("further", {}))
    outline = Outline(folder, " ".join(title.split()), groups, further)
    keys = [short_name(name) for name in outline.notebooks]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"{twice[0]} is listed twice. Give each lesson a number of its own.")
    return outline


def _listing(folder: Path, part: str, table: object) -> Listing:
    if not isinstance(table, dict):
        raise ValueError('put each notebook under [lessons."Its group"] or under [further].')
    present = {path.stem for path in (folder / part).glob("*.ipynb")}
    for stem, about in table.items():
        if not isinstance(about, str) or stem.endswith(".ipynb"):
            raise ValueError(f'write {stem} without ".ipynb", as in: name = "What it is about"')
        if not re.fullmatch(r"[\w-]+", stem):  # it goes into links as it is
            raise ValueError(f"rename {stem!r}, with only letters, digits, _ and -.")
        if stem not in present:
            raise ValueError(f"there is no {part}/{stem}.ipynb. Correct its line, or delete it.")
    return {f"{part}/{stem}.ipynb": " ".join(about.split()) for stem, about in table.items()}


def short_name(name: str) -> str:
    """A lesson's number, such as "07", or else the notebook's name."""
    stem = Path(name).stem
    return stem[:2] if re.match(r"\d\d_", stem) else stem
