"""Sphinx's settings for the reading site. The pages ask nothing of any other host."""

import html
import json
import posixpath
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx import addnodes
from sphinx.application import Sphinx

from course_tools._maths import MATHJAX
from course_tools.frames.page import ASSETS
from course_tools.lab import course_folder
from course_tools.outline import read_outline

project = html_title = read_outline(course_folder()).title
author = "the blbf-course contributors"
html_show_copyright = False
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
exclude_patterns = ["course_utils", "extra"]

nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["amsmath", "dollarmath", "html_image"]
myst_dmath_double_inline = True  # as in JupyterLab, $$ needs no blank line before it
myst_heading_anchors = 4
mathjax_path = "mathjax/tex-chtml-full.js"  # a lighter load: it fetches only the fonts it needs

default_role = "code"
smartquotes = False  # "auto" in a docstring is code
add_module_names = False
autodoc_default_options = {"members": True, "undoc-members": True, "inherited-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "logo": {"text": html.escape(project)},  # the theme takes it for HTML
    "navbar_persistent": [],  # the sidebar has the search box
    "use_download_button": False,
    "use_fullscreen_button": False,
}
html_static_path = ["static", *map(str, ASSETS)]
html_css_files = ["frames.css", "course.css"]
html_js_files = ["frames.js", "course.js", "search.js"]
html_copy_source = False


def _unlink_what_is_not_published(app: Sphinx, doctree: Any) -> None:
    """Links to files that stay in the repository, such as homework solutions, become plain text."""
    for link in list(doctree.findall(addnodes.pending_xref)):
        if link["reftype"] != "myst" or link["refdomain"] is not None:
            continue
        path = link["reftarget"].partition("#")[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(link["refdoc"]), path))
        in_a_wheel = not (course_folder() / "pyproject.toml").exists()
        if path and (in_a_wheel or (course_folder() / target).exists()):
            link.replace_self(link[0].children)


def _escape_title(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """The theme repeats each page's title for printing, and does not escape it."""
    context["pagetitle"] = html.escape(context.get("pagetitle", ""))


def _skip_borrowed(app: Sphinx, kind: str, name: str, member: Any, skip: bool, _: Any) -> bool:
    """Methods inherited from scikit-learn, PyTorch or Python have manuals of their own."""
    function = getattr(member, "fget", member)
    ours = str(getattr(function, "__module__", None)).startswith("course_utils")
    return skip or (kind != "module" and not ours)


def _as_plain_text(app: Sphinx, kind: str, name: str, _: Any, __: Any, lines: list[str]) -> None:
    """Docstrings are written to be read in an editor: |H| and hanging indents are not markup."""
    text = re.sub(r"`[^`]*`|[|*]", _escape_outside_code, "\n".join(lines))
    if not re.search(r"^Args:$", text, re.MULTILINE):
        text = re.sub(r"^(?=\w+(, \w+)*: )", "\n", text, flags=re.MULTILINE)
        text = re.sub(r"(?<=[^\n:])\n +", " ", text)
    lines[:] = text.split("\n")


def _escape_outside_code(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith("`") else f"\\{match[0]}"


def _add_files(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    static, fonts = Path(app.outdir, "_static"), "output/chtml/fonts"
    shutil.copytree(Path(app.srcdir, "extra"), app.outdir, dirs_exist_ok=True)
    shutil.copytree(MATHJAX.parent / fonts, static / "mathjax" / fonts)
    shutil.copy(MATHJAX.with_name(Path(mathjax_path).name), static / "mathjax")
    script = Path(__file__).with_name("search.js").read_text(encoding="utf-8")
    script = f"const TAUGHT = {json.dumps(_taught(Path(app.srcdir)))};\n{script}"
    (static / "search.js").write_text(script, encoding="utf-8")
    # The theme's 1.5 MB script of icons would double a first load, and its font has them too.
    (static / "scripts/fontawesome.js").write_text("", encoding="utf-8")
    Path(app.outdir, ".nojekyll").touch()  # or GitHub Pages would hide _static


def _taught(source: Path) -> dict[str, str]:
    """Each term of the glossary that names a lesson, and the first lesson that it names."""
    entries = (source / "docs/notation.md").read_text(encoding="utf-8").split("\n\n")
    found = (
        re.match(r"\*\*(.+?)\.\*\*.*?\(\.\./(notebooks/[\w/]+)\.ipynb", e, re.DOTALL)
        for e in entries
    )
    return {match[1].lower(): match[2] for match in found if match}


def _add_exercises(app: Sphinx) -> None:
    """Every page gets the list of exercises, since its contents show which are done."""
    if (listed := Path(app.srcdir, "exercises.json")).exists():
        app.add_js_file(None, body=f"const EXERCISES = {listed.read_text(encoding='utf-8')};")
        app.add_js_file("exercises.js", loading_method="defer")
        app.add_css_file("exercises.css")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _add_exercises)
    app.connect("doctree-read", _unlink_what_is_not_published)
    app.connect("autodoc-skip-member", _skip_borrowed)
    app.connect("autodoc-process-docstring", _as_plain_text, priority=400)  # before napoleon
    app.connect("html-page-context", _escape_title, priority=600)  # after the theme
    app.connect("build-finished", _add_files)
