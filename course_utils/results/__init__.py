"""Stored results of the long studies: small JSON files that name their data, seeds and command."""

import json
from pathlib import Path
from typing import Any

from .._files import replacing

__all__ = ["load_result", "save_result"]

FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent


def load_result(name: str | Path) -> dict[str, Any]:
    """Read a result that ships with the course, by name, or a .json file of your own."""
    path = Path(name) if str(name).endswith(".json") else _FOLDER / f"{name}.json"
    if not path.is_file():
        known = ", ".join(sorted(file.stem for file in _FOLDER.glob("*.json")))
        raise FileNotFoundError(f"There is no result {name}. Give a .json file or one of: {known}.")
    try:
        result = json.loads(path.read_text(encoding="utf-8-sig"))
        newer = result["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise ValueError(
            f"{path} is damaged or is not a stored result. Run the command that made it again."
        ) from None
    if newer:
        raise ValueError(f"{path} comes from a newer version of the course. Update the course.")
    return result


def save_result(
    path: str | Path, payload: dict[str, Any], *, data: str, seeds: Any, command: str
) -> dict[str, Any]:
    """Write `payload` beside its provenance, whole or not at all, and return what was written."""
    result = {"format_version": FORMAT_VERSION, "data": data, "seeds": seeds, "command": command}
    result |= payload
    with replacing(Path(path)) as file:
        file.write((json.dumps(result, indent=1, allow_nan=False) + "\n").encode())
    return result
