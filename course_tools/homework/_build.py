"""Build one edition of every assignment with Otter Assign, and keep the published one fresh."""

import ast
import itertools
import json
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
from otter.assign import main as otter_assign

from ._bundle import MANIFEST, MANIFEST_VERSION, Bundle, zipped
from ._paths import BUILDS, CHECKOUT, PUBLISHED, sources_folder, write
from ._sources import Source, read_source
from ._written import heading, source, text_digest
from .checks import _INDEX_VERSION

Files = dict[str, bytes]

_TEST_HEADER = "# Made by `blbf homework build`.\n# ruff: noqa\n# fmt: off\n"
_AUTOGRADER = b"from course_tools.homework._gradescope import main\n\nmain()\n"
_PINNED = ("numpy", "pandas", "scikit-learn", "scipy")  # Gradescope gets the builder's versions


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
    builds = [_assign(read_source(folder, seed), package) for folder in folders]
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
    for built in builds:
        name = built.homework
        inside = {f"{name}/{path}": content for path, content in built.handout.items()}
        write(folder / "handouts" / f"{name}.zip", zipped(inside))
        bundle = folder / "bundles" / f"{name}.zip"
        old = Bundle.read(bundle).identity[1] if zipfile.is_zipfile(bundle) else None
        if old and old != json.loads(built.bundle[MANIFEST])["edition"]:
            bundle.replace(bundle.with_stem(f"{name}-{old}"))  # its handouts may still come in
        write(bundle, zipped(built.bundle))
        _save_folder(built.solution, folder / "solutions" / name)


def stale_files(built: Built, published: Path) -> list[str]:
    """The files of a published handout that are missing, different or left over."""
    folder = published / built.homework
    names = {*built.handout, *(f"tests/{path.name}" for path in folder.glob("tests/*.py"))}
    return [
        f"{built.homework}/{name}"
        for name in sorted(names)
        if name not in built.handout
        or not (folder / name).is_file()
        or _meaning(name, (folder / name).read_bytes()) != _meaning(name, built.handout[name])
    ]


def _meaning(name: str, content: bytes) -> object:
    """A file, apart from its line ends and the layout that varies with the version of Python."""
    try:
        if name.endswith(".py"):
            return ast.dump(ast.parse(content))
        return json.loads(content) if name.endswith(".ipynb") else content.splitlines()
    except (ValueError, SyntaxError):
        return content


def _save_folder(files: Files, folder: Path) -> None:
    notebook = folder / f"{folder.name}.ipynb"
    if notebook.exists() and _edited(notebook):
        print(
            f"Kept {folder} as it is, because its notebook has been worked in. "
            "Rename the notebook and build again for a fresh one.",
            file=sys.stderr,
        )
        return
    for path in folder.glob("tests/*.py"):
        if f"tests/{path.name}" not in files:
            path.unlink()
    for name, content in files.items():
        write(folder / name, content)


def _cells_digest(notebook: dict[str, Any]) -> str:
    return text_digest(json.dumps([source(cell) for cell in notebook["cells"]]))


def _edited(path: Path) -> bool:
    try:
        notebook = json.loads(path.read_bytes())
        return bool(notebook["metadata"]["blbf"]["as_built"] != _cells_digest(notebook))
    except (ValueError, KeyError, TypeError):
        return True


def _assign(src: Source, package: Files) -> Built:
    name, key = src.homework, src.key
    pins = [f"{library}=={metadata.version(library)}" for library in _PINNED]
    config = {
        "name": name,
        "init_cell": False,
        "export_cell": False,
        "tests": {"ok_format": False, "files": True},
        "generate": {"pdf": False},
        "python_version": "{}.{}".format(*sys.version_info),
        "requirements": [*pins, "/autograder/source/course"],
    }
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        nbformat.write(src.master(config), scratch / f"{name}.ipynb")
        otter_assign(str(scratch / f"{name}.ipynb"), str(scratch / "out"), no_run_tests=True)
        student, grader = scratch / "out" / "student", scratch / "out" / "autograder"
        handout, solution = (_tidy(side / f"{name}.ipynb", src) for side in (student, grader))
        tests = {
            f"tests/{path.name}": (_TEST_HEADER + path.read_text("ascii").strip() + "\n").encode()
            for path in student.glob("tests/*.py")
        }
        with zipfile.ZipFile(next(grader.glob("*.zip"))) as archive:
            bundle = {entry: archive.read(entry) for entry in archive.namelist()}

    index = {
        "version": _INDEX_VERSION,
        "homework": name,
        "edition": src.edition,
        "questions": [{k: q[k] for k in ("name", "points", "written")} for q in src.questions],
        "cells": {cell.id: text_digest(cell.source) for cell in handout.cells},
    }
    shared = tests | {"tests/index.json": f"{json.dumps(index, indent=1)}\n".encode()}
    shared |= {path: text.encode() for path, text in key.files.items()}
    bundle |= {f"files/{path}": text.encode() for path, text in key.files.items()}
    bundle |= {f"files/{path}": text.encode() for path, text in key.hidden_files.items()}
    manifest = index | {"version": MANIFEST_VERSION, "questions": src.questions}
    manifest["landmarks"] = dict(key.landmarks)
    bundle |= package | {MANIFEST: json.dumps(manifest, indent=1).encode()}
    bundle["run_otter.py"] = _AUTOGRADER  # Otter's own has no time limit, and quotes hidden tests
    handout_files, solution_files = (
        shared | {f"{name}.ipynb": f"{nbformat.writes(notebook)}\n".encode()}
        for notebook in (handout, solution)
    )
    return Built(name, handout_files, solution_files, bundle)


def _tidy(path: Path, src: Source) -> nbformat.NotebookNode:
    """Replace Otter's random cell ids, and lock the text so that no answer is typed into it."""
    notebook = nbformat.read(path, as_version=4)
    answers = {heading(q["name"]): f"answer-{q['name']}" for q in src.questions if q["written"]}
    given = itertools.count(1)  # the same numbers in the handout and in the solutions
    for position, cell in enumerate(notebook.cells):
        answer = answers.get(cell.source.partition("\n")[0])
        private = cell.source.startswith(("#### Solution", "#### Rubric"))
        cell.id = answer or (f"key-{position}" if private else f"{src.homework}-{next(given)}")
        locked = cell.cell_type == "markdown" and not answer
        cell.metadata = {"deletable": False} | ({"editable": False} if locked else {})
    notebook.metadata.blbf = {"version": 1, "as_built": _cells_digest(notebook)}
    return notebook


def _package() -> Files:
    """The course's source, from which Gradescope installs it. Nothing of instructor/ is here."""
    paths = [CHECKOUT / name for name in ("pyproject.toml", "README.md", "LICENSE")]
    paths += [*(CHECKOUT / "course_utils").rglob("*"), *(CHECKOUT / "course_tools").rglob("*")]
    return {
        f"course/{path.relative_to(CHECKOUT).as_posix()}": path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }
