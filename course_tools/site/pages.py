"""Lay out the site's source: the README, the lessons, the handouts, the docs and the modules."""

import shutil
from importlib.metadata import metadata
from importlib.util import find_spec
from pathlib import Path

import course_utils
from course_tools.site.lessons import Pages

# The reader's pages come first, in this order. Any other page in docs/ joins the manual.
_FOR_THE_READER = ("notation", "which-method", "trusting-a-verdict", "reading-the-code", "reading")
_MODULES = (
    *("log", "estimators", "bounds", "objectives", "policies", "learners", "deep"),
    *("improvement", "health", "comparison", "formats", "loop", "datasets", "results"),
    *("learners.safeguards", "worlds", "worlds.clinic", "worlds.plane", "worlds.shop"),
)


def _toctree(caption: str, pages: list[str]) -> str:
    listed = "\n".join(pages)
    return f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{listed}\n```\n"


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


def gather(course: Path, source: Path, few_frames: bool, repository: str | None) -> None:
    """Fill the new folder `source`. It mirrors the course, so that relative links hold."""
    litter = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(course / "docs", source / "docs", ignore=litter)
    # A link to the package's code, or to a stored result, becomes a download.
    shutil.copytree(Path(course_utils.__file__).parent, source / "course_utils", ignore=litter)
    pages = Pages(source, few_frames, repository)
    lessons = sorted(course.glob("notebooks/[0-9][0-9]_*.ipynb"))
    further = sorted(course.glob("notebooks/further/*.ipynb"))
    for lesson in lessons + further:
        pages.lesson(lesson)
    folders = sorted(path.parent for path in course.glob("notebooks/homework/*/tests"))
    for folder in folders:
        pages.handout(folder / f"{folder.name}.ipynb")
    front_page = _readme(course)
    for part in "notebooks/further", "notebooks/homework":  # the README links to the folder
        shutil.copy(course / part / "README.md", source / part)
        front_page = front_page.replace(f"({part})", f"({part}/README.md)")
    side_paths = ["README", *(path.stem for path in further)]
    handouts = ["README", *(f"{folder.name}/{folder.name}" for folder in folders)]

    manual = {page.stem for page in course.glob("docs/*.md")} - {*_FOR_THE_READER, "api"}
    front_page += (
        _toctree("The lecture", [f"notebooks/{lesson.stem}" for lesson in lessons[:10]])
        + _toctree("Beyond the lecture", [f"notebooks/{lesson.stem}" for lesson in lessons[10:]])
        + _toctree("Side paths", [f"notebooks/further/{page}" for page in side_paths])
        + _toctree("Homework", [f"notebooks/homework/{page}" for page in handouts])
        + _toctree("Keep at hand", [f"docs/{page}" for page in _FOR_THE_READER])
        + _toctree("Manual", ["docs/install", *(f"docs/{p}" for p in sorted(manual - {"install"}))])
        + _toctree("API reference", ["docs/api", *_write_reference(source)])
    )
    (source / "index.md").write_text(front_page, encoding="utf-8")
