"""Vowpal Wabbit's text lines, and agreement with its estimators."""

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
        ("shared | u\n| a\n0:1:0.5 | b", "multi-line --cb_adf"),
        ("| a\n0:1:0.5 | b", "multi-line --cb_adf"),
        ("| a\n1:1:0.5 | b\n\n1:0:0.5 | a\n| b", "multi-line --cb_adf"),
    ],
)
def test_what_vowpal_wabbit_loses_quietly_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message.replace("|", r"\|")):
        read(text)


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
