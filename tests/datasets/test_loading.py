"""The digits, the other copies that can stand in for a download, and the real files."""

import bz2
import errno
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from course_utils.datasets import DatasetNotFoundError, _pictures, load_dataset


@pytest.fixture
def folder(no_data, tmp_path, monkeypatch):
    monkeypatch.setenv("BLBF_DATA", str(tmp_path / "data"))
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def picture(shade, kind="PNG", size=32):
    image, buffer = Image.new("RGB", (size, size), (shade, 0, 255)), io.BytesIO()
    image.putpixel((31, 0), (shade, 9, 255))  # top right
    image.save(buffer, kind)
    return buffer.getvalue()


def pictures_by_class(kind="PNG"):
    return {
        f"{split}/{name}/{i}.{kind.lower()}": picture(20 * c, kind)
        for split, count in (("train", 2), ("test", 1))
        for c, name in enumerate(_pictures.CIFAR_CLASSES)
        for i in range(count)
    }


def test_digits_and_their_derived_labels(no_data):
    digits, derived = load_dataset("digits"), load_dataset("digits-multilabel")
    assert (digits.X_train.shape, digits.X_test.shape) == ((1347, 64), (450, 64))
    assert digits.X_train.max() == 1 and (derived.X_test == digits.X_test).all()
    assert derived.labels == ("even", "five or more", "prime", "has a loop")
    assert (derived.y_train[digits.y_train == 6] == [1, 1, 0, 1]).all()
    assert (derived.y_test[digits.y_test == 3] == [0, 0, 1, 0]).all()


def test_missing_data_gives_the_command_and_no_path(no_data, tmp_path, monkeypatch):
    with pytest.raises(DatasetNotFoundError, match="`blbf data reuters`") as error:
        load_dataset("reuters")
    assert str(tmp_path) not in str(error.value)
    monkeypatch.setenv("BLBF_DATA", str(tmp_path / "misspelt"))
    with pytest.raises(DatasetNotFoundError, match="BLBF_DATA names a folder that does not exist"):
        load_dataset("reuters")


def test_half_a_dataset_names_the_other_half(folder):
    (folder / "scene").mkdir()
    (folder / "scene/scene-train.arff").touch()
    with pytest.raises(DatasetNotFoundError, match="scene-test.arff is missing"):
        load_dataset("scene")


def test_npz_copy_and_a_wrong_one(folder, published):
    X, Y = np.arange(10).reshape(5, 2), np.eye(5, 2, dtype=np.uint8)
    arrays = dict(X_train=X[:3], Y_train=Y[:3], X_test=X[3:], Y_test=Y[3:], labels=["sea", "sky"])
    np.savez(folder / "scene.npz", **arrays)
    assert load_dataset("scene").X_test.tolist() == [[6, 7], [8, 9]]

    (folder / "yeast.npz").write_bytes((folder / "scene.npz").read_bytes()[:-40])
    np.savez(folder / "tmc2007_500.npz", **{**arrays, "X_test": X})
    np.savez(folder / "rcv1_top4.npz", **arrays)
    for name, message in [
        ("yeast", "yeast.npz.*not a complete"),
        ("tmc", r"tmc2007_500.npz.*\(5, 2\), not \(2, 2\)"),
        ("reuters", "rcv1_top4.npz.*no array called 'data'"),
    ]:
        with pytest.raises(ValueError, match=f"{message}.*`blbf data {name}`"):
            load_dataset(name)


def test_reuters_from_libsvm(folder, published):
    lines = "".join(f"4,33,{(59, 102)[i % 2]} {i + 1}:1\n" for i in range(8))
    (folder / "rcv1_topics_train.svm.bz2").write_bytes(bz2.compress(lines.encode()))
    data = load_dataset("reuters")
    expected = [[1, 0, 0, 1] if word % 2 else [1, 1, 0, 0] for word in data.X_train.indices]
    assert data.y_train.tolist() == expected and len(expected) == 6


@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
def test_pictures_by_class(folder, tar, form):
    files = {**pictures_by_class(), "train/cat/._0.png": b"litter", "README.md": b"hello"}
    if form == "tar":
        nested = {f"top/{name}": content for name, content in files.items()}
        (folder / "cifar10.tar.gz").write_bytes(tar(nested))
    else:
        for name, content in files.items():
            (folder / "cifar10" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "cifar10" / name).write_bytes(content)
    if form == "zip":
        shutil.make_archive(folder / "cifar10", "zip", folder / "cifar10")
    data = load_dataset("cifar10")
    assert data.source == "CIFAR-10, PNG copy with 20 training and 10 test pictures"
    assert data.X_train[:, :, 0, 31].tolist() == [[20 * c, 9, 255] for c in data.y_train]
    assert data.y_train.tolist() != sorted(data.y_train)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train/cat/9.png": picture(0, size=64)}, "9.png is 64 x 64 pixels"),
        ({"train/cat/9.png": picture(0)[:50]}, "9.png is not a complete picture"),
        ({"train/wolf/9.png": picture(0)}, "wolf/9.png is not in a folder named after"),
        ({"test/cat/0.png": None}, "test set does not hold exactly the ten classes"),
    ],
    ids=["size", "truncated", "unknown class", "missing class"],
)
def test_a_bad_picture_is_named(folder, tar, change, message):
    files = {
        name: content for name, content in {**pictures_by_class(), **change}.items() if content
    }
    (folder / "cifar10.tar.gz").write_bytes(tar(files))
    with pytest.raises(ValueError, match=f"cifar10.tar.gz.*{message}"):
        load_dataset("cifar10")


def test_an_archive_is_never_unpacked(folder, tar, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    files = {**pictures_by_class("JPEG"), "../stray.txt": b"x", str(tmp_path / "stray.md"): b"x"}
    (folder / "cifar10_jpeg.tar.gz").write_bytes(tar(files))
    assert load_dataset("cifar10").source.startswith("CIFAR-10, JPEG-compressed copy")
    assert [*tmp_path.rglob("stray*"), *tmp_path.rglob("*.jpeg")] == []


def test_the_decoded_cache_is_used_but_never_stale(folder, no_data, tar, monkeypatch):
    archive, files = folder / "cifar10.tar.gz", pictures_by_class()
    archive.write_bytes(tar(files))
    load_dataset("cifar10").X_train[:] = 0  # the caller's own business
    with monkeypatch.context() as patch:
        patch.setattr(_pictures, "_members", None)
        X = load_dataset("cifar10").X_train
    assert X.max() == 255 and type(X) is np.ndarray and isinstance(X.base, np.memmap)
    del X  # Windows deletes no file that is mapped

    (entry,) = no_data.rglob("*.pkl")
    for damaged in entry.read_bytes()[:20_000], b"\x93NUM":
        entry.unlink()
        entry.write_bytes(damaged)
        assert load_dataset("cifar10").X_train.max() == 255

    archive.write_bytes(tar({**files, "train/cat/9.png": picture(0)}))
    assert len(load_dataset("cifar10").X_train) == 21


def test_a_change_to_the_decoder_is_noticed_and_old_copies_go(
    folder, no_data, tar, tmp_path, monkeypatch
):
    (folder / "cifar10.tar.gz").write_bytes(tar(pictures_by_class()))
    code = shutil.copytree(Path(_pictures.__file__).parent, tmp_path / "code")
    monkeypatch.setattr(_pictures, "__file__", str(code / "_pictures.py"))
    for edit, name in enumerate(["_pictures.py", "_reading.py", "_pictures.py"]):
        (code / name).write_text(f"# {edit}", encoding="utf-8")
        monkeypatch.setattr(_pictures, "shuffled", lambda n, by=edit: np.roll(range(n), by))
        assert load_dataset("cifar10").y_test[edit] == 0
    assert len(list(no_data.rglob("*.pkl"))) == 2


def test_a_full_disk_only_costs_time(folder, tar, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("joblib.numpy_pickle.dump", full)
    (folder / "cifar10.tar.gz").write_bytes(tar(pictures_by_class()))
    with pytest.warns(Warning, match="No space"):
        assert load_dataset("cifar10").X_test.shape == (10, 3, 32, 32)


def test_a_cache_that_cannot_be_written_only_costs_time(folder, no_data, tar):
    no_data.write_text("a file where the folder should be", encoding="utf-8")
    (folder / "cifar10.tar.gz").write_bytes(tar(pictures_by_class()))
    assert load_dataset("cifar10").X_test.shape == (10, 3, 32, 32)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "mean"), [("scene", 1.07), ("yeast", 4.24), ("tmc", 2.16)])
def test_real_benchmarks_have_their_published_labels_per_row(real_data, name, mean):
    data = real_data(name)
    assert np.vstack([data.y_train, data.y_test]).sum(1).mean() == pytest.approx(mean, abs=0.01)


@pytest.mark.slow
def test_real_reuters(real_data):
    data = real_data("reuters")
    assert data.X_train.format == "csr" and data.y_train.any(axis=1).all()
    assert np.allclose(data.X_test.power(2).sum(axis=1), 1, atol=1e-2)
    assert data.y_train.mean(axis=0) == pytest.approx([0.46, 0.15, 0.29, 0.27], abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "n"), [("cifar10", 50_000), ("fashion-mnist", 60_000)])
def test_real_pictures_are_balanced_from_the_first_rows(real_data, name, n):
    data = real_data(name)
    assert np.bincount(data.y_train).tolist() == [n // 10] * 10
    assert np.bincount(data.y_train[:1000], minlength=10).min() > 70
    # Pictures and labels go together: the nearest class mean is right far more often than 10%.
    X, test = (X[:2000].reshape(2000, -1).astype(float) for X in (data.X_train, data.X_test))
    means = np.array([X[data.y_train[:2000] == c].mean(axis=0) for c in range(10)])
    guesses = (test @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1)
    assert (guesses == data.y_test[:2000]).mean() > 0.2
