"""Run a function on many cells in parallel, keeping each result so that a sweep can resume."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import course_utils
from course_utils.results import load_result, save_result

Cell = dict[str, Any]


def sweep(
    function: Callable[..., dict[str, Any]],
    cells: Sequence[Cell],
    folder: Path,
    *,
    jobs: int = -1,
    dask: str | None = None,
) -> list[dict[str, Any]]:
    """`cell | function(**cell)` for each cell, in order. Cells found in `folder` are not rerun.

    `dask` is a scheduler's address, or "local" for a cluster on this computer.
    """
    paths = [folder / f"{_digest(cell)}.json" for cell in cells]
    done = {}
    for path in paths:
        with suppress(FileNotFoundError, ValueError):  # a damaged cell is simply run again
            done[path] = load_result(path)["cell"]
    todo = {path: cell for path, cell in zip(paths, cells, strict=True) if path not in done}
    if todo:
        folder.mkdir(parents=True, exist_ok=True)  # fail now, not after the first long cell
        total = len(done) + len(todo)
        bar = tqdm(total=total, initial=len(done), unit="cell", file=sys.stderr, smoothing=0)
        with _backend(dask, jobs), bar:
            parallel = Parallel(n_jobs=jobs, batch_size=1, return_as="generator_unordered")
            for path, result in parallel(delayed(_run)(function, *item) for item in todo.items()):
                provenance = {"data": result.get("dataset", ""), "seeds": result.get("seed")}
                save_result(path, {"cell": result}, command=function.__name__, **provenance)
                done[path] = result
                bar.update()
    return [done[path] for path in paths]


def code_digest() -> str:
    """Changes with any code that may decide a result: all but what only reads logs or draws."""
    package, studies = Path(course_utils.__file__).parent, Path(__file__).parent
    spared = {package / name for name in ("explorers", "formats", "plots")}
    sources = sorted(path for path in package.rglob("*.py") if path.parent not in spared)
    sources += sorted(studies.glob("*.py"))
    return _digest([path.read_text(encoding="utf-8") for path in sources])


def _run(function: Callable[..., dict[str, Any]], path: Path, cell: Cell) -> tuple[Path, Cell]:
    with threadpool_limits(1):  # the same arithmetic, and so the same numbers, on any backend
        return path, cell | function(**cell)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@contextmanager
def _backend(dask: str | None, jobs: int) -> Iterator[None]:
    with ExitStack() as stack:
        if dask is not None:
            try:
                from distributed import Client, LocalCluster
            except ImportError:
                raise ImportError(
                    '--dask needs Dask. In the course folder, run: pip install -e ".[dask]"'
                ) from None
            cluster: Any = dask
            if dask == "local":
                workers = jobs if jobs > 0 else None
                cluster = stack.enter_context(
                    LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None)
                )
            stack.enter_context(Client(cluster, timeout=60 if dask == "local" else 10))
            stack.enter_context(parallel_config(backend="dask"))
        yield
