"""The claims of lesson 00, over many seeds."""

import numpy as np
import pytest
from prose import says
from typical import assert_typical

from course_utils.explorers.start_here import explore_averages

LOSSES = np.array([0, 0, 1, 0, 1])


def std_error(losses):
    return np.sqrt(losses.var(ddof=1) / len(losses))


def errors(n, seed):
    """Each dot's distance from the truth, in standard errors."""
    data = explore_averages.data(n=n, seed=seed)
    return (data.averages - data.risk) / data.std_error


def test_pencil_case():
    mean, variance = LOSSES.mean(), LOSSES.var(ddof=1)
    says("00", "the estimate is $2/5 = {}$", mean)
    says("00", r"$(3 \times {}^2 + 2 \times {}^2)/4 = {}$", mean, 1 - mean, variance)
    says("00", r"$\sqrt{{}/5} \approx {}$", variance, std_error(LOSSES))
    says("00", "`repeats = 100` gives {}.", std_error(np.tile(LOSSES, 100)))


def test_the_explorer_opens_on_a_typical_picture():
    def result(seed):
        return errors(25, seed).mean(), np.sum(np.abs(errors(25, seed)) > 2)

    assert_typical(result, explore_averages.settings()["seed"])


def test_four_times_the_rows_halve_the_band():
    small, larger = explore_averages.data(), explore_averages.data("4 times the rows")
    says("00", "a logger whose true risk is {} makes {} separate", small.risk, len(small.averages))
    says("00", "With {} rows a log, the grey band reaches {} either", small.n, 2 * small.std_error)
    says("00", "It takes {} rows, four times as many", larger.n)
    assert larger.std_error == pytest.approx(small.std_error / 2)
    assert explore_averages.data("64 times").n == 64 * small.n == 16 * larger.n


def test_the_dots_are_centred_and_about_5_in_100_leave_the_band_at_every_size():
    sizes, opening = explore_averages.controls[0].values, explore_averages.settings()["seed"]
    runs = np.array([[errors(n, seed) for seed in range(100)] for n in sizes])
    assert np.abs(runs.mean(axis=(1, 2))).max() < 0.05
    assert np.abs(runs[:, opening].mean(axis=1)).max() < 0.2
    outside = np.sum(np.abs(runs) > 2, axis=2)
    usual = outside.mean(axis=1)
    says("00", "averages about {} in 100 (from {} to {} on", usual.mean(), min(usual), max(usual))
    says("00", "a usable {} interval", 1 - usual.mean() / 100)
    assert np.abs(usual[4:] - 5).max() < 1
    assert outside[:, opening].max() < 10


def test_check_yourself():
    says("00", "{}. To divide the standard error by {}", 1000 * (0.02 / 0.005) ** 2, 0.02 / 0.005)
