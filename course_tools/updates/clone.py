"""`python start.py update`: what `git pull` does, for a clone in which a student works.

Git merges by line, which can break a notebook or lose a correction. So the files are delivered as
they are to a copy, and Git is only told that it has happened.
"""

import io
import subprocess
import zipfile
from pathlib import Path

from .folder import deliver
from .record import VERSION, Files, Record, digest, whole_digest


def update_clone(root: Path) -> list[str]:
    if not (root / ".git").exists():
        raise ValueError(
            f"{root} is not a Git clone. Download the course again, and run "
            "`python start.py lab DIR` there, with DIR the folder that holds your work."
        )
    private = Path(_ask(root, "rev-parse", "--absolute-git-dir"))
    if (private / "MERGE_HEAD").exists():
        raise ValueError("A merge is unfinished. Commit it or run `git merge --abort`, and retry.")
    record = Record.read(private / "blbf-copy.json")
    if record.version > VERSION:
        raise ValueError("A newer release has updated this clone. Check out that release first.")
    _git(root, "fetch", "--quiet")
    mine, new = _ask(root, "rev-parse", "HEAD", "@{upstream}").split()
    old = _ask(root, "merge-base", mine, new)
    if old == new:
        return ["The course is up to date."]

    for name, content in files_at(root, old).items():
        if not record.knows(name, digest(name, content)):  # Git itself delivered this version
            record.placed[name] = digest(name, content)
        record.add(name, digest(name, content), whole_digest(content))
    news = deliver(files_at(root, new), root, record, private / "blbf-copy.json")

    # None of these touches a file in the folder. An edit shows as a change to the new version.
    if changed := _git(root, "diff", "--name-only", "--no-renames", "-z", old, new):
        paths = ["--pathspec-from-file=-", "--pathspec-file-nul"]
        _git(root, "--literal-pathspecs", "reset", "--quiet", *paths, new, given=changed)
    if mine != old:  # she has made commits of her own, which must stay in her history
        tree = _ask(root, "write-tree")
        new = _ask(root, "commit-tree", tree, "-p", mine, "-p", new, "-m", "Update the course")
    _git(root, "reset", "--quiet", "--soft", new)
    return [*news, "The course is up to date."]


def files_at(root: Path, commit: str) -> Files:
    with zipfile.ZipFile(io.BytesIO(_git(root, "archive", "--format=zip", "-0", commit))) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist() if not name.endswith("/")}


def _ask(root: Path, *words: str) -> str:
    return _git(root, *words).decode().strip()


def _git(root: Path, *words: str, given: bytes | None = None) -> bytes:
    done = subprocess.run(["git", *words], cwd=root, input=given, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise ValueError(f"`git {' '.join(words)}` failed. Your work is as you left it.\n{reason}")
    return done.stdout
