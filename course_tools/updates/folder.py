"""Deliver the course's files to a folder in which a student works.

A *unit* is one file, or a handout's whole folder. It goes to its own place or, if that would
overwrite an edit, to the first of NAME-new, NAME-new2 and so on where it would not.
"""

import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .record import Files, Record, built_as, digest, whole_digest

News = Iterator[tuple[str, str]]  # what was done, and to what
_MOST_NAMED = 8  # more than these are only counted
_MOST_BESIDE = 20  # no more versions than these are looked for, to be tidied away


def deliver(files: Files, folder: Path, record: Record, record_path: Path) -> list[str]:
    """Bring `folder` up to date, and return what there is to say about it."""
    for name, content in files.items():
        record.add(name, digest(name, content), whole_digest(content))
    # Saved first, so that nothing written before an interruption can later pass for an edit.
    _save(record, record_path)

    names = defaultdict(list)
    for name in record.versions:
        handout = re.match(r"notebooks/homework/[^/]+(?=/)", name)
        names[handout[0] if handout else name].append(name)
    units = [_Unit(folder, record, files, *pair) for pair in sorted(names.items())]
    # The dropped go first: on some systems a new name may be an old one in other capitals.
    news = [item for unit in units if not unit.new for item in unit.withdraw()]
    news += [item for unit in units if unit.new for item in unit.update()]
    _save(record, record_path)
    return _report(news)


def _report(news: list[tuple[str, str]]) -> list[str]:
    lines = []
    for verb in "Added", "Updated", "Removed", "Kept":
        things = [thing for done, thing in news if done == verb]
        if verb != "Kept" and len(things) > _MOST_NAMED:
            things = [f"{len(things)} files and handouts"]
        lines += [f"{verb} {thing}" for thing in things]
    if any(verb == "Updated" and thing.startswith("notebooks/") for verb, thing in news):
        lines.append("If a lesson is open in JupyterLab, choose File > Reload Notebook from Disk.")
    return lines


def write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. The package's `replacing` would import NumPy."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")  # a killed run's is reused by the next
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def found_digest(name: str, path: Path) -> str | None:
    """None if nothing is there. A link or a folder is the student's, and matches no version."""
    if path.is_symlink() or path.is_dir():
        return "not a plain file"
    return digest(name, path.read_bytes()) if path.exists() else None


def _save(record: Record, path: Path) -> None:
    if not path.exists() or path.read_bytes() != record.to_bytes():
        write(path, record.to_bytes())


@dataclass
class _Unit:
    folder: Path
    record: Record
    files: Files
    home: str  # the unit's path in the course
    names: list[str]  # its files, in any version

    def __post_init__(self) -> None:
        self.new = {name: digest(name, self.files[name]) for name in self.files.keys() & self.names}
        self.is_handout = self.home not in self.names
        self.lead = f"{self.home}/{Path(self.home).name}.ipynb" if self.is_handout else self.home
        self.index = f"{self.home}/tests/index.json"  # has the edition and a digest of each cell

    def update(self) -> News:
        place = next(filter(self._can_take_it, self._places()))
        was_there = os.path.lexists(self.folder / place)
        is_spare = place != self.home and not self.is_handout
        if is_spare and not was_there and self._last_given(place, self.home):
            return  # she has had this version, and has thrown it away
        if self._fill(place):
            yield "Updated" if was_there else "Added", place
        for other in (other for other in self._present() if other != place):
            self._forget(other)
            if self._edits(other):  # said at every run, so that no interruption can lose it
                yield "Kept", f"{other}, which you edited. The current version is {place}"
            elif self._empty(other):
                yield "Removed", other

    def withdraw(self) -> News:
        is_news = any([self._forget(place) for place in self._places(_MOST_BESIDE)])
        for place in self._present():
            if self._edits(place):
                if is_news:
                    yield "Kept", f"{place}, which you edited. It has left the course"
            elif self._empty(place):
                yield "Removed", place

    def _places(self, most: int = sys.maxsize) -> Iterator[str]:
        stem, suffix = (self.home, "") if self.is_handout else os.path.splitext(self.home)
        yield self.home
        for number in range(1, most):
            yield f"{stem}-new{number if number > 1 else ''}{suffix}"

    def _present(self) -> list[str]:
        return [at for at in self._places(_MOST_BESIDE) if os.path.lexists(self.folder / at)]

    def _at(self, place: str, name: str) -> str:
        return place + name.removeprefix(self.home)

    def _found(self, place: str, name: str) -> str | None:
        return found_digest(name, self.folder / self._at(place, name))

    def _edits(self, place: str) -> set[str]:
        """The files that she has changed there. Any work in a handout counts for its notebook."""
        found = {name: self._found(place, name) for name in self.names}
        edits = {name for name, it in found.items() if it and not self.record.knows(name, it)}
        notebooks = {f"{self.home}/{path.name}" for path in (self.folder / place).glob("*.ipynb")}
        has_her_own = bool(notebooks - {*self.names})  # as after Save As
        is_away = found.get(self.index) and not found.get(self.lead)  # and may be moved back
        return edits | {self.lead} if edits or has_her_own or is_away else set()

    def _last_given(self, place: str, name: str) -> bool:
        return self.record.placed.get(self._at(place, name)) == self.new[name]

    def _can_take_it(self, place: str) -> bool:
        """Whether the course has left alone all that she has worked on there."""
        return all(
            name in self.new and self._is_current(place, name) for name in self._edits(place)
        )

    def _is_current(self, place: str, name: str) -> bool:
        if not self.is_handout or name != self.lead:
            return self._last_given(place, name) or self._found(place, name) == self.new[name]
        # Handouts get renamed, moved and restored, so only what is in the folder can be trusted.
        notebooks = filter(Path.is_file, (self.folder / place).glob("*.ipynb"))
        builds = {built_as(path.read_bytes()) for path in notebooks} - {None}
        if len(builds) == 1:
            return builds == {built_as(self.files[name])}
        return self._found(place, self.index) == self.new.get(self.index)

    def _fill(self, place: str) -> bool:
        stale = [name for name in self.names if self._is_stale(place, name)]
        # No check runs without the index, so it goes first and comes last when a notebook changes.
        if self.lead in stale and self.index in stale:
            self._remove(self._at(place, self.index))
            self._remove(self._at(place, self.lead))
        for name in sorted(stale, key=lambda n: (n == self.index, n == self.lead, n in self.new)):
            if name in self.new:
                write(self.folder / self._at(place, name), self.files[name])
            else:
                self._remove(self._at(place, name))
        self._forget(place)
        self.record.placed |= {self._at(place, name): new for name, new in self.new.items()}
        return bool(stale)

    def _is_stale(self, place: str, name: str) -> bool:
        found = self._found(place, name)
        if found is None:
            return name in self.new
        if found != self.new.get(name):
            return self.record.knows(name, found)
        # The cells are the same. New pictures replace the course's old ones, but not her own run's.
        whole = whole_digest((self.folder / self._at(place, name)).read_bytes())
        return whole != whole_digest(self.files[name]) and self.record.knows(name, whole)

    def _empty(self, place: str) -> bool:
        present = [name for name in self.names if self._found(place, name)]
        for name in sorted(present, key=lambda name: (name != self.index, name != self.lead)):
            self._remove(self._at(place, name))
        return bool(present)

    def _forget(self, place: str) -> bool:
        return any([self.record.placed.pop(self._at(place, name), None) for name in self.names])

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # and its folders, for as long as they are empty
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()
