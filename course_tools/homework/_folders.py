"""The other folders in which an edition has been graded."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._bundle import Bundle
from ._paths import check_version, write

_VERSION = 1


def other_folders(submissions: Path, bundle: Bundle) -> dict[Path, list[str]]:
    """Those that the bundle remembers or that lie nearby, with the notebooks each passed over."""
    edition = list(bundle.identity)
    remembered = [Path(name) for name in _graded(bundle)["folders"].get(" ".join(edition), [])]
    near = [*submissions.glob("*-grades"), *submissions.parent.glob("*-grades")]
    found = {}
    for folder in sorted({*near, *remembered}):
        runs = _read(folder / "runs.json")
        if runs.get("homework") == edition or (not runs and folder in remembered):
            found[folder] = runs.get("superseded", [])
    return found


def remember(folder: Path, bundle: Bundle) -> None:
    record, edition = _graded(bundle), " ".join(bundle.identity)
    record["folders"][edition] = sorted({*record["folders"].get(edition, []), str(folder)})
    try:
        write(bundle.path.with_name("graded.json"), json.dumps(record, indent=1).encode())
    except OSError:
        print(f"The bundle's folder is read-only. To find these marks again, give --out {folder}")


def _graded(bundle: Bundle) -> dict[str, Any]:
    path = bundle.path.with_name("graded.json")
    record = {"version": _VERSION, "folders": {}} | _read(path)
    check_version(record, _VERSION, path)
    return record


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):  # it is gone, or is something else
        return dict(json.loads(path.read_bytes()))
    return {}
