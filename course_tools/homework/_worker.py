"""The process in which Otter grades one notebook."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from nbclient.exceptions import DeadKernelError
from nbformat import write as write_notebook
from nbformat.v4 import new_code_cell, new_notebook
from otter.run import main as otter_run

from ._otter import verdicts
from .expect import _NOTES

# Otter imports jsonschema, which spends seconds on a grammar that notebooks do not use.
_KERNEL = (
    "import sys; sys.modules['rfc3987_syntax'] = None; "
    "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
)


def work(code: list[str], homework: str, bundle: Path, scratch: Path) -> None:
    """Grade `code` as a fresh notebook, and leave what Otter found in result.json."""
    _move_into(scratch)
    # Only the code is copied: a student's metadata could skip cells or name a missing kernel.
    cells = [new_code_cell(text, id=f"cell-{i}") for i, text in enumerate(code, 1) if text]
    kernel = {"name": "python3", "display_name": "Python 3"}
    metadata = {"kernelspec": kernel, "otter": {"assignment_name": homework}}
    write_notebook(new_notebook(cells=cells, metadata=metadata), "submission.ipynb")
    try:
        results = otter_run("submission.ipynb", autograder=str(bundle), output_dir="")
    except DeadKernelError:
        return
    if graded := verdicts(results):
        record = {"questions": graded[0], "errors": _errors(graded[1])}
        (scratch / "result.json").write_text(json.dumps(record), encoding="utf-8")


def _move_into(scratch: Path) -> None:
    """Keep files, output and Jupyter's settings in `scratch`, and use this Python on one core."""
    os.chdir(scratch)
    log = os.open("output.txt", os.O_WRONLY | os.O_CREAT)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    spec = scratch / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [sys.executable, "-c", _KERNEL, "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "Python 3"}), encoding="utf-8")
    tempfile.tempdir = str(scratch)
    for name in ("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "TMPDIR", "TEMP"):
        os.environ[name] = str(scratch)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    os.environ[_NOTES] = str(scratch / "notes.jsonl")


def _errors(notebook: Any) -> list[str]:
    errors = []
    for cell in notebook.cells:
        for output in cell.outputs if cell.id.startswith("cell-") else []:
            if output.output_type == "error":
                start = cell.source.strip().partition("\n")[0][:40]
                message = re.sub(r"\x1b\[[0-9;]*m|\s+", " ", output.evalue)[:150].strip()
                errors.append(f"Cell {cell.id[5:]} ({start}) raised {output.ename}: {message}.")
    return errors
