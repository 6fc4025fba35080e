"""`blbf doctor` on split installations: a sound kernel here, and a server somewhere else."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import jupyter_core
import platformdirs
import pytest

from course_tools import doctor, lab
from course_tools.cli import main
from course_tools.doctor_probe import EXTENSION

REINSTALL = 'pip install --force-reinstall "jupyterlab_widgets>=3,<4"'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


class Server:
    """A real virtual environment with JupyterLab's files, each of which a test may spoil."""

    def __init__(self, prefix):
        venv.create(prefix, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
        self.prefix, self.packages = prefix, Path(paths["purelib"])
        self.python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
        self.extension = prefix / "share/jupyter/labextensions" / EXTENSION
        for package in (jupyter_core, platformdirs):
            shutil.copytree(package.__path__[0], self.packages / package.__name__)
        self.install("jupyterlab", "4.4.0")
        self.install("jupyterlab_widgets", "3.0.15")
        self.add_extension("5.0.15")
        self.ours = shutil.copytree(lab.EXTENSION, self.extension.parents[1] / lab.EXTENSION.name)
        self.add_kernel("python3", sys.executable)

    def install(self, name, version):
        write(self.packages / f"{name}-0.dist-info/METADATA", f"Name: {name}\nVersion: {version}")
        write(self.packages / f"{name}.py", "")

    def add_extension(self, version, needs="^3.0.0 || ^4.0.0"):
        package = {"version": version, "dependencies": {"@jupyterlab/application": needs}}
        write(self.extension / "package.json", package)
        write(self.extension / "static/entry.js", "")

    def add_kernel(self, name, program):
        spec = {"argv": [str(program), "-m", "ipykernel_launcher"], "language": "python"}
        write(self.prefix / f"share/jupyter/kernels/{name}/kernel.json", spec)


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in ("DATA", "CONFIG", "RUNTIME"):
        monkeypatch.setenv(f"JUPYTER_{name}_DIR", str(tmp_path / name))
    for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    return Server(tmp_path / "server")


@pytest.fixture
def diagnose(server, capsys):
    def run(status=1, options=("--server", str(server.prefix))):
        assert main(["doctor", *options]) == status
        return capsys.readouterr().out

    return run


def test_a_sound_split_installation_passes(diagnose):
    assert "Problem" not in diagnose(status=0)


def test_an_import_is_not_taken_as_proof(server, diagnose):
    shutil.rmtree(server.extension)
    subprocess.run([server.python, "-c", "import jupyterlab_widgets"], check=True)
    out = diagnose()
    assert f"{server.prefix} lacks the widget extension" in out
    remedy = next(line for line in out.splitlines() if "Remedy" in line)
    assert str(server.python) in remedy and "jupyterlab_widgets" in remedy


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda s: s.add_extension("3.1.1"), REINSTALL),
        (lambda s: s.add_extension("5.0.2", needs="^3.0.0"), REINSTALL),
        (lambda s: shutil.rmtree(s.extension / "static"), REINSTALL),
        (lambda s: shutil.rmtree(s.ours), f"copy the folder {lab.EXTENSION} into"),
        (
            lambda s: write(
                s.prefix / "etc/jupyter/labconfig/page_config.json",
                {"disabledExtensions": {"blbf-course": True}},
            ),
            "labextensions enable blbf-course",
        ),
        (lambda s: s.install("jupyterlab", "3.6.8"), 'pip install "jupyterlab>=4.4,<5"'),
        (lambda s: s.add_kernel("python3", "python"), "-m ipykernel install --user --name blbf"),
        (lambda s: s.add_kernel("python3", s.prefix / "deleted/python"), "Change Kernel > blbf"),
        (
            lambda s: write(
                s.prefix / "etc/jupyter/labconfig/page_config.json",
                {"disabledExtensions": {EXTENSION: True}},
            ),
            f"labextensions enable {EXTENSION}",
        ),
    ],
)
def test_each_fault_gets_its_own_remedy(server, diagnose, spoil, expected):
    spoil(server)
    out = diagnose()
    assert expected in out and out.count("Problem") == 1


def test_a_stale_copy_that_hides_the_good_one_must_go_first(
    server, diagnose, tmp_path, monkeypatch
):
    stale = tmp_path / "elsewhere/labextensions" / EXTENSION
    write(stale / "package.json", {"version": "3.1.1"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "elsewhere"))
    assert f"Remedy: delete {stale}" in diagnose()


def test_a_kernel_with_an_old_ipywidgets(server, diagnose):
    for name, version in [("course_utils", "1"), ("ipykernel", "7"), ("ipywidgets", "7.8.1")]:
        server.install(name, version)
    server.add_kernel("python3", "python")
    assert f"{server.prefix} has ipywidgets 7.8.1" in diagnose()


def test_the_jupyter_on_the_path_is_checked(server, diagnose, monkeypatch):
    shutil.rmtree(server.extension)
    server.python.with_name("jupyter-lab.exe" if os.name == "nt" else "jupyter-lab").touch(0o755)
    monkeypatch.setenv("PATH", str(server.python.parent))
    assert f"{server.prefix} lacks the widget extension" in diagnose(options=())


@pytest.mark.skipif(os.name == "nt", reason="there a venv's python only starts the real one")
@pytest.mark.parametrize(
    "call", ["doctor.check_setup()", "cli.main(['doctor'])"], ids=["lesson 00", "command"]
)
def test_the_running_server_is_found(server, call):
    """A stand-in server announces itself as Jupyter does, and starts a kernel from here."""
    shutil.rmtree(server.extension)
    shutil.rmtree(server.ours)
    kernel = [sys.executable, "-c", f"from course_tools import cli, doctor; {call}"]
    script = server.python.with_name("jupyter-lab")
    write(
        script,
        "import os, pathlib, subprocess\n"
        "runtime = pathlib.Path(os.environ['JUPYTER_RUNTIME_DIR'])\n"
        "runtime.mkdir()\n"
        "(runtime / f'jpserver-{os.getpid()}.json').touch()\n"
        f"subprocess.run({kernel})",
    )
    out = subprocess.check_output([server.python, script], text=True)
    assert f"{server.prefix} lacks the widget extension" in out
    assert f"{server.prefix} lacks the course's extension" in out


def test_lesson_00_prints_nothing_that_varies(server, capsys):
    doctor.check_setup()
    out = capsys.readouterr().out
    assert [line[:2] for line in out.splitlines()] == ["ok", "ok"] and sys.prefix not in out


def test_a_folder_that_is_no_environment(tmp_path, capsys):
    assert main(["doctor", "--server", str(tmp_path / "nowhere")]) == 2
    assert "neither a Python environment" in capsys.readouterr().err


def test_colab_is_not_told_to_replace_its_widgets(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "google.colab", object())
    monkeypatch.setattr(doctor.doctor_probe, "describe", lambda: {"ipywidgets": "7.7.1"})
    doctor.check_setup()
    assert [line[:2] for line in capsys.readouterr().out.splitlines()] == ["ok", "ok"]
