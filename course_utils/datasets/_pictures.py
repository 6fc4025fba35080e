"""CIFAR-10 and Fashion-MNIST. Archives are read in memory and never unpacked."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import joblib
import numpy as np
from PIL import Image

from ._catalogue import cache_folder
from ._reading import Dataset, reading, require_shape, shuffled

CIFAR_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
FASHION_CLASSES = (
    *("T-shirt", "trousers", "pullover", "dress", "coat"),
    *("sandal", "shirt", "sneaker", "bag", "ankle boot"),
)
CIFAR_SHAPE = (3, 32, 32)
CIFAR_ROWS = (50_000, 10_000)
FASHION_ROWS = (60_000, 10_000)
_JPEG = (".jpg", ".jpeg")


def _members(path: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The name and content of every plain file in a folder, a zip file or a tar archive."""
    if path.is_dir():
        for file in filter(Path.is_file, path.rglob("*")):
            yield PurePosixPath(file.relative_to(path).as_posix()), file.read_bytes()
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for name in zipped.namelist():
                yield PurePosixPath(name), zipped.read(name)
    else:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if member.isfile() and (content := archive.extractfile(member)):
                    yield PurePosixPath(member.name), content.read()
            stream.read()  # gzip tests its checksum only at the very end


def _from_batches(batches: list[bytes], n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The official format: each record is one byte of class, then 3,072 of picture."""
    records = np.frombuffer(b"".join(batches), np.uint8).reshape(-1, 1 + np.prod(CIFAR_SHAPE))
    batches.clear()
    require_shape("labels", records[:, 0].shape, (n_rows,))
    order = shuffled(n_rows)
    return records[order, 1:].reshape(-1, *CIFAR_SHAPE), records[order, 0].astype(np.int64)


def _from_picture_files(files: list[tuple[PurePosixPath, bytes]]) -> tuple[np.ndarray, np.ndarray]:
    """One file a picture, in a folder named after its class."""
    files.sort(key=lambda file: file[0].parts[-2:])  # an archive's own order is arbitrary
    X, y = np.empty((len(files), *CIFAR_SHAPE), np.uint8), np.empty(len(files), np.int64)
    for row, index in enumerate(shuffled(len(files))):
        name, content = files[index]
        if name.parent.name not in CIFAR_CLASSES:
            raise ValueError(f"{name} is not in a folder named after a CIFAR-10 class")
        try:
            picture = Image.open(io.BytesIO(content), formats=("JPEG", "PNG")).convert("RGB")
        except OSError:
            raise ValueError(f"{name} is not a complete picture") from None
        if picture.size != CIFAR_SHAPE[1:]:
            raise ValueError(f"{name} is {picture.width} x {picture.height} pixels, not 32 x 32")
        X[row], y[row] = np.asarray(picture).transpose(2, 0, 1), CIFAR_CLASSES.index(name.parts[-2])
    return X, y


def _require_every_class(y: np.ndarray, split: str) -> None:
    if np.unique(y).tolist() != list(range(10)):
        raise ValueError(f"its {split} set does not hold exactly the ten classes")


def _decode_cifar10(path: Path) -> Dataset:
    batches: dict[str, dict[str, bytes]] = {"train": {}, "test": {}}
    files: dict[str, list[tuple[PurePosixPath, bytes]]] = {"train": [], "test": []}
    for name, content in _members(path):
        if name.name.startswith("."):  # the litter that macOS leaves in archives
            continue
        if name.suffix == ".bin":
            batches["test" if name.stem == "test_batch" else "train"][name.name] = content
        elif name.suffix.lower() in (*_JPEG, ".png") and name.parent.parent.name in files:
            files[name.parent.parent.name].append((name, content))

    if batches["train"]:
        source = "CIFAR-10, official binary version"
        (X_train, y_train), (X_test, y_test) = (
            _from_batches([batch.pop(name) for name in sorted(batch)], n_rows)
            for batch, n_rows in zip(batches.values(), CIFAR_ROWS, strict=True)
        )
    elif files["train"]:
        lossy = any(name.suffix.lower() in _JPEG for name, _ in files["train"])
        source = "CIFAR-10, JPEG-compressed copy" if lossy else "CIFAR-10, PNG copy"
        (X_train, y_train), (X_test, y_test) = map(_from_picture_files, files.values())
        if (len(y_train), len(y_test)) != CIFAR_ROWS:
            source += f" with {len(y_train):,} training and {len(y_test):,} test pictures"
    else:
        raise ValueError("it holds neither data_batch_N.bin files nor train/CLASS/ pictures")
    _require_every_class(y_train, "training")
    _require_every_class(y_test, "test")
    return Dataset(X_train, y_train, X_test, y_test, CIFAR_CLASSES, source)


def _read_cifar10(path: Path, version: str) -> Dataset:
    """`version` only tells the cache whether the files or this code have changed."""
    with reading(path, "cifar10"):
        return _decode_cifar10(path)


def read_cifar10(path: Path) -> Dataset:
    """The official binary archive, or a folder or archive of `train|test/CLASS/` pictures."""
    files = [(file.stat().st_size, file.stat().st_mtime_ns) for file in [path, *path.rglob("*")]]
    code = [Path(__file__).with_name(name).read_bytes() for name in ("_pictures.py", "_reading.py")]
    version = joblib.hash(repr([sorted(files), code]))
    try:
        # Decoding takes many seconds, and mapping none. The map is copy-on-write, so only the
        # rows that are used take memory, and edits stay private.
        memory = joblib.Memory(cache_folder() / "pictures", mmap_mode="c", verbose=0)
        data = memory.cache(_read_cifar10)(path.resolve(), version)
        memory.reduce_size(items_limit=2)  # a stale copy is large
    except (OSError, KeyError, UnicodeError):  # a cache that fails costs time, not the result
        return _read_cifar10(path, version)
    return Dataset._make(np.asarray(part) if isinstance(part, np.memmap) else part for part in data)


def _read_idx(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A gzipped IDX file: the bytes 0, 0, 8, the number of axes, their lengths, the values."""
    with reading(path, "fashion-mnist"):
        content = gzip.decompress(path.read_bytes())
        if content[:3] != b"\0\0\x08":
            raise ValueError("it is not an IDX file of bytes")
        lengths = np.frombuffer(content, ">u4", count=content[3], offset=4)
        require_shape("values", tuple(lengths.tolist()), shape)
        values = np.frombuffer(content, np.uint8, offset=4 + lengths.nbytes).reshape(shape)
        if values.ndim == 1:
            _require_every_class(values, "label")
        return values[shuffled(len(values))]


def read_fashion_mnist(paths: list[Path]) -> Dataset:
    """The four IDX files: training pictures and labels, then test pictures and labels."""
    (X_train, y_train), (X_test, y_test) = (
        (_read_idx(pictures, (n, 28, 28))[:, None], _read_idx(labels, (n,)).astype(np.int64))
        for pictures, labels, n in zip(paths[::2], paths[1::2], FASHION_ROWS, strict=True)
    )
    return Dataset(X_train, y_train, X_test, y_test, FASHION_CLASSES, "Fashion-MNIST")
