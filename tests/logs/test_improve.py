"""`improve` hands back a policy only if the log shows it to be better, and says what to do."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from benchmark import load_benchmark
from prose import table

from course_utils import BanditLog, improve
from course_utils.formats import from_dataframe
from course_utils.improvement import CANDIDATES
from course_utils.results import load_result

VERDICTS, BENCHMARK = load_benchmark("verdicts"), load_benchmark("improve")


def rings(seed, n=2000):
    """Mail works near the middle of the plane and harms further out: no line divides the two."""
    rng = np.random.default_rng(seed)
    X, mailed = rng.normal(size=(n, 2)), rng.random(n) < 0.5
    click = rng.random(n) < np.where(mailed == (np.hypot(*X.T) < 1.2), 0.8, 0.2)
    columns = {"action": np.where(mailed, "mail", "none"), "click": click, "propensity": 0.5}
    return pd.DataFrame(X, columns=["u", "v"]).assign(**columns)


def test_a_curved_rule_is_found_and_decides_by_name(capsys):
    log = from_dataframe(rings(0))
    result = improve(log)
    assert (result.verdict, result.winner) == ("better", "doubly robust trees")
    shown = capsys.readouterr().out
    assert all(name in shown for name in CANDIDATES) and [*result.scores] == [*CANDIDATES]
    policy, rows = pickle.loads(pickle.dumps(result.policy)), {"u": [0, 2], "v": [0, 2]}
    assert list(policy.decide(rows)) == ["mail", "none"]
    assert list(policy.decide(rows, allowed=["none"])) == ["none", "none"]
    train, held_out = log.split(0.5)
    assert train.seen_by(policy).all() and not held_out.seen_by(policy).any()


def test_a_doubt_stops_it_before_any_search(capsys):
    frame = rings(0)
    result = improve(from_dataframe(frame.assign(discount=frame.action == "mail")), progress=False)
    assert result.policy is None and not result.scores and capsys.readouterr().out == ""
    assert "'discount'" in str(result) and "Keep the logger" in str(result)


def trial(seed, n, rates):
    return VERDICTS.trial(np.random.default_rng(seed), n, rates, 0.5)[0]


def test_the_baseline_may_be_an_action():
    log = trial(0, 4000, (0.2, 0.4))
    assert improve(log, baseline=0).policy.predict(log[:2]).tolist() == [1, 1]
    kept = improve(log, baseline=1)
    assert kept.policy is None and "Keep the baseline: the best candidate showed no gain" in str(
        kept
    )


def test_it_says_roughly_how_many_more_rows_would_tell():
    # Half of the log judges, and finds this gain four times in five once it has 8,400 rows.
    advice = [" ".join(str(improve(trial(s, 6000, (0.3, 0.33)))).split()) for s in range(20)]
    more = [re.search(r"about ([\d,]+) more rows would tell", each) for each in advice]
    more = [int(found[1].replace(",", "")) for found in more if found]
    assert len(more) >= 5 and 4000 < np.median(more) < 40_000


def test_yesterdays_winner_is_not_handed_back():
    for seed in range(5):
        result = improve(VERDICTS.drift(np.random.default_rng(seed), -0.2, 0.2)[0])
        assert result.policy is None and "Keep the logger" in str(result)


@pytest.mark.parametrize(
    "log",
    [
        trial(0, 20, (0.5, 0.5)),
        BanditLog(None, [0, 1] * 50, np.arange(100) % 3, 0.5, units=np.arange(100) % 7),
        BanditLog(None, [0] * 50, np.arange(50) % 2, 1.0),
    ],
)
def test_too_small_a_log_is_refused(log):
    with pytest.raises(ValueError, match="needs 24 (rows|units) and two actions. Keep the logger"):
        improve(log)


@pytest.mark.slow
@pytest.mark.parametrize("world", ["plain", "non-linear logger", "tiny log"])
def test_no_worse_policy_is_handed_back_where_poem_alone_would_be(world):
    found = BENCHMARK.measure(world, range(300, 303))
    assert found["improve"][1] == 0
    assert world != "plain" or found["improve"][2] > 0.4
    assert world != "non-linear logger" or found["POEM, always"][1] == 3


def test_the_manual_gives_the_stored_simulations():
    stored = load_result(BENCHMARK.STORED)["worlds"]
    assert [*stored] == [*BENCHMARK.WORLDS]
    rows = [
        [*each["improve"][:2], *(way[2] for way in each.values()), each["POEM, always"][1]]
        for each in stored.values()
    ]
    table("docs/trusting-a-verdict.md", "| World | Handed back |", rows)
