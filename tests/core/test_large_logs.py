"""The short cuts of the search on a large log: less work, for a policy that is as good."""

import pickle

import numpy as np
import pytest
from benchmark import load_benchmark
from news import masked, news, risk
from pytest import approx

from course_utils import POEM, BanditNet
from course_utils.edge import forward
from course_utils.learners import settings, train_batch
from course_utils.policies import LinearPolicy, NetworkPolicy

pytestmark = pytest.mark.filterwarnings("ignore::course_utils.learners.FitWarning")


@pytest.mark.parametrize("size", [1, 100], ids=["mild scores", "huge scores"])
@pytest.mark.parametrize("make", [news, masked])
@pytest.mark.parametrize("kind", [LinearPolicy, NetworkPolicy])
def test_single_precision_agrees_with_double_even_far_from_0(kind, make, size, monkeypatch):
    monkeypatch.setattr(forward, "BLOCK", 1000)
    log = make(20_000, 0)[0]
    log._table += 1e9  # as a time in seconds would be
    policy = kind(log, standardize=True)
    w = size * np.random.default_rng(0).normal(size=policy.w.size) / policy.w.size**0.25
    found = []
    for rows in log, forward.for_many_fits(log, large=True):
        score, batch = policy.prepare(rows)
        log_prob, pull_back = score(w, batch)
        found.append((log_prob, pull_back(log.losses)))
    assert batch.dtype is np.float32
    for double, single in zip(*found, strict=True):
        assert single == approx(double, abs=1e-3 * abs(double).max())


@pytest.mark.slow
@pytest.mark.parametrize("make", [news, masked])
@pytest.mark.parametrize("learner", [POEM(), POEM(objective="dr"), BanditNet()], ids=repr)
def test_the_short_search_is_about_as_good_as_the_full_one(learner, make, monkeypatch):
    risks, later = [], make(5000, 9)
    for large in 2**18, 100:
        monkeypatch.setattr(forward, "LARGE", large)
        seeds = range(3 if isinstance(learner, POEM) else 1)
        risks.append(np.mean([risk(learner.fit(make(2000, s)[0]), *later) for s in seeds]))
    assert risks[1] < risks[0] + 0.015 < later[0].losses.mean() - 0.1


def test_the_search_stops_after_two_penalties_that_gain_nothing(monkeypatch):
    monkeypatch.setattr(forward, "LARGE", 100)
    lengths, penalties = set(), [1e-4, 1e-1, 1e-2, 1e-5, 1e-3, 1e-6]
    for seed in range(4):
        poem = POEM(0, penalties).fit(masked(400, seed, effect=0)[0])
        scores = [row["score"] for row in poem.search_]
        tried, best = [row["l2_penalty"] for row in poem.search_], int(np.argmin(scores))
        assert tried == sorted(penalties)[::-1][: best + 3] and poem.l2_penalty_ == tried[best]
        lengths.add(len(tried))
    assert min(lengths) < len(penalties)


def test_a_fit_prepares_each_part_once_and_keeps_none_of_it(monkeypatch):
    monkeypatch.setattr(forward, "LARGE", 100)
    log, sizes, batch = masked(4000, 0)[0], [], LinearPolicy.batch
    monkeypatch.setattr(LinearPolicy, "batch", lambda p, x: sizes.append(len(x)) or batch(p, x))
    poem = POEM().fit(log)
    assert sizes == [3000, 1000, 4000, 4000]  # the last is for the mean weight
    assert log.batches is None
    assert len(pickle.dumps(poem)) < log.fingerprints.nbytes * len(poem.seen) + 20_000


def test_a_large_log_gets_no_more_steps_unless_they_are_asked_for():
    log = masked(60_000, 0, n_actions=10)[0]

    def steps(learner, trial):
        options = settings.solver_options(learner, log, trial)
        return (options["epochs"] or 20) * len(log) / options["batch_size"]

    assert (steps(BanditNet(), True), steps(BanditNet(), False)) == (800, 4000)
    assert steps(BanditNet(epochs=20, batch_size=100), True) == 12_000
    assert settings.solver_options(POEM(), log, False) == {
        "optimizer": train_batch,
        "max_iter": 100,
    }


@pytest.mark.slow
@pytest.mark.parametrize("world", ["five-actions", "candidates"])
def test_the_benchmark_gives_vowpal_wabbit_a_log_that_it_can_learn_from(world):
    pytest.importorskip("vowpalwabbit")
    pytest.importorskip("resource")
    measure = load_benchmark("large_logs").measure
    best, theirs, ours = (
        measure(world, name, 20_000, 0)[0]
        for name in ("the best possible", "Vowpal Wabbit", "POEM()")
    )
    assert best > max(ours, theirs) and min(ours, theirs) > 0.85 * best
