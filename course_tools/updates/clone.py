"""`python start.py update`: what `git pull` does, for a clone in which a student works.

Git merges by line, which can break a notebook or lose a correction. So the files are delivered as
they are to a copy, and Git is only told that it has happened.
"""

import io
import os
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path

from .folder import deliver
from .record import VERSION, Files, Record, digest, whole_digest

_DELIVERED = "refs/blbf/delivered"  # the course's commit at the last update
_AUTHOR = ["-c", "user.name=Course update", "-c", "user.email=update@course.invalid"]


def update_clone(root: Path) -> list[str]:
    if not (root / ".git").exists():
        raise ValueError(
            f"{root} is not a Git clone. Download the course again, and run "
            "`python start.py lab DIR` there, with DIR the folder that holds your work."
        )
    private = Path(_ask(root, "rev-parse", "--absolute-git-dir"))
    if (private / "MERGE_HEAD").exists() or _ask(root, "ls-files", "--unmerged"):
        raise ValueError("Git has a merge or a conflict unfinished. `git status` says what to do.")
    record = Record.read(private / "blbf-copy.json")
    if record.version > VERSION:
        raise ValueError("A newer release has updated this clone. Check out that release first.")
    _git(root, "fetch", "--quiet")
    mine, new = _ask(root, "rev-parse", "HEAD"), _find(root, "rev-parse", "@{upstream}")
    if not new:
        raise ValueError(
            "You are not on the course's branch. Finish any rebase, and `git switch` to that "
            "branch. Or make yours follow it, as in `git branch --set-upstream-to=origin/main`."
        )
    # After a force-push, the commits that the lecturer dropped must not pass for her own.
    last = _find(root, "rev-parse", _DELIVERED) or _find(root, "merge-base", "--fork-point", "@{u}")
    if not (old := _find(root, "merge-base", mine, new, last or new)):
        raise ValueError("The course has a new history. Clone it again, and copy your work there.")

    for name, content in files_at(root, old).items():
        if not record.knows(name, digest(name, content)):  # Git itself delivered this version
            record.placed[name] = digest(name, content)
        record.add(name, digest(name, content), whole_digest(content))
    news = deliver(files_at(root, new), root, record, private / "blbf-copy.json")
    for entry in os.fsdecode(_git(root, "ls-tree", "-rz", new)).split("\0"):
        if entry.startswith("100755") and (path := root / entry.partition("\t")[2]).is_file():
            path.chmod(path.stat().st_mode | 0o111)

    # None of these touches a file in the folder.
    changed, head = _git(root, "diff", "--name-only", "--no-renames", "-z", old, new), new
    if mine != old:  # she commits her work, so the commit holds her files and not the course's
        _git(root, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=changed)
        merge = ["-p", mine, "-p", new, "-m", "Update the course", _ask(root, "write-tree")]
        head = _ask(root, *_AUTHOR, "commit-tree", *merge) if old != new else mine
    elif changed:  # an edit shows as a change to the new version
        paths = ["--pathspec-from-file=-", "--pathspec-file-nul"]
        _git(root, "--literal-pathspecs", "reset", "--quiet", *paths, new, given=changed)
    _git(root, "reset", "--quiet", "--soft", head)
    _git(root, "update-ref", _DELIVERED, new)
    return [*news, "The course is up to date."]


def files_at(root: Path, commit: str) -> Files:
    with zipfile.ZipFile(io.BytesIO(_git(root, "archive", "--format=zip", "-0", commit))) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist() if not name.endswith("/")}


def _find(root: Path, *words: str) -> str | None:
    with suppress(ValueError):  # there is no such commit
        return _ask(root, *words)
    return None


def _ask(root: Path, *words: str) -> str:
    return _git(root, *words).decode().strip()


def _git(root: Path, *words: str, given: bytes | None = None) -> bytes:
    done = subprocess.run(["git", *words], cwd=root, input=given, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise ValueError(f"`git {' '.join(words)}` failed. No edit was lost.\n{reason}")
    return done.stdout
