"""Reuters (RCV1) stories as TF-IDF vectors, labelled with the four top topics."""

import gzip
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

from ._reading import Dataset, open_npz, reading, require_shape, shuffled

TOPICS = ("CCAT", "ECAT", "GCAT", "MCAT")
LIBSVM_TOPICS = (33, 59, 70, 102)
N_WORDS = 47_236
N_SAMPLE = 27_613  # distinct stories in Mulan's five subsets
N_LYRL = 23_149  # training stories of Lewis, Yang, Rose and Li (2004), and of the POEM paper


def _read_sample(path: Path) -> tuple[csr_matrix, np.ndarray]:
    with reading(path, "reuters"):
        *parts, shape, Y, labels = open_npz(path, "data indices indptr shape Y labels")
        X = csr_matrix(tuple(parts), shape=tuple(shape))
        X.check_format()
        require_shape("stories", X.shape, (N_SAMPLE, N_WORDS))
        require_shape("labels", Y.shape, (N_SAMPLE, len(TOPICS)))
        return X, Y[:, [labels.tolist().index(topic) for topic in TOPICS]]


def _read_vectors(path: Path) -> tuple[csr_matrix, list[tuple[float, ...]]]:
    """The stories in a file of `numbers word:weight ...` lines, and each line's first numbers."""
    with reading(path, "reuters"):
        X, numbers = load_svmlight_file(
            path, n_features=N_WORDS, dtype=np.float32, multilabel=True, zero_based=False
        )
        require_shape("stories", X.shape, (N_LYRL, N_WORDS))
        return csr_matrix(X), numbers


def _read_lyrl(vectors: Path, topics: Path) -> tuple[csr_matrix, np.ndarray]:
    X, story_ids = _read_vectors(vectors)
    y = np.zeros((N_LYRL, len(TOPICS)), np.uint8)
    with reading(topics, "reuters"), gzip.open(topics, "rt", encoding="ascii") as lines:
        row_of = {int(story_id): row for row, (story_id,) in enumerate(story_ids)}
        for line in lines:  # "topic story 1", for all 804,414 stories
            if line.startswith(TOPICS):
                topic, story_id, _ = line.split()
                if int(story_id) in row_of:
                    y[row_of[int(story_id)], TOPICS.index(topic)] = 1
        if not y.any(axis=0).all():
            raise ValueError(f"it does not list the topics of the stories in {vectors.name}")
    return X, y


def read_reuters(paths: list[Path]) -> Dataset:
    """One fixed random split, which holds out the same share of whichever copy is there."""
    title = "LYRL2004 training stories"
    if paths[0].suffix == ".npz":
        X, y = _read_sample(paths[0])
        title = "stories from Mulan's subsets"
    elif len(paths) == 2:
        X, y = _read_lyrl(*paths)
    else:  # LIBSVM's copy of the same stories, whose lines start with their topics
        X, topics = _read_vectors(paths[0])
        y = np.array([[topic in story for topic in LIBSVM_TOPICS] for story in topics])
    n = X.shape[0]
    train, test = np.split(shuffled(n), [round(n * N_LYRL / N_SAMPLE)])
    source = f"Reuters RCV1, {n:,} {title}, split at random into {len(train):,} and {len(test):,}"
    y = y.astype(np.uint8)
    return Dataset(X[train], y[train], X[test], y[test], TOPICS, source)
