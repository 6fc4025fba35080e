"""Run the Colab copies in real kernels with Colab's packages. In a new Python 3.13 environment:

    pip install --no-deps -r tests/setup/colab_versions.txt
    python tests/setup/try_colab.py [PART OF A NOTEBOOK'S NAME ...]

This clone stands in for GitHub, so what gets installed is its last commit.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[2]
ADDRESS = "https://github.com/owner/course"
AS_IN_COLAB = "--IPKernelApp.exec_lines=__import__('sys').modules['google.colab'] = lambda: None"


def pip(*words):
    command = [sys.executable, "-m", "pip", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed():
    return set(pip("list", "--format=freeze").lower().replace("_", "-").split())


def run_twice(path):
    """From the top in a first kernel, and again after a restart. Return what was printed."""
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory() as content:
        manager.start_kernel(cwd=content, extra_arguments=[AS_IN_COLAB])
        try:
            run(path, manager)
            manager.restart_kernel()
            return run(path, manager)
        finally:
            manager.shutdown_kernel(now=True)


def run(path, manager):
    client = NotebookClient(nbformat.read(path, as_version=4), km=manager, timeout=900)
    cells = client.execute().cells
    client.kc.stop_channels()
    outputs = [output for cell in cells[1:] for output in cell.get("outputs", [])]
    warnings = [out.text for out in outputs if out.get("name") == "stderr" and "Warn" in out.text]
    assert not warnings, warnings
    return "".join(output.get("text", "") for output in outputs)


def main(wanted):
    lines = Path(__file__).with_name("colab_versions.txt").read_text("utf-8").splitlines()
    before = {line for line in installed() if not line.startswith("blbf-course==")}
    if missing := {line for line in lines if "==" in line} - before:
        sys.exit(f"This environment lacks Colab's {min(missing)}.\n\n{__doc__}")
    sys.path.insert(0, str(ROOT))
    from course_tools.site.colab import write_copies

    os.environ.pop("PYTHONPATH", None)  # the kernels must find the installed course
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or each kernel prints four lines
    os.environ["GIT_CONFIG_COUNT"] = "1"
    os.environ["GIT_CONFIG_KEY_0"] = f"url.{ROOT.as_uri()}.insteadOf"
    os.environ["GIT_CONFIG_VALUE_0"] = ADDRESS
    with tempfile.TemporaryDirectory() as folder:
        write_copies(ROOT, Path(folder), "owner/course")
        paths = sorted(Path(folder).rglob("*.ipynb"))
        paths = [path for path in paths if any(part in path.stem for part in wanted or [""])]
        assert paths, f"No notebook's name has any of {wanted}."
        for path in paths:
            pip("uninstall", "-qqy", "blbf-course")
            printed = run_twice(path)
            assert "homework" not in path.parts or "q1: not attempted" in printed, printed
            changed = {line.partition("==")[0] for line in before ^ installed()}
            assert changed == {"blbf-course"}, changed
            print("ok", path.stem, flush=True)

    pip("uninstall", "-qqy", "blbf-course")
    plan = pip("install", "--dry-run", f"git+{ADDRESS}").rpartition("Would install")[2]
    added = {word.rpartition("-")[0].lower().replace("_", "-") for word in plan.split()}
    replaced = added & {line.partition("==")[0] for line in before}
    assert "blbf-course" in added and not replaced, plan
    print("ok A plain install would only add", *sorted(added))


if __name__ == "__main__":
    main(sys.argv[1:])
