"""`blbf relink`: make the title, the lists of lessons and the links agree with `course.toml`.

The site and students' copies are made from `course_files`, so they agree with it in any case.
"""

import argparse
import json
import posixpath
import re
from pathlib import Path
from typing import Any

from course_tools.outline import Listing, Outline, read_outline
from course_tools.updates.folder import write

_LINK = re.compile(r"\[(?P<words>[^\[\]]*)\]\((?P<target>[\w./-]+\.ipynb(?:#[^)\s]*)?)\)")
# A link to a dropped lesson keeps its target, so that it comes back with the lesson.
_DROPPED = re.compile(r'<span data-dropped="(?P<target>[^"]+)">(?P<words>.*?)</span>', re.DOTALL)
_NEIGHBOURS = re.compile(r"^(Previous|Next): \[.*\.ipynb\)$", re.MULTILINE)
_TABLES = re.compile(r"(?<=<!-- From course.toml -->\n).*?(?=<!-- End -->)", re.DOTALL)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none. It works in the current folder."""


def run(args: argparse.Namespace) -> None:
    outline = read_outline(Path())
    for name, content in stale_files(outline).items():
        write(Path(name), content)
        print(f"Rewrote {name}")
    print("The title, the lists and the links agree with course.toml.")
    for name, content in course_files(outline).items():
        if b"<span data-dropped=" in content:
            print(f"{name} still speaks of a notebook that is not listed.")


def stale_files(outline: Outline) -> dict[str, bytes]:
    """The new content of each file that disagrees with the outline."""
    files = course_files(outline)
    for name in "README.md", "instructor/guide.md":
        if (outline.folder / name).is_file():
            files[name] = _relinked(outline, name)
    return {name: new for name, new in files.items() if new != (outline.folder / name).read_bytes()}


def course_files(outline: Outline) -> dict[str, bytes]:
    """What a student is given: the outline, the docs, and every notebook that is not left out."""
    names = ["course.toml"]
    for path in sorted([*outline.folder.glob("notebooks/**/*"), *outline.folder.glob("docs/**/*")]):
        name = path.relative_to(outline.folder).as_posix()
        if path.is_file() and not re.search(r"/(\.|__)", name) and not outline.leaves_out(name):
            names.append(name)
    return {name: _relinked(outline, name) for name in names}


def relinked_text(outline: Outline, name: str, text: str) -> str:
    """Markdown from the file `name`, as the outline would have it."""

    def link(found: re.Match[str]) -> str:
        words, target = found["words"], found["target"]
        path = posixpath.join(posixpath.dirname(name), target.partition("#")[0])
        if outline.leaves_out(posixpath.normpath(path)):
            return f'<span data-dropped="{target}">{words}</span>'
        return f"[{words}]({target})"

    if name == "README.md":
        title = re.sub(r"[\\`*_$#<&\[]", r"\\\g<0>", outline.title)
        text = re.sub(r"\A# .*", lambda _: f"# {title}", text)
        text = _TABLES.sub(lambda _: _lesson_tables(outline), text)
    elif name == "notebooks/further/README.md":
        text = _TABLES.sub(lambda _: _further_table(outline), text)
    elif name in outline.lessons:
        text = _NEIGHBOURS.sub(lambda _: _neighbours(outline, name), text)
    return _LINK.sub(link, _DROPPED.sub(link, text))


def _relinked(outline: Outline, name: str) -> bytes:
    """The file's content, which is the same to the byte unless something has to change."""
    content = (outline.folder / name).read_bytes()
    if name.endswith(".md"):
        old = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
        new = relinked_text(outline, name, old)
        return content if new == old else new.encode("utf-8", "surrogateescape")
    if name.endswith(".ipynb") and not name.startswith("notebooks/homework/"):  # those are built
        return _relinked_notebook(outline, name) or content
    return content


def _relinked_notebook(outline: Outline, name: str) -> bytes | None:
    notebook = _read(outline.folder / name)
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
    old = ["".join(cell["source"]) for cell in cells]
    new = [relinked_text(outline, name, text) for text in old]
    if name in outline.notebooks:
        _opening(outline, name)  # refuses one with no title
    is_new = name in outline.lessons and not any(map(_NEIGHBOURS.search, old))
    if is_new and (neighbours := _neighbours(outline, name)):
        title, _, rest = new[0].partition("\n")
        new[0] = f"{title}\n\n{neighbours}\n\n{rest.lstrip()}".rstrip()
    if new == old:
        return None
    for cell, text in zip(cells, new, strict=True):
        cell["source"] = text.splitlines(keepends=True)
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _read(path: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(path.read_bytes())
        return {**notebook, "cells": list(notebook["cells"])}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a notebook. Mend it, or take it away.") from error


def _opening(outline: Outline, name: str) -> str:
    """A notebook's first cell, which starts with its title."""
    cells = _read(outline.folder / name)["cells"]
    text = "".join(cells[0]["source"]) if cells and cells[0]["cell_type"] == "markdown" else ""
    if not text.startswith("# "):
        raise ValueError(f"{name} has no title. Start it with a Markdown cell such as: # 13. Ranks")
    return text


def _link(outline: Outline, name: str, start: str) -> str:
    title = _opening(outline, name).splitlines()[0].removeprefix("# ").strip()
    return f"[{title}]({posixpath.relpath(name, start)})"


def _neighbours(outline: Outline, name: str) -> str:
    lessons = outline.lessons
    i = lessons.index(name)
    ways = [("Previous:", lessons[i - 1])] if i else []
    if name != lessons[-1]:
        ways.append(("Next:", lessons[i + 1]))
    elif i:
        ways.append(("Back to", lessons[0]))
    return " · ".join(f"{way} {_link(outline, lesson, 'notebooks')}" for way, lesson in ways)


def _lesson_tables(outline: Outline) -> str:
    def table(group: str, lessons: Listing) -> str:
        rows = [[_link(outline, name, "."), about] for name, about in lessons.items()]
        return _table([group, "The question it answers"], rows)

    return "".join(table(*group) for group in outline.groups.items() if group[1]) + "\n"


def _further_table(outline: Outline) -> str:
    rows = []
    for name, about in outline.further.items():
        follows = re.search(r"This follows .*?lesson (\d+)", _opening(outline, name))
        link = _link(outline, name, "notebooks/further")
        rows.append([follows[1] if follows else "", link, about])
    return _table(["After lesson", "Notebook", "What it shows"], rows) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([re.sub(r"[|<]", r"\\\g<0>", cell) for cell in line] for line in lines)
    return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)
