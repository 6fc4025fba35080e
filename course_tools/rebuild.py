"""`blbf rebuild`: run notebooks afresh and save them in the form that is committed.

That form keeps every output and each explorer's still picture. It drops what is dead without
its kernel (widget views and state) and what differs from run to run (timings, random cell ids).
"""

import argparse
import base64
import hashlib
import re
import sys
import time
from collections import Counter
from pathlib import Path

import nbformat
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from course_tools.outline import read_outline
from course_utils._files import replacing

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_KEPT_CELL_METADATA = ("tags", "slideshow", "jupyter")
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "notebooks",
        nargs="*",
        metavar="NN",
        help="a lesson's number or a notebook's path (default: all that course.toml lists)",
    )
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="also save each figure as a PNG file in DIR"
    )


def run(args: argparse.Namespace) -> None:
    for path in _find(args.notebooks):
        started = time.perf_counter()
        before = path.read_bytes()
        notebook = execute(path)
        if path.read_bytes() != before:
            raise ValueError(f"{path} was edited while it ran, so it was left alone. Try again.")
        with replacing(path) as file:  # an interruption cannot leave half a lesson
            file.write(f"{nbformat.writes(notebook)}\n".encode())
        if args.figures:
            _save_figures(notebook, args.figures, path.stem)
        seconds, size = time.perf_counter() - started, path.stat().st_size
        print(f"{path}: {seconds:.0f} s, {size / 1000:.0f} kB", file=sys.stderr)


def read(path: Path) -> NotebookNode:
    """Read a notebook, or say plainly that the file is not one."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook: {error}") from error


def execute(path: Path, prelude: str = "") -> NotebookNode:
    """Run a notebook in its folder with this Python, and return it cleaned. Nothing is saved.

    `prelude` is code to run before the first cell.
    """
    notebook = read(path)
    if prelude:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(prelude))
    # With no folders to search, the only kernel is this environment's own.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if zmq.has("curve") and manager.has_trait("transport_encryption"):
        manager.transport_encryption = "auto"  # without it, recent kernels warn at every start
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=1800,
        startup_timeout=300,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    )
    try:
        client.execute(cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        plain = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        raise ValueError(f"{path} failed and was left as it was.\n{plain}") from error
    if prelude:
        del notebook.cells[0]
    _clean(notebook)
    return notebook


def _find(names: list[str]) -> list[Path]:
    root = Path("..") if Path.cwd().name == "notebooks" else Path()
    if not names:
        return [root / name for name in read_outline(root).notebooks]
    paths = []
    for name in names:
        found = sorted(root.glob(f"notebooks/{name.zfill(2)}_*.ipynb")) if name.isdigit() else []
        if not found and not Path(name).is_file():
            raise ValueError(
                f"{name!r} is neither a lesson's number nor a notebook's path. "
                "Run this in the course folder, for example: blbf rebuild 03"
            )
        paths += found or [Path(name)]
    return paths


def _clean(notebook: NotebookNode) -> None:
    notebook.metadata = nbformat.from_dict(_METADATA)
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first to have cell ids
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        kept = {key: cell.metadata[key] for key in _KEPT_CELL_METADATA if cell.metadata.get(key)}
        cell.metadata = nbformat.from_dict(kept)
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET_VIEW, None)


def _save_figures(notebook: NotebookNode, folder: Path, stem: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    for number, data in enumerate((data for data in outputs if "image/png" in data), start=1):
        (folder / f"{stem}_{number:02}.png").write_bytes(base64.b64decode(data["image/png"]))
