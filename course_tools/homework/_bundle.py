"""A grading bundle: Otter's autograder zip, plus the course package and the rubrics."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ._paths import check_version

MANIFEST, MANIFEST_VERSION = "homework.json", 1


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: dict[str, Any]  # the handout's index, with the written solutions and rubrics
    digest: str  # of all that decides a score

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                manifest = json.loads(archive.read(MANIFEST))
                names = sorted(n for n in archive.namelist() if n.startswith(("tests/", "files/")))
                digest = hashlib.sha256(b"".join(map(archive.read, names))).hexdigest()
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise ValueError(
                f"{path} is not a grading bundle. Name a file in the `bundles` folder that "
                "`blbf homework build` made."
            ) from error
        check_version(manifest, MANIFEST_VERSION, path)
        return cls(path.resolve(), manifest, digest)

    @property
    def identity(self) -> tuple[str, str]:
        return self.manifest["homework"], self.manifest["edition"]

    def questions(self, written: bool | None = None) -> list[dict[str, Any]]:
        """The written questions, or the others; by default, all of them."""
        return [q for q in self.manifest["questions"] if written in (None, q["written"])]

    def points(self, written: bool | None = None) -> int:
        return sum(question["points"] for question in self.questions(written))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip file that depends on nothing but its contents."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            mode = 0o100755 if name in ("setup.sh", "run_autograder") else 0o100644
            entry.create_system, entry.external_attr = 3, mode << 16  # as Unix keeps them
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
