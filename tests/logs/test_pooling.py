"""Logs are pooled by name, and keep what they know of their rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from course_utils import BanditLog, ModelTheWorld, read_log
from course_utils.formats import from_dataframe
from course_utils.loop import pooled


def month(seed, actions=("boots", "coat", "hat"), towns=("Bern", "Chur"), **more):
    """Only a scarf in Thun and a coat elsewhere ever pay."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"rain": rng.random(200), "town": rng.choice(towns, 200), **more})
    frame["action"] = rng.choice(actions, 200)
    right = np.where(frame.town == "Thun", "scarf", "coat")
    return frame.assign(loss=frame.rain / 9 + (frame.action != right), pscore=1 / len(actions))


@pytest.mark.parametrize("shops", [[1, 2] * 100, range(200)], ids=["dense", "sparse"])
def test_actions_and_features_are_matched_by_name(shops):
    later = month(1, ("coat", "hat", "scarf"), ("Chur", "Thun"), shop=shops).iloc[:, ::-1]
    frames = month(0, shop=1), later.assign(rain=later.rain.mask(later.index < 9))
    log = pooled([from_dataframe(frame, categorical=["shop"]) for frame in frames])
    whole = pd.concat(frames)
    assert log.names.actions == ("boots", "coat", "hat", "scarf")
    assert list(np.array(log.names.actions)[log.actions]) == list(whole.action)
    assert {"rain=missing", "town=Bern", "town=Thun"} < set(log.names.features)
    assert sparse.issparse(log.contexts) == (len(set(shops)) > 2)
    assert abs(log.contexts - log.names.contexts(whole)).max() == 0
    rows = [{"rain": 0.5, "town": town, "shop": 1} for town in ("Bern", "Thun")]
    assert list(ModelTheWorld().fit(log).decide(rows)) == ["coat", "scarf"]


def test_a_sparse_log_is_pooled_with_a_dense_one():
    logs = [BanditLog(kind([[1.0, 0.0]]), [0], [0], 0.5) for kind in (np.array, sparse.csr_array)]
    assert pooled([logs[0], *logs]).contexts.toarray().tolist() == [[1, 0]] * 3


def test_plain_logs_and_vowpal_wabbit_lines(tmp_path):
    X, feedback = pd.DataFrame({"a": [1, 2], "b": [3, 4]}), ([0, 1], [0, 1], 0.5)
    log = pooled([BanditLog(X, *feedback), BanditLog(X[["b", "a"]], *feedback, n_actions=3)])
    assert (log.contexts.tolist(), log.n_actions) == ([[1, 3], [2, 4]] * 2, 3)
    assert pooled([BanditLog(None, [[0, 1]], [1], 0.25)] * 2).n_labels == 2
    (tmp_path / "1.vw").write_text("1:0:0.5 | wet\n")
    (tmp_path / "2.vw").write_text("2:0:0.5 | dry:2\n")
    log = pooled([read_log(tmp_path / name) for name in ("1.vw", "2.vw")])
    assert log.names.features == ("dry", "wet") and log.names.actions == (1, 2)
    assert_array_equal(log.contexts.toarray(), [[0, 1], [2, 0]])


def test_units_times_seen_rows_and_wholes_are_kept():
    first, second = (
        from_dataframe(month(i, user_id=range(200), date=f"2024-0{i}-01")) for i in (1, 2)
    )
    log = pooled(parts := [first[:50], first[50:], second])
    assert list(log.groups[:200]) == list(log.groups[200:])  # each user came once a month
    assert_array_equal(log.times, np.concatenate([first.times, second.times]))
    assert_array_equal(log.fingerprints, np.concatenate([part.fingerprints for part in parts]))
    assert log.wholes == log[:9].wholes == (first, second)


@pytest.mark.parametrize(
    "other, message",
    [
        (from_dataframe(month(1, wind=2.5)), "'wind'"),
        (from_dataframe(month(1, towns=(1, 2))), "'town'"),
        (from_dataframe(month(1, user_id=range(200))), "units"),
        (from_dataframe(month(1, date="2024-01-01")), "times"),
        (BanditLog(np.ones((1, 3)), [0], [0], 0.5), "read them alike"),
        (BanditLog(np.ones((1, 3)), [[0, 1]], [0], 0.5), "single actions"),
    ],
)
def test_what_cannot_be_matched_is_refused(other, message):
    with pytest.raises(ValueError, match=f"logs: .*{message}"):
        pooled([from_dataframe(month(0)), other])
