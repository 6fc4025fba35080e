"""A grading bundle: the tests, the data and the rubrics, and what Gradescope needs to run them."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ._judging import Test
from ._paths import check_version
from ._test_files import TRUTH, load_tests

MANIFEST, MANIFEST_VERSION = "homework.json", 2


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: dict[str, Any]  # the handout's index, with the written solutions and rubrics
    digest: str  # of all that decides a score
    files: dict[str, bytes] = field(repr=False)  # those under tests/ and files/

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                manifest = json.loads(archive.read(MANIFEST))
                names = sorted(n for n in archive.namelist() if n.startswith(("tests/", "files/")))
                files = {name: archive.read(name) for name in names}
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise ValueError(
                f"{path} is not a grading bundle. Name a file in the `bundles` folder that "
                "`blbf homework build` made."
            ) from error
        check_version(manifest, MANIFEST_VERSION, path)
        digest = hashlib.sha256(b"".join(files.values())).hexdigest()
        return cls(path.resolve(), manifest, digest, files)

    @cached_property
    def tests(self) -> dict[str, list[Test]]:
        names = [question["name"] for question in self.questions(written=False)]
        return {name: load_tests(self.files, name, self.manifest["version"]) for name in names}

    @property
    def data(self) -> dict[str, bytes]:
        """The files that lie beside the notebook in the handout."""
        names = [name for name in self.files if name.startswith("files/") and TRUTH not in name]
        return {name.removeprefix("files/"): self.files[name] for name in names}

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
