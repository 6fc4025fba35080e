"""Lay out the site's source: the front page, the README, lessons, handouts, docs and modules."""

import json
import re
import shutil
from importlib.metadata import metadata
from importlib.util import find_spec
from pathlib import Path

import course_utils
from course_tools.outline import Outline
from course_tools.relink import course_files, relinked_text
from course_tools.site.colab import write_copies
from course_tools.site.front import front_page
from course_tools.site.lessons import Pages
from course_tools.updates.folder import write

# The reader's pages come first, in this order. Any other page in docs/ joins the manual.
_FOR_THE_READER = ("notation", "which-method", "trusting-a-verdict", "reading-the-code", "reading")
_MODULES = (
    *("log", "estimators", "bounds", "objectives", "policies", "learners", "deep"),
    *("improvement", "health", "comparison", "formats", "loop", "datasets", "results"),
    *("learners.safeguards", "worlds", "worlds.clinic", "worlds.plane", "worlds.shop"),
    "worlds.front_page",
)


def _toctree(caption: str, pages: list[str]) -> str:
    listed, quoted = "\n".join(pages), json.dumps(caption, ensure_ascii=False)
    return f"\n```{{toctree}}\n:hidden:\n:caption: {quoted}\n\n{listed}\n```\n"


def _readme(course: Path) -> str:
    if (course / "README.md").exists():
        return (course / "README.md").read_text(encoding="utf-8")
    return str(metadata("blbf-course").json["description"])  # where a wheel keeps it


def _write_reference(source: Path) -> list[str]:
    (source / "reference").mkdir()
    for module in _MODULES:
        title, name = f"``{module}``", f"course_utils.{module}"
        body = f".. automodule:: {name}"
        if module == "deep" and not find_spec("torch"):
            body = "This page is filled in when the site is built with the ``deep`` extra."
        page = f"{title}\n{'=' * len(title)}\n\n``{name}``\n\n{body}\n"
        (source / f"reference/{module}.rst").write_text(page, encoding="utf-8")
    return [f"reference/{module}" for module in _MODULES]


def gather(outline: Outline, source: Path, few_frames: bool, repository: str | None) -> None:
    """Fill the new folder `source`. It mirrors the course, so that relative links hold."""
    course = source.with_name("as-delivered")
    for name, content in course_files(outline).items():
        write(course / name, content)
    litter = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(course / "docs", source / "docs")
    # A link to the package's code, or to a stored result, becomes a download.
    shutil.copytree(Path(course_utils.__file__).parent, source / "course_utils", ignore=litter)
    if repository:
        write_copies(course, source / "extra/colab", repository)
    pages = Pages(source, few_frames, repository)
    for name in outline.notebooks:
        pages.lesson(course / name)
    folders = sorted(path.parent for path in course.glob("notebooks/homework/*/tests"))
    for folder in folders:
        pages.handout(folder / f"{folder.name}.ipynb")
    readme = relinked_text(outline, "README.md", _readme(outline.folder))
    for part in "notebooks/further", "notebooks/homework":  # the README links to the folder
        write(source / part / "README.md", (course / part / "README.md").read_bytes())
        readme = readme.replace(f"({part})", f"({part}/README.md)")
    write(source / "README.md", re.sub(r"\A(# .*)?", "# About the course\n", readme).encode())
    side_paths = ["README", *(Path(name).stem for name in outline.further)]
    handouts = ["README", *(f"{folder.name}/{folder.name}" for folder in folders)]

    manual = {page.stem for page in course.glob("docs/*.md")} - {*_FOR_THE_READER, "api", "install"}
    index = front_page(outline)
    for group, lessons in outline.groups.items():
        index += _toctree(group, [name.removesuffix(".ipynb") for name in lessons])
    index += (
        _toctree("Side paths", [f"notebooks/further/{page}" for page in side_paths])
        + _toctree("Homework", [f"notebooks/homework/{page}" for page in handouts])
        + _toctree("Keep at hand", [f"docs/{page}" for page in _FOR_THE_READER])
        + _toctree("Manual", ["README", "docs/install", *(f"docs/{p}" for p in sorted(manual))])
        + _toctree("API reference", ["docs/api", *_write_reference(source)])
    )
    (source / "index.md").write_text(index, encoding="utf-8")
