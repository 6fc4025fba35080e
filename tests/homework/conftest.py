"""Built editions of the homework, and a way to run a notebook's code without starting a kernel."""

import functools
import json
import zipfile

import pytest


@pytest.fixture(scope="session")
def edition(tmp_path_factory):
    """`edition(seed)` is the folder of that build, with its handouts and bundles also unzipped."""
    from course_tools.cli import main

    @functools.cache
    def built(seed):
        folder = tmp_path_factory.mktemp("builds") / f"seed-{seed}"
        assert main(["homework", "build", "--seed", str(seed), "--out", str(folder)]) == 0
        for path in [*folder.glob("handouts/*.zip"), *folder.glob("bundles/*.zip")]:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path.with_suffix("") if "bundles" in path.parts else path.parent)
        return folder

    return built


@pytest.fixture
def run_cells(monkeypatch):
    """`run_cells(folder, edit)` runs the notebook there, passing each cell through `edit`."""

    def run(folder, edit=lambda source: source):
        monkeypatch.chdir(folder)
        env = {"__name__": "__main__", "display": lambda value: None}
        for cell in json.loads((folder / f"{folder.name}.ipynb").read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                exec(edit("".join(cell["source"])), env)
        return env

    return run
