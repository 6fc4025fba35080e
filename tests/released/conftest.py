import json
import shutil
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def stored(request, tmp_path):
    """A fresh copy of what `tests/support/release.py` recorded of a release."""
    shutil.unpack_archive(request.param, tmp_path / "release")
    return tmp_path / "release"


@pytest.fixture
def record(stored):
    return json.loads((stored / "record.json").read_bytes())
