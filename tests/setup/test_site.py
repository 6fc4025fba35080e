"""`blbf site`: what it refuses, and what it leaves alone."""

import hashlib
import json
import sys

import pytest
from lesson_code import OUTLINE

from course_tools import site
from course_tools.cli import main
from course_tools.site import exercises, pages, runtime


def test_without_the_extra_it_gives_the_command(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(site, "_NEEDS", ["no_such_package"])
    assert main(["site", str(tmp_path)]) == 2
    assert 'pip install -e ".[site]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.html", "mine", "something other than this site"),
        (".blbf-site.json", json.dumps({"version": 2}), "newer version"),
        (".blbf-site.json", "{", "is damaged"),
    ],
)
def test_a_folder_that_is_not_ours_is_refused(
    monkeypatch, tmp_path, capsys, name, content, message
):
    monkeypatch.setattr(site, "_NEEDS", [])
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert main(["site", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [content]


def test_a_rebuild_removes_only_its_own_stale_pages(tmp_path):
    folder = tmp_path / "site"
    for page in ("old.html", "new.html"):
        (tmp_path / page).mkdir()
        (tmp_path / page / page).touch()
        site._publish(tmp_path / page, folder, site._earlier_files(folder))
        (folder / f"notes on {page}").touch()
    names = sorted(path.name for path in folder.glob("[!.]*"))
    assert names == ["new.html", "notes on new.html", "notes on old.html"]


def test_an_address_that_is_not_on_github_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["site", "--repository", "https://example.org/owner/course"])
    assert "https://github.com/OWNER/NAME" in capsys.readouterr().err


@pytest.fixture
def client(monkeypatch, tmp_path):
    """`client(code)` stands in for npm with a Python script. The cache is empty."""
    monkeypatch.setenv("BLBF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(site, "_NEEDS", [])
    monkeypatch.setattr(pages, "gather", lambda *_: pytest.fail("it began to draw the frames"))
    digest = hashlib.sha256(b"right").hexdigest()

    def use(code):
        monkeypatch.setattr(runtime, "_PINS", {"a.tgz": (digest, f"npm -c {code}")})
        monkeypatch.setattr(runtime.shutil, "which", lambda _: code and sys.executable)

    return use


@pytest.mark.parametrize(
    ("code", "cause"), [("", "npm is not installed"), ("exit('ENOTFOUND')", "ENOTFOUND")]
)
def test_with_no_runtime_it_says_so_and_strict_fails_at_once(client, tmp_path, capsys, code, cause):
    client(code)
    assert exercises.runtime_for(OUTLINE, strict=False) == []
    said = capsys.readouterr().err
    assert "no editors" in said and cause in said
    assert main(["site", str(tmp_path / "site"), "--strict"]) == 2
    assert cause in capsys.readouterr().err


def test_a_wrong_hash_is_refused_even_without_strict(client, tmp_path, capsys):
    client("open('a.tgz','w').write('wrong')")
    assert main(["site", str(tmp_path / "site")]) == 2
    assert "pinned SHA-256" in capsys.readouterr().err
    assert not list(tmp_path.rglob("a.tgz"))


def test_the_cache_serves_offline_unless_it_is_damaged(client):
    client("open('a.tgz','w').write('right')")
    (path,) = runtime.fetch()
    path.write_bytes(b"damaged")
    assert runtime.fetch()[0].read_bytes() == b"right"
    client("")
    assert runtime.fetch() == [path]
