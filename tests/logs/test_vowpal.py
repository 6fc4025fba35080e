"""Vowpal Wabbit's text lines, and agreement with its estimators."""

import os
from pathlib import Path

import numpy as np
import pytest

from course_utils import BanditLog, ModelTheWorld, read_log
from course_utils.estimators import ips, snips


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "log.txt"
        path.write_bytes(text.encode())
        return read_log(path, **options)

    return read


def rows(log):
    return list(zip(log.actions, log.losses, log.propensities, strict=True))


def test_actions_are_stored_from_0_and_answered_from_1(read):
    text = "1:0:0.5 | a\n2:1:0.5 | a\n"
    log = read(text)
    assert (log.n_actions, rows(log)) == (2, [(0, 0, 0.5), (1, 1, 0.5)])
    assert list(log.decide(ModelTheWorld().fit(log), ["| a", "| a unseen"])) == [1, 1]
    assert read(text, n_actions=4).action_names == (1, 2, 3, 4)
    with pytest.raises(ValueError, match="line 2: .*from 1 to 1"):
        read(text, n_actions=1)


@pytest.mark.parametrize(
    "line", ["2:1:0.5 id7| a", "2:1:0.5 'id7 | a", "\ufeff2:1:0.5 |\r\n", "1 2:1:0.5 3| a"]
)
def test_tags_and_other_legal_forms(read, line):
    log = read(line)
    assert (log.n_actions, rows(log)) == (2, [(1, 1, 0.5)])


def test_costs_of_other_actions_are_reported_as_unused(read):
    log = read("1:0.2 2:0.9:0.25 3:0.4 | a")
    assert (log.n_actions, rows(log)) == (3, [(1, 0.9, 0.25)])
    assert "Costs of actions that were not taken, not used: 2." in log.notes


def test_blank_lines_are_skipped_but_still_numbered(read):
    assert len(read("1:0:0.5 | a\n\n2:1:0.5 | a\n\n\n")) == 2
    with pytest.raises(ValueError, match="line 3: the probability 50"):
        read("1:0:0.5 | a\n\n2:1:50 | a\n\n\n")


def test_unlabelled_lines_are_counted(read):
    log = read("1:0:0.5 | a\n| b\n2:1:0.5 | a\n1 2 | a\n")
    assert len(log) == 2 and "Lines without a label, skipped: 2." in log.notes


def test_features_mean_what_they_do_in_vowpal_wabbit(read):
    log = read("1:0:1 | a a colour:red x=y :0.7 |user:2 age:3 a kind:new")
    assert dict(zip(log.feature_names, log.contexts.toarray()[0], strict=True)) == {
        **{"a": 2, "colour=red": 1, "x=y": 1, "#0": 0.7},
        **{"user^age": 6, "user^a": 2, "user^kind=new": 1},
    }


def test_a_value_that_starts_with_a_number_is_that_number(read):
    log = read("1:0:1 |s:2 a:5kg t:12:30")
    assert (log.feature_names, log.contexts.toarray().tolist()) == (["s^a", "s^t"], [[10, 24]])


@pytest.mark.parametrize(
    "text, message",
    [
        ("2:1:0.5| a", "line 1: .*missing space"),
        ("2:1:0.5\t| a", "line 1: a tab"),
        ("0:1:0.5 | a", "line 1: .*action from 1"),
        ("drug:1:0.5 | a", "line 1: 'drug:1:0.5' is not"),
        ("2:1:0.5:1 | a", "line 1: '2:1:0.5:1' is not"),
        ("2:1:0.5 id7 | a", "line 1: 'id7' .*tag must touch"),
        ("2:1:0 | a", "line 1: the probability 0"),
        ("2:1 | a", "line 1: the label has no probability"),
        ("2:nan:0.5 | a", "line 1: the cost 'nan'"),
        ("2:1:0,5 | a", "line 1: the probability '0,5'"),
        ("1:0:0.5 2:1:0.5 | a", "line 1: two labels"),
        ("2:1:0.5 3 | a", "line 1 offers only 2 of the 3 .*importance weight"),
        ("2:1:0.5 | a:nan", "line 1: feature 'a:nan'"),
        ("2:1:0.5 | a:1,5", "line 1: 'a:1,5' is not a plain number"),
        ("2:1:0.5 | a\n2:1:0.5", "line 2: there is no '|'"),
        ("| a\n| b", "no line has a label"),
        ("2:1:0.5 0.3 | a", "line 1: '0.3' .*importance weight"),
        ("1:0:0.5 | a\n2:1:0.5 1 | a\n3:1:0.5 2 | a", "line 2 offers only 2 .*rising order"),
        ("shared | u\n0:0:0.5 | a\n0:1:0.5 | b", "line 3: .*second label.*Rankings"),
        ("0:0:0.5 | a\n| b\n| a\n0:1:0.5 | b", "line 4: .*second label.*blank line"),
        ("1:0:0.5 | a\n| b\n\n1:0:0.5 | a\n| b\n| a\n2:1:0.5 | b", "line 7: .*second label"),
        ("shared | u\n0:0:0.5 | a\nshared | v\n| b", "line 3: .*first of its block.*blank line"),
        ("| a\nshared | u\n0:0:0.5 | b", "line 2: .*first of its block"),
        ("shared 0:1:0.5 | u\n| a", "line 1: a shared line has no label"),
        ("shared | u\n\n0:0:0.5 | a\n| b", "line 1: no candidate follows"),
        ("0:0:0.5 | a\n| b\n\nshared | u", "line 4: no candidate follows"),
        ("shared | u\n0:0:0.5| a\n| b", "line 2: .*missing space"),
        ("shared | u\n0:0 | a\n| b", "line 2: the label has no probability"),
        ("shared | u\n0:0:0.5 2 | a\n| b", "line 2: '2' is not its one label"),
        ("shraed | u\n0:0:0.5 | a\n| b", "line 1: 'shraed' is not"),
        ("shared | u\n0:0:0.5 | a\n| b:nan", "line 3: feature 'b:nan'"),
        ("shared | u\n0:0:0.5 |\n|", "no candidate has a feature"),
        ("shared | u\n| a\n| b", "no line has a label"),
        ("ccb shared | u\nccb action | a\nccb slot 0:1:0.5 | s", "line 1: .*Rankings"),
        ("slates shared 0.8 | u\nslates action 0 | a\nslates slot 0:0.5 |", "line 1: .*Rankings"),
        ("ca 185.1:0.6:6.2e-05 | a", "line 1: .*Continuous actions are not supported"),
    ],
)
def test_what_vowpal_wabbit_loses_quietly_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message.replace("|", r"\|")):
        read(text)


def test_lines_that_list_actions_allow_only_those(read):
    log = read("1 3:0:0.5 | a\n2:1:0.25 | a\n2:1:0.5 3 4 | b\n4:0:1 | b")
    assert (1 * log.allowed).tolist() == [[1, 0, 1, 0], [1, 1, 1, 1], [0, 1, 1, 1], [0, 0, 0, 1]]
    assert read("1:0:0.5 2 | a\n2:1:0.5 1 | a").allowed is None


BLOCKS = """shared |user age:41
|item kind:rest
9:1:0.25 |item kind:drug
|item kind:rest

| never

0:-2:0.5 |item kind:drug dose:2
|item kind:rest"""


def test_in_a_block_the_labelled_line_is_the_action(read):
    log = read(BLOCKS)
    assert rows(log) == [(1, 1, 0.25), (0, -2, 0.5)] and list(log.n_allowed) == [3, 2]
    assert (log.feature_names, log.contexts.toarray().tolist()) == (["user^age"], [[41], [0]])
    assert log.names.of_actions.features == ("item^dose", "item^kind=drug", "item^kind=rest")
    rest = [0, 0, 1]
    assert log.action_features.toarray().tolist() == [rest, [0, 1, 0], rest, [2, 1, 0], rest]
    assert "Blocks without a label, skipped: 1." in log.notes


@pytest.mark.parametrize(
    "text, actions",
    [
        ("Shared | u\n| a\n0:1:0.5 | b", [1]),
        ("| a\n0:1:0.5 | b", [1]),
        ("| a\n1:1:0.5 | b\n\n1:0:0.5 | a\n| b", [1, 0]),
        ("\r\n | a\r\n0:1:0.5 | b\r\n \r\n\r\nshared\r\nhat:0:0.5 | a\r\n| b\r\n", [1, 0]),
    ],
)
def test_blocks_are_told_from_lines(read, text, actions):
    log = read(text)
    assert (list(log.actions), log.n_action_features) == (actions, 2)


@pytest.mark.parametrize(
    "name, repeats",
    [("", 1), ("_nonewline", 1), ("_with_empty_shared_feature", 1), ("_medium", 5)],
)
def test_vowpal_wabbits_own_files(name, repeats):
    if not (path := Path(os.environ.get("BLBF_DATA", ""), "vw", f"cb_test{name}.ldf")).is_file():
        pytest.skip(f"BLBF_DATA has no vw/{path.name}, from Vowpal Wabbit's test/train-sets")
    log = read_log(path)
    assert set(rows(log)) == {(0, 1, 0.5), (1, 0, 0.5)} and sum(log.actions) == repeats
    assert f"Blocks without a label, skipped: {repeats}." in log.notes


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_ips_and_snips_equal_vw_estimators(seed):
    pytest.importorskip("estimators.bandits")
    from estimators.bandits import gaussian
    from estimators.bandits import ips as their_ips
    from estimators.bandits import snips as their_snips

    rng = np.random.default_rng(seed)
    p, losses, target = rng.uniform(0.001, 1, 500), rng.normal(size=500), rng.random(500)
    theirs = their_ips.Estimator(), their_snips.Estimator(), gaussian.Interval()
    for estimator in theirs:
        for row in zip(p, losses, target, strict=True):
            estimator.add_example(*row)
    log = BanditLog(None, rng.integers(3, size=500), losses, p)
    assert ips(log, target).value == pytest.approx(theirs[0].get(), rel=1e-12)
    assert snips(log, target).value == pytest.approx(theirs[1].get(), rel=1e-12)
    assert ips(log, target).interval == pytest.approx(theirs[2].get(alpha=0.05), rel=1e-9)
