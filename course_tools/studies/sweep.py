"""Run a function on many cells in parallel, keeping each result so that a sweep can resume."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy
import scipy
import sklearn
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import course_utils

Cell = dict[str, Any]


def sweep(
    function: Callable[..., Cell],
    cells: Sequence[Cell],
    folder: Path,
    *,
    jobs: int = -1,
    dask: str | None = None,
) -> list[Cell]:
    """`cell | function(**cell)` for each cell, in order. Cells found in `folder` are not rerun.

    `dask` is a scheduler's address, or "local" for a cluster on this computer.
    """

    # The cache wraps this and not `function`, since a cluster's workers cannot reach the folder.
    @joblib.Memory(folder / code_digest(), verbose=0).cache(ignore=["result"])
    def kept(cell: Cell, result: Cell | None = None) -> Cell | None:
        return result

    def run(index: int, cell: Cell) -> tuple[int, Cell]:
        with threadpool_limits(1):  # the same arithmetic, and so the same numbers, on any backend
            return index, cell | function(**cell)

    done = [kept(cell) for cell in cells]  # None where it is absent or damaged
    if todo := [joblib.delayed(run)(i, cell) for i, cell in enumerate(cells) if not done[i]]:
        with _on_dask(dask, jobs) if dask else nullcontext():
            ran = joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")(todo)
            bar: Cell = {"total": len(cells), "initial": len(cells) - len(todo), "smoothing": 0}
            for index, result in tqdm(ran, unit="cell", **bar):
                kept.call(cells[index], result)
                done[index] = result
    return done


def code_digest() -> str:
    """Changes with any code that may decide a result: all but what only reads logs or draws."""
    package = Path(course_utils.__file__).parent
    spared = {package / name for name in ("explorers", "formats", "plots")}
    sources = [path for path in package.rglob("*.py") if path.parent not in spared]
    sources += Path(__file__).parent.glob("*.py")
    libraries = [library.__version__ for library in (numpy, scipy, sklearn)]
    return joblib.hash([libraries, *(p.read_text(encoding="utf-8") for p in sorted(sources))])[:16]


@contextmanager
def _on_dask(address: str, jobs: int) -> Iterator[None]:
    if not find_spec("distributed"):
        raise ImportError('--dask needs Dask. In the course folder, run: pip install -e ".[dask]"')
    from distributed import Client

    cluster: dict[str, Any] = {"address": address, "timeout": 10}
    if address == "local":
        cluster = {"threads_per_worker": 1, "dashboard_address": None, "timeout": 60}
        cluster["n_workers"] = jobs if jobs > 0 else None
    with Client(**cluster), joblib.parallel_config(backend="dask"):
        yield
