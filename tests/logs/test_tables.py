"""CSV and TSV files as people save them, DataFrames, and Open Bandit's formats."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from course_utils import BanditLog, ModelTheWorld, read_log
from course_utils.formats import _read, from_dataframe, from_obp, to_dataframe, to_obp

CLEAN = """age,city,action,cost,propensity
41.5,Zürich,drug,1.5,0.25
35,Genève,rest,0,0.5
62,Zürich,opération,-2,0.125
29,Genève,rest,1200.5,0.5
"""
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER = "x,action,loss,propensity\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(path, **options)

    return read


def said(log):
    return " ".join(log.notes)


SAVED = {
    "clean": (CLEAN, "'cost' is the loss"),
    "gzip": (gzip.compress(CLEAN.encode()), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "semicolons and decimal commas": (EUROPEAN, "decimal comma"),
    "thousands points": (EUROPEAN.replace("1200,5", "1.200,5"), "decimal comma"),
    "thousands commas": (CLEAN.replace("1200.5", '"1,200.5"'), ""),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), ""),
    "UTF-16": (CLEAN.encode("utf-16"), "utf-16"),
    "Windows-1252": (EUROPEAN.encode("cp1252"), "windows-1252"),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), ""),
    "old Mac line ends": (CLEAN.replace("\n", "\r"), ""),
    "header case and spaces": (CLEAN.replace("age,city,action", " AGE ,City , Action"), ""),
    "spaces in cells": (CLEAN.replace("rest,0", " rest ,0"), "merged"),
    "split accents": (CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}", 1), ""),
    "empty rows": (CLEAN.replace("\n35", "\n\n \t\n,,,,\n35") + "\n", "Empty rows skipped: 4"),
    "title": ("Müller's log, March\nsep=;\n\n" + EUROPEAN, "header is on line 4"),
    "percentages": (CLEAN.replace("0.25", "25%").replace("0.125", "12.5 %"), "divided by 100"),
    "minus sign": (CLEAN.replace("-", "\N{MINUS SIGN}"), ""),
    "trailing separators": (CLEAN.replace("5\n", "5,\n"), ""),
    "constant remark": (CLEAN.replace("ty\n", "ty,note\n").replace("5\n", "5,ok\n"), "'note' was"),
}


@pytest.mark.parametrize("content, note", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_log(read, content, note):
    log = read(content)
    assert isinstance(log, BanditLog)
    assert log.feature_names == ["age", "city=Genève", "city=Zürich"]
    assert_array_equal(log.contexts, [[41.5, 0, 1], [35, 1, 0], [62, 0, 1], [29, 1, 0]])
    assert log.action_names == ("drug", "opération", "rest")
    assert_array_equal(log.actions, [0, 2, 1, 2])
    assert_array_equal(log.losses, [1.5, 0, -2, 1200.5])
    assert_array_equal(log.propensities, [0.25, 0.5, 0.125, 0.5])
    assert note in said(log)


REFUSED = [
    (HEADER + "1,a,0,0.5\n\n2,b,0,0\n", "line 4, column 'propensity': '0.0' is not above 0"),
    (HEADER + "1,a,0,25\n", "line 2, column 'propensity'.*25%"),
    ("title\n" + HEADER + "1,a,,0.5\n", "line 3, column 'loss': an empty cell"),
    (HEADER + "1,a,inf,0.5\n", "line 2, column 'loss': 'inf'"),
    (HEADER + '"two\nlines",a,0,0.5\nb,,0,0.5\n', "line 4, column 'action': an empty cell"),
    (HEADER + "1,a,0,0.5\n2,a,0,0.5\n3 kg,a,0,0.5\n", "line 4, column 'x': '3 kg'.*categorical"),
    (HEADER + "1,a,0,0.5\n2,a,0,0.5\n3,A,0,0.5\n", "line 4, column 'action': 'A' may be 'a'"),
    (HEADER + "1,a,0,0,5\n2,a,0,0,5\n", "line 2 has 5 cell"),
    (HEADER + "1,a,0,0.5\n" * 300 + "2,a,0,0,5\n", "line 302 has 5 cell"),
    ("action,loss,propensity,x,y\n0,1,0.5,1,2\n1,0.5,1,2\n", "line 3 has 4 cell"),
    (HEADER + '1,"a,0,0.5\n2,b,0,0.5\n', "line 2 .*quote"),
    ("action;loss;propensity\na;1.250;50%\n", "line 2, column 'loss'.*could be 1.25 or 1250"),
    ("action,cost,click,propensity\n0,1,1,0.5\n", "'cost' and 'click' could each be"),
    ("action,loss,p\n0,1,0.5\n", "no column for the propensity.*'p'"),
    ("action,loss,Loss,propensity\n0,1,1,0.5\n", "two columns are called 'loss'"),
    ("0,1,0.5\n1,0,0.5\n", "there is no header"),
    ("0,0,1,0.5\n1,0,0,0.5\n", "there is no header"),
    ("offer,sold,p\n0,1,0.5\n", "no column for the action"),
    (HEADER, "no rows"),
    ("", "empty"),
    ("\n \n", "blank"),
    (b"PK\x03\x04\x00\x00", "not plain text"),
    (gzip.compress(CLEAN.encode())[:-12], "cannot be read as gzip"),
]


@pytest.mark.parametrize("content, message", REFUSED, ids=[m for _, m in REFUSED])
def test_a_doubtful_file_is_refused_with_the_place_and_cause(read, content, message):
    with pytest.raises(ValueError, match=f"log.csv: .*{message}"):
        read(content)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text(alphabet='01a.,;"% \t\n|:', max_size=30))
def test_any_text_gives_a_valid_log_or_a_message_of_ours(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("action,loss,propensity\n0,1,0.5\n" + body, encoding="utf-8")
    try:
        log = read_log(path)
    except ValueError as error:
        assert "line " in str(error)
    else:
        assert (log.losses[0], log.propensities[0]) == (1, 0.5)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_text(read, monkeypatch, pack):
    monkeypatch.setattr(_read, "MAX_BYTES", 1000)
    assert len(read(pack((HEADER + "1,a,0,0.5\n" * 90).encode()))) == 90
    with pytest.raises(ValueError, match="more than 0.001 MB"):
        read(pack((HEADER + "1,a,0,0.5\n" * 100).encode()))


def test_columns_can_be_named_and_a_reward_is_negated(read):
    text = "Zip,Offer,Sales,P,cost,id\n007,None,3,0.5,9,1\n7,NA,0,0.5,9,2\n"
    log = read(text, action="offer", reward="SALES", propensity="p", categorical=["zip"])
    assert log.action_names == ("NA", "None")
    assert log.feature_names == ["zip=007", "zip=7"]
    assert_array_equal(log.losses, [-3, 0])
    assert "negated" in said(log) and "not used: 'cost'" in said(log)
    with pytest.raises(ValueError, match="'sales' is not known before acting"):
        read(text, action="offer", reward="sales", propensity="p", context=["sales"])


@pytest.mark.parametrize(
    "logged, options, names, numbers",
    [
        ([1, 2, 10], {}, (1, 2, 10), [0, 1, 2]),
        ([0, 1, 3], {}, (0, 1, 2, 3), [0, 1, 3]),
        ([0, 50, 100], {}, (0, 50, 100), [0, 1, 2]),
        (["1.0", "0.0"], {}, (0, 1), [1, 0]),
        ([1, 2], {"n_actions": 4}, (0, 1, 2, 3), [1, 2]),
        (["b", "a"], {"action_names": ["c", "b", "a"]}, ("c", "b", "a"), [1, 2]),
    ],
)
def test_actions_are_numbered_and_their_names_kept(read, logged, options, names, numbers):
    log = read(HEADER + "".join(f"1,{a},0,0.25\n" for a in logged), **options)
    assert (log.action_names, log.n_actions, list(log.actions)) == (names, len(names), numbers)


def test_a_missing_number_is_filled_and_reported(read):
    log = read(HEADER + "1,a,0,0.5\nn/a,a,0,0.5\n,a,0,0.5\n5,a,0,0.5\n")
    assert_array_equal(log.contexts[:, 0], [1, 3, 3, 5])
    assert "'x' lacks a number in 2 row(s)" in said(log)


OPEN_BANDIT = """,timestamp,item_id,position,click,propensity_score,user_feature_0
0,2020-01-01 00:01:03+00:00,4,1,1,0.2,ab12
1,2020-01-01 00:01:45+00:00,4,3,0,0.05,cd34
"""


def test_the_slot_is_kept_as_context_and_the_report_says_so(read):
    log = read(OPEN_BANDIT)
    assert log.feature_names[:2] == ["position=1", "position=3"] and len(log.feature_names) == 4
    assert_array_equal(log.contexts[:, :2], np.eye(2))
    assert_array_equal(log.propensities, [0.2, 0.05])
    assert "'position' was kept as context" in said(log)
    assert "slots are pooled" in said(read(OPEN_BANDIT, context=["user_feature_0"]))


@pytest.mark.parametrize("n_shops", [2, 150])
def test_a_policy_answers_new_rows_in_the_users_own_names(n_shops):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Weather": rng.choice(["rain", "sun"], 2000),
            "shop": rng.integers(n_shops, size=2000),
            "token": [f"u{i}" for i in range(2000)],
            "seen": pd.date_range("2024-01-01", periods=2000, freq="h"),
            "action": rng.choice(["hat", "umbrella"], 2000),
            "pscore": 0.5,
        }
    )
    frame["click"] = (frame.Weather == "rain") == (frame.action == "umbrella")
    log = from_dataframe(frame, categorical=["shop"])
    assert sparse.issparse(log.contexts) == (n_shops > 100)
    assert "look like identifiers" in said(log) and "Time: 'seen'" in said(log)
    train, _ = log.split()
    policy = ModelTheWorld().fit(train)
    rows = [{"shop": 1, "weather": "sun"}, {"shop": 0, "weather": " rain"}]
    assert list(train.decide(policy, rows)) == ["hat", "umbrella"]
    with pytest.raises(ValueError, match="row 0, column 'weather': 'snow' is not in the log"):
        log.encode([{"shop": 1, "weather": "snow"}])
    with pytest.raises(ValueError, match="the log's columns, 'shop'"):
        log.encode([{"weather": "sun"}])


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("there, back", [(to_dataframe, from_dataframe), (to_obp, from_obp)])
def test_conversions_go_there_and_back(kind, there, back):
    contexts = [[0.0, 1.5], [2.0, 0.0], [0.0, 1.5]]
    log = back(there(BanditLog(kind(contexts), [0, 2, 1], [1, -2, 0], [0.5, 0.25, 0.1])))
    assert_array_equal(log.contexts, contexts)
    assert_array_equal(log.actions, [0, 2, 1])
    assert_array_equal(log.losses, [1, -2, 0])
    assert_array_equal(log.propensities, [0.5, 0.25, 0.1])


def test_exports_use_the_other_sides_conventions(read):
    log = read(CLEAN)
    assert list(to_dataframe(log).action) == ["drug", "rest", "opération", "rest"]
    feedback = to_obp(log)
    assert_allclose(feedback["reward"], [-1.5, 0, 2, -1200.5])
    assert (feedback["n_rounds"], feedback["n_actions"], feedback["position"]) == (4, 3, None)
    slotted = from_obp({**feedback, "position": np.array([0, 1, 0, 1]), "n_actions": 9})
    assert slotted.feature_names[-2:] == ["position=0", "position=1"] and slotted.n_actions == 9
    with pytest.raises(ValueError, match="no 'pscore'"):
        from_obp({**feedback, "pscore": None})
    with pytest.raises(ValueError, match="single actions"):
        to_obp(BanditLog(None, [[0, 1]], [1], [0.5]))
