"""Cells as people save them, and the formats other than CSV."""

import gzip
import json
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from course_utils import ModelTheWorld, read_log
from course_utils.formats import from_dataframe

TABLE = pd.DataFrame(
    {
        "age": [41.125, 35, 62],
        "zip": ["8 B", "A1", "8 B"],
        "action": ["drug", "None", "drug"],
        "cost": [1.25, 0, -2],
        "propensity": [0.125, 0.5, 0.125],
    }
)
LINES = TABLE.to_json(orient="records", lines=True)


@pytest.fixture
def read(tmp_path):
    """Save these columns as CSV, beside an action, a loss and a propensity, and read them."""

    def read(columns, **options):
        frame = pd.DataFrame(columns)
        usual = {"action": "a", "propensity": 0.5} | ({} if "reward" in frame else {"loss": 0})
        frame = frame.assign(**{key: value for key, value in usual.items() if key not in frame})
        frame.to_csv(tmp_path / "log.csv", index=False)
        return read_log(tmp_path / "log.csv", **options)

    return read


def said(log):
    return " ".join(log.notes)


def is_the_table(log):
    assert log.feature_names == ["age", "zip=8 B", "zip=A1"]
    assert_array_equal(log.contexts, [[41.125, 1, 0], [35, 0, 1], [62, 1, 0]])
    assert (log.action_names, list(log.actions)) == (("None", "drug"), [1, 0, 1])
    return (list(log.losses), list(log.propensities)) == ([1.25, 0, -2], [0.125, 0.5, 0.125])


@pytest.mark.parametrize(
    "cells", [["Yes", "no", " YES"], ["y", "N", "1"], ["TRUE", "false", "True"]]
)
def test_a_reward_may_be_yes_or_no(read, cells):
    assert list(read({"reward": cells}).losses) == [-1, 0, -1]


def test_amounts_of_money_are_numbers(read):
    cells = ["$21.61", "-$5", "$1,200.50", "($3.00)", " $ 7 ", "0"]
    log = read({"price": cells, "loss": ["1,5 €"] * 6})
    assert list(log.contexts[:, 0]) == [21.61, -5, 1200.5, -3, 7, 0] and set(log.losses) == {1.5}
    assert "The $ signs in 'price' were dropped" in said(log)


@pytest.mark.parametrize(
    "name, cells, reason",
    [
        ("store_id", np.arange(60) * 7 % 55, "Unit: 'store_id'"),
        ("ad.id", np.arange(60), "identifiers"),
        ("token", [f"t{i}" for i in [0, *range(59)]], "identifiers"),
        ("remark", ["checked"] + [None] * 59, "one row only"),
        *(
            (
                "seen",
                pd.date_range("2024-03-01", periods=60).strftime(form)[11::-1].repeat(5),
                "Time",
            )
            for form in [
                *("%b %d, %Y", "%A, %B %d, %Y", "%d %b %Y", "%d-%b-%y", "%m/%d/%y %H:%M"),
                *("%d.%m.%y", "%d.%m.%Y", "%Y-%m-%dT%H:%M", "%a %b %d %H:%M:%S %Y"),
            ]
        ),
    ],
)
def test_identifiers_and_times_are_left_out_unless_asked_for(read, name, cells, reason):
    log = read({name: cells})
    assert log.feature_names == [] and reason in said(log)
    assert read({name: cells}, context=[name]).feature_names


@pytest.mark.parametrize(
    "name, cells, features",
    [
        ("version", ["1.10.12", "1.9.10"], ["version=1.10.12", "version=1.9.10"]),
        ("band", ["18-24", "25-34"], ["band=18-24", "band=25-34"]),
        ("month", ["May", "June"], ["month=June", "month=May"]),
        ("store_id", [17, 4], ["store_id=17", "store_id=4"]),
        ("paid", [17, 4], ["paid"]),
        ("city", ["New\xa0York", "New  York\u200b", "Rome"], ["city=New York", "city=Rome"]),
        ("size", ["[small]", "[0, 5)"], ["size=[0, 5)", "size=[small]"]),
    ],
)
def test_what_only_looks_like_them_is_kept(read, name, cells, features):
    assert read({name: cells * 3}).feature_names == features


def test_a_column_of_ones_and_gaps_keeps_its_meaning(read):
    log = read({"member": [1, None, 1]})
    assert list(log.contexts[:, 0]) == [1, 0, 1] and "0 stands in" in said(log)
    assert log.feature_names == ["member"]


@pytest.mark.parametrize(
    "cells, features",
    [
        ([{"rain": 0.4, "sun": 0.1}, {"sun": 1, "rain": 0}], ["context.rain", "context.sun"]),
        (
            ['{"rain": 0.4, "sun": 0.1}', '{"sun": true, "rain": 0}'],
            ["context.rain", "context.sun"],
        ),
        (
            [{"sky": {"a": 0.4, "b": 0.1}}, {"sky": {"a": 0, "b": 1}}],
            ["context.sky.a", "context.sky.b"],
        ),
        ([[0.4, 0.1], [0, 1]], ["context.0", "context.1"]),
        (list(np.array([[0.4, 0.1], [0, 1]])), ["context.0", "context.1"]),
    ],
)
def test_a_context_in_one_cell_is_spread_out(read, cells, features):
    frame = pd.DataFrame({"context": cells, "action": "a", "loss": 0, "propensity": 1})
    for log in read(frame), from_dataframe(frame), from_dataframe(frame, context=["context"]):
        assert log.feature_names == features and "spread out" in said(log)
        assert_array_equal(log.contexts, [[0.4, 0.1], [0, 1]])
        assert_array_equal(log.encode({"context": cells[0]}), [[0.4, 0.1]])


def test_new_rows_may_give_the_parts_alone_but_must_give_them(read):
    log = read({"context": [{"rain": 1, "sky": "grey"}, {"rain": 0, "sky": "blue"}]})
    assert_array_equal(log.encode({"sky": "blue", "rain": 0.5}), [[0.5, 1, 0]])
    assert log.decide(ModelTheWorld().fit(log), {"sky": "blue", "rain": 0.5}) == "a"
    with pytest.raises(ValueError, match="the log's columns, 'context.rain'"):
        log.encode({"context": {"rian": 1, "sky": "blue"}})


def test_a_list_may_be_kept_whole_and_a_databases_decimals_are_numbers():
    frame = TABLE.assign(zip=[[1, 2], [2, 1], [1, 2]], age=[Decimal("1.250")] * 3)
    log = from_dataframe(frame, categorical=["zip"])
    assert log.feature_names == ["age", "zip=[1, 2]", "zip=[2, 1]"]
    assert_array_equal(log.encode(frame[1:2]), [[1.25, 0, 1]])
    assert frame.zip[0] == [1, 2]


def test_a_list_of_words_is_a_set_of_tags(read):
    log = read({"tags": [["new", "vip"], [], ["vip"]]})
    assert log.feature_names == ["tags.new", "tags.vip"]
    assert_array_equal(log.contexts, [[1, 1], [0, 0], [0, 1]])
    assert_array_equal(log.encode([{"tags": ["vip"]}, {"tags": []}]), [[0, 1], [0, 0]])


@pytest.mark.parametrize(
    "columns, message",
    [
        ({"reward": ["yes", "maybe"]}, "line 3, column 'reward': 'maybe'"),
        ({"loss": ["$5", "€5"]}, "line 3, column 'loss': '€5' is not in \\$"),
        ({"propensity": [-0.69, -1.2]}, "line 2.*These look like logarithms"),
        ({"context": ['{"a": 1}', '{"a": ']}, "line 3, column 'context'.*no dictionary or list"),
    ],
)
def test_a_doubtful_cell_is_refused(read, columns, message):
    with pytest.raises(ValueError, match=message):
        read(columns)


def test_a_log_without_propensities_is_told_what_to_do():
    with pytest.raises(ValueError, match="Name it with .*fixed shares"):
        from_dataframe(TABLE.drop(columns="propensity"))


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        gzip.compress(LINES.encode()),
        ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-16"),
        json.dumps(TABLE.to_dict("records"), indent=2).encode("utf-8-sig"),
    ],
    ids=["plain", "gzip", "Windows", "one array"],
)
def test_json_lines(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    assert is_the_table(read_log(tmp_path / "log"))


@pytest.mark.parametrize(
    "text, message",
    [
        (LINES + '\n{"age": 3', "line 5 is not valid JSON"),
        ("# exported in March\n" + LINES, "line 1 is not valid JSON"),
        (LINES + "[1]", "line 4 is no object"),
        (LINES + '\n{"action": "drug", "cost": 1}', "line 5, column 'propensity': an empty cell"),
        ('{"_label_cost": -1, "_label_Action": 2, "a": [2, 1], "p": [0.8, 0.2]}', "DSJSON"),
    ],
)
def test_doubtful_json_is_refused(tmp_path, text, message):
    (tmp_path / "log.jsonl").write_text(text)
    with pytest.raises(ValueError, match=f"log.jsonl: .*{message}"):
        read_log(tmp_path / "log.jsonl")


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    TABLE.set_index("age").to_parquet(tmp_path / "log.parquet")
    assert is_the_table(read_log(tmp_path / "log.parquet"))


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    pytest.importorskip("openpyxl")
    for name, table in ("good.XLSX", TABLE), ("bad.xlsx", TABLE.assign(propensity=[1, 1, 0])):
        with pd.ExcelWriter(tmp_path / name, engine="openpyxl") as book:
            pd.DataFrame({"About": ["the trial"]}).to_excel(book, sheet_name="Cover")
            table.to_excel(book, sheet_name="March", startrow=3, startcol=1, index=False)
            book.sheets["March"]["A2"] = "Our log,\nfor March"
    log = read_log(tmp_path / "good.XLSX")
    assert is_the_table(log) and "only 'March' was read" in said(log)
    with pytest.raises(ValueError, match="line 7, column 'propensity'"):
        read_log(tmp_path / "bad.xlsx")


@pytest.mark.parametrize("name, package", [("log.parquet", "pyarrow"), ("log.xlsx", "openpyxl")])
def test_a_damaged_file_or_a_missing_reader_is_named(tmp_path, monkeypatch, name, package):
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match=f"{name}: (it cannot be read as|.*needs {package})"):
        read_log(tmp_path / name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ValueError, match=f"pip install {package}"):
        read_log(tmp_path / name)
