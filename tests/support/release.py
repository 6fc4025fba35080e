"""Records what a release offers and stores, for tests/released to hold every later one to.

cd A_CHECKOUT_OF_THE_RELEASE
PYTHONPATH=$PWD python PATH_TO_THIS_FILE PATH_TO/tests/released/NAME.zip
"""

import argparse
import contextlib
import inspect
import io
import itertools
import json
import os
import pkgutil
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import course_tools
import course_utils
from course_tools import cli
from course_utils import POEM, BanditNet
from course_utils.explorers._catalogue import all_explorers
from course_utils.worlds.clinic import Clinic
from course_utils.worlds.plane import Plane

LOG = "drug,loss,propensity,age\nA,1,0.5,30\nB,0,0.5,41\nA,0,0.25,52\nB,1,0.75,63\n"


def parameters(function):
    """[name, kind, whether it is required] for each parameter, apart from `self`."""
    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, p.default is p.empty] for p in found if p.name != "self"]


def names():
    """Module -> public name (or Class.method) -> its parameters, or None if it has none."""
    found = {}
    for package in course_utils, course_tools:
        modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for name in [package.__name__, *(module.name for module in modules)]:
            if "._" not in name and name != "course_tools.site.conf":
                found[name] = dict(_public(import_module(name)))
    return found


def _public(module):
    source = inspect.getsource(module) if Path(module.__file__).stat().st_size else ""
    for name in {*vars(module), *getattr(module, "__all__", [])}:
        value = getattr(module, name)
        its_own = getattr(value, "__module__", None) == module.__name__
        assigned = f"\n{name} =" in source or f"\n{name}:" in source
        if name[0] == "_" or not (its_own or assigned or name in getattr(module, "__all__", [])):
            continue
        is_class = inspect.isclass(value) and value.__module__.startswith("course_")
        has_init = is_class and inspect.isfunction(value.__init__)
        yield name, parameters(value) if has_init or inspect.isfunction(value) else None
        for attribute in dir(value) if is_class else []:
            member = getattr(value, attribute, None)
            ours = str(getattr(getattr(member, "fget", member), "__module__", "")).startswith(
                "cour"
            )
            if attribute[0] != "_" and ours:
                yield f"{name}.{attribute}", parameters(member) if callable(member) else None


def flags(words=()):
    """Each command line, with each of its flags and of their choices."""
    parser = cli._parser(list(words))
    for word in words:
        parser = _commands(parser)[word]
    for action in parser._actions:
        for flag in action.option_strings:
            yield " ".join([*words, flag])
            yield from (" ".join([*words, flag, choice]) for choice in action.choices or [])
    for word in _commands(parser):
        yield from flags([*words, word])


def _commands(parser):
    groups = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    return groups[0].choices if groups else {}


def fits():
    """A few steps of each solver, objective and start: too few for rounding to build up."""
    log, found = Plane().sample(80, 1), {}
    ways = itertools.product(["lbfgs", "sgd"], ["ips", "snips"], ["logger", "zero"])
    for solver, objective, start in ways:
        shared = dict(solver=solver, objective=objective, start=start, max_iter=3, epochs=2)
        learners = {"POEM": POEM([0, 1], 0.01, temperature=[1, 0.5], **shared)}
        if (solver, start) != ("lbfgs", "logger"):  # that refit is 50 steps over ReLU's corners
            learners["BanditNet"] = BanditNet(1, [0.1, 0.01], hidden_layers=(3,), **shared)
        for name, learner in learners.items():
            table = [[row[key] for key in sorted(row)] for row in learner.fit(log).search_]
            figures = [*learner.policy_.w, *learner.history_, *np.ravel(table)]
            found[f"{name} {solver} {objective} {start}"] = figures
    for world in Clinic(), Plane(shape="rings"):
        log = world.sample(20, 3)
        columns = log.contexts, log.actions, log.losses, log.propensities, world.risk(world.logger)
        found[type(world).__name__] = np.concatenate(columns, axis=None).tolist()
    return found


def fit_network(folder, progress=None):
    """A few steps, from weights and data that are the same on every processor."""
    import torch

    from course_utils import deep

    network, X = torch.nn.Linear(2, 4), np.arange(48).reshape(24, 2) % 7 / 8
    for w in network.parameters():
        w.data = (torch.arange(w.numel()) % 3 / 4).reshape(w.shape)
    log = course_utils.BanditLog(X, np.arange(24) % 4, np.arange(24) % 3 == 0, np.full(24, 0.25))
    settings = dict(translation=0.5, start="zero", standardize=False, epochs=3, batch_size=2)
    more = dict(solver="sgd", device="cpu", checkpoint_dir=folder, progress=progress)
    return deep.BanditNet(network=network, **settings, **more).fit(log)


def square(x):
    return {"square": x * x}


def inspect_json(path):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        cli.main(["inspect", str(path), "--action", "drug", "--json"])
    return json.loads(out.getvalue())


def _record_code(root, out):
    notebooks = {}
    for path in sorted(root.glob("notebooks/**/*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]
        notebooks[path.stem] = ["".join(c["source"]) for c in cells if c["cell_type"] == "code"]
    for path in root.glob("notebooks/homework/*/tests/*.py"):
        notebooks[path.parents[1].name].append(path.read_text(encoding="utf-8"))
    explorers = {
        e.name: {"presets": list(e.presets), "values": {c.name: c.values for c in e.controls}}
        for e in all_explorers()
    }
    record = {"names": names(), "flags": list(flags()), "explorers": explorers, "fits": fits()}
    (out / "record.json").write_text(json.dumps(record | {"notebooks": notebooks}))


def _record_files(root, out):
    from course_tools.studies.sweep import sweep
    from course_utils.datasets import Dataset, _decoded
    from course_utils.deep import training

    shutil.copytree(
        root / "course_utils/results", out / "results", ignore=lambda *_: ["__pycache__"]
    )
    sweep(square, [{"x": 3}], out / "cells", jobs=1)

    (out / "weights.json").write_text(json.dumps(fit_network(None).policy_.w.tolist()))
    training.SECONDS_BETWEEN_CHECKPOINTS = 0
    with contextlib.suppress(SystemExit):
        fit_network(out / "checkpoints", lambda done: 0.5 <= done < 1 and sys.exit())

    (out / "log.csv").write_text(LOG)
    (out / "inspect.json").write_text(json.dumps(inspect_json(out / "log.csv")))

    os.environ["BLBF_CACHE"] = str(out / "cache")
    X, y = np.arange(24, dtype=np.uint8).reshape(2, 3, 2, 2), np.arange(2)
    _decoded.cached(out / "log.csv", lambda _: Dataset(X, y, X[:1], y[:1], ("a", "b"), "tiny"))


def _record_stamp(root, out):
    """The stamp that start.py writes, with pip left out."""
    from unittest import mock

    import start

    stubs = dict(STAMP=out / "stamp.json", make_environment=mock.Mock(), subprocess=mock.Mock())
    stubs["subprocess"].run.return_value.returncode = 0
    with mock.patch.multiple(start, **stubs):
        start.install(["site"])
    stamp = json.loads((out / "stamp.json").read_text()) | {"folder": "course"}
    (out / "stamp.json").write_text(json.dumps(stamp))


def _record_homework(out, built):
    """One student hands in the solutions with an essay, and is marked."""
    cli.main(["homework", "build", "--seed", "5", "--out", str(built)])
    shutil.copy(built / "handouts/hw1.zip", out / "handout.zip")
    shutil.copy(built / "bundles/hw1.zip", out / "bundle.zip")
    notebook = (built / "solutions/hw1/hw1.ipynb").read_text(encoding="utf-8")
    (out / "class").mkdir()
    essay = notebook.replace("_Replace this line with your answer._", "By symmetry.")
    (out / "class/zoe.ipynb").write_text(essay, encoding="utf-8")
    grade = ["homework", "grade", str(out / "class"), "--bundle", str(out / "bundle.zip")]
    cli.main(grade)
    marks = out / "class-grades/marks.csv"
    marks.write_bytes(marks.read_bytes().replace(b",,,", b',2.5,"Good, but short",'))
    cli.main(grade)
    (out / "class-grades/written.html").unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as built:
        for record in _record_code, _record_files, _record_stamp:
            record(Path.cwd(), Path(out))
        _record_homework(Path(out), Path(built))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", out)
