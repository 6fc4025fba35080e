"""Lay out the site's source: the README, the lessons, the docs and a page for each module."""

import shutil
from importlib.metadata import metadata
from importlib.util import find_spec
from pathlib import Path

import nbformat

import course_utils
from course_tools.rebuild import read

# The reader's pages come first, in this order. Any other page in docs/ joins the manual.
_FOR_THE_READER = ("notation", "which-method", "trusting-a-verdict", "reading-the-code", "reading")
_MODULES = (
    *("log", "estimators", "bounds", "objectives", "policies", "learners", "deep"),
    *("health", "assumptions", "comparison", "formats", "datasets", "results"),
    *("learners.safeguards", "worlds", "worlds.clinic", "worlds.plane", "worlds.shop"),
)
_STILL = """```{container} still
A still picture. [Run the lesson](../docs/install.md) to move its sliders.
```"""


def _toctree(caption: str, pages: list[str]) -> str:
    return "\n".join(
        ["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```", ""]
    )


def _readme(course: Path) -> str:
    if (course / "README.md").exists():
        return (course / "README.md").read_text(encoding="utf-8")
    return str(metadata("blbf-course").json["description"])  # where a wheel keeps it


def _copy_lesson(lesson: Path, copy: Path) -> None:
    """myst-nb reads a picture's description from its cell, so give each picture a cell."""
    notebook, cells = read(lesson), []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type != "code":
            continue
        outputs, cell.outputs = cell.outputs, []
        for output in outputs:
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                if "mystnb" in cells[-1].metadata:
                    hidden = {"tags": ["remove-input"]}  # myst-nb drops a cell with no source
                    cells.append(nbformat.v4.new_code_cell("pass", metadata=hidden))
                cells[-1].metadata["mystnb"] = {"image": {"alt": alt}}
            cells[-1].outputs.append(output)
        if any(
            out.get("data", {}).get("text/plain", "").startswith("<Explorer") for out in outputs
        ):
            cells.append(nbformat.v4.new_markdown_cell(_STILL))
    notebook.cells = cells
    nbformat.write(notebook, copy)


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


def gather(course: Path, source: Path) -> None:
    """Fill the new folder `source`. It mirrors the course, so that relative links hold."""
    litter = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(course / "docs", source / "docs", ignore=litter)
    # A link to the package's code, or to a stored result, becomes a download.
    shutil.copytree(Path(course_utils.__file__).parent, source / "course_utils", ignore=litter)
    (source / "notebooks").mkdir()
    lessons = sorted(course.glob("notebooks/[0-9][0-9]_*.ipynb"))
    for lesson in lessons:
        _copy_lesson(lesson, source / "notebooks" / lesson.name)

    manual = {page.stem for page in course.glob("docs/*.md")} - {*_FOR_THE_READER, "api"}
    front_page = (
        _readme(course)
        + _toctree("Lessons", [f"notebooks/{lesson.stem}" for lesson in lessons])
        + _toctree("Keep at hand", [f"docs/{page}" for page in _FOR_THE_READER])
        + _toctree("Manual", ["docs/install", *(f"docs/{p}" for p in sorted(manual - {"install"}))])
        + _toctree("API reference", ["docs/api", *_write_reference(source)])
    )
    (source / "index.md").write_text(front_page, encoding="utf-8")
