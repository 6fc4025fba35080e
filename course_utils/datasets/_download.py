"""From a dataset's name to a checked copy on this computer. Pooch downloads, and checks hashes."""

import sys
from pathlib import Path

import pooch
import requests

from ._catalogue import BUNDLED, CATALOGUE, DatasetNotFoundError, cache_folder, find, published
from ._loading import dataset_files, load_dataset


def fetch(name: str) -> None:
    """Download a dataset into your cache, saying its size first, unless it is here already.

    Then read it as a lesson would, and say what was read. `blbf data NAME` does the same.
    """
    try:
        return _read_and_report(name)
    except (DatasetNotFoundError, ValueError) as error:
        # A damaged download is ours to replace; a file in the user's own folder is not.
        if isinstance(error, ValueError) and not find(name)[0].is_relative_to(cache_folder()):
            raise
    download(name, cache_folder())
    _read_and_report(name)


def download(name: str, folder: Path) -> None:
    """Put the published copy of a dataset in `folder`. Files that are sound are left alone."""
    source = published(name)
    source.path = folder
    print(f"Downloading {name} ({CATALOGUE[name].size}) to {folder}", file=sys.stderr, flush=True)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=30)
    for file in source.registry:
        try:
            source.fetch(file, _let_others_read, downloader)
        except (requests.RequestException, ValueError) as error:
            raise OSError(
                f"{source.urls[file]} {_what_went_wrong(error)}. Run `blbf data {name}` again, "
                f"or fetch it another way and save it as {folder / file}."
            ) from error


def _what_went_wrong(error: Exception) -> str:
    if not isinstance(error, requests.RequestException):
        return "sent a file that does not have the published SHA-256 hash, and it was thrown away"
    if error.response is None:
        return f"was not reached, or broke off ({type(error).__name__})"
    return f"answered {error.response.status_code} {error.response.reason}"


def _let_others_read(path: str, action: str, _: object) -> None:
    """Pooch leaves a new file to its owner alone, and a class may share the folder."""
    if action != "fetch":
        Path(path).chmod(0o644)


def _read_and_report(name: str) -> None:
    source = "the Open Bandit Dataset's sample" if name == "obd" else load_dataset(name).source
    where = "" if name in BUNDLED else f"\n  in {dataset_files(name)[0].parent}"
    print(f"{name} is ready: {source}{where}")
