"""A browser, JupyterLab and the built site. Without a browser these tests skip."""

import os
from contextlib import ExitStack

import pytest

from course_tools import site
from course_tools.cli import main
from course_tools.site import runtime

from .driver import Lab, NoBrowserError, chromium, new_page, serve, serve_folder


@pytest.fixture(scope="package")
def browser():
    with ExitStack() as stack:
        try:
            launched = stack.enter_context(chromium())
        except NoBrowserError as error:
            if os.environ.get("BLBF_REQUIRE_BROWSER"):  # in CI a skip would hide a fault
                raise
            pytest.skip(str(error))
        yield launched


@pytest.fixture(scope="package")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="package")
def lab(browser, course, tmp_path_factory):
    with (
        serve(tmp_path_factory.mktemp("home"), "lab", course) as address,
        new_page(browser) as page,
    ):
        yield Lab(page, address)


@pytest.fixture
def page(browser):
    with new_page(browser) as page:
        yield page


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder of a site with few frames, which the first of pytest's processes builds."""
    for package in site._NEEDS:
        pytest.importorskip(package, reason="the site extra is not installed")
    filelock = pytest.importorskip("filelock", reason="the browser extra is not installed")
    shared = tmp_path_factory.getbasetemp().resolve()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    options = ["--strict", "--frames", "few", "--repository", "https://github.com/owner/course.git"]
    with filelock.FileLock(shared / "site.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLBF_CACHE", str(shared / "site-cache"))
        if not (shared / "site").exists():
            try:
                runtime.fetch()
            except runtime.UnavailableError as error:
                if os.environ.get("BLBF_REQUIRE_BROWSER"):
                    raise
                pytest.skip(f"the site's exercises need Pyodide, but {error}")
            assert main(["site", str(shared / "site"), *options]) == 0
    return shared / "site"


@pytest.fixture(scope="session")
def address(built):
    with serve_folder(built) as address:
        yield address
