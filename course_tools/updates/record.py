"""What was delivered to a folder, so that an edit can be told from an earlier version."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

VERSION = 1  # `digest` is part of the format
Files = dict[str, bytes]  # by their paths in the course


def digest(name: str, content: bytes) -> str:
    """Changes with an edit, and not when a notebook is run and saved."""
    if name.endswith(".ipynb"):
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # damaged, so edited
            cells = map(_as_written, json.loads(content)["cells"])
            content = json.dumps([cell for cell in cells if cell], sort_keys=True).encode()
    return whole_digest(content)


def whole_digest(content: bytes) -> str:
    """Changes with anything but the line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def built_as(content: bytes) -> str | None:
    """Which version of a handout a notebook began as. Some editors drop this."""
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(content)["metadata"]["blbf"]["as_built"])
    return None


def _as_written(cell: dict[str, Any]) -> list[object] | None:
    source = "".join(cell["source"]).replace("\r\n", "\n").rstrip()
    attachments, metadata = cell.get("attachments") or {}, cell.get("metadata", {})
    if not source and not attachments:  # Shift+Enter adds such a cell at the end
        return None
    slide_type = metadata.get("slideshow", {}).get("slide_type") or ""
    return [cell["cell_type"], source, attachments, metadata.get("tags") or [], slide_type]


@dataclass
class Record:
    version: int = VERSION
    release: str = ""  # of the package that last updated a copy
    # By its path in the course, the digests of every version of a file that was ever delivered.
    versions: dict[str, list[str]] = field(default_factory=dict)
    # By its path in the folder, the digest of each file's latest version.
    placed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Record":
        if not path.exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                return cls(stored["version"])
            versions = {name: list(digests) for name, digests in stored["versions"].items()}
            return cls(VERSION, str(stored["release"]), versions, dict(stored["placed"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{path} is damaged. Delete it, and run this again. None of your work is in it."
            ) from error

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1, sort_keys=True).encode()

    def knows(self, name: str, found: str) -> bool:
        return found in self.versions.get(name, [])

    def add(self, name: str, *digests: str) -> None:
        self.versions[name] = sorted({*self.versions.get(name, []), *digests})
