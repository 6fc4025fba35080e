"""`blbf site`: what it refuses, and what it leaves alone."""

import json

import pytest

from course_tools import site
from course_tools.cli import main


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
