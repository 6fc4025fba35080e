"""For every test: which lessons there are, and fixtures with and without the real datasets."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from lesson_code import OUTLINE, notebook_of

# Property tests must not fail because of an unlucky draw or a busy machine.
settings.register_profile(
    "course",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("course")

collect_ignore = [
    str(path)
    for path in Path(__file__).parent.glob("lessons/test_*.py")
    if notebook_of(path) not in OUTLINE.notebooks
]


@pytest.fixture(scope="session")
def real_data():
    """`real_data(name)` loads a dataset (for obd, its paths), or skips the test and says why."""
    from course_utils.datasets import DatasetNotFoundError, dataset_files, load_dataset

    def load(name):
        try:
            return dataset_files(name) if name == "obd" else load_dataset(name)
        except DatasetNotFoundError as error:
            if os.environ.get("BLBF_REQUIRE_DATA"):  # where the data is expected, a skip is a fault
                raise
            pytest.skip(str(error))

    return load


@pytest.fixture
def no_data(tmp_path, monkeypatch):
    """A computer on which nothing was downloaded, subprocesses included. Gives the empty cache."""
    cache = tmp_path / "cache"
    monkeypatch.delenv("BLBF_DATA", raising=False)
    monkeypatch.setenv("BLBF_CACHE", str(cache))
    return cache
