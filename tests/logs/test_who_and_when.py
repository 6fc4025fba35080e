"""The readers find each row's unit and time, or ask for them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from course_utils import read_log
from course_utils.formats import from_dataframe, to_dataframe
from course_utils.loop import pooled

N = 400
RNG = np.random.default_rng(0)
USERS, COIN, CLICK = RNG.permutation(N) % 40, RNG.integers(2, size=N), RNG.integers(2, size=N)
WHEN = pd.Series(pd.date_range("2023-12-20", periods=N, freq="7h")[RNG.permutation(N)])


def table(**columns):
    return pd.DataFrame({"action": COIN, "click": CLICK, "propensity": 0.5} | columns)


@pytest.fixture
def read(tmp_path):
    def read(frame, **options):
        frame.to_csv(tmp_path / "log.csv", index=False)
        return read_log(tmp_path / "log.csv", **options)

    return read


def same_groups(log, expected):
    return list(pd.factorize(log.groups)[0]) == list(pd.factorize(np.array(expected))[0])


def same_order(log, expected):
    return list(pd.Series(log.times).rank()) == list(pd.Series(expected).rank())


@pytest.mark.parametrize(
    "name",
    ["user_id", "user", "uid", "PatientID", "customerId", "Visitor ID", "sessionId", "event_id"],
)
def test_a_usual_name_is_the_unit_and_no_feature(name):
    for cells in USERS, [f"u{i}" for i in USERS]:
        log = from_dataframe(table(**{name: cells}))
        assert same_groups(log, USERS) and log.feature_names == []


def test_a_unit_may_be_nested_or_the_index():
    log = from_dataframe(table(user=[{"id": i, "age": i % 7} for i in USERS.tolist()]))
    assert same_groups(log, USERS) and log.feature_names == ["user.age"]
    log = from_dataframe(table(user=USERS, date=WHEN).set_index(["user", "date"]))
    assert same_groups(log, USERS) and same_order(log, WHEN)


def test_a_user_outranks_a_session_which_outranks_an_event():
    frame = table(event_id=range(N), session_id=USERS + 40 * (np.arange(N) % 2), user_id=USERS)
    assert same_groups(log := from_dataframe(frame), USERS) and log.feature_names == []
    assert same_groups(from_dataframe(frame.drop(columns="user_id")), frame.session_id)
    assert not from_dataframe(table(event_id=range(N))).grouped
    assert len(from_dataframe(frame.assign(device_id=USERS % 3)).feature_names) == 3
    assert same_groups(from_dataframe(frame, unit="Session ID"), frame.session_id)
    assert same_groups(from_dataframe(frame.assign(customer_id=USERS + 7)), USERS)


def test_context_does_not_change_who_and_when():
    frame = table(user_id=USERS, timestamp=np.arange(N), age=USERS % 7)
    for context in ["age"], ["age", "user_id", "timestamp"]:
        log = from_dataframe(frame, context=context)
        assert log.feature_names == context
        assert same_groups(log, USERS) and same_order(log, range(N))
    log = from_dataframe(frame.assign(user_id=np.arange(N) // 2), unit=False, time=False)
    assert (log.units, log.times, log.feature_names) == (None, None, ["age"])


def test_a_blank_unit_is_its_own_or_its_sessions(read):
    big = [str(2**62 + i) if i else None for i in USERS.tolist()]  # too large for a float
    assert same_groups(read(table(user_id=big)), np.where(USERS, USERS, -np.arange(N)))
    sessions = np.arange(N) // 5
    log = read(table(user_id=big, session_id=sessions))
    assert same_groups(log, np.where(USERS, USERS, -sessions))


@pytest.mark.parametrize(
    "name, cells",
    [
        ("user", np.where(USERS % 2, "new", "returning")),
        ("member", USERS % 2),
        ("store_id", USERS % 5),
        ("user_age", USERS),
        ("ad_unit_id", USERS),
        ("weight", USERS + 50.5),
        ("response_time", USERS),
        ("time", np.where(USERS % 2, "morning", "evening")),
        ("revenue", 1.1e9 + 2e7 * USERS),
    ],
)
def test_a_false_friend_is_a_feature(name, cells):
    log = from_dataframe(table(**{name: cells}, birth_date=WHEN))
    assert log.units is None and log.times is None
    assert {feature.partition("=")[0] for feature in log.feature_names} == {name}


@pytest.mark.parametrize(
    "columns, option, message",
    [
        ({"user_id": USERS, "customer_id": USERS[::-1]}, "unit", "could each be the unit"),
        ({"client_id": USERS % 3}, "unit", "only 3 value"),
        ({"time": USERS % 24}, "time", "duration"),
        ({"time": WHEN.dt.strftime("%H:%M")}, "time", "time of day"),
        ({"date": WHEN, "created_at": WHEN[::-1].to_numpy()}, "time", "different orders"),
        ({"date": ["01/02/2024", "02/01/2024"] * 200}, "time", "row 0.*day or the month first"),
        ({"date": ["13/02/2024", "02/13/2024"] * 200}, "time", "is no time"),
        ({"date": WHEN.mask(WHEN.index == 5)}, "time", "row 5.*an empty cell"),
        ({"date": ["31 Dec", "1 Jan"] * 200}, "time", "is no time"),
        ({"date": "soon"}, "time", "'soon' is no time"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(columns, option, message):
    with pytest.raises(ValueError, match=f"{message}.*`{option}"):
        from_dataframe(table(**columns))
    assert getattr(from_dataframe(table(**columns), **{option: False}), f"{option}s") is None


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y"),
        *("%d.%m.%y %H:%M", "%m/%d/%y %I:%M %p", "%d-%m-%Y", "%d %b %Y", "%A, %B %d, %Y"),
        *("%a %b %d %H:%M:%S %Y", "%Y-%m-%d %H:%M:%S UTC", "%Y-%m-%d %I:%M %p", "%d-%b-%y"),
        *("%d%m%Y", "%m%d%Y"),
    ],
)
def test_dates_as_people_save_them_are_in_order(read, form):
    expected = WHEN if ":" in form else WHEN.dt.normalize()
    assert same_order(read(table(Date=WHEN.dt.strftime(form))), expected)


@pytest.mark.slow
def test_numbers_and_time_zones_are_in_order(read):
    days = (WHEN - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)  # as Excel counts them
    zones = [t.tz_localize("UTC").tz_convert(f"Etc/GMT{9 * (-1) ** i:+}") for i, t in WHEN.items()]
    for cells in days, WHEN.astype("int64"), zones, [f"{t:%d/%m/%Y %H:%M %z}" for t in zones]:
        assert same_order(read(table(createdAt=cells)), WHEN)
    assert same_order(from_dataframe(table(timestamp=zones)), WHEN)
    assert same_order(read(table(day=np.arange(N) // 9)), np.arange(N) // 9)
    assert same_order(read(table(time=USERS), time="time"), USERS)
    assert same_order(read(table(time=WHEN.dt.time), time="time"), WHEN.dt.hour)


@pytest.mark.parametrize("save, name", [("to_excel", "log.xlsx"), ("to_parquet", "log.parquet")])
@pytest.mark.slow
def test_the_dates_of_a_workbook_or_of_parquet(tmp_path, save, name):
    pytest.importorskip("openpyxl" if save == "to_excel" else "pyarrow")
    getattr(table(date=WHEN.dt.date, time=WHEN.dt.time, user=USERS)[:60], save)(tmp_path / name)
    log = read_log(tmp_path / name)
    assert_array_equal(log.times, WHEN[:60])
    assert same_groups(log, USERS[:60])


def test_a_few_days_of_one_month_have_one_order_either_way(read):
    log = read(table(date=[f"{1 + day % 9:02}/03/2024" for day in USERS]))
    assert_array_equal(log.times, np.datetime64("2024-03-01") + USERS % 9)


def test_a_date_goes_with_a_time_of_day_or_a_timestamp(read):
    for more in {"time": WHEN.dt.time}, {"time": WHEN.dt.strftime("%I:%M %p")}, {"ts": WHEN}:
        log = read(table(date=WHEN.dt.date, **more))
        assert_array_equal(log.times, WHEN)
        assert log.feature_names == []
    assert read(table(date=WHEN, time=USERS)).feature_names == ["time"]


def test_rows_exported_twice_share_a_unit_and_get_a_note():
    log = from_dataframe(pd.concat([table(event_id=range(N), age=USERS)] * 2))
    assert same_groups(log, [*range(N)] * 2) and "400 row(s) repeat" in " ".join(log.notes)
    assert "repeat" in " ".join(from_dataframe(pd.concat([table(user_id=USERS)] * 2)).notes)
    assert "repeat" not in " ".join(from_dataframe(table(user_id=USERS)).notes)


def test_roles_pass_to_a_later_table_and_to_an_export():
    frame = table(who=USERS, wann=WHEN, age=USERS % 7).drop(columns="propensity")
    first = from_dataframe(frame, unit="who", time="wann", propensity=0.5)
    for log in from_dataframe(frame, like=first), from_dataframe(to_dataframe(first)):
        assert same_groups(log, USERS) and same_order(log, WHEN) and log.feature_names == ["age"]
        assert set(log.propensities) == {0.5}
    assert set(from_dataframe(frame.assign(pscore=0.4), like=first).propensities) == {0.4}
    with pytest.raises(ValueError, match="no column 'who'.*`unit`"):
        from_dataframe(frame.drop(columns="who"), like=first)
    frame = table(client_id=USERS % 3, time=USERS)
    later = from_dataframe(frame, like=from_dataframe(frame, unit=False, time=False))
    assert later.units is None and later.times is None


@pytest.mark.parametrize("groups, size, share", [(20, 10, 0.5), (50, 20, 0.1), (3000, 2, 0.5)])
def test_a_group_that_was_assigned_together_is_named(groups, size, share):
    rng = np.random.default_rng(1)
    clinic = rng.permutation(groups * size) % groups
    action = (rng.random(groups) < share)[clinic]
    frame = pd.DataFrame({"action": action, "click": rng.integers(2, size=len(clinic))})
    frame = frame.assign(propensity=np.where(action, share, 1 - share), patient_id=frame.index)
    for cells, context in (clinic, None), ([f"c{i}" for i in clinic], []):
        with pytest.raises(ValueError, match="`unit='clinic'`.*`unit=False`"):
            from_dataframe(frame.assign(clinic=cells), context=context)
    assert same_groups(from_dataframe(frame.assign(clinic=clinic), unit="clinic"), clinic)
    assert from_dataframe(frame.assign(clinic=clinic), unit=False).units is None


def test_sound_logs_are_not_taken_for_groups():
    rng = np.random.default_rng(2)
    clinic = rng.integers(60, size=3000)
    frame = pd.DataFrame({"clinic": clinic, "click": rng.integers(2, size=3000)})
    for slip in 0, 0.01, 0.1, 0.5:  # a logger that goes by the clinic, and says so
        slipped = rng.random(3000) < slip
        log = frame.assign(action=(clinic + slipped) % 2, pscore=np.where(slipped, slip, 1 - slip))
        assert from_dataframe(log.sort_values("action")).units is None
    assert from_dataframe(frame.assign(action=59 - clinic), propensity=1 / 60).units is None
    coin = rng.integers(2, size=3000)  # the column follows the action, or there is only one arm
    for more in {"clinic": clinic * coin + coin}, {"clinic": frame.clinic.where(coin == 1)}:
        assert from_dataframe(frame.assign(action=coin, **more), propensity=0.5).units is None
    assert from_dataframe(frame.assign(action=1), propensity=0.5).units is None
    by_user = frame.assign(action=clinic % 2, user=clinic)
    assert same_groups(from_dataframe(by_user, propensity=0.5), clinic)


def test_dates_or_periods_that_are_in_order_are_the_time_under_any_name(read):
    rising = WHEN.sort_values(ignore_index=True)
    for name, cells in {
        "datum": rising,
        "served": rising[::-1].to_numpy(),
        "week": np.arange(N) // 50,
        "month": rising.dt.strftime("%Y-%m"),
    }.items():
        assert same_order(read(table(**{name: cells}, joined=WHEN)), cells)
    assert read(table(datum=rising), time=False).times is None
    assert read(table(birthday=rising, joined=WHEN, month=USERS % 12)).times is None
    assert same_order(read(table(date=WHEN, order_date=WHEN.where(CLICK == 1))), WHEN)
    with pytest.raises(ValueError, match="'campaign_date' may say when.*`time=False`"):
        read(table(campaign_date=WHEN))


@pytest.mark.parametrize("name", ["cust_id", "household_id", "userid_hash", "email", "tenant_id"])
def test_any_identifier_with_many_values_that_repeat_is_the_unit(name):
    who = np.arange(N) % 80
    frame = table(**{name: [f"k{i}" for i in who]}, event_id=range(N))
    log = from_dataframe(frame)
    assert same_groups(log, who) and log.feature_names == []


def test_a_few_groups_that_were_assigned_together_are_named():
    clinic = np.arange(N) % 12
    with pytest.raises(ValueError, match="`unit='clinic'`"):
        from_dataframe(table(clinic=clinic, action=clinic % 2), context=[])


def test_pooled_files_share_their_events_but_not_their_strangers():
    frame = table(event_id=range(N))
    assert pooled([from_dataframe(frame[:300]), from_dataframe(frame[100:])]).groups.max() == N - 1
    frame = table(user_id=np.where(np.arange(N) % 2, np.arange(N), np.nan))
    assert not pooled([from_dataframe(frame[:200]), from_dataframe(frame[200:])]).grouped
