"""From a dataset's name to its arrays, whichever copy of it this computer has."""

import gzip
import hashlib
from pathlib import Path

from ._catalogue import find, published
from ._digits import read_digits, read_multilabel_digits
from ._mulan import read_benchmark
from ._pictures import read_cifar10, read_fashion_mnist
from ._reading import Dataset, reading
from ._reuters import read_reuters


def load_dataset(name: str) -> Dataset:
    """Read a labelled dataset. Nothing is downloaded: `fetch(name)` does that.

    `digits` and `digits-multilabel` are always there. `scene`, `yeast`, `tmc`, `reuters`,
    `cifar10` and `fashion-mnist` are looked for in the folder named by the environment variable
    `BLBF_DATA`, then in the user's cache. Splits and row orders are fixed, and pictures come
    shuffled, so the first rows are a fair sample.

    Raises `DatasetNotFoundError` if the files are absent, and `ValueError` if one is damaged.
    """
    match name:
        case "digits":
            return read_digits()
        case "digits-multilabel":
            return read_multilabel_digits()
        case "reuters":
            return read_reuters(find(name))
        case "cifar10":
            return read_cifar10(*find(name))
        case "fashion-mnist":
            return read_fashion_mnist(find(name))
        case "obd":
            raise ValueError(
                "obd holds logs, not labelled data: pass one of dataset_files('obd') to read_log."
            )
    return read_benchmark(name, find(name))


def dataset_files(name: str) -> list[Path]:
    """The paths of a dataset's files, or `DatasetNotFoundError`.

    For `obd` these are two CSV files, perhaps gzipped: the Thompson sampling log, then the
    uniformly random one.
    """
    paths = find(name)
    if name == "obd":  # a log that was cut short still parses, so only its hash can tell
        for path, known_hash in zip(paths, published(name).registry.values(), strict=True):
            with reading(path, name):
                content = path.read_bytes()
                content = gzip.decompress(content) if path.suffix == ".gz" else content
                if hashlib.sha256(content).hexdigest() != known_hash:
                    raise ValueError("its content differs from the published file")
    return paths
