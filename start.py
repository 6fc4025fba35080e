"""Set up the course in .venv on first use, then open it or test it.

python start.py                open the first lesson in JupyterLab (--no-browser, --port N)
python start.py update         get the course's latest changes into this clone, and keep your edits
python start.py test           lint, type-check, and run the quick tests and every lesson
python start.py test --full    the same, with the optional extras and the slow tests
python start.py install [X..]  only install; X names an optional extra, such as deep or site
python start.py COMMAND ...    run `blbf COMMAND ...`, such as doctor, slides or data reuters
"""

# This file needs only the standard library, and old Pythons must get as far as its first message.
from __future__ import annotations

import hashlib
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "blbf-installed.json"  # written only once an installation has finished
STAMP_VERSION = 1
UNFINISHED = VENV / "blbf-unfinished"  # there from the start of an installation until it succeeds
OLDEST, NEWEST = (3, 11), (3, 15)
PYTHONS = "Python {}.{} to {}.{}".format(*OLDEST, *NEWEST)
NO_PYTORCH = "PyTorch, in the deep extra, needs Apple Silicon and macOS 14 or later on a Mac."
OWN_COMMANDS = ["test", "install", "update"]
EXTRA_FOR_COMMAND = {"site": "site", "homework": "homework"}


class SetupError(Exception):
    """Something that the user can put right. The message says how."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)  # standard output may be a command's JSON


def check_python() -> None:
    found = sys.version_info[:2]
    if found < OLDEST:
        raise SetupError(
            f"The course needs {PYTHONS}, and this is {found[0]}.{found[1]}. Install a newer one "
            "from https://www.python.org/downloads/ and run this again with it."
        )
    if found > NEWEST and not STAMP.exists():
        say(f"The course is tested on {PYTHONS}. Trying {found[0]}.{found[1]} all the same.")


def runs(code: str) -> bool:
    """Whether the environment's Python exists and gets through `code`."""
    try:
        return subprocess.run([PYTHON, "-I", "-c", code], capture_output=True).returncode == 0
    except OSError:
        return False


def is_whole() -> bool:
    """A quick look for the main packages, in case some were removed after the installation."""
    names = "course_utils ipykernel ipywidgets jupyterlab jupyterlab_widgets matplotlib numpy "
    names += "pandas pytest scipy sklearn"
    return runs(
        f"from importlib.util import find_spec; assert all(map(find_spec, {names.split()}))"
    )


def read_stamp() -> dict[str, Any]:
    try:
        stamp = dict(json.loads(STAMP.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}
    if stamp.get("version", 0) > STAMP_VERSION:
        raise SetupError(f"{VENV} was made by a newer version of the course. Delete it and retry.")
    return stamp


def fingerprint() -> str:
    """Changes when there is something else to install, as there may be after `git pull`."""
    paths = [ROOT / name for name in ("requirements.txt", "constraints.txt", "pyproject.toml")]
    paths += sorted(
        ROOT.glob("course_tools/jupyter/**/*.*")
    )  # pip copies these, and links the rest
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def make_environment(moved: bool) -> None:
    """Make .venv if it is absent, half made, or tied to a Python or a folder that has gone."""
    suitable = f"sys.version_info >= {OLDEST}"
    if UNFINISHED.exists():  # the last attempt's Python may be why it failed, so use this one
        suitable = f"sys.version == {sys.version!r}"
    if moved or not runs(f"import sys; assert {suitable}"):
        stale = (VENV / "pyvenv.cfg").exists()  # never empty a folder that is something else
        say(f"{'Remaking' if stale else 'Making'} the environment in {VENV}")
        command = [sys.executable, "-m", "venv", "--without-pip", *(["--clear"] * stale), str(VENV)]
        if subprocess.run(command).returncode:
            raise SetupError(
                f"Could not make {VENV}. Move the course to a folder you can write to."
            )
    UNFINISHED.touch()

    # pip writes INSTALLER last. Without it a package is half there, yet pip would take it as whole.
    packages = "Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"
    for record in VENV.glob(f"{packages}/*.dist-info"):
        if not (record / "INSTALLER").exists():
            shutil.rmtree(record)
    if not runs("import importlib.metadata as m, pip; m.version('pip')"):
        command = [str(PYTHON), "-I", "-m", "ensurepip", "--default-pip"]
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            raise SetupError(
                "This Python cannot install pip into an environment. On Debian or Ubuntu, run "
                "`sudo apt install python3-venv`, then run this again."
            )


def install(extras: list[str]) -> None:
    """Bring .venv up to date. Does nothing, and needs no network, if it already is."""
    stamp = read_stamp()
    extras = sorted({*extras, *stamp.get("extras", [])} & {*all_extras()})
    wanted = {
        "version": STAMP_VERSION,
        "folder": str(ROOT),
        "fingerprint": fingerprint(),
        "extras": extras,
    }
    if stamp == wanted and is_whole():
        return
    make_environment(moved=stamp.get("folder", str(ROOT)) != str(ROOT))

    say("Installing the course's packages. The first time, this takes a few minutes.")
    command = [str(PYTHON), "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    command += ["-r", "requirements.txt"]
    if extras:
        command += ["-c", "constraints.txt", "-e", f".[{','.join(extras)}]"]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
        raise SetupError(
            "The installation failed; pip's message is above. Run the same command again if the "
            "network or the disk was at fault. If pip found no matching version, a package has no "
            f"wheel for this Python: run it with another ({PYTHONS}, 64-bit), which makes a new "
            "environment. docs/install.md has more."
        )
    STAMP.write_text(json.dumps(wanted), encoding="utf-8")
    UNFINISHED.unlink()


def has_pytorch_wheel() -> bool:
    macos, _, machine = platform.mac_ver()
    return not macos or (machine == "arm64" and int(macos.partition(".")[0]) >= 14)


def all_extras() -> list[str]:
    import tomllib  # new in Python 3.11

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return list(project["optional-dependencies"])


def checks(full: bool, empty_folder: str) -> list[tuple[str, list[str], dict[str, str]]]:
    """Each check's name, its arguments to Python, and its own environment variables."""
    from course_tools.outline import read_outline

    pytest = ["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    nbval = ["--nbval", "--nbval-current-env", "--nbval-cell-timeout", "600"]
    outline = read_outline(ROOT)
    lessons = outline.notebooks if full else outline.lessons
    lint_imports = "from importlinter.cli import lint_imports_command as main; main()"
    return [
        ("ruff check", ["-m", "ruff", "check"], {}),
        ("ruff format", ["-m", "ruff", "format", "--check"], {}),
        ("mypy", ["-m", "mypy"], {}),
        ("layers", ["-c", lint_imports, "--no-logo"], {}),
        ("pytest", [*pytest, "-rfEs", *([] if full else ["-m", "not slow"])], {}),
        # As on a fresh clone. The slow tests run the real-data sections with their data.
        ("nbval", [*pytest, *nbval, *lessons], {"BLBF_DATA": "", "BLBF_CACHE": empty_folder}),
    ]


def test(full: bool) -> int:
    """Run every check, even after one has failed, and sum them up."""
    environment = {
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),  # one core a worker
        **os.environ,
        "PATH": os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()]),
    }
    if environment.get("BLBF_DATA"):
        environment["BLBF_DATA"] = str(Path(environment["BLBF_DATA"]).expanduser().resolve())
    results = []
    with tempfile.TemporaryDirectory() as empty_folder:
        for name, arguments, variables in checks(full, empty_folder):
            print(f"\n=== {name} ===", flush=True)
            start = time.monotonic()
            done = subprocess.run([PYTHON, *arguments], cwd=ROOT, env={**environment, **variables})
            results.append((name, done.returncode, time.monotonic() - start))
    print()
    for name, status, seconds in results:
        print(f"{name:<12}{'FAILED' if status else 'passed':<8}{seconds:5.0f} s")
    return int(any(status for _, status, _ in results))


def blbf(arguments: list[str]) -> int:
    """Hand over to the `blbf` command, which must be the one to hear Ctrl+C."""
    command = [str(PYTHON), "-P", "-m", "course_tools", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.run(command).returncode


def main(words: list[str]) -> int:
    if {"-h", "--help"} & {*words[:1]} or words in ([name, "--help"] for name in OWN_COMMANDS):
        print(__doc__)
        return 0
    check_python()
    sys.path.insert(0, str(ROOT))  # what is imported from there needs only the standard library
    command, *rest = words if words and not words[0].startswith("-") else ["lab", *words]
    if command == "update":
        if rest:
            raise SetupError(f"`update` takes nothing more, not {' '.join(rest)}.")
        return subprocess.run([sys.executable, "-m", "course_tools.updates"], cwd=ROOT).returncode
    if command == "test":
        if rest not in ([], ["--full"]):
            raise SetupError(f"`test` takes only --full, not {' '.join(rest)}.")
        extras = all_extras() if rest else []
        if extras and not has_pytorch_wheel():
            say(f"{NO_PYTORCH} Its tests will be skipped.")
            extras.remove("deep")
        install(extras)
        return test(full=bool(rest))
    if command == "install":
        for name in rest:
            if name not in all_extras():
                known = ", ".join(all_extras())
                raise SetupError(f"There is no extra called {name!r}. Choose from: {known}.")
        if "deep" in rest and not has_pytorch_wheel():
            raise SetupError(f"{NO_PYTORCH} The lessons run without it.")
        install(rest)
        return 0

    from course_tools.cli import COMMANDS

    if command not in [*COMMANDS, "reproduce"]:  # say so before minutes of installing
        known = ", ".join([*OWN_COMMANDS, *COMMANDS, "reproduce"])
        raise SetupError(f"There is no command {command!r}. Choose from: {known}.")
    install([EXTRA_FOR_COMMAND[command]] if command in EXTRA_FOR_COMMAND else [])
    return blbf([command, *rest])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (SetupError, OSError, ValueError) as error:
        say(f"start.py: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        say("\nstart.py: interrupted. Run the same command again to carry on.")
        sys.exit(130)
