"""One step from a dataset's name to a checked copy on this computer."""

from course_utils.datasets._catalogue import BUNDLED, DatasetNotFoundError, cache_folder, find
from course_utils.datasets._download import download
from course_utils.datasets._loading import dataset_files, load_dataset


def fetch(name: str) -> None:
    """Download a dataset into your cache, saying its size first, unless it is here already.

    Then read it as a lesson would, and say what was read. `blbf data NAME` does the same.
    """
    try:
        report = _check(name)
    except (DatasetNotFoundError, ValueError) as error:
        # A damaged download is ours to replace; a file in the user's own folder is not.
        if isinstance(error, ValueError) and not find(name)[0].is_relative_to(cache_folder()):
            raise
        report = None
    if report is None:  # outside the handler, so that a failure shows one traceback and not two
        download(name, cache_folder())
        report = _check(name)
    print(report)


def _check(name: str) -> str:
    source = "the Open Bandit Dataset's sample" if name == "obd" else load_dataset(name).source
    where = "" if name in BUNDLED else f"\n  in {dataset_files(name)[0].parent}"
    return f"{name} is ready: {source}{where}"
