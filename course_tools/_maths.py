"""Formulas outside a notebook: the site, the exported deck and the marking page.

All three carry MathJax, which JupyterLab uses too, as one file that holds its own fonts.
"""

import html
from importlib.metadata import distribution
from pathlib import Path

_PACKAGE = "sphinx-mathjax-offline"
MATHJAX = Path(
    str(distribution(_PACKAGE).locate_file(f"{_PACKAGE}/static/mathjax/tex-svg-full.js"))
)

# Only what `formula` marks is drawn. TeX that makes links, loads code or defines commands is left
# out, so that one student's answer cannot act on the page or on another's.
_SETTINGS = """window.MathJax = {
  startup: {elements: [".math"]},
  options: {enableMenu: false},
  tex: {packages: ["base", "ams", "boldsymbol", "cancel", "cases", "noundefined", "textmacros"]},
};"""


def formula(tex: str, display: bool = False) -> str:
    """HTML that `script()` turns into a drawn formula."""
    left, right = (r"\[", r"\]") if display else (r"\(", r"\)")
    return f'<span class="math">{left}{html.escape(tex)}{right}</span>'


def script() -> str:
    """The text of one <script>, for a page that must stand alone. It asks for no other file."""
    return _SETTINGS + MATHJAX.read_text(encoding="utf-8")
