"""start.py, in a scratch copy with real environments. Only pip's own work is left out."""

import ast
import json
import platform
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def load(folder):
    functions = runpy.run_path(str(folder / "start.py"))
    return functions["main"].__globals__


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """`clone.run(...)` is `python start.py ...`; `clone.installs` lists what pip was asked for."""
    clone = SimpleNamespace(folder=tmp_path.resolve() / "a clone", installs=[], pip_status=0)
    clone.folder.mkdir()
    for name in ("start.py", "pyproject.toml", "requirements.txt", "constraints.txt"):
        shutil.copy(ROOT / name, clone.folder)
    real_run = subprocess.run

    def run(command, **options):
        if "pip" in command:
            clone.installs.append(command[-1])
            return SimpleNamespace(returncode=clone.pip_status)
        if "ensurepip" in command:
            return SimpleNamespace(returncode=0)
        return real_run(command, **options)

    def start(*words, **replaced):
        names = load(clone.folder)
        names.update({"is_whole": lambda: names["runs"]("pass"), "blbf": lambda a: a, **replaced})
        return names["main"](list(words))

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(platform, "mac_ver", lambda: ("", (), ""))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    clone.run = start
    return clone


def test_it_installs_once_and_again_when_the_pins_change(clone):
    assert clone.run() == ["lab"]
    assert clone.run("--port", "9000") == ["lab", "--port", "9000"]
    assert clone.installs == ["requirements.txt"]
    (clone.folder / "requirements.txt").write_text("-e .", encoding="utf-8")
    assert clone.run("data", "scene") == ["data", "scene"]
    assert len(clone.installs) == 2


def test_extras_come_when_needed_and_are_remembered(clone):
    clone.run("site")
    clone.run("install", "deep")
    clone.run("site")
    assert clone.installs == [".[site]", ".[deep,site]"]


def test_an_interrupted_installation_is_repaired(clone):
    clone.pip_status = 1
    with pytest.raises(Exception, match="Run the same command again"):
        clone.run()
    packages = next((clone.folder / ".venv").rglob("site-packages"))
    for name in ("half-1.dist-info/METADATA", "whole-1.dist-info/INSTALLER"):
        (packages / name).parent.mkdir()
        (packages / name).touch()
    clone.pip_status = 0
    assert clone.run() == ["lab"] and len(clone.installs) == 2
    assert [path.name for path in packages.glob("*.dist-info")] == ["whole-1.dist-info"]


@pytest.mark.parametrize("failed", [True, False])
@pytest.mark.parametrize("other_python", [True, False])
def test_only_another_python_after_a_failure_starts_afresh(
    clone, monkeypatch, failed, other_python
):
    clone.run()
    (clone.folder / ".venv/kept").touch()
    if failed:
        clone.pip_status = 1
        with pytest.raises(Exception, match="makes a new environment"):
            clone.run("install", "peers")
        clone.pip_status = 0
    if other_python:
        monkeypatch.setattr(sys, "version", "another")
    clone.run("install", "peers")
    assert (clone.folder / ".venv/kept").exists() != (failed and other_python)


def test_a_version_1_stamp_keeps_its_environment_and_its_extras(clone):
    clone.run()
    (clone.folder / ".venv/kept").touch()
    stamp = {"version": 1, "folder": str(clone.folder), "fingerprint": "old", "extras": ["site"]}
    (clone.folder / ".venv/blbf-installed.json").write_text(json.dumps(stamp), "utf-8")
    clone.run()
    assert clone.installs[-1] == ".[site]" and (clone.folder / ".venv/kept").exists()


def test_a_changed_extension_is_installed_again(clone):
    clone.run()
    shutil.copytree(ROOT / "course_tools/jupyter", clone.folder / "course_tools/jupyter")
    clone.run()
    assert len(clone.installs) == 2


@pytest.mark.parametrize(("macos", "machine"), [("13.6", "arm64"), ("15.1", "x86_64")])
def test_a_mac_with_no_pytorch_is_told_so_and_tests_the_rest(clone, monkeypatch, macos, machine):
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), machine))
    with pytest.raises(Exception, match="macOS 14"):
        clone.run("install", "deep")
    clone.run("test", "--full", checks=lambda *_: [])
    assert "site" in clone.installs[-1] and "deep" not in clone.installs[-1]

    monkeypatch.setattr(platform, "mac_ver", lambda: ("14.0", (), "arm64"))
    clone.run("install", "deep")
    assert "deep" in clone.installs[-1]


def test_pip_refuses_to_build_a_package_that_has_no_wheel(tmp_path):
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    options = [line for line in lines if line.startswith("--")]
    (tmp_path / "wanted.txt").write_text("\n".join([*options, "only-source"]), encoding="utf-8")
    (tmp_path / "only_source-1.0.tar.gz").touch()
    pip = [sys.executable, "-m", "pip", "--isolated", "download", "--no-index", "-f", "."]
    done = subprocess.run([*pip, "-r", "wanted.txt"], cwd=tmp_path, capture_output=True, text=True)
    assert "No matching distribution found for only-source" in done.stderr


def test_removed_packages_are_noticed(clone):
    clone.run()
    clone.run(is_whole=load(clone.folder)["is_whole"])  # the real check, on an empty environment
    assert len(clone.installs) == 2


@pytest.mark.parametrize("accident", ["python gone", "folder moved"])
def test_a_broken_environment_is_remade(clone, accident):
    clone.run()
    (clone.folder / ".venv/stale").touch()
    if accident == "python gone":
        load(clone.folder)["PYTHON"].unlink()
    else:
        clone.folder = clone.folder.rename(clone.folder.with_name("moved"))
    clone.run()
    assert len(clone.installs) == 2 and not (clone.folder / ".venv/stale").exists()
    assert load(clone.folder)["runs"]("pass")


def test_a_newer_stamp_is_refused(clone):
    clone.run()
    (clone.folder / ".venv/blbf-installed.json").write_text(json.dumps({"version": 99}), "utf-8")
    with pytest.raises(Exception, match="newer version of the course"):
        clone.run()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tset"], "no command 'tset'"),
        (["test", "--ful"], "takes only --full"),
        (["install", "torch"], "no extra called 'torch'"),
    ],
)
def test_a_slip_is_reported_before_anything_is_installed(clone, words, message):
    with pytest.raises(Exception, match=message):
        clone.run(*words)
    assert not (clone.folder / ".venv").exists()


def test_one_failed_check_fails_the_run_and_the_rest_still_run(clone, capsys):
    def checks(full, folder):
        return [("first", ["-c", f"exit({int(full)})"], {}), ("second", ["-c", "pass"], {})]

    assert clone.run("test", checks=checks) == 0
    assert clone.run("test", "--full", checks=checks) == 1
    summary = [line.split()[:2] for line in capsys.readouterr().out.splitlines()[-2:]]
    assert summary == [["first", "FAILED"], ["second", "passed"]]
    assert "deep" in clone.installs[-1]


def test_the_pages_give_the_pythons_that_it_accepts():
    for page in ("README.md", "docs/install.md"):
        ranges = re.findall(r"Python [\d.]+ to \d\.\d+", (ROOT / page).read_text(encoding="utf-8"))
        assert set(ranges) == {load(ROOT)["PYTHONS"]}, page


def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = sum(project["optional-dependencies"].values(), project["dependencies"])
    return [Requirement(need) for need in needs]


@pytest.mark.parametrize("minor", range(load(ROOT)["OLDEST"][1], load(ROOT)["NEWEST"][1] + 1))
def test_every_declared_dependency_has_one_pin_that_satisfies_it(minor):
    def applies(need):
        return not need.marker or need.marker.evaluate({"python_version": f"3.{minor}"})

    lines = [
        line.partition("#")[0].strip()
        for name in ("requirements.txt", "constraints.txt")
        for line in (ROOT / name).read_text(encoding="utf-8").splitlines()
    ]
    if lines[:1] == ["-e .[test]"]:
        pytest.skip("the weekly job has dropped the pins on purpose")
    pins = [Requirement(line) for line in lines if "==" in line]
    for need in filter(applies, declared()):
        name = canonicalize_name(need.name)
        (pin,) = [pin for pin in pins if canonicalize_name(pin.name) == name and applies(pin)]
        assert str(pin.specifier)[2:] in need.specifier, need


def test_every_installed_package_that_the_course_imports_is_declared():
    imported = set()
    for path in ROOT.glob("course_*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                imported.add(node.module.partition(".")[0])
    allowed = {canonicalize_name(need.name) for need in declared()} | {"blbf-course"}
    undeclared = {
        module
        for module, packages in packages_distributions().items()
        if module in imported and not allowed & set(map(canonicalize_name, packages))
    }
    assert undeclared == set()
