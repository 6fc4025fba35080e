"""The wheel, installed outside the checkout, gives the course and a private JupyterLab."""

import json
import os
import site
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from pathlib import Path

import psutil
import pytest
import requests
from jupyterlab_server.config import get_federated_extensions
from lesson_code import OUTLINE

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that what is missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-cache-dir", "-w", folder, *folder.glob("*.tar.gz")], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """A new environment with the wheel. It borrows our dependencies, but not our checkout."""
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    python = Path(paths["scripts"], Path(sys.executable).name)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps"]
    subprocess.run([*pip, wheel], check=True)
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()), "utf-8")
    return Path(paths["scripts"])


def test_the_wheel_holds_the_whole_course_and_no_solutions(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    for prefix, pattern in [
        ("course_tools/course/", "notebooks/**/*.ipynb"),
        ("course_tools/course/", "docs/**/*.*"),
        ("course_tools/course/", "course.toml"),
        ("", "course_*/**/*.*"),
    ]:
        files = {path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)}
        wanted = {prefix + name for name in files if "/." not in name and "pycache" not in name}
        assert wanted and wanted - names == set()
    assert [name for name in names if "instructor/" in name] == []


def test_a_plain_jupyter_lab_in_that_environment_finds_the_extension(scripts):
    found = get_federated_extensions([str(scripts.parent / "share/jupyter/labextensions")])
    extension = found["blbf-course"]
    assert Path(extension["ext_path"], extension["jupyterlab"]["_build"]["load"]).is_file()


def test_lab_serves_the_lessons_on_loopback_behind_a_token(scripts, tmp_path):
    runtime = tmp_path / "runtime"
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("JUPYTER")},
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "JUPYTER_DATA_DIR": str(tmp_path / "data"),
        "JUPYTER_CONFIG_PATH": str(Path(sys.prefix, "etc/jupyter")),
        "JUPYTERLAB_DIR": str(Path(sys.prefix, "share/jupyter/lab")),
    }
    (tmp_path / "config").mkdir()
    (tmp_path / "config/jupyter_server_config.json").write_text(
        json.dumps({"ServerApp": {"ip": "localhost"}}),
        "utf-8",  # the command's own choice must win
    )
    command = [scripts / "blbf", "lab", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            deadline = time.monotonic() + 180
            while not any(runtime.glob("jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            about = json.loads(next(runtime.glob("jpserver-*.json")).read_text("utf-8"))
            lesson = f"{about['url']}api/contents/{OUTLINE.lessons[0]}"
            with requests.Session() as session:
                session.trust_env = False  # no proxy
                for _ in range(300):
                    if listening := psutil.Process(about["pid"]).net_connections("tcp"):
                        break
                    time.sleep(0.2)
                assert {socket.laddr.ip for socket in listening} == {"127.0.0.1"}
                assert session.get(lesson, timeout=120).status_code == 403
                answer = session.get(lesson, params={"token": about["token"]}, timeout=120)
                assert answer.json()["type"] == "notebook"
                first_page = session.get(about["url"], allow_redirects=False, timeout=120)
                assert OUTLINE.lessons[0] in first_page.headers["Location"]
            assert Path(about["root_dir"]) == tmp_path.resolve() / "blbf-course"
        finally:
            server.terminate()
