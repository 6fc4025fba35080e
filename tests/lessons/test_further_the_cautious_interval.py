"""What "The cautious interval" says, over many simulated logs."""

import numpy as np
import pytest
from lesson_code import run_cells
from prose import says

PAGE = "the_cautious_interval"


@pytest.fixture(scope="module")
def lesson():
    return run_cells(PAGE, "shares = ", "def judge_plain(", "def judge(")


def test_the_rare_useless_item(lesson):
    rates, logger, rival, runs = (lesson[x] for x in ("click_rates", "logger", "rival", "runs"))
    says(PAGE, "on only one visit in {}.", 1 / logger[2])
    says(PAGE, "Its click rate is {} and the logger's is {}", rival @ rates, logger @ rates)
    assert 1 / 3 < (1 - logger[2]) ** 2000 < 0.4
    blind = [run for run in runs if run.ips.mean_weight < 0.75]  # never shown the useless item
    assert np.mean([run.snips.interval[1] < run.logger_risk for run in blind]) > 0.6
    tail = (1 - runs[0].level) / 2
    says(PAGE, "A {} interval should call it better on at most {}", runs[0].level, tail)
    assert np.mean([run.verdict == "better" for run in runs]) <= tail
    best = [lesson["judge"]([0.0, 1.0, 0.0], seed).verdict for seed in range(100, 120)]
    assert best.count("better") > 13


def test_the_click_that_the_log_missed(lesson):
    missed = (1 - 0.0005 * 0.5) ** 2000
    says(PAGE, "About {} of such logs hold no click on the offer", missed, within=0.01)
    assert abs(lesson["usual"] - missed) < 0.15 and lesson["cautious"] <= 0.025
