import pickle
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def stored(request, tmp_path):
    """A fresh copy of what `tests/support/release.py` recorded of a release."""
    shutil.unpack_archive(request.param, tmp_path / "release")
    return tmp_path / "release"


@pytest.fixture(autouse=True)
def on_the_python_that_wrote_them(monkeypatch):
    """joblib's hash of an array follows pickle's default protocol, which is 4 until Python 3.14."""
    pinned = SimpleNamespace(**vars(pickle) | {"dumps": partial(pickle.dumps, protocol=4)})
    monkeypatch.setattr("joblib.hashing.pickle", pinned)
