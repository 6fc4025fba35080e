"""Scene, Yeast and TMC: Mulan's multi-label benchmarks, from ARFF files or one `.npz` file."""

from pathlib import Path

import numpy as np

from ._reading import Dataset, open_npz, reading, require_shape

# The title, the rows for training and for testing, and the numbers of features and of labels.
BENCHMARKS = {
    "scene": ("Scene", (1211, 1196), 294, 6),
    "yeast": ("Yeast", (1500, 917), 103, 14),
    "tmc": ("TMC2007-500", (21519, 7077), 500, 22),
}


def _read_arff(path: Path) -> tuple[np.ndarray, list[str]]:
    """The table in a numeric ARFF file, and its column names. SciPy cannot read sparse rows."""
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    lines = [line for line in lines if line and not line.startswith("%")]
    names = [line.split()[1].strip("'\"") for line in lines if line.lower().startswith("@attr")]
    rows = [line for line in lines if not line.startswith("@")]
    if not names or not rows:
        raise ValueError("it is not an ARFF file with data")
    if not rows[0].startswith("{"):
        return np.loadtxt(rows, delimiter=",", dtype=np.float32, ndmin=2), names

    table = np.zeros((len(rows), len(names)), np.float32)
    for i, row in enumerate(rows):  # {column value, column value, ...}; the rest are 0
        if not row.endswith("}"):
            raise ValueError(f"data row {i + 1} is cut short")
        words = row[1:-1].replace(",", " ").split()
        table[i, [int(column) for column in words[::2]]] = [float(value) for value in words[1::2]]
    return table, names


def read_benchmark(name: str, paths: list[Path]) -> Dataset:
    """The standard split. Both copies give the same arrays."""
    title, rows, d, n_labels = BENCHMARKS[name]
    parts = []
    for split, path, n in zip(("train", "test"), (paths[0], paths[-1]), rows, strict=True):
        with reading(path, name):
            if path.suffix == ".npz":
                X, y, labels = open_npz(path, f"X_{split} Y_{split} labels")
            else:
                table, names = _read_arff(path)
                X, y, labels = table[:, :d], table[:, d:], np.array(names[d:])
            require_shape("features", X.shape, (n, d))
            require_shape("labels", y.shape, (n, n_labels))
            if not (np.isfinite(X).all() and np.isin(y, (0, 1)).all()):
                raise ValueError("its features must be finite and its labels 0 or 1")
            parts += [X.astype(np.float32), y.astype(np.uint8)]
    return Dataset._make([*parts, tuple(labels.tolist()), f"{title}, Mulan's standard split"])
