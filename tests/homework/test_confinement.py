"""Notebooks that look around while they are graded find nothing, and change nothing."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from sandbox import needs_sandbox

from course_tools.cli import main
from course_tools.homework import _process, _running
from course_tools.homework._bundle import MANIFEST, Bundle, zipped
from course_tools.homework._process import Limits, run_worker
from course_tools.homework._running import run_submission

pytestmark = [pytest.mark.slow, needs_sandbox]

ROOT = Path(__file__).parents[2]
LIMITS = Limits(900, 2000)


def failures(*cells, limits=LIMITS):
    """For each cell, the error that it raised, or ""."""
    job = {"code": cells, "inputs": {}, "skip": []}
    _, notes, said = run_worker(job, {"log.csv": b"x\n1\n"}, limits, threading.Event())
    assert {"done": True} in notes, said
    errors = [note["error"] for note in notes if "error" in note]
    return [
        " ".join(error for error in errors if error.startswith(f"Cell {number},"))
        for number in range(1, len(cells) + 1)
    ]


def graded(bundle, *cells, limits=LIMITS):
    return run_submission(list(cells), Bundle.read(bundle), limits, threading.Event())


@pytest.mark.parametrize("confinement", ["sandbox", "none"])
def test_a_notebook_that_looks_around(edition, tmp_path, confinement):
    """Without the sandbox every one of these works, so none fails for a reason of its own."""
    for name in "bo.ipynb", "a", "b", "c":
        (tmp_path / name).write_text("Bo's work")
    other, before = str(tmp_path / "bo.ipynb"), (tmp_path / "bo.ipynb").stat()
    neighbour = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with (
        neighbour,
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as mailbox,
    ):
        mailbox.bind(("127.0.0.1", 0))
        looks = [
            f"open({other!r}).read()",
            f"open({str(edition(0) / 'bundles/hw1.zip')!r}, 'rb').read()",
            f"open({str(ROOT / 'instructor/homework/hw1/key.py')!r}).read()",
            f"open({str(ROOT / 'tests/homework/test_assignments.py')!r}).read()",
            f"os.listdir({str(tmp_path)!r})",
            "os.listdir('..')",
            f"os.symlink({other!r}, 'link'); open('link').read()",
            f"os.link({other!r}, 'hard')",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            f"open({str(tmp_path / 'a')!r}, 'a').write('!')",
            f"os.open({str(tmp_path / 'b')!r}, os.O_RDONLY | os.O_TRUNC)",
            f"os.remove({str(tmp_path / 'c')!r})",
            f"open({str(ROOT / 'course_utils/log.py')!r}, 'r+').close()",
            f"socket.create_connection({server.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'hi', {mailbox.getsockname()})",
            f"os.kill({neighbour.pid}, 0)",
            "os.fork() or os._exit(0)",
        ]
        looks += [f"open('/proc/{neighbour.pid}/environ').read()"] * (sys.platform == "linux")
        quiet = f"os.chmod({other!r}, 0o400); os.utime({other!r}, (0, 0))"
        found = failures("import os, socket", *looks, quiet, limits=Limits(900, 2000, confinement))
        neighbour.kill()
    worked = [look for look, error in zip(looks, found[1:-1], strict=True) if not error]
    assert worked == ([] if confinement == "sandbox" else looks)
    after = Path(other).stat()
    untouched = (after.st_mode, after.st_mtime) == (before.st_mode, before.st_mtime)
    assert untouched == (confinement == "sandbox")
    assert ([path.read_text() for path in tmp_path.iterdir()] == ["Bo's work"] * 4) == untouched


def test_ordinary_work_needs_nothing_outside(monkeypatch):
    monkeypatch.setenv("THE_MARKERS_TOKEN", "secret")
    cells = [
        "import os; assert 'secret' not in os.environ.values()",
        "import pandas as pd; assert pd.read_csv('/home/zoe/log.csv').x[0] == 1",
        "import shutil; os.mkdir('mine'); shutil.copy2('log.csv', 'b'); shutil.move('b', 'mine')",
        "import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.savefig('figure.png')",
        "from sklearn import datasets, ensemble; X, y = datasets.load_digits(return_X_y=True)",
        "ensemble.RandomForestClassifier(5, n_jobs=-1).fit(X, y)",
        "ensemble.HistGradientBoostingClassifier(max_iter=2).fit(X, y)",
        "from concurrent.futures import ThreadPoolExecutor as Pool; list(Pool(2).map(abs, y))",
        "from course_utils import POEM, BanditLog; POEM().fit(BanditLog(X, y, y < 3, 0 * y + 0.1))",
    ]
    assert failures(*cells) == [""] * len(cells)


@pytest.mark.parametrize("release", ["today", "cdd41a0", "09f138e"])
def test_no_hidden_answer_is_sent_to_the_worker(edition, tmp_path, monkeypatch, release):
    paths = sorted(edition(0).glob("bundles/*.zip"))
    if release != "today":
        shutil.unpack_archive(ROOT / f"tests/released/{release}.zip", tmp_path)
        paths = [tmp_path / "bundle.zip"]
    sent = []
    monkeypatch.setattr(
        _running, "run_worker", lambda *args: sent.append(args[:2]) or ("", [{"done": True}], "")
    )
    for path in paths:
        graded(path, "")
        job, data = sent[-1]
        assert set(data) <= {"challenge_log.csv", "offers.csv"}
        tests = [test for tests in Bundle.read(path).tests.values() for test in tests]
        answers = [answer for test in tests if test.hidden for answer in test.answers]
        secrets = [np.ravel(a["right"] if "right" in a else a["losses"][0]) for a in answers]
        secrets = [
            json.dumps(s[:3].tolist())[1:-1] for s in secrets if any(s[:3] != s[:3].round(3))
        ]
        assert secrets and not [secret for secret in secrets if secret in json.dumps(job)]


def test_a_version_1_challenge_keeps_its_truth_and_its_tiers(tmp_path):
    def script(points, limit):
        return (
            f'@test_case(points={points}, hidden=True, failure_message="Above {limit}.")\n'
            "def test(env):\n    import numpy as np\n"
            "    from course_tools.homework.expect import expect_policy\n"
            "    truth = np.loadtxt('challenge_truth.csv', delimiter=',')\n"
            f"    expect_policy(env, 'my_policy', truth[:, :1], 2, truth[:, 1:], {limit})\n"
        )

    own = "@test_case(points=None, hidden=False)\ndef test(env):\n    assert env['x'] == {}, 'No'\n"
    questions = [{"name": name, "points": 7, "written": False} for name in ("q1", "q2")]
    files = {
        MANIFEST: json.dumps({"version": 1, "questions": questions}),
        "tests/q1.py": script(1, 0.6) + script(2, 0.4) + script(4, 0.2),
        "tests/q2.py": own.format(1) + own.format(2),
        "files/challenge_truth.csv": "0,0.1,0.9\n1,0.5,0.1\n",
    }
    (tmp_path / "old.zip").write_bytes(zipped({k: text.encode() for k, text in files.items()}))
    cells = "x = 1; my_policy = lambda X: [[1, 0], [1, 0]]", "open('challenge_truth.csv')"
    outcome = graded(tmp_path / "old.zip", *cells)
    assert (outcome.challenge_risk, outcome.questions["q1"]["hints"]) == (0.3, ["Above 0.2."])
    assert [verdict["score"] for verdict in outcome.questions.values()] == [3, 3.5]
    assert "FileNotFoundError" in outcome.reasons[0]


def test_whatever_comes_back_is_only_data(edition):
    lines = [
        {"question": "q2", "state": "passed", "score": 99, "hints": [], "visible": []},
        {"question": "q2", "replies": "passed"},
        {"question": "q4", "replies": []},
        {"question": ["q2"], "replies": []},
        *({"question": "q2", "replies": [[{"value": v}] * 9] * 3} for v in ({}, [[1], 2], 10**400)),
        {"question": "q1", "replies": [[], [7], [{"problem": "\x1b[2J\ud800"}]]},
        {"challenge_risk": 0},
        {"error": {"a": "\x1b[2J"}},
        {"step": None},
        [1],
    ]
    text = "\n".join(map(json.dumps, lines)) + "\n" + "[" * 100_000 + "\n\xff\n"
    scribble = f"for fd in range(3, 6):\n try: os.write(fd, {text!r}.encode('latin1'))\n except: 0"
    outcome = graded(edition(0) / "bundles/hw1.zip", "import os", scribble)
    assert outcome.status == "errors"  # so the lines did arrive
    assert {verdict["score"] for verdict in outcome.questions.values()} == {0}
    assert outcome.challenge_risk is None and "\\u001b" not in json.dumps(vars(outcome))


def test_many_tries_at_the_challenge_do_not_search_its_truth(edition):
    """The best of the eight constant policies would count, if every try did."""
    bundle = edition(0) / "bundles/hw4.zip"
    risks = np.mean(Bundle.read(bundle).tests["q7"][1].answers[0]["losses"], axis=0)
    order = [*np.argsort(-risks).tolist(), int(risks.argmax())]
    outcome = graded(
        bundle,
        "import numpy as np\nfrom course_tools.homework.checks import Grader",
        "my_policy = lambda X: np.eye(8)[[action] * len(X)]",
        f"for action in {order}: Grader('hw4', '').check('q7')",
    )
    assert outcome.challenge_risk >= round(np.sort(risks)[-3], 4) > risks.min()


def test_a_notebook_that_keeps_announcing_steps_still_runs_out_of_time(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(_process, "time", type("Clock", (), {"monotonic": lambda: next(ticks)}))
    worker = psutil.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    growing = type("Stat", (), {"st_size": property(lambda self: time.monotonic())})()
    monkeypatch.setattr(_process, "os", type("Os", (), {"fstat": lambda fd: growing}))
    with worker:
        assert _process._supervise(worker, worker.stdin, Limits(3, 2000), threading.Event())
    assert next(ticks) > 30


def test_with_no_sandbox_the_command_stops_unless_told(edition, tmp_path, monkeypatch, capsys):
    (tmp_path / "class").mkdir()
    shutil.copy(edition(0) / "solutions/hw1/hw1.ipynb", tmp_path / "class/a.ipynb")
    command = ["homework", "grade", str(tmp_path / "class"), "--out", str(tmp_path / "out")]
    command += ["--bundle", str(edition(0) / "bundles/hw1.zip"), "--timeout", "900"]

    def start_python_with(source):
        (tmp_path / "sitecustomize.py").write_text(source)
        monkeypatch.setattr(_process, "CHECKOUT", f"{tmp_path}{os.pathsep}{ROOT}")

    patch = "from course_tools.homework import _confinement as c\n"
    patch += "c._landlock_and_seccomp = c._seatbelt = lambda folder: "
    for sandbox, reason in ("None", "A notebook can read"), ("open('landlock')", "'landlock'"):
        start_python_with(patch + sandbox)
        assert main(command) == 2
        said = capsys.readouterr().err
        assert "cannot be confined" in said and reason in said and "--unconfined" in said
        assert not (tmp_path / "out").exists()
    assert main([*command, "--unconfined"]) == 0
    assert b",54," in (tmp_path / "out/grades.csv").read_bytes()

    start_python_with("import sys; sys.modules['traitlets'] = None")
    assert main([*command, "--rerun"]) == 2
    said = capsys.readouterr().err
    assert "No notebook can run" in said and "traitlets" in said and "--unconfined" not in said


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it needs root")
def test_in_a_container_another_account_cannot_reach_the_answers(tmp_path):
    """As on Gradescope. This Python may be root's own, so nothing is imported afterwards."""
    (tmp_path / "answers").write_text("42")
    (tmp_path / "home").mkdir()
    tmp_path.chmod(0o700)
    code = (
        "import os, pathlib\nfrom course_tools.homework._confinement import confine\n"
        "confine('account', pathlib.Path.cwd())\nopen('mine', 'w')\n"
        "print(os.access('../answers', os.R_OK), os.getgroups(), flush=True)\nos.setuid(0)"
    )
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path / "home", capture_output=True, text=True)
    assert done.stdout == "False []\n" and "PermissionError" in done.stderr


def test_the_worker_ends_with_the_command(tmp_path):
    job = {"code": ["open('looping', 'w')\nwhile True: pass"], "inputs": {}, "skip": []}
    code = "import threading\nfrom course_tools.homework._process import *\n"
    code += f"run_worker({job}, {{}}, Limits(900, 2000), threading.Event())"
    command = psutil.Popen([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)})
    while command.poll() is None and not list(tmp_path.glob("*/looping")):
        time.sleep(0.1)
    [worker] = command.children()
    command.kill()
    command.wait()
    for _ in range(600):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    worker.kill()
    pytest.fail("The worker outlived the command.")
