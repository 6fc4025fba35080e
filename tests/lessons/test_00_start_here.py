"""The claims of lesson 00, over many seeds."""

import numpy as np
import pytest
from lesson_code import run_cells
from prose import says
from typical import assert_typical

from course_utils.explorers.start_here import explore_averages


def errors(n, seed):
    """Each dot's distance from the truth, in standard errors."""
    data = explore_averages.data(n=n, seed=seed)
    return (data.averages - data.risk) / data.std_error


def test_pencil_case():
    says("00", "average the losses, and get {}.", run_cells("00", "std_error =")["estimate"])


def test_the_explorer_opens_on_a_typical_picture():
    def result(seed):
        return errors(25, seed).mean(), np.sum(np.abs(errors(25, seed)) > 2)

    assert_typical(result, explore_averages.settings()["seed"])


def test_four_times_the_rows_halve_the_band():
    small, larger = explore_averages.data(), explore_averages.data("4 times the rows")
    says("00", "a logger whose true risk is {} makes {} separate", small.risk, len(small.averages))
    says("00", "Each log has {} rows", small.n)
    says("00", "It takes {} rows, which is four times as many", larger.n)
    assert larger.std_error == pytest.approx(small.std_error / 2)
    assert explore_averages.data("64 times").n == 64 * small.n == 16 * larger.n


def test_the_dots_are_centred_and_about_5_in_100_leave_the_band_at_every_size():
    sizes, opening = explore_averages.controls[0].values, explore_averages.settings()["seed"]
    runs = np.array([[errors(n, seed) for seed in range(100)] for n in sizes])
    assert np.abs(runs.mean(axis=(1, 2))).max() < 0.05
    assert np.abs(runs[:, opening].mean(axis=1)).max() < 0.2
    outside = np.sum(np.abs(runs) > 2, axis=2)
    usual = outside.mean(axis=1)
    for count in usual:
        says("00", "At every size, about {} of the dots", 1 - count / 100, within=0.03)
    assert np.abs(usual[4:] - 5).max() < 1
    assert outside[:, opening].max() < 10
