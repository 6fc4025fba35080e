"""The Python that runs in a reader's browser: Pyodide, NumPy and the exercises' checks."""

import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import course_tools
from course_utils._files import replacing
from course_utils.datasets._catalogue import cache_folder

PYODIDE, NUMPY = "314.0.8", "2.6.0"
FOLDER = f"pyodide-{PYODIDE}"  # in the site. With the version, a browser never mixes two releases
_PLATFORM = "pyemscripten_2026_0_wasm32"
# Each archive's SHA-256, and the command that fetches it. Neither waits long for a network.
_PINS = {
    f"pyodide-{PYODIDE}.tgz": (
        "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
        f"npm pack pyodide@{PYODIDE} --ignore-scripts --fetch-retries=0 --fetch-timeout=20000",
    ),
    f"numpy-{NUMPY}-cp314-cp314-{_PLATFORM}.whl": (
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
        f"pip download numpy=={NUMPY} --no-deps --only-binary=:all: --platform={_PLATFORM} "
        "--python-version=3.14 --retries=0 --timeout=20 --disable-pip-version-check --no-input",
    ),
}
_SCRIPTS = "pyodide.mjs", "pyodide.asm.mjs"
_DATA = "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"
# With these, an answer that calls the course's own estimator is told so, as it is in a notebook.
_IMPORTS = "course_tools.exercises._page, course_utils.bounds, course_utils.estimators"
_NOTICE = f"""This folder holds other people's software, unchanged, for running the exercises.

Pyodide {PYODIDE} is under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/
Its source, with the notices of the libraries that are compiled into it, is at
https://github.com/pyodide/pyodide
It includes Python, under the PSF License: https://docs.python.org/3/license.html
It is built with Emscripten, under the MIT License: https://github.com/emscripten-core/emscripten
NumPy {NUMPY} is under the BSD 3-Clause License.
"""


class UnavailableError(OSError):
    """The runtime is not in the cache, and cannot be fetched now."""


def fetch() -> list[Path]:
    """Pyodide's archive and NumPy's, in the cache. No file with another hash is ever used."""
    paths = [cache_folder() / "runtime" / name for name in _PINS]
    for path, (digest, command) in zip(paths, _PINS.values(), strict=True):
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
            continue
        content = _download(path.name, *command.split())
        if hashlib.sha256(content).hexdigest() != digest:
            raise ValueError(
                f"The {path.name} that was fetched does not have its pinned SHA-256, so it was "
                f"refused. Check which registry {command.split()[0]} is set to use, and try again."
            )
        with replacing(path) as file:
            file.write(content)
    return paths


def _download(name: str, client: str, *arguments: str) -> bytes:
    program = [sys.executable, "-m", "pip"] if client == "pip" else [shutil.which(client) or ""]
    if not program[0]:
        raise UnavailableError(f"{client} is not installed. It comes with Node.js.")
    print(f"Fetching {name}...", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*program, *arguments], cwd=folder, capture_output=True)
        if done.returncode or not Path(folder, name).is_file():
            said = done.stderr.decode(errors="replace").strip().splitlines()[:3]
            problem = f"{client} could not fetch {name}. Check the network. It said:"
            raise UnavailableError("\n  ".join([problem, *said]))
        return Path(folder, name).read_bytes()


@cache
def modules() -> dict[str, str]:
    """The files of the course's modules that the checks import, as a fresh Python finds them."""
    found = "{n: m.__file__ for n, m in sys.modules.items() if n.startswith('course_')}"
    command = [sys.executable, "-c", f"import json, sys, {_IMPORTS}; print(json.dumps({found}))"]
    root = Path(course_tools.__file__).parents[1]
    return dict(json.loads(subprocess.check_output(command, cwd=root)))


def install(archives: list[Path], folder: Path) -> int:
    """Fill a new folder of the site. Gives the bytes that a browser's progress bar counts."""
    pyodide, numpy = archives
    folder.mkdir(parents=True)
    with tarfile.open(pyodide) as archive:
        for name in *_SCRIPTS, *_DATA:
            file = archive.extractfile(f"package/{name}")
            assert file, f"{name} is not a file"
            (folder / name).write_bytes(file.read())
    shutil.copyfile(numpy, folder / "numpy.zip")
    with zipfile.ZipFile(folder / "checks.zip", "w", zipfile.ZIP_DEFLATED) as checks:
        for module, path in modules().items():
            ending = "/__init__.py" if path.endswith("__init__.py") else ".py"
            checks.writestr(module.replace(".", "/") + ending, Path(path).read_bytes())
    (folder / "LICENSES.txt").write_bytes(_licences(numpy))
    return sum((folder / name).stat().st_size for name in (*_DATA, "numpy.zip", "checks.zip"))


def _licences(numpy: Path) -> bytes:
    """Pyodide's archive has no licence files, so Python's is taken from the one that builds."""
    places = (Path(home, "LICENSE.txt") for home in (sysconfig.get_path("stdlib"), sys.base_prefix))
    texts = {"Python": next((place.read_bytes() for place in places if place.is_file()), b"")}
    with zipfile.ZipFile(numpy) as wheel:
        texts |= {name: wheel.read(name) for name in wheel.namelist() if "/licenses/" in name}
    parts = (f"\n\n===== {name} =====\n\n".encode() + text for name, text in texts.items() if text)
    return _NOTICE.encode() + b"".join(parts)
