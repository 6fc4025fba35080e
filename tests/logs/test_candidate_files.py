"""Files in which each event has its own candidates: tables, and what they share with blocks."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from course_tools.cli import main
from course_utils import POEM, ModelTheWorld, improve, read_log
from course_utils._arrays import dense
from course_utils.formats import _named_log, from_dataframe, to_dataframe, to_obp
from course_utils.loop import pooled
from course_utils.plots.own_log import plot_health
from tests.support.news import masked, news

pytestmark = pytest.mark.filterwarnings("ignore:This policy may be worse")

TEXT = """page,age,article,section,words,click,propensity
b,41,a1,sport,300,,
a,29,a4,sport,150,0,0.5
b,41,a2,news,800,1,0.25
a,29,a1,sport,300,,
b,41,a3,arts,500,,
c,35,a2,news,800,,
c,35,a3,arts,500,0,0.5
"""
TABLE = pd.read_csv(io.StringIO(TEXT)).rename(index=lambda i: i + 2).rename_axis("line")
CHOSEN = TABLE.click.notna()
PICKED = TABLE.article.where(CHOSEN).groupby(TABLE.page).transform("first")
FULL = TABLE.fillna({"click": 0, "propensity": 0.375})  # only a mark can tell the choice


def read(frame, **options):
    return from_dataframe(frame, **{"event": "page"} | options)


def check(log):
    assert [*zip(log.actions, log.losses, log.propensities, log.n_allowed, strict=True)] == [
        (1, -1, 0.25, 3),
        (0, 0, 0.5, 2),
        (1, 0, 0.5, 2),
    ]
    assert (log.feature_names, log.contexts.tolist()) == (["age"], [[41], [29], [35]])
    assert log.names.of_actions.features == (
        "words",
        *(f"section={x}" for x in ("arts", "news", "sport")),
    )
    assert log.candidates.features[:, 0].tolist() == [300, 800, 500, 150, 300, 800, 500]
    assert list(log.candidates.labels) == ["a1", "a2", "a3", "a4", "a1", "a2", "a3"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_each_format_is_grouped_by_event(tmp_path, suffix):
    path = tmp_path / f"log.{suffix}"
    if suffix == "jsonl":  # the rows that were not chosen lack those keys
        path.write_text("\n".join(row.dropna().to_json() for _, row in TABLE.iterrows()))
    else:
        pytest.importorskip({"parquet": "pyarrow", "xlsx": "openpyxl"}.get(suffix, "pandas"))
        getattr(TABLE, "to_" + suffix.replace("xlsx", "excel"))(path, index=False)
    check(log := read_log(path, event="Page"))
    assert log.units is None and "Action features, as numbers: 'words'." in log.notes


EXPORTS = {
    "a mark": FULL.assign(shown=1 * CHOSEN),
    "a mark in words": FULL.assign(is_chosen=CHOSEN.map({True: "Yes", False: None})),
    "zeros": TABLE.fillna(0),
    "zeros as text": TABLE.astype(object).fillna("0,00 %"),
    "dashes": TABLE.astype(object).fillna("-"),
    "every outcome": TABLE.fillna({"click": 0}),
    "every propensity": TABLE.fillna({"propensity": 0.375}),
    "the choice by name": TABLE.assign(action=PICKED).fillna(
        TABLE.groupby("page")[["click", "propensity"]].transform("first")
    ),
    "an unusual name for it": TABLE.assign(winner=PICKED),
    "an unusual mark": TABLE.assign(live=1 * CHOSEN),
    "a status": TABLE.assign(status=CHOSEN.map({True: "live", False: "skipped"})),
    "a rank": TABLE.assign(order=[2, 1, 1, 2, 3, 2, 1]),
    "what happened next": TABLE.assign(seconds=[0, 0, 40, 0, 0, 0, 0], page_ms=TABLE.click + 7),
    "the context once": TABLE.assign(age=TABLE.age.mask(TABLE.page.duplicated())),
    "an index": TABLE.set_index(["page", "article"]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_the_ways_in_which_people_export_it_give_one_log(name):
    check(read(EXPORTS[name]))


@pytest.mark.parametrize("name", ["a mark", "zeros", "every outcome", "every propensity"])
def test_without_event_the_option_is_suggested(name):
    frame = EXPORTS[name].rename(columns={"article": "item_id"})
    with pytest.raises(ValueError, match="give `event='page'`"):
        from_dataframe(frame)


def test_options_settle_what_the_table_does_not():
    check(read(FULL.assign(live=CHOSEN), chosen="live"))
    check(read(TABLE.rename(columns={"article": "slug"}), action="slug"))
    check(read(TABLE.assign(age=TABLE.age.where(CHOSEN)), context=["age"]))
    assert list(read(TABLE.drop(columns="propensity"), propensity=0.25).propensities) == [0.25] * 3
    assert len(from_dataframe(EXPORTS["a mark"], action="article", event=False)) == 7


def test_candidates_called_0_and_1_are_not_taken_for_marks():
    frame = pd.DataFrame({"page": [*"aabb"], "arm": [0, 1, 0, 1], "chosen": [0, 0, 1, 1]})
    log = read(frame.assign(click=[1, 1, 0, 0]), propensity=0.5)
    assert (list(log.actions), list(log.candidates.labels)) == ([0, 1], [0, 1, 0, 1])


def test_the_identifier_is_a_feature_only_if_it_is_listed_or_alone():
    ids = tuple(f"article=a{j}" for j in (1, 2, 3, 4))
    assert read(TABLE.drop(columns=["section", "words"])).names.of_actions.features == ids
    listed = read(TABLE, action_features=["words", "article"])
    assert listed.names.of_actions.features == ("words", *ids)
    assert read(TABLE.drop(columns="article")).candidates.labels is None


def test_units_and_times_are_those_of_the_events():
    frame = TABLE.assign(user_id=TABLE.page.replace("c", "a"), date=TABLE.age.where(CHOSEN))
    check(log := read(frame.rename(columns={"page": "request_id"}), event="request_id"))
    assert (list(log.units), list(log.times)) == (["b", "a", "a"], [41, 29, 35])


def edited(line, frame=TABLE, **cells):
    return frame.assign(**{k: frame[k].mask(frame.index == line, x) for k, x in cells.items()})


@pytest.mark.parametrize(
    "frame, options, message",
    [
        (edited(6, click=0, propensity=0.5), {}, "line 6, .*'b' has a second choice.*Rankings"),
        (edited(8, click=np.nan, propensity=np.nan), {}, "line 7, .*'c' has no chosen row"),
        (edited(8, click=np.nan), {}, "line 8, column 'click'.*write 0 if nothing happened"),
        (edited(8, propensity=np.nan), {}, "line 8, column 'propensity'"),
        (edited(6, click=1), {}, "line 6, column 'click'.*not chosen"),
        (edited(6, article="a1"), {}, "line 6, .*'a1' is listed twice"),
        (edited(6, article=None), {}, "line 6, .*is no candidate"),
        (edited(6, page=None), {}, "line 6, .*is no event"),
        (FULL.assign(chosen=PICKED.replace("a3", "a9")), {}, "line 7, .*'a9' was not on offer"),
        (TABLE.assign(available=[1, 1, 0, 1, 1, 1, 1]), {}, "line 4, .*not on offer"),
        (FULL, {}, "second choice.*name it with `chosen`"),
        (FULL.assign(shown=1), {}, "line 4, .*second choice.*'shown'.*Rankings"),
        (FULL.assign(shown=1, chosen=CHOSEN), {}, "could each be `chosen`"),
        (TABLE.assign(user_id=range(7)), {}, "line 4, column 'user_id'.*differs"),
        (TABLE.assign(timestamp=range(7)), {}, "`time='timestamp'`"),
        (TABLE.assign(sample_weight=range(7)), {}, "sampled unevenly"),
        (TABLE, {"context": ["words"]}, "line 4, column 'words'.*`action_features`"),
        (TABLE, {"action_features": ["click"]}, "'click' is not known before acting"),
        (EXPORTS["a mark"], {"action_features": ["shown"]}, "'shown' is not known before"),
        (TABLE[["page", "age", "click", "propensity"]], {}, "no column describes"),
        (TABLE, {"event": "visit"}, "no column 'visit'.*`event`"),
        (TABLE, {"n_actions": 4}, "Leave out `n_actions`"),
        (TABLE, {"event": None, "chosen": "x"}, "need `event`"),
        (FULL.assign(action=[["a", "b"]] * 7), {"event": None}, "Rankings"),
    ],
)
def test_what_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        read(frame, **options)


def test_one_huge_event_is_refused(monkeypatch):
    monkeypatch.setattr(_named_log, "MAX_TABLE", 8)
    with pytest.raises(ValueError, match="event 1 has 3 candidates.* over 8 cells, the limit"):
        read(TABLE)


def front_page(day, n=400):
    """Each day has its own stories, and a section of its own. Readers click on what they like."""
    rng = np.random.default_rng(day)
    frame = pd.DataFrame(
        {"page": np.arange(n).repeat(3), "likes": rng.integers(2, size=n).repeat(3)}
    )
    frame["section"] = np.ravel([rng.permutation(["s0", "s1", f"day{day}"]) for _ in range(n)])
    frame["article"] = frame.section + f"-{day}"
    frame["liked"] = frame.section == "s" + frame.likes.astype(str)
    chosen = np.ravel(np.eye(3, dtype=bool)[rng.integers(3, size=n)])
    frame["click"] = (frame.liked * (rng.random(3 * n) < 0.8)).where(chosen).astype(float)
    return frame.assign(propensity=1 / 3).drop(columns="liked"), list(frame.article[frame.liked])


def as_blocks(frame):
    lines = [
        f"\nshared | likes:{row.likes}\n" * (i % 3 == 0)
        + f"0:{-row.click}:{1 / 3} " * (row.click >= 0)
        + f"{row.article}| {row.section}\n"
        for i, row in enumerate(frame.itertuples())
    ]
    return "".join(lines)


@pytest.fixture(params=["csv", "vw"])
def saved(request, tmp_path):
    """For a day: its log, its rows with no outcome, and the best story of each event."""

    def saved(day, like=None):
        (frame, best), path = front_page(day), tmp_path / "log.txt"
        if request.param == "vw":
            path.write_text(as_blocks(frame))
            return read_log(path, like=like), as_blocks(frame.assign(click=np.nan)), best
        frame.to_csv(path, index=False)
        log = read_log(path, like=like) if like else read_log(path, event="page")
        return log, frame.drop(columns=["click", "propensity"]), best

    return saved


@pytest.mark.parametrize("learner", [POEM, ModelTheWorld])
def test_a_policy_chooses_among_stories_that_it_never_met(saved, learner):
    log = pickle.loads(pickle.dumps(saved(1)[0]))
    policy = pickle.loads(pickle.dumps(learner().fit(log)))
    later, rows, best = saved(2)
    parts = rows.splitlines() if isinstance(rows, str) else rows.to_dict("records")
    for given in later, saved(2, like=policy)[0], rows, parts:
        assert list(policy.decide(given)) == best
    assert list(log.decide(policy, rows)) == best
    assert np.array_equal(dense(log.encode(rows)), dense(later.contexts))
    assert policy.predict_proba(rows) == pytest.approx(policy.predict_proba(later))
    with pytest.raises(ValueError, match="scores each row's own candidates"):
        policy.predict(np.ones((2, 1)))


def test_days_are_pooled_by_name(saved):
    both, (_, rows, best) = pooled([saved(1)[0], saved(2)[0]]), saved(3)
    assert (len(both), both.n_action_features) == (800, 4)
    assert list((policy := POEM().fit(both)).decide(rows)) == best
    assert list(policy.decide(both)) == saved(1)[2] + saved(2)[2]


def test_improve_takes_sparse_candidates(tmp_path):
    (path := tmp_path / "log.txt").write_text(as_blocks(front_page(1, 1500)[0]))
    assert improve(read_log(path)).verdict == "better"


def test_new_rows_must_say_their_events_and_candidates():
    policy = POEM().fit(read(front_page(1)[0]))
    for key in "page", "article", "likes", "section":
        with pytest.raises(ValueError, match=f"lack one of the log's columns, '{key}'"):
            policy.decide(front_page(2)[0].drop(columns=key))
    with pytest.raises(ValueError, match="there are no rows"):
        policy.decide(front_page(2)[0][:0])


def test_like_must_have_candidates_too():
    plain = from_dataframe(FULL, action="article")
    with pytest.raises(ValueError, match="only one has candidates"):
        read(TABLE, like=plain)


@pytest.mark.parametrize("kind", ["arrays", "mask", "table", "blocks"])
def test_an_exported_log_reads_back(kind, tmp_path):
    (path := tmp_path / "log.txt").write_text(as_blocks(front_page(1, 50)[0]))
    logs = {"arrays": news(50, 0, units=np.arange(50) // 2)[0], "mask": masked(50, 0)[0]}
    log = (logs | {"table": read(front_page(1, 50)[0]), "blocks": read_log(path)})[kind]
    to_dataframe(log).to_csv(path, index=False)
    for back in read_log(path, event="event_id"), read(to_dataframe(log), event="event_id"):
        ours, theirs = log.candidates, back.candidates
        assert np.array_equal(ours.find(log.actions), theirs.find(back.actions))
        assert (back.n_units, list(back.losses)) == (log.n_units, list(log.losses))
        assert dense(back.contexts) == pytest.approx(dense(log.contexts))
        features = np.eye(5)[ours.actions] if kind == "mask" else dense(ours.features)
        assert dense(theirs.features) == pytest.approx(features)
        assert list(theirs.labels) == list(ours.actions if ours.labels is None else ours.labels)
    with pytest.raises(ValueError, match="cannot say what was on offer"):
        to_obp(log)


def test_inspect_and_lesson_10_take_such_a_file(tmp_path, capsys):
    front_page(1, 1500)[0].to_csv(path := tmp_path / "log.csv", index=False)
    assert main(["inspect", str(path)]) == 2 and "--event 'page'" in capsys.readouterr().err
    flags = ["--event", "page", "--json", "--action-features", "section"]
    assert main(["inspect", str(path), *flags]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["n"], report["warnings"], report["action_names"]) == (1500, [], [0, 1, 2])
    assert report["action_features"] == ["section=day1", "section=s0", "section=s1"]
    plot_health(log := read_log(path, event="page"))
    assert improve(log).verdict == "better"


def test_one_slip_does_not_make_a_context_column_a_candidates():
    frame = front_page(1)[0].reset_index(drop=True)
    clean, seventh = read(frame), frame.index == 7
    blank = read(frame.assign(likes=frame.likes.mask(seventh)))
    assert np.array_equal(blank.contexts, clean.contexts)
    with pytest.raises(ValueError, match="'likes': 'spotr' differs from another row"):
        read(frame.assign(likes=frame.likes.mask(seventh, "spotr")))
    rare = frame.index.isin([7, 100, 200, 300, 400, 500])  # a rare mark is still a candidate's
    assert "breaking" in read(frame.assign(breaking=1 * rare)).names.of_actions.features


def test_new_rows_that_a_policy_cannot_use_are_named(tmp_path):
    frame = front_page(1)[0]
    with pytest.raises(ValueError, match="'in_stock'.*was not on offer"):
        POEM().fit(read(frame)).decide(frame.assign(in_stock=np.arange(len(frame)) % 2))
    (path := tmp_path / "log.vw").write_text("shared |u a\n0:1:0.5 |i b\n|i c\n\n" * 30)
    policy = ModelTheWorld().fit(read_log(path))
    with pytest.raises(ValueError, match=r"none of the log's 'i\^b', 'i\^c'"):
        policy.decide("shared |u a\n|item b\n|item c")
    with pytest.warns(UserWarning, match="the shared lines have none of the log's"):
        policy.decide("|i b\n|i c")
