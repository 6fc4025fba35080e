"""The built assignments: fresh, free of solutions, and fair to wrong and to unusual answers.

Answers are run in this process against the test files of the real grading bundle.
"""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from course_tools.cli import main
from course_tools.homework._otter import _verdict

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
HOMEWORK = ["hw1", "hw2", "hw3", "hw4"]
TRAINING = (
    "best = min(networks, key=lambda net: snips(challenge.losses, weights(net, challenge))[0])"
)
BEST = "best(contexts)"
IPS = "return u.mean(), u.std(ddof=1) / np.sqrt(len(u))"
CLIP = "return rho if clip is None else np.minimum(clip, rho)"
FITS = "return np.column_stack([np.polyval(fit, x_new) for fit in fits])"
LOG_POLICY = "return scores - special.logsumexp(scores, axis=1, keepdims=True)"
GRADIENT = "return d_u.mean(axis=0) + variance_penalty * d_std_error + 2 * l2_penalty * w"
MOMENTS = "return u.mean(axis=1), u.var(axis=1, ddof=1)"
BATCHES = "weighted_loss = weight = 0.0"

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
    ("hw1", "q3", "ddof=1", "ddof=0", "variance divides by n"),
    ("hw1", "q3", "u = losses * rho", "u = -losses * rho", "treats the loss as a reward"),
    ("hw1", "q3", "u = losses * rho", "u = losses * rho / len(rho)", "divides by n twice"),
    ("hw1", "q3", "return u.mean(),", "return u.sum() / rho.sum(),", "sum of the weights"),
    ("hw1", "q3", "u = losses * rho", "losses *= rho; u = losses", "changes an array"),
    ("hw1", "q3", IPS, "return 0.7, 0.43588989", "Tried on three rows"),
    ("hw1", "q3", IPS, "return u.mean(), 0.1", "Right: the estimate. Wrong: the standard error"),
    ("hw1", "q3", IPS, "raise SystemExit", "raised SystemExit"),
    ("hw1", "q6", "x[actions == y], losses[actions == y]", "x, losses", "one curve"),
    ("hw1", "q6", "x[actions == y], losses[actions == y]", "x, losses * (actions == y)", "unknown"),
    ("hw1", "q7", "(proba * predicted).sum(axis=1)", "(proba * predicted)", "over the actions"),
    ("hw1", "q8", "estimates.argmin()", "estimates.argmax()", "as a reward"),
    ("hw1", "q8", "(losses / propensities)", "losses", "leaves out the propensities"),
    ("hw1", "q8", "estimates.argmin()", "np.flatnonzero(estimates == estimates.min())[-1]", "tie"),
    ("hw2", "q1", "ddof=1", "ddof=0", "variance divides by n"),
    ("hw2", "q1", "np.minimum(clip, 1 / propensities)", "1 / propensities", "ignores `clip`"),
    ("hw2", "q2", "hand_variance_term = ", "hand_variance_term = 1.1 * ", "That is not it"),
    ("hw2", "q4", "2 * n_policies / eta", "2 / eta", "for one policy"),
    ("hw2", "q4", "(3 * (n - 1))", "(3 * n)", "n for n - 1"),
    ("hw2", "q7", "means + variance_penalty", "means - variance_penalty", "as if the loss"),
    ("hw2", "q7", "np.sqrt(variances / n)", "variances / n", "not the standard error"),
    ("hw2", "q8", "(held_means + held_errors)", "train_means", "training rows"),
    ("hw2", "q8", "(held_means + held_errors)", "held_means", "standard error out"),
    ("hw3", "q2", "-(t**2)", "t**2", "wrong sign"),
    ("hw3", "q2", "np.linspace(-1, 1, n_actions)[y]", "DOSES[y]", "assumes 7 actions"),
    ("hw3", "q3", LOG_POLICY, "return np.log(special.softmax(scores, axis=1))", "NaN or infinity"),
    ("hw3", "q3", "scores, axis=1, keepdims", "scores, axis=0, keepdims", "over the patients"),
    ("hw3", "q4", "l2_penalty * (w @ w)", "l2_penalty * np.linalg.norm(w)", "not squared"),
    ("hw3", "q4", "actions]) / propensities", "actions])", "leaves out the propensities"),
    ("hw3", "q6", "(u * (rho < clip))", "u", "clipped row"),
    ("hw3", "q6", ' - np.einsum("iy,iyf->if", proba, Phi)', "", "Z(x)"),
    ("hw3", "q6", "2 * l2_penalty * w", "l2_penalty * w", "half"),
    ("hw3", "q6", " if std_error > 0 else 0", "", "variance is 0"),
    (
        "hw3", "q6", GRADIENT,
        "return optimize.approx_fprime(w, objective, 1e-8, Phi, actions, losses, propensities,"
        " variance_penalty, l2_penalty, clip)", "Finite differences",
    ),
    ("hw3", "q8", "[column[:n_train] for", "[column for", "first n_train rows"),
    ("hw3", "q8", "*held, 1, 0, np.inf", "*train, 1, 0, np.inf", "training rows"),
    ("hw3", "q8", "*held, 1, 0, np.inf", "*held, *pair, np.inf", "its own penalties"),
    ("hw4", "q1", "hand_snips = ", "hand_snips = 1 - ", "as a reward"),
    ("hw4", "q2", "(losses - value) * rho", "losses * rho", "does not centre"),
    ("hw4", "q2", "losses @ rho / rho.sum()", "np.mean(losses * rho)", "as IPS does"),
    ("hw4", "q3", BATCHES, "return np.mean([snips(*batch)[0] for batch in batches])", "per-batch"),
    ("hw4", "q3", "+= losses @ rho", "+= snips(losses, rho)[0] * rho.sum()", "all 0"),
    ("hw4", "q5", "(losses - translation)", "losses", "ignores the translation"),
    ("hw4", "q5", "(chosen - proba)", "(proba - chosen)", "as a reward"),
    ("hw4", "q5", "(chosen - proba) / len(u)", "(chosen - proba)", "a sum over the rows"),
    ("hw4", "q7", BEST, "np.tile([1, 0, 0, 0, 0], (len(contexts), 1))", "of the gap"),
    ("hw4", "q7", "np.eye(5)[proba.argmax(axis=1)]", "np.zeros(len(contexts))", "np.eye(5)"),
    ("hw4", "q7", "np.eye(5)[proba.argmax(axis=1)]", "np.zeros((len(contexts), 5))", "sum 1"),
]  # fmt: skip

# (homework, question, a piece of the solution, another right way)
RIGHT = [
    ("hw1", "q1", "hand_ips = ", "hand_ips = np.array([-0.0004]) + "),
    ("hw1", "q2", CLIP, "return [r if clip is None else min(r, clip) for r in rho]"),
    ("hw1", "q3", IPS, "from scipy import stats; return [sum(u) / len(u), stats.sem(u)]"),
    ("hw1", "q3", IPS, "import pandas as pd; return pd.Series(u).agg(['mean', 'sem'])"),
    ("hw1", "q3", "u = losses * rho", "u = np.float32(losses * rho)"),
    (
        "hw1", "q6", FITS,
        "return np.vander(x_new, degree + 1) @ np.transpose([np.linalg.lstsq(np.vander("
        "x[actions == y], degree + 1), losses[actions == y])[0] for y in range(3)])",
    ),
    ("hw1", "q7", "(proba * predicted).sum(axis=1)", "np.diag(proba @ predicted.T)"),
    (
        "hw1", "q8", "(table == actions) @ (losses / propensities) / len(actions)",
        "np.array([ips(losses, weights(np.eye(3)[h], actions, propensities))[0] for h in table])",
    ),
    ("hw2", "q1", MOMENTS, "return np.stack([u.mean(1), np.diag(np.cov(u))])"),
    ("hw2", "q4", "np.log(2 * n_policies / eta)", "np.log(2) + np.log(n_policies) - np.log(eta)"),
    (
        "hw2", "q8", "return grid[np.argmin((held_means + held_errors)[nominees])]",
        "return min(zip(grid, nominees), key=lambda g: held_means[g[1]] + held_errors[g[1]])[0]",
    ),
    ("hw3", "q3", LOG_POLICY, "return scores - np.logaddexp.reduce(scores, axis=1)[:, None]"),
    (
        "hw3", "q6", "std_error = np.sqrt(u.var(ddof=1) / n)",
        "std_error = objective(w, Phi, actions, losses, propensities, 1, 0, clip)"
        " - objective(w, Phi, actions, losses, propensities, 0, 0, clip)",
    ),
    ("hw3", "q8", "*train, *pair", "*train, variance_penalty=pair[0], l2_penalty=pair[1]"),
    ("hw4", "q3", BATCHES, "return snips(*map(np.concatenate, zip(*batches)))[0]"),
    ("hw4", "q5", "special.softmax(scores, axis=1)", "np.exp(special.log_softmax(scores, 1))"),
]  # fmt: skip

# Right answers that are borrowed: by an import, under another name, or through a helper.
BORROWED = [
    (
        "hw1", "q3", IPS,
        "from course_utils import BanditLog, estimators; "
        "e = estimators.ips(BanditLog(None, 0 * rho, losses, 0 * rho + 1e-3), rho * 1e-3); "
        "return e.value, e.std_error",
    ),
    (
        "hw2", "q4", "L = np.log(2 * n_policies / eta)",
        "from course_utils.bounds import bernstein_bound as mine; "
        "return mine(0, variances, n, clip=clip, n_policies=n_policies, eta=eta).value",
    ),
    (
        "hw3", "q4", "n = len(actions)",
        "from course_utils.objectives import Objective as J; "
        "return J(False, variance_penalty, clip)(log_policy(w, Phi)[range(len(actions)), actions],"
        " losses, propensities)[0] + l2_penalty * w @ w",
    ),
]  # fmt: skip


@pytest.fixture
def grade_answer(edition, run_cells, monkeypatch):
    """The (verdict, points possible) of a question, when the solution has `new` for `old`."""

    def grade(homework, question, old, new):
        from otter.test_files import ExceptionTestFile

        found = []

        def edit(source):
            found.append(old in source)
            slow = "grader." in source
            return "" if slow else source.replace(TRAINING, "best = np.abs").replace(old, new)

        env = run_cells(edition(0) / "solutions" / homework, edit)
        assert any(found), "the solution has changed: update this case"
        bundle = edition(0) / "bundles" / homework
        monkeypatch.chdir(bundle / "files" if (bundle / "files").exists() else bundle)
        result = ExceptionTestFile.from_file(str(bundle / "tests" / f"{question}.py"))
        result.run(env)
        return _verdict(result), round(result.possible, 2)

    return grade


@pytest.mark.parametrize("homework, question, old, new, hint", WRONG)
def test_a_wrong_answer_loses_points_and_is_told_why(
    grade_answer, homework, question, old, new, hint
):
    verdict, possible = grade_answer(homework, question, old, new)
    assert verdict["score"] <= possible - 2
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
    pasted = "return {5: (0.7, 0.43588989), 3: (-0.66666667, 0.44095855)}.get(len(u), (0, 0))"
    verdict, possible = grade_answer("hw1", "q3", IPS, pasted)
    assert (verdict["score"], possible) == (2, 10)


def test_the_challenge_allows_the_library_and_a_linear_policy_earns_only_part(grade_answer):
    linear = "__import__('course_utils').ModelTheWorld().fit(challenge).predict_proba(contexts)"
    verdict, possible = grade_answer("hw4", "q7", BEST, linear)
    assert 0 < verdict["score"] < possible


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
    (folder / "tests/q2.py").write_bytes(files["tests/q2.py"].replace(b"0.7", b"0.6"))
    (folder / "tests/q3.py").rename(folder / "tests/q30.py")
    changed = ["hw1.ipynb", "tests/q2.py", "tests/q3.py", "tests/q30.py"]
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


@pytest.mark.parametrize("homework", HOMEWORK)
def test_another_seed_gives_other_data_and_answers(edition, run_cells, homework):
    def answers(seed):
        folder = edition(seed) / "solutions" / homework
        env = run_cells(folder, lambda s: "" if "grader." in s or TRAINING in s else s)
        return [env[name] for name in env if name.startswith("hand_")], env["SEED"]

    (first, first_data), (second, second_data) = answers(0), answers(1)
    assert first_data != second_data
    assert np.abs(np.subtract(first, second)).max() > 0.01
    if homework == "hw4":
        for name in ("challenge_log.csv", "challenge_truth.csv"):
            assert (
                len({(edition(s) / "bundles/hw4/files" / name).read_bytes() for s in (0, 1)}) == 2
            )


def solution_lines():
    """The longer lines of every code solution, model answer and rubric."""
    for path in (ROOT / "instructor" / "homework").glob("hw*/source.md"):
        text = path.read_text(encoding="utf-8")
        secret = r"# BEGIN SOLUTION(.*?)# END SOLUTION|#### Solution(.*?)(?=\n#{2,3} |<<hand_in>>)"
        given = re.sub(secret, "", text, flags=re.DOTALL)
        for block in re.findall(secret, text, flags=re.DOTALL):
            lines = map(str.strip, "".join(block).splitlines())
            yield from (line for line in lines if len(line) > 45 and line not in given)


def test_handouts_hold_no_solution_hidden_test_or_truth(edition):
    texts = []
    for path in (edition(0) / "handouts").glob("hw?/**/*.*"):
        assert "truth" not in path.name
        texts.append(path.read_text(encoding="utf-8"))
        if path.suffix == ".ipynb":
            texts += ["".join(cell["source"]) for cell in json.loads(texts[-1])["cells"]]
    handed_out, secrets = "\n".join(texts), list(solution_lines())
    assert len(secrets) > 100
    for secret in ["SOLUTION", "hidden=True", "Rubric", "challenge_truth", *secrets]:
        assert secret not in handed_out
    assert set(re.findall(r"^hand_\w+ = (.*)", handed_out, re.MULTILINE)) == {"..."}


def test_the_bundle_installs_a_course_that_holds_no_solutions(edition, tmp_path):
    pytest.importorskip("hatchling")
    bundle = edition(0) / "bundles" / "hw1"
    assert "- /autograder/source/course" in (bundle / "environment.yml").read_text(encoding="utf-8")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(command, cwd=bundle / "course", check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        tools = b"".join(wheel.read(name) for name in names if "homework" in name).decode()
    assert {"course_utils/worlds/clinic.py", "course_tools/homework/expect.py"} <= set(names)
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


def claims_hw2(env):
    fixed, chosen, uniform = env["kept"].to_numpy().T
    assert fixed[2:].mean() > chosen[2:].mean() + 0.15 and (uniform == 1).all()
    slack = env["mean_slack"].iloc[:, 2]
    assert slack.min() > 1 and 8 < slack[200] / slack[2000] < 10.5
    sensible, misguided = (env["by_penalty"].iloc[:, j] for j in (0, 1))
    (held_sensible, held_misguided), (doctor, _) = env["tuned"].to_numpy()
    assert sensible.min() < 0.33 and sensible.min() < held_sensible < sensible[0]
    assert sensible.iloc[-1] > doctor
    assert misguided[0] < held_misguided < misguided[16]


def claims_hw3(env):
    raw, shifted = env["maps"].loc["Trained on δ"], env["maps"].loc["Trained on δ - 1"]
    logger = env["LEVELS"]["logger"]
    assert raw["mean weight"].to_numpy().mean() < 0.6 < 1 < shifted["mean weight"].to_numpy().mean()
    assert (raw["true risk"].to_numpy() > logger).mean() > 0.5
    assert shifted["true risk"].dose.mean() < shifted["true risk"].separate.mean() < logger
    opinions, chosen = env["opinions"], np.mean(env["chosen"])
    assert opinions["training IPS"].idxmin() == (1e-6, 0) and opinions["training IPS"].min() < 0
    true = opinions["true risk"]
    assert true[1e-6, 8] < true[1e-6, 0] and true[1e-6, 64] > env["failure_new"].mean()
    assert chosen < min(true[1e-6, 0], true.min() + 0.05, logger - 0.1)


def claims_hw4(env):
    sweep, logger = env["sweep"], np.mean(env["logger_errors"])
    error, best = sweep["true error"], sweep["held-out SNIPS"].idxmin()
    assert best in (0.8, 1) and error[best] < error.min() + 0.03 < logger < min(error[0], error[3])
    assert sweep["training mean weight"].is_monotonic_increasing


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("homework", HOMEWORK)
def test_the_experiments_show_what_the_model_answers_say(edition, run_cells, homework, seed):
    folder = edition(seed) / "solutions" / homework
    env = run_cells(folder, lambda s: "" if TRAINING in s or "grader.check" in s else s)
    globals()[f"claims_{homework}"](env)
