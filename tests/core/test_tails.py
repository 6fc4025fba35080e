"""One wild cell or a skewed feature does not stop a learner, and tame features are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from course_tools.studies.poem_protocol import logged
from course_utils import POEM, BanditLog, BanditNet
from course_utils._arrays import dense
from course_utils.edge.features import Standardized
from course_utils.edge.tails import Tails
from course_utils.health import check_health


def standardized(X):
    return Standardized(X, length=1)


def one_cell(x):
    return np.where(np.arange(len(x)) == 17, 999_999, x)


SPOILED = {
    "one cell": one_cell,
    "a code for missing": lambda x: np.where(np.arange(len(x)) % 40 == 1, -999, x),
    "log-normal": lambda x: np.exp(2 * x),
}


def world(spoil, seed):
    """A log, and each action's expected loss: 0.2 for the right one, and 0.6 for the other."""
    rng = np.random.default_rng(seed)
    X, actions = rng.normal(size=(2000, 3)), rng.integers(2, size=2000)
    truth = np.where((X[:, :1] > 0) == [True, False], 0.2, 0.6)
    X[:, 0] = spoil(X[:, 0])
    frame = pd.DataFrame(X, columns=["income", "age", "height"])
    losses = rng.random(2000) < truth[np.arange(2000), actions]
    return BanditLog(frame, actions, losses, np.full(2000, 0.5)), truth


@pytest.mark.parametrize("learner", [POEM, pytest.param(BanditNet, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", SPOILED)
def test_the_defaults_still_learn(learner, kind):
    fresh, truth = world(SPOILED[kind], 99)
    for seed in range(2):
        proba = learner().fit(world(SPOILED[kind], seed)[0]).predict_proba(fresh.contexts)
        assert (proba * truth).sum(axis=1).mean() <= 0.25


def test_the_health_report_names_the_cell():
    (warning,) = check_health(world(one_cell, 0)[0]).warnings
    assert "column 'income' has 999999 in row 18," in warning
    assert check_health(world(lambda x: x, 0)[0]).warnings == ()


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_sparse_and_dense_contexts_scale_alike_and_are_not_changed(store, monkeypatch):
    X, W = world(one_cell, 0)[0].contexts, np.arange(8.0).reshape(4, 2)
    stored = store(X.copy())
    expected = standardized(X)(X)
    monkeypatch.setattr("course_utils.edge.features.SMALL", 0)  # as if it were too large to copy
    ours = standardized(stored)(stored)
    assert ours @ W == pytest.approx(expected @ W) and abs(ours @ W).max() < 50
    assert pytest.approx(expected.T @ X) == ours.T @ X
    assert np.array_equal(dense(stored), X)
    assert sparse.issparse(Tails(stored).tame(stored)) == sparse.issparse(stored)


def test_ordinary_columns_are_not_touched():
    rng = np.random.default_rng(0)
    normal, rare = rng.normal(size=5000), rng.random(5000) < 0.05
    X = np.column_stack([normal, 1e9 + normal, rare, rare * rng.random(5000), np.ones(5000)])
    assert Tails(X).tame(X) is X and standardized(X).tails is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["yeast", "scene", "tmc"])
def test_the_poem_studys_features_are_not_touched(name, real_data):
    real_data(name)
    log, _ = logged(name, 0)
    for part in (log, *(log.split(0.25, seed)[0] for seed in range(10))):
        assert Standardized(part.distinct[0], 1).tails is None
