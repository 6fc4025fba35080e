"""Fetch a dataset from its public source. Pooch checks the hashes; we add resuming."""

import shutil
import sys
from functools import partial
from pathlib import Path

import pooch
import requests
from tqdm import tqdm

from course_utils.datasets._catalogue import Published, entry

_TIMEOUT = 30  # seconds of silence from the server


def _resume(unfinished: Path, url: str, output_file: str, _: object) -> None:
    """A Pooch downloader that keeps what has arrived, and next time asks only for the rest."""
    done = unfinished.stat().st_size if unfinished.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        if response.status_code != requests.codes.range_not_satisfiable:  # else nothing is left
            response.raise_for_status()
            if response.status_code != requests.codes.partial_content:
                done = 0  # this server always starts from the beginning
            length = response.headers.get("Content-Length")
            progress = tqdm(
                desc=unfinished.stem,
                initial=done,
                total=done + int(length) if length else None,
                unit="B",
                unit_scale=True,
                file=sys.stderr,
            )
            with progress, unfinished.open("ab" if done else "wb") as file:
                for chunk in response.iter_content(1 << 16):
                    progress.update(file.write(chunk))
    shutil.move(unfinished, output_file)


def _fetch(file: Published, folder: Path, dataset: str) -> Path:
    path = folder / file.name
    path.parent.mkdir(parents=True, exist_ok=True)
    downloader = partial(_resume, path.with_name(f"{path.name}.part"))
    remedy = f"Run `blbf data {dataset}` again, or fetch it another way and save it as {path}."
    try:
        pooch.retrieve(file.url, file.sha256, path.name, path.parent, downloader=downloader)
    except requests.RequestException as error:
        if (answer := error.response) is not None:
            raise OSError(
                f"{file.url} answered {answer.status_code} {answer.reason}. {remedy}"
            ) from error
        raise OSError(
            f"The connection to {file.url} failed ({type(error).__name__}); "
            f"whatever had arrived is kept. {remedy}"
        ) from error
    except ValueError as error:
        raise ValueError(
            f"What came from {file.url} does not have the published SHA-256 hash, "
            f"and was thrown away. {remedy}"
        ) from error
    return path


def download(name: str, folder: Path) -> list[Path]:
    """Put the published copy of a dataset in `folder`. Files that are sound are left alone."""
    dataset = entry(name)
    print(f"Downloading {name} ({dataset.download_size}) to {folder}", file=sys.stderr, flush=True)
    pooch.get_logger().setLevel("WARNING")  # the progress bar says it all
    return [_fetch(file, folder, name) for file in dataset.published]
