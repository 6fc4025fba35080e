"""The reader's guide names code that exists, and each lesson links to the code that it uses."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import nbformat
from lesson_code import every_notebook
from prose import says

ROOT = Path(__file__).parents[2]


def definition(path, name):
    node = ast.parse(path.read_text(encoding="utf-8"))
    for part in name.split("."):
        (node,) = [child for child in node.body if getattr(child, "name", None) == part]
    return node


def test_the_guide_names_code_that_exists_and_the_methods_are_as_short_as_it_says():
    page = (ROOT / "docs/reading-the-code.md").read_text(encoding="utf-8")
    methods, additions = (
        re.findall(r"\(\.\./(course_utils/\S+)\).*\| (`.*`) \|", table)
        for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE)
    )
    assert len(methods + additions) == page.count("../course_utils/")
    for file, names in methods + additions:
        for name in re.findall("`(.+?)`", names):
            assert definition(ROOT / file, name)
    lines = sum((ROOT / file).read_text(encoding="utf-8").count("\n") for file, _ in methods)
    says("docs/reading-the-code.md", "about {} lines", lines, within=100)


def files_used(cell):
    """The public file that defines each method imported, apart from figures and stored data."""
    for node in ast.walk(ast.parse(cell.source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("course_utils"):
            for name in node.names:
                value = getattr(import_module(node.module), name.name, None)
                if inspect.isclass(value) or inspect.isfunction(value):
                    module = value.__module__
                    if not re.search(r"\.(_|plots|results)", module):
                        yield f"../{module.replace('.', '/')}.py"


@every_notebook
def test_a_lesson_links_to_the_code_it_used(path):
    cells = nbformat.read(path, as_version=4).cells
    used = {file for cell in cells if cell.cell_type == "code" for file in files_used(cell)}
    text = " ".join(cell.source for cell in cells).replace("../../", "../")
    linked = set(re.findall(r"\]\((\S+?)\)", text))
    assert {"../docs/reading-the-code.md", *used} <= linked
    assert any(link.startswith("../course_utils/") for link in linked)
