"""Writes a small file of each format that a release stores, for tests/released to open later.

cd A_CHECKOUT_OF_THE_RELEASE
PYTHONPATH=$PWD python PATH_TO_THIS_FILE PATH_TO/tests/released/NAME.zip
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import course_utils
from course_tools import cli

LOG = "drug,loss,propensity,age\nA,1,0.5,30\nB,0,0.5,41\nA,0,0.25,52\nB,1,0.75,63\n"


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


def _printed_json(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert cli.main([*map(str, words), "--json"]) == 0
    return json.loads(out.getvalue())


def inspect_json(path):
    return _printed_json("inspect", path, "--action", "drug")


def study_json(folder):
    """A short study, with a network of each kind."""
    short = "--dataset digits --epochs 1 --translations 0 0.9 --smaller-passes --device cpu"
    return _printed_json("reproduce", "banditnet", *short.split(), "--checkpoint-dir", folder)


def _record_files(root, out):
    from course_utils.deep import training

    (out / "results").mkdir()
    for path in root.glob("course_utils/results/*.json"):
        shutil.copy(path, out / "results")

    (out / "study.json").write_text(json.dumps(study_json(out / "answers")))
    for checkpoint in out.glob("answers/*.pt"):  # large, and a finished network needs none
        checkpoint.unlink()

    (out / "weights.json").write_text(json.dumps(fit_network(None).policy_.w.tolist()))
    training.SECONDS_BETWEEN_CHECKPOINTS = 0
    with contextlib.suppress(SystemExit):
        fit_network(out / "checkpoints", lambda done: 0.5 <= done < 1 and sys.exit())

    (out / "log.csv").write_text(LOG)
    (out / "inspect.json").write_text(json.dumps(inspect_json(out / "log.csv")))


def _record_stamp(out):
    """The stamp that start.py writes, with pip left out."""
    from unittest import mock

    import start

    stubs = {name: mock.Mock() for name in ("make_environment", "subprocess", "UNFINISHED")}
    stubs["subprocess"].run.return_value.returncode = 0
    with mock.patch.multiple(start, STAMP=out / "stamp.json", **stubs):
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
        _record_files(Path.cwd(), Path(out))
        _record_stamp(Path(out))
        _record_homework(Path(out), Path(built))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", out)
