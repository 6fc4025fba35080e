"""A large log is scored a block at a time: the same numbers, and no table of rows by actions."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from course_utils import CRM, POEM, BanditLog, BanditNet, ModelTheWorld
from course_utils.edge import features, forward
from course_utils.estimators import ips
from course_utils.learners import train_poem
from course_utils.policies import FeatureMapPolicy, LinearPolicy, NetworkPolicy


def uniform_log(n, n_actions, logged=None, store=np.asarray):
    rng = np.random.default_rng(0)
    X, ids = store(rng.normal(size=(n // 2, 3))), rng.integers(n // 2, size=n)
    columns = rng.integers(logged or n_actions, size=n), rng.random(n), np.full(n, 1 / n_actions)
    return BanditLog(X, *columns, n_actions, context_ids=ids)


def waves(X, y):
    return X * np.cos(y)


def peak(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def shrink(monkeypatch):
    def shrink(block, kept):
        monkeypatch.setattr(forward, "WHOLE", block)
        monkeypatch.setattr(forward, "BLOCK", block)
        monkeypatch.setattr(forward, "KEPT", kept)
        monkeypatch.setattr(forward, "STORED", 2 * kept)
        monkeypatch.setattr(features, "STORED", 2 * kept)

    return shrink


@pytest.mark.parametrize("size", [1, 1000], ids=["mild scores", "huge scores"])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "make",
    [
        LinearPolicy,
        lambda log, standardize: NetworkPolicy(log, (2,), standardize),
        lambda log, standardize: FeatureMapPolicy(log, waves, standardize),
    ],
    ids=["linear", "network", "feature map"],
)
def test_blocks_give_the_numbers_of_the_whole(make, store, size, shrink):
    log, found = uniform_log(300, 7, store=store), []
    mask = np.random.default_rng(1).random((300, 7)) < [1] + [0.5] * 6
    for _ in "whole", "in blocks":
        policy = make(log, True)
        policy.w = size * np.random.default_rng(2).normal(size=policy.w.size)
        score, batch = policy.prepare(log)
        log_prob, pull_back = score(policy.w, batch)
        answers = policy.predict_proba(log.contexts, mask), policy.predict(log.contexts)
        found.append([log_prob, pull_back(log.losses), pull_back(-log.losses), *answers])
        shrink(block=100, kept=400)
    assert score != policy.forward and len(batch.spans) > 5
    for whole, in_blocks in zip(*found, strict=True):
        assert in_blocks == approx(whole, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize(
    "learner",
    [
        POEM(1, 1e-3, max_iter=2, start="zero"),
        POEM(1, 1e-3, solver="sgd", epochs=1, start="zero"),
        pytest.param(
            POEM(1, 1e-3, max_iter=1, start="zero", feature_map=waves), marks=pytest.mark.slow
        ),
        BanditNet(1, 1e-3, hidden_layers=(2,), translation=0.5, epochs=1, start="zero"),
    ],
    ids=["L-BFGS", "minibatches", "feature map", "network"],
)
def test_a_fit_holds_no_table_of_contexts_by_actions(learner, shrink):
    shrink(block=2**12, kept=2**16)
    log = uniform_log(20_000, 100)
    table = 8 * len(log.distinct[0]) * log.n_actions
    assert peak(lambda: learner.fit(log).predict(log.contexts)) < table


def test_the_lectures_function_holds_no_such_table_either(shrink):
    shrink(block=2**12, kept=2**16)
    log = uniform_log(20_000, 100)
    table = 8 * len(log.distinct[0]) * log.n_actions
    assert peak(lambda: train_poem(log, 1, 1e-3, 0.5, max_iter=2)) < table


@pytest.mark.parametrize("learner", [ModelTheWorld(), CRM([lambda X: 0, lambda X: 1])])
def test_a_deterministic_policy_needs_no_square_of_the_actions(learner):
    log = uniform_log(20, 30_000, logged=3)
    assert peak(lambda: learner.fit(log).predict_proba(log.contexts)) < 2 * 8 * 20 * 30_000
    assert list(learner.predict_proba(log.contexts).argmax(axis=1)) == list(
        learner.predict(log.contexts)
    )


@pytest.mark.slow
def test_an_estimate_needs_no_table_of_rows_by_actions():
    log = uniform_log(10_000, 30_000, logged=3)
    model = ModelTheWorld().fit(log)
    assert peak(lambda: ips(log, model)) < 8 * len(log) * log.n_actions / 3
    assert ips(log, model) == ips(log, 1.0 * (model.predict(log.contexts) == log.actions))


@pytest.mark.slow
def test_pytorch_takes_its_variance_in_blocks(monkeypatch):
    torch = pytest.importorskip("torch")
    from course_utils import deep

    network, log, found = torch.nn.Linear(3, 7), uniform_log(300, 7), []
    for _ in "whole", "in blocks":
        learner = deep.BanditNet(
            1, network=network, translation=0.5, solver="sgd", epochs=2, device="cpu"
        )
        found.append(learner.fit(log).policy_.w)
        halves = [slice(0, 100), slice(100, None)]
        monkeypatch.setattr(deep.criteria, "row_blocks", lambda *_, halves=halves, **__: halves)
    assert found[1] == approx(found[0], abs=1e-5)
