"""Which files make up each dataset, where they are published, and where they are looked for."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

_MULAN = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/"
    "43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
)
_OBD = (
    "https://raw.githubusercontent.com/st-tech/zr-obp/8cbd5fa4558b7ad2ba4781546d6604e4cc3e07c4/obd"
)
_FIGSHARE = "https://ndownloader.figshare.com/files"
_FASHION = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"


class DatasetNotFoundError(FileNotFoundError):
    """The dataset is not on this computer. The message gives the command that fetches it."""


@dataclass(frozen=True)
class Published:
    """One file at its public source. `name` is its path inside a data folder."""

    name: str
    url: str
    sha256: str
    size: int | None = None


@dataclass(frozen=True)
class Entry:
    """A dataset: the files that `blbf data` fetches, and other copies that can stand in."""

    summary: str
    published: tuple[Published, ...] = ()
    other_copies: tuple[tuple[str, ...], ...] = ()

    @property
    def copies(self) -> list[tuple[str, ...]]:
        """Every set of files that is enough by itself, the published one first."""
        return [tuple(file.name for file in self.published), *self.other_copies]

    @property
    def download_size(self) -> str:
        """The published files' total size, in words."""
        sizes = [file.size or 0 for file in self.published]
        return f"{sum(sizes) / 1e6:.0f} MB" if all(sizes) else "size unknown"


BUNDLED = {
    "digits": "8 x 8 pictures of handwritten digits, 10 classes",
    "digits-multilabel": "the same digits, with 4 derived labels",
}

CATALOGUE = {
    "scene": Entry(
        "colour features of photographs, 6 labels",
        (
            Published(
                "scene/scene-train.arff",
                f"{_MULAN}/scene/scene-train.arff",
                "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
                3_127_968,
            ),
            Published(
                "scene/scene-test.arff",
                f"{_MULAN}/scene/scene-test.arff",
                "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
                3_090_742,
            ),
        ),
        (("scene.npz",),),
    ),
    "yeast": Entry(
        "gene profiles, 14 labels",
        (
            Published(
                "yeast/yeast-train.arff",
                f"{_MULAN}/yeast/yeast-train.arff",
                "e759dc991ff54694a4ff9c4314f3be0d6fd2b1994a4b563f57e416394c6aebbd",
                1_501_117,
            ),
            Published(
                "yeast/yeast-test.arff",
                f"{_MULAN}/yeast/yeast-test.arff",
                "4aaac102bff9669a765bf0b378602e5cc8c3b181048282e2f003117b496d552a",
                918_515,
            ),
        ),
        (("yeast.npz",),),
    ),
    "tmc": Entry(
        "aviation safety reports, 22 labels",
        (
            Published(
                "tmc/tmc2007-500-train.arff",
                f"{_MULAN}/tmc2007/tmc2007-500-train.arff",
                "edfe7b7615c6f80e54c92a214437610d1ae36560c5cc6c4253b51c434d258273",
                3_152_791,
            ),
            Published(
                "tmc/tmc2007-500-test.arff",
                f"{_MULAN}/tmc2007/tmc2007-500-test.arff",
                "b24f9c3f1eba77c9da0bbaff093ba41d331b7351be0167a8e1e3852c62e25e38",
                1_054_414,
            ),
        ),
        (("tmc2007_500.npz",),),
    ),
    "reuters": Entry(
        "news stories as TF-IDF vectors, 4 topics (lesson 07)",
        (
            Published(
                "reuters/lyrl2004_vectors_train.dat.gz",
                f"{_FIGSHARE}/5976057",
                "5468f656d0ba7a83afc7ad44841cf9a53048a5c083eedc005dcdb5cc768924ae",
            ),
            Published(
                "reuters/rcv1v2.topics.qrels.gz",
                f"{_FIGSHARE}/5976048",
                "2a98e5e5d8b770bded93afc8930d88299474317fe14181aee1466cc754d0d1c1",
            ),
        ),
        (("rcv1_top4.npz",), ("rcv1_topics_train.svm.bz2",)),
    ),
    "cifar10": Entry(
        "32 x 32 colour pictures, 10 classes (lesson 09)",
        (
            Published(
                "cifar-10-binary.tar.gz",
                "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
                "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
                170_052_171,
            ),
        ),
        (("cifar10_jpeg.tar.gz",), ("cifar10.tar.gz",), ("cifar10.zip",), ("cifar10",)),
    ),
    "fashion-mnist": Entry(
        "28 x 28 grey pictures of clothes, 10 classes",
        tuple(
            Published(f"fashion-mnist/{name}", f"{_FASHION}/{name}", sha256, size)
            for name, sha256, size in [
                (
                    "train-images-idx3-ubyte.gz",
                    "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
                    26_421_880,
                ),
                (
                    "train-labels-idx1-ubyte.gz",
                    "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
                    29_515,
                ),
                (
                    "t10k-images-idx3-ubyte.gz",
                    "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
                    4_422_102,
                ),
                (
                    "t10k-labels-idx1-ubyte.gz",
                    "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
                    5_148,
                ),
            ]
        ),
    ),
    "obd": Entry(
        "two real logs from a fashion shop (lesson 10)",
        (
            Published(
                "obd/bts_men.csv",
                f"{_OBD}/bts/men/men.csv",
                "db6d1f7ed2d591ba521533e45286d4c1fba7fe57a8ad2e80342210335f43c527",
                3_240_432,
            ),
            Published(
                "obd/random_men.csv",
                f"{_OBD}/random/men/men.csv",
                "ede6d08c6877f99cd3770f7d09e26c738e6aa6de4445ccccfb1356ba5d06b1eb",
                3_336_811,
            ),
        ),
        (("obd/bts_men.csv.gz", "obd/random_men.csv.gz"),),
    ),
}


def cache_folder() -> Path:
    """Where downloads and decoded pictures are kept: `BLBF_CACHE`, or the user's cache."""
    return Path(os.environ.get("BLBF_CACHE") or pooch.os_cache("blbf-course")).expanduser()


def data_folders() -> list[Path]:
    """The folders searched for datasets, in order."""
    named = os.environ.get("BLBF_DATA")
    return [Path(named).expanduser(), cache_folder()] if named else [cache_folder()]


def entry(name: str) -> Entry:
    """The catalogue's entry for a dataset that is kept in files."""
    if name in BUNDLED:
        raise ValueError(f"{name} comes with scikit-learn and has no files of its own.")
    if name not in CATALOGUE:
        known = ", ".join([*BUNDLED, *CATALOGUE])
        raise ValueError(f"There is no dataset called {name!r}. Choose from: {known}.")
    return CATALOGUE[name]


def find(name: str) -> list[Path]:
    """The files of the first complete copy of a dataset."""
    copies = entry(name).copies
    candidates = [[folder / file for file in copy] for folder in data_folders() for copy in copies]
    for paths in candidates:
        if all(path.exists() for path in paths):
            return paths

    # No folder is named here: a lesson prints this message, and it must read the same everywhere.
    problem = f"looked for {' or '.join(' + '.join(copy) for copy in copies[:2])}"
    for paths in candidates:
        if any(path.exists() for path in paths):
            problem = f"{', '.join(path.name for path in paths if not path.exists())} is missing"
            break
    if os.environ.get("BLBF_DATA") and not data_folders()[0].is_dir():
        problem += "; BLBF_DATA names a folder that does not exist"
    raise DatasetNotFoundError(
        f"The {name} data is not on this computer ({problem}). "
        f"Download it with `blbf data {name}`, or set BLBF_DATA to the folder that holds it."
    )
