"""Splits, standard errors, searches and verdicts respect a log's units, times and seen rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from benchmark import load_benchmark
from pytest import approx
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

from course_utils import CRM, POEM, BanditLog, BanditNet, ModelTheWorld, read_log
from course_utils.comparison import compare_with_logger
from course_utils.estimators import direct_method, doubly_robust, ips, snips
from course_utils.formats import from_dataframe
from course_utils.learners import cross_fit, held_out_score, select, train_banditnet, train_poem

pytestmark = pytest.mark.filterwarnings("ignore::course_utils.learners.FitWarning")
VERDICTS = load_benchmark("verdicts")
RULES = [lambda X: 0, lambda X: 1 * (X[:, 0] > 0)]


def table(seed, n=600):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.normal(size=n), "action": rng.integers(2, size=n), "propensity": 0.5}
    return pd.DataFrame(columns).assign(loss=rng.integers(2, size=n))


def noise(seed=0, n=600, **origin):
    frame = table(seed, n)
    return BanditLog(frame[["x"]].to_numpy(), frame.action, frame.loss, 0.5, **origin)


@pytest.mark.parametrize(
    ("origin", "message"),
    [
        ({"units": [1, 2]}, "units: 2 rows"),
        ({"units": ["ann", None, "bob"]}, "units: row 1.*a unit of its own"),
        ({"units": [1, np.nan, 2]}, "units: row 1"),
        ({"times": [1, np.nan, 2]}, "times: row 1"),
        ({"times": ["2024-03-01", "soon", "2024-03-02"]}, "times: .*soon.*Give numbers, dates"),
    ],
)
def test_bad_units_and_times_are_named(origin, message):
    with pytest.raises(ValueError, match=message):
        noise(n=3, **origin)


def test_a_split_keeps_units_whole_and_holds_out_the_latest_rows():
    rng = np.random.default_rng(0)
    users, days = rng.integers(40, size=600), rng.permutation(600)
    train, held = noise(units=users).split(0.25)
    assert len(train) + len(held) == 600 and len(set(held.units)) == 10
    assert not set(train.units) & set(held.units)

    zoned = pd.Series(pd.date_range("2024-03-01", periods=600, freq="h", tz="Europe/Zurich"))
    for origin in {"times": days}, {"times": zoned[days]}, {"times": days, "units": days // 3}:
        train, held = noise(**origin).split(0.25)
        assert (len(train), len(held)) == (450, 150) and train.times.max() < held.times.min()

    train, held = noise(units=users, times=days).split(0.5)
    assert not set(train.units) & set(held.units) and held.times.min() > 250 and len(held) > 100
    with pytest.raises(ValueError, match="each side needs a unit"):
        noise(units=["ann"] * 600).split()


def test_repeating_every_row_within_its_unit_changes_no_standard_error():
    once, rows = noise(), np.arange(600).repeat(3)
    thrice = BanditLog(once.contexts[rows], once.actions[rows], once.losses[rows], 0.5, units=rows)
    for estimate in ips, snips:
        assert estimate(thrice, 1).std_error == approx(estimate(once, 1).std_error)
    for estimate in direct_method, doubly_robust:
        errors = [estimate(log, 1, np.tile(log.contexts, 2)).std_error for log in (thrice, once)]
        assert errors[0] == approx(errors[1])
    assert held_out_score(thrice, 1) == approx(held_out_score(once, 1))
    assert CRM(RULES).fit(thrice).std_errors_ == approx(CRM(RULES).fit(once).std_errors_)
    errors = [CRM(RULES, objective="dr").fit(log).std_errors_ for log in (thrice, once)]
    assert errors[0] == approx(errors[1], rel=0.01)
    limits = [compare_with_logger(log, 1).interval for log in (thrice, once)]
    assert limits[0] == approx(limits[1], abs=0.003)
    # With a copy of its row in another fold, the nearest neighbour would know every loss.
    predicted = cross_fit(thrice, KNeighborsRegressor(1))[np.arange(1800), thrice.actions]
    assert np.mean(predicted == thrice.losses) < 0.6


FITS = {
    "ModelTheWorld": lambda log: ModelTheWorld().fit(log),
    "CRM": lambda log: CRM(RULES).fit(log),
    "POEM": lambda log: POEM([0, 1], 0.1, max_iter=3).fit(log),
    "its policy": lambda log: POEM(0, 0.1, objective="dr", max_iter=3).fit(log).policy_,
    "BanditNet": lambda log: BanditNet(0, 0.1, epochs=1).fit(log),
    "train_poem": lambda log: train_poem(log, 0, 0.1),
    "train_banditnet": lambda log: train_banditnet(log, 0, 0.1, [0, 1], epochs=1),
    "select": lambda log: select(CRM(RULES), {"variance_penalty": [0, 1]}, log).learner,
    "GridSearchCV": lambda log: GridSearchCV(CRM(RULES), {"clip": [1, 2]}, cv=2).fit(log),
}


@pytest.mark.parametrize("name", FITS)
def test_every_learner_remembers_exactly_its_rows(name):
    log = noise()
    assert list(log.seen_by(FITS[name](log[:200]))) == [True] * 200 + [False] * 400


@pytest.mark.slow
def test_a_pytorch_network_remembers_the_rows_that_chose_it_too():
    deep = pytest.importorskip("course_utils.deep")
    torch = pytest.importorskip("torch")
    net = deep.BanditNet(0, 0.1, network=torch.nn.Linear(1, 2), epochs=1).fit(noise()[:200])
    assert list(noise().seen_by(net)) == [True] * 200 + [False] * 400


def test_seen_rows_give_no_verdict_and_the_others_give_their_own():
    log = noise()
    policy = ModelTheWorld().fit(log[:200])
    assert "has learned from these rows" in compare_with_logger(log[:200], policy).doubts[0]
    assert compare_with_logger(log[:200], 0, baseline=policy).doubts
    mixed = compare_with_logger(log, policy)
    assert mixed.interval == compare_with_logger(log[200:], policy).interval
    assert "200 rows were left out" in str(mixed)


@pytest.mark.parametrize("columns", [["x"], []])
def test_a_saved_policy_knows_its_rows_in_a_file_that_has_grown(tmp_path, columns):
    frame, path = table(0, 900)[[*columns, "action", "propensity", "loss"]], tmp_path / "log.csv"
    frame[:600].to_csv(path, index=False)
    saved = pickle.dumps(ModelTheWorld().fit(read_log(path)))
    frame.to_csv(path, index=False)
    assert list(read_log(path).seen_by(pickle.loads(saved))) == [True] * 600 + [False] * 300


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_rows_that_were_copied_in_another_order_are_known(store):
    def as_log(frame):
        return BanditLog(store(frame[["x"]].to_numpy()), frame.action, frame.loss, 0.5)

    policy = ModelTheWorld().fit(as_log(table(0).sample(300, random_state=0)))
    assert compare_with_logger(as_log(table(0)), policy).doubts
    assert not as_log(table(1).assign(x=table(0).x)).seen_by(policy).any()  # a second campaign


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame[::-1],
        lambda frame: frame[1:],
        lambda frame: frame.assign(loss=frame.loss.mask(frame.index % 30 == 0, 1)),
        lambda frame: frame.assign(loss=frame.loss * 7, propensity=0.501),
    ],
)
def test_rows_are_known_by_who_and_when_after_the_file_is_edited(edit):
    frame = table(0).assign(
        x=table(0).x > 0, user_id=np.arange(600) % 200, date=np.arange(600) // 9
    )
    old = frame.user_id < 150
    log = from_dataframe(edit(frame))
    seen = log.seen_by(ModelTheWorld().fit(from_dataframe(frame[old])))
    assert np.array_equal(seen, log.units.astype(int) < 150)


def test_held_out_rows_are_not_seen_where_nearly_all_rows_are_alike():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        log = VERDICTS.trial(rng, 4000, (0.01, 0.01), 0.05)[0]
        log = BanditLog(rng.geometric(0.005, 4000), log.actions, log.losses, log.propensities)
        train, held_out = log[::2], log[1::2]
        assert not held_out.seen_by(CRM(RULES).fit(train)).any()


def test_a_handful_of_units_gives_no_verdict():
    log = BanditLog(None, np.arange(600) % 2, np.arange(600) % 2, 0.5, units=np.arange(600) // 200)
    assert "Log more units" in compare_with_logger(log, 0).doubts[0]


def test_a_share_that_changed_over_time_must_be_in_the_propensities():
    rng, days = np.random.default_rng(0), np.arange(4000) // 40
    share = np.where(days < 50, 0.2, 0.8)
    actions, losses = 1 * (rng.random(4000) < share), rng.random(4000) < share
    flat, true = (
        BanditLog(None, actions, losses, p, times=days) for p in (0.5, abs(1 - actions - share))
    )
    assert "(the time)" in compare_with_logger(flat, 1).doubts[0]
    assert not compare_with_logger(true, 1).doubts


@pytest.mark.parametrize("order", [[], ["action", "loss"]])
def test_new_rows_with_equal_values_are_not_seen(order):
    for seed in range(10):
        frames = (table(s, 2000).sort_values(order) for s in (seed, seed + 10))
        old, new = (from_dataframe(frame.assign(x=(30 * frame.x).round())) for frame in frames)
        assert not new.seen_by(ModelTheWorld().fit(old)).any()


def test_a_unit_is_seen_as_a_whole():
    log = noise(units=np.arange(600) % 100)
    assert np.array_equal(log.seen_by(ModelTheWorld().fit(log[:50])), log.units < 50)


def test_a_saved_part_holds_no_other_row_and_a_policy_holds_none():
    log = noise()
    policy, saved = POEM(0, 0.1).fit(log[:200]), pickle.dumps(log[:200])
    assert log.contexts[0].tobytes() in saved and log.contexts[300].tobytes() not in saved
    assert pickle.loads(saved).seen_by(policy).all()
    assert not any(x.tobytes() in pickle.dumps(policy.seen) for x in log.contexts)


def test_the_verdict_goes_by_the_rows_since_the_last_change():
    rng = np.random.default_rng(0)
    log, action = VERDICTS.drift(rng, now=-0.2, before=0.2)
    for rows in log, log.split(0.5)[1]:
        result = compare_with_logger(rows, action)
        assert result.verdict == "worse" and "changed over time" in result.notes[0]
    log, _ = VERDICTS.replaced(rng)
    between = np.tile([0.35, 0.65], (len(log), 1))  # better than the first logger only
    assert compare_with_logger(log, between).verdict == "worse"
    timeless = BanditLog(None, log.actions, log.losses, log.propensities)
    assert compare_with_logger(timeless, between).verdict == "better"


def test_a_change_too_small_to_prove_still_stops_a_verdict():
    days, actions = np.arange(4000), np.arange(4000) % 2
    clicks = (days // 2 % 100) < 30 + np.where(days < 3000, 7, -1) * actions
    told, untold = (BanditLog(None, actions, -1 * clicks, 0.5, times=t) for t in (days, None))
    assert compare_with_logger(untold, 1).verdict == "better"
    result = compare_with_logger(told, 1)
    assert result.verdict == "this log cannot tell" and "latest quarter" in result.notes[0]
