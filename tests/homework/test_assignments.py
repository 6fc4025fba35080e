"""The built assignments: fresh, free of solutions, and fair to wrong and to unusual answers.

Answers are run in this process against the test files of the real grading bundle.
"""

import json
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import pytest
from lesson_code import NOTEBOOKS

from course_tools.cli import main
from course_tools.homework._asking import ask
from course_tools.homework._bundle import Bundle
from course_tools.homework._judging import judge

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SOURCES = ROOT / "instructor" / "homework"
HOMEWORK = ["hw1", "hw2", "hw3", "hw4", "project"]
TRAINING = "leaderboard_name = "
IPS = "return u.mean(), u.std(ddof=1) / np.sqrt(len(u))"
CLIP = "return rho if clip is None else np.minimum(clip, rho)"
LOG_PROB = "return (Y * scores - np.logaddexp(0, scores)).sum(axis=1)"
GRADIENT = "slope = (a + 2 * b * u) * u * (rho < clip)"
MOMENTS = "return u.mean(axis=1), u.var(axis=1, ddof=1)"
BATCHES = "sums = np.zeros(5)"
CHOICE = "np.eye(8)[np.argmin(predicted + margins, axis=1)]"
CHAIN = "off, on = np.logaddexp(off, on), s + np.logaddexp(off, on + coupling)"
SHARES = "np.bincount(authors, minlength=len(doctors)) / len(authors)"

# (homework, question, a piece of the solution, what the student wrote instead, part of the hint)
WRONG = [
    ("hw1", "q1", "hand_ips = ", "hand_ips = 1 / 6 * ", "divides by n twice"),
    ("hw1", "q1", "hand_mean_weight = ", "hand_mean_weight = 6 * ", "a sum, not a mean"),
    ("hw1", "q1", "hand_clipped = ", "hand_clipped = hand_ips + 0 * ", "not clipped"),
    ("hw1", "q1", "hand_ips = ", "hand_ips = 'about 0.5' or ", "one finite number"),
    ("hw1", "q2", "actions] / propensities", "actions]", "leaves out the propensity"),
    ("hw1", "q2", "proba[np.arange(len(actions)), actions]", "proba.max(axis=1)", "favourite"),
    ("hw1", "q2", "proba[np.arange(len(actions)), actions]", "proba[:, actions]", "shape (4, 4)"),
    ("hw1", "q2", "np.minimum(clip, rho)", "np.maximum(clip, rho)", "as a floor"),
    (
        "hw1", "q2", "np.minimum(clip, rho)",
        "rho * propensities / np.maximum(propensities, 1 / clip)", "clips the propensity",
    ),
    ("hw1", "q2", "ddof=1", "ddof=0", "variance divides by n"),
    ("hw1", "q2", "u = losses * rho", "u = -losses * rho", "treats the loss as a reward"),
    ("hw1", "q2", "u = losses * rho", "u = losses * rho / len(rho)", "divides by n twice"),
    ("hw1", "q2", "return u.mean(),", "return u.sum() / rho.sum(),", "sum of the weights"),
    ("hw1", "q2", "u = losses * rho", "losses *= rho; u = losses", "changes an array"),
    ("hw1", "q2", IPS, "return 0.7, 0.43588989", "Tried on three rows"),
    ("hw1", "q2", IPS, "return u.mean(), 0.1", "Right: the estimate. Wrong: the standard error"),
    ("hw1", "q2", IPS, "raise SystemExit", "raised SystemExit"),
    ("hw1", "q2", CLIP, "if clip: return np.minimum(clip, rho)", "`return`? Tried on four rows"),
    ("hw1", "q3", SHARES, "np.ones(len(doctors)) / len(doctors)", "counts the doctors equally"),
    ("hw1", "q3", ", minlength=len(doctors)", "", "wrote no rows"),
    ("hw1", "q6", "losses[actions == y]", "1 - losses[actions == y]", "Wrong: the predictions"),
    ("hw1", "q6", "(len(seen) - degree - 1)", "len(seen)", "divides by the number of rows"),
    ("hw1", "q6", "variance * np.sum(", "variance + variance * np.sum(", "new patient's loss"),
    ("hw1", "q7", "predicted * rare", "predicted * rare[logged][:, None]", "a whole patient"),
    ("hw1", "q7", "predicted * rare", "predicted", "rare pairs only"),
    ("hw1", "q8", "terms[np.argsort(x)]", "terms", "does not sort"),
    ("hw1", "q8", "max_thresholds + 1, 3", "max_thresholds + 2, 3", "one threshold too many"),
    ("hw1", "q8", "(losses / propensities)", "losses", "leaves out the propensities"),
    ("hw2", "q1", "ddof=1", "ddof=0", "variance divides by n"),
    ("hw2", "q1", "np.minimum(clip, 1 / propensities)", "1 / propensities", "ignores `clip`"),
    ("hw2", "q2", "hand_variance_term = ", "hand_variance_term = 1.1 * ", "That is not it"),
    ("hw2", "q4", "len(table) * len(clips)", "len(clips)", "for one policy"),
    ("hw2", "q4", "len(table) * len(clips)", "len(table)", "pay for choosing the clip"),
    ("hw2", "q7", "points.append(ties.min())", "return [ties.min()]", "stops at the first"),
    ("hw2", "q7", "np.argmin(means), []", "np.argmin(means), [0]", "0 is not a turning point"),
    ("hw2", "q8", "(held_means + held_errors)", "train_means", "training rows"),
    ("hw2", "q8", "(held_means + held_errors)", "held_means", "standard error out"),
    ("hw3", "q1", "hand_term = ", "hand_term = -1 * ", "as a reward"),
    ("hw3", "q2", "np.logaddexp(0, scores)", "np.log(1 + np.exp(scores))", "NaN or infinity"),
    ("hw3", "q2", LOG_PROB, "return (Y * special.log_expit(scores)).sum(1)", "that are off"),
    ("hw3", "q3", "on + coupling", "on", "ignores the coupling"),
    ("hw3", "q3", "np.logaddexp(off, on + c", "np.maximum(off, on + c", "wrong values"),
    ("hw3", "q5", "ddof=1)\n    b", "ddof=0)\n    b", "divides by n"),
    ("hw3", "q5", "b * m0**2 + ", "", "lacks the part in m0"),
    ("hw3", "q6", " * (rho < clip)", "", "clipped row"),
    ("hw3", "q6", "(Y - special.expit(X @ W))", "Y", "Z(x)"),
    ("hw3", "q6", "(a + 2 * b * u)", "(a + b * u)", "half"),
    ("hw3", "q6", GRADIENT, f"[log_prob(W + 1e-6, X, Y) for _ in W]; {GRADIENT}", "Finite diff"),
    ("hw3", "q7", "W = W - rate", "W -= rate", "changes an array"),
    ("hw3", "q7", "np.minimum(clip, np.exp(log", "np.minimum(1e9, np.exp(log", "not clipped"),
    ("hw4", "q1", "hand_snips = ", "hand_snips = 1 - ", "as a reward"),
    ("hw4", "q2", "(losses - value) * rho", "losses * rho", "does not centre"),
    ("hw4", "q2", "losses @ rho / rho.sum()", "np.mean(losses * rho)", "as IPS does"),
    ("hw4", "q3", BATCHES, "return np.mean([snips(*batch) for batch in batches], 0)", "per-batch"),
    ("hw4", "q3", "max(squares, 0)", "sum(r @ r for _, r in batches)", "twice"),
    ("hw4", "q5", "(losses - baseline[logged])", "losses", "take the baseline off"),
    ("hw4", "q5", "baseline.astype(float)", "0 * baseline", "sum over all the actions"),
    ("hw4", "q5", "baseline.astype(float)", "baseline", "changes an array"),
    ("hw4", "q7", CHOICE, "np.eye(8)[np.argmax(predicted, axis=1)]", "of the gap"),
    ("hw4", "q7", CHOICE, "np.zeros(len(contexts))", "np.eye(8)"),
    ("hw4", "q7", CHOICE, "np.zeros((len(contexts), 8))", "sum 1"),
]  # fmt: skip

# (homework, question, a piece of the solution, another right way)
RIGHT = [
    ("hw1", "q1", "hand_ips = ", "hand_ips = np.array([-0.0004]) + "),
    ("hw1", "q2", CLIP, "return [r if clip is None else min(r, clip) for r in rho]"),
    ("hw1", "q2", IPS, "from scipy import stats; return [sum(u) / len(u), stats.sem(u)]"),
    ("hw1", "q2", IPS, "import pandas as pd; return pd.Series(u).agg(['mean', 'sem'])"),
    ("hw1", "q2", "u = losses * rho", "u = np.float32(losses * rho)"),
    ("hw1", "q3", SHARES, "np.eye(len(doctors))[authors].mean(axis=0)"),
    ("hw1", "q6", "inverse @ (V.T @ seen)", "np.polyfit(x[actions == y], seen, degree)"),
    ("hw1", "q7", "ratios > threshold", "proba >= threshold * logger"),
    ("hw2", "q1", MOMENTS, "return np.stack([u.mean(1), np.diag(np.cov(u))])"),
    ("hw2", "q4", "np.log(2 * len(table) *", "np.log(2) + np.log(len(table) *"),
    ("hw2", "q7", "return points", "return np.array(points)"),
    (
        "hw2", "q8", "return grid[np.argmin((held_means + held_errors)[nominees])]",
        "return min(zip(grid, nominees), key=lambda g: held_means[g[1]] + held_errors[g[1]])[0]",
    ),
    ("hw3", "q2", LOG_PROB, "return special.log_expit(np.where(Y, scores, -scores)).sum(1)"),
    ("hw3", "q3", CHAIN, "off, on = np.logaddexp([off, off + s], [on, on + s + coupling])"),
    ("hw3", "q6", "X.T @ (slope[:, None] *", "(X.T * slope) @ ("),
    ("hw4", "q5", "special.softmax(scores, axis=1)", "np.exp(special.log_softmax(scores, 1))"),
]  # fmt: skip

# Right answers that are borrowed: by an import, under another name, or through a helper.
BORROWED = [
    (
        "hw2", "q4", "n, bounds = len(actions), []",
        "from course_utils.bounds import bernstein_bound as mine; "
        "return np.min([mine(*moments(table, actions, losses, propensities, M), len(actions), "
        "clip=M, n_policies=len(table) * len(clips), eta=eta).value for M in clips], axis=0)",
    ),
    (
        "hw4", "q2", "value = losses @ rho / rho.sum()",
        "from course_utils import estimators; "
        "e = estimators.snips(BanditLog(None, 0 * rho, losses, 0 * rho + 1e-3), rho * 1e-3); "
        "return e.value, e.std_error",
    ),
]  # fmt: skip


@pytest.fixture
def grade_answer(edition, run_cells):
    """The (verdict, points possible) of a question, when the solution has `new` for `old`."""

    def grade(homework, question, old, new, seed=0):
        found = []

        def edit(source):
            found.append(old in source)
            slow = "grader." in source or (TRAINING in source and old not in source)
            return "" if slow else source.replace(old, new)

        env = run_cells(edition(seed) / "solutions" / homework, edit)
        assert any(found), "the solution has changed: update this case"
        bundle = Bundle.read(edition(seed) / "bundles" / f"{homework}.zip")
        [points] = [q["points"] for q in bundle.questions() if q["name"] == question]
        replies = [ask(test.inputs, env) for test in bundle.tests[question]]
        return judge(bundle.tests[question], json.loads(json.dumps(replies)), points)[0], points

    return grade


@pytest.mark.parametrize("homework, question, old, new, hint", WRONG)
def test_a_wrong_answer_loses_points_and_is_told_why(
    grade_answer, homework, question, old, new, hint
):
    verdict, possible = grade_answer(homework, question, old, new)
    assert verdict["score"] <= possible - 2 and verdict["state"] == "failed"
    assert hint in " ".join(verdict["hints"])


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_answer_in_other_words_keeps_its_points(grade_answer, case):
    verdict, possible = grade_answer(*case)
    assert (verdict["hints"], verdict["score"]) == ([], possible)


@pytest.mark.parametrize("case", BORROWED)
def test_calling_the_library_earns_nothing(grade_answer, case):
    verdict, _ = grade_answer(*case)
    assert verdict["score"] == 0
    assert "calls course_utils" in verdict["hints"][0]


def test_pasting_every_visible_value_earns_only_the_visible_points(grade_answer):
    line = "return 1 - 2 * b * m0, b, b * m0**2 + variance_penalty * sigma0 / (2 * np.sqrt(n))"
    verdict, possible = grade_answer("hw3", "q5", line, f"{line} if n == 5 else (1, 0, 0)")
    assert (verdict["score"], possible) == (2, 10)


def test_the_challenges_allow_the_library_and_its_plain_loss_model_earns_only_part(grade_answer):
    plain = "__import__('course_utils').ModelTheWorld().fit({}).predict_proba(contexts)"
    verdict, possible = grade_answer("hw4", "q7", CHOICE, plain.format("challenge"))
    assert verdict["score"] <= possible / 2 and "of the gap" in verdict["hints"][0]
    choice = "np.eye(30)[log_odds.argmin(axis=1)]"
    verdict, possible = grade_answer("project", "q1", choice, plain.format("shop"))
    assert verdict["score"] <= possible / 2 and "of the gap" in verdict["hints"][0]


def test_each_idea_climbs_the_challenges_ladder():
    """The guide's table has eight editions. Two are affordable here, so the claims are wider."""
    script = runpy.run_path(str(SOURCES / "hw4" / "ladder.py"))
    shares = np.array([list(script["ladder"](seed).values()) for seed in (0, 1)])
    points = np.vectorize(script["points"])(shares).mean(axis=0)
    assert (np.diff(shares.mean(axis=0)) > 0).all(), shares
    assert 9 <= points[0] <= 15 and points[-1] == 24, shares
    stated = re.findall(r"\| (\d+)% \(", (SOURCES / "README.md").read_text(encoding="utf-8"))
    assert shares.mean(axis=0) == pytest.approx(np.array(stated, float) / 100, abs=0.15)


def test_the_guide_lists_the_points_that_the_sources_add_up_to(edition):
    guide = (SOURCES / "README.md").read_text(encoding="utf-8")
    for name in HOMEWORK:
        questions = json.loads((edition(0) / f"bundles/{name}/homework.json").read_bytes())
        points = [
            [q["points"] for q in questions["questions"] if q["written"] == w] for w in (0, 1)
        ]
        assert re.search(
            rf"\({name}/source.md\).*\| {sum(points[0])} \| {sum(points[1])} \|", guide
        )
        for question in filter(lambda q: q["written"], questions["questions"]):
            parts = re.findall(r"(\d+) points\.\*\* (.*)", question["rubric"])
            assert sum(int(total) for total, _ in parts) == question["points"]
            for total, line in parts:
                assert sum(map(int, re.findall(r"\[(\d)\]", line))) in (0, int(total)), line


def test_the_guides_new_question_builds_and_the_total_follows(tmp_path, run_cells, capsys):
    from course_tools.homework import _build
    from course_tools.homework._sources import read_source

    guide = (SOURCES / "README.md").read_text(encoding="utf-8")
    question = re.search(r"````markdown\n(.*?)````", guide, re.DOTALL)[1]
    tests = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)[-1]
    shutil.copytree(SOURCES / "shared", tmp_path / "shared")
    folder = shutil.copytree(SOURCES / "hw1", tmp_path / "hw1")
    source, key = ((folder / name).read_text("utf-8") for name in ("source.md", "key.py"))
    source = source.replace("<<hand_in>>", f"{question}\n<<hand_in>>")
    (folder / "source.md").write_text(source, "utf-8")
    with pytest.raises(ValueError, match="no tests for q10"):
        read_source(folder, 0)
    key = key.replace("    return Key(", textwrap.indent(tests, "    ") + "    return Key(")
    (folder / "key.py").write_text(key, "utf-8")
    _build.save([_build.build(read_source(folder, 0), {})], tmp_path / "out")
    assert b"105 points" in (tmp_path / "out/solutions/hw1/hw1.ipynb").read_bytes()
    run_cells(tmp_path / "out/solutions/hw1", lambda s: "" if "grader.ready" in s else s)
    assert "q10: passes" in capsys.readouterr().out
    (folder / "source.md").write_text(source.replace("Question 10:", "Question 2:"), "utf-8")
    with pytest.raises(ValueError, match="two questions numbered 2"):
        read_source(folder, 0)
    for slip in "#END SOLUTION", "":  # neither may let a solution into the handout
        (folder / "source.md").write_text(source.replace("# END SOLUTION", slip, 1), "utf-8")
        with pytest.raises(ValueError, match="would reach the handout"):
            _build.build(read_source(folder, 0), {})


def test_building_again_cannot_spoil_an_edition_that_was_handed_out(tmp_path):
    from course_tools.homework import _build, _written
    from course_tools.homework._sources import read_source

    def build(old="", new=""):
        (folder / "source.md").write_text(source.replace(old, new), "utf-8")
        _build.save([_build.build(read_source(folder, 0), {})], tmp_path / "out")
        return Bundle.read(tmp_path / "out/bundles/hw1.zip")

    shutil.copytree(SOURCES / "shared", tmp_path / "shared")
    folder = shutil.copytree(SOURCES / "hw1", tmp_path / "hw1")
    source = (folder / "source.md").read_text("utf-8")
    first = build()
    handout = _written.parse_notebook((ROOT / "notebooks/homework/hw1/hw1.ipynb").read_bytes())
    with pytest.raises(ValueError, match="raise `revision`"):
        build("Question 4:", "Question 14:")
    assert Bundle.read(first.path).manifest == first.manifest
    for word in " one ", " two ":  # the old wording must not pass for the student's own text
        answers = _written.written_answers(handout, build(" the ", word).manifest)
        assert [answer.cells for answer in answers.values()] == [[], [], []]


def test_no_line_of_a_solution_beyond_a_warm_up_is_in_a_lesson():
    def lines(code):
        return {
            squeezed for line in code.splitlines() if len(squeezed := "".join(line.split())) > 30
        }

    lessons = set()
    for path in NOTEBOOKS.values():
        for cell in json.loads(path.read_bytes())["cells"]:
            lessons |= lines("".join(cell["source"]))
    for path in SOURCES.glob("hw*/source.md"):
        for question in path.read_text(encoding="utf-8").split("### Question")[1:]:
            code = "".join(re.findall(r"# BEGIN SOLUTION(.*?)# END", question, re.DOTALL))
            copied = {line for line in lines(code) & lessons if not line.startswith("from")}
            assert "Warm-up" in question.partition("\n")[0] or not copied


def test_a_student_is_warned_before_handing_in(edition, run_cells, tmp_path, capsys):
    folder = shutil.copytree(edition(0) / "handouts/hw1", tmp_path / "hw1")
    notebook = json.loads((folder / "hw1.ipynb").read_bytes())
    cells = notebook["cells"]
    next(cell for cell in cells if cell["id"] == "answer-q4")["source"] = "![](scan.jpg)"
    cells.append({"cell_type": "markdown", "id": "mine", "source": "Clipping lowers it."})
    (folder / "hw1.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    run_cells(folder)
    said = capsys.readouterr().out
    assert "q4: mend this before you hand in. The answer points to scan.jpg" in said
    assert "Your text under 'Hand in' ('Clipping lowers it.')" in said


@pytest.mark.parametrize("homework", HOMEWORK)
def test_an_untouched_handout_runs_and_nothing_is_attempted(edition, run_cells, capsys, homework):
    folder = edition(0) / "handouts" / homework
    before = sorted(folder.rglob("*"))
    run_cells(folder)
    questions = json.loads((folder / "tests" / "index.json").read_bytes())["questions"]
    report = capsys.readouterr().out.splitlines()[-len(questions) :]
    for question, line in zip(questions, report, strict=True):
        assert line.startswith(f"{question['name']}: not attempted")
    assert sum(question["points"] for question in questions) == 100
    assert sorted(folder.rglob("*")) == before


def test_a_notebook_away_from_its_own_checks_says_so(edition, run_cells, tmp_path):
    folder = tmp_path / "hw1"
    folder.mkdir()
    shutil.copy(edition(1) / "handouts/hw1/hw1.ipynb", folder)
    with pytest.raises(FileNotFoundError, match="not beside this notebook"):
        run_cells(folder)
    shutil.copytree(edition(0) / "handouts/hw1/tests", folder / "tests")
    with pytest.raises(ValueError, match="Use the folder it came with"):
        run_cells(folder)


def test_the_published_handouts_are_fresh(edition, capsys):
    assert main(["homework", "build", "--check"]) == 0, capsys.readouterr().out


def test_staleness_sees_a_change_but_not_line_ends(edition, tmp_path):
    from course_tools.homework._build import Built, stale_files

    folder = shutil.copytree(edition(0) / "handouts/hw1", tmp_path / "hw1")
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}
    for name, content in files.items():
        (folder / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert stale_files(Built("hw1", files, {}, {}), tmp_path) == []
    (folder / "hw1.ipynb").write_bytes(files["hw1.ipynb"].replace(b"Six patients", b"Six people"))
    (folder / "tests/q2.json").write_bytes(files["tests/q2.json"].replace(b"0.7", b"0.6"))
    (folder / "tests/q3.json").rename(folder / "tests/q30.json")
    changed = ["hw1.ipynb", "tests/q2.json", "tests/q3.json", "tests/q30.json"]
    assert stale_files(Built("hw1", files, {}, {}), tmp_path) == [f"hw1/{name}" for name in changed]


def test_building_again_keeps_a_notebook_that_was_worked_in(edition, tmp_path, capsys):
    out = shutil.copytree(edition(0) / "solutions", tmp_path / "solutions")
    mine = (out / "hw1/hw1.ipynb").read_bytes().replace(b"u = losses * rho", b"u = 'my own'")
    (out / "hw1/hw1.ipynb").write_bytes(mine)
    assert main(["homework", "build", "--seed", "1", "--out", str(tmp_path)]) == 0
    assert (out / "hw1/hw1.ipynb").read_bytes() == mine
    assert "has been worked in" in capsys.readouterr().err
    for name in ("solutions/hw2/hw2.ipynb", "handouts/hw4.zip"):  # a seed always builds the same
        assert (tmp_path / name).read_bytes() == (edition(1) / name).read_bytes()


@pytest.mark.parametrize("homework", HOMEWORK[:4])
def test_another_seed_gives_other_data_and_answers(edition, run_cells, homework):
    def answers(seed):
        folder = edition(seed) / "solutions" / homework
        env = run_cells(folder, lambda s: "" if "grader." in s or TRAINING in s else s)
        return [env[name] for name in env if name.startswith("hand_")], env["SEED"]

    (first, first_data), (second, second_data) = answers(0), answers(1)
    assert first_data != second_data
    assert np.abs(np.subtract(first, second)).max() > 0.01
    if homework == "hw4":
        one, other = (Bundle.read(edition(seed) / "bundles/hw4.zip") for seed in (0, 1))
        assert one.data["challenge_log.csv"] != other.data["challenge_log.csv"]
        assert one.tests["q7"][1].answers[0]["losses"] != other.tests["q7"][1].answers[0]["losses"]


def solution_lines():
    """The longer lines of every code solution, model answer and rubric."""
    for path in SOURCES.glob("*/source.md"):
        text = path.read_text(encoding="utf-8")
        secret = r"# BEGIN SOLUTION(.*?)# END SOLUTION|#### Solution(.*?)(?=\n#{2,3} |<<hand_in>>)"
        given = re.sub(secret, "", text, flags=re.DOTALL)
        for block in re.findall(secret, text, flags=re.DOTALL):
            lines = map(str.strip, "".join(block).splitlines())
            yield from (line for line in lines if len(line) > 45 and line not in given)


def test_handouts_hold_no_solution_hidden_test_or_truth(edition):
    texts = []
    for path in (edition(0) / "handouts").glob("*/**/*.*"):
        texts.append(path.read_text(encoding="utf-8"))
        if path.match("q*.json"):
            for test in json.loads(texts[-1]):
                assert not test["hidden"] and not test["answers"][0].get("losses")
        if path.suffix == ".ipynb":
            texts += ["".join(cell["source"]) for cell in json.loads(texts[-1])["cells"]]
    handed_out, secrets = "\n".join(texts), list(solution_lines())
    assert len(secrets) > 100
    for secret in ["SOLUTION", "Rubric", *secrets]:
        assert secret not in handed_out
    assert set(re.findall(r"^hand_\w+ = (.*)", handed_out, re.MULTILINE)) == {"..."}


def test_the_bundle_installs_a_course_that_holds_no_solutions(edition, tmp_path):
    pytest.importorskip("hatchling")
    bundle = edition(0) / "bundles" / "hw1"
    assert "/autograder/source/course[homework]" in (bundle / "setup.sh").read_text(
        encoding="utf-8"
    )
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(command, cwd=bundle / "course", check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        tools = b"".join(wheel.read(name) for name in names if "homework" in name).decode()
    assert {"course_utils/worlds/clinic.py", "course_tools/homework/_judging.py"} <= set(names)
    assert not [name for name in names if name.endswith(("key.py", "source.md"))]
    assert not [line for line in solution_lines() if line in tools]


# What the model answers say about each experiment. Each table is itself a mean over many logs.


def claims_hw1(env):
    raw, shifted = env["clipping"].values()
    assert raw.bias[1] < raw.bias[10] < 0 < shifted.bias[10] < shifted.bias[1]
    for table in (raw, shifted):
        assert table["root mean squared error"].idxmin() in (10, 20)
        assert table["standard deviation"].is_monotonic_increasing
        assert table.coverage[1] < 0.05 and table.coverage[np.inf] < 0.92
        assert abs(table.bias[np.inf]) < 0.04
    true, claimed = env["learning"]["True risk"], env["learning"]["Claimed risk"]
    assert true["straight line"][15000] > 0.37 > 0.32 > max(true.cubic[15000], true.ERM[15000])
    gap = true.ERM - claimed.ERM
    assert gap[200] > 0.1 and abs(gap[15000]) < 0.02
    assert true["cautious cubic"][200] < true.cubic[200]
    assert env["claims"].is_monotonic_decreasing and env["claims"][20] < 0


def claims_hw2(env):
    fixed, chosen, uniform, best_clip = env["kept"].to_numpy().T
    assert (best_clip == 1).all() and env["mean_slack"].iloc[:, 3].max() < 1
    assert fixed[2:].mean() > chosen[2:].mean() + 0.15 and (uniform == 1).all()
    slack = env["mean_slack"].iloc[:, 2]
    assert slack.min() > 1 and 8 < slack[200] / slack[2000] < 10.5
    sensible, misguided = (env["by_penalty"].iloc[:, j] for j in (0, 1))
    (held_sensible, held_misguided), (doctor, _) = env["tuned"].to_numpy()
    assert sensible.min() < 0.33 and sensible.min() < held_sensible < sensible[0]
    assert sensible.iloc[-1] > doctor
    assert misguided[0] < held_misguided < misguided[16]


def claims_hw3(env):
    J, risk = env["by_size"]["J"], env["by_size"]["true risk"]
    assert np.ptp(J.majoriser) < 0.003 and J.lazy.is_monotonic_decreasing
    assert J.majoriser[2] + 0.03 < J.lazy[2] < J["no penalty"][2]
    assert abs(J.lazy[32] - J.majoriser[32]) < 0.01
    assert (risk["no penalty"] < risk.majoriser).all()
    logger, from_zero, from_logger, uniform, learned = env["by_labels"].T.to_numpy()
    assert from_zero[0] < logger[0] and from_zero[-1] > logger[-1] > from_logger[-1]
    assert (logger - from_logger)[0] > 2 * (logger - from_logger)[-1]
    assert min(uniform[0], learned[0]) > 150 and max(uniform[-1], learned[-1]) < 25


def claims_hw4(env):
    sweep, logger = env["sweep"], np.mean(env["logger_errors"])
    error, best = sweep["true error"], sweep["held-out SNIPS"].idxmin()
    assert best in (0.8, 1) and error[best] < error.min() + 0.03 < logger < min(error[0], error[3])
    assert sweep["training mean weight"].is_monotonic_increasing


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("homework", HOMEWORK[:4])
def test_the_experiments_show_what_the_model_answers_say(edition, run_cells, homework, seed):
    folder = edition(seed) / "solutions" / homework
    env = run_cells(folder, lambda s: "" if TRAINING in s or "grader.check" in s else s)
    globals()[f"claims_{homework}"](env)
