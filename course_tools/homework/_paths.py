"""Where the sources and the built files live, and how a file is replaced."""

from pathlib import Path

from course_utils._files import replacing

CHECKOUT = Path(__file__).resolve().parents[2]
PUBLISHED = CHECKOUT / "notebooks" / "homework"
BUILDS = CHECKOUT / "instructor" / "homework" / "build"


def sources_folder() -> Path:
    folder = CHECKOUT / "instructor" / "homework"
    if not any(folder.glob("hw*/source.md")):
        raise ValueError(
            "Building homework needs a checkout of the course: the sources hold the solutions, so "
            "they are in instructor/homework, which this installation does not have. Clone the "
            "repository and run `python start.py homework build` there."
        )
    return folder


def write(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that an interruption cannot leave half of it."""
    try:
        with replacing(path) as file:
            file.write(content)
    except PermissionError as error:
        raise OSError(f"Cannot replace {path}. Close it in other programs and retry.") from error


def check_version(record: dict, supported: int, what: object) -> None:
    if record["version"] > supported:
        raise ValueError(f"{what} was made by a newer version of the course. Update the course.")
