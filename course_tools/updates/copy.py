"""Bring up to date a copy that `blbf lab DIR` made, in this release or an earlier one."""

import json
import re
from pathlib import Path

from .folder import deliver, found_digest
from .record import VERSION, Files, Record

RECORD = ".blbf-copy.json"
# The first two releases kept no record. For each of their commits, this holds the `digest` of
# every file of `clone.files_at(root, commit)` in notebooks/ and docs/.
RELEASED = Path(__file__).with_name("released.json")


def update_copy(files: Files, folder: Path, release: str) -> list[str]:
    record = Record.read(folder / RECORD)
    if record.version > VERSION or _numbers(record.release) > _numbers(release):
        return ["A newer release of the course made this copy, so it was left as it is."]
    if not (folder / RECORD).exists():
        _recognise(folder, record)
    record.release = release
    return deliver(files, folder, record, folder / RECORD)


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _recognise(folder: Path, record: Record) -> None:
    """Start a record from the earlier release of which the folder has the most files."""
    releases: list[dict[str, str]] = list(json.loads(RELEASED.read_bytes()).values())
    for release in releases:
        for name, released in release.items():
            record.add(name, released)

    def matches(release: dict[str, str]) -> int:
        return sum(found_digest(name, folder / name) == release[name] for name in release)

    record.placed = dict(max([{}, *releases], key=matches))
