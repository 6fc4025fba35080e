"""Trials with fixed shares, doubtful columns, and files that are larger than they look."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from course_tools.cli import main
from course_utils import ModelTheWorld, read_log
from course_utils.comparison import compare_with_logger
from course_utils.estimators import ips
from course_utils.formats import _read, from_dataframe
from course_utils.health import check_health

RNG = np.random.default_rng(0)
MAIL = RNG.random(200) < 0.8
TRIAL = pd.DataFrame({"arm": np.where(MAIL, "mail", "none"), "click": RNG.integers(2, size=200)})
SMALL = TRIAL.assign(propensity=0.5, x=np.arange(200) / 7)


def test_a_propensity_may_be_a_number_or_a_share_for_each_action():
    assert set(from_dataframe(TRIAL, propensity=0.5).propensities) == {0.5}
    for frame, names in (TRIAL, ("none", "mail")), (TRIAL.assign(arm=1 * MAIL), (0, "1")):
        log = from_dataframe(frame, propensity=dict(zip(names, [0.2, 0.8], strict=True)))
        assert_array_equal(log.propensities, np.where(MAIL, 0.8, 0.2))


@pytest.mark.parametrize(
    "frame, options, message",
    [
        (TRIAL, {}, "no column for the propensity.*`propensity=0.5`"),
        (TRIAL, {"propensity": np.full(200, 0.5)}, "one number, or a dictionary"),
        (TRIAL, {"propensity": 50}, "from 0 to 1"),
        (TRIAL, {"propensity": {"mail": "most"}}, "from 0 to 1"),
        (TRIAL, {"propensity": {"mail": 0.8, "None": 0.2}}, "'none' has no share"),
        (SMALL.assign(sample_weight=1 + 8 * MAIL), {"context": ["x"]}, "'sample_weight'.*even"),
        (SMALL.assign(samplingWeight=1 + 8 * MAIL), {}, "sampled unevenly"),
        (SMALL.assign(click=TRIAL.click.mask(MAIL)), {}, "empty cell.*would bias.*old enough"),
        (SMALL.assign(click=["pending", 1] * 100), {}, "'pending'.*would bias"),
        (SMALL.assign(click=5 * MAIL), {}, "action alone fixes 'click'.*`reward='click'`"),
        (
            SMALL.rename(columns={"click": "Purchased", "x": "Cost"}),
            {},
            "beside 'purchased'.*price",
        ),
        (
            SMALL.assign(arm=SMALL.x.round(2), propensity=1.7),
            {},
            "'arm' looks continuous.*not supp",
        ),
    ],
)
def test_what_would_give_a_wrong_result_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        from_dataframe(frame, **options)


def test_what_only_looks_like_that_is_read():
    priced = SMALL.assign(click=5 * MAIL)
    assert from_dataframe(priced, like=from_dataframe(priced, reward="click"))
    assert from_dataframe(priced[:8]) and from_dataframe(SMALL.assign(click=0))
    assert from_dataframe(SMALL.assign(sample_weight=1))
    assert from_dataframe(SMALL.assign(sample_weight=SMALL.x), context=["sample_weight"])
    assert from_dataframe(SMALL.assign(arm=MAIL / 4 + 0.5)).action_names == ("0.5", "0.75")


def test_actions_that_are_true_or_false_or_fractions_keep_their_meaning():
    log = from_dataframe(SMALL.assign(arm=MAIL))
    assert log.action_names == (False, True) and ips(log, True) == ips(log, np.eye(2)[[1] * 200])
    doses = from_dataframe(SMALL.assign(arm=np.where(MAIL, 0.2, 0.1)))
    assert ips(doses, 0.2) == ips(log, True)


def test_a_gap_can_decide_the_action():
    absent = RNG.random(200) < 0.4
    frame = SMALL.assign(x=SMALL.x.mask(absent), arm=["mail", "none"] * 100)
    log = from_dataframe(frame.assign(click=(frame.arm == "mail") == absent))
    policy = ModelTheWorld().fit(log)
    assert list(policy.decide([{"x": None}, {"x": frame.x.mean()}])) == ["mail", "none"]
    assert policy.predict(from_dataframe(frame[~absent])).all()
    assert ModelTheWorld().fit(from_dataframe(SMALL)).predict(log).shape == (200,)


def test_gaps_in_a_column_of_0_and_1_make_no_wild_cell():
    log = from_dataframe(SMALL.assign(x=[1] * 4 + [None] * 8 + [0] * 188))
    assert set(log.contexts[:, 0]) == {0, 1} and "'x'" not in " ".join(check_health(log).warnings)


@pytest.mark.parametrize("twin", ["Phone", "phone.", "ｐｈｏｎｅ"])
def test_a_category_spelt_in_two_ways_gets_a_note(twin):
    log = from_dataframe(SMALL.assign(x=[twin] + ["phone"] * 99 + ["laptop"] * 100))
    assert any("differ only" in note and repr(twin) in note for note in log.notes)


@pytest.mark.parametrize(
    "words, smallest",
    [(["0.5"], 0.5), (["1/3"], 1 / 3), (["mail=0.8", "none=20%"], 0.2), (["x"], 0.25)],
)
def test_the_command_takes_shares(tmp_path, capsys, words, smallest):
    TRIAL.assign(x=0.25).to_csv(path := tmp_path / "log.csv", index=False)
    assert main(["inspect", "--json", "--propensity", *words, str(path)]) == 0
    assert json.loads(capsys.readouterr().out)["min_propensity"] == smallest


@pytest.mark.slow
def test_the_command_names_its_own_flags(tmp_path, capsys):
    SMALL.assign(time=RNG.random(200), who=SMALL.index // 2).to_csv(path := tmp_path / "log.csv")
    assert main(["inspect", str(path)]) == 2
    assert "--time 'time' if it orders the rows, and otherwise --no-time" in capsys.readouterr().err
    assert main(["inspect", str(path), "--no-time", "--unit", "who"]) == 0
    assert "Unit: 'who'" in capsys.readouterr().out
    assert main(["inspect", str(path), "--propensity", "mail=0.8", "0.2"]) == 2
    assert "as in mail=0.8 none=0.2" in capsys.readouterr().err


def trial_file(name):
    path = Path(os.environ.get("BLBF_DATA", ""), "trials", f"{name}.csv.gz")
    if not path.is_file():
        pytest.skip(f"trials/{path.name} is not in BLBF_DATA")
    return path


MAILS = {"action": "segment", "propensity": 1 / 3, "context": ["recency", "history", "channel"]}
STROKE = {"action": "RXASP", "propensity": 0.5, "context": ["AGE", "RSBP", "RCONSC", "STYPE"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, options, arms",
    [
        ("hillstrom", MAILS | {"reward": "visit"}, ("Mens E-Mail", "No E-Mail")),
        ("hillstrom", MAILS | {"reward": "conversion"}, ("Mens E-Mail", "Womens E-Mail")),
        ("hillstrom", MAILS | {"reward": "spend"}, ("Womens E-Mail", "No E-Mail")),
        ("ist", STROKE | {"loss": "DIED"}, ("Y", "N")),
    ],
)
def test_a_real_trial_gives_the_textbooks_interval(name, options, arms):
    log = read_log(trial_file(name), **options)
    assert (log.units, log.times) == (None, None)
    new, old = (pd.Series(log.losses[log.actions == log.action_names.index(a)]) for a in arms)
    margin = 1.96 * np.hypot(new.sem(), old.sem())
    low, high = compare_with_logger(log, arms[0], baseline=arms[1]).interval
    assert abs((low + high) / 2 - (new.mean() - old.mean())) < margin / 3
    assert 0.8 < (high - low) / (2 * margin) < 4 / 3


@pytest.mark.slow
def test_later_outcomes_in_a_real_trial_stop_the_verdict_on_either_half():
    log = read_log(trial_file("hillstrom"), action="segment", reward="visit", propensity=1 / 3)
    for half in log.split(0.5):
        (doubt,) = compare_with_logger(half, "Mens E-Mail").doubts
        assert "'conversion'" in doubt or "'spend'" in doubt


@pytest.mark.slow
def test_the_open_bandit_files_need_no_option(real_data):
    log = read_log(real_data("obd")[0])
    assert log.units is None and (np.diff(log.times) >= np.timedelta64(0, "s")).all()


def test_parquet_in_partitions_or_with_an_index_that_is_a_column_too(tmp_path):
    pytest.importorskip("pyarrow")
    SMALL.to_parquet(tmp_path / "parts", partition_cols=["arm"])
    SMALL.set_index("x", drop=False).to_parquet(tmp_path / "both.parquet")
    for name in "parts", "both.parquet":
        log = read_log(tmp_path / name)
        assert log.feature_names == ["x"]
        assert_array_equal(log.actions[log.contexts[:, 0].argsort()], ~MAIL)


@pytest.mark.slow
def test_a_workbook_has_a_limit(tmp_path, monkeypatch):
    pytest.importorskip("openpyxl")
    SMALL[:20].to_excel(tmp_path / "log.xlsx")
    monkeypatch.setattr(_read, "MAX_WORKBOOK", 1000)
    with pytest.raises(ValueError, match="log.xlsx: it holds more than 0.001 MB, the limit"):
        read_log(tmp_path / "log.xlsx")


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from course_utils import read_log
for path in sys.argv[1:]:
    try:
        print(len(read_log(path)))
    except ValueError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_small_files_that_are_huge_inside_stay_within_a_cap_on_memory_and_time(tmp_path):
    pytest.importorskip("openpyxl")
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    for name, stray in ("space.xlsx", " "), ("word.xlsx", "x"):
        with pd.ExcelWriter(tmp_path / name) as book:
            SMALL[:100].to_excel(book, index=False)
            book.sheets["Sheet1"]["XFD20000"] = stray
    rows = pa.table({name: np.ones(1_000_000) for name in ("action", "loss", "propensity")})
    with pq.ParquetWriter(tmp_path / "rows.parquet", rows.schema) as file:
        for _ in range(60):
            file.write_table(rows)
    text = pa.DictionaryArray.from_arrays(np.zeros(100_000, "int32"), ["x" * 50_000])
    pq.write_table(pa.table({"action": text}), tmp_path / "text.parquet", store_schema=False)
    names = "space.xlsx", "word.xlsx", "rows.parquet", "text.parquet"
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in names)]
    lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
    assert lines[0] == "100" and "line 20000, column 'arm': an empty cell" in lines[1]
    assert "50 million values" in lines[2] and "500 MB" in lines[3]
