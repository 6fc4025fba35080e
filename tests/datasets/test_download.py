"""`blbf data`, against a local server, and the readers of what it downloads."""

import stat
from pathlib import Path

import numpy as np
import pytest
import requests

from course_tools.cli import main
from course_utils.datasets import dataset_files, fetch, load_dataset
from course_utils.datasets._catalogue import CATALOGUE


def downloaded(name):
    assert main(["data", name]) == 0
    return load_dataset(name)


@pytest.mark.parametrize("name", ["scene", "yeast", "tmc"])
def test_dense_and_sparse_arff(server, name):
    data = downloaded(name)
    assert data.X_train.tolist() == [[0.5, 0], [0, -2], [0, 0]]
    assert data.y_train.tolist() == [[1, 0], [0, 1], [0, 0]]
    assert data.X_test.tolist() == [[1, 1], [0, 3]]
    assert data.labels == ("sea", "sky")


def test_reuters_topics_are_joined_on_the_story_id(server):
    data = downloaded("reuters")
    assert (data.X_train.shape, data.X_test.shape) == ((6, 47236), (2, 47236))
    stories = data.X_train[:, :8].toarray().argmax(axis=1)
    assert data.y_train.tolist() == np.eye(4)[stories % 4].tolist()
    assert "LYRL2004" in data.source


def test_official_cifar10(server):
    data = downloaded("cifar10")
    assert (data.X_train.shape, data.X_train.dtype) == ((20, 3, 32, 32), np.uint8)
    assert (data.X_train[:, :, 5, 7] == data.y_train[:, None] + [0, 100, 200]).all()
    assert data.source == "CIFAR-10, official binary version"


def test_fashion_mnist_is_shuffled_with_its_labels(server):
    data = downloaded("fashion-mnist")
    assert data.X_test.shape == (10, 1, 28, 28)
    assert data.X_test[:, 0, 3, 3].tolist() == data.y_test.tolist() != list(range(10))


def test_progress_is_shown_and_nothing_is_fetched_twice(server, capsys):
    assert main(["data", "obd"]) == 0
    out, err = capsys.readouterr()
    assert "obd is ready" in out and "7 MB" in err and "100%" in err
    assert main(["data", "obd"]) == 0
    assert len(server.requests) == 2


@pytest.mark.parametrize("step", [fetch, lambda name: main(["data", name])])
@pytest.mark.parametrize(("name", "size"), [("cifar10", "170 MB"), ("reuters", "size unknown")])
def test_the_size_is_said_before_the_first_request(server, capsys, monkeypatch, step, name, size):
    said, get = [], requests.get

    def listening(*args, **options):
        said.append(capsys.readouterr().err)
        return get(*args, **options)

    monkeypatch.setattr(requests, "get", listening)
    step(name)
    assert said[0].startswith(f"Downloading {name} ({size})")
    assert f"{name} is ready" in capsys.readouterr().out

    asked = len(server.requests)
    step(name)
    assert len(server.requests) == asked and "Downloading" not in capsys.readouterr().err


def test_an_interrupted_download_leaves_nothing_and_can_be_repeated(
    server, published, no_data, capsys
):
    server.hang_up_after = 150_000
    assert main(["data", "obd"]) == 2
    assert "`blbf data obd`" in capsys.readouterr().err
    assert list((no_data / "obd").iterdir()) == []

    server.hang_up_after = None
    assert main(["data", "obd"]) == 0
    assert [path.read_bytes() for path in dataset_files("obd")] == published["obd"]


def test_a_wrong_hash_leaves_nothing_behind(server, no_data, capsys):
    server.files["/scene/scene-train.arff"] = b"<html>Please log in to the hotel's network</html>"
    assert main(["data", "scene"]) == 2
    assert "does not have the published SHA-256" in capsys.readouterr().err
    assert list((no_data / "scene").iterdir()) == []


def test_a_file_that_has_moved(server, capsys):
    del server.files["/scene/scene-test.arff"]
    assert main(["data", "scene"]) == 2
    assert "scene-test.arff answered 404" in capsys.readouterr().err


@pytest.mark.parametrize("name", CATALOGUE)
@pytest.mark.parametrize("damage", ["truncated", "empty", "another file"])
def test_each_damaged_file_is_named_and_then_replaced(server, name, damage):
    assert main(["data", name]) == 0
    for path in dataset_files(name):
        whole = path.read_bytes()
        path.write_bytes({"truncated": whole[:-9], "empty": b""}.get(damage, b"<html>\xff</html>"))
        with pytest.raises(ValueError, match=f"(?s){path.name}.*`blbf data {name}`"):
            dataset_files(name) if name == "obd" else load_dataset(name)
        assert main(["data", name]) == 0
        assert path.read_bytes() == whole


def test_a_shared_folder_is_found_first_and_never_changed(server, tmp_path, monkeypatch, capsys):
    downloaded("scene")
    assert main(["data", "scene", "--to", str(tmp_path / "class")]) == 0
    monkeypatch.setenv("BLBF_DATA", str(tmp_path / "class"))
    path = dataset_files("scene")[0]
    assert path == tmp_path / "class/scene/scene-train.arff"
    assert path.stat().st_mode & stat.S_IROTH  # the class can read it

    path.write_text("mine", encoding="utf-8")
    assert main(["data", "scene"]) == 2
    assert str(path) in capsys.readouterr().err
    assert path.read_text(encoding="utf-8") == "mine"


def test_the_list_gives_each_state_and_downloads_nothing(server, capsys):
    downloaded("yeast")
    capsys.readouterr()
    assert main(["data"]) == 0
    states = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines()[:9])
    assert (states["digits"], states["yeast"], states["cifar10"]) == ("built", "found", "missing")
    assert len(server.requests) == 2


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_page_gives_each_downloads_size(name):
    page = (Path(__file__).parents[2] / "docs/data.md").read_text(encoding="utf-8")
    row = next(line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
    size = CATALOGUE[name].size.removeprefix("size ")
    assert row.split(" | ")[-1].startswith(size)


def test_an_unknown_name_lists_the_known_ones(server, capsys):
    assert main(["data", "cifar"]) == 2
    assert "no dataset called 'cifar'. Choose from: digits" in capsys.readouterr().err
