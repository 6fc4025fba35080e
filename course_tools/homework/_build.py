"""Build one edition of every assignment, and keep the published one fresh."""

import json
import sys
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat

from ._bundle import MANIFEST, MANIFEST_VERSION, Bundle, zipped
from ._paths import BUILDS, CHECKOUT, PUBLISHED, sources_folder, write
from ._sources import Source, read_source
from ._test_files import dump_tests
from ._written import cells_digest, is_as_built, parse_notebook, text_digest
from .checks import _INDEX_VERSION

Files = dict[str, bytes]

_PINNED = ("numpy", "pandas", "scikit-learn", "scipy")  # Gradescope gets the builder's versions

# Gradescope runs the first once, and the second for each submission. The Python is under /opt,
# where an account that owns nothing can read it.
_SETUP = """#!/usr/bin/env bash
set -e
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
python3 -m venv /opt/uv
/opt/uv/bin/pip install uv
UV_PYTHON_INSTALL_DIR=/opt/python /opt/uv/bin/uv venv --python {python} /opt/course
/opt/uv/bin/uv pip install --python /opt/course --compile-bytecode {pins} \\
    "/autograder/source/course[homework]"
"""
_AUTOGRADER = """#!/opt/course/bin/python
from course_tools.homework._gradescope import main

main()
"""


@dataclass(frozen=True)
class Built:
    homework: str
    handout: Files
    solution: Files
    bundle: Files


def build_command(seed: int, out: Path | None, check: bool) -> int:
    if check and seed != 0:
        raise ValueError("--check compares the published handouts, which use seed 0. Drop --seed.")
    folders = sorted(path.parent for path in sources_folder().glob("*/source.md"))
    package = _package()
    builds = [build(read_source(folder, seed), package) for folder in folders]
    if check:
        stale = [name for built in builds for name in stale_files(built, PUBLISHED)]
        for name in stale:
            print(f"Stale: notebooks/homework/{name}")
        print("Run `blbf homework build`." if stale else "The handouts match their sources.")
        return int(bool(stale))

    folder = (out or BUILDS / f"seed-{seed}").expanduser().resolve()
    if folder.is_relative_to(PUBLISHED.parent):
        raise ValueError(f"{folder} would put solutions among the lessons. Name another folder.")
    save(builds, folder)
    if seed == 0 and out is None:
        for built in builds:
            if stale_files(built, PUBLISHED):
                _save_folder(built.handout, PUBLISHED / built.homework)
    for built in builds:
        bundle = Bundle.read(folder / "bundles" / f"{built.homework}.zip")
        parts = f"{bundle.points(written=False)} automatic + {bundle.points(written=True)} written"
        print("{}, edition {}:".format(*bundle.identity), f"{parts} = {bundle.points()} points")
    print(
        f"Built with seed {seed} in {folder}\n"
        "  handouts/   for students: one zip file an assignment\n"
        "  solutions/  private: notebooks with the answers and the rubrics\n"
        "  bundles/    private: for `blbf homework grade`, or to upload to Gradescope"
    )
    return 0


def save(builds: list[Built], folder: Path) -> None:
    paths = [folder / "bundles" / f"{built.homework}.zip" for built in builds]
    earlier = [Bundle.read(path) if zipfile.is_zipfile(path) else None for path in paths]
    manifests = list(map(_manifest_after, builds, earlier))  # it may refuse, so nothing is written
    for built, path, old, manifest in zip(builds, paths, earlier, manifests, strict=True):
        name = built.homework
        inside = {f"{name}/{file}": content for file, content in built.handout.items()}
        write(folder / "handouts" / f"{name}.zip", zipped(inside))
        if old and old.identity[1] != manifest["edition"]:
            path.replace(path.with_stem(f"{name}-{old.identity[1]}"))  # its handouts may come in
        write(path, zipped(built.bundle | {MANIFEST: json.dumps(manifest, indent=1).encode()}))
        _save_folder(built.solution, folder / "solutions" / name)


def _manifest_after(built: Built, old: Bundle | None) -> dict[str, Any]:
    """A bundle that replaces one of the same edition must still fit that one's handouts."""
    new: dict[str, Any] = json.loads(built.bundle[MANIFEST])
    if not old or old.identity[1] != new["edition"]:
        return new
    asked = [{(q["name"], q["written"]) for q in m["questions"]} for m in (old.manifest, new)]
    if asked[0] != asked[1]:
        raise ValueError(
            f"{built.homework} has other questions than when it was last built. If it has been "
            f"handed out, raise `revision` in its key.py. If not, delete {old.path}."
        )
    reworded = set(old.manifest["cells"].values()) - set(new["cells"].values())
    new["cells"] |= {f"earlier-{digest}": digest for digest in sorted(reworded)}
    return new


def stale_files(built: Built, published: Path) -> list[str]:
    """The files of a published handout that are missing, different or left over."""
    folder = published / built.homework
    names = {*built.handout, *(f"tests/{path.name}" for path in folder.glob("tests/*.*"))}
    return [
        f"{built.homework}/{name}"
        for name in sorted(names)
        if name not in built.handout
        or not (folder / name).is_file()
        or _meaning(name, (folder / name).read_bytes()) != _meaning(name, built.handout[name])
    ]


def _meaning(name: str, content: bytes) -> object:
    """A file, apart from its line ends and a notebook's layout."""
    try:
        return json.loads(content) if name.endswith(".ipynb") else content.splitlines()
    except ValueError:
        return content


def _save_folder(files: Files, folder: Path) -> None:
    notebook = folder / f"{folder.name}.ipynb"
    if notebook.exists() and not is_as_built(parse_notebook(notebook.read_bytes())):
        print(
            f"Kept {folder} as it is, because its notebook has been worked in. "
            "Rename the notebook and build again for a fresh one.",
            file=sys.stderr,
        )
        return
    for path in folder.glob("tests/*.*"):
        if f"tests/{path.name}" not in files:
            path.unlink()
    for name, content in files.items():
        write(folder / name, content)


def build(src: Source, package: Files) -> Built:
    notebooks = [src.notebook(solved) for solved in (False, True)]
    for notebook in notebooks:
        notebook.metadata.blbf = {"version": 1, "as_built": cells_digest(notebook)}
    index = {
        "version": _INDEX_VERSION,
        "homework": src.homework,
        "edition": src.edition,
        "questions": [{k: q[k] for k in ("name", "points", "written")} for q in src.questions],
        "cells": {cell.id: text_digest(cell.source) for cell in notebooks[0].cells},
    }
    manifest = index | {"version": MANIFEST_VERSION, "questions": src.questions}
    manifest["landmarks"] = dict(src.key.landmarks)
    pins = " ".join(f"{library}=={metadata.version(library)}" for library in _PINNED)
    setup = _SETUP.format(python="{}.{}".format(*sys.version_info), pins=pins)

    public = {"tests/index.json": f"{json.dumps(index, indent=1)}\n".encode()}
    bundle = package | {MANIFEST: json.dumps(manifest, indent=1).encode()}
    bundle |= {"setup.sh": setup.encode(), "run_autograder": _AUTOGRADER.encode()}
    for path, text in src.key.files.items():
        public[path] = bundle[f"files/{path}"] = text.encode()
    for name in (question["name"] for question in src.questions if not question["written"]):
        tests = list(src.key.tests[name])
        public[f"tests/{name}.json"] = dump_tests([test for test in tests if not test.hidden])
        bundle[f"tests/{name}.json"] = dump_tests(tests)
    handout, solution = (
        public | {f"{src.homework}.ipynb": f"{nbformat.writes(notebook)}\n".encode()}
        for notebook in notebooks
    )
    return Built(src.homework, handout, solution, bundle)


def _package() -> Files:
    """The course's source, from which Gradescope installs it. Nothing of instructor/ is here."""
    paths = [CHECKOUT / name for name in ("pyproject.toml", "course.toml", "README.md", "LICENSE")]
    paths += [*(CHECKOUT / "course_utils").rglob("*"), *(CHECKOUT / "course_tools").rglob("*")]
    return {
        f"course/{path.relative_to(CHECKOUT).as_posix()}": path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }
