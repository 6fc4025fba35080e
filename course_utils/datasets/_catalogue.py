"""Which files make up each dataset, and where they are looked for."""

import fnmatch
import os
from pathlib import Path
from typing import NamedTuple

import pooch

REGISTRY = Path(__file__).with_name("registry.txt")


class DatasetNotFoundError(FileNotFoundError):
    """The dataset is not on this computer. The message gives the command that fetches it."""


class Entry(NamedTuple):
    summary: str
    size: str  # of the download
    published: str  # a pattern for its files' names in the registry
    other_copies: tuple[str, ...] = ()  # each can stand in for those; " + " joins a copy's files


BUNDLED = {
    "digits": "8 x 8 pictures of handwritten digits, 10 classes",
    "digits-multilabel": "the same digits, with 4 derived labels",
}
CATALOGUE = {
    "scene": Entry("colour features of photographs, 6 labels", "6 MB", "scene/*", ("scene.npz",)),
    "yeast": Entry("gene profiles, 14 labels", "2 MB", "yeast/*", ("yeast.npz",)),
    "tmc": Entry("aviation safety reports, 22 labels", "4 MB", "tmc/*", ("tmc2007_500.npz",)),
    "reuters": Entry(
        "news stories as TF-IDF vectors, 4 topics (lesson 07)",
        "size unknown",
        "reuters/*",
        ("rcv1_top4.npz", "rcv1_topics_train.svm.bz2"),
    ),
    "cifar10": Entry(
        "32 x 32 colour pictures, 10 classes (lesson 09)",
        "170 MB",
        "cifar-10-binary.tar.gz",
        ("cifar10_jpeg.tar.gz", "cifar10.tar.gz", "cifar10.zip", "cifar10"),
    ),
    "fashion-mnist": Entry("28 x 28 grey pictures of clothes, 10 classes", "31 MB", "fashion-*"),
    "obd": Entry(
        "two real logs from a fashion shop (after lesson 10)",
        "7 MB",
        "obd/*",
        ("obd/bts_men.csv.gz + obd/random_men.csv.gz",),
    ),
}


def cache_folder() -> Path:
    """Where downloads and decoded pictures are kept: `BLBF_CACHE`, or the user's cache."""
    return Path(os.environ.get("BLBF_CACHE") or pooch.os_cache("blbf-course")).expanduser()


def data_folders() -> list[Path]:
    """The folders searched for datasets, in order."""
    named = os.environ.get("BLBF_DATA")
    return [Path(named).expanduser(), cache_folder()] if named else [cache_folder()]


def published(name: str) -> pooch.Pooch:
    """The names, hashes and addresses of a dataset's files at its public source."""
    if name in BUNDLED:
        raise ValueError(f"{name} comes with scikit-learn and has no files of its own.")
    if name not in CATALOGUE:
        known = ", ".join([*BUNDLED, *CATALOGUE])
        raise ValueError(f"There is no dataset called {name!r}. Choose from: {known}.")
    source = pooch.create(cache_folder(), base_url="")
    source.load_registry(REGISTRY)
    files = fnmatch.filter(source.registry, CATALOGUE[name].published)
    source.registry = {file: source.registry[file] for file in files}
    return source


def find(name: str) -> list[Path]:
    """The files of the first complete copy of a dataset."""
    copies = [" + ".join(published(name).registry), *CATALOGUE[name].other_copies]
    # No folder is named here: a lesson prints this message, and it must read the same everywhere.
    problems = []
    for folder in data_folders():
        for copy in copies:
            paths = [folder / file for file in copy.split(" + ")]
            missing = [path.name for path in paths if not path.exists()]
            if not missing:
                return paths
            if len(missing) < len(paths):
                problems.append(f"{', '.join(missing)} is missing")
    problem = problems[0] if problems else f"looked for {' or '.join(copies[:2])}"
    if os.environ.get("BLBF_DATA") and not data_folders()[0].is_dir():
        problem += "; BLBF_DATA names a folder that does not exist"
    raise DatasetNotFoundError(
        f"The {name} data is not on this computer ({problem}). "
        f"Download it with `blbf data {name}`, or set BLBF_DATA to the folder that holds it."
    )
