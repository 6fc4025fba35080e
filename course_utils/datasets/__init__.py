"""Labelled datasets, and the way to turn one into a log of bandit feedback."""

from ._catalogue import DatasetNotFoundError
from ._download import fetch
from ._loading import dataset_files, load_dataset
from ._reading import Dataset
from .conversion import expected_loss, greedy_loss, make_log, train_logger

__all__ = [
    "Dataset",
    "DatasetNotFoundError",
    "dataset_files",
    "expected_loss",
    "fetch",
    "greedy_loss",
    "load_dataset",
    "make_log",
    "train_logger",
]
