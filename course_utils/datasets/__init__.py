"""Labelled datasets, and the way to turn one into a log of bandit feedback."""

from course_utils.datasets._catalogue import DatasetNotFoundError
from course_utils.datasets._fetching import fetch
from course_utils.datasets._files import Dataset
from course_utils.datasets._loading import dataset_files, load_dataset
from course_utils.datasets.conversion import expected_loss, greedy_loss, make_log, train_logger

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
