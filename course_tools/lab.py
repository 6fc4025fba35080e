"""`blbf lab [DIR]`: put the course in a folder or update it there, and open the first lesson."""

import argparse
import os
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

from course_tools._arguments import number
from course_tools.outline import read_outline
from course_tools.relink import course_files
from course_tools.updates.copy import RECORD, update_copy

_PACKAGE = Path(__file__).resolve().parent
EXTENSION = _PACKAGE / "jupyter/labextensions/blbf-course"  # pip also puts it in the environment
_PACKAGED_COURSE = _PACKAGE / "course"  # a wheel carries course.toml, notebooks/ and docs/ here


def course_folder() -> Path:
    """The folder that holds the original `notebooks/` and `docs/`: the checkout, or the wheel's."""
    return _PACKAGED_COURSE if _PACKAGED_COURSE.is_dir() else _PACKAGE.parent


def working_folder() -> Path:
    """Where a student works unless told otherwise: never inside an installed package."""
    if not _PACKAGED_COURSE.is_dir():
        return course_folder()
    # The copies of the first releases have no record.
    in_a_copy = Path(RECORD).exists() or Path("notebooks/00_start_here.ipynb").exists()
    return Path.cwd() if in_a_copy else Path.cwd() / "blbf-course"


def copy_course(folder: Path) -> list[str]:
    """Put the course in `folder`, or bring it up to date there. Return what there is to say."""
    source, folder = course_folder(), folder.expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder for the course, new or existing.")
    if folder == source:
        return []
    if (folder / ".git").exists() and (folder / "course_tools").is_dir():
        return ["That is a clone, so it was left as it is. `python start.py update` updates it."]
    files = course_files(read_outline(source))
    for parent in {(folder / name).parent for name in files}:  # it may be a link
        if any(parent.resolve().is_relative_to(source / part) for part in ("notebooks", "docs")):
            raise ValueError(f"{parent} is inside the course's own files. Name another folder.")

    news = update_copy(files, folder, metadata.version("blbf-course"))
    _link_code(folder / "course_utils")
    if (folder / "course_tools").is_dir():  # an unzipped download
        news.append(
            "This folder still has its old code, which the new lessons cannot use. Delete "
            "start.py, course_tools and course_utils from it, and run this again."
        )
    return news


def _link_code(link: Path) -> None:
    """The lessons link to ../course_utils. A copy would go stale, and might be imported."""
    with suppress(OSError):  # Windows allows links only in Developer Mode
        if link.is_symlink():  # it may lead to an earlier installation
            link.unlink()
        link.symlink_to(_PACKAGE.parent / "course_utils", target_is_directory=True)


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `launch` reads."""
    parser.add_argument("--no-browser", action="store_true", help="only print the address to open")
    port = number(int, "a port number from 0 to 65535", 0, 65535)
    parser.add_argument("--port", type=port, help="the port to try first (default: 8888)")


def launch(root: Path, notebook: str, args: argparse.Namespace, extra: Sequence[str] = ()) -> None:
    """Serve `root` with JupyterLab, opened on `notebook`, until the user stops it.

    The server listens on loopback only and asks for its token. `extra` goes to JupyterLab.
    """
    from jupyterlab.labapp import LabApp  # slow to import, and not needed for --help

    # Kernels and terminals must find this environment, whatever else the user has installed.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    # The environment's copy of the extension may be older than this one.
    folders = [str(EXTENSION.parents[1]), os.environ.get("JUPYTER_PATH")]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, folders))
    for name in ("BLBF_DATA", "BLBF_CACHE"):  # a kernel starts in its notebook's folder
        if os.environ.get(name):
            os.environ[name] = str(Path(os.environ[name]).expanduser().resolve())

    options = [
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.root_dir={root}",
        f"--LabApp.default_url=/lab/tree/{quote(notebook)}",
        f"--LabApp.app_settings_dir={_PACKAGE / 'lab_settings'}",
        *extra,
    ]
    if args.no_browser:
        options.append("--no-browser")
    if args.port is not None:
        options.append(f"--port={args.port}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # the only user in many containers
        options.append("--allow-root")
    print("Starting JupyterLab. Keep this window open; Ctrl+C twice stops it.", flush=True)
    LabApp.launch_instance(options)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="where to work (default: the checkout, or else ./blbf-course); edits there are kept",
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    add_server_arguments(parser)


def run(args: argparse.Namespace) -> None:
    folder = (args.folder or working_folder()).expanduser().resolve()
    first_lesson = read_outline(course_folder()).lessons[0]
    print(f"The course is in {folder}", *copy_course(folder), sep="\n")
    sys.stdout.flush()
    if not args.copy_only:
        launch(folder, first_lesson, args)
