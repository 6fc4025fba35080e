"""The files in folders and zip files. They are listed first, and read one student at a time."""

import io
import time
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

_MAX_FILE, _MAX_SUBMISSION, _MAX_ENTRIES = 50_000_000, 100_000_000, 20_000
_READ = ("", ".ipynb", ".json", ".txt", ".yml", ".png", ".jpg", ".jpeg", ".gif", ".webp")
_DAMAGED = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OverflowError)
_TOO_MUCH = "It unpacks to over 100 MB or 20,000 files. Hand in the notebook alone."


@dataclass(eq=False, slots=True)
class File:
    parts: tuple[str, ...]  # its path, through any zip files
    open: Callable[[], IO[bytes]] = io.BytesIO
    size: int = 0
    modified: float = 0.0
    received: float = 0.0  # when the file that she handed in was saved, if this one is inside it
    zips: int = 0  # how many it is inside
    content: bytes = b""
    problem: str = ""
    upload: int = 0  # the service's number for it, which is higher for a later one
    download: tuple[str, ...] = ()  # the folders and zip files above `parts`

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.parts[-1]).suffix.lower()

    @property
    def path(self) -> str:
        return "/".join(self.download + self.parts)

    @property
    def is_zip(self) -> bool:
        return self.suffix == ".zip" and self.zips < 4 and not self.problem


def holds_grades(folder: Path) -> bool:
    return folder.match("*-grades") and (folder / "runs.json").exists()


def listing(path: Path, above: tuple[str, ...] = ()) -> Iterator[File]:
    """A file, or those in a folder, apart from any grades that were written there."""
    try:
        if not path.is_dir():
            about = path.stat()
            parts = above or _parts(path.name) or (path.name,)
            yield File(parts, lambda: path.open("rb"), about.st_size, about.st_mtime)
        elif not (above and holds_grades(path)):
            inside = [each for each in sorted(path.iterdir()) if _parts(each.name)]
            if len(above) == 1 and not inside:
                yield File(above, problem="The folder is empty.")
            for each in inside:
                if not (above and each.is_symlink() and each.is_dir()):  # it may lead in a circle
                    yield from listing(each, above + _parts(each.name))
    except OSError as error:
        yield File(above or (path.name,), problem=f"Cannot read it: {error.strerror}.")


def below(files: list[File]) -> list[File]:
    """What is inside the one folder or zip file that these paths start with."""
    opened = [f for file in files for f in (_unzip(file) if len(file.parts) == 1 else [file])]
    inside = [file for file in opened if file.parts[1:]]
    return [replace(f, parts=f.parts[1:], download=f.download + f.parts[:1]) for f in inside]


def unpack(files: list[File]) -> list[File]:
    """One student's files with their content. Each download of them has a limit on its size."""
    waiting = [replace(file, received=file.modified) for file in reversed(files)]
    found, spent = list[File](), Counter[tuple[str, ...]]()
    while waiting:
        file = waiting.pop()
        wanted = file.suffix in _READ and file.size <= _MAX_FILE and not file.problem
        held = wanted or (file.is_zip and file.zips > 0)
        spent[file.download] += file.size * held + _MAX_SUBMISSION // _MAX_ENTRIES
        if spent[file.download] > _MAX_SUBMISSION:
            found = [f for f in found if f.download != file.download]
            waiting = [f for f in waiting if f.download != file.download]
            found.append(_read(replace(file, problem=_TOO_MUCH), False))
        elif file.is_zip:
            waiting += reversed(_unzip(file))
        else:
            found.append(_read(file, wanted))
    return found


def _read(file: File, wanted: bool) -> File:
    try:
        if wanted:
            with file.open() as stream:
                file.content = stream.read(file.size)
        elif file.suffix in _READ and not file.problem:
            file.problem = "It is over 50 MB. Clear the notebook's outputs and hand it in again."
    except OSError as error:
        file.problem = f"Cannot read it: {error.strerror}."
    except _DAMAGED:
        file.problem = "The zip file is damaged or has a password."
    file.open = io.BytesIO  # lets go of the zip file that it was in
    return file


def _unzip(file: File) -> list[File]:
    """The entries of a zip file, unread. Otherwise the file itself, with any problem."""
    if not file.is_zip:
        return [file]
    if file.zips and file.size > _MAX_SUBMISSION:
        return [replace(file, problem=_TOO_MUCH)]
    try:
        with file.open() as stream:
            packed = stream.read(file.size) if file.zips else b""
        # A table of contents that was itself compressed can fill the memory, so count first.
        if packed.count(b"PK\1\2") > _MAX_ENTRIES:
            return [replace(file, problem=_TOO_MUCH)]
        archive = zipfile.ZipFile(io.BytesIO(packed) if file.zips else stream.name)
        found = []
        for entry in archive.infolist():
            if not entry.is_dir() and (inner := _parts(entry.filename)):
                each = replace(file, parts=file.parts + inner, zips=file.zips + 1)
                each.open, each.size = partial(archive.open, entry), entry.file_size
                each.modified = time.mktime((*entry.date_time, 0, 0, -1))
                if entry.compress_type > zipfile.ZIP_DEFLATED:  # Python would unpack it unbounded
                    each.problem = "The zip file's kind of compression is not read."
                found.append(each)
    except (OSError, *_DAMAGED):
        return [replace(file, problem="The zip file is damaged or has a password.")]
    return found or [replace(file, problem="The zip file is empty.")]


def _parts(path: str) -> tuple[str, ...]:
    """Nothing for clutter. macOS stores accents apart, and a name need not be valid text."""
    text = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    parts, clutter = PurePosixPath(text.replace("\\", "/")).parts, ("__MACOSX", "Thumbs.db")
    return () if any(p[0] == "." or p in (*clutter, "desktop.ini") for p in parts) else parts
