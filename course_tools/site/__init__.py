"""`blbf site [DIR]`: build the lessons, the docs and the API reference into a static website."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from course_tools import frames
from course_tools.lab import course_folder
from course_tools.outline import read_outline

_NEEDS = ("sphinx", "myst_nb", "sphinx_book_theme")
_MANIFEST = ".blbf-site.json"  # lists what we wrote, so that a rebuild removes nothing else
_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("site"),
        metavar="DIR",
        help="a new folder, or one that holds an earlier build (default: ./site)",
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="fail on any warning, such as a broken link, or no Python for the exercises",
    )
    parser.add_argument(
        "--repository",
        type=_on_github,
        metavar="URL",
        help="the course's public address on GitHub, for links to Binder and Colab",
    )
    frames.add_argument(parser)


def _on_github(address: str) -> str:
    found = re.fullmatch(
        r"(?:(?:https://|git@)?github.com[/:])?([\w-]+/[\w.-]+?)(?:.git)?/?", address
    )
    if not found:
        raise argparse.ArgumentTypeError(f"{address!r} is not like https://github.com/OWNER/NAME")
    return found[1]


def _earlier_files(folder: Path) -> list[Path]:
    """What an earlier build put in `folder`. A folder of other things is refused."""
    if not (folder / _MANIFEST).is_file():
        if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
            raise ValueError(f"{folder} holds something other than this site. Name a new folder.")
        return []
    try:
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        is_newer, names = manifest["version"] > _VERSION, set(manifest.get("files", []))
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder / _MANIFEST} is damaged. Name a new folder.") from error
    if is_newer:
        raise ValueError(f"{folder} was built by a newer version of the course. Name a new folder.")
    return [path for path in folder.rglob("*") if path.relative_to(folder).as_posix() in names]


def _publish(html: Path, folder: Path, earlier: list[Path]) -> None:
    for path in earlier:
        path.unlink()
    names = sorted(path.relative_to(html).as_posix() for path in html.rglob("*") if path.is_file())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MANIFEST).write_text(json.dumps({"version": _VERSION, "files": names}), "utf-8")
    shutil.copytree(html, folder, dirs_exist_ok=True)


def run(args: argparse.Namespace) -> None:
    if not all(map(find_spec, _NEEDS)):
        raise ImportError(
            "The site needs Sphinx and myst-nb. In the course folder, run `python start.py site` "
            'or `pip install -e ".[site]"`.'
        )
    folder = args.folder.expanduser().resolve()
    earlier, outline = _earlier_files(folder), read_outline(course_folder())
    from course_tools.site import exercises  # these are slow to import, and not needed for --help
    from course_tools.site.pages import gather

    archives = exercises.runtime_for(outline, args.strict)
    print("Drawing the explorers' frames, and then the pages...", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        source, html = Path(scratch, "course").resolve(), Path(scratch, "html")
        gather(outline, source, args.frames == "few", args.repository)
        if archives:
            exercises.add_editors(outline, source, archives)
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--no-color"]
        sphinx += ["--conf-dir", str(Path(__file__).parent), "--doctree-dir", f"{scratch}/trees"]
        sphinx += ["--fail-on-warning"] if args.strict else []
        sphinx += [str(source), str(html)]
        done = subprocess.run(sphinx, cwd=scratch, stderr=subprocess.PIPE, errors="replace")
        sys.stderr.write(done.stderr.replace(str(source), str(course_folder())))
        if done.returncode:
            raise ValueError(f"Sphinx reported the problems above, so {folder} was left as it was.")
        _publish(html, folder, earlier)
    if args.repository:
        print(f'For the links to Colab to work, run: bash .github/push-colab.sh "{folder}"')
    print(f"Open {(folder / 'index.html').as_uri()}\nThe folder can be served as it is.")
    if archives:
        print(f'The exercises run only when it is served: python -m http.server -d "{folder}"')
